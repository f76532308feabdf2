// The part of Sessions that finds a session's owner among the replicas, and takes commands there.

#include <spdlog/spdlog.h>

#include "glovebox/gateway/session/sessions.hpp"
#include "glovebox/gateway/telemetry/log.hpp"

namespace glovebox::gateway {
namespace {

constexpr auto kPauseBetweenOwners = std::chrono::milliseconds(50);

}  // namespace

Task<> Sessions::wait_out_handover(std::function<Task<>()> work) {
  for (const Deadline deadline = after(seconds(context_.machine.config.longest_handover_s()));;) {
    try {
      co_await work();
      co_return;
    } catch (const Error& failure) {
      if (failure.code() != ErrorCode::kSessionMoved && failure.code() != ErrorCode::kIoError) throw;
      if (Clock::now() >= deadline || has_stopped_.stop_requested()) throw session_moved();
    }
    co_await sleep_for(kPauseBetweenOwners);
  }
}

Task<CommandResult> Sessions::at_owner(SessionRecord session, Command command, std::string first_choice) {
  Order order{std::move(session), std::move(command)};
  if (!cluster_.members.is_shared()) co_return co_await obey(std::move(order));
  CommandResult result;
  const std::function<Task<>()> attempt = [&] { return try_order(order, first_choice, result); };
  co_await wait_out_handover(attempt);
  co_return result;
}

Task<> Sessions::try_order(Order& order, std::string& first_choice, CommandResult& result) {
  const OnExit tried([&order] { order.is_repeat = true; });
  if (order.is_repeat) order.session = co_await find(order.session.owner, order.session.session_id);
  const std::string owner = co_await locate(order.session, std::exchange(first_choice, {}));
  result = co_await send_order(owner, order);
}

// Empty for this replica. `first_choice` gets a session that has no owner, if it is given.
Task<std::string> Sessions::locate(const SessionRecord& session, std::string first_choice) {
  Membership& members = cluster_.members;
  if (!members.is_shared() || is_here(session.key)) co_return "";
  if (const auto settings = session.settings.get<SessionSettings>(); settings.is_in_tab())
    co_return co_await home_of_browser(settings.browser.value_or(""));
  std::string owner = session.lease.replica_id;
  if (!members.is_owner(owner)) owner = first_choice.empty() ? members.choose_owner() : first_choice;
  co_return owner == members.own_id() ? "" : owner;
}

Task<std::string> Sessions::claim_or_locate(SessionRecord session, bool prefers_here) {
  if (!cluster_.members.is_shared()) co_return "";
  const std::string first_choice = prefers_here && !stopping_ ? cluster_.members.own_id() : "";
  std::string owner = co_await locate(session, first_choice);
  if (owner.empty()) co_await actor_for(session);
  co_return owner;
}

Task<std::string> Sessions::home_of_browser(std::string browser_id) {
  Membership& members = cluster_.members;
  if (!members.is_shared()) co_return "";
  const std::string candidate = stopping_ ? members.choose_owner() : members.own_id();
  const std::string home = co_await members.store().home_of_browser(browser_id, candidate);
  co_return home == members.own_id() ? "" : home;
}

Task<CommandResult> Sessions::send_order(std::string replica_id, Order order) {
  if (replica_id.empty()) co_return co_await obey(std::move(order));
  if (const auto* submit = std::get_if<command::Submit>(&order.command))
    submit->request.caller.require_valid();
  const Json answer = co_await cluster_.peers.ask(replica_id, "order", encode_order(order));
  relay_.note_watched(order.session.key);
  co_return parse_result(answer);
}

Task<Json> Sessions::take_order(std::string sender, Json order) {
  Order parsed = parse_order(order, context_.machine);
  relay_.add_watcher(parsed.session.key, sender);
  const CommandResult result = co_await obey(std::move(parsed));
  co_return encode_result(result);
}

Task<> Sessions::tend() {
  co_await relay_.renew();
  if (stopping_) co_return;
  const std::vector<SessionRecord> orphans = co_await cluster_.members.store().orphans(actors_.keys());
  for (const SessionRecord& session : orphans) spawn(context_.executor, adopt(session));
}

// Every replica tries, and the database lets one win. A failure is tried again with the next heartbeat.
Task<> Sessions::adopt(SessionRecord session) {
  try {
    const std::string owner = co_await locate(session, "");
    const Order order{session, command::Adopt()};
    co_await send_order(owner, order);
    if (owner.empty())
      log_event(spdlog::level::info, "session taken over", {{"session_id", session.session_id}});
  } catch (const Error& failure) {
    spdlog::debug("{} was not taken over: {}", session.session_id, failure.what());
  }
}

void Sessions::give_up_all() {
  for (const auto& actor : actors_.all()) actor->give_up();
  for (const auto& browser : browsers_.all()) browser->disconnect();
}

std::int64_t Sessions::room() const {
  const SandboxPool& pool = context_.pools.browsers;
  if (pool.blockage()) return -std::int64_t{context_.machine.config.sandbox.queue} - pool.size().max;
  // One that is still loading is about to want a browser.
  return pool.size().max - std::ranges::count_if(actors_.all(), [&pool](const auto& actor) {
           return &actor->pool() == &pool &&
                  (actor->machine() == nullptr || actor->machine()->sandbox_number() != 0);
         });
}

}  // namespace glovebox::gateway
