"""Pages whose controls are at known places: the first field at (100, 20), and the button at (100, 120)."""

FIELD, BUTTON = (100, 20), (100, 120)
PLACED = """<style>input, button {position: absolute; left: 0; top: 0; width: 200px; height: 40px}
button {top: 100px}</style>"""

CODE_FORM = f"""{PLACED}<title>Code</title><form action="/verify"><input aria-label="Code" name="code">
<button>Verify</button></form>"""

MARKUP = "<img src=x onerror=body.dataset.pwned=1><script>pwned()</script>"
ESCAPED = MARKUP.replace("<", "&lt;")
HOSTILE = f"""{PLACED}<title>{ESCAPED}</title><p style="margin-top: 160px">{ESCAPED}</p>
<button onclick="this.after(confirm(this.textContent) ? 'Agreed' : 'Refused')">Pay {ESCAPED}</button>"""


def serve_code_form(site):
    """Its answer repeats the code, and signs the browser in."""
    site.pages["/code"] = CODE_FORM
    site.pages["/verify"] = lambda visit: (
        200,
        f"<title>Welcome</title><h1>Welcome</h1>You gave {visit.path.split('=')[-1]}. <button>Go on</button>",
        {"Set-Cookie": "signed_in=yes; Max-Age=3600"},
    )
    return f"{site.url}/code"
