#include "glovebox/gateway/cluster/peers.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "glovebox/base/text.hpp"
#include "glovebox/net/resolver.hpp"

namespace glovebox::gateway {
namespace {

constexpr std::string_view kStartTlsPath = "/replica/tls";
constexpr std::string_view kLinkPath = "/replica/link";
constexpr std::string_view kTokenHeader = "Glovebox-Replica-Token";
constexpr std::string_view kSenderHeader = "Glovebox-Replica";
constexpr std::string_view kClientHeader = "Glovebox-Client";
constexpr auto kPeerConnectLimit = std::chrono::seconds(3);
constexpr auto kPeerAnswerLimit = std::chrono::seconds(2);
constexpr auto kPeerSilenceLimit = std::chrono::seconds(10);

Error no_answer_from_replica() {
  return {ErrorCode::kIoError, "Another replica did not answer."};
}

// As RFC 2817 does it, so that replicas need no port of their own.
Task<> ask_for_tls(net::Socket socket, Deadline deadline) {
  net::HttpHead request{.method = "GET", .target = std::string(kStartTlsPath)};
  request.headers.add("Host", "replica");
  const std::string text = net::request_text(request);
  co_await socket.write(text, deadline);
  net::HttpReader reader(socket);
  const net::HttpHead response = co_await reader.read_response(deadline);
  if (response.status != 204)
    throw Error(ErrorCode::kIoError, fmt::format("It answered {}", response.status));
}

}  // namespace

// A WebSocket on which either end asks. Each line of a message is {"id", "ask", "body"}, or {"id"} with
// "body" or "error".
struct Peers::Link {
  struct Awaited {
    std::optional<Json> reply;
    Signal arrived;
  };

  void flush() {
    if (socket && !unsent.empty()) socket->send(std::exchange(unsent, {}));
  }

