#pragma once

#include "gateway/store/sqlite/sqlite_storage.hpp"
#include "support.hpp"

namespace glovebox::gateway {

// A real, empty storage in a folder of its own, for tests of the code that uses the stores.
class ScratchStorage {
 public:
  explicit ScratchStorage(const Executor& executor)
      : storage_(open_sqlite_storage(executor, file(), Sealer("key"), false)) {}

  Storage* operator->() const { return storage_.get(); }
  [[nodiscard]] const std::filesystem::path& folder() const { return folder_.path(); }
  [[nodiscard]] std::filesystem::path file() const { return folder() / "db"; }

 private:
  ScratchFolder folder_;
  std::unique_ptr<Storage> storage_;
};

}  // namespace glovebox::gateway
