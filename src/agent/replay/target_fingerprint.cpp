#include <fmt/format.h>

#include <algorithm>

#include "glovebox/agent/replay/fingerprint.hpp"
#include "glovebox/base/text.hpp"

namespace glovebox::agent {
namespace {

using Texts = std::vector<std::string>;

constexpr std::size_t kMaxWordsNoted = 30;

bool has_text(const Texts& texts, const std::string& wanted) {
  return std::ranges::any_of(
      texts, [&wanted](const std::string& text) { return equals_ignoring_case(text, wanted); });
}

bool has_all(const Texts& texts, const Texts& templated, const IntentParameters& parameters) {
  return std::ranges::all_of(templated,
                             [&](const std::string& one) { return has_text(texts, parameters.fill(one)); });
}

// In any order.
bool are_same(const Texts& texts, const Texts& templated, const IntentParameters& parameters) {
  return texts.size() == templated.size() && has_all(texts, templated, parameters);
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

// Numbers in the path may be ids, which differ. Those in the host and port must match.
std::string plain_destination(const std::string& url) {
  const std::string site = site_of_url(url);
  return site + " " + without_numbers(url.substr(std::min(site.size(), url.size())));
}

}  // namespace

std::optional<TargetFingerprint> fingerprint_target(const Control& control, const std::vector<Control>& alike,
                                                    bool has_terms, const FilledFields& filled,
                                                    const IntentParameters& parameters) {
  TargetFingerprint recorded{.role = control.role,
                             .name = parameters.parameterize_shown(control.name),
                             .section = parameters.parameterize_shown(control.section),
                             .row = parameters.parameterize_shown(control.row),
                             .has_terms = has_terms};
  std::ranges::copy_if(recorded.row, std::back_inserter(recorded.row_keys),
                       [&parameters](const std::string& text) { return parameters.is_named(text); });
  if (in_same_place(recorded, alike, parameters).size() != 1) recorded.row_keys.clear();
  const std::vector<Control> found = in_same_place(recorded, alike, parameters);
  if (found.size() != 1 || found.front().ref != control.ref) return std::nullopt;
  // "The newest" or "the cheapest" is the same row only while the list is the same. A field with a name of
  // its own is no such choice.
  const bool is_lone_field =
      !has_terms && control.role.ends_with("box") && control.role != "checkbox" && alike.size() == 1;
  if (recorded.row_keys.empty() && !control.list.empty() && !is_lone_field)
    recorded.list = fingerprint_of_list(control);
  if (has_terms || control.role == "link") recorded.leads_to = parameters.parameterize_url(control.leads_to);
  if (!has_terms) return recorded;
  recorded.fields = parameters.parameterize_shown(describe_fields(control, filled));
  recorded.amounts = parameters.parameterize_shown(control.amounts);
  recorded.words = parameters.parameterize_shown(control.words);
  recorded.words.resize(std::min(recorded.words.size(), kMaxWordsNoted));
  return recorded;
}

std::vector<Control> in_same_place(const TargetFingerprint& recorded, std::vector<Control> alike,
                                   const IntentParameters& parameters) {
  std::erase_if(alike, [&](const Control& control) {
    const bool is_in_row = recorded.row_keys.empty() ? are_same(control.row, recorded.row, parameters)
                                                     : has_all(control.row, recorded.row_keys, parameters);
    return !is_in_row || !are_same(control.section, recorded.section, parameters);
  });
  return alike;
}

std::string target_difference(const TargetFingerprint& recorded, const Control& control,
                              const FilledFields& filled, const IntentParameters& parameters,
                              const std::set<std::size_t>& changed) {
  const std::string what = fmt::format("the {} {}", control.role, quote(control.name));
  if (recorded.place.empty() && !control.is_focused) return fmt::format("The focus is not on {}.", what);
  if (!recorded.list.empty() && recorded.list != fingerprint_of_list(control))
    return fmt::format("The list from which {} was chosen has changed.", what);
  // If a changed parameter picks another row or link, its other texts and its destination may rightly differ.
  const std::set<std::size_t> naming = parameters.placeholders_in(recorded.name + to_text(recorded.row_keys));
  const bool is_another =
      std::ranges::any_of(naming, [&changed](std::size_t one) { return changed.contains(one); });
  if (is_another && (!recorded.row_keys.empty() || !recorded.has_terms)) return "";
  if (!are_same(control.row, recorded.row, parameters))
    return fmt::format("The row of {} says something else.", what);
  if ((recorded.has_terms || control.role == "link") &&
      plain_destination(control.leads_to) != plain_destination(parameters.fill(recorded.leads_to)))
    return fmt::format("Where {} leads has changed.", what);
  if (!recorded.has_terms) return "";
  if (!are_same(describe_fields(control, filled), recorded.fields, parameters))
    return fmt::format("The form of {} has other fields or values.", what);
  if (!are_same(control.amounts, recorded.amounts, parameters))
    return fmt::format("The amounts near {} have changed.", what);
  if (!has_all(control.words, recorded.words, parameters))
    return fmt::format("The words near {} have changed.", what);
  return "";
}

}  // namespace glovebox::agent
