#pragma once

#include <set>

#include "agent/browser/chromium/database_files.hpp"
#include "glovebox/agent/browser/restart.hpp"
#include "glovebox/base/json.hpp"

namespace glovebox::agent {

// Keeps IndexedDB by copying Chromium's own files of it. So every value, index and key generator comes back
// as it was, no page is asked or held up, and only the pieces that changed are sent. Copying runs in the
// background, and a site's last whole copy stands until the next one is whole.
class SavedDatabases {
 public:
  // `profile` is Chromium's folder for its default profile.
  SavedDatabases(Executor executor, const std::filesystem::path& profile, StateParts& parts);

  // Starts to copy the sites whose files have changed since the last call. False if there are none.
  bool copy_changes();
  [[nodiscard]] bool is_copying() const { return is_copying_; }
  Task<> wait_for_copy(Deadline deadline);

  // Adds its members to a state, if they have changed since the last call.
  void add_changes(Json& state);
  void list_unkept(Json& unkept) const;
  // Call it before any page opens, as Chromium reads a site's files only once.
  Task<std::vector<Loss>> restore(const Json& state);

 private:
  Task<> copy_queued();
  Task<bool> copy_site(std::string site);
  [[nodiscard]] bool has_room_for(const std::string& site, const FileStamps& stamps) const;
  Task<> restore_site(std::string site, const Json& files);

  Executor executor_;
  std::filesystem::path profile_;
  std::filesystem::path folder_;
  StateParts& parts_;
  std::map<std::string, FileStamps> seen_;  // by site, as all that follow
  std::map<std::string, CopiedFiles> copies_;
  std::set<std::string> queue_;
  std::set<std::string> behind_;  // their copies lack the latest changes
  std::set<std::string> over_limit_;
  std::int64_t next_part_ = 1;
  std::int64_t settled_part_ = 1;  // each below it is in a whole copy, or will never be
  bool is_copying_ = false;
  bool has_changed_ = false;
  Signal copied_;
};

}  // namespace glovebox::agent
