#pragma once

#include <deque>

#include "gateway/store/blob_folder.hpp"
#include "gateway/store/sqlite/sqlite_storage.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/gateway/session/sessions.hpp"
#include "support.hpp"

namespace glovebox::gateway {

// A sandbox whose agent is the test.
class ScriptedSandbox final : public Sandbox {
 public:
  void say(std::string message) {
    inbox_.push_back(std::move(message));
    changed_.notify();
  }

  [[nodiscard]] bool has_heard(const std::string& type) const {
    return std::ranges::any_of(heard,
                               [&type](const Json& message) { return member(message, "type") == type; });
  }

  Task<> hears(std::string type) {
    while (!has_heard(type)) co_await changed_.wait();
  }

  void die() {
    is_lost_ = true;
    changed_.notify();
  }

  [[nodiscard]] const std::string& id() const override { return id_; }
  void admit(std::weak_ptr<DoorSession> /*session*/) override {}
  void send(std::string message) override {
    heard.push_back(parse_json(message));
    if (member(heard.back(), "type") == "save") say(R"({"type":"saved"})");
    changed_.notify();
  }
  Task<std::optional<std::string>> receive() override {
    while (inbox_.empty() && !is_lost_) co_await changed_.wait();
    if (is_lost_) co_return std::nullopt;
    std::string message = std::move(inbox_.front());
    inbox_.pop_front();
    co_return message;
  }
  [[nodiscard]] bool is_lost() const override { return is_lost_; }
  Task<> wait_until_lost() override {
    while (!is_lost_) co_await changed_.wait();
  }
  Task<std::string> explain_loss() override { co_return "was killed"; }
  void blame(std::string fault) override { blamed_for = std::move(fault); }
  Task<> destroy() override {
    die();
    co_return;
  }

  std::vector<Json> heard;
  std::string blamed_for;

 private:
  std::string id_ = new_id("sbx");
  std::deque<std::string> inbox_;
  bool is_lost_ = false;
  Signal changed_;
};

struct ScriptedLauncher final : Launcher {
  Task<std::shared_ptr<Sandbox>> launch(SandboxKind /*kind*/, StartWatch /*watch*/) override {
    co_await sleep_for(Duration());
    co_return launched.emplace_back(std::make_shared<ScriptedSandbox>());
  }
  Task<> sweep(std::string /*instance_id*/) override { co_return; }
  void on_misconfiguration(std::function<void(const Error&)> /*function*/) override {}

  std::vector<std::shared_ptr<ScriptedSandbox>> launched;
};

// The real store, with commits that the test can hold open or fail.
class GatedStore final : public SessionStore {
 public:
  explicit GatedStore(SessionStore& real) : real_(real) {}

  Task<> commit(const SessionRecord& session, const Changes& changes) override {
    ++commits_begun;
    const std::function<bool()> is_open = [this] { return !holds_commits; };
    co_await run_until(is_open);
    if (failure) throw Error(*failure);
    co_await real_.commit(session, changes);
  }

  Task<SessionRecord> create(NewSession fields) override { return real_.create(std::move(fields)); }
  Task<std::optional<SessionRecord>> find(CallerId caller, std::string id) override {
    return real_.find(caller, id);
  }
  Task<std::vector<SessionRecord>> list(CallerId caller, SessionKey before, int limit) override {
    return real_.list(caller, before, limit);
  }
  Task<std::vector<IdleSession>> idle_since(std::int64_t unix_ms, int limit) override {
    return real_.idle_since(unix_ms, limit);
  }
  Task<> erase(SessionKey session) override { return real_.erase(session); }
  void erase_later(SessionKey session) override { real_.erase_later(session); }
  Task<> purge_erased() override { return real_.purge_erased(); }
  Task<std::int64_t> stored_bytes(CallerId caller) override { return real_.stored_bytes(caller); }
  Task<> require_writable() override { return real_.require_writable(); }
  Task<std::optional<SessionHead>> load_head(SessionKey session) override { return real_.load_head(session); }
  Task<SessionMemory> load_memory(const SessionRecord& session) override {
    return real_.load_memory(session);
  }
  Task<> put_state_part(SessionRecord session, std::int64_t number, std::string bytes) override {
    return real_.put_state_part(session, number, bytes);
  }
  Task<std::optional<std::string>> find_state_part(SessionRecord session, std::int64_t number) override {
    return real_.find_state_part(session, number);
  }
  Task<std::vector<SessionRecord>> sessions_with_unfinished_turns() override {
    return real_.sessions_with_unfinished_turns();
  }
  Task<std::optional<std::vector<StoredEvent>>> read_events(SessionKey session,
                                                            std::int64_t after_id) override {
    return real_.read_events(session, after_id);
  }
  Task<std::int64_t> last_event_id(SessionKey session) override { return real_.last_event_id(session); }
  Task<std::optional<TurnRecord>> find_turn(SessionKey session, std::string id) override {
    return real_.find_turn(session, id);
  }
  Task<std::optional<TurnRecord>> find_idempotent_turn(CallerId caller, std::string key) override {
    return real_.find_idempotent_turn(caller, key);
  }
  Task<std::optional<SessionRecord>> find_by_approval(CallerId caller, std::string id) override {
    return real_.find_by_approval(caller, id);
  }
  Task<Json> last_tool_result(SessionKey session, std::string id) override {
    return real_.last_tool_result(session, id);
  }
  Task<std::optional<std::string>> find_screenshot(SessionRecord session, std::string id,
                                                   std::int64_t index) override {
    return real_.find_screenshot(session, id, index);
  }
  Task<std::vector<Json>> completed_requests(SessionKey session, int limit) override {
    return real_.completed_requests(session, limit);
  }
  Task<std::optional<SessionRecord>> find_any(std::string id) override { return real_.find_any(id); }
  Task<std::vector<SessionRecord>> list_all(std::string key_id, SessionKey before, int limit) override {
    return real_.list_all(key_id, before, limit);
  }
  Task<SessionSummary> summarize(SessionKey session) override { return real_.summarize(session); }

