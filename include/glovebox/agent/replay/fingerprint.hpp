#pragma once

#include <set>

#include "glovebox/agent/browser/inspector.hpp"
#include "glovebox/agent/replay/intent_parameters.hpp"
#include "glovebox/agent/replay/script.hpp"

// Takes fingerprints of pages and controls, and compares later ones with them. No I/O. A difference is a
// sentence for the model, and "" means a match.
namespace glovebox::agent {

// `before` is the page as it was at the step before, if there was one.
PageFingerprint fingerprint_page(const PageSummary* before, const PageSummary& page, bool is_last,
                                 const IntentParameters& parameters);
std::string page_difference(const PageFingerprint& recorded, const PageSummary* before,
                            const PageSummary& page, const IntentParameters& parameters);

// A field's role and name. The values of those that the turn has filled are the tools' to check.
using FilledFields = std::set<std::pair<std::string, std::string>>;

// Nothing if the fingerprint would not tell the control from the others that are alike.
std::optional<TargetFingerprint> fingerprint_target(const Control& control, const std::vector<Control>& alike,
                                                    bool has_terms, const FilledFields& filled,
                                                    const IntentParameters& parameters);
// Those of `alike` that stand where the recorded one did.
std::vector<Control> in_same_place(const TargetFingerprint& recorded, std::vector<Control> alike,
                                   const IntentParameters& parameters);
// `changed` are the parameters with other values than were recorded.
std::string target_difference(const TargetFingerprint& recorded, const Control& control,
                              const FilledFields& filled, const IntentParameters& parameters,
                              const std::set<std::size_t>& changed);

}  // namespace glovebox::agent
