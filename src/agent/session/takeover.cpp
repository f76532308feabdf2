#include "agent/session/takeover.hpp"

namespace glovebox::agent {
namespace {

constexpr std::size_t kMaxWaitingInputs = 1000;

bool is_move(const Json& input) {
  return member(input, "action") == "move";
}

}  // namespace

Takeover::Takeover(const Executor& executor, Screen* screen, SessionGuard& guard,
                   std::function<void()> on_yield)
    : executor_(executor), screen_(screen), guard_(guard), on_yield_(std::move(on_yield)) {}

void Takeover::begin() {
  if (screen_ == nullptr) return;
  arrival_.request_stop();
  yield_if_free();
}

void Takeover::end() {
  arrival_ = std::stop_source();
  has_yielded_ = false;
  left_.notify();
}

void Takeover::set_acting(bool is_acting) {
  is_acting_ = is_acting;
  yield_if_free();
}

void Takeover::yield_if_free() {
  if (arrival_.stop_requested() && !is_acting_ && !std::exchange(has_yielded_, true)) on_yield_();
}

void Takeover::give_input(Json input) {
  if (!has_yielded_ || inputs_.size() >= kMaxWaitingInputs) return;
  // Waiting moves are joined. The front one is being sent, so it must stay.
  if (inputs_.size() > 1 && is_move(input) && is_move(inputs_.back())) inputs_.pop_back();
  inputs_.push_back(std::move(input));
  if (inputs_.size() == 1) spawn(executor_, serve_input());
}

Task<> Takeover::serve_input() {
  for (; !inputs_.empty(); inputs_.pop_front()) {
    has_given_input_ = has_given_input_ || !is_move(inputs_.front());
    typed_.add(inputs_.front(), screen_->origin());
    try {
      co_await screen_->give_input(inputs_.front());
    } catch (const Error& problem) {
      // The person sees a navigation or a dialog for themselves. For a hung page, the waiting input is
      // dropped.
      if (problem.code() == ErrorCode::kPageHung) inputs_.resize(1);
    }
  }
  left_.notify();
}

Task<> Takeover::wait_until_away(std::stop_token stop) {
  if (!is_here() && !has_given_input_) co_return;
  const OnExit restored([this, was_acting = is_acting_] { set_acting(was_acting); });
  while (!stop.stop_requested() && (is_here() || has_given_input_)) {
    set_acting(!is_here());
    if (is_here()) {
      co_await left_.wait(kNever, stop);
    } else {
      co_await mask_input();
    }
  }
}

Task<> Takeover::mask_input() {
  const std::vector<TypedText::Run> runs = typed_.take();
  guard_.keep_secret(runs);
  has_given_input_ = false;
  has_news_ = true;
  std::vector<std::string> texts(runs.size());
  std::ranges::transform(runs, texts.begin(), &TypedText::Run::text);
  co_await screen_->end_input(std::move(texts));
}

std::string Takeover::take_news() {
  if (!std::exchange(has_news_, false)) return "";
  return "A person took over the browser, and has handed it back. They may have done part of the task. What "
         "they typed shows as {{typed}}.\n";
}

}  // namespace glovebox::agent
