#include "glovebox/gateway/recordings/recordings.hpp"

#include <cmath>
#include <numeric>

#include "glovebox/base/text.hpp"
#include "glovebox/gateway/recordings/embeddings.hpp"
#include "glovebox/protocol/intent_pattern.hpp"

namespace glovebox::gateway {
namespace {

// These only spare the model what is plainly unrelated, so they are low.
constexpr double kLeastNearnessByWords = 0.05;
constexpr double kLeastNearnessByMeaning = 0.25;
constexpr std::size_t kMaxComparedBytes = 1000;
constexpr std::size_t kMostPlaceholders = 100;

// The values say nothing of what is to be done, and must not reach another provider.
std::string wording_of(const std::string& pattern) {
  return clip(fill_placeholders(pattern, std::vector<std::string>(kMostPlaceholders)), kMaxComparedBytes);
}

}  // namespace

std::vector<double> nearness_by_words(const std::vector<std::string>& texts) {
  std::vector<std::set<std::string>> words;
  std::map<std::string, int> texts_with;
  for (const std::string& text : texts) {
    const std::vector<std::string> listed = words_of(text);
    for (const std::string& word : words.emplace_back(listed.begin(), listed.end())) ++texts_with[word];
  }
  const auto product = [&](const std::set<std::string>& left, const std::set<std::string>& right) {
    double sum = 0;
    for (const std::string& word : left) {
      if (right.contains(word))
        sum += std::pow(std::log(1 + static_cast<double>(texts.size()) / texts_with[word]), 2);
    }
    return sum;
  };
  std::vector<double> nearness;
  for (std::size_t at = 1; at < words.size(); ++at) {
    const double shared = product(words.front(), words[at]);
    nearness.push_back(shared == 0 ? 0
                                   : shared / std::sqrt(product(words.front(), words.front()) *
                                                        product(words[at], words[at])));
  }
  return nearness;
}

Task<Json> Recordings::near(RecordingKey key, Caller caller) {
  std::vector<Recording> recordings = co_await store_.on_site(key.caller, key.site, kMostCompared);
  std::erase_if(recordings, [](const Recording& one) { return one.content.is_null(); });
  Json nearest = Json::array();
  if (recordings.empty()) co_return nearest;
  std::vector<std::string> texts = {wording_of(key.pattern)};
  for (const Recording& one : recordings) texts.push_back(wording_of(string_member(one.content, "pattern")));
  std::vector<double> nearness;
  if (embeddings_ != nullptr) nearness = co_await embeddings_->nearness(texts, caller);
  const double least = nearness.empty() ? kLeastNearnessByWords : kLeastNearnessByMeaning;
  if (nearness.empty()) nearness = nearness_by_words(texts);

  std::vector<std::size_t> order(recordings.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&nearness](std::size_t at) { return nearness[at]; });
  for (const std::size_t at : order) {
    if (nearest.size() == kMostOffered || nearness[at] < least) break;
    nearest.push_back(std::move(recordings[at].content));
    nearest.back()["recording_id"] = recordings[at].recording_id;
  }
  co_return nearest;
}

}  // namespace glovebox::gateway
