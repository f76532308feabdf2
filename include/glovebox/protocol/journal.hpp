#pragma once

#include <string>
#include <variant>

#include "glovebox/protocol/mcp.hpp"
#include "glovebox/protocol/record.hpp"
#include "glovebox/protocol/turn.hpp"

// A session's journal is the list of entries from which an agent rebuilds the model's history.
// Entries are stored, with their kName as "kind", so one that was released must stay readable.
namespace glovebox::journal {

// The model, system prompt or tools are now those with this fingerprint.
struct Prompt {
  static constexpr std::string_view kName = "prompt";
  std::string fingerprint;
};
GLOVEBOX_RECORD(Prompt, fingerprint)

// A turn has begun. The intent is empty for a turn that is one tool call.
struct Intent {
  static constexpr std::string_view kName = "intent";
  std::string intent;
  std::string url;
};
GLOVEBOX_RECORD(Intent, intent, url)

// The turn goes on in a new sandbox. Of the steps that it took without a model, only the first so many still
// hold.
struct Resume {
  static constexpr std::string_view kName = "resume";
  std::size_t steps_kept = 0;
};
GLOVEBOX_RECORD(Resume, steps_kept)

GLOVEBOX_ENUM(Role, kUser, kAssistant)

// A message exactly as the model saw or sent it.
struct Message {
  static constexpr std::string_view kName = "message";
  Role role = Role::kUser;
  Json content;                            // the Messages API's blocks
  std::optional<std::string> stop_reason;  // of the model's own
};
GLOVEBOX_RECORD(Message, role, content, stop_reason)

// A call passed the gate, and may have run. Only the gateway writes this. A script's actions are no part of
// the history, and so are only in the events.
struct Call {
  static constexpr std::string_view kName = "call";
  std::string call_id;
  std::string name;
  Json input;
};
GLOVEBOX_RECORD(Call, call_id, name, input)

// What a call was doing when its sandbox went: running, with an unknown outcome, or waiting for an approval.
GLOVEBOX_ENUM(CutOff, kRunning, kUnapproved)

// The answer to a Call, or to a call of the model that was not run.
struct Result {
  static constexpr std::string_view kName = "result";
  std::string call_id;
  mcp::ToolResult result;
  std::optional<CutOff> cut_off;  // set where the gateway answers in place of the sandbox
};
GLOVEBOX_RECORD(Result, call_id, result, cut_off)

// One user message with this content takes the place of all before it.
struct Compact {
  static constexpr std::string_view kName = "compact";
  Json content;
  std::int64_t context_tokens = 0;     // set if the provider has shown that the model takes no more
  std::optional<std::string> summary;  // the model's own, if it gave one
};
GLOVEBOX_RECORD(Compact, content, context_tokens, summary)

// The provider refused the history. From here on it has none of the earlier thinking, and perhaps none of the
// pictures.
struct Mend {
  static constexpr std::string_view kName = "mend";
  bool drops_pictures = false;
};
GLOVEBOX_RECORD(Mend, drops_pictures)

// A turn ended without completing. Only the gateway writes this.
struct End {
  static constexpr std::string_view kName = "end";
  Outcome outcome;
};
GLOVEBOX_RECORD(End, outcome)

}  // namespace glovebox::journal

namespace glovebox {

using JournalEntry =
    std::variant<journal::Prompt, journal::Intent, journal::Resume, journal::Message, journal::Call,
                 journal::Result, journal::Compact, journal::Mend, journal::End>;

std::string_view kind_of(const JournalEntry& entry);
// As it is stored.
std::string entry_text(JournalEntry entry);

// Entries up to this size are their own gist.
inline constexpr std::size_t kSmallEntryBytes = 4096;

// The entry without its pages, pictures and thinking. Once the model no longer sees an entry, an agent folds
// the same from its gist: the digest, the notes and the calls' ids.
JournalEntry gist_of(const JournalEntry& entry);
// The same from and to the stored form.
std::string gist_of_stored(std::string stored);

}  // namespace glovebox
