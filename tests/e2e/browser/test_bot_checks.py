"""Pages with the markup and headers of bot checks, and pages that only look like them."""

import pytest

RECAPTCHA = "https://www.google.com/recaptcha/api2"
HCAPTCHA = "https://newassets.hcaptcha.com/captcha/v1/0a1b/static/hcaptcha.html"
TOKEN = '<textarea name="g-recaptcha-response" style="display: none"></textarea>'
# So that the browser asks for none of these addresses, in a user's tab too.
OFFLINE = """<meta http-equiv="Content-Security-Policy" content="default-src 'self' 'unsafe-inline' data:">"""

CHECKS = [
    (
        "is a bot check (Cloudflare)",
        "<h1>shop.example</h1><script>(function(){window._cf_chl_opt = {cType: 'managed'}}())</script>",
    ),
    ("is a bot check (DataDome)", '<iframe src="https://geo.captcha-delivery.com/captcha/?cid=1"></iframe>'),
    ("is a bot check (HUMAN)", '<p>Press and hold</p><div id="px-captcha"></div>'),
    ("has a bot check (hCaptcha)", f'<iframe src="{HCAPTCHA}#frame=checkbox&id=0"></iframe>'),
    ("has a bot check (reCAPTCHA)", '<form><div class="g-recaptcha" data-sitekey="k"></div></form>'),
    (
        "has a bot check (Cloudflare Turnstile)",
        '<div><div style="height: 65px"></div><input type="hidden" name="cf-turnstile-response"></div>',
    ),
    (
        "has a bot check (a picture CAPTCHA)",
        '<form><img src="/captcha.png" width="150" height="50"><input name="captcha_code"></form>',
    ),
    (
        "has a bot check (hCaptcha)",
        """<iframe srcdoc="<div class=h-captcha data-sitekey=k></div>"></iframe>""",
    ),
]


def test_checks_are_named_by_their_markup(browser):
    for words, html in CHECKS:
        text = browser.show(OFFLINE + html)
        assert f"\nThis page {words}" in text, text
        assert "a person can take over" in text


def test_words_badges_and_hidden_or_passed_widgets_are_no_check_until_a_puzzle_shows(browser):
    text = browser.show(f"""{OFFLINE}<title>Just a moment... how CAPTCHAs work</title>
        <h2 id="px-captcha">Verify you are human: reCAPTCHA, hCaptcha and Cloudflare</h2>
        <pre>window._cf_chl_opt = {{}}; &lt;div class="g-recaptcha" data-sitekey="k"&gt;</pre>
        <script type="application/json">{{"body": "window._cf_chl_opt = 1"}}</script>
        <script src="/cdn-cgi/challenge-platform/scripts/jsd/main.js"></script>
        <form><img src="/captcha-example.png" width="150" height="50"><input name="comment"></form>
        <div class="grecaptcha-badge">
          <iframe src="{RECAPTCHA}/anchor?k=k&size=invisible"></iframe>{TOKEN}</div>
        <div class="h-captcha" data-sitekey="k" data-size="invisible"></div>
        <div hidden><div class="cf-turnstile" data-sitekey="k"></div></div>
        <div class="g-recaptcha" data-sitekey="k">
          <div><iframe src="{RECAPTCHA}/anchor?k=k&size=normal"></iframe></div>
          {TOKEN.replace("><", ">passed<")}</div>
        <div id="puzzle" style="visibility: hidden"><iframe src="{RECAPTCHA}/bframe?k=k"></iframe></div>
        <button class="g-recaptcha" data-sitekey="k" onclick="puzzle.style.visibility = ''">Post</button>""")
    assert "bot check" not in text
    assert "This page has a bot check (reCAPTCHA)" in browser.click("Post")
    assert "bot check" not in browser.fill({"comment": "Told once"})
    assert "bot check" in browser.snapshot()


@pytest.mark.sandbox_only("the extension passes on no headers")
def test_checks_are_named_by_their_headers(browser, server):
    def answer(status, **headers):
        return (
            status,
            b"<p>One moment</p>",
            "text/html",
            {name.replace("_", "-"): headers[name] for name in headers},
        )

    server.pages["/wall"] = answer(403, cf_mitigated="challenge")
    server.pages["/soft"] = answer(202, x_amzn_waf_action="challenge")
    server.pages["/guarded"] = answer(200, x_datadome="protected", x_kpsdk_ct="1", server="cloudflare")
    assert "This page is a bot check (Cloudflare)" in browser.refuses.navigate(url=f"{server.url}/wall")
    assert "This page is a bot check (AWS WAF)" in browser.open("soft")
    assert "bot check" not in browser.open("guarded")
    browser.show("""<button onclick="fetch('/wall')">Search</button>""")
    assert "A bot check (Cloudflare) answered" in browser.click("Search")
