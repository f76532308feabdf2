#include "agent/browser/chromium/devtools.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "agent/browser/page.hpp"

namespace glovebox::agent {
namespace {

constexpr std::size_t kMaxMessageBytes = std::size_t{64} << 20;
constexpr int kMaxMessageDepth = 320;  // Chromium's own limit is 300
constexpr auto kBrowserReplyLimit = std::chrono::seconds(20);

Error browser_lost() {
  return {ErrorCode::kBrowserLost, "The browser has stopped. The next turn starts a new one."};
}

// Chromium writes an event's method first. Empty for a reply.
std::string_view event_method(std::string_view text) {
  constexpr std::string_view kStart = R"({"method":")";
  if (!text.starts_with(kStart)) return {};
  text.remove_prefix(kStart.size());
  return text.substr(0, text.find('"'));
}

// A page's strings may hold half of a surrogate pair, which the JSON library refuses.
std::string without_lone_surrogates(std::string_view message) {
  std::string text(message);
  const auto is_half = [&text](std::size_t at, std::string_view digits) {
    return at + 6 <= text.size() && text.compare(at, 3, "\\ud") == 0 &&
           digits.find(text[at + 3]) != std::string_view::npos;
  };
  for (auto at = text.find('\\'); at != std::string::npos; at = text.find('\\', at + 2)) {
    if (is_half(at, "89ab") && is_half(at + 6, "cdef")) {
      at += 6;
    } else if (is_half(at, "89abcdef")) {
      text.replace(at + 2, 4, "fffd");
    }
  }
  return text;
}

// An intercepted request comes with its body. Those of the browser's own session are only let go, by their
// id.
bool is_large_interception(std::string_view event) {
  constexpr std::size_t kLargeBytes = std::size_t{1} << 20;
  constexpr std::size_t kSessionBytes = 60;  // a session's id comes last
  return event.size() > kLargeBytes && event_method(event) == "Fetch.requestPaused" &&
         event.find(R"("sessionId":)", event.size() - kSessionBytes) == std::string_view::npos;
}

// The id is the first of the parameters.
std::string with_only_request_id(std::string_view event) {
  return std::string(event.substr(0, event.find(R"(,"request":)"))) + "}}";
}

}  // namespace

Json parse_devtools_message(std::string_view text) {
  if (text.find("\\ud") == std::string_view::npos) return parse_json(text, kMaxMessageDepth);
  return parse_json(without_lone_surrogates(text), kMaxMessageDepth);
}

Json DevTools::Reply::take() {
  if (failure) throw Error(*failure);
  return std::move(result);
}

std::shared_ptr<DevTools> DevTools::connect(net::Socket commands, net::Socket messages) {
  auto self = std::make_shared<DevTools>(std::move(commands), std::move(messages));
  spawn(self->messages_.executor(), read_messages(self));
  return self;
}

DevTools::DevTools(net::Socket commands, net::Socket messages)
    : commands_(std::move(commands)), messages_(std::move(messages)) {}

DevTools::Pending DevTools::send(const std::string& session, std::string_view method, const Json& params) {
  return send_text(session, method, to_text(params));
}

DevTools::Pending DevTools::send_text(const std::string& session, std::string_view method,
                                      std::string_view params) {
  auto pending = std::make_shared<Reply>();
  pending->session = session;
  if (closed_) return pending;
  unanswered_.emplace(++last_id_, pending);
  unsent_ += fmt::format(R"({{"id":{},"method":"{}",)", last_id_, method);
  if (!session.empty()) unsent_ += fmt::format(R"("sessionId":{},)", to_text(session));
  unsent_.reserve(unsent_.size() + params.size() + 1024);
  unsent_.append(R"("params":)").append(params).append("}").push_back('\0');
  begin_writing();
  return pending;
}

void DevTools::send_for_guest(std::string_view command) {
  if (closed_) return;
  unsent_.append(command).push_back('\0');
  begin_writing();
}

void DevTools::begin_writing() {
  if (!std::exchange(writing_, true)) spawn(commands_.executor(), write_commands(shared_from_this()));
}

