#include "gateway/sandbox/kubernetes/pods.hpp"

#include <fmt/format.h>

#include <deque>

#include "support.hpp"

namespace glovebox::gateway {
namespace {

// What a real API server does too rarely for tests/cluster to see it.
class ScriptedCluster final : public net::HttpClient {
 public:
  struct Exchange {
    net::HttpCall call;
    Deadline time = Clock::now();
    net::HttpHead head;
    std::deque<std::string> pieces;  // an empty one is the end

    void answer(int status, const std::string& body) {
      head.status = status;
      pieces = {body, ""};
    }
    void emit(const std::string& bytes) {
      head.status = 200;
      pieces.push_back(bytes);
    }
  };

  explicit ScriptedCluster(const Executor& executor) : executor_(executor) {
    config_.kubernetes = {.url = "https://cluster", .token_file = token_file(), .namespace_name = "ns"};
    write_private_file(token_file(), "first\n");
    pods = std::make_shared<Pods>(executor, *this, config_, "own");
  }
  ~ScriptedCluster() override { pods->stop(); }

  [[nodiscard]] std::filesystem::path token_file() const { return folder_.path() / "token"; }
  [[nodiscard]] bool is_idle() const { return unanswered_.empty(); }

  Task<std::unique_ptr<net::HttpStream>> send(net::HttpCall call) override {
    const auto exchange = unanswered_.emplace_back(new Exchange{.call = std::move(call)});
    while (exchange->head.status == 0) co_await sleep_for(seconds(0.001));
    if (exchange->head.status < 0) throw Error(ErrorCode::kIoError, "Connection reset");
    co_return std::make_unique<Stream>(exchange);
  }

  // The next request, whose method and URL must have these words.
  Task<std::shared_ptr<Exchange>> expect(const char* words) {
    while (unanswered_.empty()) co_await sleep_for(seconds(0.001));
    auto exchange = unanswered_.front();
    unanswered_.pop_front();
    EXPECT_THAT(exchange->call.method + " " + exchange->call.url, testing::ContainsRegex(words));
    co_return exchange;
  }

  Task<> answer(const char* words, int status, const char* body) {
    const auto exchange = co_await expect(words);
    exchange->answer(status, body);
  }

  // Returns the watch.
  Task<std::shared_ptr<Exchange>> start() {
    spawn(executor_, pods->start({}));
    co_await answer("GET .*/namespaces/ns/pods.labelSelector=glovebox.instance%3Down", 200,
                    R"({"metadata":{"resourceVersion":"5"},"items":[]})");
    co_return co_await expect("watch=1.*resourceVersion=5$");
  }

  Task<std::shared_ptr<Pod>> create(const char* name, int status) {
    spawn(executor_, answer("POST", status, "{}"));
    return pods->create({{"metadata", {{"name", name}}}}, {});
  }

  std::shared_ptr<Pods> pods;

 private:
  class Stream final : public net::HttpStream {
   public:
    explicit Stream(std::shared_ptr<Exchange> exchange) : exchange_(std::move(exchange)) {}
    [[nodiscard]] const net::HttpHead& head() const override { return exchange_->head; }
    Task<std::string> read() override {
      while (exchange_->pieces.empty()) co_await sleep_for(seconds(0.001));
      std::string piece = exchange_->pieces.front();
      exchange_->pieces.pop_front();
      co_return piece;
    }

   private:
    std::shared_ptr<Exchange> exchange_;
  };

