"""The site that the releases' data was made on. Their recordings fit its pages, so only add to it."""

import html
from urllib.parse import parse_qsl

import pyotp

from harness.site import Site

# Saved logins, secrets and recordings hold a site's address. This one is the same on any port, because the
# site acts as the gateway's proxy, and no name server is asked for a name under localhost.
HOST = "shop.localhost"
URL = f"http://{HOST}"
PASSWORD, SEED, COOKIE = "made-up-plum-7731", "JBSWY3DPEHPK3PXPMADEUPSEED234567", "login=made-up-otter-9082"
SIGN_IN = """<title>Sign in</title><form method=post action=/welcome>
<label>Password <input name=password></label> <label>Code <input name=code></label>
<button>Sign in</button></form>"""
ORDER = """<title>Order</title><h1>Order</h1><form method=post action=/submit>
<label>Item <input name=item></label> <button>Add to basket</button></form>"""


class Shop(Site):
    def __init__(self):
        super().__init__()
        self.sign_ins = 0
        self.pages |= {"/": SIGN_IN, "/welcome": self._welcome, "/account": self._account, "/order": ORDER}

    def settings_for(self, model):
        return {
            "network.proxy": self.url,
            "network.no_proxy": [f"127.0.0.1:{model.port}"],
            "tiers.gold.max_steps": 20,
        }

    def _welcome(self, visit):
        form = dict(parse_qsl(visit.body.decode()))
        if form.get("password") != PASSWORD or not pyotp.TOTP(SEED).verify(form.get("code"), valid_window=1):
            return 403, "Wrong password or code", {}
        self.sign_ins += 1
        page = f"<p>Welcome, {html.escape(form['password'])}<script>localStorage.theme = 'mauve'</script>"
        return 200, page, {"Set-Cookie": f"{COOKIE}; HttpOnly"}

    def _account(self, visit):
        state = "Signed in" if visit.headers["Cookie"] == COOKIE else "Signed out"
        return f"<title>Account</title><p>{state}, in <script>document.write(localStorage.theme)</script>"
