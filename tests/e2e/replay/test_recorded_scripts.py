"""A recording holds a script only if its inputs are the intent's parameters and the page."""

import pytest

from harness.model import Reply, call

SIGN_UP = 'browser.fill({"Name": "Ada"})\nbrowser.click("Submit")'


def record(replay, model, source):
    model.script(Reply(call("run_script", script=source)), "Done.")
    replay('sign up as "Ada"')


@pytest.fixture
def caller(gateway):
    key = gateway.new_key(["intent", "sandbox", "private_network", "script"])
    yield key
    key.delete_sessions()


def test_a_parameter_stays_data(replay, model, site):
    record(replay, model, SIGN_UP)
    name = "O'Hara\\'); print({1}) # Åse"
    done = replay(f'sign up as "{name}"')
    assert (done["model_calls"], done["replay"]["difference"]) == (0, None)
    assert site.submissions[-1]["name"] == name


def test_what_it_reads_from_the_page_is_read_again(replay, model, site):
    form = site.pages["/form"]
    site.pages["/form"] = form + "<table><tr><th>Code<tr><td>X17</table>"
    record(replay, model, 'browser.fill({"Name": "Ada" + browser.rows()[1][0]})\nbrowser.click("Submit")')
    site.pages["/form"] = form + "<table><tr><th>Code<tr><td>Y42</table>"
    assert replay('sign up as "Grace"')["model_calls"] == 0
    assert site.submissions[-1]["name"] == "GraceY42"


@pytest.mark.parametrize(
    "source",
    [
        SIGN_UP.replace('"Ada"', '"Dear Ada"'),
        SIGN_UP.replace('"Ada"', '"7731"'),
        'browser.snapshot("e1")\n' + SIGN_UP,
        "import os\nos.listdir('.')\n" + SIGN_UP,
        "import random\n" + SIGN_UP,
    ],
)
def test_a_script_with_other_inputs_is_not_replayed(replay, model, site, source):
    record(replay, model, source)
    model.script("I will look.")
    assert replay('sign up as "Grace"')["calls"] == []
    assert len(site.submissions) == 1
