#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "glovebox/agent/engine/conversation.hpp"
#include "glovebox/net/process.hpp"

namespace glovebox::agent {

// What one process of a CLI gets. The folder is its own, and is removed after it.
struct CliHome {
  std::filesystem::path folder;
  std::string model_url;  // on loopback, with no path
  std::string token;      // for that server, and worth nothing after the process

  std::filesystem::path write(const std::string& name, std::string_view text) const;  // NOLINT(*-nodiscard)
};

// What is particular to a program that runs a turn's loop. It speaks in lines of JSON on its input and
// output, and starts from the history as it is now. One object serves one process.
class Cli {
 public:
  struct Answer {
    std::vector<Json> lines;
    std::optional<std::string> last_words;  // set if its turn is over, with what it said of that
  };

  virtual ~Cli() = default;

  [[nodiscard]] virtual std::string_view name() const = 0;
  // Its arguments and its environment.
  virtual net::ProcessOptions prepare(const CliHome& home) = 0;
  virtual std::vector<Json> first_lines() = 0;
  // Runs a tool, if the line asks for one.
  virtual Task<Answer> hear(Json line) = 0;

  [[nodiscard]] virtual std::string_view model_path() const = 0;
  // Its model call in the Messages API, and the whole reply as a stream of the API that it speaks.
  virtual Json translate_request(Json request) = 0;
  virtual std::string reply_stream(const ModelReply& reply) = 0;
};

// Runs one process, until the turn has an outcome or is stopped, or the history has changed beneath it. Its
// model calls go through the conversation and the door. It is given only whole replies, so that no action
// runs on half of one. Throws engine_unavailable if it ends early.
Task<> run_cli(Conversation& conversation, std::unique_ptr<Cli> cli, std::filesystem::path program);

}  // namespace glovebox::agent
