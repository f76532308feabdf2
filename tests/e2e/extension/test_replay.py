"""Replay in a user's tab, whose pages the agent reads through the extension."""

from harness.model import Reply, click, fill

PAGE = """<h1>Guests</h1><label>Name <input id=who></label>
<button onclick="document.title = who.value; said.textContent = 'Added ' + who.value">Add</button>
<p id=said>"""


def test_steps_are_recorded_played_and_checked(browser, model):
    def run(name, page):
        browser.show(page)
        done = browser.gateway.run(
            f'invite "{name}"', "completed", session_id=browser.session_id, replay=True
        )
        return done["usage"]["model_calls"], browser.title == name

    model.script(Reply(fill("Name", "Ada"), click("Add")), "Added.", "The page has changed.")
    assert run("Ada", PAGE) == (2, True)
    assert run("Bo", PAGE) == (0, True)
    assert run("Cy", PAGE.replace("Guests", "Banned people")) == (1, False)
