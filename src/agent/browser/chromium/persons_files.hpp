#pragma once

#include "agent/browser/toolbox/toolbox.hpp"

namespace glovebox::agent {

// The files that a person sends for a file chooser, part by part. They stay in the sandbox, and never reach
// the workspace, where the model could read them.
class PersonsFiles {
 public:
  explicit PersonsFiles(Toolbox& toolbox) : toolbox_(toolbox) {}

  // A watcher's "file" message. Throws "refused", and forgets all, if a part is missing or a limit is passed.
  void add_part(const Json& input);
  // Those that were sent, and then those of the workspace that are named.
  Task<std::vector<std::filesystem::path>> take(Json workspace_paths);
  // Until clear(), further parts are then ignored.
  [[nodiscard]] bool has_failed() const { return has_failed_; }
  void clear();

 private:
  std::filesystem::path place_for(const std::string& name);
  [[noreturn]] void refuse(const std::string& cause);

  Toolbox& toolbox_;
  std::filesystem::path folder_;
  std::vector<std::filesystem::path> files_;
  std::int64_t bytes_ = 0;    // in all
  std::int64_t written_ = 0;  // of the last file
  std::int64_t size_ = 0;
  bool has_failed_ = false;
};

}  // namespace glovebox::agent
