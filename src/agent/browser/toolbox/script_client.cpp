#include "agent/browser/toolbox/script_client.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "glovebox/agent/browser/refs.hpp"
#include "glovebox/base/text.hpp"

namespace glovebox::agent {
namespace {

constexpr std::size_t kMaxRefRanges = 2000;
constexpr std::size_t kMaxCandidates = 10;
constexpr std::size_t kMaxFramesVisited = 50;
constexpr std::size_t kMaxLinesJoined = 5000;
constexpr std::size_t kMaxRemarksBytes = 2500;

// The flags of a line, as web/page/tools/snapshot.js sets them.
constexpr int kLineOnScreen = 1;
constexpr int kLineOnTop = 2;
constexpr int kLineIsGap = 4;

// A cursor has a part for each frame on the way to its line.
std::pair<std::string, std::string> split_cursor(const std::string& cursor) {
  const auto dot = cursor.find('.');
  return {cursor.substr(0, dot), dot == std::string::npos ? "" : cursor.substr(dot + 1)};
}

Line to_line(const Json& row, const std::string& document) {
  const int flags = row.at(3);
  return {.key = document + "-" + row.at(0).get<std::string>(),
          .depth = row.at(1),
          .text = row.at(2),
          .on_screen = (flags & kLineOnScreen) != 0,
          .on_top = (flags & kLineOnTop) != 0,
          .is_gap = (flags & kLineIsGap) != 0};
}

void add_frame_lines(Listing& listing, const Line& owner, Listing inner) {
  if (!listing.bot_check) listing.bot_check = inner.bot_check;
  for (Line& line : inner.lines) {
    line.key = owner.key + "." + line.key;
    if (!line.row.empty()) line.row = owner.key + "." + line.row;
    line.depth += owner.depth + 1;
    line.on_screen = line.on_screen && owner.on_screen;
    line.on_top = owner.on_top;
    listing.lines.push_back(std::move(line));
  }
  for (const std::string& key : inner.elsewhere) listing.elsewhere.push_back(owner.key + "." + key);
}

}  // namespace

Task<Json> ScriptClient::call(FrameId frame, std::string function, Json argument, std::stop_token stop) {
  // The script takes back any refs from `unheard` on: their reply was lost, so others may have them now.
  std::map<FrameId, std::int64_t> unheard;
  for (const Frame& known : page_.frames()) unheard[known.id] = 0;
  for (const RefRange& range : ref_ranges_) {
    if (const auto found = unheard.find(range.frame); found != unheard.end()) found->second = range.end;
  }
  argument["refs"] = {{"next", next_ref_}, {"unheard", unheard[frame]}, {"unheardIn", unheard}};
  replies_ahead_.clear();
  if (guard_.secrets_version() != 0) argument["secretsVersion"] = guard_.secrets_version();
  Json reply = co_await page_.call(frame, function, argument, stop);
  // A frame is told only the secrets that its site may have.
  if (const std::string origin = string_member(reply, "wantsSecretsOf"); !origin.empty()) {
    Json known = Json::array();
    for (const auto& [name, value] : guard_.secrets_for(origin))
      known.push_back({{"name", name}, {"value", value}});
    argument["secrets"] = {{"origin", origin}, {"known", std::move(known)}};
    reply = co_await page_.call(frame, function, argument, stop);
    if (reply.contains("wantsSecretsOf"))
      throw Error(ErrorCode::kPageChanged, "The page changed meanwhile. Take a new snapshot.");
  }
  take_note_of(frame, reply);
  for (const Json& inner : member(reply, "inner")) {
    take_note_of(inner.at("frame"), inner.at("reply"));
    replies_ahead_[inner.at("frame")] = inner.at("reply");
  }
  if (reply.contains("refusal")) throw Error(ErrorCode::kRefused, string_member(reply, "refusal"));
  co_return reply;
}

void ScriptClient::take_note_of(const FrameId& frame, const Json& reply) {
  if (const std::int64_t next = integer_member(reply, "nextRef"); next > next_ref_) {
    ref_ranges_.push_back({std::exchange(next_ref_, next), next, frame});
    if (ref_ranges_.size() > kMaxRefRanges) ref_ranges_.pop_front();
  }
  for (const Json& name : member(reply, "passwordNames")) passwords_.add_field(name);
  const Json& answer = member(reply, "listing").is_object() ? member(reply, "listing") : reply;
  for (const Json& remark : member(answer, "remarks")) {
    if (remark.is_string() && std::ranges::find(remarks_, remark.get<std::string>()) == remarks_.end())
      add_news(remarks_, remark.get<std::string>());
  }
  if (restyling_.empty()) restyling_ = string_member(answer, "restyling");
}

std::string ScriptClient::take_masked_remarks() {
  return passwords_.apply(std::string(trim(take_remarks())));
}

std::string ScriptClient::take_remarks() {
  std::string text;
  for (const std::string& remark : std::exchange(remarks_, {})) {
    if (text.size() + remark.size() > kMaxRemarksBytes) return text + "(and more of the kind)\n";
    text += remark + "\n";
  }
  return text;
}

// Null for a frame that is hung or between documents: that must not hide the rest of the page.
Task<Json> ScriptClient::call_child(FrameId frame, std::string function, Json argument,
                                    std::stop_token stop) {
  if (auto ahead = replies_ahead_.extract(frame)) co_return std::move(ahead.mapped());
  try {
    co_return co_await call(std::move(frame), std::move(function), std::move(argument), std::move(stop));
  } catch (const Error& problem) {
    if (problem.code() != ErrorCode::kPageHung && problem.code() != ErrorCode::kPageChanged) throw;
  }
  co_return Json();
}

Task<std::vector<ScriptClient::Visit>> ScriptClient::call_visible_frames(std::string function, Json argument,
                                                                         std::stop_token stop) {
  return call_frames_from(main_frame(), std::move(function), std::move(argument), std::move(stop));
}

Task<std::vector<ScriptClient::Visit>> ScriptClient::call_frames_from(FrameId first, std::string function,
                                                                      Json argument, std::stop_token stop) {
  std::vector<Visit> visits(1);
  visits[0].frame = std::move(first);
  visits[0].reply = co_await call(visits[0].frame, function, argument, stop);
  for (std::size_t at = 0; at < visits.size(); ++at) {
    const Json children = member(visits[at].reply, "frames");
    for (const Json& child : children) {
      if (visits.size() == kMaxFramesVisited) break;
      Visit visit{.frame = child};
      visit.reply = co_await call_child(visit.frame, function, argument, stop);
      visits.push_back(std::move(visit));
    }
  }
  co_return visits;
}

Task<Listing> ScriptClient::list(FrameId frame, Json request, std::string cursor, std::stop_token stop) {
  request["from"] = split_cursor(cursor).first;
  Json lines = co_await call(std::move(frame), "list", request, stop);
  co_return co_await complete(std::move(lines), std::move(request), std::move(cursor), std::move(stop));
}

Task<Listing> ScriptClient::complete(Json lines, Json request, std::string cursor, std::stop_token stop) {
  Listing listing{string_member(lines, "document"), string_member(lines, "url"),
                  string_member(lines, "title")};
  if (const Json& check = member(lines, "botCheck"); check.is_object())
    listing.bot_check = BotCheck{string_member(check, "maker"), member(check, "isWholePage") == true};
  for (const Json& id : member(lines, "elsewhere")) {
    listing.elsewhere.push_back(listing.document + "-" + id.get<std::string>());
  }
  request.erase("target");
  request.erase("within");
  std::map<std::string, std::string> row_titles;
  for (const Json& ids : member(lines, "rows")) {
    for (const Json& id : ids)
      row_titles[id.get<std::string>()] = listing.document + "-" + ids.at(0).get<std::string>();
  }
  for (const Json& row : member(lines, "lines")) {
    Line line = to_line(row, listing.document);
    line.row = row_titles[row.at(0).get<std::string>()];
    const bool is_frame = row.size() > 4;
    line.is_gap = line.is_gap || (is_frame && listing.lines.size() > kMaxLinesJoined);
    listing.lines.push_back(line);
    if (!is_frame || line.is_gap) continue;

    const auto [here, below] = split_cursor(cursor);
    const std::string inner_cursor = here == line.key ? below : "";
    request["from"] = split_cursor(inner_cursor).first;
    // The frame that was acted in has settled already, and its children need not.
    request.erase("settle");
    const FrameId child = row[4];
    Json inner_lines = co_await call_child(child, "list", request, stop);
    if (inner_lines.is_null()) listing.lines.back().text += " (not responding)";
    Listing inner = co_await complete(std::move(inner_lines), request, inner_cursor, stop);
    if (inner.lines.empty() && request.contains("find")) listing.lines.pop_back();
    add_frame_lines(listing, line, std::move(inner));
  }
  co_return listing;
}

Task<std::vector<ScriptClient::Visit>> ScriptClient::call_frames_within(std::string function, Json request,
                                                                        std::stop_token stop) {
  const auto scope_ref = ref_number(string_member(request, "within"));
  const FrameId first = scope_ref ? frame_of_ref(*scope_ref) : main_frame();
  std::vector<Visit> visits = co_await call_frames_from(first, function, request, stop);
  // A frame cannot see what is around it, so those that `within` encloses are searched whole.
  const std::size_t scoped = visits.size();
  request.erase("within");
  for (std::size_t at = 0; at < scoped; ++at) {
    const Json enclosed = member(visits[at].reply, "enclosedFrames");
    for (const Json& frame : enclosed) {
      if (visits.size() >= kMaxFramesVisited) break;
      const FrameId id = frame;
      const std::vector<Visit> inner = co_await call_frames_from(id, function, request, stop);
      visits.insert(visits.end(), inner.begin(), inner.end());
    }
  }
  for (std::size_t at = scoped; at < visits.size(); ++at) visits[at].is_enclosed = true;
  co_return visits;
}

Task<std::vector<ScriptClient::Match>> ScriptClient::search(Json request, std::stop_token stop) {
  const std::vector<Visit> visits = co_await call_frames_within("search", std::move(request), stop);
  std::vector<Match> matches;
  std::int64_t best = 0;
  for (const Visit& visit : visits) {
    const std::int64_t score = integer_member(visit.reply, "score");
    if (score < best) continue;
    if (std::exchange(best, score) < score) matches.clear();
    for (const Json& match : member(visit.reply, "matches"))
      matches.push_back({visit.frame, match, visit.is_enclosed});
  }
  co_return matches;
}

FrameId ScriptClient::frame_of_ref(std::int64_t ref) const {
  const std::vector<Frame> frames = page_.frames();
  const auto range = std::ranges::upper_bound(ref_ranges_, ref, {}, &RefRange::end);
  if (range == ref_ranges_.end() || range->first > ref) return frames.front().id;
  if (std::ranges::find(frames, range->frame, &Frame::id) != frames.end()) return range->frame;
  throw Error(ErrorCode::kRefused,
              fmt::format("e{} belongs to another tab, or to a frame that is gone. Take a new "
                          "snapshot, or select its tab with browser_tabs.",
                          ref));
}

Task<FrameId> ScriptClient::frame_of(Json& request, std::stop_token stop) {
  const std::vector<Frame> frames = page_.frames();
  const std::string target = string_member(request, "target");
  if (const auto ref = ref_number(target)) co_return frame_of_ref(*ref);
  if (frames.size() == 1) co_return frames.front().id;
  Json wanted = {{"target", target}, {"use", request.value("use", "any")}};
  if (request.contains("within")) wanted["within"] = request["within"];
  const std::vector<Match> matches = co_await search(std::move(wanted), std::move(stop));
  if (matches.empty()) {
    const auto scope_ref = ref_number(string_member(request, "within"));
    co_return scope_ref ? frame_of_ref(*scope_ref) : frames.front().id;
  }
  if (matches.size() == 1) {
    if (matches.front().is_in_enclosed_frame) request.erase("within");
    co_return matches.front().frame;
  }
  std::string message = fmt::format("{} matches several things. Use the ref of one:", quote(target));
  for (std::size_t at = 0; at < std::min(matches.size(), kMaxCandidates); ++at) {
    message += "\n" + matches[at].description + (matches[at].frame == frames.front().id ? "" : " in a frame");
  }
  throw Error(ErrorCode::kRefused, message);
}

Task<Point> ScriptClient::to_viewport(FrameId frame, Point point, std::stop_token stop) {
  const std::vector<Frame> frames = page_.frames();
  while (frame != frames.front().id) {
    const auto inner = std::ranges::find(frames, frame, &Frame::id);
    if (inner == frames.end())
      throw Error(ErrorCode::kRefused, "The target's frame is gone. Take a new snapshot.");
    Json request = {{"frame", frame}, {"x", point.x}, {"y", point.y}};
    frame = inner->parent;
    const Json outer = co_await call(frame, "pointInFrame", std::move(request), stop);
    point = {outer.at("x"), outer.at("y")};
  }
  co_return point;
}

Task<std::string> ScriptClient::undone_fields(std::string batch, std::stop_token stop) {
  Json request = {{"batch", batch}};
  std::string lines;
  try {
    const std::vector<Visit> visits = co_await call_visible_frames("undoneFields", std::move(request), stop);
    for (const Visit& visit : visits) lines += string_member(visit.reply, "lines");
  } catch (const Error& problem) {
    if (problem.code() != ErrorCode::kPageChanged && problem.code() != ErrorCode::kDialogOpen) throw;
  }
  co_return std::string(trim(lines));
}

Task<bool> ScriptClient::shows_text(std::string text, bool with_drafts, std::stop_token stop) {
  Json request = {{"text", text}, {"withDrafts", with_drafts}};
  const std::vector<Visit> visits = co_await call_visible_frames("showsText", std::move(request), stop);
  co_return std::ranges::any_of(visits,
                                [](const Visit& visit) { return member(visit.reply, "found") == true; });
}

Task<std::string> ScriptClient::visible_text(std::stop_token stop) {
  const std::vector<Visit> visits = co_await call_visible_frames("plainText", Json::object(), stop);
  std::string text;
  for (const Visit& visit : visits) text += string_member(visit.reply, "text") + "\n\n";
  co_return text;
}

Task<std::string> ScriptClient::markdown(FrameId frame, Json request, std::size_t limit,
                                         std::stop_token stop) {
  request["limit"] = limit;
  Json reply;
  if (request.contains("inner")) {
    reply = co_await call_child(std::move(frame), "read", request, stop);
  } else {
    reply = co_await call(std::move(frame), "read", request, stop);
  }
  const Json inner_request = {{"inner", true}};
  std::string text;
  for (const Json& part : member(reply, "parts")) {
    if (part.is_string()) {
      text += part.get<std::string>();
    } else if (count_characters(text) <= limit) {
      const std::string inner = co_await markdown(string_member(part, "frame"), inner_request, limit, stop);
      text += "\n\n" + inner + "\n\n";
    }
  }
  co_return std::string(trim(text));
}

}  // namespace glovebox::agent
