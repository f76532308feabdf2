"""A script signs in, an intent does the hard part, and the script reads the result.

Usage: SITE_USER=… SITE_PASSWORD=… with_playwright.py SIGN_IN_URL INTENT
"""

import os
import sys

from playwright.sync_api import sync_playwright

from glovebox import Glovebox

url, intent = sys.argv[1:]

with Glovebox() as glovebox, sync_playwright() as playwright:
    session_id = glovebox.sessions.create().session_id
    try:
        browser = playwright.chromium.connect_over_cdp(glovebox.sessions.devtools_url(session_id))
        page = browser.contexts[0].pages[0]  # the tab that the agent works in
        page.goto(url)
        page.get_by_label("User").fill(os.environ["SITE_USER"])
        page.get_by_label("Password").fill(os.environ["SITE_PASSWORD"])
        page.get_by_role("button", name="Sign in").click()
        page.get_by_text("Sign out").wait_for()

        glovebox.run(intent, session_id=session_id)

        print(page.get_by_role("status").inner_text())
    finally:
        glovebox.sessions.delete(session_id)
