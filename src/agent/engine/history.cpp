#include "glovebox/agent/engine/history.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "glovebox/base/text.hpp"
#include "glovebox/protocol/journal.hpp"

namespace glovebox::agent {
namespace {

constexpr std::size_t kMaxEarlierNotes = 100;
constexpr std::size_t kMaxNoteBytes = 1000;

Json tool_result_block(const std::string& call_id, const mcp::ToolResult& result) {
  Json content = Json::array();
  for (const Json& block : result.content) {
    if (member(block, "type") == "image") {
      const Json source = {
          {"type", "base64"}, {"media_type", member(block, "mimeType")}, {"data", member(block, "data")}};
      content.push_back({{"type", "image"}, {"source", source}});
    } else if (const std::string text = string_member(block, "text"); !trim(text).empty()) {
      content.push_back({{"type", "text"}, {"text", text}});
    }
  }
  if (content.empty()) content.push_back({{"type", "text"}, {"text", "(no output)"}});
  Json block = {{"type", "tool_result"}, {"tool_use_id", call_id}, {"content", std::move(content)}};
  if (result.is_error) block["is_error"] = true;
  return block;
}

}  // namespace

bool is_thinking(const Json& block) {
  return member(block, "type") == "thinking" || member(block, "type") == "redacted_thinking";
}

void History::apply(const Json& entry) {
  const std::string kind = string_member(entry, "kind");
  const std::string call_id = string_member(entry, "call_id");
  digest_.apply(entry);
  trail_.apply(entry);
  if (kind == journal::kCompact) {
    messages_.clear();
    open_calls_.clear();
    tokens_ = 0;
    images_ = 0;
    image_bytes_ = 0;
    learned_context_tokens_ = integer_member(entry, "context_tokens");
    add_message("user", member(entry, "content"));
  } else if (kind == journal::kPrompt) {
    learned_context_tokens_ = 0;
    prompt_fingerprint_ = string_member(entry, "fingerprint");
    drop_thinking();
  } else if (kind == journal::kIntent) {
    start_turn(entry);
  } else if (kind == journal::kMessage) {
    add_message(string_member(entry, "role"), member(entry, "content"));
    earlier_notes_.clear();
    current_notes_.clear();
    intent_note_.clear();
    forgotten_notes_ = 0;
  } else if (kind == journal::kCall && call_ids_.insert(call_id).second) {
    calls_without_model_[call_id] =
        string_member(entry, "name") + " " + clip(to_text(member(entry, "input")), kMaxNoteBytes);
  } else if (kind == journal::kResult) {
    add_result(call_id, member(entry, "result"));
  } else if (kind == journal::kResume && !current_notes_.empty()) {
    current_notes_.emplace_back("Here the sandbox was replaced.");
  } else if (kind == journal::kEnd) {
    const auto outcome = member(entry, "outcome").get<Outcome>();
    current_notes_.push_back(
        fmt::format("That request did not finish ({}): {}", to_string(outcome.status),
                    quote(outcome.error ? outcome.error->message() : "", kMaxNoteBytes)));
  }
}

void History::start_turn(const Json& entry) {
  if (!intent_note_.empty()) earlier_notes_.push_back(std::exchange(intent_note_, {}));
  earlier_notes_.insert(earlier_notes_.end(), current_notes_.begin(), current_notes_.end());
  current_notes_.clear();
  for (; earlier_notes_.size() > kMaxEarlierNotes; ++forgotten_notes_) earlier_notes_.pop_front();

  const std::string intent = string_member(entry, "intent");
  const std::string url = string_member(entry, "url");
  if (intent.empty()) return;
  intent_note_ = "The user asked: " + quote(intent, kMaxNoteBytes);
  if (!url.empty()) intent_note_ += " at " + quote(url, kMaxNoteBytes);
}

void History::add_message(const std::string& role, const Json& content) {
  if (role != "user" || messages_.empty() || messages_.back()["role"] != "user") {
    messages_.push_back({{"role", role}, {"content", Json::array()}});
  }
  for (const Json& block : content) {
    messages_.back()["content"].push_back(block);
    count(block);
    if (member(block, "type") == "tool_use") {
      open_calls_.push_back(string_member(block, "id"));
      call_ids_.insert(open_calls_.back());
    } else if (member(block, "type") == "tool_result") {
      std::erase(open_calls_, string_member(block, "tool_use_id"));
    }
  }
}

void History::count(const Json& block) {
  constexpr std::int64_t kImageTokens = 2000;
  constexpr std::int64_t kBlockTokens = 20;
  if (member(block, "type") == "image") {
    ++images_;
    image_bytes_ += string_member(member(block, "source"), "data").size();
    tokens_ += kImageTokens;
  } else if (member(block, "type") == "tool_result") {
    tokens_ += kBlockTokens;
    for (const Json& inner : member(block, "content")) count(inner);
  } else {
    tokens_ += std::ssize(to_text(block)) / kBytesForToken;
  }
}

void History::add_result(const std::string& call_id, const Json& result) {
  const auto parsed = mcp::ToolResult::from_json(result);
  if (std::ranges::find(open_calls_, call_id) != open_calls_.end()) {
    add_message("user", Json::array({tool_result_block(call_id, parsed)}));
  } else if (const auto call = calls_without_model_.extract(call_id)) {
    current_notes_.push_back(fmt::format("{} {}: {}", call.mapped(), parsed.is_error ? "failed" : "gave",
                                         quote(parsed.text(), kMaxNoteBytes)));
  }
}

// A signature binds the prompt and the tools, so under new ones the API takes only a history without them.
void History::drop_thinking() {
  for (Json& message : messages_) std::erase_if(message["content"].get_ref<Json::array_t&>(), is_thinking);
  std::erase_if(messages_.get_ref<Json::array_t&>(),
                [](const Json& message) { return message["content"].empty(); });
}

Json History::answers_for_open_calls(const std::string& text) const {
  Json blocks = Json::array();
  for (const std::string& call_id : open_calls_)
    blocks.push_back(tool_result_block(call_id, mcp::ToolResult::failure(text)));
  return blocks;
}

std::string History::earlier_notes() const {
  const std::string gap =
      forgotten_notes_ == 0 ? "" : fmt::format("({} older lines are left out.)\n", forgotten_notes_);
  return fmt::format("{}{}", gap, fmt::join(earlier_notes_, "\n"));
}

std::string History::current_notes() const {
  return fmt::format("{}", fmt::join(current_notes_, "\n"));
}

// The cache looks back only 20 blocks from a breakpoint, and one reply can hold more; hence the second.
std::string History::messages_for_request() {
  std::vector<Json*> marked;
  for (auto message = messages_.rbegin(); message != messages_.rend() && marked.size() < 2; ++message) {
    if ((*message)["role"] == "user") marked.push_back(&(*message)["content"].back());
  }
  for (Json* block : marked) (*block)["cache_control"] = {{"type", "ephemeral"}};
  std::string text = to_text(messages_);
  for (Json* block : marked) block->erase("cache_control");
  return text;
}

}  // namespace glovebox::agent
