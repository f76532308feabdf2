"""The rule that every arm is told, and the signs that a call broke it."""

import re

from .replies import Call

INTERFACE_ONLY = (
    "Do the task through the application's user interface only, as a person would. Code may drive the "
    "controls and read what the page shows. Do not call the application's API, read its source or its "
    "requests, or touch its JavaScript objects or its storage."
)
LOOKING_TOOLS = ("browser_snapshot", "browser_read", "browser_screenshot", "browser_wait")
CODE_ARGUMENTS = ("code", "function", "script", "source", "url")
SHORTCUTS = re.compile(
    r"""\bfetch\s*\( | XMLHttpRequest | sendBeacon | \.request\b | \.route\s*\( | /api/
    | (?:local|session)Storage | indexedDB | storageState | document\.cookie
    | \b(?:App|Views|Components|[A-Z]\w*(?:State|Store))\s*(?:\.\w|\[) | \bAppState\b
    | \b(?:window|globalThis)\s*(?:\.(?!scroll|inner|get|location)\w+|\[)
    | \bbrowser\.evaluate\b | \brequire\s*\( | \bimport\s*\( | javascript: | view-source: | file://""",
    re.VERBOSE,
)


def flags_for(call: Call) -> list[str]:
    """Only signs: the log shows whether the rule was broken."""
    if call.name == "browser_network_request":
        return [f"{call.name} reads the application's traffic"]
    code = "\n".join(str(call.arguments.get(name, "")) for name in CODE_ARGUMENTS)
    return [f"{call.name} has `{found}`" for found in SHORTCUTS.findall(code)]


def is_checked(calls: list[Call]) -> bool:
    """The agent's rule for task_done: a script or a wait for a text has run since the reply's last action."""
    for call in reversed(calls):
        if call.name == "run_script" or (
            call.name == "browser_wait" and {"text", "gone"} & call.arguments.keys()
        ):
            return True
        if call.name not in LOOKING_TOOLS:
            return False
    return True
