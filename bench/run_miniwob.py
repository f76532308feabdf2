"""MiniWoB++ with scripted solvers, which see only tool results and act only through the tools."""

import argparse
import queue
import sys
import time
from collections import Counter
from importlib.metadata import distribution
from pathlib import Path

from rig import describe_machine, glovebox_browser
from solvers import SOLVERS
from solvers.episode import Episode

from browser.driving import PageServer

HTML = Path(distribution("miniwob").locate_file("miniwob/html"))

# Seeds the task, and sends its own reward to the server, where no solver can see it.
JUDGE = """<script>{
  const [start, end] = [core.startEpisodeReal, core.endEpisode];
  core.startEpisodeReal = () => { Math.seedrandom(SEED); start(); };
  core.endEpisode = (...all) => {
    end(...all);
    navigator.sendBeacon("/reward/EPISODE", WOB_RAW_REWARD_GLOBAL);
  };
}</script>"""


def play(browser, task, seed):
    """Returns the verdict, and the calls that were made."""
    rewards = queue.Queue()
    judge = JUDGE.replace("SEED", str(seed)).replace("EPISODE", f"{task}-{seed}")
    page = (HTML / f"miniwob/{task}.html").read_text().replace("</body>", judge + "</body>")
    browser.server.pages = {
        f"/miniwob/{task}.html": (200, page.encode(), "text/html; charset=utf-8"),
        f"/reward/{task}-{seed}": lambda request: rewards.put(float(request.body)) or "Noted",
    }
    browser.open(f"miniwob/{task}.html")
    episode = Episode(browser)
    try:
        episode.start()
        SOLVERS[task](episode)
    except Exception as problem:
        return "gave up", [*episode.calls, repr(problem)]
    # Every call said that it worked. Anything short of full reward counts against the tools, even if the
    # fault is the solver's.
    try:
        reward = rewards.get(timeout=3)
    except queue.Empty:
        reward = None
    return "solved" if reward == 1 else "false success", [*episode.calls, f"reward: {reward}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=sorted(SOLVERS))
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--verbose", action="store_true", help="show the calls of episodes that fail")
    options = parser.parse_args()
    totals, calls, began = Counter(), 0, time.monotonic()
    with PageServer(HTML) as server, glovebox_browser(server) as browser:
        for task in options.tasks:
            verdicts = Counter()
            for seed in range(options.first_seed, options.first_seed + options.seeds):
                verdict, log = play(browser, task, seed)
                verdicts[verdict] += 1
                calls += len(log) - 1
                if verdict != "solved":
                    print(f"  {task}, seed {seed}: {verdict}", *log[0 if options.verbose else -1 :], sep="\n")
            print(f"{task:32}{verdicts['solved']:3} of {options.seeds}", flush=True)
            totals += verdicts
    print(
        f"{len(options.tasks)} tasks: {totals['solved']} of {totals.total()} episodes solved, "
        f"{totals['false success']} false successes, {calls} tool calls, {time.monotonic() - began:.0f} s"
    )
    print(describe_machine())
    return totals["false success"] > 0 or totals["solved"] < 0.99 * totals.total()


if __name__ == "__main__":
    sys.exit(main())