  bool holds_commits = false;
  std::optional<Error> failure;
  int commits_begun = 0;

 private:
  SessionStore& real_;
};

// A gateway's sessions on a real database in `folder`, with scripted sandboxes. End a test with stop().
struct SessionsRig {
  SessionsRig(const Executor& loop, const std::filesystem::path& folder, int most_sandboxes = 4)
      : executor(loop),
        config(configured(most_sandboxes)),
        storage(open_sqlite_storage(executor, folder / "db", sealer, false)),
        blobs(open_blob_folder(folder / "files", false)),
        disk(folder) {}

  static Config configured(int most_sandboxes) {
    Config config;
    config.sandbox.warm = 0;
    config.sandbox.max = most_sandboxes;
    config.sandbox.queue = 0;
    return config;
  }

  [[nodiscard]] TurnRequest request() const {
    return {.turn_id = new_id("turn"),
            .spec = {.intent = "go", .max_steps = 1},
            .timeout_s = 600,
            .caller = caller};
  }

  Task<TurnRecord> submit(std::optional<std::string> session_id = std::nullopt) {
    return sessions.submit(std::move(session_id), request());
  }

  // The sandbox that was started as this number, from 0, once it has been sent a turn and has begun it.
  Task<std::shared_ptr<ScriptedSandbox>> begin_in(std::size_t number) {
    const std::function<bool()> is_launched = [this, number] { return launcher.launched.size() > number; };
    co_await run_until(is_launched);
    const auto sandbox = launcher.launched[number];
    co_await sandbox->hears("turn");
    sandbox->say(R"({"type":"journal","entry":{"kind":"intent"}})");
    co_return sandbox;
  }

  // The status of the turn's `done`, and its error's code.
  Task<std::string> ending_of(TurnRecord turn) {
    const auto data = co_await sessions.wait_for_done(turn, kNever, std::stop_token());
    const Json done = parse_json(data.value_or("null"));
    co_return std::string(
        trim(string_member(done, "status") + " " + string_member(member(done, "error"), "code")));
  }

  Task<SessionRecord> session_of(TurnRecord turn) { return sessions.find(caller.id(), turn.session_id); }

  // The names of the session's stored events.
  Task<std::vector<std::string>> story_of(TurnRecord turn) {
    const auto events = co_await store.read_events(turn.session, 0);
    std::vector<std::string> names;
    for (const StoredEvent& event : events.value_or(std::vector<StoredEvent>())) names.push_back(event.name);
    co_return names;
  }

  Task<> stop() {
    co_await sessions.drain(Clock::now(), std::stop_token());
    sessions.close();
    co_await pools.stop();
  }

  Executor executor;
  Config config;
  Sealer sealer{"a made-up storage key"};
  std::unique_ptr<Storage> storage;
  std::unique_ptr<BlobStore> blobs;
  DiskReserve disk;
  GatedStore store{storage->sessions()};
  StorageQuota quota{store, disk, config};
  Workspaces workspaces{storage->files(), *blobs, disk, config.limits};
  Audit audit{storage->audit(), 100};
  std::shared_ptr<Ledger> ledger = std::make_shared<Ledger>(storage->usage(), config);
  Caller caller{.key = std::make_shared<Key>(Key{.key_id = "key"}), .grants = Grants::all()};
  ScriptedLauncher launcher;
  SandboxPools pools{executor, launcher, config.sandbox};
  Cluster cluster{executor, storage->replicas(), seconds(config.cluster.lease_s), sealer};
  Recordings recordings{storage->recordings(), nullptr};
  Sessions sessions{
      executor,
      store,
      recordings,
      workspaces,
      pools,
      audit,
      *ledger,
      quota,
      cluster,
      {config, [](const std::string&) { return true; }, [this](const std::string&) { return caller.key; }}};
};

inline constexpr const char* kClick = R"({"type":"call","call_id":"c","name":"browser_click","input":{}})";
inline constexpr const char* kClicked = R"({"type":"result","call_id":"c","result":{}})";
inline constexpr const char* kCompleted = R"({"type":"finish","outcome":{"status":"completed"}})";

}  // namespace glovebox::gateway
