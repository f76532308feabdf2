"""The agent's questions and scripts, in `glovebox run`."""

import json
import os
import pty
import re
import select
import termios
from contextlib import contextmanager

import pytest

from computer.command_line import CommandLine
from harness.gateway import DEMO_URL
from harness.model import Reply, call

SECRET = "Zq73-made-up"
SCRIPT = 'browser.press(keys="Tab")'


class Terminal:
    def __init__(self, descriptor):
        self.descriptor, self.shown, self.read_up_to = descriptor, b"", 0

    def wait_for(self, words):
        """Waits for words that come after the last ones."""
        while (at := self.shown.find(words.encode(), self.read_up_to)) < 0:
            assert select.select([self.descriptor], [], [], 30)[0], (words, self.shown)
            self.shown += os.read(self.descriptor, 4096)
        self.read_up_to = at + len(words.encode())

    def type(self, words):
        os.write(self.descriptor, words.encode())

    @property
    def echoes(self):
        return bool(termios.tcgetattr(self.descriptor)[3] & termios.ECHO)


@contextmanager
def running_on_terminal(glovebox, *words):
    """The command must succeed, and leave the terminal's echo on."""
    ours, theirs = pty.openpty()
    process = glovebox.start(*words, stdin=theirs, stdout=theirs, stderr=theirs)
    try:
        terminal = Terminal(ours)
        yield terminal
        assert process.wait(30) == 0
        assert terminal.echoes
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)


@pytest.fixture
def glovebox(gateway, tmp_path):
    return CommandLine(gateway, tmp_path)


def ask(question, **arguments):
    return Reply(call("ask_user", question=question, **arguments))


def test_a_number_a_secret_and_answers_from_elsewhere(glovebox, gateway, model):
    def answer_elsewhere(words):
        (question,) = gateway.items("/api/questions")
        path = f"/api/questions/{question['question_id']}"
        gateway.http.post(path, json={"answer": words}).raise_for_status()

    model.script(
        ask("Which size?", choices=["Small", "Large"]),
        ask("Your password?", secret="PASSWORD"),
        ask("Please sign in.", takeover=True),
        ask("Your PIN?", secret="PIN"),
        "Thank you.",
    )
    with running_on_terminal(glovebox, "run", "order a shirt", "--url", DEMO_URL) as terminal:
        terminal.wait_for("2. Large")
        terminal.wait_for("your own answer:")
        terminal.type("2\n")
        terminal.wait_for("only on demo.glovebox.internal. Your answer (not shown):")
        terminal.type("x\n")
        terminal.wait_for("(not shown):")
        terminal.type(f"{SECRET}\n")
        terminal.wait_for("#takeover=")
        answer_elsewhere("Signed in")
        terminal.wait_for("(not shown):")
        assert not terminal.echoes
        answer_elsewhere("738291")
        terminal.wait_for("completed")
    assert "Large" in model.last_user_text(1)
    assert SECRET not in terminal.shown.decode() + json.dumps(model.requests)


def test_the_flags_decide_whatever_the_input_is(glovebox, model):
    model.script(ask("Which size?", choices=["Small", "Large"]))
    output, errors = glovebox("run", "order a shirt")
    assert output == "Which size?\n"
    assert "  2. Large\n" in errors

    model.script(ask("Which city?"), "Thank you.")
    assert glovebox("run", "a large one", "--continue", "--interactive", typed="Oslo\n")[0] == "Thank you.\n"
    assert "Oslo" in model.last_user_text()

    model.script(ask("Which street?"))
    with running_on_terminal(glovebox, "run", "send it", "--continue", "--no-interactive") as terminal:
        terminal.wait_for("completed")


def test_a_scripts_actions_are_indented(glovebox, model):
    model.script(Reply(call("run_script", script=SCRIPT)), "Done.")
    errors = glovebox("run", "go through the form", "--script", "--url", DEMO_URL)[1]
    assert re.match(r"> run_script .*\n    > browser_press .*\n      \S", errors)