// Chromium writes a message's session last.
bool DevTools::give_to_guest(std::string_view text) {
  constexpr std::string_view kSessionMember = R"(,"sessionId":")";
  constexpr std::size_t kIdBytes = 32;
  constexpr std::size_t kTailBytes = kSessionMember.size() + kIdBytes + 2;
  if (guests_.empty() || text.size() < kTailBytes || !text.ends_with("\"}")) return false;
  const std::string_view tail = text.substr(text.size() - kTailBytes);
  const auto found = guests_.find(tail.substr(kSessionMember.size(), kIdBytes));
  if (!tail.starts_with(kSessionMember) || found == guests_.end()) return false;
  const Guest guest = found->second;  // it may remove itself
  guest(text);
  return true;
}

Task<Json> DevTools::wait(Pending pending) const {
  const Deadline deadline = after(kBrowserReplyLimit);
  while (!pending->ready) {
    const bool in_time = co_await wait_for_message(deadline, std::stop_token());
    if (!in_time) throw Error(ErrorCode::kPageHung, "The browser is not responding. Try again.");
  }
  co_return pending->take();
}

Task<bool> DevTools::wait_for_message(Deadline deadline, std::stop_token stop) const {
  if (closed_) throw browser_lost();
  const bool arrived = co_await message_arrived_.wait(deadline, stop);
  if (closed_) throw browser_lost();
  if (stop.stop_requested()) throw stopped_error();
  co_return arrived;
}

void DevTools::on(std::string method, Handler handler) {
  handlers_[std::move(method)].push_back(std::move(handler));
}

void DevTools::abandon(const std::string& session) {
  std::erase_if(unanswered_, [&session](const auto& entry) {
    Reply& reply = *entry.second;
    if (reply.session != session) return false;
    reply.failure = Error(ErrorCode::kPageChanged, "The page closed meanwhile. Take a new snapshot.");
    reply.ready = true;
    return true;
  });
}

void DevTools::close() {
  closed_ = true;
  handlers_.clear();
  guests_.clear();
  unanswered_.clear();
  commands_.close();
  messages_.close();
  message_arrived_.notify();
}

Task<> DevTools::write_commands(std::shared_ptr<DevTools> self) {
  try {
    while (!self->unsent_.empty()) {
      const std::string batch = std::exchange(self->unsent_, std::string());
      co_await self->commands_.write(batch);
    }
    self->writing_ = false;
  } catch (const Error&) {
    self->close();
  }
}

Task<> DevTools::read_messages(std::shared_ptr<DevTools> self) {
  std::string partial;
  bool oversized = false;
  try {
    while (!self->closed_) {
      const std::string bytes = co_await self->messages_.read();
      if (bytes.empty()) break;
      std::string_view rest = bytes;
      for (auto end = rest.find('\0'); end != std::string_view::npos; end = rest.find('\0')) {
        const std::string message = std::exchange(partial, std::string()).append(rest.substr(0, end));
        const bool is_whole = !std::exchange(oversized, false);
        rest.remove_prefix(end + 1);
        if (is_whole && self->give_to_guest(message)) continue;
        if (!is_whole || is_large_interception(message)) {
          if (event_method(message).starts_with("Fetch.")) self->dispatch(with_only_request_id(message));
        } else {
          self->dispatch(message);
        }
      }
      oversized = oversized || partial.size() > kMaxMessageBytes;
      if (!oversized) partial.append(rest);
    }
  } catch (const Error& problem) {
    spdlog::debug("the DevTools pipe broke: {}", problem.what());
  }
  self->close();
}

void DevTools::dispatch(std::string_view text) {
  const std::string_view method = event_method(text);
  const auto handler = handlers_.find(method);
  if (!method.empty() && handler == handlers_.end()) return;
  try {
    Json message = parse_devtools_message(text);
    if (!method.empty()) {
      const std::string session = string_member(message, "sessionId");
      for (const Handler& handle : handler->second) handle(session, member(message, "params"));
    } else if (auto entry = unanswered_.extract(integer_member(message, "id"))) {
      Reply& reply = *entry.mapped();
      reply.ready = true;
      reply.result = std::move(message["result"]);
      if (message.contains("error"))
        reply.failure = Error(ErrorCode::kDevtoolsRefused, string_member(message["error"], "message"));
    }
  } catch (const std::exception& problem) {
    spdlog::warn("a DevTools message was dropped: {}", problem.what());
  }
  message_arrived_.notify();
}

}  // namespace glovebox::agent
