#pragma once

#include <optional>
#include <string>

#include "glovebox/gateway/store/file_index.hpp"

namespace glovebox::gateway {

// One session's manifest, within one transaction. This class has the rules of FileIndex (links, names and
// the quota) for every database, and a database supplies only the rows. When a rule throws, the caller must
// roll the transaction back.
class Manifest {
 public:
  virtual ~Manifest() = default;

  FilePlacement put(WorkspaceEntry file, bool keep_existing, std::int64_t quota_bytes);
  std::optional<WorkspaceEntry> find(const std::string& path);
  BlobNames apply(const WorkspaceChanges& changes, std::int64_t quota_bytes);

 protected:
  struct Totals {
    std::int64_t entries = 0;
    std::int64_t bytes = 0;
  };

 private:
  virtual bool session_exists() = 0;
  virtual std::optional<WorkspaceEntry> row_at(const std::string& path) = 0;
  virtual bool has_rows_under(const std::string& folder) = 0;
  // Keeps a running total, as adding up the rows would cost by their number. Returns the new one.
  virtual Totals add_to_totals(Totals change) = 0;
  virtual void insert_row(const WorkspaceEntry& entry) = 0;
  // Returns those that it found.
  virtual std::vector<WorkspaceEntry> delete_rows(const std::vector<std::string>& paths) = 0;

  std::string follow_links(const std::string& path);
  bool is_folder(const std::string& path);
  std::string free_name(const std::string& wanted);
  void require_session();
  void require_no_clash(const std::string& path);
  static void require_within(Totals used, std::int64_t quota_bytes);
  void remove(const std::vector<std::string>& paths, BlobNames& dropped);
  void insert(const WorkspaceEntry& entry);

  Totals change_;  // that is not yet added to the totals
};

}  // namespace glovebox::gateway
