#pragma once

#include <string>
#include <vector>

#include "client.hpp"

// The commands that talk to a gateway. Each returns its exit status.
namespace glovebox::cli {

inline constexpr int kFailed = 1;
inline constexpr int kRefused = 2;  // bad arguments, or the gateway refused the request or did not answer
inline constexpr int kLimitReached = 3;
inline constexpr int kCancelled = 130;

// What the user typed, once it has been parsed. The gateway checks the values.
struct Options {
  std::vector<std::string> words;
  Json fields = Json::object();          // for the request's body
  Json browser_fields = Json::object();  // for a session that the command makes
  std::string session_id;
  std::string output_file;
  bool go_on = false;
  bool fresh = false;
  bool json = false;
  bool detaches = false;
};

// Throws an Error for a refusal, which main() prints.
using Command = Task<int> (*)(Client& client, const Options& options);

Task<int> run_intent(Client& client, const Options& options);

Task<int> call_any_tool(Client& client, const Options& options);
Task<int> execute(Client& client, const Options& options);
Task<int> save_screenshot(Client& client, const Options& options);
Task<int> save_pdf(Client& client, const Options& options);
Task<int> read_page(Client& client, const Options& options);
Task<int> copy_files(Client& client, const Options& options);

Task<int> log_in(Executor executor, const Options& options);
Task<int> show_status(Client& client, const Options& options);
Task<int> list_sessions(Client& client, const Options& options);
Task<int> delete_sessions(Client& client, const Options& options);
Task<int> list_keys(Client& client, const Options& options);
Task<int> create_key(Client& client, const Options& options);
Task<int> rotate_key(Client& client, const Options& options);
Task<int> revoke_key(Client& client, const Options& options);
Task<int> show_cost(Client& client, const Options& options);

Task<int> list_tasks(Client& client, const Options& options);
Task<int> put_task(Client& client, const Options& options);
Task<int> export_task(Client& client, const Options& options);
Task<int> delete_task(Client& client, const Options& options);
Task<int> run_task(Client& client, const Options& options);
Task<int> list_runs(Client& client, const Options& options);
Task<int> cancel_run(Client& client, const Options& options);
Task<int> answer_approval(Client& client, const Options& options);
Task<int> list_batches(Client& client, const Options& options);
Task<int> start_batch(Client& client, const Options& options);
Task<int> watch_batch(Client& client, const Options& options);
Task<int> retry_batch(Client& client, const Options& options);
Task<int> cancel_batch(Client& client, const Options& options);
Task<int> save_results(Client& client, const Options& options);
Task<int> list_deliveries(Client& client, const Options& options);
Task<int> retry_delivery(Client& client, const Options& options);

// As JSON, or as a table of the columns, which have spaces between them.
int show_list(const Json& list, const Options& options, std::string_view columns);
std::string query_of(const Json& fields);
// What follows the first word: NAME=TEXT and NAME:=JSON, or one JSON object.
Json read_arguments(const std::vector<std::string>& words);

// The session that is named, or else the last one. It makes a new one if that is gone, or with --new.
Task<std::string> working_session(Client& client, const Options& options);
// Throws an Error if there is none.
std::string session_to_continue(const Client& client, const Options& options);
// Returns its size.
Task<std::int64_t> download(Client& client, std::string session_id, std::string path,
                            std::filesystem::path local);

}  // namespace glovebox::cli
