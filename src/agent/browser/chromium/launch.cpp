#include <unistd.h>

#include <boost/asio/this_coro.hpp>

#include "agent/browser/chromium/chromium_screen.hpp"
#include "agent/browser/chromium/command_line.hpp"
#include "agent/browser/chromium/guest.hpp"
#include "agent/browser/chromium/idle_throttle.hpp"
#include "agent/browser/chromium/saved_state.hpp"
#include "agent/browser/chromium/virtual_screen.hpp"
#include "agent/browser/toolbox/toolbox.hpp"
#include "glovebox/agent/browser/browser.hpp"
#include "glovebox/base/cgroup_counters.hpp"
#include "glovebox/net/process.hpp"
#include "glovebox/protocol/browser_state.hpp"

namespace glovebox::agent {
namespace {

// A session that is already waiting for this browser makes its first call within this time, which skips the
// rehearsal.
constexpr auto kRehearsalDelay = std::chrono::milliseconds(50);

class Chromium final : public OwnBrowser {
 public:
  Chromium(const Executor& executor, VirtualScreen display, std::unique_ptr<net::Process> process,
           std::shared_ptr<DevTools> devtools, const ChromiumOptions& options)
      : display_(std::move(display)),
        process_(std::move(process)),
        devtools_(std::move(devtools)),
        downloads_(options.scratch_dir / "downloads"),
        page_(*devtools_, downloads_, options.setup),
        toolbox_(page_, *options.guard,
                 {options.scratch_dir / "files", options.workspace, options.explain_failure,
                  options.setup.display == Display::kHeadless}),
        state_(executor, *devtools_, page_, toolbox_, options),
        screen_(*devtools_, page_, toolbox_),
        throttle_(executor, devtools_),
        rehearsal_(executor) {}
  ~Chromium() override { devtools_->close(); }

  Task<> wait_for_first_tab() {
    const Deadline deadline = after(std::chrono::seconds(30));
    try {
      while (page_.open_tabs().find_current() == nullptr) {
        const bool in_time = co_await devtools_->wait_for_message(deadline, std::stop_token());
        if (!in_time) throw Error(ErrorCode::kPageHung, "Chromium opened no tab within 30 s.");
      }
      co_await page_.script().compile();
      rehearsal_.set(after(kRehearsalDelay), [this] {
        if (page_.is_untouched() && page_.open_tabs().find_current() != nullptr) page_.script().rehearse();
      });
      co_return;
    } catch (const Error& problem) {
      if (problem.code() != ErrorCode::kBrowserLost) throw;
    }
    const std::string cause = co_await wait_until_lost();
    throw Error(ErrorCode::kBrowserLost, cause + " while it was starting.");
  }

  void register_tools(mcp::Server& server) override { toolbox_.register_tools(server); }

  Task<int> count_controls(std::string name, ControlUse use, std::stop_token stop) override {
    return toolbox_.count_controls(std::move(name), use, std::move(stop));
  }

  void begin_script() override { toolbox_.reporter().begin_script(); }
  std::string end_script(std::size_t budget) override { return toolbox_.reporter().end_script(budget); }

  PageInspector& inspector() override { return toolbox_.inspector(); }
  Screen* screen() override { return &screen_; }

  Task<Json> save_state() override {
    Json state = co_await state_.save();
    state[browser_state::kPages]["next_ref"] = toolbox_.next_ref();
    co_return state;
  }

  Task<Json> save_storage() override { return state_.save_storage(); }
  Bearing bearing_of(const Loss& loss) override { return state_.bearing_of(loss); }

  Task<std::vector<Loss>> restore_state(Json state) override {
    toolbox_.go_on_from_ref(integer_member(state, "next_ref"));
    return state_.restore(std::move(state));
  }

  [[nodiscard]] std::string restart_note() const override {
    return "The browser was restarted, and its pages were loaded anew. Old refs are void, and tabs have no "
           "history. Fields were filled in again, unless they are listed as lost. Anything else that a page "
           "held in memory and had not submitted is gone.\n";
  }

  Task<> lend(net::WebSocket client) override {
    page_.note_guest();
    DevToolsGuest guest(*devtools_, page_.open_tabs(), downloads_, std::move(client));
    co_await guest.serve();
  }

  void set_idle(bool is_idle) override { throttle_.set_idle(is_idle); }
  void kill() override { process_->kill_group(); }

  Task<std::string> wait_until_lost() override {
    const std::shared_ptr<DevTools> devtools = devtools_;
    const std::string ending = co_await process_->wait();
    devtools->close();
    // The kernel may pick Chromium and spare the agent, and then the backend sees no kill.
    const char* const cause =
        count_memory_kills() > 0 ? ", after the sandbox ran out of memory ([sandbox] memory_mb)" : "";
    co_return "Chromium " + ending + cause;
  }

 private:
  VirtualScreen display_;  // empty if it is headless
  std::unique_ptr<net::Process> process_;
  std::shared_ptr<DevTools> devtools_;
  std::filesystem::path downloads_;
  ChromiumPage page_;
  Toolbox toolbox_;
  SavedState state_;
  ChromiumScreen screen_;
  IdleThrottle throttle_;
  Timer rehearsal_;
};

std::unique_ptr<Chromium> launch(const Executor& executor, const ChromiumOptions& options,
                                 VirtualScreen display) {
  make_profile(options);
  std::filesystem::create_directories(options.scratch_dir / "downloads");
  auto [commands, their_commands] = net::socket_pair(executor);
  auto [messages, their_messages] = net::socket_pair(executor);
  net::ProcessOptions child{
      .program = display.server ? options.full_program : options.headless_program,
      .arguments = chromium_arguments(options),
      .environment = {"HOME=" + options.scratch_dir.string(), "LANG=C.UTF-8", "PATH=/nonexistent",
                      "TZ=" + options.setup.time_zone},
      .descriptors = {-1, -1, STDERR_FILENO, their_commands.get(), their_messages.get()}};
  if (display.server) child.environment.push_back("DISPLAY=" + display.name);
  auto process = std::make_unique<net::Process>(executor, child);
  return std::make_unique<Chromium>(executor, std::move(display), std::move(process),
                                    DevTools::connect(commands, messages), options);
}

}  // namespace

Task<std::unique_ptr<OwnBrowser>> start_chromium(ChromiumOptions options) {
  const Executor executor = co_await boost::asio::this_coro::executor;
  VirtualScreen display;
  if (options.setup.display == Display::kFull) {
    const Viewport size = window_size(options.setup);
    display = co_await start_virtual_screen(executor, size, options.full_program);
  }
  std::unique_ptr<Chromium> chromium = launch(executor, options, std::move(display));
  co_await chromium->wait_for_first_tab();
  co_return chromium;
}

}  // namespace glovebox::agent
