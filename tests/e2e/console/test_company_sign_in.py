"""Signing in to the console at a real OpenID provider."""

import pytest
from playwright.sync_api import expect

from console.driving import button, console_at, look_all_ways
from harness.identity_provider import PASSWORD, IdentityProvider

pytestmark = pytest.mark.filterwarnings("ignore::authlib.deprecate.AuthlibDeprecationWarning")


def test_a_user_signs_in_at_the_provider_and_again_when_the_token_has_expired(browser, own_gateway):
    with IdentityProvider() as provider, own_gateway() as gateway:
        provider.connect(gateway)
        with console_at(browser, gateway.url, key=None, may_visit=[provider.url]) as page:
            offer, problem = button(page, "Sign in with your company"), page.locator("#sign-in-problem")
            expect(offer).to_be_focused()
            look_all_ways(page, "company-sign-in")
            page.goto(f"{gateway.url}/#/tasks")
            offer.click()
            page.locator("[name=login]").fill("ada")
            page.keyboard.press("Enter")
            page.locator("[name=password]").fill(PASSWORD)
            page.keyboard.press("Enter")
            page.locator("[value=deny]").click()
            expect(problem).to_contain_text("The provider did not sign you in")

            # While a sign-in is under way, a link that someone else made brings a code.
            offer.click()
            expect(page.locator("[value=accept]")).to_be_visible()
            page.goto(f"{gateway.url}/?code=planted&state=guessed")
            expect(problem).to_contain_text("was not begun in this tab")

            offer.click()
            page.locator("[value=accept]").click()
            expect(page.locator("#caller")).to_have_text("ada")
            expect(page.get_by_text("No tasks yet")).to_be_visible()
            assert page.url == f"{gateway.url}/#/tasks"
            page.reload()
            button(page, "Sign out").click()
            assert page.evaluate("sessionStorage.length + localStorage.length") == 0

            provider.issue_tokens_for(3)
            offer.click()
            expect(problem).to_contain_text("expired")
            provider.issue_tokens_for(3600)
            offer.click()
            expect(page.get_by_text("No tasks yet")).to_be_visible()
