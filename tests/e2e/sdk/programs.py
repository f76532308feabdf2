"""Runs the programs that use the clients, as a user would, with nothing of this machine's environment."""

import subprocess
from contextlib import contextmanager
from pathlib import Path

from harness.gateway import OWNER_KEY, ROOT
from harness.model import Reply, call, click

HERE = Path(__file__).parent
TOOLS = ROOT / "build/tools"
NODE = TOOLS / "bin/node"
TYPESCRIPT = TOOLS / "lib/node_modules/typescript"
PYTHON_SOURCE = ROOT / "sdk/python/src"
JAVASCRIPT_SOURCE = ROOT / "web/shared/client"


@contextmanager
def started(*command, folder, url="", **variables):
    environment = {"HOME": str(folder), "PATH": f"{TOOLS}/bin:/usr/bin:/bin"}
    environment |= {"GLOVEBOX_URL": url, "GLOVEBOX_KEY": OWNER_KEY} | variables
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    # A shell has its background jobs ignore Ctrl-C, and their children inherit that.
    command = "env", "--default-signal=INT", *command
    with subprocess.Popen(command, cwd=folder, env=environment, text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def output_of(*command, typed="", status=0, **options):
    with started(*command, **options) as process:
        output, errors = process.communicate(typed, timeout=150)
    assert process.returncode == status, output + errors
    return output


def script_the_tour(model):
    """The replies that tour.py and tour.js need."""
    model.script(
        Reply(call("ask_user", question="Which colour?", choices=["Red", "Green"])),
        Reply(click("Submit")),
        '{"colour": "Green", "days": [{"on": "2031-11-20"}]}',
    )
