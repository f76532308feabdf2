#include <fcntl.h>
#include <fmt/format.h>

#include <boost/asio/this_coro.hpp>

#include "commands.hpp"
#include "glovebox/base/ids.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/protocol/mcp.hpp"
#include "terminal.hpp"
#include "turn_watcher.hpp"

namespace glovebox::cli {
namespace {

// The exit statuses of timeout(1).
constexpr int kTimedOut = 124;
constexpr int kDidNotRun = 125;

using PageJob = Task<> (*)(Client& client, std::string session_id, const Options& options);

Task<std::string> new_session(Client& client, const Options& options) {
  const Json session = co_await client.ask("POST", "/api/sessions", options.browser_fields);
  co_return string_member(session, "session_id");
}

void refuse_browser_fields(const Options& options, std::string_view cure) {
  if (options.browser_fields.empty()) return;
  const std::string flag = replace_all(options.browser_fields.begin().key(), "_", "-");
  throw invalid_request(fmt::format("--{} is fixed when a session is made. {}", flag, cure));
}

Task<mcp::ToolResult> call_tool(Client& client, std::string session_id, std::string name, Json arguments) {
  const Json session = co_await client.get(session_path(session_id));
  const Executor executor = co_await boost::asio::this_coro::executor;
  TurnWatcher watcher(executor, client);
  watcher.follow_tool_call(session_id, integer_member(session, "last_event_id"), name);
  const Json answer = co_await client.ask("POST", session_path(session_id) + "/tools/" + percent_encode(name),
                                          std::move(arguments));
  const mcp::ToolResult result = mcp::ToolResult::from_json(answer);
  if (watcher.was_interrupted()) throw Error(ErrorCode::kCancelled, result.text());
  co_return result;
}

Task<mcp::ToolResult> require_tool(Client& client, std::string session_id, std::string name, Json arguments) {
  const mcp::ToolResult result =
      co_await call_tool(client, std::move(session_id), std::move(name), std::move(arguments));
  if (result.is_error) throw Error(ErrorCode::kStepFailed, result.text());
  co_return result;
}

// One word is a script. Several are a program and its arguments, each taken as it is.
std::string to_script(const std::vector<std::string>& words) {
  if (words.size() == 1) return words.front();
  std::vector<std::string> quoted;
  for (const std::string& word : words) {
    const bool is_plain = !word.empty() && std::ranges::all_of(word, [](unsigned char byte) {
      return std::isalnum(byte) != 0 || byte == '-' || byte == '.' || byte == '/' || byte == '_';
    });
    quoted.push_back(is_plain ? word : "'" + replace_all(word, "'", "'\\''") + "'");
  }
  return fmt::format("{}", fmt::join(quoted, " "));
}

// Runs the job in the session that is asked for, or else in a new one that is deleted afterwards.
Task<int> on_page(Client& client, const Options& options, PageJob job) {
  const bool is_own = !options.go_on && options.session_id.empty();
  if (is_own && options.words.empty())
    throw invalid_request("Give a URL, or --continue for the page that is open.");
  std::string session_id;
  if (is_own) {
    session_id = co_await new_session(client, options);
  } else {
    refuse_browser_fields(options, "Leave it out, or --continue and --session.");
    session_id = session_to_continue(client, options);
  }
  std::exception_ptr failure;
  try {
    if (!options.words.empty()) {
      Json arguments = {{"url", options.words.front()}};
      co_await require_tool(client, session_id, "browser_navigate", std::move(arguments));
    }
    co_await job(client, session_id, options);
  } catch (const Error&) {
    failure = std::current_exception();
  }
  if (is_own) co_await client.ask("DELETE", session_path(session_id), Json());
  if (failure) std::rethrow_exception(failure);
  co_return 0;
}

Task<> take_screenshot(Client& client, std::string session_id, const Options& options) {
  Json arguments = options.fields;
  arguments["tall"] = true;
  const mcp::ToolResult result =
      co_await require_tool(client, session_id, "browser_screenshot", std::move(arguments));
  const std::string file = options.output_file.empty() ? "screenshot.jpg" : options.output_file;
  const std::string picture = from_base64(string_member(result.content.back(), "data"));
  write_all(open_file(file, O_WRONLY | O_CREAT | O_TRUNC, 0666), picture);
  remark(fmt::format("{} Saved it as {} (JPEG, {} bytes).", result.text(), file, picture.size()));
}

Task<> print_pdf(Client& client, std::string session_id, const Options& options) {
  const std::string path = new_id("page") + ".pdf";
  Json arguments = {{"path", path}};
  co_await require_tool(client, session_id, "browser_pdf", std::move(arguments));
  const std::string file = options.output_file.empty() ? "page.pdf" : options.output_file;
  const std::int64_t size = co_await download(client, session_id, path, file);
  remark(fmt::format("Saved {} ({} bytes).", file, size));
}

Task<> print_markdown(Client& client, std::string session_id, const Options& options) {
  std::int64_t shown = 0;
  for (Json arguments = options.fields; !arguments.is_null();) {
    const mcp::ToolResult result = co_await require_tool(client, session_id, "browser_read", arguments);
    const std::string text = result.text();
    std::string markdown;
    std::string_view cursor;
    for (const std::string_view line : split(text, '\n')) {
      if (line.starts_with('>')) markdown.append(line.substr(std::min<std::size_t>(line.size(), 2))) += '\n';
      if (line.starts_with("(more: ")) cursor = split(line, '"').at(1);
    }
    // A cursor counts characters, so it shows whether the last line was cut short.
    const auto next = parse_count(cursor);
    shown += std::ranges::count_if(markdown, [](unsigned char byte) { return (byte & 0xC0) != 0x80; });
    if (next && shown == *next + 1) markdown.pop_back();
    shown = next.value_or(0);
    print(markdown);
    arguments["cursor"] = cursor;
    if (cursor.empty()) arguments = nullptr;
  }
}

}  // namespace

Json read_arguments(const std::vector<std::string>& words) {
  if (words.size() == 2 && trim(words[1]).starts_with('{')) return parse_json(words[1]);
  Json arguments = Json::object();
  for (auto word = words.begin() + 1; word != words.end(); ++word) {
    const auto equals = word->find('=');
    if (equals == std::string::npos || equals == 0)
      throw invalid_request(quote(*word) +
                            " is no argument. Write NAME=TEXT, NAME:=JSON, or one JSON object.");
    const std::string value = word->substr(equals + 1);
    const bool is_json = (*word)[equals - 1] == ':';
    arguments[word->substr(0, equals - (is_json ? 1 : 0))] = is_json ? parse_json(value) : Json(value);
  }
  return arguments;
}

std::string session_to_continue(const Client& client, const Options& options) {
  std::string session_id = options.session_id.empty() ? client.last_session() : options.session_id;
  if (session_id.empty())
    throw invalid_request("There is no session to go on with. Name one with --session.");
  return session_id;
}

Task<std::string> working_session(Client& client, const Options& options) {
  if (!options.fresh) refuse_browser_fields(options, "Add --new.");
  if (!options.session_id.empty()) co_return options.session_id;
  if (const std::string last = client.last_session(); !last.empty() && !options.fresh) {
    try {
      co_await client.get(session_path(last));
      co_return last;
    } catch (const Error& problem) {
      if (problem.code() != ErrorCode::kNotFound) throw;
      remark("The last session is gone, so this is a new one.", Tone::kFaint);
    }
  }
  const std::string session_id = co_await new_session(client, options);
  client.remember_session(session_id);
  co_return session_id;
}

Task<int> call_any_tool(Client& client, const Options& options) {
  Json arguments = read_arguments(options.words);
  const std::string session_id = co_await working_session(client, options);
  const mcp::ToolResult result =
      co_await call_tool(client, session_id, options.words.front(), std::move(arguments));
  if (options.json) {
    print_json(result.to_json());
  } else if (result.is_error) {
    remark(result.text(), Tone::kBad);
  } else {
    print(result.text() + "\n");
  }
  co_return result.is_error ? kFailed : 0;
}

Task<int> execute(Client& client, const Options& options) {
  Json arguments = options.fields;
  arguments["command"] = to_script(options.words);
  const std::string session_id = co_await working_session(client, options);
  const mcp::ToolResult result = co_await call_tool(client, session_id, "run_command", std::move(arguments));
  const Json& facts = result.structured;
  const bool has_exited = member(facts, "exit_code").is_number();
  if (options.json) {
    print_json(result.to_json());
  } else {
    print(string_member(facts, "stdout"));
    print_error_text(string_member(facts, "stderr"));
    const std::string text = result.text();
    if (!has_exited) remark(facts.is_null() ? text : text.substr(0, text.find('\n')), Tone::kBad);
    for (const Json& note : member(facts, "notes")) remark(note.get<std::string>(), Tone::kBad);
    if (member(facts, "stdout_truncated") == true || member(facts, "stderr_truncated") == true)
      remark("The output was cut at 64 KiB. Send it to a file, and use `glovebox cp`.", Tone::kBad);
  }
  if (member(facts, "timed_out") == true) co_return kTimedOut;
  if (member(facts, "signal").is_number()) co_return 128 + static_cast<int>(integer_member(facts, "signal"));
  const auto code = static_cast<int>(integer_member(facts, "exit_code"));
  co_return code == 0 && result.is_error ? kDidNotRun : code;
}

Task<int> save_screenshot(Client& client, const Options& options) {
  return on_page(client, options, take_screenshot);
}

Task<int> save_pdf(Client& client, const Options& options) {
  return on_page(client, options, print_pdf);
}

Task<int> read_page(Client& client, const Options& options) {
  return on_page(client, options, print_markdown);
}

}  // namespace glovebox::cli
