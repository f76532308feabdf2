#include "contract.hpp"

#include <boost/asio/executor_work_guard.hpp>
#include <thread>

namespace glovebox::gateway {
namespace {

Task<> run_to_end(Task<> task, std::exception_ptr& failure, bool& has_ended) {
  try {
    co_await std::move(task);
  } catch (...) {
    failure = std::current_exception();
  }
  has_ended = true;
}

Task<std::string> give(std::string part) {
  co_return part;
}

}  // namespace

void LoopTest::await(Task<> task) {
  std::exception_ptr failure;
  bool has_ended = false;
  const auto work = boost::asio::make_work_guard(loop_);
  loop_.restart();
  spawn(executor(), run_to_end(std::move(task), failure, has_ended));
  while (!has_ended) loop_.run_one();  // NOLINT(bugprone-infinite-loop): the task sets it
  if (failure) std::rethrow_exception(failure);
}

void StorageTest::reopen(std::string_view storage_key) {
  close();
  storage_ = open(Sealer(storage_key));
}

SessionRecord StorageTest::create(const CallerId& owner, const std::string& profile) {
  Json settings = Json::object();
  if (!profile.empty()) settings["profile"] = profile;
  return await(sessions().create({.owner = owner, .settings = settings, .profile = profile}));
}

SessionHead StorageTest::head_of(const SessionRecord& session) {
  return present(await(sessions().load_head(session.key)));
}

std::vector<StoredEvent> StorageTest::events_of(const SessionRecord& session, std::int64_t after_id) {
  return present(await(sessions().read_events(session.key, after_id)));
}

std::int64_t next_millisecond() {
  const std::int64_t began = now_ms();
  while (now_ms() == began) std::this_thread::yield();
  return now_ms();
}

BlobStore::Source source_of(std::vector<std::string> parts) {
  return [parts = std::move(parts), next = std::size_t{0}]() mutable {
    return give(next < parts.size() ? parts[next++] : "");
  };
}

}  // namespace glovebox::gateway
