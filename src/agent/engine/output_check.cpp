#include "glovebox/agent/engine/output_check.hpp"

#include <fmt/format.h>

#include <boost/asio/this_coro.hpp>
#include <iostream>
#include <valijson/adapters/nlohmann_json_adapter.hpp>
#include <valijson/schema.hpp>
#include <valijson/schema_parser.hpp>
#include <valijson/validator.hpp>

#include "glovebox/base/text.hpp"
#include "glovebox/net/process.hpp"
#include "glovebox/net/socket.hpp"

namespace glovebox::agent {
namespace {

constexpr auto kCheckLimit = std::chrono::seconds(3);
constexpr int kMaxMistakesTold = 12;

// With an id, the library would take a schema's own references for another document's.
void drop_ids(Json& schema) {
  for (const char* name : {"$id", "id"}) {
    if (member(schema, name).is_string()) schema.erase(name);
  }
}

// The length of the bracketed span with which the text starts, or all of it if that never closes.
std::size_t span_length(std::string_view text) {
  int depth = 0;
  bool is_in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char byte = text[at];
    if (is_in_string && byte == '\\') ++at;
    if (byte == '"') is_in_string = !is_in_string;
    if (is_in_string) continue;
    if (byte == '{' || byte == '[') ++depth;
    if ((byte == '}' || byte == ']') && --depth == 0) return at + 1;
  }
  return text.size();
}

// Words before the answer may cite a ref, such as [e3], or hold a draft. A longer span after the last valid
// one is an answer that is broken, and no earlier value may pass for it.
std::string_view last_value_in(std::string_view text) {
  std::string_view best = text;
  bool has_span = false;
  for (auto start = text.find_first_of("{["); start != std::string_view::npos;
       start = text.find_first_of("{[")) {
    text.remove_prefix(start);
    const std::string_view span = text.substr(0, span_length(text));
    text.remove_prefix(span.size());
    if (!std::exchange(has_span, true) || span.size() > best.size() || is_json(span)) best = span;
  }
  return best;
}

}  // namespace

Json json_in_reply(std::string_view text) {
  constexpr std::string_view kFence = "```";
  text = trim(text);
  if (is_json(text)) return parse_json(text);
  const auto close = text.rfind(kFence);
  const auto open = text.substr(0, close).rfind(kFence);
  if (close != std::string_view::npos && open != std::string_view::npos) {
    std::string_view code = text.substr(0, close).substr(open + kFence.size());
    if (code.starts_with("json")) code.remove_prefix(4);
    if (is_json(code) && text.find_first_of("{[", close) == std::string_view::npos) return parse_json(code);
  }
  return parse_json(last_value_in(text));
}

Task<std::string> find_schema_mistakes(Json schema, Json value, std::stop_token stop) {
  const Executor executor = co_await boost::asio::this_coro::executor;
  const Descriptor input = memory_file(to_text(Json::array({std::move(schema), std::move(value)})));
  auto ends = net::socket_pair(executor);
  const net::ProcessOptions options{.program = "/proc/self/exe",
                                    .arguments = {std::string(kCheckOutputArgument)},
                                    .descriptors = {input.get(), ends.second.get(), -1}};
  const net::Process child(executor, options);
  ends.second = Descriptor();
  const std::stop_callback on_stop(stop, [&child] { child.kill(); });
  Timer limit(executor);
  limit.set(after(kCheckLimit), [&child] { child.kill(); });
  std::string printed;
  for (;;) {
    const std::string more = co_await ends.first.read();
    if (more.empty()) break;
    printed += more;
  }
  const std::string ending = co_await child.wait();
  if (ending.ends_with("status 0")) co_return printed;
  throw Error(
      ErrorCode::kInvalidOutput,
      "The answer could not be checked against output_schema: " +
          (printed.empty() ? "the check took over 3 s or crashed. Simplify its patterns and references."
                           : printed));
}

int check_output_main() {
  try {
    Json input = parse_own_json(std::string(std::istreambuf_iterator<char>(std::cin), {}));
    drop_ids(input[0]);
    valijson::Schema schema;
    valijson::SchemaParser(valijson::SchemaParser::kDraft7)
        .populateSchema(valijson::adapters::NlohmannJsonAdapter(input[0]), schema);
    valijson::ValidationResults results;
    if (valijson::Validator().validate(schema, valijson::adapters::NlohmannJsonAdapter(input[1]), &results))
      return 0;
    std::cout << "It does not fit the schema.\n";
    valijson::ValidationResults::Error mistake;
    for (int told = 0; told < kMaxMistakesTold && results.popError(mistake); ++told)
      std::cout << clip(fmt::format("{}: {}", fmt::join(mistake.context, ""), mistake.description), 300)
                << '\n';
    return 0;
  } catch (const std::exception& problem) {
    std::cout << clip(problem.what(), 300);
    return 1;
  }
}

}  // namespace glovebox::agent
