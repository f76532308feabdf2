#pragma once

#include "agent/browser/toolbox/reporter.hpp"
#include "glovebox/agent/browser/inspector.hpp"

namespace glovebox::agent {

// A PageInspector that asks the page script in each visible frame. All that it returns has its secrets
// masked.
class ScriptInspector final : public PageInspector {
 public:
  ScriptInspector(Page& page, ScriptClient& script, Reporter& reporter, const Guard& guard)
      : page_(page), script_(script), reporter_(reporter), guard_(guard) {}

  Task<PageSummary> summarize(std::stop_token stop) override;
  Task<std::optional<Control>> identify(std::string target, std::string within, std::string use,
                                        std::stop_token stop) override;
  Task<std::vector<Control>> find_alike(Control wanted, std::stop_token stop) override;

 private:
  // The members of this name in all frames' replies, joined and masked.
  Task<Json> gather(std::string function, Json request, std::string name, std::stop_token stop);

  Page& page_;
  ScriptClient& script_;
  Reporter& reporter_;
  const Guard& guard_;
};

}  // namespace glovebox::agent
