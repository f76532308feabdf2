"""The cases of tests/pages/widgets. Each page is a widget in small, and its title is its verdict.

A step is a `tool` with its `args`, where `$NAME` is what an earlier step saved. `error` is true if the call
must fail, and "either" if it may. `contains` and `lacks` are words of the result.
`save` names patterns in it.
"""

import json
import re
from string import Template

import pytest

from harness.gateway import ROOT

CASES = json.loads((ROOT / "tests/pages/widgets/cases.json").read_text())
OF_THE_BROWSER_ITSELF = {"asks-for-position", "copy-button", "export-by-save-picker", "print-button"}


def as_parameter(case):
    name = case["page"].removesuffix(".html")
    marks = (
        pytest.mark.sandbox_only("a user's browser asks the user") if name in OF_THE_BROWSER_ITSELF else ()
    )
    return pytest.param(case, id=name, marks=marks)


@pytest.mark.parametrize("case", [as_parameter(case) for case in CASES])
def test_widget(browser, case):
    if any(step["tool"] == "browser_upload" for step in case["steps"]):
        browser.put_file("note.txt", b"hello upload")
    browser.open(f"widgets/{case['page']}")
    saved = {}
    for step in case["steps"]:
        arguments = json.loads(Template(json.dumps(step["args"])).substitute(saved))
        result = browser.result(step["tool"].removeprefix("browser_"), **arguments)
        text = result["content"][0]["text"]
        assert step.get("error", False) in ("either", result["isError"]), text
        assert all(words.lower() in text.lower() for words in step.get("contains", [])), text
        assert not any(words.lower() in text.lower() for words in step.get("lacks", [])), text
        for name, pattern in step.get("save", {}).items():
            found = re.search(pattern, text)
            assert found, text
            saved[name] = found[1]
    assert browser.title == case["title"]
