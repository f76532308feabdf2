#include "agent/browser/chromium/provenance.hpp"

#include <algorithm>

namespace glovebox::agent {
namespace {

constexpr std::size_t kMaxFormQueries = 200;  // more than a tab's history holds

std::string_view query_of(std::string_view url) {
  url = without_fragment(url);
  const std::size_t mark = url.find('?');
  return mark == std::string_view::npos ? "" : url.substr(mark + 1);
}

// A submission is known by its fields, as a redirect may hand them on to another path.
std::size_t submission_hash(std::string_view url) {
  return std::hash<std::string_view>()(query_of(url).empty() ? without_fragment(url) : query_of(url));
}

}  // namespace

void Provenance::asked_for(const std::string& url) {
  std::erase(form_queries_, submission_hash(url));
}

void Provenance::form_submitted(const std::string& url) {
  if (is_from_form(url)) return;
  form_queries_.push_back(submission_hash(url));
  if (form_queries_.size() > kMaxFormQueries) form_queries_.pop_front();
}

void Provenance::arrived(const std::string& url) {
  posted_url_ = is_sending_ ? without_fragment(url) : "";
  is_sending_ = false;
}

// A page that tidies its address may leave the form's fields in it.
void Provenance::moved_within_document(const std::string& from, const std::string& to) {
  const bool keeps_path = from.substr(0, from.find('?')) == to.substr(0, to.find('?'));
  if (is_from_form(from) && keeps_path && !query_of(to).empty()) form_submitted(to);
}

void Provenance::acted_on(const std::string& url) {
  if (url.starts_with("http") && may_reopen(url)) last_safe_page_ = url;
}

bool Provenance::may_reopen(const std::string& url) const {
  return without_fragment(url) != posted_url_ && !is_from_form(url);
}

bool Provenance::is_from_form(const std::string& url) const {
  return std::ranges::find(form_queries_, submission_hash(url)) != form_queries_.end();
}

}  // namespace glovebox::agent
