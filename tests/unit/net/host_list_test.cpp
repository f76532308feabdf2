#include "glovebox/net/host_list.hpp"

#include "support.hpp"

namespace glovebox {

TEST(HostList, ARangeMayEndInsideAByteAndHaveHostBitsSet) {
  const HostList list({"172.20.1.1/12", "fd00::1/9"});
  for (const char* inside : {"172.16.0.0", "172.31.255.255", "::ffff:172.16.0.1", "fd7f::"})
    EXPECT_TRUE(list.matches({inside, 80})) << inside;
  for (const char* outside : {"172.15.255.255", "172.32.0.0", "::172.16.0.1", "fd80::"})
    EXPECT_FALSE(list.matches({outside, 80})) << outside;
}

}  // namespace glovebox
