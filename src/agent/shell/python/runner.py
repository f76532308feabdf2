"""Runs one script in the workspace, with the module `browser`, and reports how it ended."""

import builtins
import faulthandler
import json
import os
import sys
from types import CodeType, ModuleType, TracebackType

BROWSER_SOURCE, SCRIPT_SOURCE, REPORT = 4, 5, 6
SIGTERM = 15  # importing `signal` would add to every start
SCRIPT = "<script>"
WORKSPACE = "/workspace"
UNREPEATABLE_MODULES = {"datetime", "random", "secrets", "uuid", "strftime", "localtime", "gmtime", "urandom"}
OUTSIDE_EVENTS = {"socket.connect", "subprocess.Popen", "os.system", "os.exec", "os.posix_spawn"}

has_other_inputs = False


def watch_inputs(event: str, arguments: tuple[object, ...]) -> None:
    """Notes what makes a script unfit for a recording. It is no guard, as a replay passes the same gate."""
    global has_other_inputs
    if event in OUTSIDE_EVENTS:
        has_other_inputs = True
    elif event in ("open", "os.listdir", "os.scandir") and isinstance(arguments[0], str | os.PathLike):
        is_new_file = event == "open" and isinstance(arguments[2], int) and arguments[2] & os.O_TRUNC
        if not is_new_file and os.path.abspath(arguments[0]).startswith(WORKSPACE):
            has_other_inputs = True


def names_in(code: CodeType) -> set[str]:
    inner = [names_in(constant) for constant in code.co_consts if isinstance(constant, CodeType)]
    return set(code.co_names).union(*inner)


def read_source(descriptor: int) -> str:
    with open(descriptor, encoding="utf-8-sig") as source:
        return source.read()


def failing_line(problem: BaseException) -> int | None:
    line = problem.lineno if isinstance(problem, SyntaxError) and problem.filename == SCRIPT else None
    step: TracebackType | None = problem.__traceback__
    while step:
        if step.tb_frame.f_code.co_filename == SCRIPT:
            line = step.tb_lineno
        step = step.tb_next
    return line


def run() -> dict[str, object]:
    browser = sys.modules["browser"] = ModuleType("browser")
    exec(read_source(BROWSER_SOURCE), vars(browser))
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(main).update(browser=browser, __builtins__=builtins)
    try:
        code = compile(read_source(SCRIPT_SOURCE), SCRIPT, "exec")
        sys.addaudithook(watch_inputs)
        exec(code, vars(main))
    except BaseException as problem:
        if not isinstance(problem, SystemExit) or problem.code:
            kind = "browser.Error" if isinstance(problem, browser.Error) else type(problem).__name__
            return {"line": failing_line(problem), "error": f"{kind}: {problem}"[:4000]}
    return {"has_other_inputs": has_other_inputs or bool(names_in(code) & UNREPEATABLE_MODULES)}


# So that the kernel ends the script, and not the agent, when memory runs out.
try:
    with open("/proc/self/oom_score_adj", "w") as score:
        score.write("1000")
except OSError:
    pass
os.chdir(WORKSPACE)
faulthandler.register(SIGTERM, REPORT, all_threads=False, chain=True)
runner = sys.modules["__main__"]  # its globals must outlive its place in sys.modules
report = run()
os.write(REPORT, json.dumps(report).encode())
sys.exit("error" in report)
