#include "call.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/gateway/store/usage_store.hpp"

namespace glovebox::gateway {
namespace {

std::string day_parameter(const Call& call, const std::string& name, const std::string& otherwise) {
  const auto found = call.query.find(name);
  if (found == call.query.end()) return otherwise;
  if (!parse_rfc3339(found->second + "T00:00:00Z"))
    throw invalid_request("The parameter \"" + name + "\" must be a day like 2030-01-31, not " +
                          quote(found->second) + ".");
  return found->second;
}

Json describe_amounts(const UsageRow& row) {
  Json amounts = row.usage;
  amounts["unconfirmed_tokens"] = row.unconfirmed.tokens;
  amounts["unconfirmed_usd"] = round_usd(row.unconfirmed.usd);
  return amounts;
}

// A price that was added since does not make up for what was booked without one.
bool has_price(const UsageRow& row, const Config& config) {
  if (row.usage.cost_usd > 0 || row.usage.tokens() == 0) return true;
  const Tariff* tariff = config.tariff_of(ModelName::from_text(row.line.model));
  return tariff != nullptr && tariff->base.input + tariff->base.output == 0;
}

Json describe_usage(const UsageRow& row, const Config& config) {
  const CallerId& caller = row.line.caller;
  Json described = {{"day", row.line.day},
                    {"key_id", caller.key_id},
                    {"subject", caller.subject.empty() ? Json() : Json(caller.subject)},
                    {"model", row.line.model},
                    {"has_price", has_price(row, config)}};
  described.update(describe_amounts(row));
  return described;
}

Json describe_audit_row(const AuditRow& row) {
  Json described = row.entry;
  described["audit_id"] = row.key;
  return described;
}

// An admin sees every key's spend. Others may narrow their own, and get nothing for another's.
std::optional<UsageFilter> usage_filter(Call& call) {
  UsageFilter filter{call.query["key_id"], call.query["subject"], day_parameter(call, "from", ""),
                     day_parameter(call, "to", "9999")};
  if (call.caller.grants.has(Grant::kAdmin)) return filter;
  const CallerId own = call.caller.id();
  if (filter.key_id.empty()) filter.key_id = own.key_id;
  if (filter.subject.empty()) filter.subject = own.subject;
  return own.sees({filter.key_id, filter.subject}) ? std::optional(filter) : std::nullopt;
}

Task<> report_usage(Call& call, const Config& config, UsageStore& usage) {
  std::vector<UsageRow> rows;
  UsageRow total;
  if (const auto filter = usage_filter(call)) {
    rows = co_await usage.list(*filter, call.cursor(), call.page_size() + 1);
    total = co_await usage.total(*filter);
  }
  const auto describe = [&config](const UsageRow& row) { return describe_usage(row, config); };
  Json page = page_of_rows(rows, call.page_size(), describe, &UsageRow::key);
  page["total"] = describe_amounts(total);
  co_await call.reply(200, std::move(page));
}

Task<> report_audit(Call& call, Audit& audit) {
  const std::string kind = call.query["kind"];
  const auto rows = co_await audit.list(kind, call.cursor(), call.page_size() + 1);
  co_await call.reply(200, page_of_rows(rows, call.page_size(), describe_audit_row, &AuditRow::key));
}

}  // namespace

Routes report_routes(const Config& config, Audit& audit, UsageStore& usage) {
  return {
      {"GET",
       "/api/usage",
       given(report_usage, config, usage),
       {},
       {"limit", "cursor", "key_id", "subject", "from", "to"}},
      {"GET", "/api/audit", given(report_audit, audit), {Grant::kAdmin}, {"limit", "cursor", "kind"}},
  };
}

}  // namespace glovebox::gateway
