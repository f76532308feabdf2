#include "glovebox/gateway/recordings/embeddings.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <boost/asio/this_coro.hpp>
#include <cmath>
#include <numeric>

#include "glovebox/base/text.hpp"

namespace glovebox::gateway {
namespace {

// A turn waits for it, and can do without.
constexpr auto kEmbeddingLimit = std::chrono::seconds(5);
constexpr std::size_t kMaxEmbeddingAnswerBytes = std::size_t{16} * 1024 * 1024;
constexpr std::size_t kMaxKnownVectorBytes = std::size_t{16} * 1024 * 1024;

double cosine(const std::vector<float>& left, const std::vector<float>& right) {
  const auto dot = [](const auto& one, const auto& other) {
    return std::inner_product(one.begin(), one.end(), other.begin(), 0.0);
  };
  const double lengths = std::sqrt(dot(left, left) * dot(right, right));
  return left.size() == right.size() && std::isnormal(lengths) ? dot(left, right) / lengths : 0;
}

}  // namespace

Task<std::vector<Embeddings::Vector>> Embeddings::fetch(std::vector<std::string> texts, Caller caller) {
  std::stop_source late;
  Timer limit(co_await boost::asio::this_coro::executor);
  limit.set(after(kEmbeddingLimit), [&late] { late.request_stop(); });
  const ModelName model = caller.model(config_.model.embeddings, config_);
  const Json request = {{"model", model.name}, {"input", texts}};
  net::HttpCall call = providers_.call_to(model.provider, {.path = "/embeddings", .body = to_text(request)});
  call.stop = late.get_token();
  const ModelBill bill{caller, model, std::ssize(call.body), 1};
  const auto reservation = co_await ledger_.reserve(bill, call.stop);
  const OnExit settled([&reservation] { reservation->settle(); });
  const auto reply = co_await providers_.send(std::move(call));
  if (reply->head().status != 200)
    throw Error(ErrorCode::kModelRejected, fmt::format("it answered {}", reply->head().status));
  const std::string body = co_await reply->read_all(kMaxEmbeddingAnswerBytes);
  std::vector<Vector> vectors(texts.size());
  Usage usage{.model_calls = 1};
  const std::function<void()> read = [&] {
    const Json answer = parse_json(body);
    usage.input_tokens = std::clamp<std::int64_t>(integer_member(member(answer, "usage"), "prompt_tokens"), 0,
                                                  bill.most_input_tokens);
    std::size_t at = 0;
    for (const Json& item : member(answer, "data")) {
      const auto index =
          item.contains("index") ? static_cast<std::size_t>(integer_member(item, "index")) : at++;
      for (const Json& number : member(item, "embedding")) {
        if (index < vectors.size() && number.is_number()) vectors[index].push_back(number);
      }
    }
  };
  co_await run_by_size(body.size(), read);
  if (const Tariff* tariff = config_.tariff_of(model))
    usage.cost_usd = static_cast<double>(usage.input_tokens) * tariff->base.input / 1e6;
  reservation->add(usage);
  if (std::ranges::any_of(vectors, &Vector::empty))
    throw Error(ErrorCode::kModelRejected, "its answer lacks a vector");
  co_return vectors;
}

Task<std::vector<double>> Embeddings::nearness(std::vector<std::string> texts, Caller caller) {
  std::vector<double> nearness;
  if (config_.model.embeddings.empty()) co_return nearness;
  std::map<std::string, Vector> vectors;
  std::vector<std::string> missing;
  for (std::string& text : texts) {
    if (trim(text).empty()) text.push_back('-');  // providers refuse an empty one
    const auto known = known_.find({caller.id(), text});
    if (known != known_.end()) vectors[text] = known->second;
    if (vectors.try_emplace(text).second) missing.push_back(text);
  }
  std::vector<Vector> fetched;
  try {
    if (!missing.empty()) fetched = co_await fetch(missing, caller);
  } catch (const Error& failure) {
    spdlog::warn("[model] embeddings failed, so recordings are compared by their words: {}", failure.what());
    co_return nearness;
  }
  if (known_bytes_ > kMaxKnownVectorBytes) known_.clear();
  if (known_.empty()) known_bytes_ = 0;
  for (std::size_t at = 0; at < missing.size(); ++at) {
    known_bytes_ += missing[at].size() + fetched[at].size() * sizeof(float);
    known_[{caller.id(), missing[at]}] = vectors[missing[at]] = fetched[at];
  }
  for (std::size_t at = 1; at < texts.size(); ++at)
    nearness.push_back(cosine(vectors[texts.front()], vectors[texts[at]]));
  co_return nearness;
}

}  // namespace glovebox::gateway