  std::string replica_id;
  std::optional<net::WebSocket> socket;
  std::string unsent;
  std::map<std::int64_t, Awaited> awaited;
  std::int64_t last_id = 0;
  bool is_closed = false;
};

Peers::Peers(Executor executor, Membership& members, const Sealer& sealer)
    : executor_(std::move(executor)), members_(members), token_(to_hex(sealer.digest("a replica's token"))) {
  if (members.is_shared()) identity_ = net::TlsIdentity::make_up();
  on("refresh", [this](const std::string&, const Json&) { return refresh_roll(); });
}

Task<Json> Peers::ask(std::string replica_id, std::string name, Json request, Deadline deadline) {
  const auto link = link_to(replica_id);
  const std::int64_t id = ++link->last_id;
  Link::Awaited& awaited = link->awaited[id];
  const OnExit over([link, id] { link->awaited.erase(id); });
  send(link, {{"id", id}, {"ask", name}, {"body", std::move(request)}});
  if (!link->is_closed) co_await awaited.arrived.wait(deadline);
  if (!awaited.reply) throw no_answer_from_replica();
  if (const Json& error = member(*awaited.reply, "error"); error.is_object())
    throw Error(error_code_named(string_member(error, "code")), string_member(error, "message"),
                error.value("retry_after_s", 0.0));
  co_return std::move((*awaited.reply)["body"]);
}

Task<std::vector<Json>> Peers::ask_all(std::string name, Json request) {
  std::vector<std::string> owners;
  for (const Replica& other : members_.others()) {
    if (members_.is_owner(other.replica_id)) owners.push_back(other.replica_id);
  }
  std::vector<Json> answers;
  const IndexedTask ask_one = [&](std::size_t at) {
    return ask_one_of_all(owners[at], name, request, answers);
  };
  if (!owners.empty()) co_await run_side_by_side(owners.size(), owners.size(), ask_one);
  co_return answers;
}

Task<> Peers::ask_one_of_all(std::string replica_id, const std::string& name, const Json& request,
                             std::vector<Json>& answers) {
  try {
    Json answer = co_await ask(replica_id, name, request, after(kPeerAnswerLimit));
    answers.push_back(std::move(answer));
  } catch (const Error& failure) {
    spdlog::debug("{} did not answer {}: {}", replica_id, name, failure.what());
  }
}

void Peers::tell(const std::string& replica_id, const std::string& name, Json request) {
  send(link_to(replica_id), {{"ask", name}, {"body", std::move(request)}});
}

Task<> Peers::announce_change() {
  co_await ask_all("refresh", Json());
}

Task<Json> Peers::refresh_roll() {
  co_await members_.refresh();
  co_return Json();
}

Task<net::Socket> Peers::connect(std::string replica_id) {
  const Replica* replica = members_.find(replica_id);
  if (replica == nullptr) throw no_answer_from_replica();
  const std::string url = replica->url;
  const net::TlsPin pin(replica->certificate);
  try {
    const Deadline deadline = after(kPeerConnectLimit);
    UrlParts address = split_url(url);
    const std::vector<std::string> found = co_await net::resolve(address.server.host, deadline);
    address.server.host = found.at(0);
    const net::Socket socket = co_await net::connect_tcp(address.server, deadline);
    socket.give_up_on_silence(kPeerSilenceLimit);
    if (address.scheme == "http") co_await ask_for_tls(socket, deadline);
    co_await pin.secure(socket, deadline);
    co_return socket;
  } catch (const Error& problem) {
    if (Clock::now() >= next_warning_) {
      next_warning_ = after(kPeerSilenceLimit);
      spdlog::warn("the replica at {} cannot be reached: {}. If it is running, check its [cluster] url.", url,
                   problem.what());
    }
    throw no_answer_from_replica();
  }
}

void Peers::sign(net::Headers& headers, const std::string& client_address) const {
  headers.set(kTokenHeader, token_);
  headers.set(kSenderHeader, members_.own_id());
  headers.set(kClientHeader, client_address);
}

std::optional<std::string> Peers::forwarded_for(const net::Headers& headers) const {
  if (!members_.is_shared() || !secrets_equal(headers.get(kTokenHeader), token_)) return std::nullopt;
  return headers.get(kClientHeader);
}

std::string Peers::fingerprint() const {
  return identity_ ? identity_->fingerprint() : "";
}

bool Peers::is_for_peers(const net::HttpHead& request) const {
  if (!members_.is_shared()) return false;
  return (request.target == kStartTlsPath && request.headers.get("Host") == "replica") ||
         (request.target == kLinkPath && forwarded_for(request.headers));
}

Task<> Peers::serve(net::HttpExchange& exchange) {
  if (exchange.request().target == kStartTlsPath) {
    net::HttpResponse go_ahead{.status = 204};
    co_await exchange.respond(std::move(go_ahead));
    if (identity_) identity_->secure(exchange.socket());
    co_return;
  }
  const auto link = std::make_shared<Link>(Link{.replica_id = exchange.request().headers.get(kSenderHeader)});
  if (members_.find(link->replica_id) == nullptr) co_await members_.refresh();
  const net::Socket connection = exchange.take_over().first;
  connection.give_up_on_silence(kPeerSilenceLimit);
  const net::WebSocket socket = co_await net::WebSocket::accept(connection, exchange.request());
  links_.emplace(link->replica_id, link);
  ++links_served_;
  co_await listen(link, socket);
  --links_served_;
}

Task<> Peers::stop() {
  const Deadline deadline = after(kPeerAnswerLimit);
  while (answering_ > 0 && Clock::now() < deadline) co_await sleep_for(seconds(0.01));
  while (!links_.empty()) {
    const auto link = links_.begin()->second;
    const std::optional<net::WebSocket> socket = link->socket;
    link->flush();
    if (socket) co_await socket->flush(deadline);
    close(link);
  }
}

std::shared_ptr<Peers::Link> Peers::link_to(const std::string& replica_id) {
  if (const auto [first, end] = links_.equal_range(replica_id); first != end) return first->second;
  auto link = std::make_shared<Link>(Link{.replica_id = replica_id});
  links_.emplace(replica_id, link);
  spawn(executor_, open(link));
  return link;
}

// Lines that are sent in one round of the loop, as the events of one commit are, share a message.
void Peers::send(const std::shared_ptr<Link>& link, const Json& line) {
  constexpr std::size_t kFullMessageBytes = std::size_t{1024} * 1024;
  if (link->unsent.empty()) glovebox::post(executor_, [link] { link->flush(); });
  link->unsent.append(to_text(line)).push_back('\n');
  if (link->unsent.size() >= kFullMessageBytes) link->flush();
}

Task<> Peers::open(std::shared_ptr<Link> link) {
  try {
    const net::Socket connection = co_await connect(link->replica_id);
    net::Headers headers;
    sign(headers, "");
    Timer limit(executor_);
    limit.set(after(kPeerConnectLimit), [connection] { connection.close(); });
    const std::string path(kLinkPath);
    const net::WebSocket socket = co_await net::WebSocket::connect(connection, path, headers);
    limit.cancel();
    co_await listen(link, socket);
  } catch (const Error&) {
    close(link);
  }
}

Task<> Peers::listen(std::shared_ptr<Link> link, net::WebSocket socket) {
  const std::stop_callback on_departure(members_.departure_of(link->replica_id),
                                        [socket] { socket.close(); });
  link->socket = socket;
  link->flush();
  while (!link->is_closed) {
    const auto text = co_await socket.read();
    if (!text) break;
    for (const std::string_view line : split(trim(*text), '\n')) take(link, try_parse_json(line));
  }
  close(link);
}

void Peers::take(const std::shared_ptr<Link>& link, Json line) {
  if (line.contains("ask")) return spawn(executor_, answer(link, std::move(line)));
  const auto found = link->awaited.find(integer_member(line, "id"));
  if (found == link->awaited.end()) return;
  found->second.reply = std::move(line);
  found->second.arrived.notify();
}

Task<> Peers::answer(std::shared_ptr<Link> link, Json message) {
  Json reply = {{"id", member(message, "id")}};
  ++answering_;
  try {
    const Handler& handler = handlers_.at(string_member(message, "ask"));
    Json body = co_await handler(link->replica_id, std::move(message["body"]));
    reply["body"] = std::move(body);
  } catch (const Error& refusal) {
    reply["error"] = {
        {"code", refusal.code()}, {"message", refusal.message()}, {"retry_after_s", refusal.retry_after_s()}};
  } catch (const std::exception& surprise) {
    spdlog::error("another replica's request failed: {}", surprise.what());
    reply["error"] = {{"code", ErrorCode::kInternal},
                      {"message", "Another replica failed. Its log has the cause."}};
  }
  --answering_;
  if (!reply["id"].is_null()) send(link, reply);
}

void Peers::close(const std::shared_ptr<Link>& link) {
  link->is_closed = true;
  if (link->socket) link->socket->close();
  for (const auto& awaited : link->awaited) awaited.second.arrived.notify();
  std::erase_if(links_, [&link](const auto& entry) { return entry.second == link; });
}

}  // namespace glovebox::gateway
