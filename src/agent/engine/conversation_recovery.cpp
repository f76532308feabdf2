// What a conversation does when a model call gives nothing that it can use.

#include <fmt/format.h>

#include "glovebox/agent/engine/conversation.hpp"
#include "glovebox/protocol/door.hpp"
#include "user_message.hpp"

namespace glovebox::agent {
namespace {

constexpr int kMaxNudges = 2;

}  // namespace

void Conversation::recover_from(const ModelFailure& failure) {
  const Error& error = failure.error;
  if (turn_.stopped()) throw Error(error);
  switch (failure.remedy) {
    case Remedy::kOtherModel:
      if (!has_fallback()) break;
      ++model_index_;
      nudges_ = 0;
      was_just_mended_ = false;
      turn_.announce_retry(fmt::format("Going on with {}. {}", model().name, error.what()));
      return note_prompt();
    case Remedy::kNoEffort:
      // The effort was chosen for the session's own model.
      if (model_index_ == 0 || model().effort.empty()) break;
      briefing_.models.at(model_index_).effort.clear();
      return turn_.announce_retry(fmt::format("{} is asked with its own effort.", model().name));
    case Remedy::kShorterHistory:
      if (++overflows_ > door::kMaxOverflows) {
        throw Error(
            ErrorCode::kContextFull,
            error.message() + " A shorter history did not help. Send less context, or use a larger model.");
      }
      overflowed_at_ = tokens();
      return turn_.announce_retry("The history was too long for the model, and is being shortened.");
    case Remedy::kNoThinking:
    case Remedy::kNoPictures:
    case Remedy::kFreshHistory:
      if (!mend_history(failure.remedy)) break;
      return turn_.announce_retry("The history is mended, and sent again. " + error.message());
    case Remedy::kNone:
      break;
  }
  throw Error(error);
}

// A refused block stays in the journal, so without this every later turn would fail too. Where the history
// has nothing of the kind that the error names, it is replaced as a whole.
bool Conversation::mend_history(Remedy remedy) {
  const History& history = turn_.history();
  const bool has_culprit = (remedy == Remedy::kNoThinking && history.has_thinking()) ||
                           (remedy == Remedy::kNoPictures && history.has_images());
  if (!has_culprit && history.messages().size() < 2) return false;
  if (std::exchange(was_just_mended_, true) || ++mends_ > door::kMaxMends) return false;
  needs_fresh_history_ = !has_culprit;
  turn_.record(journal::Mend{.drops_pictures = needs_fresh_history_ || remedy == Remedy::kNoPictures});
  return true;
}

// A model that has said nothing says nothing again to the same history.
void Conversation::nudge() {
  if (++nudges_ > kMaxNudges) {
    const Error silence(
        ErrorCode::kModelRejected,
        "The model gave an empty reply three times. Send the intent again, or use another model.");
    return recover_from({silence, false, Remedy::kOtherModel});
  }
  turn_.announce_retry("The model's reply was empty.");
  if (nudges_ == 1)
    turn_.record(user_text("Your reply was empty. Go on with the request, or give your answer."));
}

}  // namespace glovebox::agent
