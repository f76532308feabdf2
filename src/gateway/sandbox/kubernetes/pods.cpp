#include "pods.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "glovebox/base/text.hpp"
#include "pod_specification.hpp"

namespace glovebox::gateway {
namespace {

constexpr int kPodsInPage = 100;
constexpr int kWatchSeconds = 600;
// The server sends a bookmark about once a minute.
constexpr auto kWatchSilenceLimit = std::chrono::seconds(150);
constexpr std::size_t kMaxPodEventBytes = std::size_t{4} * 1024 * 1024;
constexpr auto kRemovalPatience = std::chrono::seconds(3);
constexpr auto kLogPatience = std::chrono::seconds(3);
constexpr int kMostConflicts = 5;

std::string name_of_pod(const Json& pod) {
  return string_member(member(pod, "metadata"), "name");
}

// Keeps the first ending that is reported, as later ones, such as the kill, are only its effects.
void update(Pod& pod, PodState state, bool is_gone) {
  if (pod.state.ending) return;
  if (is_gone && !state.ending) state.ending = deleted_pod();
  pod.state = std::move(state);
  pod.is_known_to_exist = true;
  pod.changed.notify();
}

std::string selector_for(const std::string& instance_id) {
  return "?labelSelector=" + percent_encode(fmt::format("{}={}", kPodInstanceLabel, instance_id));
}

}  // namespace

Pods::Pods(Executor executor, net::HttpClient& http, const Config& config, const std::string& instance_id)
    : executor_(std::move(executor)),
      api_(http, config.kubernetes),
      sandbox_(config.sandbox),
      selector_(selector_for(instance_id)) {}

Task<> Pods::start(std::stop_token stop) {
  if (is_watching_) co_return;
  const std::string version = co_await list(stop);
  is_watching_ = true;
  spawn(executor_, keep_watching(shared_from_this(), version));
  // Waits for an earlier gateway's Pods to go, as they count against the quota.
  for (bool goes_on = true; goes_on && !unwanted_.empty();)
    goes_on = co_await deleted_.wait(after(kRemovalPatience), stop);
}

Task<std::shared_ptr<Pod>> Pods::create(Json specification, std::stop_token stop) {
  const auto pod = std::make_shared<Pod>(Pod{.name = name_of_pod(specification)});
  held_[pod->name] = pod;  // first, as the watch may be quicker than the answer
  // A stop does not cut the request, as a gateway that is leaving would not learn of the Pod.
  const KubernetesCall call{.method = "POST", .body = to_text(specification)};
  try {
    for (int conflicts = 1;; ++conflicts) {
      KubernetesAnswer answer = co_await api_.call(call);
      if (answer.status / 100 == 2) break;
      // Without the name, a fault that repeats reads the same, and is logged once.
      answer.body = replace_all(answer.body, pod->name, "glovebox-…");
      // A Conflict means that others were changing the quota's count, so the call is made again.
      if (member(answer.json(), "reason") != "Conflict" || conflicts == kMostConflicts ||
          stop.stop_requested())
        throw answer.refusal("make a Pod");
      co_await sleep_for(backoff_after(conflicts), stop);
    }
  } catch (const Error&) {
    held_.erase(pod->name);
    if (pod->is_known_to_exist) begin_removal(pod->name);
    throw;
  }
  pod->is_known_to_exist = true;
  co_return pod;
}

Task<> Pods::remove(std::string name) {
  held_.erase(name);
  begin_removal(name);
  for (bool goes_on = true; goes_on && unwanted_.contains(name);)
    goes_on = co_await deleted_.wait(after(kRemovalPatience));
}

Task<> Pods::remove_all_of(std::string instance_id) {
  const KubernetesCall call{.path = selector_for(instance_id), .stop = stopping_.get_token()};
  const KubernetesAnswer answer = co_await api_.call(call);
  if (answer.status != 200) throw answer.refusal("list Pods");
  const Json page = answer.json();
  for (const Json& described : member(page, "items")) begin_removal(name_of_pod(described));
}

Task<std::string> Pods::read_log(std::string name) {
  const KubernetesCall call{.path = "/" + name + "/log?container=agent&tailLines=1000&limitBytes=1048576",
                            .patience = kLogPatience,
                            .can_be_missed = true};
  try {
    KubernetesAnswer answer = co_await api_.call(call);
    if (answer.status == 400) co_return "";  // it never ran
    if (answer.status == 404) co_return "The output went with the Pod.";
    if (answer.status != 200) throw answer.refusal("show it");
    keep_end_of(answer.body);
    co_return answer.body;
  } catch (const Error& problem) {
    co_return "The output could not be read: " + problem.message();
  }
}

// Returns the version from which to watch.
Task<std::string> Pods::list(std::stop_token stop) {
  // A Pod that is made meanwhile may be too new for the list.
  auto unseen = held_;
  std::erase_if(unseen, [](const auto& entry) { return !entry.second->is_known_to_exist; });
  std::string version;
  std::string next;
  do {
    const KubernetesCall call{
        .path = fmt::format("{}&limit={}&continue={}", selector_, kPodsInPage, percent_encode(next)),
        .stop = stop};
    const KubernetesAnswer answer = co_await api_.call(call);
    const Json page = answer.json();
    version = string_member(member(page, "metadata"), "resourceVersion");
    if (answer.status != 200 || version.empty()) throw answer.refusal("list Pods");
    next = string_member(member(page, "metadata"), "continue");
    for (const Json& described : member(page, "items")) {
      unseen.erase(name_of_pod(described));
      observe(described, false);
    }
  } while (!next.empty());
  for (const auto& [name, pod] : unseen) update(*pod, {}, true);
  co_return version;
}

// Reads one watch to its end. It leaves the version empty if the cluster has forgotten it.
Task<> Pods::follow(std::string& version) {
  const KubernetesCall call{
      .path = fmt::format("{}&watch=1&allowWatchBookmarks=true&timeoutSeconds={}&resourceVersion={}",
                          selector_, kWatchSeconds, percent_encode(version)),
      .patience = kWatchSilenceLimit,
      .stop = stopping_.get_token()};
  const auto stream = co_await api_.open(call);
  if (stream->head().status != 200) {
    KubernetesAnswer answer{.status = stream->head().status};
    answer.body = co_await stream->read_all(kMaxPodEventBytes);
    version.clear();
    if (answer.status != 410) throw answer.refusal("watch Pods");
  }
  for (std::string unread; !version.empty();) {
    const std::string piece = co_await stream->read();
    if (piece.empty()) co_return;
    unread += piece;
    std::size_t start = 0;
    for (std::size_t end = 0; !version.empty() && (end = unread.find('\n', start)) != std::string::npos;
         start = end + 1)
      take_event(parse_json(std::string_view(unread).substr(start, end - start)), version);
    unread.erase(0, start);
    if (unread.size() > kMaxPodEventBytes)
      throw Error(ErrorCode::kTooLarge, "an event of the watch is too long.");
  }
}

void Pods::take_event(const Json& event, std::string& version) {
  const std::string type = string_member(event, "type");
  const Json& object = member(event, "object");
  if (type == "ERROR") {
    version.clear();
    const KubernetesAnswer answer{static_cast<int>(integer_member(object, "code")), to_text(object)};
    if (answer.status != 410) throw answer.refusal("watch Pods");
    return;
  }
  version = string_member(member(object, "metadata"), "resourceVersion");
  if (type != "BOOKMARK") observe(object, type == "DELETED");
}

void Pods::observe(const Json& described, bool is_gone) {
  const std::string name = name_of_pod(described);
  if (const auto held = held_.find(name); held != held_.end())
    return update(*held->second, state_of_pod(described, sandbox_), is_gone);
  const bool is_going = member(member(described, "metadata"), "deletionGracePeriodSeconds") == 0;
  if (!is_gone && !is_going && !name.empty()) begin_removal(name);
}

void Pods::begin_removal(const std::string& name) {
  if (unwanted_.insert(name).second) spawn(executor_, keep_deleting(shared_from_this(), name));
}

Task<> Pods::keep_watching(std::shared_ptr<Pods> self, std::string version) {
  const std::stop_token stop = self->stopping_.get_token();
  std::string last_problem;
  for (int short_lived = 0; !stop.stop_requested();) {
    const Deadline began = Clock::now();
    try {
      if (version.empty()) version = co_await self->list(stop);
      co_await self->follow(version);
    } catch (const Error& problem) {
      if (problem.code() == ErrorCode::kInvalidRequest || problem.code() == ErrorCode::kTooLarge)
        version.clear();
      if (short_lived > 0 && !stop.stop_requested() && last_problem.empty()) {
        last_problem = problem.message();
        spdlog::warn("the watch on Pods is down, and running sandboxes go on: {}", last_problem);
      }
    }
    if (Clock::now() - began > std::chrono::seconds(30)) {
      short_lived = 0;
      last_problem.clear();
    }
    co_await sleep_for(backoff_after(++short_lived), stop);
  }
}

// With no grace, the Pod goes at once even if its node is lost. Its door is shut, so it can do no more.
Task<> Pods::keep_deleting(std::shared_ptr<Pods> self, std::string name) {
  const KubernetesCall call{.method = "DELETE",
                            .path = "/" + percent_encode(name) + "?gracePeriodSeconds=0",
                            .stop = self->stopping_.get_token()};
  for (int failures = 1; !call.stop.stop_requested(); ++failures) {
    try {
      const KubernetesAnswer answer = co_await self->api_.call(call);
      if (answer.status / 100 == 2 || answer.status == 404) break;
      throw answer.refusal("delete a Pod");
    } catch (const Error& problem) {
      if (failures == 1) spdlog::warn("{} will be removed later: {}", name, problem.what());
    }
    co_await sleep_for(backoff_after(failures), call.stop);
  }
  self->unwanted_.erase(name);
  self->deleted_.notify();
}

}  // namespace glovebox::gateway
