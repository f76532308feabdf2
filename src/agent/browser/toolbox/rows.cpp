#include "agent/browser/toolbox/rows.hpp"

namespace glovebox::agent {
namespace {

constexpr std::size_t kMaxFramesWithRows = 50;

Row masked_row(Toolbox& box, const Json& cells) {
  Row row;
  for (const Json& cell : cells)
    row.push_back(box.script().passwords().apply(box.guard().mask().in_text(cell.get<std::string>())));
  return row;
}

Rows rows_in(Toolbox& box, const Json& reply) {
  Rows rows{.next_cursor = string_member(reply, "next")};
  if (member(reply, "header").is_array()) rows.header = masked_row(box, reply.at("header"));
  for (const Json& row : reply.at("rows"))
    rows.body.push_back({masked_row(box, row.at("cells")), string_member(row, "cursor")});
  return rows;
}

}  // namespace

Task<Rows> read_rows(Toolbox& box, FrameId frame, Json request, std::stop_token stop) {
  std::vector<FrameId> frames{std::move(frame)};
  Json reply;
  // A list, such as a menu, is on most pages, so a table in a frame comes before it.
  for (int round = 0; round < 2; ++round) {
    const bool or_list = round > 0;
    request["orList"] = or_list;
    for (std::size_t at = 0; at < frames.size() && at < kMaxFramesWithRows; ++at) {
      reply = co_await box.script().call(frames[at], "rows", request, stop);
      if (reply.contains("rows")) co_return rows_in(box, reply);
      if (or_list) continue;
      for (const Json& child : member(reply, "frames")) frames.push_back(child);
    }
  }
  throw Error(ErrorCode::kRefused,
              "No table, grid or repeated list shows there. Give a target in one, or leave out the format.");
}

}  // namespace glovebox::agent
