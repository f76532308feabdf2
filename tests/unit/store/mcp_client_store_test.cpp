#include "contract.hpp"

namespace glovebox::gateway {

TEST_P(StorageContract, AnMcpClientIsFoundOnlyByItsOwnCaller) {
  McpClientStore& clients = storage().mcp_clients();
  await(clients.add({{"ada", "bob"}, "client", true}));
  await(clients.add({{"ada", "bob"}, "client", false}));
  for (const CallerId& other : {CallerId{"ada"}, {"eve", "bob"}}) {
    EXPECT_FALSE(await(clients.find(other, "client")));
    await(clients.remove({other, "client"}));
  }
  EXPECT_TRUE(present(await(clients.find({"ada", "bob"}, "client"))).can_elicit);
  await(clients.remove({{"ada", "bob"}, "client"}));
  EXPECT_FALSE(await(clients.find({"ada", "bob"}, "client")));
}

TEST_P(StorageContract, AnMcpClientKeepsItsFirstSessionUntilThatIsErased) {
  McpClientStore& clients = storage().mcp_clients();
  const McpClient client{{"ada"}, "client"};
  const SessionRecord first = create();
  const SessionRecord second = create();
  EXPECT_EQ(await(clients.bind(client, first.key)), first.session_id);
  EXPECT_EQ(await(clients.bind(client, second.key)), first.session_id);
  EXPECT_EQ(present(await(clients.find({"ada"}, "client"))).session_id, first.session_id);
  await(sessions().erase(first.key));
  EXPECT_EQ(await(clients.bind(client, second.key)), second.session_id);
}

TEST_P(StorageContract, ACallersOldestMcpClientMakesRoom) {
  McpClientStore& clients = storage().mcp_clients();
  await(clients.add({{"eve"}, "0"}));
  for (int number = 0; number <= McpClientStore::kMostForCaller; ++number)
    await(clients.add({{"ada"}, std::to_string(number)}));
  EXPECT_FALSE(await(clients.find({"ada"}, "0")));
  EXPECT_TRUE(await(clients.find({"ada"}, "1")));
  EXPECT_TRUE(await(clients.find({"eve"}, "0")));
}

}  // namespace glovebox::gateway
