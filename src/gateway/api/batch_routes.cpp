#include <fmt/format.h>

#include "call.hpp"
#include "glovebox/base/saved_text.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/gateway/requests/requests.hpp"
#include "glovebox/gateway/tasks/batches.hpp"
#include "glovebox/gateway/tasks/rows.hpp"

namespace glovebox::gateway {
namespace {

constexpr auto kWaitForCancel = std::chrono::seconds(10);
constexpr int kResultsAtOnce = 100;

BatchLimits limits_in_query(const Call& call) {
  Json given = Json::object();
  for (const char* name : {"concurrency", "max_cost_usd"}) {
    const auto found = call.query.find(name);
    if (found == call.query.end()) continue;
    const Json number = try_parse_json(found->second.substr(0, 40));
    given[name] = number.is_number() ? number : Json(found->second);
  }
  BatchLimits limits;
  limits.read(Fields(given, {"concurrency", "max_cost_usd"}));
  return limits;
}

// UTF-8 and UTF-16 show themselves, whatever a client's default says.
std::string encoding_in(const std::string& content_type) {
  constexpr std::string_view kName = "charset=";
  const std::size_t at = content_type.find(kName);
  if (at == std::string::npos) return "";
  const std::string name(
      unquote(split(std::string_view(content_type).substr(at + kName.size()), ';').front()));
  return name.starts_with("utf") ? "" : name;
}

RunStatus status_named(const std::string& name) {
  const auto* found = std::ranges::find(kRunStatusNames, name);
  if (found == kRunStatusNames.end())
    throw invalid_request(
        fmt::format("{} is no status. They are: {}.", quote(name), fmt::join(kRunStatusNames, ", ")));
  return static_cast<RunStatus>(found - kRunStatusNames.begin());
}

Task<BatchRecord> find_batch(Call& call, Batches& batches) {
  return batches.find(call.caller.id(), call.path_values.at(0));
}

Task<BatchRecord> wait_as_asked(Call& call, Batches& batches, BatchRecord batch) {
  const double wait_s = call.seconds_parameter("wait_s").value_or(0);
  if (wait_s == 0) co_return batch;
  call.count_as_stream();
  batch = co_await batches.wait(batch, after(seconds(wait_s)), std::stop_token());
  call.caller.require_valid();
  co_return batch;
}

Task<> create_batch(Call& call, const Config& config, const Sealer& sealer, Batches& batches) {
  const net::Headers& headers = call.exchange.request().headers;
  const std::string type = to_lower(headers.get("Content-Type"));
  if (type.starts_with("multipart/") || headers.find("Content-Encoding").value_or("identity") != "identity")
    throw invalid_request(
        "Send the file itself as the body, uncompressed: curl --data-binary @rows.csv -H 'Content-Type: "
        "text/csv'.");
  std::ignore = call.seconds_parameter("wait_s");
  const std::string name = call.path_values.at(0);
  const BatchUpload upload{.read = [&call] { return call.exchange.read_body_part(kMaxRowsBytes); },
                           .is_csv = type.starts_with("text/csv"),
                           .encoding = encoding_in(type),
                           .limits = limits_in_query(call),
                           .idempotency_for =
                               [&](const std::string& sha256) {
                                 return parse_idempotency(headers, Json::array({name, sha256}), sealer);
                               }};
  BatchRecord batch = co_await batches.create(call.caller, name, upload);
  call.set_location(config.server.link_to("/api/batches/" + batch.batch_id));
  batch = co_await wait_as_asked(call, batches, batch);
  Json shown = co_await batches.describe(batch);
  co_await call.reply(batch.ended_ms == 0 ? 202 : 200, std::move(shown));
}

Task<> list_batches(Call& call, Batches& batches) {
  const auto listed = co_await batches.store().list(call.caller.id(), call.query["task"], call.cursor(),
                                                    call.page_size() + 1);
  Json items = Json::array();
  for (const BatchRecord& batch : listed) items.push_back(co_await batches.describe(batch));
  Json page = page_of(std::move(items), call.page_size(),
                      [&listed](std::size_t last) { return std::to_string(listed[last].key); });
  co_await call.reply(200, std::move(page));
}

Task<> get_batch(Call& call, Batches& batches) {
  BatchRecord batch = co_await find_batch(call, batches);
  batch = co_await wait_as_asked(call, batches, batch);
  Json shown = co_await batches.describe(batch);
  co_await call.reply(200, std::move(shown));
}

// Without a `limit` it is all the rows, sent as they are read.
Task<> send_results(Call& call, Batches& batches) {
  const std::string format = call.query.contains("format") ? call.query["format"] : "json";
  const bool is_csv = format == "csv";
  if (!is_csv && format != "json")
    throw invalid_request(R"(The parameter "format" must be json or csv, not )" + quote(format) + ".");
  std::optional<RunStatus> status;
  if (call.query.contains("status")) status = status_named(call.query["status"]);
  std::int64_t left = call.query.contains("limit") ? call.page_size() : kMostRows;
  std::int64_t last_row = call.count_parameter("cursor").value_or(0);
  const BatchRecord batch = co_await find_batch(call, batches);
  call.count_as_stream();
  net::Headers headers;
  headers.add("Content-Type", is_csv ? "text/csv; charset=utf-8" : "application/json");
  if (is_csv) headers.add("Content-Disposition", "attachment; filename=" + batch.task.name + ".csv");
  co_await call.exchange.begin_stream(200, std::move(headers));
  std::string text = is_csv ? results_header(batch) : R"({"items":[)";
  Json cursor;
  for (const char* comma = ""; cursor.is_null();) {
    const auto rows = co_await batches.store().rows(batch.key, status, last_row, kResultsAtOnce);
    if (rows.empty()) break;
    const std::function<void()> write = [&] {
      for (const RunRecord& row : rows) {
        if (left-- == 0) cursor = std::to_string(last_row);
        if (!cursor.is_null()) return;
        text += is_csv ? results_line(batch, row) : std::exchange(comma, ",") + to_text(describe_run(row));
        last_row = row.row;
      }
    };
    co_await run_blocking(write);
    call.caller.require_valid();
    co_await call.exchange.write_stream(text);
    text.clear();
  }
  if (!is_csv) text += fmt::format(R"(],"next_cursor":{}}})", to_text(cursor));
  co_await call.exchange.write_stream(text);
  co_await call.exchange.end_stream();
}

Task<> cancel_batch(Call& call, Batches& batches) {
  BatchRecord batch = co_await find_batch(call, batches);
  co_await batches.cancel(batch);
  batch = co_await batches.wait(batch, after(kWaitForCancel), std::stop_token());
  Json shown = co_await batches.describe(batch);
  co_await call.reply(200, std::move(shown));
}

Task<> retry_batch(Call& call, Batches& batches) {
  BatchRecord batch = co_await find_batch(call, batches);
  const Json body = co_await call.read_json();
  const Fields fields(body, {"statuses", "concurrency", "max_cost_usd"});
  BatchLimits limits;
  limits.read(fields);
  std::vector<RunStatus> statuses;
  for (const std::string& name : fields.strings("statuses").value_or(std::vector<std::string>{"failed"})) {
    if (name != "failed" && name != "cancelled" && name != "needs_person")
      throw fields.error("statuses", R"(may hold only "failed", "cancelled" and "needs_person".)");
    if (std::ranges::count(statuses, status_named(name)) == 0) statuses.push_back(status_named(name));
  }
  // The rows run with the grants of whoever began the batch.
  if (!call.caller.grants.covers(caller_from_stored(member(batch.details, "caller")).grants.for_tokens()))
    throw Error(ErrorCode::kNotGranted,
                "The batch was begun with grants that this token lacks. Retry it with one that has them.");
  const std::int64_t retried = co_await batches.retry(batch, statuses, limits);
  batch = co_await find_batch(call, batches);
  Json shown = co_await batches.describe(batch);
  shown["retried"] = retried;
  co_await call.reply(200, std::move(shown));
}

Task<> delete_batch(Call& call, Batches& batches) {
  const BatchRecord batch = co_await find_batch(call, batches);
  if (batch.ended_ms == 0) throw Error(ErrorCode::kConflict, "The batch has not ended. Cancel it first.");
  co_await batches.store().erase(batch.key);
  co_await call.reply_with_nothing();
}

}  // namespace

Routes batch_routes(const Config& config, const Sealer& sealer, Batches& batches) {
  const std::vector<Grant> to_run = {Grant::kIntent, Grant::kSandbox};
  return {
      {"POST",
       "/api/tasks/{name}/batches",
       given(create_batch, config, sealer, batches),
       to_run,
       {"concurrency", "max_cost_usd", "wait_s"}},
      {"GET", "/api/batches", given(list_batches, batches), {}, {"limit", "cursor", "task"}},
      {"GET", "/api/batches/{batch_id}", given(get_batch, batches), {}, {"wait_s"}},
      {"DELETE", "/api/batches/{batch_id}", given(delete_batch, batches)},
      {"GET",
       "/api/batches/{batch_id}/results",
       given(send_results, batches),
       {},
       {"format", "status", "limit", "cursor"}},
      {"POST", "/api/batches/{batch_id}/cancel", given(cancel_batch, batches)},
      {"POST", "/api/batches/{batch_id}/retry", given(retry_batch, batches), to_run},
  };
}

}  // namespace glovebox::gateway
