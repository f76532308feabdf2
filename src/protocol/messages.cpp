#include "glovebox/protocol/messages.hpp"

#include <fmt/format.h>

#include "glovebox/protocol/door.hpp"
#include "record_codec.hpp"

namespace glovebox::door {
namespace {

constexpr std::string_view kType = "type";
constexpr std::string_view kLiveChannel = "live";
constexpr std::string_view kRelayChannel = "page";
constexpr std::string_view kEventType = "event";

Json wrapped(std::string_view channel, Json message) {
  Json wrapper;
  wrapper[channel] = std::move(message);
  return wrapper;
}

Json write_event(AgentEvent event) {
  const auto write = [](auto& known) {
    return Json{{kType, kEventType}, {"name", known.kName}, {"data", codec::write(std::move(known))}};
  };
  return std::visit(write, event);
}

AgentEvent read_event(Json json) {
  auto event = codec::read_named<AgentEvent>(string_member(json, "name"), codec::take(json, "data"));
  if (!event) throw Error(ErrorCode::kProtocol, "It sent an event that only the gateway makes.");
  return std::move(*event);
}

// The first release stored whatever a sandbox sent under a known kind. An entry of the wrong form is skipped,
// or else it would end every later sandbox of its session.
to_agent::Journal read_journal(Json entries) {
  to_agent::Journal journal;
  for (Json& entry : entries) {
    try {
      journal.entries.push_back(codec::read<JournalEntry>(std::move(entry)));
    } catch (const Error&) {
      continue;
    }
  }
  return journal;
}

}  // namespace

std::string encode_to_agent(ToAgent message) {
  const Overloaded write{
      [](to_agent::Control& control) { return codec::write_tagged(std::move(control), kType); },
      [](to_agent::Live& live) { return wrapped(kLiveChannel, codec::write_tagged(std::move(live), kType)); },
      [](Relayed& relayed) { return wrapped(kRelayChannel, std::move(relayed.message)); }};
  return to_text(std::visit(write, message));
}

std::string encode_from_agent(FromAgent message) {
  const Overloaded write{
      [](from_agent::Control& control) { return codec::write_tagged(std::move(control), kType); },
      [](AgentEvent& event) { return write_event(std::move(event)); },
      [](from_agent::Live& live) {
        return wrapped(kLiveChannel, codec::write_tagged(std::move(live), kType));
      },
      [](Relayed& relayed) { return wrapped(kRelayChannel, std::move(relayed.message)); },
      [](from_agent::Malformed&) { return Json(); }};
  return to_text(std::visit(write, message));
}

std::string encode_attach(to_agent::Attach attach, std::string_view stored_state) {
  Json rest = codec::write_tagged(to_agent::Control(std::move(attach)), kType);
  rest.erase("state");
  return fmt::format(R"({{"state":{},{})", stored_state.empty() ? "null" : stored_state,
                     to_text(rest).substr(1));
}

std::string encode_journal(std::string_view stored_entries_joined_by_commas) {
  return fmt::format(R"({{"type":"{}","entries":[{}]}})", to_agent::Journal::kName,
                     stored_entries_joined_by_commas);
}

ToAgent parse_to_agent(std::string_view text) {
  Json json = parse_json(text, kMaxMessageDepth);
  if (json.contains(kRelayChannel)) return Relayed{codec::take(json, kRelayChannel)};
  if (json.contains(kLiveChannel))
    return codec::read_tagged<to_agent::Live>(codec::take(json, kLiveChannel), kType);
  if (member(json, kType) == to_agent::Journal::kName) return read_journal(codec::take(json, "entries"));
  return codec::read_tagged<to_agent::Control>(std::move(json), kType);
}

FromAgent parse_from_agent(std::string_view text) {
  try {
    Json json = parse_json(text, kMaxMessageDepth);
    if (json.contains(kRelayChannel)) return Relayed{codec::take(json, kRelayChannel)};
    if (json.contains(kLiveChannel))
      return codec::read_tagged<from_agent::Live>(codec::take(json, kLiveChannel), kType);
    if (member(json, kType) == kEventType) return read_event(std::move(json));
    return codec::read_tagged<from_agent::Control>(std::move(json), kType);
  } catch (const Error& problem) {
    return from_agent::Malformed{problem.message()};
  }
}

}  // namespace glovebox::door
