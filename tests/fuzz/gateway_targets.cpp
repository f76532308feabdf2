#include <algorithm>

#include "gateway/api/live_input.hpp"
#include "gateway/models/openai_family.hpp"
#include "gateway/sandbox/docker_engine.hpp"
#include "gateway/sandbox/kubernetes/pod_state.hpp"
#include "glovebox/base/files.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/gateway/access/client_address.hpp"
#include "glovebox/gateway/access/tokens.hpp"
#include "glovebox/gateway/config/regions.hpp"
#include "glovebox/gateway/files/workspaces.hpp"
#include "glovebox/gateway/models/model_request.hpp"
#include "glovebox/gateway/models/usage.hpp"
#include "glovebox/gateway/requests/output_schema.hpp"
#include "glovebox/gateway/requests/requests.hpp"
#include "glovebox/gateway/session/machine.hpp"
#include "glovebox/protocol/model_stream.hpp"
#include "glovebox/protocol/typed_text.hpp"
#include "target.hpp"

namespace glovebox::fuzz {
namespace {

using namespace gateway;

void check_locale(std::string_view input) {
  const std::string locale = checked_locale(input);
  require(equals_ignoring_case(locale, input), "only the letter case changes");
  require(locale.find_first_of(" ,;=\n") == std::string::npos, "it is one word of a flag and of a header");
}

void check_time_zone(std::string_view input) {
  require(checked_time_zone(input).find('.') == std::string::npos, "it stays within the database");
}

void check_config(std::string_view input) {
  const Config config = parse_config(input, "g.toml", {{"HOME", "/home/ada"}}, dialect_names());
  require(std::ranges::count(config.server.allowed_origins, "*") == 0, "no origin is *");
}

void check_text_file(std::string_view input) {
  const Descriptor file = memory_file(input);
  const std::string text = read_text_file("/proc/self/fd/" + std::to_string(file.get()));
  require(text.size() <= 2 * input.size(), "text at most doubles");
}

void check_intent(std::string_view input) {
  const Config config;
  const IntentRequest request = parse_intent(parse_json(input), {.grants = Grants::all()}, config);
  require(request.turn.spec.max_steps <= config.limits.max_steps &&
              request.turn.timeout_s <= config.limits.timeout_s,
          "a request cannot widen its limits");
}

void check_live_input(std::string_view input) {
  TypedText typed;
  for (const Json& message : parse_json(input)) {
    const Json parsed = parse_live_input(message);
    require(!parsed.contains("url") || string_member(parsed, "url").starts_with("http"),
            "only the web opens");
    require(string_member(parsed, "name").find('/') == std::string::npos, "a file's name has no folder");
    typed.add(parsed, "");
  }
  for (const TypedText::Run& run : typed.take()) require(!find_invalid_utf8(run.text), "no character is cut");
}

void check_model_request(std::string_view input) {
  const ModelRequest request(input, {{"anthropic", "m"}}, Config());
  const Json sent = parse_own_json(request.body_with(7));
  require(sent.at("model") == "m" && sent.at("max_tokens") == 7, "the provider gets what was checked");
  for (const std::string_view api : dialect_names()) {
    const Json translated = parse_own_json(dialect_named(api).request({request, 7, {}, {}}).body);
    require(translated.at("model") == "m", "each dialect asks for the model that was checked");
  }
  require(parse_own_json(dialect_named("openai").request({request, 7, {}, {}}).body).at("max_tokens") == 7,
          "an OpenAI-style provider gets the checked max_tokens");
  require(
      parse_own_json(dialect_named("responses").request({request, 7, {}, {}}).body).at("max_output_tokens") ==
          7,
      "so does one with the Responses API");
  require(request.most_input_tokens() > 0, "a call reserves something");
}

void check_usage(std::string_view input) {
  const Usage usage = UsageMeter({.base = {.input = 1, .output = 1}}).feed(input);
  require(usage.tokens() >= 0 && usage.cost_usd >= 0, "no reply refunds");
}

void check_reply(std::string_view api, std::string_view input) {
  static const ModelRequest request(R"({"model":"m","max_tokens":1,"stream":true})", {{"anthropic", "m"}},
                                    {});
  const auto translator = dialect_named(api).stream({request, 1, {}, {}});
  std::string events = translator->feed(input);
  events += translator->finish();
  require(unless_refused([&] { return ModelStream().feed(events); }).has_value(),
          "the translation is well formed");
}

void check_openai_error(std::string_view input) {
  require(from_openai_error(400, input).at("message").is_string(), "an error has words");
}

void check_output_schema(std::string_view input) {
  const Json schema = parse_json(input);
  vet_output_schema(schema);
  require(!member(schema, "$ref").is_string() || string_member(schema, "$ref").starts_with('#'),
          "no reference is remote");
}

// Each line is a message of the agent.
void check_agent_messages(std::string_view input) {
  const Config config;
  SessionHead head;
  head.record.settings = {{"script", true}};
  SessionMachine machine(head, Error(ErrorCode::kGatewayStopped, "Stopped."),
                         {config, [](const std::string&) { return true; }});
  machine.submit({.turn_id = "t",
                  .spec = {.max_steps = 1, .interactive = true},
                  .timeout_s = 60,
                  .caller = {.grants = Grants({"script"})}});
  machine.sandbox_ready({});
  for (const std::string_view line : split(input, '\n')) {
    machine.agent_said(door::parse_from_agent(line), line.size());
    const Turn* turn = machine.turn();
    if (turn != nullptr && turn->open_call() && turn->open_call()->tool == "run_script" &&
        turn->open_call()->unclaimed_arguments)
      machine.turn()->claim_workspace_call();
  }
  machine.abort(Outcome::cancelled("Over."));
  const std::vector<StoredEvent> events = machine.take_effects().changes.events;
  const auto count = [&events](const char* name) {
    return std::ranges::count(events, name, &StoredEvent::name);
  };
  require(count("done") == 1 && events.back().name == "done", "a turn ends with one done");
  require(count("tool_call") == count("tool_result"), "every call is answered");
  require(count("approval") == count("approval_resolved"), "every approval is resolved");
  require(count("question") == count("question_resolved"), "every question is resolved");
}

void check_workspace_changes(std::string_view input) {
  const auto changes = parse_json(input).get<WorkspaceChanges>();
  for (const WorkspaceEntry& entry : changes.put) {
    require(is_workspace_path(entry.path) && (!entry.is_file() || is_sha256(entry.content)),
            "a shell names no path of the gateway's");
    require(Json(entry).get<WorkspaceEntry>() == entry, "an entry reads as it was written");
  }
}

void check_workspace_path(std::string_view input) {
  const std::string path = workspace_path(input);
  for (const std::string_view name : split(path, '/'))
    require(!name.empty() && name != "." && name != "..", "a path stays inside the workspace");
}

void check_forwarded_for(std::string_view input) {
  net::Headers headers;
  headers.add("X-Forwarded-For", input);
  const std::vector<IpRange> proxies = {IpRange::parse("10.0.0.0/8").value_or(IpRange())};
  require(client_address("192.0.2.1", headers, proxies) == "192.0.2.1", "only a proxy is believed");
  require(IpAddress::parse(client_address("10.0.0.1", headers, proxies)).has_value(),
          "a client is an address");
}

constexpr const char* kJwtSecret = "a made-up secret for signing tokens";

void check_token(std::string_view input) {
  const auto claims = Tokens(kJwtSecret).read(std::string(input));
  if (!claims) throw invalid_request("not ours");
  require(claims->caller.subject == "ada" && claims->grants.names().empty(), "a token cannot be changed");
}

void check_totp_seed(std::string_view input) {
  const std::string code = totp_code(parse_totp_seed(input), 0);
  require(code.size() == 6 && parse_count(code).has_value(), "a code has six digits");
}

void check_docker_frames(std::string_view input) {
  require(decode_docker_frames(input).size() <= input.size(), "no byte is made up");
}

void check_pod_state(std::string_view input) {
  const PodState state = state_of_pod(parse_json(input), {});
  require(!state.exit_status || state.ending.has_value(), "a Pod whose agent has exited has ended");
}

constexpr const char* kScriptAndQuestion = R"({"type":"journal","entry":{"kind":"intent"}}
{"type":"call","call_id":"s","name":"run_script","input":{}}
{"type":"call","call_id":"a","name":"browser_click","parent_call_id":"s"}
{"type":"result","call_id":"a","result":{}}
{"type":"result","call_id":"s","result":{}}
{"type":"call","call_id":"q","name":"ask_user"}
{"type":"question","question":{"text":"Code?","secret":"A","site":"a.b"}})";

constexpr const char* kChatChunks =
    R"(data: {"choices":[{"delta":{"content":"a","tool_calls":[{"index":0,"id":"c","function":{"name":"n","arguments":"{}"}}]}}]}

data: {"choices":[{"delta":{"reasoning":"r","reasoning_details":[{"text":"r"},{"text":"s"}],"content":[{"type":"thinking","thinking":[]}]}}]}

data: {"choices":[{"finish_reason":"stop"}],"usage":{"prompt_tokens":3,"completion_tokens":1}}

data: [DONE]

)";

