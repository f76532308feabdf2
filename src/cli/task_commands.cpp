#include <fcntl.h>
#include <fmt/format.h>

#include "commands.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/gateway/config/config.hpp"
#include "terminal.hpp"

namespace glovebox::cli {
namespace {

constexpr int kProgressBarWidth = 30;
constexpr int kMostFailuresInRow = 60;

std::string task_path(const std::string& name) {
  return "/api/tasks/" + percent_encode(name);
}

std::string batch_path(const std::string& batch_id) {
  return "/api/batches/" + percent_encode(batch_id);
}

bool goes_on(const Json& run_or_batch) {
  return member(run_or_batch, "ended_at").is_null();
}

// The work goes on in the gateway, so a restart of that is waited out.
Task<Json> look_again(Client& client, std::string path) {
  for (int failures = 0;; ++failures) {
    try {
      co_return co_await client.get(path + "?wait_s=1");
    } catch (const Error& problem) {
      const bool is_refusal =
          problem.code() == ErrorCode::kUnauthenticated || problem.code() == ErrorCode::kNotFound;
      if (is_refusal || failures == kMostFailuresInRow) throw;
    }
    co_await sleep_for(seconds(1));
  }
}

int exit_status_of(const Json& ended) {
  if (member(ended, "status") == "cancelled") return kCancelled;
  return member(ended, "status") == "completed" ? 0 : kFailed;
}

std::string describe_counts(const Json& counts) {
  std::string text =
      fmt::format("{} of {} completed", integer_member(counts, "completed"), integer_member(counts, "total"));
  for (const char* status : {"failed", "needs_person", "cancelled", "waiting"}) {
    if (const std::int64_t count = integer_member(counts, status); count > 0)
      text += fmt::format(", {} {}", count, status);
  }
  return text;
}

std::string progress_bar(const Json& counts) {
  const std::int64_t total = std::max<std::int64_t>(1, integer_member(counts, "total"));
  const std::int64_t left = integer_member(counts, "queued") + integer_member(counts, "running") +
                            integer_member(counts, "waiting");
  const auto filled = static_cast<std::size_t>((total - left) * kProgressBarWidth / total);
  return fmt::format("[{:-<{}}] {}", std::string(filled, '#'), kProgressBarWidth, describe_counts(counts));
}

// To the file, whose name's ending chooses the format, or else to the output.
Task<> write_results(Client& client, std::string batch_id, const Options& options) {
  const bool as_json = options.output_file.empty() ? options.json : options.output_file.ends_with(".json");
  const auto response = co_await client.send(
      client.prepare("GET", batch_path(batch_id) + (as_json ? "/results" : "/results?format=csv")));
  const Descriptor file = options.output_file.empty()
                              ? Descriptor()
                              : open_file(options.output_file, O_WRONLY | O_CREAT | O_TRUNC, 0666);
  std::string unprinted;
  for (bool is_last = false; !is_last;) {
    const std::string bytes = co_await response->read();
    is_last = bytes.empty();
    if (file.get() >= 0) {
      write_all(file, bytes);
      continue;
    }
    // Up to a comma, so that no character is cut in two.
    unprinted += replace_all(bytes, "\r", "");
    const std::size_t whole = is_last ? unprinted.size() : unprinted.rfind(',') + 1;
    print(replace_all(unprinted.substr(0, whole), kByteOrderMark, ""));
    unprinted.erase(0, whole);
  }
}

Task<int> follow_batch(Client& client, Json batch, const Options& options) {
  const std::string batch_id = string_member(batch, "batch_id");
  if (options.detaches) {
    print(batch_id + "\n");
    co_return 0;
  }
  if (goes_on(batch))
    remark(fmt::format("{0} goes on if you leave. To stop it: glovebox batches cancel {0}", batch_id),
           Tone::kFaint);
  while (goes_on(batch)) {
    show_progress(progress_bar(member(batch, "counts")));
    batch = co_await look_again(client, batch_path(batch_id));
  }
  show_progress("");
  if (!options.output_file.empty()) co_await write_results(client, batch_id, options);
  if (options.json) print_json(batch);
  if (!member(batch, "error").is_null()) remark(string_member(member(batch, "error"), "message"), Tone::kBad);
  remark(fmt::format("{}, ${:.4f}", describe_counts(member(batch, "counts")), batch.value("cost_usd", 0.0)));
  co_return exit_status_of(batch);
}

// NAME=TEXT gives text only where the parameter is text.
Json input_from(const std::vector<std::string>& words, const Json& task) {
  Json input = read_arguments(words);
  for (const auto& given : input.items()) {
    const Json& type = member(member(member(member(task, "parameters"), "properties"), given.key()), "type");
    if (given.value().is_string() && type.is_string() && type != "string" &&
        is_json(given.value().get<std::string>()))
      given.value() = parse_json(given.value().get<std::string>());
  }
  return input;
}

}  // namespace

Task<int> list_tasks(Client& client, const Options& options) {
  const Json list = co_await client.get_all("/api/tasks");
  co_return show_list(list, options, "name version updated_at next_run_at description");
}

Task<int> put_task(Client& client, const Options& options) {
  Json task;
  if (!options.session_id.empty()) {
    const Json body = {{"name", options.words.front()}};
    task = co_await client.ask("POST", session_path(options.session_id) + "/task", body);
  } else {
    if (options.words.size() < 2)
      throw invalid_request("Give the task's JSON file after its name, or --session.");
    task = co_await client.ask("PUT", task_path(options.words.front()),
                               parse_json(gateway::read_text_file(options.words[1])));
  }
  if (options.json) print_json(task);
  remark(fmt::format("{} is at version {}.", options.words.front(), integer_member(task, "version")));
  for (const Json& name : member(task, "missing_secrets"))
    remark("It cannot run until the secret " + to_text(name) + " has a value.", Tone::kBad);
  if (const std::string secret = string_member(member(task, "webhook"), "secret");
      !secret.empty() && !options.json) {
    remark("Its webhook's secret is shown only this once:");
    print(secret + "\n");
  }
  co_return 0;
}

// Without what changes by itself, so that a copy in git changes only with the task.
Task<int> export_task(Client& client, const Options& options) {
  Json task = co_await client.get(task_path(options.words.front()) + query_of(options.fields));
  for (const char* name :
       {"name", "version", "subject", "created_at", "updated_at", "next_run_at", "missing_secrets"})
    task.erase(name);
  print(task.dump(2) + "\n");
  co_return 0;
}

Task<int> delete_task(Client& client, const Options& options) {
  co_await client.ask("DELETE", task_path(options.words.front()), Json());
  remark("Deleted " + options.words.front() + ".");
  co_return 0;
}

Task<int> run_task(Client& client, const Options& options) {
  const std::string path = task_path(options.words.front());
  const Json task = co_await client.get(path);
  const Json body = {{"input", input_from(options.words, task)}};
  Json run = co_await client.ask("POST", path + "/runs", body);
  const std::string run_id = string_member(run, "run_id");
  if (options.detaches) {
    print(run_id + "\n");
    co_return 0;
  }
  for (std::string told; goes_on(run);) {
    const Json& approval = member(run, "approval");
    if (const std::string id = string_member(approval, "approval_id");
        !id.empty() && std::exchange(told, id) != id)
      remark(fmt::format("Waiting for `glovebox approve {}`: {}", id, string_member(approval, "summary")),
             Tone::kAsking);
    run = co_await look_again(client, "/api/runs/" + run_id);
  }
  if (options.json) {
    print_json(run);
  } else if (member(run, "status") == "completed") {
    print((member(run, "output").is_null() ? string_member(run, "text") : to_text(run["output"])) + "\n");
  }
  if (!member(run, "error").is_null()) remark(string_member(member(run, "error"), "message"), Tone::kBad);
  remark(fmt::format("{}, {}", string_member(run, "status"), run_id), Tone::kFaint);
  co_return exit_status_of(run);
}

Task<int> list_runs(Client& client, const Options& options) {
  const Json list = co_await client.get("/api/runs" + query_of(options.fields));
  co_return show_list(list, options, "run_id task version trigger status created_at session_id");
}

Task<int> cancel_run(Client& client, const Options& options) {
  const Json run = co_await client.ask(
      "POST", "/api/runs/" + percent_encode(options.words.front()) + "/cancel", Json::object());
  remark(fmt::format("{} is {}.", options.words.front(), string_member(run, "status")));
  co_return 0;
}

Task<int> answer_approval(Client& client, const Options& options) {
  const Json body = {{"approve", !options.fields.contains("deny")}};
  co_await client.ask("POST", "/api/approvals/" + percent_encode(options.words.front()), body);
  remark(options.fields.contains("deny") ? "Declined." : "Approved.");
  co_return 0;
}

Task<int> list_batches(Client& client, const Options& options) {
  Json list = co_await client.get("/api/batches" + query_of(options.fields));
  for (Json& batch : list["items"]) {
    if (!options.json) batch["rows"] = describe_counts(member(batch, "counts"));
  }
  co_return show_list(list, options, "batch_id task status rows cost_usd created_at");
}

Task<int> start_batch(Client& client, const Options& options) {
  const std::filesystem::path rows = options.words.at(1);
  net::HttpCall call =
      client.prepare("POST", task_path(options.words.front()) + "/batches" + query_of(options.fields));
  call.body = read_file(rows);
  call.idle_limit = std::chrono::minutes(10);
  call.headers.add("Content-Type",
                   to_lower(rows.extension().string()) == ".csv" ? "text/csv" : "application/octet-stream");
  const auto response = co_await client.send(std::move(call));
  const Json batch = co_await read_json(*response);
  if (const Json& ignored = member(batch, "ignored_columns"); !ignored.empty())
    remark("These columns name no parameter, and are not used: " + to_text(ignored), Tone::kFaint);
  co_return co_await follow_batch(client, batch, options);
}

Task<int> watch_batch(Client& client, const Options& options) {
  const Json batch = co_await client.get(batch_path(options.words.front()));
  co_return co_await follow_batch(client, batch, options);
}

Task<int> retry_batch(Client& client, const Options& options) {
  const Json batch =
      co_await client.ask("POST", batch_path(options.words.front()) + "/retry", options.fields);
  remark(fmt::format("Rows that run again: {}.", integer_member(batch, "retried")));
  co_return co_await follow_batch(client, batch, options);
}

Task<int> cancel_batch(Client& client, const Options& options) {
  const Json batch =
      co_await client.ask("POST", batch_path(options.words.front()) + "/cancel", Json::object());
  remark(describe_counts(member(batch, "counts")));
  co_return 0;
}

Task<int> save_results(Client& client, const Options& options) {
  co_await write_results(client, options.words.front(), options);
  co_return 0;
}

Task<int> list_deliveries(Client& client, const Options& options) {
  const Json list = co_await client.get("/api/webhooks/deliveries");
  co_return show_list(list, options, "delivery_id type status created_at next_attempt_at url");
}

Task<int> retry_delivery(Client& client, const Options& options) {
  co_await client.ask("POST", "/api/webhooks/deliveries/" + percent_encode(options.words.front()) + "/retry",
                      Json::object());
  remark("It is being sent again.");
  co_return 0;
}

}  // namespace glovebox::cli
