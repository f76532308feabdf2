#pragma once

#include "glovebox/gateway/store/run_store.hpp"

namespace glovebox::gateway {

// A saved task, in one of its versions.
struct TaskRecord {
  std::int64_t key = 0;
  CallerId owner;
  TaskVersion current;
  std::int64_t created_ms = 0;
  std::int64_t updated_ms = 0;    // when that version was made
  std::int64_t next_fire_ms = 0;  // 0 if it has no schedule
  bool scheduled_run_goes_on = false;
  Json content;  // sealed by the store; null if the storage key does not open it
};

// Saved tasks. A name is unique for the very caller. A version never changes, and outlasts its task for as
// long as a run or a batch of it has not ended.
class TaskStore {
 public:
  static constexpr int kMostForCaller = 1000;
  static constexpr int kVersionsKept = 100;

  virtual ~TaskStore() = default;

  // Stores the content as the version after `task.current.version`. Throws conflict if that is not the
  // latest, and quota_exceeded past the limit. Without `next_fire_ms`, that stays as it is.
  virtual Task<TaskRecord> put(TaskRecord task, std::optional<std::int64_t> next_fire_ms) = 0;
  // Version 0 is the latest.
  virtual Task<std::optional<TaskRecord>> find(CallerId owner, std::string name, std::int64_t version) = 0;
  virtual Task<std::vector<TaskRecord>> list(CallerId caller, std::int64_t before, int limit) = 0;
  // Without its subjects', in order of name.
  virtual Task<std::vector<TaskRecord>> own(CallerId owner, int limit) = 0;
  // Those below the version `before`.
  virtual Task<std::vector<TaskRecord>> versions(std::int64_t task, std::int64_t before, int limit) = 0;
  // Null if it is gone.
  virtual Task<Json> content_of(TaskVersion version) = 0;
  virtual Task<> erase(std::int64_t task) = 0;
  virtual Task<> erase_unused_versions() = 0;

  virtual Task<std::vector<TaskRecord>> due(std::int64_t now_ms, int limit) = 0;
  // Moves its time on and adds the run, unless another has done so, or the task has changed.
  virtual Task<> fire(TaskRecord task, std::int64_t next_fire_ms, std::optional<RunRecord> run) = 0;
};

}  // namespace glovebox::gateway
