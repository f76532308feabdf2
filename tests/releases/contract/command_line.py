"""The commands and flags that `--help` lists and that the parser takes."""

import re
import subprocess

from harness.gateway import BUILD

UNKNOWN = "--made-up-flag"


def facts(home, command=()):
    def glovebox(*arguments):
        line = [BUILD / "glovebox", *command, *arguments]
        result = subprocess.run(line, env={"HOME": str(home)}, capture_output=True, text=True, timeout=60)
        return result.stdout + result.stderr

    def takes(*arguments):
        """The unknown flag keeps the command from running, and must be the parser's only complaint."""
        return re.search(rf"not expected: {UNKNOWN}$", glovebox(*arguments, UNKNOWN, *words), re.M)

    name, manual = " ".join(["glovebox", *command]), glovebox("--help")
    words = ["word"] * sum(
        2 if "x 2" in line else 1 for line in _entries(manual, "Positionals") if "REQUIRED" in line
    )
    assert not takes("--another-made-up-flag"), "the probe can say no"
    if takes():
        yield name, "command"
    for entry in _entries(manual, "Options"):
        flags, *value = entry.split()
        for flag in set(flags.split(",")) - {"-h", "--help"}:
            if flag == "--version" and re.fullmatch(r"glovebox \S+\n", glovebox(flag)):
                yield f"{name} {flag}", "flag"
            elif takes(flag, *["1"] * bool(value)):
                yield f"{name} {flag}", "takes-a-value" if value else "flag"
    for entry in _entries(manual, "Subcommands"):
        yield from facts(home, (*command, entry))


def _entries(manual, heading):
    """The first column of a part of the help."""
    part = manual.partition(f"\n{heading}:\n")[2].partition("\n\n")[0]
    return [
        re.split(r" {2,}| Excludes:", line.strip())[0]
        for line in part.splitlines()
        if re.match(r"  \S", line)
    ]
