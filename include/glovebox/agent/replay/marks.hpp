#pragma once

#include <set>

#include "glovebox/agent/browser/inspector.hpp"
#include "glovebox/agent/replay/script.hpp"
#include "glovebox/agent/replay/wording.hpp"

// What is noted of a page and of a control, and whether another has the same. No I/O. A difference is a
// sentence, and none is "".
namespace glovebox::agent {

// `before` is the page as it was at the step before, if there was one.
PageMarks mark_page(const PageSummary* before, const PageSummary& page, bool is_last, const Wording& wording);
std::string page_difference(const PageMarks& marks, const PageSummary* before, const PageSummary& page,
                            const Wording& wording);

// A field's role and name. The values of those that the turn has filled are the tools' to check.
using FilledFields = std::set<std::pair<std::string, std::string>>;

// Nothing if the marks would not tell the control from the others that are alike.
std::optional<TargetMarks> mark_target(const Control& control, const std::vector<Control>& alike,
                                       bool has_terms, const FilledFields& filled, const Wording& wording);
// Those of `alike` that stand where the recorded one did.
std::vector<Control> in_same_place(const TargetMarks& marks, std::vector<Control> alike,
                                   const Wording& wording);
// `changed` are the parameters with other values than were recorded.
std::string target_difference(const TargetMarks& marks, const Control& control, const FilledFields& filled,
                              const Wording& wording, const std::set<std::size_t>& changed);

}  // namespace glovebox::agent
