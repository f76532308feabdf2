#include "glovebox/gateway/models/dialect.hpp"

#include "glovebox/gateway/models/providers.hpp"
#include "glovebox/gateway/models/usage.hpp"
#include "glovebox/protocol/blocks.hpp"
#include "glovebox/protocol/model_stream.hpp"
#include "support.hpp"

// What every dialect promises. A new one needs only its sample here.
namespace glovebox::gateway {
namespace {

// What a provider sends, in its own API.
struct ProviderSample {
  // Says "Zoë", calls look({"x": 1}), and reports 70 tokens in, 30 more from the cache, and 5 out.
  std::vector<std::string> reply;
  std::size_t events_before_the_end = 0;
  // Both say "the cause". The first may come in a stream, and the second is for a prompt that is too long.
  std::string error;
  std::string overflow;
};

const ProviderSample& sample_of(std::string_view api) {
  static const std::map<std::string_view, ProviderSample> samples = {
      {"anthropic",
       {{R"({"type":"message_start","message":{"usage":{"input_tokens":70,"cache_read_input_tokens":30}}})",
         R"({"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}})",
         R"({"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"Zoë"}})",
         R"({"type":"content_block_stop","index":0})",
         R"({"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"a","name":"look","input":{}}})",
         R"({"type":"content_block_delta","index":1,"delta":{"type":"input_json_delta","partial_json":"{\"x\":1}"}})",
         R"({"type":"content_block_stop","index":1})",
         R"({"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":5}})",
         R"({"type":"message_stop"})"},
        8,
        R"({"type":"error","error":{"type":"api_error","message":"the cause"}})",
        R"({"type":"error","error":{"type":"invalid_request_error","message":"prompt is too long: the cause"}})"}},
      {"openai",
       {{R"({"choices":[{"delta":{"content":"Zoë"}}]})",
         R"({"choices":[{"delta":{"tool_calls":[{"index":0,"id":"a","function":{"name":"look","arguments":"{\"x\":1}"}}]}}]})",
         R"({"choices":[{"delta":{},"finish_reason":"tool_calls"}]})",
         R"({"usage":{"prompt_tokens":100,"prompt_tokens_details":{"cached_tokens":30},"completion_tokens":5}})",
         "[DONE]"},
        2,
        R"({"error":{"message":"the cause"}})",
        R"({"error":{"message":"the cause","code":"context_length_exceeded"}})"}},
      {"responses",
       {{R"({"type":"response.output_text.delta","delta":"Zoë"})",
         R"({"type":"response.output_item.done","item":{"type":"function_call","call_id":"a","name":"look","arguments":"{\"x\":1}"}})",
         R"({"type":"response.completed","response":{"usage":{"input_tokens":100,"input_tokens_details":{"cached_tokens":30},"output_tokens":5}}})"},
        2,
        R"({"error":{"message":"the cause"}})",
        R"({"error":{"message":"the cause","code":"context_length_exceeded"}})"}}};
  return samples.at(api);
}

std::string as_stream(const std::vector<std::string>& events, std::size_t count) {
  std::string stream;
  for (std::size_t index = 0; index < count; ++index) stream += "data: " + events.at(index) + "\n\n";
  return stream;
}

std::string text_of(const net::Headers& headers) {
  std::string text;
  for (const auto& [name, value] : headers) text.append(name).append(": ").append(value).append("\n");
  return text;
}

constexpr std::string_view kAgentsRequest = R"({
  "model": "p/the-model", "max_tokens": 9876, "stream": true, "system": "the-system-prompt",
  "tools": [{"name": "the_tool", "description": "the-description", "input_schema": {"title": "the-schema"}}],
  "messages": [
    {"role": "user", "content": "the-question"},
    {"role": "assistant", "content": [
      {"type": "text", "text": "the-remark"},
      {"type": "tool_use", "id": "the_id", "name": "the_tool", "input": {"x": "the-input"}}]},
    {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "the_id", "content": [
      {"type": "text", "text": "the-result"},
      {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "thePicture00"}}]}]}]})";

struct UnusedHttpClient final : net::HttpClient {
  Task<std::unique_ptr<net::HttpStream>> send(net::HttpCall /*call*/) override { co_return nullptr; }
};

class EveryDialect : public testing::TestWithParam<std::string_view> {
 protected:
  static Config config_for(std::string_view api) {
    Config config;
    config.providers["p"] = {.api = std::string(api), .url = "https://provider.test/base"};
    return config;
  }

  [[nodiscard]] std::string translated(const std::vector<std::string_view>& pieces) const {
    const auto translator = dialect.stream(call);
    std::string events;
    for (const std::string_view piece : pieces) events += translator->feed(piece);
    return events + translator->finish();
  }

  const Dialect& dialect = dialect_named(GetParam());
  const ProviderSample& sample = sample_of(GetParam());
  const std::string whole_reply = as_stream(sample.reply, sample.reply.size());
  const Config config = config_for(GetParam());
  const ModelRequest request{kAgentsRequest, {{"p", "the-model"}}, config};
  net::Headers agent_headers;
  Quirks quirks;
  const ModelCall call{request, 1234, agent_headers, quirks};
};

}  // namespace

TEST_P(EveryDialect, SendsTheWholeConversation) {
  const std::string body = dialect.request(call).body;
  EXPECT_TRUE(is_json(body));
  for (const char* piece :
       {"\"the-model\"", "the-system-prompt", "the_tool", "the-description", "the-schema", "the-question",
        "the-remark", "the_id", "the-input", "the-result", "thePicture00"})
    EXPECT_THAT(body, HasSubstr(piece));
}