constexpr const char* kResponseEvents = R"(data: {"type":"response.output_text.delta","delta":"a"}

data: {"type":"response.output_item.done","item":{"type":"function_call","name":"n","arguments":"{}"}}

data: {"type":"response.completed","response":{"output":[{"type":"message","content":[{"refusal":"b"}]}],"usage":{"input_tokens":3}}}

)";

}  // namespace

std::vector<Target> gateway_targets() {
  using namespace std::string_literals;
  const std::string config = R"([server]
listen = "[::1]:0"
allowed_origins = ["https://a.example"]
[egress]
allow_private = ["10.0.0.0/8:80"]
[tiers.free]
usd_per_day = 0.5
[providers.local]
url = "localhost:9"
)";
  const std::string intent =
      R"({"intent":"x","url":"a.com","max_steps":9,"timeout_s":1.5,"confirm":"all","profile":"p",)"
      R"("secrets":{"A":{"value":"abcd","domains":["a.com"]}},"allowed_domains":["a.com:80"]})";
  const std::string model_request =
      R"({"model":"m","max_tokens":9,"stream":true,"tools":[{"name":"a"}],"messages":[{"role":"user",)"
      R"("content":[{"type":"image","source":{"type":"base64","data":"AA=="}}]}]})";
  const std::string usage =
      R"(data: {"type":"message_start","message":{"usage":{"input_tokens":90,"output_tokens":1}}}

