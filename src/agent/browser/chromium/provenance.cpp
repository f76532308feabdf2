#include "agent/browser/chromium/provenance.hpp"

#include <algorithm>

namespace glovebox::agent {
namespace {

constexpr std::size_t kMaxRiskyUrls = 200;  // more than a tab's history holds

// The fragment is no part of the request.
std::size_t request_hash(std::string_view url) {
  return std::hash<std::string_view>()(url.substr(0, url.find('#')));
}

}  // namespace

void Provenance::opened_directly(const std::string& url) {
  link_followed();
  std::erase(risky_urls_, request_hash(url));
}

void Provenance::link_followed() {
  risky_ = false;
  data_sent_ = false;
}

void Provenance::outcome_unknown(const std::string& url, const std::string& url_before) {
  risky_ = true;
  if (url != url_before) arrived(url);
}

void Provenance::arrived(const std::string& url) {
  if (!risky_ || !may_reopen(url)) return;
  risky_urls_.push_back(request_hash(url));
  if (risky_urls_.size() > kMaxRiskyUrls) risky_urls_.pop_front();
}

bool Provenance::may_reopen(const std::string& url) const {
  return std::ranges::find(risky_urls_, request_hash(url)) == risky_urls_.end();
}

}  // namespace glovebox::agent
