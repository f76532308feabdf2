"""Shows a turn as it goes, and puts its approvals and questions to you: ask_on_terminal.py URL INTENT"""

import sys
from getpass import getpass

from glovebox import Approval, Glovebox, Question, events


def approve(approval: Approval) -> bool:
    return input(f"\n{approval.summary} [y/N] ").strip().lower() in ("y", "yes")


def answer(question: Question) -> str | None:
    print(f"\n{question.text}", *question.choices, sep="\n- ")
    if question.takeover_url:
        print(f"Open {question.takeover_url}, and hand the browser back when you are done.")
        return None
    reply = ""
    while not reply.strip():
        reply = getpass(f"For {question.site} only: ") if question.secret else input("> ")
    return reply


url, intent = sys.argv[1:]

with Glovebox() as glovebox:
    for event in glovebox.stream(intent, url=url, confirm="all", on_approval=approve, on_question=answer):
        match event:
            case events.Text():
                print(event.delta, end="", flush=True)
            case events.ToolCall():
                print(f"\n[{event.name}]")
            case events.Done():
                print()
                sys.exit(event.error.message if event.error else 0)