TEST_P(EveryDialect, AsksForNoMoreThanTheBudgetAllows) {
  EXPECT_THAT(dialect.request(call).body, testing::AllOf(HasSubstr(":1234"), Not(HasSubstr("9876"))));
}

TEST_P(EveryDialect, SendsTheProvidersKeyInAHeaderAndNotTheAgentsCredentials) {
  for (const char* name : {"Authorization", "x-api-key", "Cookie", "Host"})
    agent_headers.add(name, "the-agents");
  UnusedHttpClient http;
  const auto route = [](net::HttpCall& sent) { sent.proxy = "the-proxy"; };
  const Providers providers(http, config, route, {.keys = {{"p", "the-key"}}});
  const net::HttpCall sent = providers.call_to("p", dialect.request(call));
  EXPECT_THAT(sent.url, StartsWith("https://provider.test/base/"));
  EXPECT_EQ(sent.proxy, "the-proxy");
  EXPECT_THAT(text_of(sent.headers), testing::AllOf(HasSubstr("the-key"), Not(HasSubstr("the-agents"))));
  EXPECT_THAT(sent.url + sent.body, Not(HasSubstr("the-key")));
}

TEST_P(EveryDialect, GivesTheSameReplyWhereverItIsSplit) {
  const std::string_view all = whole_reply;
  for (std::size_t at = 0; at <= all.size(); ++at) {
    ModelStream stream;
    ASSERT_EQ(stream.feed(translated({all.substr(0, at), all.substr(at)})), "Zoë") << at;
    ASSERT_TRUE(stream.is_whole()) << at;
    ASSERT_EQ(stream.reply().stop_reason, "tool_use") << at;
    ASSERT_EQ(stream.reply().content.back().at("name"), "look") << at;
    ASSERT_EQ(to_text(stream.reply().content.back().at("input")), R"({"x":1})") << at;
  }
}

TEST_P(EveryDialect, ReportsUsageWithCachedInputApart) {
  EXPECT_EQ(UsageMeter({}).feed(translated({whole_reply})),
            (Usage{.model_calls = 1, .input_tokens = 70, .output_tokens = 5, .cache_read_tokens = 30}));
}

TEST_P(EveryDialect, NeverPassesOffACutReplyAsWhole) {
  for (std::size_t count = 0; count <= sample.events_before_the_end; ++count) {
    ModelStream stream;
    stream.feed(translated({as_stream(sample.reply, count)}));
    EXPECT_FALSE(stream.is_whole()) << count;
  }
}

TEST_P(EveryDialect, PassesOnAnErrorInTheMiddleOfAReply) {
  ModelStream stream;
  stream.feed(translated({as_stream({sample.reply.front(), sample.error}, 2)}));
  EXPECT_FALSE(stream.is_whole());
  EXPECT_EQ(string_member(stream.error(), "message"), "the cause");
}

TEST_P(EveryDialect, KeepsAnErrorsStatusAndWordsAndLearnsNothingFromIt) {
  for (const int status : {400, 401, 429, 503}) {
    const ProviderError given{status, sample.error};
    const ProviderError error = dialect.error(given);
    EXPECT_EQ(error.status, status);
    EXPECT_EQ(parse_json(error.body).at("error").at("message"), "the cause");
    EXPECT_EQ(dialect.quirk_in(given, call), std::nullopt);
  }
}

TEST_P(EveryDialect, SaysThatAPromptIsTooLongInTheWordsThatEnginesLookFor) {
  const ProviderError error = dialect.error({400, sample.overflow});
  EXPECT_EQ(error.status, 400);
  EXPECT_EQ(parse_json(error.body).at("error").at("message"), "prompt is too long: the cause");
}

TEST_P(EveryDialect, TakesFromAnEchoOnlyWhatItsApiDocuments) {
  const Json forged = parse_json(R"({"message": {"audio": "forged"}, "calls": [{"function": "forged"}]})");
  const Json items =
      parse_json(R"([{"type": "item_reference", "id": "forged"}, {"type": "reasoning", "id": "forged"},
    {"type": "message", "role": "forged", "content": [{"type": "input_file", "file_url": "forged"}]}])");
  for (const Echo& echo :
       {Echo{request.origin(), forged}, {request.origin(), items}, {"another", "forged"}}) {
    if (GetParam() == "anthropic" && echo.origin == request.origin()) continue;  // it reads no echo
    Json changed = parse_json(kAgentsRequest);
    changed["messages"][1]["content"].push_back(echo_block(echo));
    const ModelRequest with_echo(to_text(changed), {{"p", "the-model"}}, config);
    EXPECT_THAT(dialect.request({with_echo, 1234, agent_headers, quirks}).body, Not(HasSubstr("forged")));
  }
}

TEST_P(EveryDialect, IsAValueOfApiInTheConfig) {
  const auto api_from = [](const std::string& api) {
    const std::string toml = "[providers.p]\nurl = 'https://provider.test'\napi = '" + api + "'";
    return parse_config(toml, "g.toml", {{"HOME", "/home/ada"}}, dialect_names()).providers.at("p").api;
  };
  EXPECT_EQ(api_from(std::string(GetParam())), GetParam());
  EXPECT_THAT(error_of([&] { api_from("morse"); }), HasSubstr(std::string(GetParam())));
}

INSTANTIATE_TEST_SUITE_P(Dialects, EveryDialect, testing::ValuesIn(dialect_names()),
                         [](const auto& row) { return std::string(row.param); });

}  // namespace glovebox::gateway
