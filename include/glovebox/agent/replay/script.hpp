#pragma once

#include <optional>
#include <string>
#include <vector>

#include "glovebox/protocol/tools.hpp"

// A recording, as it is stored. Its texts have placeholders in the place of the intent's parameters.
namespace glovebox::agent {

// What a control must match for a step to run on it.
struct TargetFingerprint {
  std::string place;  // a JSON pointer to its target in the input; empty for what had the focus
  std::string role;
  std::string name;
  std::vector<std::string> section;
  std::vector<std::string> row;
  std::vector<std::string> row_keys;  // the texts of the row that the intent names, if they single it out
  std::string list;                   // otherwise a fingerprint of the list from which it was chosen
  std::string leads_to;
  bool has_terms = false;  // using it may commit its form, so the next three must match too
  std::vector<std::string> fields;
  std::vector<std::string> amounts;
  std::vector<std::string> words;
};

// What the page must show for a step to run: the same answer to the step before as when it was recorded.
struct PageFingerprint {
  std::string site;
  std::string dialog;
  std::vector<std::string> alerts;
  std::vector<std::string> shows;  // some of the lines that were new
  bool is_unchanged = false;       // no line was new
};

// One tool call, with what is checked before it.
struct ScriptStep {
  PageFingerprint page;
  std::string tool;
  Json input;
  std::vector<TargetFingerprint> targets;
};

// A whole recording. The names of all these members are its stored JSON keys.
struct Script {
  std::vector<ScriptStep> steps;
  PageFingerprint end;
  std::string why_partial;          // a sentence, if the model must go on after the steps
  std::vector<std::string> values;  // a fingerprint of each parameter
  std::vector<std::size_t> pinned;  // parameters that must keep their value, as their effect is unknown
  std::string start_url;            // a fingerprint, if the steps hold only from that page
  bool ends_by_reading = false;
  bool has_former_names = false;  // stored as its version: it names controls as release 0.1 did
};

// Whether it gives its targets a value, which is then the tool's to check.
bool enters_text(const ScriptStep& step);

Json write_script(const Script& script);
// Nothing for what is no script of a known version.
std::optional<Script> read_script(const Json& stored);

}  // namespace glovebox::agent
