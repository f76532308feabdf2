#include "glovebox/gateway/sandbox/outputs.hpp"

#include <algorithm>
#include <chrono>

namespace glovebox::gateway {

void SandboxOutputs::begin(SandboxRecord record, Reader reader) {
  // The time orders it among other replicas' sandboxes, and is above any stored key.
  const auto time = std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
  record.key = last_key_ = std::max<std::int64_t>(last_key_ + 1, time);
  running_[record.sandbox_id] = {record, std::move(reader)};
}

void SandboxOutputs::set_session(const std::string& sandbox_id, std::string session_id) {
  if (const auto found = running_.find(sandbox_id); found != running_.end())
    found->second.record.session_id = std::move(session_id);
}

void SandboxOutputs::end(const std::string& sandbox_id, std::string ending, std::string output) {
  auto entry = running_.extract(sandbox_id);
  if (!entry) return;
  SandboxRecord& record = entry.mapped().record;
  if (record.session_id.empty() && ending.empty()) return;  // a spare
  record.ended_ms = now_ms();
  record.ending = std::move(ending);
  record.output = std::move(output);
  store_.add(std::move(record));
}

Task<std::optional<SandboxRecord>> SandboxOutputs::find(std::string sandbox_id) {
  if (const auto found = running_.find(sandbox_id); found != running_.end()) {
    Running running = found->second;
    running.record.output = co_await running.read();
    if (running_.contains(sandbox_id)) co_return running.record;
  }
  co_return co_await store_.find(sandbox_id);
}

Task<std::vector<SandboxRecord>> SandboxOutputs::list(std::string session_id, std::int64_t before,
                                                      int limit) {
  std::vector<SandboxRecord> records;
  for (const auto& [sandbox_id, running] : running_) {
    if (running.record.key < before && (session_id.empty() || running.record.session_id == session_id))
      records.push_back(running.record);
  }
  std::ranges::sort(records, std::greater(), &SandboxRecord::key);
  std::vector<SandboxRecord> stored = co_await store_.list(session_id, before, limit);
  for (SandboxRecord& ended : stored) {
    if (std::ranges::count(records, ended.sandbox_id, &SandboxRecord::sandbox_id) == 0)
      records.push_back(std::move(ended));
  }
  records.resize(std::min(records.size(), static_cast<std::size_t>(limit)));
  co_return records;
}

}  // namespace glovebox::gateway
