#pragma once

#include "agent/browser/tools/reporter.hpp"
#include "glovebox/agent/browser/survey.hpp"

namespace glovebox::agent {

class PageSurveyor final : public Surveyor {
 public:
  PageSurveyor(Page& page, ScriptClient& script, Reporter& reporter, const Guard& guard)
      : page_(page), script_(script), reporter_(reporter), guard_(guard) {}

  Task<PageSurvey> survey(std::stop_token stop) override;
  Task<std::optional<Control>> identify(std::string target, std::string use, std::stop_token stop) override;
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
