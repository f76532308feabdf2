#include "call.hpp"
#include "glovebox/gateway/models/model_check.hpp"

namespace glovebox::gateway {
namespace {

Json describe_finding(const ModelFinding& finding) {
  constexpr std::array kStatuses = {"works", "fails", "untried"};
  return {{"model", finding.model.text()},
          {"status", kStatuses.at(static_cast<std::size_t>(finding.verdict))},
          {"message", finding.message},
          {"usage", finding.usage}};
}

Task<> check_models(Call& call, ModelCheck& check) {
  const Json body = co_await call.read_json();
  const Fields none(body, {});
  const std::vector<ModelFinding> findings =
      co_await check.run(call.caller, call.exchange.watch_for_hang_up());
  Json page = {{"items", Json::array()}, {"next_cursor", nullptr}};
  for (const ModelFinding& finding : findings) page["items"].push_back(describe_finding(finding));
  co_await call.reply(200, std::move(page));
}

}  // namespace

Routes model_routes(ModelCheck& check) {
  return {{"POST", "/api/models/check", given(check_models, check), {Grant::kAdmin}}};
}

}  // namespace glovebox::gateway
