#include "glovebox/agent/engine/history.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "glovebox/base/text.hpp"
#include "glovebox/protocol/blocks.hpp"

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

// There are two breakpoints, as the cache looks back only 20 blocks from each, and one reply can hold more.
std::string with_cache_breakpoints(Json& messages) {
  std::vector<Json*> marked;
  for (auto message = messages.rbegin(); message != messages.rend() && marked.size() < 2; ++message) {
    if ((*message)["role"] == "user") marked.push_back(&(*message)["content"].back());
  }
  for (Json* block : marked) (*block)["cache_control"] = {{"type", "ephemeral"}};
  std::string text = to_text(messages);
  for (Json* block : marked) block->erase("cache_control");
  return text;
}

void History::apply(const JournalEntry& entry) {
  digest_.apply(entry);
  notebook_.apply(entry);
  progress_.apply(entry);
  std::visit([this](const auto& known) { take(known); }, entry);
}

// A thinking block's signature covers the prompt and the tools, so the API refuses old blocks under new ones.
// An echo is bound only to its model, and the gateway sees to that.
void History::take(const journal::Prompt& prompt) {
  learned_context_tokens_ = 0;
  prompt_fingerprint_ = prompt.fingerprint;
  drop_blocks([](const Json& block) { return is_thinking(block) && !is_echo(block); });
}

void History::take(const journal::Intent& intent) {
  if (!intent_note_.empty()) earlier_notes_.push_back(std::exchange(intent_note_, {}));
  earlier_notes_.insert(earlier_notes_.end(), current_notes_.begin(), current_notes_.end());
  current_notes_.clear();
  for (; earlier_notes_.size() > kMaxEarlierNotes; ++forgotten_notes_) earlier_notes_.pop_front();

  if (intent.intent.empty()) return;
  intent_note_ = "The user asked: " + quote(intent.intent, kMaxNoteBytes);
  if (!intent.url.empty()) intent_note_ += " at " + quote(intent.url, kMaxNoteBytes);
}

void History::take(const journal::Resume& /*resume*/) {
  if (!current_notes_.empty()) current_notes_.emplace_back("Here the sandbox was replaced.");
}

void History::take(const journal::Message& message) {
  add_message(message.role, message.content);
  earlier_notes_.clear();
  current_notes_.clear();
  intent_note_.clear();
  forgotten_notes_ = 0;
}

// A call of the model's is known already, from its reply.
void History::take(const journal::Call& call) {
  if (call_ids_.insert(call.call_id).second)
    calls_without_model_[call.call_id] = call.name + " " + clip(to_text(call.input), kMaxNoteBytes);
}

void History::take(const journal::Result& result) {
  if (std::ranges::find(open_calls_, result.call_id) != open_calls_.end()) {
    add_message(journal::Role::kUser, Json::array({tool_result_block(result.call_id, result.result)}));
  } else if (const auto call = calls_without_model_.extract(result.call_id)) {
    current_notes_.push_back(fmt::format("{} {}: {}", call.mapped(),
                                         result.result.is_error ? "failed" : "gave",
                                         quote(result.result.text(), kMaxNoteBytes)));
  }
}

void History::take(const journal::Compact& compact) {
  messages_.clear();
  open_calls_.clear();
  reset_counts();
  learned_context_tokens_ = compact.context_tokens;
  add_message(journal::Role::kUser, compact.content);
}

void History::take(const journal::Mend& mend) {
  if (mend.drops_pictures) {
    visit_images(messages_, [](Json& image) {
      image = {{"type", "text"}, {"text", "(The provider refused a picture, so the pictures are gone.)"}};
    });
  }
  drop_blocks(is_thinking);
}

void History::take(const journal::End& end) {
  const std::optional<Error>& error = end.outcome.error;
  current_notes_.push_back(fmt::format("That request did not finish ({}): {}", to_string(end.outcome.status),
                                       quote(error ? error->message() : "", kMaxNoteBytes)));
}

void History::add_message(journal::Role role, const Json& content) {
  const bool is_users = role == journal::Role::kUser;
  if (!is_users || messages_.empty() || messages_.back()["role"] != "user")
    messages_.push_back({{"role", is_users ? "user" : "assistant"}, {"content", Json::array()}});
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

void History::drop_blocks(bool (*is_dropped)(const Json&)) {
  reset_counts();
  for (Json& message : messages_) {
    std::erase_if(message["content"].get_ref<Json::array_t&>(), is_dropped);
    for (const Json& block : message["content"]) count(block);
  }
  std::erase_if(messages_.get_ref<Json::array_t&>(),
                [](const Json& message) { return message["content"].empty(); });
}

void History::reset_counts() {
  tokens_ = 0;
  images_ = 0;
  image_bytes_ = 0;
}

bool History::has_thinking() const {
  return std::any_of(messages_.begin(), messages_.end(), [](const Json& message) {
    return std::any_of(message["content"].begin(), message["content"].end(), is_thinking);
  });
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

}  // namespace glovebox::agent
