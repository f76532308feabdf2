#include "agent/browser/chromium/provenance.hpp"

#include "support.hpp"

namespace glovebox::agent {

TEST(Provenance, OnlyThePageThatAPostBroughtIsNotReopened) {
  Provenance tab;
  tab.acted_on("http://a/form");
  tab.requested(true);
  tab.arrived("http://a/pay");
  EXPECT_FALSE(tab.may_reopen("http://a/pay#top"));
  tab.acted_on("http://a/pay");
  EXPECT_EQ(tab.last_safe_page(), "http://a/form");

  tab.requested(true);
  tab.requested(false);
  tab.arrived("http://a/pay");
  EXPECT_TRUE(tab.may_reopen("http://a/pay"))
      << "a redirect led to it, though it has the address of the POST";
}

TEST(Provenance, AFormsFieldsMarkEachAddressThatCarriesThemUntilOneIsAskedFor) {
  Provenance tab;
  tab.form_submitted("http://a/order?item=7");
  EXPECT_FALSE(tab.may_reopen("https://a/order/?item=7#top"));
  EXPECT_TRUE(tab.may_reopen("http://a/order"));
  EXPECT_TRUE(tab.may_reopen("http://a/thanks?order=1"));

  tab.moved_within_document("http://a/order?item=7", "http://a/order?item=7&seen=1");
  tab.moved_within_document("http://a/order?item=7", "http://a/item?id=7");
  EXPECT_FALSE(tab.may_reopen("http://a/order?item=7&seen=1"));
  EXPECT_TRUE(tab.may_reopen("http://a/item?id=7"));

  tab.asked_for("http://a/order?item=7");
  EXPECT_TRUE(tab.may_reopen("http://a/order?item=7"));
}

}  // namespace glovebox::agent
