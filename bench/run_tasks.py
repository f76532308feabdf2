"""Tasks in web applications, solved through Glovebox's tools, Playwright MCP's, or by Glovebox's agent."""

import argparse
import os
import signal
import sys
from pathlib import Path

from tasks import agent, catalog, records
from tasks.errors import Refusal
from tasks.report import print_report
from tasks.server import serve

ARMS = ["glovebox", "playwright"]


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text} is not a whole number above 0")
    return int(text)


def add_run_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", type=Path, help="a folder of applications, or a JSON file of tasks for running ones")
    add("--out", type=Path, required=True, help="a new folder for the logs and outcomes")
    add("--apps", nargs="+", default=[], help="only these applications")
    add("--difficulty", nargs="+", help="only tasks with one of these")
    add("--only", nargs="+", metavar="APP/ID", help="only these tasks")
    add("--exclude", nargs="+", type=Path, default=[], help="earlier runs, or files with an APP/ID a line")
    add("--count", type=positive, help="draw this many, evenly from the applications. The default is all")
    add("--seed", type=int, default=1, help="for the draw")
    add("--max-replies", type=positive, default=50, help="for a task, with its final answer")


def add_provider_options(parser: argparse.ArgumentParser) -> None:
    key = parser.add_mutually_exclusive_group(required=True)
    key.add_argument("--key-file", type=Path, help="the file that holds the provider's key")
    key.add_argument("--key-variable", help="the name of the variable that holds it")
    parser.add_argument("--provider-url", required=True)
    parser.add_argument("--model", required=True)
    parser.add_argument("--api", choices=["anthropic", "openai"], default="anthropic")
    parser.add_argument(
        "--prices", nargs=4, type=float, default=[], metavar=agent.PRICE_KINDS, help="USD a million tokens"
    )


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run tasks", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    serving = commands.add_parser("serve", help="hold seats for solvers, until their tasks are done")
    add_run_options(serving)
    serving.add_argument("--arms", nargs="+", choices=ARMS, default=ARMS)
    serving.add_argument("--seats", type=positive, default=1, help="for each arm, to share its tasks")
    running = commands.add_parser("agent", help="run Glovebox's agent, which spends the key")
    add_run_options(running)
    add_provider_options(running)
    commands.add_parser("report", help="print the tables of runs").add_argument("runs", nargs="+", type=Path)
    return parser.parse_args()


def choose_tasks(options: argparse.Namespace) -> list[catalog.Task]:
    tasks = catalog.load(options.source, options.apps)
    if unknown := set(options.only or []) - {task.name for task in tasks}:
        raise Refusal(f"There is no task {', '.join(sorted(unknown))}.")
    excluded = {name for path in options.exclude for name in records.task_names(path)}
    tasks = [
        task
        for task in tasks
        if task.name not in excluded
        and (not options.only or task.name in options.only)
        and (not options.difficulty or task.difficulty in options.difficulty)
    ]
    if not tasks:
        raise Refusal("No task fits these options.")
    return catalog.draw(tasks, options.count, options.seed) if options.count else tasks


def read_provider(options: argparse.Namespace) -> agent.Provider:
    key = options.key_file.read_text() if options.key_file else os.environ.get(options.key_variable, "")
    if not key.strip():
        raise Refusal("The file or variable that was named for the key holds nothing.")
    return agent.Provider(options.api, options.provider_url, options.model, options.prices, key.strip())


def main(options: argparse.Namespace) -> bool:
    if options.command == "report":
        return print_report(options.runs)
    tasks, run = choose_tasks(options), options.out.resolve()
    if options.command == "agent":
        provider = read_provider(options)
        records.begin_run(run, [agent.ARM], tasks)
        agent.run_agent(run, tasks, provider, options.max_replies)
    else:
        arms = sorted(set(options.arms))
        records.begin_run(run, arms, tasks)
        serve(run, tasks, arms, options.seats, options.max_replies)
    return print_report([run])


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        sys.exit(main(parse_options()))
    except (Refusal, OSError) as problem:
        print(problem, file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit("Stopped.")
