#pragma once

#include <string>

#include "glovebox/base/async.hpp"
#include "glovebox/base/json.hpp"

namespace glovebox::agent {

// The argument with which glovebox-agent becomes the child process that checks an answer.
inline constexpr std::string_view kCheckOutputArgument = "check-output";

// The last JSON value in a reply, which may stand in a code fence or amid words. Throws invalid_request.
Json json_in_reply(std::string_view text);

// What is wrong with the value, a line each; empty if nothing is. The library can crash or hang, so it runs
// in a child process. Throws invalid_output if that gives no verdict.
Task<std::string> find_schema_mistakes(Json schema, Json value, std::stop_token stop);

// The child: it reads [schema, value] from its input, and prints those lines.
int check_output_main();

}  // namespace glovebox::agent
