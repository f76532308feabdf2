#include <fmt/format.h>

#include "glovebox/base/ids.hpp"
#include "run_rows.hpp"

#define SELECT_TASKS                                                                                  \
  "SELECT t.key, key_id, subject, v.key, name, v.version, t.created_ms, v.created_ms, next_fire_ms, " \
  "EXISTS (SELECT 1 FROM runs WHERE runs.key = scheduled_run AND ended_ms = 0), label, sealed "       \
  "FROM tasks t JOIN task_versions v ON v.task = t.key "

namespace glovebox::gateway {
namespace {

void erase_versions_that_nothing_uses(Connection& db) {
  db.run(
      "DELETE FROM task_versions "
      "WHERE (task IS NULL OR version <= (SELECT version FROM tasks WHERE tasks.key = task) - ?) "
      "AND key NOT IN (SELECT task_version FROM runs WHERE batch = 0 AND ended_ms = 0) "
      "AND key NOT IN (SELECT task_version FROM batches WHERE ended_ms = 0)",
      TaskStore::kVersionsKept);
}

// Gives the task's key, or 0 if another version has come first.
std::int64_t raise_version(Connection& db, const TaskRecord& task) {
  const CallerId& owner = task.owner;
  if (task.current.version > 0) {
    return db.number("UPDATE tasks SET version = version + 1 WHERE key = ? AND version = ? RETURNING key",
                     task.key, task.current.version);
  }
  if (db.number("SELECT count(*) FROM tasks WHERE key_id = ? AND subject = ?", owner.key_id, owner.subject) >=
      TaskStore::kMostForCaller) {
    throw Error(ErrorCode::kQuotaExceeded,
                fmt::format("A caller may have {} tasks. Delete one first.", TaskStore::kMostForCaller));
  }
  return db.number(
      "INSERT INTO tasks (key_id, subject, name, version, created_ms, next_fire_ms) VALUES (?, ?, ?, 1, ?, "
      "0) "
      "ON CONFLICT DO NOTHING RETURNING key",
      owner.key_id, owner.subject, task.current.name, now_ms());
}

class SqlTaskStore final : public TaskStore {
 public:
  SqlTaskStore(Database& database, const Seals& seals) : database_(database), seals_(seals) {}

  Task<TaskRecord> put(TaskRecord task, std::optional<std::int64_t> next_fire_ms) override {
    return database_.write([this, next_fire_ms, task = std::move(task)](Connection& db) {
      const std::int64_t key = raise_version(db, task);
      if (key == 0)
        throw Error(ErrorCode::kConflict, "The task was changed meanwhile. Get it, and try again.");
      if (next_fire_ms) db.run("UPDATE tasks SET next_fire_ms = ? WHERE key = ?", *next_fire_ms, key);
      const std::string label = new_id("version");
      db.run("INSERT INTO task_versions (task, version, label, created_ms, sealed) VALUES (?, ?, ?, ?, ?)",
             key, task.current.version + 1, label, now_ms(), Blob{seals_.seal_json(task.content, label)});
      return tasks_in(db.query(SELECT_TASKS "WHERE t.key = ? AND v.version = t.version", key)).at(0);
    });
  }

  Task<std::optional<TaskRecord>> find(CallerId owner, std::string name, std::int64_t version) override {
    return database_.read([=, this](Connection& db) {
      return first_seen_by(owner,
                           tasks_in(db.query(SELECT_TASKS "WHERE key_id = ? AND subject = ? AND name = ? "
                                                          "AND v.version = coalesce(nullif(?, 0), t.version)",
                                             owner.key_id, owner.subject, name, version)));
    });
  }

  Task<std::vector<TaskRecord>> list(CallerId caller, std::int64_t before, int limit) override {
    return database_.read([=, this](Connection& db) {
      return tasks_in(db.query(SELECT_TASKS "WHERE key_id = ? AND ? IN ('', subject) AND t.key < ? "
                                            "AND v.version = t.version ORDER BY t.key DESC LIMIT ?",
                               caller.key_id, caller.subject, before, limit));
    });
  }

  Task<std::vector<TaskRecord>> own(CallerId owner, int limit) override {
    return database_.read([=, this](Connection& db) {
      return tasks_in(db.query(
          SELECT_TASKS "WHERE key_id = ? AND subject = ? AND v.version = t.version ORDER BY name LIMIT ?",
          owner.key_id, owner.subject, limit));
    });
  }

  Task<std::vector<TaskRecord>> versions(std::int64_t task, std::int64_t before, int limit) override {
    return database_.read([=, this](Connection& db) {
      return tasks_in(db.query(SELECT_TASKS
                               "WHERE t.key = ? AND v.version < ? ORDER BY v.version DESC LIMIT ?",
                               task, before, limit));
    });
  }

  Task<Json> content_of(TaskVersion version) override {
    return database_.read([this, key = version.key](Connection& db) {
      Rows rows = db.query("SELECT sealed, label FROM task_versions WHERE key = ?", key);
      return rows.next() ? seals_.open_json(rows.text(0), rows.text(1)) : Json();
    });
  }

  Task<> erase(std::int64_t task) override {
    const Database::Job job = [task](Connection& db) {
      db.run("DELETE FROM tasks WHERE key = ?", task);
      erase_versions_that_nothing_uses(db);
    };
    co_await database_.write(job);
    co_await database_.empty_log();
  }

  Task<> erase_unused_versions() override {
    return database_.write(Database::Job(erase_versions_that_nothing_uses));
  }

  Task<std::vector<TaskRecord>> due(std::int64_t now_ms, int limit) override {
    return database_.read([=, this](Connection& db) {
      return tasks_in(db.query(SELECT_TASKS
                               "WHERE next_fire_ms != 0 AND next_fire_ms <= ? AND v.version = t.version "
                               "ORDER BY next_fire_ms LIMIT ?",
                               now_ms, limit));
    });
  }

  Task<> fire(TaskRecord task, std::int64_t next_fire_ms, std::optional<RunRecord> run) override {
    return database_.write([=, this](Connection& db) {
      if (db.number(
              SKIPPING_LOCKED("SELECT key FROM tasks WHERE key = ? AND next_fire_ms = ? AND version = ?"),
              task.key, task.next_fire_ms, task.current.version) == 0)
        return;
      db.run("UPDATE tasks SET next_fire_ms = ? WHERE key = ?", next_fire_ms, task.key);
      if (!run) return;
      add_run(db, seals_, *run);
      if (run->has_ended()) return;
      db.run("UPDATE tasks SET scheduled_run = (SELECT key FROM runs WHERE run_id = ?) WHERE key = ?",
             run->run_id, task.key);
    });
  }

 private:
  [[nodiscard]] std::vector<TaskRecord> tasks_in(Rows rows) const {
    std::vector<TaskRecord> found;
    while (rows.next()) {
      found.push_back({rows.integer(0),
                       {rows.text(1), rows.text(2)},
                       {rows.integer(3), rows.text(4), rows.integer(5)},
                       rows.integer(6),
                       rows.integer(7),
                       rows.integer(8),
                       rows.integer(9) != 0,
                       seals_.open_json(rows.text(11), rows.text(10))});
    }
    return found;
  }

  Database& database_;
  const Seals& seals_;
};

}  // namespace

std::unique_ptr<TaskStore> make_sql_task_store(Database& database, const Seals& seals) {
  return std::make_unique<SqlTaskStore>(database, seals);
}

}  // namespace glovebox::gateway
