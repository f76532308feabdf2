#include "gateway/models/reply_writer.hpp"

#include <fmt/format.h>

#include "glovebox/gateway/models/usage.hpp"
#include "glovebox/protocol/blocks.hpp"
#include "glovebox/protocol/model_stream.hpp"
#include "support.hpp"

namespace glovebox::gateway {
namespace {

std::string chunks(const std::vector<std::string>& deltas) {
  std::string stream = ": ping\r\n\r\n";
  for (const std::string& delta : deltas)
    stream.append(R"(data: {"choices":[{"delta":)").append(delta).append("}]}\r\n\r\n");
  return stream + "data: {\"choices\":[{\"finish_reason\":\"stop\"}]}\n\n";
}

const ModelRequest& small_request() {
  static const ModelRequest request(R"({"model":"m","max_tokens":10,"stream":true,"messages":[]})",
                                    {{"anthropic", "m"}}, {});
  return request;
}

// The reply's blocks, without the echo and the ids, which are random.
Json blocks_from(const std::vector<std::string_view>& pieces) {
  const auto translator = make_chat_stream({small_request(), 10, {}, {}});
  ModelStream stream;
  for (const std::string_view piece : pieces) stream.feed(translator->feed(piece));
  stream.feed(translator->finish());
  if (!stream.is_whole()) return {};
  Json blocks = stream.reply().content;
  std::erase_if(blocks.get_ref<Json::array_t&>(), is_echo);
  for (Json& block : blocks) block.erase("id");
  return blocks;
}

}  // namespace

TEST(OpenAiStream, GivesTheSameReplyWhereverItIsSplit) {
  const std::string stream = chunks(
      {R"({"content":"Zoë 😀"})",
       R"({"tool_calls":[{"index":0,"function":{"name":"a","arguments":"{\"x\":"}}]})",
       R"({"tool_calls":[{"index":1,"function":{"name":"b"}},{"index":0,"function":{"arguments":"\"é\"}"}}]})"});
  const Json expected = parse_json(
      R"([{"type":"text","text":"Zoë 😀"},{"type":"tool_use","name":"a","input":{"x":"é"}},{"type":"tool_use","name":"b","input":{}}])");
  const std::string_view all = stream;
  for (std::size_t at = 0; at <= all.size(); ++at)
    ASSERT_EQ(blocks_from({all.substr(0, at), all.substr(at)}), expected) << at;
  EXPECT_EQ(blocks_from({all.substr(0, all.size() - 5)}), Json()) << "a cut stream is no reply";
}

TEST(OpenAiStream, TellsApartCallsThatShareAnIndex) {
  for (const auto& [first, second] : {std::pair{R"("id":"1",)", R"("id":"2",)"}, {"", ""}}) {
    const auto call = [](const char* id, const char* name) {
      return fmt::format(R"({{"tool_calls":[{{{}"function":{{"name":"{}","arguments":{{"n":1}}}}}}]}})", id,
                         name);
    };
    const Json blocks = blocks_from({chunks({call(first, "a"), call(second, "b c")})});
    EXPECT_EQ(blocks.at(0).at("input"), blocks.at(1).at("input"));
    EXPECT_EQ(blocks.at(1).at("name"), "b_c");
  }
}

TEST(OpenAiStream, EstimatesTheUsageThatAServerLeavesOut) {
  const auto translator = make_chat_stream({small_request(), 10, {}, {}});
  const Usage usage =
      UsageMeter({}).feed(translator->feed(chunks({R"({"content":"123456"})"}) + "data: [DONE]\n\n"));
  EXPECT_EQ(usage, (Usage{.model_calls = 1,
                          .input_tokens = (small_request().most_input_tokens() + 2) / 3,
                          .output_tokens = 2}));
}

}  // namespace glovebox::gateway
