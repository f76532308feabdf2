#pragma once

#include "agent/browser/toolbox/toolbox.hpp"

namespace glovebox::agent {

using Row = std::vector<std::string>;

// A stretch of a table, grid or repeated list, with secrets and passwords masked.
struct Rows {
  struct Entry {
    Row cells;
    std::string cursor;  // goes on after this row
  };

  std::optional<Row> header;
  std::vector<Entry> body;
  std::string next_cursor;  // empty at the end
};

// The request has `limit`, about how many characters to read, and may have `after`, a cursor. With no
// `target` it reads the frame's largest table, or else the first that the frames in it have.
Task<Rows> read_rows(Toolbox& box, FrameId frame, Json request, std::stop_token stop);

}  // namespace glovebox::agent
