#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "glovebox/base/json.hpp"

// What the Claude Code CLI is started with. No I/O.
namespace glovebox::agent {

// The session's history in the CLI's own forms.
struct CliStart {
  std::string transcript;  // empty for a session with no past
  Json first_message;      // a line for its input
};

// The journal is the one record of a session, so the CLI's transcript is made from it at each start. The
// messages must end with the user's words.
CliStart cli_start_for(const Json& messages, const std::string& model);

std::vector<std::string> cli_arguments(const std::string& model, const std::filesystem::path& prompt_file,
                                       const std::filesystem::path& transcript_file);
std::vector<std::string> cli_environment(const std::string& model_url, const std::string& token);

}  // namespace glovebox::agent
