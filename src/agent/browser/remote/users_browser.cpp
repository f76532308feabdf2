#include "agent/browser/remote/remote_page.hpp"
#include "agent/browser/toolbox/toolbox.hpp"
#include "glovebox/protocol/browser_state.hpp"

namespace glovebox::agent {
namespace {

// Its pages, cookies and storage stay with the user, so only the count of refs is saved.
class UsersBrowser final : public Browser {
 public:
  UsersBrowser(std::function<void(Json)> relay, Workspace& workspace, Guard& guard)
      : page_(std::move(relay)), toolbox_(page_, guard, {"/tmp/files", &workspace}) {}

  void register_tools(mcp::Server& server) override { toolbox_.register_tools(server); }

  Task<int> count_controls(std::string name, ControlUse use, std::stop_token stop) override {
    return toolbox_.count_controls(std::move(name), use, std::move(stop));
  }

  void begin_script() override { toolbox_.reporter().begin_script(); }
  std::string end_script(std::size_t budget) override { return toolbox_.reporter().end_script(budget); }

  PageInspector& inspector() override { return toolbox_.inspector(); }

  Task<Json> save_state() override {
    Json state;
    state[browser_state::kPages]["next_ref"] = toolbox_.next_ref();
    co_return state;
  }

  Task<std::vector<Loss>> restore_state(Json state) override {
    toolbox_.go_on_from_ref(integer_member(state, "next_ref"));
    co_return std::vector<Loss>();
  }

  [[nodiscard]] std::string restart_note() const override { return "Refs from before now are void.\n"; }

  [[nodiscard]] bool keeps_pages() const override { return true; }

  void take_relayed(const Json& message) override { page_.take(message); }

 private:
  RemotePage page_;
  Toolbox toolbox_;
};

}  // namespace

std::unique_ptr<Browser> make_users_browser(std::function<void(Json)> relay, Workspace& workspace,
                                            Guard& guard) {
  return std::make_unique<UsersBrowser>(std::move(relay), workspace, guard);
}

}  // namespace glovebox::agent
