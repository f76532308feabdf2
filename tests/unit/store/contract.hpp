#pragma once

#include <boost/asio/io_context.hpp>
#include <limits>
#include <optional>

#include "glovebox/gateway/config/crypto.hpp"
#include "glovebox/gateway/store/blob_store.hpp"
#include "glovebox/gateway/store/storage.hpp"
#include "support.hpp"

namespace glovebox::gateway {

using testing::Pair;
using testing::SizeIs;
using testing::UnorderedElementsAre;

// As `before`, it asks for the first page of a list.
inline constexpr std::int64_t kNewest = std::numeric_limits<std::int64_t>::max();

// The value, or else an exception that fails the test.
template <typename T>
T present(std::optional<T> value) {
  if (!value) throw std::logic_error("The store found nothing.");
  return std::move(*value);
}

// A test with an event loop, which runs while the test waits for a task.
class LoopTest : public testing::Test {
 protected:
  // Gives the task's result, or throws what it threw.
  template <typename T>
  T await(Task<T> task) {
    std::optional<T> result;
    await(keep_result(std::move(task), result));
    return present(std::move(result));
  }
  void await(Task<> task);

  // "code: message" of the Error that the task throws, or "none".
  template <typename T>
  std::string failure_of(Task<T> task) {
    return error_of([&] { await(std::move(task)); });
  }

  [[nodiscard]] Executor executor() { return loop_.get_executor(); }
  [[nodiscard]] const std::filesystem::path& folder() const { return folder_.path(); }

 private:
  template <typename T>
  static Task<> keep_result(Task<T> task, std::optional<T>& result) {
    result.emplace(co_await std::move(task));
  }

  ScratchFolder folder_;
  boost::asio::io_context loop_{1};
};

// A database to hold to the contract. `open` gives an empty storage for a new folder, and the same data
// again for the same folder.
struct DatabaseKind {
  const char* name;
  std::unique_ptr<Storage> (*open)(const Executor& executor, const std::filesystem::path& folder,
                                   const Sealer& sealer);
};

// The same for a medium of blobs.
struct BlobMedium {
  const char* name;
  std::unique_ptr<BlobStore> (*open)(const Executor& executor, const std::filesystem::path& folder);
};

inline std::ostream& operator<<(std::ostream& out, const DatabaseKind& kind) {
  return out << kind.name;
}
inline std::ostream& operator<<(std::ostream& out, const BlobMedium& medium) {
  return out << medium.name;
}

// A test with an open storage, and shorthands for filling it.
class StorageTest : public LoopTest {
 protected:
  void SetUp() override { reopen(); }
  // Closes the storage and opens it again, as a restart of the gateway does.
  void reopen(std::string_view storage_key = "key");
  void close() { storage_.reset(); }

  Storage& storage() { return *storage_; }
  SessionStore& sessions() { return storage_->sessions(); }
  SessionRecord create(const CallerId& owner = {"ada"}, const std::string& profile = "");
  void commit(const SessionRecord& session, const Changes& changes) {
    await(sessions().commit(session, changes));
  }
  // Begins them all at once, so that most share a transaction. One that fails does not fail the test.
  void commit_side_by_side(const std::vector<SessionRecord>& all,
                           const std::function<Changes(std::size_t)>& changes_of) {
    const auto count_end = [](Task<std::string> outcome, std::size_t& ended) -> Task<> {
      co_await std::move(outcome);
      ++ended;
    };
    std::vector<Changes> changes;
    changes.reserve(all.size());
    std::size_t ended = 0;
    for (std::size_t at = 0; at < all.size(); ++at) changes.push_back(changes_of(at));
    for (std::size_t at = 0; at < all.size(); ++at)
      spawn(executor(), count_end(error_of_task(sessions().commit(all[at], changes[at])), ended));
    await(run_until([&] { return ended == all.size(); }));
  }
  // These two fail the test if the session is gone.
  SessionHead head_of(const SessionRecord& session);
  std::vector<StoredEvent> events_of(const SessionRecord& session, std::int64_t after_id = 0);

 private:
  virtual std::unique_ptr<Storage> open(const Sealer& sealer) = 0;

  std::unique_ptr<Storage> storage_;
};

// Its tests run once for each database in implementations_test.cpp.
class StorageContract : public StorageTest, public testing::WithParamInterface<DatabaseKind> {
  std::unique_ptr<Storage> open(const Sealer& sealer) override {
    return GetParam().open(executor(), folder(), sealer);
  }
};

// Its tests run once for each medium in implementations_test.cpp.
class BlobContract : public LoopTest, public testing::WithParamInterface<BlobMedium> {};

// Waits for the wall clock to move on, and gives a time that is later than all that was stored before.
std::int64_t next_millisecond();

// Gives the bytes in these parts, and then the end.
BlobStore::Source source_of(std::vector<std::string> parts);

// One field of each record, to compare a list in a line.
template <typename Record, typename Field>
std::vector<Field> each(const std::vector<Record>& records, Field Record::* field) {
  std::vector<Field> fields;
  fields.reserve(records.size());
  for (const Record& record : records) fields.push_back(record.*field);
  return fields;
}

}  // namespace glovebox::gateway
