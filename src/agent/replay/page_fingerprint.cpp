#include <fmt/format.h>

#include <algorithm>

#include "glovebox/agent/replay/fingerprint.hpp"
#include "glovebox/base/text.hpp"

namespace glovebox::agent {
namespace {

using LineKind = PageLine::Kind;

constexpr std::size_t kLinesNoted = 3;

std::vector<PageLine> new_lines(const PageSummary* before, const PageSummary& page) {
  if (before == nullptr) return {};
  std::multiset<std::string> old;
  for (const PageLine& line : before->lines) old.insert(line.text);
  std::vector<PageLine> fresh;
  for (const PageLine& line : page.lines) {
    if (!old.extract(line.text) && line.kind != LineKind::kAside && !without_numbers(line.text).empty())
      fresh.push_back(line);
  }
  return fresh;
}

// Headings and notices say most about what happened, and the rows of a list least. After the last step there
// is no next control to find, so the text under a heading counts too.
std::vector<std::string> telling_lines(const std::vector<PageLine>& fresh, bool is_last,
                                       const IntentParameters& parameters) {
  const auto heading = std::ranges::find(fresh, LineKind::kHeading, &PageLine::kind);
  const bool has_heading = heading != fresh.end();
  std::vector<std::string> notices;
  std::vector<std::string> lines;
  for (auto line = fresh.begin(); line != fresh.end(); ++line) {
    const std::string templated = parameters.parameterize_shown(line->text);
    const bool is_plain = line->kind == LineKind::kText && (!has_heading || (is_last && line > heading));
    const bool is_own_row =
        line->kind == LineKind::kRow && is_last && !parameters.placeholders_in(templated).empty();
    if (line->kind == LineKind::kAlert || line->kind == LineKind::kStatus) notices.push_back(templated);
    if (line == heading || is_plain || is_own_row) lines.push_back(templated);
  }
  notices.resize(std::min(notices.size(), kLinesNoted));
  lines.resize(std::min(lines.size(), kLinesNoted));
  lines.insert(lines.end(), notices.begin(), notices.end());
  return lines;
}

}  // namespace

PageFingerprint fingerprint_page(const PageSummary* before, const PageSummary& page, bool is_last,
                                 const IntentParameters& parameters) {
  const std::vector<PageLine> fresh = new_lines(before, page);
  PageFingerprint recorded{.site = site_of_url(page.url),
                           .dialog = parameters.parameterize_shown(page.dialog),
                           .shows = telling_lines(fresh, is_last, parameters),
                           .is_unchanged = before != nullptr && fresh.empty()};
  for (const PageLine& line : page.lines) {
    if (line.kind == LineKind::kAlert) recorded.alerts.push_back(parameters.parameterize_shown(line.text));
  }
  return recorded;
}

std::string page_difference(const PageFingerprint& recorded, const PageSummary* before,
                            const PageSummary& page, const IntentParameters& parameters) {
  if (site_of_url(page.url) != recorded.site)
    return fmt::format("The page is on another site: {}.", quote(page.url));
  if (!equals_ignoring_case(page.dialog, parameters.fill(recorded.dialog)))
    return page.dialog.empty() ? "No dialog opened."
                               : fmt::format("A dialog is open: {}.", quote(page.dialog));
  const auto reads_as = [&parameters](const std::string& templated, const PageLine& line) {
    return without_numbers(parameters.fill(templated)) == without_numbers(line.text);
  };
  for (const PageLine& line : page.lines) {
    const auto is_this = [&](const std::string& alert) { return reads_as(alert, line); };
    if (line.kind == LineKind::kAlert && std::ranges::none_of(recorded.alerts, is_this))
      return fmt::format("The page warns {}.", quote(line.text));
  }
  const std::vector<PageLine> fresh = new_lines(before, page);
  if (recorded.is_unchanged && !fresh.empty())
    return fmt::format("The page now says {}.", quote(fresh.front().text));
  for (const std::string& shown : recorded.shows) {
    // The recorded line is not quoted, as the model could take it for today's answer.
    if (std::ranges::none_of(fresh, [&](const PageLine& line) { return reads_as(shown, line); }))
      return "The page did not answer the last step as it did before.";
  }
  return "";
}

}  // namespace glovebox::agent
