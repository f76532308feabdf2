#pragma once

#include <deque>
#include <string>

namespace glovebox::agent {

// Which of a tab's URLs must never be opened again unasked, because that could repeat an action.
class Provenance {
 public:
  void opened_directly(const std::string& url);
  void link_followed();
  void form_submitted() { risky_ = true; }
  void data_sent() { data_sent_ = true; }
  void script_navigated() { risky_ = risky_ || data_sent_; }
  void outcome_unknown(const std::string& url, const std::string& url_before);
  void arrived(const std::string& url);
  [[nodiscard]] bool may_reopen(const std::string& url) const;

 private:
  bool risky_ = false;  // lasts through redirects, until a link or an address leads elsewhere
  bool data_sent_ = false;
  std::deque<std::size_t> risky_urls_;  // hashes
};

}  // namespace glovebox::agent
