#include "agent/browser/chromium/open_chooser.hpp"

#include "glovebox/base/text.hpp"

namespace glovebox::agent {
namespace {

constexpr const char* kChooserObjects = "glovebox-chooser";

}  // namespace

OpenChooser::OpenChooser(DevTools& devtools, Tabs& tabs) : devtools_(devtools), tabs_(tabs) {
  devtools.on("Page.fileChooserOpened",
              [this](const std::string& session, const Json& event) { opened(session, event); });
  devtools.on("Page.frameNavigated", [this](const std::string&, const Json& event) {
    if (input_ && member(member(event, "frame"), "id") == input_->frame) input_.reset();
  });
}

void OpenChooser::opened(const std::string& session, const Json& event) {
  const std::int64_t node = integer_member(event, "backendNodeId");
  if (node == 0) return;
  forget();
  input_ = {.frame = string_member(event, "frameId"),
            .session = session,
            .node = node,
            .multiple = member(event, "mode") == "selectMultiple",
            .object = devtools_.send(session, "DOM.resolveNode",
                                     {{"backendNodeId", node}, {"objectGroup", kChooserObjects}}),
            .description = devtools_.send(session, "DOM.describeNode", {{"backendNodeId", node}})};
}

const OpenChooser::Input* OpenChooser::find_current() const {
  const Tab* tab = input_ ? tabs_.with_frame(input_->frame) : nullptr;
  return input_ && tab != nullptr && tab == tabs_.find_current() ? &*input_ : nullptr;
}

std::optional<door::from_agent::FileChooser> OpenChooser::describe() const {
  const Input* input = find_current();
  if (input == nullptr || !input->description->ready) return std::nullopt;
  door::from_agent::FileChooser chooser{.multiple = input->multiple};
  const Json& attributes = member(member(input->description->result, "node"), "attributes");
  for (std::size_t at = 0; at + 1 < attributes.size(); at += 2) {
    if (attributes[at] == "accept") chooser.accept = clip(attributes[at + 1].get<std::string>(), 2000);
  }
  return chooser;
}

std::optional<FrameId> OpenChooser::offer() {
  const Input* input = find_current();
  if (input == nullptr) return std::nullopt;
  tabs_.frame(input->frame).chooser_input = input->node;
  return input->frame;
}

Task<> OpenChooser::give(std::vector<std::filesystem::path> files) {
  const Input* input = find_current();
  if (input == nullptr) throw Error(ErrorCode::kRefused, "No file chooser is open.");
  if (files.size() > 1 && !input->multiple) throw Error(ErrorCode::kRefused, "The page takes one file.");
  const auto set = devtools_.send(input->session, "DOM.setFileInputFiles",
                                  {{"files", files}, {"backendNodeId", input->node}});
  forget();
  co_await tabs_.wait(set, std::chrono::seconds(6), std::stop_token());
}

void OpenChooser::cancel() {
  if (input_ && input_->object->ready) {
    devtools_.send(
        input_->session, "Runtime.callFunctionOn",
        {{"objectId", member(member(input_->object->result, "object"), "objectId")},
         {"functionDeclaration", "function(){this.dispatchEvent(new Event('cancel',{bubbles:true}))}"}});
  }
  forget();
}

void OpenChooser::forget() {
  if (input_)
    devtools_.send(input_->session, "Runtime.releaseObjectGroup", {{"objectGroup", kChooserObjects}});
  input_.reset();
}

}  // namespace glovebox::agent