data: {"type":"message_delta","usage":{"output_tokens":10}}

)";
  const std::string messages = R"({"type":"journal","entry":{"kind":"intent"}}
{"type":"event","name":"text","data":{"delta":"a"}}
{"type":"call","call_id":"c","name":"browser_click","input":{}}
{"type":"result","call_id":"c","result":{"content":[{"type":"text","text":"ok"}]}}
{"type":"call","call_id":"d","name":"browser_click","input":{}}
{"type":"approval","call_id":"d","summary":"Pay"}
{"type":"finish","outcome":{"status":"completed"}})";
  const std::string schema =
      R"({"allOf":[{"$ref":"#/definitions/a"}],"definitions":{"a":{"type":["object"],"required":["b"],)"
      R"("patternProperties":{"^b+[0-9]{2}$":{"items":[{"$ref":"#"}]}},"dependencies":{"b":["c"]}}}})";
  const std::string pod =
      R"({"spec":{"nodeName":"n"},"status":{"phase":"Failed","conditions":[{"type":"PodScheduled"}],)"
      R"("containerStatuses":[{"name":"agent","state":{"terminated":{"reason":"Error","exitCode":137}}}]}})";
  const std::string token = Tokens(kJwtSecret).issue({.caller = {"key_1", "ada"}, .expires_ms = 1000});
  return {
      {"config", {config}, check_config},
      {"locale", {"zh-hant-TW", "es-419"}, check_locale},
      {"time_zone", {"America/Argentina/Buenos_Aires", "UTC"}, check_time_zone},
      {"text_file",
       {"\xFF\xFE"
        "a\0=\xD8\0\xDE"s,
        "\xEF\xBB\xBF"
        "a"},
       check_text_file},
      {"intent", {intent}, check_intent},
      {"live_input",
       {R"([{"type":"key","action":"down","key":"é"},{"type":"key","action":"down","key":"Backspace"},)"
        R"({"type":"text","text":"aß"},{"type":"mouse","action":"down","x":1},{"type":"navigate","url":"a.b"}])",
        R"([{"type":"dialog","accept":true,"username":"é","password":"b"},{"type":"select","index":2},)"
        R"({"type":"file","name":"a.txt","size":3,"offset":0,"data":"YWJj"},{"type":"files","paths":["b/c"]}])"},
       check_live_input},
      {"model_request", {model_request}, check_model_request},
      {"usage", {usage}, check_usage},
      {"openai_stream", {kChatChunks}, [](std::string_view input) { check_reply("openai", input); }},
      {"responses_stream",
       {kResponseEvents},
       [](std::string_view input) { check_reply("responses", input); }},
      {"openai_error", {R"({"error":{"message":"context length"}})"}, check_openai_error},
      {"output_schema", {schema}, check_output_schema},
      {"agent_messages", {messages, kScriptAndQuestion}, check_agent_messages},
      {"workspace_path", {"/workspace/./a/b..c"}, check_workspace_path},
      {"workspace_changes",
       {R"({"removed":["a"],"put":[["d/l",2,511,"../f",0,0],["f",0,420,")" + std::string(64, 'a') +
        R"(",1,2]]})"},
       check_workspace_changes},
      {"forwarded_for", {"1.2.3.4, [2001:db8::1]:80, 10.0.0.2"}, check_forwarded_for},
      {"token", {token}, check_token},
      {"totp_seed", {"gezd gnbv gy3t qojq", "otpauth://totp/a?secret=GEZDGNBVGY3TQOJQ"}, check_totp_seed},
      {"docker_frames", {"\1\0\0\0\0\0\0\2hi\2\0\0\0\0\0\0\1!"s}, check_docker_frames},
      {"pod_state", {pod}, check_pod_state}};
}

}  // namespace glovebox::fuzz
