#include "glovebox/gateway/tasks/rows.hpp"
#include "glovebox/gateway/tasks/template.hpp"
#include "glovebox/protocol/intent_pattern.hpp"
#include "target.hpp"

namespace glovebox::fuzz {
namespace {

using namespace gateway;

constexpr const char* kTask = R"({"parameters": {"required": ["name"], "properties": {
    "name": {"type": "string", "pattern": "."}, "age": {"type": "integer"}, "tags": {"type": "array"}}},
  "steps": [{"name": "a", "intent": "add ${name}", "url": "http://a.test/${age}", "retries": 1},
            {"intent": "say ${a.text}", "approval": true}],
  "schedule": {"cron": "0 7 * * 1-5", "input": {"name": "Ada"}}})";

void check_cron(std::string_view input) {
  constexpr std::int64_t kNowMs = 1800000000123;
  const std::int64_t next_ms = Cron(input, "Europe/Oslo").next_after(kNowMs).value_or(kNowMs + 59877);
  require(next_ms > kNowMs && next_ms % 60000 == 0, "it fires later, on a whole minute");
}

void check_task(std::string_view input) {
  const TaskDefinition task(TaskDefinition::stored_form(parse_json(input), Json()));
  require(!task.steps().empty() && task.steps().size() <= TaskDefinition::kMaxSteps, "it has 1 to 50 steps");
}

template <auto kRead>
void check_rows(std::string_view input) {
  static const TaskDefinition task(parse_json(kTask));
  kRead([&input] { return std::string(std::exchange(input, {})); }, task,
        [](const Json& row) {
          require(member(row, "name").is_string() && task.checked_input(row) == row,
                  "each row fits the task");
        });
}

// The first line is the intent, and the rest a value.
void check_intent_with_value(std::string_view input) {
  const std::string text = parse_json(to_text(std::string(input)));
  const std::size_t end = std::min(text.find('\n'), text.size());
  const auto pattern_with = [&](const std::string& value) {
    TurnSpec spec;
    fill_intent(text.substr(0, end), [&value](const std::string&) { return Json(value); }, spec);
    return spec.data.empty() ? spec.intent : pattern_of_marked(spec.marked_intent, spec.data).text;
  };
  require(pattern_with(text.substr(end)) == pattern_with("x"), "no value changes an intent's own words");
}

}  // namespace

std::vector<Target> task_targets() {
  return {
      {"cron", {"*/15 7-9,17 1 jan-mar mon-fri", "@daily"}, check_cron},
      {"task", {kTask}, check_task},
      {"csv_rows", {"Guests\r\nName;AGE;tags\r\n\"A;\"\"b\";36,0;[1]\r\n;;\r\n"}, check_rows<read_csv_rows>},
      {"json_rows",
       {R"({"inputs": [{"name": "Ada", "tags": [{}]}, {"name": "Bo"}]})"},
       check_rows<read_json_rows>},
      {"intent_with_value",
       {"fill Name with ${a} and go to https://a.test/${b}, \"hi ${a}\" $${c}\n\" and click ⟦1⟧ {{X}}"},
       check_intent_with_value}};
}

}  // namespace glovebox::fuzz
