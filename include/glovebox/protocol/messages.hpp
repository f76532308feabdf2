#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "glovebox/protocol/browser_setup.hpp"
#include "glovebox/protocol/event.hpp"
#include "glovebox/protocol/journal.hpp"
#include "glovebox/protocol/record.hpp"

// The messages on a door's control socket. Each is a JSON object with its kName as "type". Those of the live
// view are wrapped in {"live": …}, and those of a user's browser in {"page": …}.
namespace glovebox::door {

// To or from the user's browser, whose protocol docs/extension.md has. The gateway only relays it.
struct Relayed {
  Json message;
};

namespace to_agent {

// The first order to a new sandbox: what it needs of the session, apart from the journal.
struct Attach {
  static constexpr std::string_view kName = "attach";
  std::string instructions;
  Json state;                  // of the browser; null if none was saved
  bool state_is_lost = false;  // one was saved, and cannot be opened
  bool reopen_pages = false;
  BrowserSetup browser;  // a Chromium that was started with another is replaced
};
GLOVEBOX_RECORD(Attach, instructions, state, state_is_lost, reopen_pages, browser)

// The next entries of the session's history. They come only between turns.
struct Journal {
  static constexpr std::string_view kName = "journal";
  std::vector<JournalEntry> entries;
};
GLOVEBOX_RECORD(Journal, entries)

// A model that the door lets this turn ask, with its limits.
struct ModelChoice {
  std::string name;
  std::int64_t max_tokens = 0;
  std::int64_t context_tokens = 0;
  std::string effort;  // empty for the model's default
};
GLOVEBOX_RECORD(ModelChoice, name, max_tokens, context_tokens, effort)

// How a turn reaches a model. It has either choices or a missing_key.
struct ModelPlan {
  std::string engine;
  int max_retries = 0;
  std::vector<ModelChoice> choices;        // each is tried when the one before is not to be had
  std::optional<std::string> missing_key;  // why no model can be asked, with the cure
};
GLOVEBOX_RECORD(ModelPlan, engine, max_retries, choices, missing_key)

// A value that may be typed only on these domains.
struct Secret {
  std::string value;
  bool totp = false;  // it has no value: the door gives its one-time codes, and keeps the seed
  std::vector<std::string> domains;
  bool operator==(const Secret&) const = default;
};
GLOVEBOX_RECORD(Secret, value, totp, domains)

// All of a session's secrets, by name. The agent masks every one.
struct Secrets {
  std::map<std::string, Secret> current;
  std::vector<std::vector<std::string>> retired;  // pairs of a name and a value that a page may still show
};
GLOVEBOX_RECORD(Secrets, current, retired)

// What holds a turn's tools back.
struct Rules {
  Confirm confirm = Confirm::kAll;
  std::vector<std::string> risky_names;
  std::map<std::string, std::string> withheld;  // tools that may not run, each with the reason
  std::optional<Secrets> secrets;
  bool scripts_have_web = false;
};
GLOVEBOX_RECORD(Rules, confirm, risky_names, withheld, secrets, scripts_have_web)

// Comes only after the last turn's Finish.
struct Turn {
  static constexpr std::string_view kName = "turn";
  TurnSpec spec;
  bool resumes = false;  // another sandbox began it
  ModelPlan model;
  Rules rules;
  std::string today;  // the date and time in the session's zone, in words
};
GLOVEBOX_RECORD(Turn, spec, resumes, model, rules, today)

// The answer to a Call. If it is granted, the call is committed.
struct Ack {
  static constexpr std::string_view kName = "ack";
  std::string call_id;
  bool granted = false;
};
GLOVEBOX_RECORD(Ack, call_id, granted)

// The answer to an AskApproval.
struct Answer {
  static constexpr std::string_view kName = "verdict";
  Verdict verdict = Verdict::kDenied;
};
GLOVEBOX_RECORD(Answer, verdict)

// The answer to an AskUser: the open call's result, and the rules with any secret that the user gave.
struct UserReply {
  static constexpr std::string_view kName = "user_reply";
  mcp::ToolResult result;
  Rules rules;
};
GLOVEBOX_RECORD(UserReply, result, rules)

// Stop the newest turn, or a shell's command.
struct Cancel {
  static constexpr std::string_view kName = "cancel";
};
GLOVEBOX_RECORD(Cancel)

// Send the browser's state and then Saved, as the sandbox is about to go.
struct Save {
  static constexpr std::string_view kName = "save";
};
GLOVEBOX_RECORD(Save)

// Lend the browser to a person, once the action under way has ended.
struct TakeOver {
  static constexpr std::string_view kName = "take_over";
};
GLOVEBOX_RECORD(TakeOver)

// Answered with HandedBack.
struct HandBack {
  static constexpr std::string_view kName = "hand_back";
};
GLOVEBOX_RECORD(HandBack)

// Asks for one Frame, as soon as the picture differs from the last.
struct NextFrame {
  static constexpr std::string_view kName = "next_frame";
};
GLOVEBOX_RECORD(NextFrame)

// The last watcher has left.
struct Unwatched {
  static constexpr std::string_view kName = "unwatched";
};
GLOVEBOX_RECORD(Unwatched)

// From the person who has the browser. The gateway has checked it against docs/console.md.
struct Input {
  static constexpr std::string_view kName = "input";
  Json input;
};
GLOVEBOX_RECORD(Input, input)

// Call back, and serve DevTools on that WebSocket.
struct Lend {
  static constexpr std::string_view kName = "lend";
  std::string call_back_id;
};
GLOVEBOX_RECORD(Lend, call_back_id)

using Control = std::variant<Attach, Journal, Turn, Ack, Answer, UserReply, Cancel, Save, TakeOver, HandBack>;
using Live = std::variant<NextFrame, Unwatched, Input, Lend>;

}  // namespace to_agent

namespace from_agent {

// The first message of any sandbox.
struct Ready {
  static constexpr std::string_view kName = "ready";
  int protocol = 0;
};
GLOVEBOX_RECORD(Ready, protocol)

// Chromium is gone, and the sandbox ends.
struct Dying {
  static constexpr std::string_view kName = "dying";
  std::string cause;
  bool at_start = false;  // the Chromium that Attach asked for did not start
};
GLOVEBOX_RECORD(Dying, cause, at_start)

// The gateway's own reader puts this in place of a message that was too large to read.
struct Oversized {
  static constexpr std::string_view kName = "oversized";
};
GLOVEBOX_RECORD(Oversized)

// The first entry of a turn, an Intent or a Resume, begins it.
struct Record {
  static constexpr std::string_view kName = "journal";
  JournalEntry entry;
};
GLOVEBOX_RECORD(Record, entry)

// Asks to pass the gate. Answered with Ack.
struct Call {
  static constexpr std::string_view kName = "call";
  std::string call_id;
  std::string name;
  Json input;
  std::optional<std::string> parent_call_id;  // the open call, if that is the script which wants this
};
GLOVEBOX_RECORD(Call, call_id, name, input, parent_call_id)

// The open call needs a person's yes.
struct AskApproval {
  static constexpr std::string_view kName = "approval";
  std::string summary;
};
GLOVEBOX_RECORD(AskApproval, summary)

// The open call puts a question to the user of an interactive turn.
struct AskUser {
  static constexpr std::string_view kName = "question";
  AskedQuestion question;
};
GLOVEBOX_RECORD(AskUser, question)

// Closes the open call.
struct Result {
  static constexpr std::string_view kName = "result";
  std::string call_id;
  mcp::ToolResult result;
  std::optional<std::string> screenshot;  // a JPEG in base64, if the turn asked for them
};
GLOVEBOX_RECORD(Result, call_id, result, screenshot)

// The browser's pages, cookies and storage, which take the place of the last.
struct State {
  static constexpr std::string_view kName = "state";
  Json state;
};
GLOVEBOX_RECORD(State, state)

// The turn's steps, which are kept if it completes.
struct Recording {
  static constexpr std::string_view kName = "recording";
  std::string site;
  Json script;
};
GLOVEBOX_RECORD(Recording, site, script)

// A turn's last message. No call may be open.
struct Finish {
  static constexpr std::string_view kName = "finish";
  Outcome outcome;
};
GLOVEBOX_RECORD(Finish, outcome)

// The answer to a Save.
struct Saved {
  static constexpr std::string_view kName = "saved";
};
GLOVEBOX_RECORD(Saved)

// The answer to a HandBack.
struct HandedBack {
  static constexpr std::string_view kName = "handed_back";
  std::optional<Json> state;  // if the person changed it
};
GLOVEBOX_RECORD(HandedBack, state)

// The answer to a NextFrame.
struct Frame {
  static constexpr std::string_view kName = "frame";
  std::string jpeg;  // in base64
};
GLOVEBOX_RECORD(Frame, jpeg)

// One of the browser's own, which no picture shows.
struct Dialog {
  std::string type;
  std::string message;
  bool operator==(const Dialog&) const = default;
};
GLOVEBOX_RECORD(Dialog, type, message)

// One line of a select's list.
struct Option {
  std::string label;
  std::string group;
  bool disabled = false;
  bool operator==(const Option&) const = default;
};
GLOVEBOX_RECORD(Option, label, group, disabled)

// The open list of a select, which no picture shows. The box is the select's, in the picture's pixels.
struct Select {
  std::vector<Option> options;
  std::int64_t selected = 0;  // -1 if none is
  std::int64_t left_out = 0;  // options past the limit
  std::int64_t x = 0;
  std::int64_t y = 0;
  std::int64_t width = 0;
  std::int64_t height = 0;
  bool operator==(const Select&) const = default;
};
GLOVEBOX_RECORD(Select, options, selected, left_out, x, y, width, height)

// A file chooser that waits for the person's files.
struct FileChooser {
  bool multiple = false;
  std::string accept;  // as the input's attribute
  bool operator==(const FileChooser&) const = default;
};
GLOVEBOX_RECORD(FileChooser, multiple, accept)

// Text for the person. The number rises each time, so that the same text can come twice.
struct Notice {
  std::int64_t number = 0;
  std::string text;
  bool operator==(const Notice&) const = default;
};
GLOVEBOX_RECORD(Notice, number, text)

// What the watched tab shows beside its picture. All after `dialog` is only for a takeover.
struct Page {
  static constexpr std::string_view kName = "page";
  std::string url;
  std::string title;
  std::optional<Dialog> dialog;
  std::optional<Select> select;
  std::optional<FileChooser> file_chooser;
  std::optional<Notice> copied;   // the last text that was copied in the page
  std::optional<Notice> problem;  // why the last choice of an option or of files failed
  bool operator==(const Page&) const = default;
};
GLOVEBOX_RECORD(Page, url, title, dialog, select, file_chooser, copied, problem)

// No action is under way, so the person's input is taken from now on.
struct Yielded {
  static constexpr std::string_view kName = "yielded";
};
GLOVEBOX_RECORD(Yielded)

// Never sent: it is what parse_from_agent() makes of anything that is no message.
struct Malformed {
  std::string cause;
};

using Control = std::variant<Ready, Dying, Oversized, Record, Call, AskApproval, AskUser, Result, State,
                             Recording, Finish, Saved, HandedBack>;
using Live = std::variant<Frame, Page, Yielded>;

}  // namespace from_agent

// Control messages and events change a session, and pass through its log. The other two channels do neither.
using ToAgent = std::variant<to_agent::Control, to_agent::Live, Relayed>;
// An event is sent as {"type": "event", "name", "data"}.
using FromAgent =
    std::variant<from_agent::Control, AgentEvent, from_agent::Live, Relayed, from_agent::Malformed>;

std::string encode_to_agent(ToAgent message);
std::string encode_from_agent(FromAgent message);

// These two pass stored JSON on unparsed. An empty state is null.
std::string encode_attach(to_agent::Attach attach, std::string_view stored_state);
std::string encode_journal(std::string_view stored_entries_joined_by_commas);

// Throws an Error for what is no message.
ToAgent parse_to_agent(std::string_view text);
// Takes any bytes, and never throws.
FromAgent parse_from_agent(std::string_view text);

}  // namespace glovebox::door
