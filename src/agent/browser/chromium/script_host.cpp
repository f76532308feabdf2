#include "agent/browser/chromium/script_host.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "embedded/kQuotedPageScript.hpp"
#include "glovebox/base/text.hpp"

namespace glovebox::agent {
namespace {

// The script's own waits are shorter than these.
constexpr auto kMainFrameLimit = std::chrono::seconds(6);
constexpr auto kChildFrameLimit = std::chrono::seconds(4);
constexpr std::size_t kMaxFactsAtOnce = 3000;
constexpr const char* kPassingObjects = "glovebox-passing";
constexpr std::string_view kQuotedKeptScript = R"("globalThis[Symbol.for('glovebox')]")";

constexpr std::array<std::string_view, 18> kTellingEvents = {
    "click",       "dblclick",  "mousedown",  "mouseup", "pointerdown", "pointerup",
    "contextmenu", "mouseover", "mouseenter", "drop",    "keydown",     "keyup",
    "keypress",    "change",    "wheel",      "input",   "blur",        "focusout"};

// This awaits no timer or I/O, so it has emptied the page again before Chromium runs the next command.
constexpr const char* kRehearsal = R"((async (script) => {
  document.body.innerHTML = `<h1>A</h1><form><label>B <input></label><select><option>C</select>
    <input type=checkbox><button>D</button></form><ul><li><a href=#>E</a></ul>`;
  try {
    let step = await script.run('list', {}, {heard: 0});
    for (; step.reveal; step = await script.proceed()) script.possibleHosts();
  } finally {
    document.body.replaceChildren();
    delete globalThis[Symbol.for('glovebox')];
  }
})(globalThis[Symbol.for('glovebox')]))";

Json by_value(const Json& value) {
  return {{"value", value}};
}

void take_draft(Json& reply, Draft& draft) {
  if (!reply.contains("draft")) return;
  Json& told = reply["draft"];
  const auto has_risen = [&told](const char* name, std::int64_t& count) {
    return std::exchange(count, integer_member(told, name)) < integer_member(told, name);
  };
  if (has_risen("changes", draft.changes)) draft.has_new_change = true;
  if (has_risen("choices", draft.choices)) draft.has_new_choice = true;
  draft.number = integer_member(told, "number");
  draft.content = std::move(told["content"]);
  draft.bytes = to_text(draft.content).size();
  draft.was_used_by_hand = false;
  reply.erase("draft");
}

}  // namespace

Task<Json> ScriptHost::call(FrameId frame, std::string function, Json argument, std::stop_token stop) {
  has_been_called_ = true;
  const Place place = co_await enter(std::move(frame), std::move(stop));
  const Draft& draft = tabs_.frame(place.frame).draft;
  const Json of_draft = {{"heard", draft.number}, {"wasUsedByHand", draft.was_used_by_hand}};
  auto pending =
      invoke(place, "run", Json::array({by_value(function), by_value(argument), by_value(of_draft)}));
  while (true) {
    Json reply = co_await wait(place, pending);
    Json& answer = reply["result"]["value"];
    if (!answer.contains("reveal")) {
      if (FrameState* state = tabs_.with_world(*place.world)) take_draft(answer["value"], state->draft);
      co_return std::move(answer["value"]);
    }
    co_await reveal(place);
    pending = invoke(place, "proceed", Json::array());
  }
}

Task<> ScriptHost::set_files(FrameId frame, std::vector<std::filesystem::path> files, std::stop_token stop) {
  const Place place = co_await enter(std::move(frame), std::move(stop));
  const auto asked = invoke(place, "pickedFileInput", Json::array(), {{"objectGroup", kPassingObjects}});
  Json input = co_await wait(place, asked);
  const auto set = devtools_.send(place.session, "DOM.setFileInputFiles",
                                  {{"files", files}, {"objectId", input["result"]["objectId"]}});
  co_await wait(place, set);
}

