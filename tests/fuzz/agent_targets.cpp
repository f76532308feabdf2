#include <algorithm>

#include "agent/browser/chromium/challenge.hpp"
#include "agent/engine/codex_items.hpp"
#include "glovebox/agent/engine/direct_intent.hpp"
#include "glovebox/agent/engine/output_check.hpp"
#include "glovebox/agent/engine/speech.hpp"
#include "glovebox/agent/replay/intent_parameters.hpp"
#include "glovebox/agent/replay/script.hpp"
#include "glovebox/base/text.hpp"
#include "target.hpp"

namespace glovebox::fuzz {
namespace {

void check_direct_intent(std::string_view input) {
  const auto steps = agent::parse_direct_intent(input);
  if (!steps) throw invalid_request("not literal");
  require(!steps->empty(), "a literal intent has a step");
  for (const agent::DirectStep& step : *steps)
    require(tool_has(step.tool, &ToolSpec::runs_in_browser) && step.arguments.is_object(),
            "a step is a tool call");
}

void check_speech(std::string_view input) {
  agent::SentenceSplitter splitter;
  std::vector<std::string> sentences;
  for (const char& byte : input) std::ranges::move(splitter.feed({&byte, 1}), std::back_inserter(sentences));
  std::ranges::move(splitter.finish(), std::back_inserter(sentences));
  for (const std::string& sentence : sentences) {
    require(!trim(sentence).empty(), "a sentence is not empty");
    require(find_invalid_utf8(input) || !find_invalid_utf8(sentence), "no character is cut");
  }
}

void check_json_in_reply(std::string_view input) {
  const Json value = agent::json_in_reply(input);
  require(agent::json_in_reply(to_text(value)) == value, "a value by itself is found whole");
}

// The first line is an intent, and the rest is what was typed.
void check_placeholders(std::string_view input) {
  const std::string_view intent = input.substr(0, input.find('\n'));
  const agent::IntentParameters parameters(pattern_of(intent), "");
  if (find_invalid_utf8(input)) throw invalid_request("not text");
  require(parameters.fill(parameters.parameterize_typed(input)) == input,
          "with the same values, the same is typed");
  const std::string script = parameters.fill_python("'" + placeholder_for(0) + "'");
  require(std::ranges::count(script, '\'') == 2 && script.find_first_of("\"\n\r{}") == std::string::npos,
          "no value ends its string in a script");
}

void check_script(std::string_view input) {
  const auto script = agent::read_script(parse_json(input));
  if (!script) throw invalid_request("no script");
  require(agent::read_script(agent::write_script(*script)).has_value(), "a script reads as it was written");
}

void check_challenge(std::string_view input) {
  const auto realm = agent::realm_of_challenge(input);
  if (!realm) throw invalid_request("no password is asked for");
  require(input.find(*realm) != std::string_view::npos && realm->find('\n') == std::string::npos,
          "a realm is a part of one header");
}

void check_codex_request(std::string_view input) {
  const Json messages = agent::from_codex_request(parse_json(input)).at("messages");
  for (std::size_t at = 0; at < messages.size(); ++at) {
    require(!messages[at].at("content").empty(), "no message is empty");
    require(at == 0 || messages[at].at("role") != messages[at - 1].at("role"), "the roles take turns");
  }
}

std::string sample_script() {
  agent::Script script{.values = {"f"}, .pinned = {0}};
  script.steps.push_back(
      {.tool = "browser_click", .input = {{"target", "⟦1⟧"}}, .targets = {{.role = "link"}}});
  return to_text(agent::write_script(script));
}

}  // namespace

std::vector<Target> agent_targets() {
  return {
      {"direct_intent",
       {R"(go to a.com, fill the Name field with "Ada" and select “x” in Size then click Submit)",
        "press Control+A, scroll down, uncheck 'Gift' and go back"},
       check_direct_intent},
      {"placeholders", {"greet \"Ada\" as ‘O’Brien’ with {{PIN}}\nAda ⟦1⟧ ⟦⟧ {{PIN}}"}, check_placeholders},
      {"challenge",
       {"Bearer\nBasic realm=\"Staff\", charset=UTF-8", "Digest realm=a,qop=auth"},
       check_challenge},
      {"codex_request",
       {R"({"input":[{"role":"developer","content":"a"},{"role":"user","content":[{"image_url":"data:a/b;base64,AA"}]},)"
        R"({"type":"reasoning","encrypted_content":"{}"},{"type":"function_call","call_id":"c","arguments":"{}"},)"
        R"({"type":"function_call_output","call_id":"c","output":"ok"}],"tools":[{"type":"function","name":"n"}]})"},
       check_codex_request},
      {"script", {sample_script()}, check_script},
      {"speech", {"# Dr. Zoë paid **3.5**. See [it](http://a.b)!\n```\nx\n```\n- `a` | b"}, check_speech},
      {"json_in_reply", {"Here:\n```json\n{\"a\":[1]}\n```", "It is {\"a\":\"```\"}."}, check_json_in_reply}};
}

}  // namespace glovebox::fuzz
