#include "agent/browser/chromium/provenance.hpp"

#include "support.hpp"

namespace glovebox::agent {

TEST(Provenance, ASubmissionTaintsItsRedirectsUntilALinkLeadsOn) {
  Provenance tab;
  tab.arrived("http://a/form");
  tab.form_submitted();
  tab.arrived("http://a/pay");
  tab.script_navigated();
  tab.arrived("http://a/thanks");
  tab.link_followed();
  tab.arrived("http://a/home");
  EXPECT_TRUE(tab.may_reopen("http://a/form"));
  EXPECT_FALSE(tab.may_reopen("http://a/pay#top"));
  EXPECT_FALSE(tab.may_reopen("http://a/thanks"));
  EXPECT_TRUE(tab.may_reopen("http://a/home"));
}

TEST(Provenance, AScriptsNavigationIsRiskyOnlyAfterDataWasSent) {
  Provenance tab;
  tab.script_navigated();
  tab.arrived("http://a/one");
  tab.data_sent();
  tab.script_navigated();
  tab.arrived("http://a/two");
  EXPECT_TRUE(tab.may_reopen("http://a/one"));
  EXPECT_FALSE(tab.may_reopen("http://a/two"));
}

TEST(Provenance, AnUnknownOutcomeTaintsWhereItLedUntilThatIsAskedFor) {
  Provenance tab;
  tab.outcome_unknown("http://a/same", "http://a/same");
  tab.outcome_unknown("http://a/next", "http://a/same");
  EXPECT_TRUE(tab.may_reopen("http://a/same"));
  EXPECT_FALSE(tab.may_reopen("http://a/next"));
  tab.opened_directly("http://a/next");
  EXPECT_TRUE(tab.may_reopen("http://a/next"));
}

}  // namespace glovebox::agent