Task<ScriptHost::Place> ScriptHost::enter(FrameId frame, std::stop_token stop) {
  const FrameState& state = tabs_.frame(frame);
  Place place{.frame = frame, .session = state.session, .world = state.world, .stop = std::move(stop)};
  if (place.world) co_return place;

  place.world = std::make_shared<World>();
  World& world = *place.world;
  world.context = std::exchange(tabs_.frame(frame).unused_context, 0);
  if (world.context == 0) {
    const auto created = create_world(place.session, frame);
    const Json context = co_await wait(place, created);
    world.context = integer_member(context, "executionContextId");
  }
  Tab* tab = tabs_.with_main_frame(frame);
  if (tab != nullptr) keep_script_in(*tab);
  const auto installed = evaluate(place, tab != nullptr ? kQuotedKeptScript : embedded::kQuotedPageScript);
  const auto found = devtools_.send(place.session, "Runtime.evaluate",
                                    {{"expression", "document"},
                                     {"contextId", world.context},
                                     {"serializationOptions", {{"serialization", "deep"}, {"maxDepth", 0}}}});
  Json script = co_await wait(place, installed);
  // The rehearsal takes the script out of its blank page.
  if (!member(script, "result").contains("objectId")) {
    const auto sent = evaluate(place, embedded::kQuotedPageScript);
    script = co_await wait(place, sent);
  }
  Json own = co_await wait(place, found);
  // Asked for listeners through an isolated world's object, Chromium mixes the worlds' wrappers and crashes.
  const Json node = own["result"]["deepSerializedValue"]["value"]["backendNodeId"];
  world.document = devtools_.send(place.session, "DOM.resolveNode", {{"backendNodeId", node}});
  world.script = string_member(member(script, "result"), "objectId");
  tabs_.frame(frame).world = place.world;
  co_return place;
}

// The script takes longer to send than to run, so a tab gets it once for all its documents. Chromium would
// also run it in child frames, which have worlds of their own and may never need it.
void ScriptHost::keep_script_in(Tab& tab) {
  if (std::exchange(tab.keeps_script, true)) return;
  devtools_.send_text(
      tab.session, "Page.addScriptToEvaluateOnNewDocument",
      fmt::format(R"({{"runImmediately":true,"worldName":{},"source":"if (window === top) {}}})",
                  to_text(world_name(tab.main_frame)), embedded::kQuotedPageScript.substr(1)));
}

DevTools::Pending ScriptHost::evaluate(const Place& place, std::string_view quoted_expression) {
  return devtools_.send_text(
      place.session, "Runtime.evaluate",
      fmt::format(R"({{"contextId":{},"expression":{}}})", place.world->context, quoted_expression));
}

DevTools::Pending ScriptHost::create_world(const std::string& session, const FrameId& frame) {
  return devtools_.send(session, "Page.createIsolatedWorld",
                        {{"frameId", frame}, {"worldName", world_name(frame)}});
}

Task<> ScriptHost::compile() {
  const std::string session = tabs_.current().session;
  const auto created = create_world(session, tabs_.current().main_frame);
  const Json world = co_await devtools_.wait(created);
  first_context_ = integer_member(world, "executionContextId");
  keep_script_in(tabs_.current());
}

void ScriptHost::rehearse() {
  if (has_been_called_) return;  // the script runs one call at a time, and one may be under way
  devtools_.send(tabs_.current().session, "Runtime.evaluate",
                 {{"contextId", first_context_}, {"expression", kRehearsal}});
}

DevTools::Pending ScriptHost::invoke(const Place& place, std::string_view method, const Json& arguments,
                                     Json options) {
  options.update({{"objectId", place.world->script},
                  {"functionDeclaration", fmt::format("function(...all){{return this.{}(...all)}}", method)},
                  {"arguments", arguments},
                  {"awaitPromise", true}});
  return devtools_.send(place.session, "Runtime.callFunctionOn", options);
}

Task<Json> ScriptHost::wait(const Place& place, DevTools::Pending pending) {
  const Duration limit = tabs_.frame(place.frame).parent.empty() ? kMainFrameLimit : kChildFrameLimit;
  Json reply;
  try {
    reply = co_await tabs_.wait(std::move(pending), limit, place.stop);
  } catch (const Error& problem) {
    if (problem.code() != ErrorCode::kDevtoolsRefused) throw;
    tabs_.frame(place.frame).world.reset();
    throw Error(ErrorCode::kPageChanged, "The page changed meanwhile. Take a new snapshot.");
  }
  if (reply.contains("exceptionDetails")) {
    const std::string cause = string_member(reply["exceptionDetails"]["exception"], "description");
    throw Error(ErrorCode::kInternal, "Glovebox's page script failed: " + quote(cause, 400));
  }
  co_return reply;
}

