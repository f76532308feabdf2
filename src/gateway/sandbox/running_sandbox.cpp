#include "running_sandbox.hpp"

#include <fmt/format.h>

#include "glovebox/base/ids.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/protocol/door.hpp"
#include "glovebox/protocol/messages.hpp"

namespace glovebox::gateway {
namespace {

bool is_ready_in_our_protocol(std::string_view text) {
  const door::FromAgent message = door::parse_from_agent(text);
  const auto* ready = std::get_if<door::from_agent::Ready>(std::get_if<door::from_agent::Control>(&message));
  return ready != nullptr && ready->protocol == door::kProtocolVersion;
}

// An instance, its door and the control socket between them.
class RunningSandbox final : public Sandbox, public std::enable_shared_from_this<RunningSandbox> {
 public:
  RunningSandbox(Executor executor, SandboxPlan plan, DoorServices services, SandboxOutputs& outputs)
      : executor_(std::move(executor)),
        outputs_(outputs),
        plan_(std::move(plan)),
        door_(std::make_unique<Door>(plan_.kind, services)) {}

  Task<> start(Backend& backend, DoorSite doors) {
    const std::stop_token stop = plan_.watch.stop;
    timing_ = backend.timing();
    if (doors.port != nullptr) {
      plan_.claim = door_->open_on_port(*doors.port);
    } else {
      plan_.door_folder = doors.folder / id();
      door_->open_in_folder(executor_, plan_.door_folder);
    }
    instance_ = co_await backend.start(plan_);
    outputs_.begin({.sandbox_id = id(), .kind = std::string(name_of(plan_.kind)), .started_ms = now_ms()},
                   [self = shared_from_this()] { return self->read_output(); });
    spawn(executor_, watch_instance(shared_from_this()));
    spawn(executor_, read_control(shared_from_this()));
    Timer limit(executor_);
    limit.set(after(timing_.start_limit), [this] { lost_.request_stop(); });
    const std::stop_callback on_stop(stop, [this] { lost_.request_stop(); });

    const auto first = co_await receive();
    if (!first) {
      was_called_off_ = stop.stop_requested();
      if (!was_called_off_) co_await explain_loss();
      if (!ending_)
        throw Error(ErrorCode::kIoError,
                    fmt::format("the sandbox was not ready within {} s.", to_seconds(timing_.start_limit)));
      const Ending ending = *ending_;
      if (!ending.has_run)
        throw Error(ErrorCode::kIoError, fmt::format("the sandbox {}. {}", ending.cause, ending.cure));
      std::string output = co_await read_output();
      keep_end_of(output, 1500);
      const std::string message = fmt::format("the sandbox {} before it was ready. It printed: {} {}",
                                              ending.cause, quote(trim(output), 2000), ending.cure);
      throw Error(ErrorCode::kIoError, std::string(trim(message)));
    }
    if (!is_ready_in_our_protocol(*first)) {
      throw Error(ErrorCode::kIoError,
                  "its agent is of another version than the gateway. Build both from the same source.");
    }
    instance_->note_ready();
  }

  [[nodiscard]] const std::string& id() const override { return plan_.sandbox_id; }
  [[nodiscard]] bool is_lost() const override { return lost_.stop_requested(); }

  void admit(std::weak_ptr<DoorSession> session) override {
    session_ = session;
    if (const auto held = session.lock()) outputs_.set_session(id(), held->session_id());
    if (door_) door_->admit(std::move(session));
  }

  void send(std::string message) override {
    if (control_) control_->send(std::move(message));
  }

  Task<std::optional<CallBack>> ask_to_call_back(CallBackOrder order, Deadline deadline) override {
    if (!door_) co_return std::nullopt;
    const std::string id = new_id("back");
    send(order(id));
    co_return co_await door_->accept_call_back(id, deadline);
  }

  Task<std::optional<std::string>> receive() override {
    while (!inbox_ && !is_lost()) co_await changed_.wait(kNever, lost_.get_token());
    changed_.notify();
    co_return std::exchange(inbox_, std::nullopt);
  }

  Task<> wait_until_lost() override { return wait_for_stop(lost_.get_token()); }

  Task<std::string> explain_loss() override {
    if (!ending_) co_await ended_.wait(after(timing_.ending_limit));
    if (!ending_) co_return "stopped answering";
    co_return ending_->cause;
  }

  void blame(std::string fault) override { fault_ = std::move(fault); }

  Task<> destroy() override {
    if (is_lost() && instance_ && fault_.empty() && !was_called_off_) {
      const std::string cause = co_await explain_loss();
      fault_ = "The sandbox " + cause + ".";
    }
    lost_.request_stop();
    destroyed_.request_stop();
    door_.reset();
    if (!instance_) co_return;
    std::string output = co_await read_output();
    outputs_.end(id(), fault_, std::move(output));
    co_await instance_->destroy();
  }

 private:
  Task<std::string> read_output() {
    const auto session = session_.lock();
    const SecretMask mask = session ? session->mask() : SecretMask();
    const std::string output = co_await instance_->output();
    co_return mask.in_text(output);
  }

  static Task<> watch_instance(std::shared_ptr<RunningSandbox> self) {
    self->ending_ = co_await self->instance_->wait(self->destroyed_.get_token());
    self->ended_.notify();
    if (!self->control_ || self->timing_.ending_is_final) self->lost_.request_stop();
  }

  // Holds one message at a time, so that an agent which floods is slowed to the session's pace.
  static Task<> read_control(std::shared_ptr<RunningSandbox> self) {
    if (self->door_) self->control_ = co_await self->door_->accept_control(kNever, self->lost_.get_token());
    while (!self->is_lost()) {
      const std::optional<net::WebSocket> control = self->control_;
      if (!control) break;
      self->inbox_ = co_await control->read();
      const bool is_last = !self->inbox_;
      if (control->has_overflowed()) self->inbox_ = door::encode_from_agent(door::from_agent::Oversized());
      self->changed_.notify();
      if (is_last) break;
      while (self->inbox_ && !self->is_lost()) co_await self->changed_.wait(kNever, self->lost_.get_token());
    }
    self->lost_.request_stop();
  }

  Executor executor_;
  SandboxOutputs& outputs_;
  SandboxPlan plan_;
  BackendTiming timing_;
  std::weak_ptr<DoorSession> session_;
  std::unique_ptr<Door> door_;
  std::unique_ptr<Instance> instance_;
  std::optional<net::WebSocket> control_;
  std::optional<std::string> inbox_;
  std::optional<Ending> ending_;
  std::string fault_;
  bool was_called_off_ = false;
  std::stop_source lost_;
  std::stop_source destroyed_;
  Signal changed_;
  Signal ended_;
};

}  // namespace

Task<std::shared_ptr<Sandbox>> start_sandbox(Executor executor, Backend& backend, DoorSite doors,
                                             SandboxPlan plan, DoorServices services,
                                             SandboxOutputs& outputs) {
  const auto sandbox =
      std::make_shared<RunningSandbox>(std::move(executor), std::move(plan), services, outputs);
  std::exception_ptr failure;
  try {
    co_await sandbox->start(backend, doors);
    co_return sandbox;
  } catch (...) {
    failure = std::current_exception();
  }
  co_await sandbox->destroy();
  std::rethrow_exception(failure);
}

}  // namespace glovebox::gateway
