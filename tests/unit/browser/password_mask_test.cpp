#include "agent/browser/toolbox/password_mask.hpp"

#include "support.hpp"

namespace glovebox::agent {

TEST(PasswordMask, HidesOnlyThatFieldOfEveryQuery) {
  PasswordMask mask;
  mask.add_field("pw");
  EXPECT_EQ(mask.apply("URL: http://a/?pw=one&u=ada&oldpw=x\n\"http://a/?u=1&pw=t%2Fo#top\" pw=text ?pw="),
            "URL: http://a/?pw=*&u=ada&oldpw=x\n\"http://a/?u=1&pw=*#top\" pw=text ?pw=");
}

}  // namespace glovebox::agent