  Executor executor_;
  ScratchFolder folder_;
  Config config_;
  std::deque<std::shared_ptr<Exchange>> unanswered_;
};

std::string pod_event(const char* type, const char* name, const char* version) {
  return to_text(
             {{"type", type}, {"object", {{"metadata", {{"name", name}, {"resourceVersion", version}}}}}}) +
         "\n";
}

std::string cause_of(const char* pod) {
  return state_of_pod(parse_json(pod), {}).ending.value_or(Ending{"none"}).cause;
}

}  // namespace

ASYNC_TEST(Pods, AWatchGoesOnFromItsLastVersionWithTheNewestToken) {
  ScriptedCluster cluster(executor);
  const auto watch = co_await cluster.start();
  const std::string bookmark = pod_event("BOOKMARK", "", "9");
  watch->emit(bookmark.substr(0, 20));
  watch->emit(bookmark.substr(20) + R"({"type":"cut sh)");
  watch->emit("");
  write_private_file(cluster.token_file(), "second");
  const auto next = co_await cluster.expect("watch=1.*resourceVersion=9$");
  EXPECT_EQ(watch->call.headers.get("Authorization"), "Bearer first");
  EXPECT_EQ(next->call.headers.get("Authorization"), "Bearer second");
}

ASYNC_TEST(Pods, Either410LeadsToAListWhichShowsWhatWasMissed) {
  for (const bool is_in_stream : {true, false}) {
    ScriptedCluster cluster(executor);
    const auto watch = co_await cluster.start();
    const auto gone = co_await cluster.create("gone", 201);
    const auto kept = co_await cluster.create("kept", 201);
    if (is_in_stream) watch->emit("{\"type\":\"ERROR\",\"object\":{\"code\":410}}\n");
    if (!is_in_stream) watch->answer(410, "{}");
    const auto list = co_await cluster.expect("limit=100&continue=$");
    const auto too_new = co_await cluster.create("too-new", 201);
    list->answer(200, R"({"metadata":{"resourceVersion":"70","continue":"more"},"items":[]})");
    co_await cluster.answer(
        "continue=more$", 200,
        R"({"metadata":{"resourceVersion":"70"},"items":[{"metadata":{"name":"kept"}}]})");
    co_await cluster.expect("watch=1.*resourceVersion=70$");
    EXPECT_TRUE(gone->state.ending);
    EXPECT_FALSE(kept->state.ending || too_new->state.ending);
  }
}

ASYNC_TEST(Pods, AfterA429EveryCallWaitsAsLongAsItWasAsked) {
  ScriptedCluster cluster(executor);
  const auto watch = co_await cluster.start();
  watch->head.headers.add("Retry-After", "1");
  watch->answer(429, "{}");
  const Deadline refused = Clock::now();
  const auto again = co_await cluster.expect("watch=1");
  EXPECT_GE(again->time - refused, seconds(1));

  again->head.headers.add("Retry-After", "50");
  again->answer(429, "{}");
  while (again.use_count() > 1) co_await sleep_for(seconds(0.001));
  const Json specification = {{"metadata", {{"name", "a"}}}};
  const std::string error = co_await error_of_task(cluster.pods->create(specification, std::stop_token()));
  EXPECT_THAT(error, HasSubstr("too many requests"));
  EXPECT_TRUE(cluster.is_idle());
}

ASYNC_TEST(Pods, APodWhoseCreationSeemedToFailIsDeletedHoweverLongThatTakes) {
  ScriptedCluster cluster(executor);
  const auto watch = co_await cluster.start();
  const std::string error = co_await error_of_task(cluster.create("stray", -1));
  EXPECT_THAT(error, HasSubstr("does not answer"));
  watch->emit(pod_event("ADDED", "stray", "6"));
  for (const int status : {-1, 500, 200})
    co_await cluster.answer("DELETE .*/stray.gracePeriodSeconds=0", status, "{}");
}

TEST(PodState, GivesTheClustersReason) {
  EXPECT_EQ(cause_of(R"({"status":{"phase":"Failed","reason":"Evicted","message":"Low on memory. "}})"),
            R"(was ended by its node ("Evicted: Low on memory."))");
  EXPECT_EQ(
      cause_of(
          R"({"status":{"phase":"Running","conditions":[{"type":"DisruptionTarget","status":"True"}]}})"),
      "none");
  EXPECT_EQ(
      cause_of(R"({"status":{"containerStatuses":[{"name":"sidecar","state":{"terminated":{"exitCode":0}}},
    {"name":"agent","state":{"waiting":{"reason":"ContainerCreating"}}}]}})"),
      "none");
  EXPECT_EQ(cause_of(R"({"metadata":7,"status":{"conditions":"x","containerStatuses":[1,[]]}})"), "none");
}

}  // namespace glovebox::gateway
