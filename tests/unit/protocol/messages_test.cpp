#include "glovebox/protocol/messages.hpp"

#include "glovebox/protocol/shell_messages.hpp"
#include "support.hpp"

namespace glovebox::door {
namespace {

// An image of one release may meet the gateway of another, so these texts are the protocol.
TEST(Messages, EachFromAnAgentKeepsItsText) {
  for (
      const char* text : {
          R"({"protocol":4,"type":"ready"})",
          R"({"at_start":false,"cause":"Gone.","type":"dying"})",
          R"({"call_id":"c","input":{"a":1},"name":"n","type":"call"})",
          R"({"summary":"Pay","type":"approval"})",
          R"({"call_id":"c","result":{"content":[],"isError":true},"screenshot":"AA==","type":"result"})",
          R"({"state":{"tabs":[]},"type":"state"})",
          R"({"script":{"steps":[]},"site":"s","type":"recording"})",
          R"({"outcome":{"error":{"code":"max_steps","message":"m"},"output":null,"status":"limit","text":""},"type":"finish"})",
          R"({"type":"saved"})",
          R"({"type":"handed_back"})",
          R"({"entry":{"content":[],"kind":"message","role":"assistant","stop_reason":"end_turn"},"type":"journal"})",
          R"({"data":{"delta":"a"},"name":"text","type":"event"})",
          R"({"live":{"jpeg":"AA==","type":"frame"}})",
          R"({"live":{"dialog":{"message":"m","type":"alert"},"title":"t","type":"page","url":"u"}})",
          R"({"page":{"id":1,"type":"call"}})",
      })
    EXPECT_EQ(encode_from_agent(parse_from_agent(text)), text);
}

TEST(Messages, EachToAnAgentKeepsItsText) {
  for (
      const char* text : {
          R"({"browser":{"display":"full","geolocation":{"latitude":59.9,"longitude":10.7},"locale":"nb-NO","time_zone":"Europe/Oslo","viewport":{"height":600,"width":800}},"instructions":"i","reopen_pages":true,"state":null,"state_is_lost":false,"type":"attach"})",
          R"({"entries":[{"call_id":"c","cut_off":"unapproved","kind":"result","result":{"content":[],"isError":true}}],"type":"journal"})",
          R"({"call_id":"c","granted":true,"type":"ack"})",
          R"({"type":"verdict","verdict":"turn_ended"})",
          R"({"type":"take_over"})",
          R"({"live":{"input":{"type":"text"},"type":"input"}})",
          R"({"page":{"type":"lost"}})",
      })
    EXPECT_EQ(encode_to_agent(parse_to_agent(text)), text);
}

TEST(Messages, StoredJsonIsPassedOnAsItIs) {
  EXPECT_EQ(
      encode_to_agent(parse_to_agent(encode_attach({.instructions = "i"}, R"({"a":1})"))),
      R"({"browser":{"display":"headless","locale":"en-US","time_zone":"UTC","viewport":{"height":720,"width":1280}},"instructions":"i","reopen_pages":false,"state":{"a":1},"state_is_lost":false,"type":"attach"})");
  EXPECT_TRUE(parse_json(encode_attach({}, "")).at("state").is_null());
}

TEST(Messages, AStoredEntryOfTheWrongFormIsSkipped) {
  const std::string text =
      encode_journal(R"({"kind":"intent","intent":5},{"kind":"prompt","fingerprint":"f"})");
  EXPECT_EQ(encode_to_agent(parse_to_agent(text)),
            R"({"entries":[{"fingerprint":"f","kind":"prompt"}],"type":"journal"})");
}

TEST(Messages, WhatIsNoMessageIsMalformedWithItsCause) {
  const auto cause_of = [](const char* text) {
    return std::get<from_agent::Malformed>(parse_from_agent(text)).cause;
  };
  EXPECT_THAT(cause_of(R"({"page":)"), HasSubstr("malformed"));
  EXPECT_THAT(cause_of("[]"), HasSubstr("unknown \"type\""));
  EXPECT_THAT(cause_of(R"({"type":"call","call_id":7})"), HasSubstr("wrong \"call_id\""));
  EXPECT_THAT(cause_of(R"({"type":"journal"})"), HasSubstr("unknown \"kind\""));
  EXPECT_THAT(cause_of(R"({"type":"event","name":"done"})"), HasSubstr("only the gateway makes"));
  EXPECT_THAT(cause_of(R"({"live":{"type":"input"}})"), HasSubstr("unknown \"type\""));
}

TEST(Messages, WhatIsLeftOutIsNeverAYes) {
  const auto finish = std::get<from_agent::Control>(parse_from_agent(R"({"type":"finish"})"));
  EXPECT_EQ(std::get<from_agent::Finish>(finish).outcome.status, TurnStatus::kFailed);
  const auto answer = std::get<to_agent::Control>(parse_to_agent(R"({"type":"verdict"})"));
  EXPECT_EQ(std::get<to_agent::Answer>(answer).verdict, Verdict::kDenied);
}

TEST(Messages, AShellsReplyIsChecked) {
  const shell::Reply reply = shell::parse_reply(
      R"({"result":{"exit_code":0,"limit":"disk","stdout":"a"},"changes":{"put":[],"removed":[]}})");
  EXPECT_EQ(reply.result.value_or(shell::CommandResult()).stdout_, "a");
  EXPECT_EQ(reply.result.value_or(shell::CommandResult()).limit, shell::Limit::kDisk);
  EXPECT_THAT(error_of([] { shell::parse_reply("{}"); }), StartsWith("protocol"));
  EXPECT_THAT(error_of([] { shell::parse_reply("null"); }), StartsWith("protocol"));
}

TEST(Events, HaveTheirTurnAndAllButTextTheirTime) {
  EXPECT_EQ(event_data(event::Text{"a"}, "t", {0}), R"({"delta":"a","turn_id":"t"})");
  EXPECT_EQ(
      event_data(event::Replay{"r", 2}, "t", {0}),
      R"({"difference":null,"recording_id":"r","steps":2,"time":"1970-01-01T00:00:00.000Z","turn_id":"t"})");
  EXPECT_FALSE(parse_event("of a later release", "{}"));
}

TEST(Events, EachHasASchemaWithItsMembers) {
  const Json schemas = event_schemas();
  EXPECT_EQ(schemas.at("Event").at("oneOf").size(), std::variant_size_v<Event>);
  EXPECT_EQ(schemas.at("StartEvent").at("required"),
            parse_json(R"(["session_id","intent","turn_id","time"])"));
  EXPECT_EQ(schemas.at("DoneEvent").at("properties").at("model").at("type"),
            parse_json(R"(["string","null"])"));
}

TEST(ErrorCodes, EachHasANameOfItsOwn) {
  for (std::uint8_t number = 0; number <= static_cast<std::uint8_t>(ErrorCode::kProtocol); ++number)
    EXPECT_EQ(error_code_named(name_of(ErrorCode{number})), ErrorCode{number});
  EXPECT_EQ(error_code_named("of a later release"), ErrorCode::kInternal);
}

}  // namespace
}  // namespace glovebox::door
