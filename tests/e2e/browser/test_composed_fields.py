"""Fields composed at random from behaviours. Each result is held against what the page has stored.

FILL_SEEDS=500 tries more of them.
"""

import json
import os
import random
from urllib.parse import quote

import pytest

from harness.waiting import wait_until


def compose(seed):
    pick = random.Random(seed).choice
    value = pick(["4821", "73915", "286041"])
    return value, {
        "length": len(value),
        "old": pick(["", "12"]),
        "rule": pick(["keeps", "clamps", "reverts", "clears"]),
        "most": pick([99, 999_999]),
        "commits": pick(["input", "focusout"]),
        "delay": pick([None, 0, 250]),
        "masks": pick([False, True]),
        "keys": pick([False, True]),
        "delegates": pick([False, True]),
        "steals": pick([None, "at once", "late"]),
        "redraws": pick([None, None, "refocusing", "dropping the focus"]),
    }


@pytest.mark.parametrize("seed", range(int(os.environ.get("FILL_SEEDS", "10"))))
def test_a_fill_tells_the_truth(browser, seed):
    value, traits = compose(seed)
    browser.open(f"composed-field.html?traits={quote(json.dumps(traits))}")
    result = browser.result("fill", fields=[{"target": "Number", "value": value}])
    wait_until(lambda: json.loads(browser.title)["timers"] == 0, "the page's timers have run")
    truth = json.loads(browser.title)
    story = traits, truth, result["content"][0]["text"]
    takes_it = traits["rule"] in ("keeps", "clears") or int(value) <= traits["most"]
    assert (truth["stored"] == value) == takes_it, story
    assert result["isError"] != takes_it, story
    assert (truth["entries"], truth["submits"], truth["other"]) == (1, 0, "untouched"), story
