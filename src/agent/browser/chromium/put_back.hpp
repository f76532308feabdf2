#pragma once

#include "agent/browser/chromium/chromium_page.hpp"
#include "agent/browser/toolbox/toolbox.hpp"

namespace glovebox::agent {

// Puts a tab's drafts (web/page/drafts) back into its page, which is the current one and has just been
// loaded. Values go in by the fill action, and each is read back once all are in. Returns what did not come
// back.
Task<std::vector<Loss>> put_fields_back(ChromiumPage& page, Toolbox& tools, const Json& drafts,
                                        Deadline deadline);
// The same for the focus and the scroll positions.
Task<std::vector<Loss>> put_views_back(ChromiumPage& page, Toolbox& tools, const Json& drafts);

// For drafts that have no page to go into.
std::vector<Loss> lose_fields(const std::string& tab, const Json& drafts, const std::string& why);
// As in Loss::field.
std::string name_of_field(const Json& field);

}  // namespace glovebox::agent
