#include "agent/browser/chromium/request_filter.hpp"

namespace glovebox::agent {

RequestFilter::RequestFilter(DevTools& devtools, Tabs& tabs) : devtools_(devtools), tabs_(tabs) {
  devtools.on("Fetch.requestPaused",
              [this](const std::string& session, const Json& event) { judge(session, event); });
}

Task<> RequestFilter::apply(Rule rule) {
  Json pattern = {{"urlPattern", "*"}};
  if (rule == Rule::kNoPosts) pattern["resourceType"] = "Document";
  std::map<std::string, DevTools::Pending> replies;
  for (const Frame& frame : tabs_.current_frames()) {
    const std::string& session = tabs_.frame(frame.id).session;
    sessions_[session] = {rule, tabs_.current().main_frame};
    if (!replies.contains(session))
      replies[session] = devtools_.send(session, "Fetch.enable", {{"patterns", Json::array({pattern})}});
  }
  for (const auto& entry : replies) co_await devtools_.wait(entry.second);
}

void RequestFilter::lift(const Tab& tab) {
  std::erase_if(sessions_, [&](const auto& entry) {
    if (entry.second.main_frame != tab.main_frame) return false;
    devtools_.send(entry.first, "Fetch.disable");
    return true;
  });
}

std::string RequestFilter::take_held(const Tab& tab) {
  auto entry = held_.extract(tab.main_frame);
  return entry ? std::move(entry.mapped()) : "";
}

void RequestFilter::judge(const std::string& session, const Json& event) {
  const auto found = sessions_.find(session);
  if (found == sessions_.end()) return;
  const Filtered& filtered = found->second;
  Json answer = {{"requestId", member(event, "requestId")}};
  if (filtered.rule == Rule::kEmptyPages) {
    const Json header = {{"name", "Content-Type"}, {"value", "text/html"}};
    answer.update({{"responseCode", 200}, {"responseHeaders", Json::array({header})}, {"body", ""}});
    devtools_.send(session, "Fetch.fulfillRequest", answer);
    return;
  }
  const Json& request = member(event, "request");
  const std::string method = string_member(request, "method");
  const Json& type = member(event, "resourceType");
  const bool leaves = filtered.rule == Rule::kOnlyReads && type == "Document" &&
                      member(event, "frameId") == filtered.main_frame;
  if (!leaves && (method == "GET" || method == "HEAD" || method == "OPTIONS")) {
    devtools_.send(session, "Fetch.continueRequest", answer);
    return;
  }
  // A page stays as it is when its navigation is aborted.
  answer["errorReason"] = "Aborted";
  devtools_.send(session, "Fetch.failRequest", answer);
  const std::string url = string_member(request, "url");
  if (type != "Ping") held_.try_emplace(filtered.main_frame, url.substr(0, url.find('?')));
}

}  // namespace glovebox::agent
