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

}  // namespace

Json json_in_reply(std::string_view text) {
  text = trim(text);
  if (is_json(text)) return parse_json(text);
  if (const auto fence = text.find("```"); fence != std::string_view::npos && text.rfind("```") > fence) {
    text = text.substr(fence + 3, text.rfind("```") - std::min(text.rfind("```"), fence + 3));
    return parse_json(text.starts_with("json") ? text.substr(4) : text);
  }
  const auto first = text.find_first_of("{[");
  const auto last = text.find_last_of("}]");
  return parse_json(last != std::string_view::npos && first < last ? text.substr(first, last + 1 - first)
                                                                   : text);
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
