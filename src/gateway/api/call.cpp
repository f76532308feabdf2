#include "call.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "glovebox/base/saved_text.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/gateway/access/gatekeeper.hpp"
#include "glovebox/gateway/cluster/peers.hpp"

namespace glovebox::gateway {
namespace {

// What stops work, or keeps users signed in, must not wait for the rate that polling has spent.
constexpr std::array<std::string_view, 7> kUrgentRoutes = {"POST /api/sessions/{session_id}/cancel",
                                                           "DELETE /api/sessions/{session_id}",
                                                           "POST /api/approvals/{approval_id}",
                                                           "POST /api/tokens",
                                                           "DELETE /api/keys/{key_id}",
                                                           "POST /api/runs/{run_id}/cancel",
                                                           "POST /api/batches/{batch_id}/cancel"};

Error bad_parameter(const std::string& name, std::string_view wanted, const std::string& value) {
  return invalid_request(fmt::format("The parameter \"{}\" must be {}, not {}.", name, wanted, quote(value)));
}

// What a shell or an editor may have done to a body that does not parse.
std::string_view hint_for(std::string_view body) {
  const auto has = [body](std::string_view part) { return body.find(part) != std::string_view::npos; };
  if (body.starts_with('\'') || (body.starts_with('{') && !has("\"") && !has("“") && !has("'") && has(":")))
    return " The shell has changed its quotes, as cmd.exe and PowerShell do. Save it in a file, and send "
           "that: "
           "curl -d @FILE.";
  if (has("“") || has("”")) return " It has curly quotes. Around names and values, use straight ones.";
  if (has("\u00A0")) return " It has a no-break space. Outside a string, use plain ones.";
  return "";
}

}  // namespace

Json parse_body(const std::string& bytes) {
  const auto text = decode_saved_text(bytes);
  if (!text) throw invalid_request("The body is not valid UTF-16. Send it as UTF-8.");
  const std::string_view body = trim_pasted(*text);
  if (body.empty()) return Json::object();
  try {
    return parse_json(body);
  } catch (const Error& problem) {
    throw invalid_request(problem.message() + std::string(hint_for(body)));
  }
}

void Call::sign_in(const std::string& credential, const std::vector<Grant>& grants) {
  // A replica that is out of touch may not know of a revocation. Its metrics are then needed most.
  if (route_name != "GET /metrics") cluster.members.require_lease();
  caller = gatekeeper_.sign_in(std::string(unquote(credential)), address, Clock::now());
  admit(grants);
}

void Call::sign_in_by_address(const std::string& token, const std::string& session_id,
                              const std::vector<Grant>& grants) {
  cluster.members.require_lease();
  caller = gatekeeper_.sign_in_by_address(token, session_id, address, Clock::now());
  admit(grants);
}

std::string Call::public_link(const ServerConfig& server, const std::string& path) const {
  if (!server.public_url.empty()) return server.link_to(path);
  return fmt::format("{}://{}{}", server.tls_certificate.empty() ? "http" : "https",
                     exchange.request().headers.get("Host"), server.link_to(path));
}

void Call::admit(const std::vector<Grant>& grants) {
  if (!is_forwarded) count_request();
  for (const Grant grant : grants) {
    const bool has_other = (grant == Grant::kSandbox && caller.grants.has(Grant::kTab)) ||
                           (grant == Grant::kMetrics && caller.grants.has(Grant::kAdmin));
    if (!has_other) caller.require(grant);
  }
}

Task<Json> Call::read_json() {
  const std::string encoding = exchange.request().headers.get("Content-Encoding");
  if (!encoding.empty() && encoding != "identity")
    throw invalid_request("Content-Encoding is not supported. Send the body uncompressed.");
  const std::string body = co_await exchange.read_body(kMaxBodyBytes);
  Json parsed;
  const std::function<void()> parse = [&] { parsed = parse_body(body); };
  co_await run_by_size(body.size(), parse);
  caller.require_valid();  // a slow body must not outlast a revocation
  co_return parsed;
}

void Call::count_request() {
  if (std::ranges::count(kUrgentRoutes, route_name) > 0)
    return gatekeeper_.count_urgent_request(caller, Clock::now());
  gatekeeper_.count_request(caller, Clock::now());
}

void Call::count_as_stream() {
  stream_slot_ = gatekeeper_.open_stream(caller);
}

AuditEntry Call::audit_entry(const char* kind, std::string message) const {
  return {kind, std::move(message), caller.id(), address, session_id, request_id};
}

Task<> Call::reply(int status, Json body) {
  return reply_text(status, to_text(body));
}

Task<> Call::reply_text(int status, std::string json) {
  return exchange.respond(net::HttpResponse::json_text(status, std::move(json)));
}

std::optional<std::int64_t> Call::count_parameter(const std::string& name) const {
  const auto found = query.find(name);
  if (found == query.end()) return std::nullopt;
  const auto count = parse_count(found->second);
  if (!count) throw bad_parameter(name, "a whole number", found->second);
  return count;
}

std::optional<double> Call::seconds_parameter(const std::string& name) const {
  const auto found = query.find(name);
  if (found == query.end()) return std::nullopt;
  const auto amount = parse_amount(found->second);
  if (!amount || *amount > kLongestTurnSeconds)
    throw bad_parameter(name, "from 0 to 86400 seconds", found->second);
  return amount;
}

std::optional<bool> Call::flag_parameter(const std::string& name) const {
  const auto found = query.find(name);
  if (found == query.end()) return std::nullopt;
  const std::string value = to_lower(found->second);
  if (value != "true" && value != "false" && value != "1" && value != "0")
    throw bad_parameter(name, "true or false", value);
  return value == "true" || value == "1";
}

CallerId Call::named_owner() const {
  CallerId owner = caller.id();
  if (const auto subject = query.find("subject"); subject != query.end()) owner.subject = subject->second;
  if (!caller.id().sees(owner))
    throw Error(ErrorCode::kNotFound, R"(A token sees only its own. Leave out "subject".)");
  return owner;
}

int Call::page_size() const {
  const std::int64_t limit = count_parameter("limit").value_or(100);
  if (limit < 1 || limit > kMaxPageSize)
    throw bad_parameter("limit", "from 1 to 1000", std::to_string(limit));
  return static_cast<int>(limit);
}

std::int64_t Call::cursor() const {
  return count_parameter("cursor").value_or(std::numeric_limits<std::int64_t>::max());
}

Json page_of(Json items, int page_size, const std::function<std::string(std::size_t)>& cursor_after) {
  Json cursor;
  if (std::ssize(items) > page_size) {
    items.erase(items.begin() + page_size, items.end());
    cursor = cursor_after(items.size() - 1);
  }
  return {{"items", std::move(items)}, {"next_cursor", std::move(cursor)}};
}

}  // namespace glovebox::gateway
