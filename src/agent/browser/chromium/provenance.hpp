#pragma once

#include <deque>
#include <string>

namespace glovebox::agent {

// Whether a tab's page can be loaded again without submitting a form again. It cannot if a POST brought the
// page itself, or if its address is a form's fields. A page that either only led on to is an ordinary one.
class Provenance {
 public:
  // The caller or a link asks for this address, so no form does.
  void asked_for(const std::string& url);
  // A form with the method GET makes this address.
  void form_submitted(const std::string& url);
  // The request for the tab's next document, or a redirect of it.
  void requested(bool sends_body) { is_sending_ = sends_body; }
  void arrived(const std::string& url);
  void moved_within_document(const std::string& from, const std::string& to);
  void acted_on(const std::string& url);

  [[nodiscard]] bool may_reopen(const std::string& url) const;
  // Whether the last request for a document had a body.
  [[nodiscard]] bool is_sending() const { return is_sending_; }
  // The last page that was acted on and may be reopened, which is where a form was. It may be empty.
  [[nodiscard]] const std::string& last_safe_page() const { return last_safe_page_; }

 private:
  [[nodiscard]] bool is_from_form(const std::string& url) const;

  bool is_sending_ = false;
  std::string posted_url_;                // of the present document, if a POST brought it
  std::deque<std::size_t> form_queries_;  // hashes
  std::string last_safe_page_;
};

// The fragment is no part of a request.
inline std::string_view without_fragment(std::string_view url) {
  return url.substr(0, url.find('#'));
}

}  // namespace glovebox::agent
