#include "glovebox/protocol/model_stream.hpp"
#include "support.hpp"

namespace glovebox {
namespace {

constexpr std::string_view kWholeReply = R"(event: message_start
data: {"type":"message_start","message":{}}

data: {"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":""}}

data: {"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"sig"}}

data: {"type":"an_event_of_the_future"}

data: {"type":"content_block_start","index":1,"content_block":{"type":"text","text":""}}

data: {"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"Hé 😀"}}

data: {"type":"content_block_start","index":2,"content_block":{"type":"tool_use","id":"a","name":"n","input":{}}}

data: {"type":"content_block_delta","index":2,"delta":{"type":"input_json_delta","partial_json":"{\"x\":"}}

data: {"type":"content_block_delta","index":2,"delta":{"type":"input_json_delta","partial_json":"\"€\"}"}}

data: {"type":"message_delta","delta":{"stop_reason":"tool_use"}}

data: {"type":"message_stop"}

)";

}  // namespace

TEST(Sse, DecodesTheSameWhereverItIsSplit) {
  const std::string_view bytes =
      "\xEF\xBB\xBF"
      "data:a\r\ndata:  b\r\r: note\nevent: x\ndata\n\nevent: y\n\ndata: cut";
  const std::vector<SseMessage> expected = {{"message", "a\n b"}, {"x", ""}};
  for (std::size_t cut = 0; cut <= bytes.size(); ++cut) {
    SseDecoder decoder;
    auto messages = decoder.feed(bytes.substr(0, cut));
    for (const SseMessage& later : decoder.feed(bytes.substr(cut))) messages.push_back(later);
    EXPECT_EQ(messages, expected) << cut;
  }
}

TEST(Sse, AnEndlessEventIsRefused) {
  const std::string endless(SseDecoder::kMaxMessageBytes + 1, 'a');
  EXPECT_THAT(error_of([&] { SseDecoder().feed(endless); }), StartsWith("too_large"));
}

TEST(ModelStream, GivesTheSameReplyWhereverItIsSplit) {
  const Json expected = parse_json(R"([{"type":"thinking","thinking":"","signature":"sig"},
    {"type":"text","text":"Hé 😀"}, {"type":"tool_use","id":"a","name":"n","input":{"x":"€"}}])");
  for (std::size_t cut = 0; cut < kWholeReply.size(); ++cut) {
    ModelStream stream;
    std::string text = stream.feed(kWholeReply.substr(0, cut));
    ASSERT_FALSE(stream.is_whole());
    text += stream.feed(kWholeReply.substr(cut));
    ASSERT_TRUE(stream.is_whole());
    ASSERT_EQ(text, "Hé 😀");
    ASSERT_EQ(stream.reply().content, expected);
  }
}

TEST(ModelStream, ADeltaForNoBlockIsAnError) {
  const auto feed = [] { ModelStream().feed("data: {\"type\":\"content_block_delta\",\"index\":3}\n\n"); };
  EXPECT_NE(error_of(feed), "none");
}

}  // namespace glovebox
