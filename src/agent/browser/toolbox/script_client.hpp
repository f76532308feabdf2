#pragma once

#include <deque>
#include <map>

#include "agent/browser/page.hpp"
#include "agent/browser/toolbox/outline.hpp"
#include "agent/browser/toolbox/password_mask.hpp"
#include "glovebox/agent/browser/guard.hpp"

namespace glovebox::agent {

// The most characters in a tool's result.
inline constexpr std::size_t kResultBudget = 12'000;

// Speaks to the page script, and joins what it says in each frame into one page.
class ScriptClient {
 public:
  struct Match {
    FrameId frame;
    std::string description;
    bool is_in_enclosed_frame = false;  // what `within` names lies around its frame
  };
  struct Visit {
    FrameId frame;
    Json reply;
    bool is_enclosed = false;  // what `within` names lies around it
  };

  ScriptClient(Page& page, const Guard& guard) : page_(page), guard_(guard) {}

  [[nodiscard]] FrameId main_frame() const { return page_.frames().front().id; }
  Task<Json> call(FrameId frame, std::string function, Json argument, std::stop_token stop);
  Task<std::vector<Visit>> call_visible_frames(std::string function, Json argument, std::stop_token stop);
  // The same for the frames that the request's `within` may lie in or around.
  Task<std::vector<Visit>> call_frames_within(std::string function, Json request, std::stop_token stop);

  // The request may have `target`, `find` and `settle`.
  Task<Listing> list(FrameId frame, Json request, std::string cursor, std::stop_token stop);
  // Makes a listing of one frame's lines, and of the frames in them.
  Task<Listing> complete(Json lines, Json request, std::string cursor, std::stop_token stop);

  // The best matches in all frames for `target`, perhaps with `within`, `controlsOnly` and a `use`: click,
  // fill, check, upload or any.
  Task<std::vector<Match>> search(Json request, std::stop_token stop);
  // The frame whose script can resolve the request's `target`, `within` and `use`. If the whole frame lies
  // in what `within` names, that is taken out of the request.
  Task<FrameId> frame_of(Json& request, std::stop_token stop);
  // A point in a frame, as a point in the tab. Refuses one that the frames around it cover.
  Task<Point> to_viewport(FrameId frame, Point point, std::stop_token stop);

  // A line for each field of a batch that no longer holds what it was given.
  Task<std::string> undone_fields(std::string batch, std::stop_token stop);
  Task<bool> shows_text(std::string text, bool with_drafts, std::stop_token stop);
  Task<std::string> visible_text(std::stop_token stop);
  // The first `limit` characters or more, if there are that many.
  Task<std::string> markdown(FrameId frame, Json request, std::size_t limit, std::stop_token stop);

  // Lines that the script has sent beside its answers: on notices that are gone, and on what it left out.
  std::string take_remarks();
  // The same for structured content, which the reporter does not mask.
  std::string take_masked_remarks();
  // What the last listings saw change in classes and styles, which may show in no line.
  std::string take_restyling() { return std::exchange(restyling_, ""); }

  [[nodiscard]] const Guard& guard() const { return guard_; }
  [[nodiscard]] const PasswordMask& passwords() const { return passwords_; }
  [[nodiscard]] std::int64_t next_ref() const { return next_ref_; }
  void skip_refs_below(std::int64_t ref) { next_ref_ = std::max(next_ref_, ref); }

 private:
  struct RefRange {
    std::int64_t first = 0;
    std::int64_t end = 0;
    FrameId frame;
  };

  void take_note_of(const FrameId& frame, const Json& reply);
  [[nodiscard]] FrameId frame_of_ref(std::int64_t ref) const;
  Task<std::vector<Visit>> call_frames_from(FrameId first, std::string function, Json argument,
                                            std::stop_token stop);
  Task<Json> call_child(FrameId frame, std::string function, Json argument, std::stop_token stop);

  Page& page_;
  const Guard& guard_;
  std::int64_t next_ref_ = 1;
  std::deque<RefRange> ref_ranges_;
  // A distant adapter asks the child frames too, and sends their replies with the last call's.
  std::map<FrameId, Json> replies_ahead_;
  PasswordMask passwords_;
  std::vector<std::string> remarks_;
  std::string restyling_;
};

}  // namespace glovebox::agent
