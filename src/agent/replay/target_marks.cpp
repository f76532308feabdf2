#include <fmt/format.h>

#include <algorithm>

#include "glovebox/agent/replay/marks.hpp"
#include "glovebox/base/text.hpp"

namespace glovebox::agent {
namespace {

using Texts = std::vector<std::string>;

constexpr std::size_t kMaxWordsNoted = 30;

bool has_text(const Texts& texts, const std::string& wanted) {
  return std::ranges::any_of(
      texts, [&wanted](const std::string& text) { return equals_ignoring_case(text, wanted); });
}

bool has_all(const Texts& texts, const Texts& marked, const Wording& wording) {
  return std::ranges::all_of(marked,
                             [&](const std::string& one) { return has_text(texts, wording.fill(one)); });
}

// In any order.
bool are_same(const Texts& texts, const Texts& marked, const Wording& wording) {
  return texts.size() == marked.size() && has_all(texts, marked, wording);
}

Texts describe_fields(const Control& control, const FilledFields& filled) {
  Texts fields;
  for (const FieldState& field : control.fields) {
    const bool is_ours = filled.contains({field.role, to_lower(field.name)});
    if (!is_ours) fields.push_back(fmt::format("{} {} = {}", field.role, field.name, field.state));
  }
  return fields;
}

std::string fingerprint_of_list(const Control& control) {
  return fingerprint_of(to_text(control.list));
}

// The site stays whole, as the numbers in it are no ids.
std::string plain_destination(const std::string& url) {
  const std::string site = site_of_url(url);
  return site + " " + without_numbers(url.substr(std::min(site.size(), url.size())));
}

}  // namespace

std::optional<TargetMarks> mark_target(const Control& control, const std::vector<Control>& alike,
                                       bool has_terms, const FilledFields& filled, const Wording& wording) {
  TargetMarks marks{.role = control.role,
                    .name = wording.mark_shown(control.name),
                    .section = wording.mark_shown(control.section),
                    .row = wording.mark_shown(control.row),
                    .has_terms = has_terms};
  std::ranges::copy_if(marks.row, std::back_inserter(marks.row_keys),
                       [&wording](const std::string& text) { return wording.is_named(text); });
  if (in_same_place(marks, alike, wording).size() != 1) marks.row_keys.clear();
  const std::vector<Control> found = in_same_place(marks, alike, wording);
  if (found.size() != 1 || found.front().ref != control.ref) return std::nullopt;
  // "The newest" or "the cheapest" is the same row only while the list is the same. A field with a name of
  // its own is no such choice.
  const bool is_lone_field =
      !has_terms && control.role.ends_with("box") && control.role != "checkbox" && alike.size() == 1;
  if (marks.row_keys.empty() && !control.list.empty() && !is_lone_field)
    marks.list = fingerprint_of_list(control);
  if (has_terms || control.role == "link") marks.leads_to = wording.mark_url(control.leads_to);
  if (!has_terms) return marks;
  marks.fields = wording.mark_shown(describe_fields(control, filled));
  marks.amounts = wording.mark_shown(control.amounts);
  marks.words = wording.mark_shown(control.words);
  marks.words.resize(std::min(marks.words.size(), kMaxWordsNoted));
  return marks;
}

std::vector<Control> in_same_place(const TargetMarks& marks, std::vector<Control> alike,
                                   const Wording& wording) {
  std::erase_if(alike, [&](const Control& control) {
    const bool is_in_row = marks.row_keys.empty() ? are_same(control.row, marks.row, wording)
                                                  : has_all(control.row, marks.row_keys, wording);
    return !is_in_row || !are_same(control.section, marks.section, wording);
  });
  return alike;
}

std::string target_difference(const TargetMarks& marks, const Control& control, const FilledFields& filled,
                              const Wording& wording, const std::set<std::size_t>& changed) {
  const std::string what = fmt::format("the {} {}", control.role, quote(control.name));
  if (marks.place.empty() && !control.is_focused) return fmt::format("The focus is not on {}.", what);
  if (!marks.list.empty() && marks.list != fingerprint_of_list(control))
    return fmt::format("The list from which {} was chosen has changed.", what);
  // Where a parameter names another row or link, what else that one says and where it leads are its own.
  const std::set<std::size_t> naming = wording.marks_in(marks.name + to_text(marks.row_keys));
  const bool is_another =
      std::ranges::any_of(naming, [&changed](std::size_t one) { return changed.contains(one); });
  if (is_another && (!marks.row_keys.empty() || !marks.has_terms)) return "";
  if (!are_same(control.row, marks.row, wording))
    return fmt::format("The row of {} says something else.", what);
  if ((marks.has_terms || control.role == "link") &&
      plain_destination(control.leads_to) != plain_destination(wording.fill(marks.leads_to)))
    return fmt::format("Where {} leads has changed.", what);
  if (!marks.has_terms) return "";
  if (!are_same(describe_fields(control, filled), marks.fields, wording))
    return fmt::format("The form of {} has other fields or values.", what);
  if (!are_same(control.amounts, marks.amounts, wording))
    return fmt::format("The amounts near {} have changed.", what);
  if (!has_all(control.words, marks.words, wording))
    return fmt::format("The words near {} have changed.", what);
  return "";
}

}  // namespace glovebox::agent
