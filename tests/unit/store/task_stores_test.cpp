#include "contract.hpp"

namespace glovebox::gateway {
namespace {

TaskRecord first_version() {
  return {.owner = {"ada", "bob"}, .current = {.name = "pay"}, .content = {{"steps", 1}}};
}

RunRecord run_of(const TaskRecord& task, const char* run_id) {
  return {.run_id = run_id, .owner = task.owner, .task = task.current, .state = {{"input", run_id}}};
}

}  // namespace

TEST_P(StorageContract, AVersionOutlastsItsTaskWhileARunOfItGoesOn) {
  TaskStore& tasks = storage().tasks();
  TaskRecord task = await(tasks.put(first_version(), {}));
  const RunRecord run = await(storage().runs().add(run_of(task, "run_1"), {}));
  task.content["steps"] = 2;
  const TaskRecord later = await(tasks.put(task, {}));
  EXPECT_EQ(later.current.version, 2);
  EXPECT_THAT(failure_of(tasks.put(task, {})), HasSubstr("conflict"));
  EXPECT_FALSE(await(tasks.find({"ada"}, "pay", 0)));

  await(tasks.erase(task.key));
  await(tasks.erase_unused_versions());
  EXPECT_EQ(await(tasks.content_of(run.task)), first_version().content);
  EXPECT_TRUE(await(tasks.content_of(later.current)).is_null());
}

TEST_P(StorageContract, ATimeFiresOnceHoweverManySawItDue) {
  TaskStore& tasks = storage().tasks();
  await(tasks.put(first_version(), 1000));
  EXPECT_THAT(await(tasks.due(999, 9)), SizeIs(0));
  const TaskRecord due = await(tasks.due(1000, 9)).at(0);
  await(tasks.fire(due, 2000, run_of(due, "run_1")));
  await(tasks.fire(due, 2000, run_of(due, "run_2")));
  EXPECT_THAT(each(await(storage().runs().list({"ada"}, "", kNewest, 9)), &RunRecord::run_id),
              ElementsAre("run_1"));
  EXPECT_TRUE(await(tasks.due(2000, 9)).at(0).scheduled_run_goes_on);
}

TEST_P(StorageContract, AGatewayThatLostARunStoresNeitherItNorItsMessage) {
  RunStore& runs = storage().runs();
  const TaskRecord task = await(storage().tasks().put(first_version(), {}));
  await(runs.add(run_of(task, "run_1"), {}));
  const RunRecord lost = present(await(runs.claim({task.owner}, "first", 0)));
  EXPECT_FALSE(await(runs.claim({task.owner}, "second", 0)));
  const RunRecord taken =
      present(await(runs.take_over(await(runs.unheld_by_others("second")).at(0), "second")));
  const std::vector<NewDelivery> message = {{task.owner, {{"url", "here"}}}};
  EXPECT_FALSE(await(runs.save(lost, 0, message)));
  EXPECT_TRUE(await(runs.save(taken, 0, message)));
  EXPECT_THAT(await(storage().deliveries().list({"ada"}, kNewest, 9)), SizeIs(1));
}

TEST_P(StorageContract, ABatchRunsNothingUntilItIsWholeAndThenOnlySoManyRows) {
  BatchStore& batches = storage().batches();
  RunStore& runs = storage().runs();
  const TaskRecord task = await(storage().tasks().put(first_version(), {}));
  const BatchRecord batch = await(batches.begin(
      {.batch_id = "bat_1", .owner = task.owner, .task = task.current, .concurrency = 2, .max_cost_usd = 1}));
  await(batches.add_rows(batch, 1, std::vector<Json>(3, Json::object())));
  EXPECT_THAT(await(runs.queues(0)), SizeIs(0));
  EXPECT_FALSE(await(batches.find({"ada"}, "bat_1")));

  await(batches.open(batch, {}));
  const RunQueue queue = await(runs.queues(0)).at(0);
  for (const int row : {1, 2}) {
    const RunRecord claimed = present(await(runs.claim(queue, "me", 0)));
    EXPECT_EQ(claimed.row, row);
    EXPECT_DOUBLE_EQ(claimed.allowance_usd, 0.5);
  }
  EXPECT_FALSE(await(runs.claim(queue, "me", 0)));
  EXPECT_THAT(await(batches.count_rows(batch.key)),
              UnorderedElementsAre(Pair(RunStatus::kQueued, 1), Pair(RunStatus::kRunning, 2)));
}

}  // namespace glovebox::gateway