Task<> ScriptHost::reveal(const Place& place) {
  const Json with_roots = {{"serialization", "deep"},
                           {"maxDepth", 1},
                           {"additionalParameters", {{"includeShadowTree", "all"}, {"maxNodeDepth", 0}}}};
  const auto hosts_asked = invoke(place, "possibleHosts", Json::array(),
                                  {{"serializationOptions", with_roots}, {"objectGroup", kPassingObjects}});
  // This reply has come: enter() asked for it before the current call, and Chromium answers in order.
  const Json& document = member(member(place.world->document->result, "object"), "objectId");
  const auto listeners_asked = devtools_.send(place.session, "DOMDebugger.getEventListeners",
                                              {{"objectId", document}, {"depth", -1}, {"pierce", true}});
  std::vector<Fact> facts = co_await find_frame_owners(place);
  if (const auto input = std::exchange(tabs_.frame(place.frame).chooser_input, 0)) {
    facts.push_back({.node = input, .kind = "chooser"});
  }
  Json hosts = co_await wait(place, hosts_asked);
  for (const Json& host : hosts["result"]["deepSerializedValue"]["value"]) {
    const Json& root = member(member(member(host, "value"), "shadowRoot"), "value");
    if (root.is_object()) facts.push_back({.node = integer_member(root, "backendNodeId"), .kind = "root"});
  }
  Json listeners = co_await wait(place, listeners_asked);
  for (const Json& listener : listeners["listeners"]) {
    Fact fact{integer_member(listener, "backendNodeId"), "listener", string_member(listener, "type")};
    if (facts.size() >= kMaxFactsAtOnce) break;
    if (std::ranges::find(kTellingEvents, fact.detail) == kTellingEvents.end()) continue;
    if (place.world->known_listeners.emplace(fact.node, fact.detail).second) facts.push_back(std::move(fact));
  }
  if (!facts.empty()) co_await tell(place, std::move(facts));
  devtools_.send(place.session, "Runtime.releaseObjectGroup", {{"objectGroup", kPassingObjects}});
}

Task<std::vector<ScriptHost::Fact>> ScriptHost::find_frame_owners(const Place& place) {
  std::vector<Fact> facts;
  const std::vector<Frame> frames = tabs_.current_frames();
  for (const Frame& child : frames) {
    if (child.parent != place.frame || place.world->known_frames.contains(child.id)) continue;
    const auto asked = devtools_.send(place.session, "DOM.getFrameOwner", {{"frameId", child.id}});
    const Json owner = co_await wait(place, asked);
    facts.push_back({integer_member(owner, "backendNodeId"), "frame", child.id});
  }
  co_return facts;
}

Task<> ScriptHost::tell(const Place& place, std::vector<Fact> facts) {
  std::map<std::int64_t, DevTools::Pending> nodes;
  for (const Fact& fact : facts) {
    if (nodes.contains(fact.node)) continue;
    nodes[fact.node] = devtools_.send(place.session, "DOM.resolveNode",
                                      {{"backendNodeId", fact.node},
                                       {"executionContextId", place.world->context},
                                       {"objectGroup", kPassingObjects}});
  }
  // Replies come in order. A node that has gone meanwhile is refused, and left out below.
  const auto after_all = invoke(place, "learn", Json::array({by_value(Json::array())}));
  co_await wait(place, after_all);

  Json labels = Json::array();
  Json arguments = Json::array({nullptr});
  for (const Fact& fact : facts) {
    const Json& object = member(member(nodes[fact.node]->result, "object"), "objectId");
    if (!object.is_string()) continue;
    labels.push_back(Json::array({fact.kind, fact.detail}));
    arguments.push_back({{"objectId", object}});
  }
  arguments[0] = by_value(labels);
  const auto told = invoke(place, "learn", arguments);
  co_await wait(place, told);
  for (const Fact& fact : facts) {
    if (fact.kind == "frame") place.world->known_frames.insert(fact.detail);
  }
}

}  // namespace glovebox::agent
