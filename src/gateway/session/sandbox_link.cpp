#include "glovebox/gateway/session/sandbox_link.hpp"

#include <fmt/format.h>

#include <utility>

#include "glovebox/protocol/browser_state.hpp"

namespace glovebox::gateway {
namespace {

constexpr std::size_t kJournalBatchBytes = std::size_t{32} * 1024;
// An order leads to two saves at most, and each to two late states. Those of the last order may still come.
constexpr int kLateStatesForAnOrder = 8;

// The storage with the pages' sections added, joined as text so that neither is parsed.
std::string whole_state(const SessionMemory& memory) {
  if (memory.page_state.empty()) return memory.browser_state;
  std::string sections;
  for (const auto& [name, text] : memory.page_state)
    sections += fmt::format("{}{}:{}", sections.empty() ? "" : ",", to_text(name), text);
  const std::string_view storage = memory.browser_state;
  return fmt::format(R"({{"{}":{{{}}}{}{})", browser_state::kPages, sections, storage.size() > 2 ? "," : "",
                     storage.empty() ? "}" : storage.substr(1));
}

}  // namespace

int SandboxLink::number() const {
  if (const auto* starting = std::get_if<Starting>(&state_)) return starting->number;
  const auto* connected = std::get_if<Connected>(&state_);
  return connected != nullptr ? connected->number : 0;
}

Deadline SandboxLink::since(Work work) const {
  const auto* connected = std::get_if<Connected>(&state_);
  return connected != nullptr && connected->work == work ? connected->since : kNever;
}

Deadline SandboxLink::retry_at() const {
  const auto* refused = std::get_if<Refused>(&state_);
  return refused != nullptr ? refused->retry_at : kNever;
}

void SandboxLink::connect(door::to_agent::Attach attach, const SessionMemory& memory, Deadline now) {
  Connected connected{.number = std::get<Starting>(state_).number, .work = Work::kIdle, .since = now};
  connected.outbox.push_back(door::encode_attach(std::move(attach), whole_state(memory)));
  std::string entries;
  for (const JournalRow& row : memory.journal) {
    if (row.kind == journal::Call::kName) connected.call_ids.insert(row.call_id);
    if (!entries.empty() && entries.size() + row.entry.size() > kJournalBatchBytes)
      connected.outbox.push_back(door::encode_journal(std::exchange(entries, {})));
    entries.append(entries.empty() ? "" : ",").append(row.entry);
  }
  if (!entries.empty()) connected.outbox.push_back(door::encode_journal(entries));
  state_ = std::move(connected);
}

void SandboxLink::set_work(Work work, Deadline now) {
  if (Connected* connected = live()) {
    connected->work = work;
    connected->since = now;
  }
}

void SandboxLink::send(door::to_agent::Control message) {
  Connected* connected = live();
  if (connected == nullptr) return;
  connected->outbox.push_back(door::encode_to_agent(std::move(message)));
  connected->late_states_expected = kLateStatesForAnOrder;
}

void SandboxLink::send_entry(std::string_view stored_entry) {
  if (Connected* connected = live()) connected->outbox.push_back(door::encode_journal(stored_entry));
}

bool SandboxLink::claim_call_id(const std::string& call_id) {
  Connected* connected = live();
  return connected != nullptr && connected->call_ids.insert(call_id).second;
}

void SandboxLink::hand_back() {
  if (Connected* connected = live()) ++connected->unanswered_hand_backs;
  send(door::to_agent::HandBack{});
}

bool SandboxLink::take_hand_back_answer() {
  auto* connected = std::get_if<Connected>(&state_);
  return connected != nullptr && connected->unanswered_hand_backs-- > 0;
}

bool SandboxLink::take_late_state() {
  auto* connected = std::get_if<Connected>(&state_);
  return connected != nullptr && connected->late_states_expected-- > 0;
}

bool SandboxLink::is_sending_parts() const {
  const auto* connected = std::get_if<Connected>(&state_);
  return connected != nullptr && connected->is_sending_parts;
}

void SandboxLink::set_sending_parts(bool is_sending) {
  if (auto* connected = std::get_if<Connected>(&state_)) connected->is_sending_parts = is_sending;
}

bool SandboxLink::has_messages() const {
  const auto* connected = std::get_if<Connected>(&state_);
  return connected != nullptr && !connected->outbox.empty();
}

std::vector<std::string> SandboxLink::take_messages() {
  auto* connected = std::get_if<Connected>(&state_);
  return connected != nullptr ? std::exchange(connected->outbox, {}) : std::vector<std::string>();
}

}  // namespace glovebox::gateway
