"""The solver's command. It imports little, so that it starts fast."""

import json
import socket
import sys

USAGE = """\
solve SEAT tools           the instructions and the tools
solve SEAT start           the next task, and its page
solve SEAT call            one reply, from standard input
solve SEAT done [ANSWER]   the final answer"""


def main(address: str, seat: str = "", command: str = "", *answer: str) -> int | str:
    if command not in ("tools", "start", "call", "done") or (answer and command != "done"):
        return USAGE
    text = sys.stdin.read() if command == "call" else " ".join(answer)
    with socket.socket(socket.AF_UNIX) as connection:
        try:
            connection.connect(address)
            connection.sendall(json.dumps([seat, command, text]).encode() + b"\n")
            succeeded, output = json.loads(connection.makefile("rb").read())
        except (OSError, ValueError):
            return "The rig has stopped."
    if not succeeded:
        return output
    print(output)
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
