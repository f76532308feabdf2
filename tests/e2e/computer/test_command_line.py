"""The `glovebox` commands, against a real gateway."""

import json
import re
import signal
import subprocess

import pytest

from computer.command_line import CommandLine
from harness.gateway import BUILD, DEMO_URL, OWNER_KEY
from harness.manual import examples
from harness.model import Reply, call, fill


@pytest.fixture
def glovebox(gateway, tmp_path):
    return CommandLine(gateway, tmp_path)


def test_the_browsers_fields_go_to_a_new_session_only(gateway, tmp_path):
    glovebox = CommandLine(gateway, tmp_path)
    flags = ["--viewport", "390x844", "--geolocation", "-33.87,151.21", "--time-zone", "Australia/Sydney"]
    script = "script=[innerWidth, new Date(0).getHours()].join()"
    assert "390,10" in glovebox("tool", "--new", *flags, "browser_evaluate", script)[0]
    assert gateway.items("/api/sessions")[0]["geolocation"] == {"latitude": -33.87, "longitude": 151.21}
    assert "Add --new" in glovebox("tool", "--locale", "de", "browser_snapshot", status=2)[1]
    assert '"locale" is fixed' in glovebox("run", "--continue", "--locale", "de", "press Tab", status=2)[1]


def test_the_manuals_examples_run(gateway, tmp_path):
    environment = {
        "HOME": str(tmp_path),
        "PATH": f"{BUILD}:/usr/bin:/bin",
        "URL": gateway.url,
        "KEY": OWNER_KEY,
    }
    script = "".join(examples("command-line.md", "sh"))
    ran = subprocess.run(
        ["bash", "-ec", script], env=environment, cwd=tmp_path, capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stderr
    for shown in ("Thank you, Grace.", "is ready.", "gbx_", "cost_usd", "\n# "):
        assert shown in ran.stdout
    assert (tmp_path / "sorted.txt").read_text() == "1\n2\n3\n"
    assert (tmp_path / "form.jpg").read_bytes().startswith(b"\xff\xd8")
    assert (tmp_path / "form.pdf").read_bytes().startswith(b"%PDF")
    assert len(gateway.items("/api/sessions")) == 1, "the page commands delete their own sessions"


def test_login_checks_the_key_and_keeps_it_for_that_gateway_only(glovebox, gateway, site, closed_port):
    glovebox.environment = {"HOME": str(glovebox.home)}
    assert "glovebox login" in glovebox("status", status=2)[1]
    glovebox("login", gateway.url, typed="gbx_wrong\n", status=2)
    assert "did not answer" in glovebox("login", f"127.0.0.1:{closed_port}", typed=OWNER_KEY, status=2)[1]
    assert not (glovebox.home / ".config").exists()
    glovebox("login", gateway.url + "/", typed=OWNER_KEY + "\n")
    assert (glovebox.home / ".config/glovebox/login.json").stat().st_mode & 0o777 == 0o600
    assert json.loads(glovebox("status", "--json")[0])["ready"]
    glovebox.environment["GLOVEBOX_URL"] = site.url
    glovebox("status", status=2)
    assert site.visits == []


def test_run_shows_steps_and_text_and_its_status_tells_the_outcome(glovebox, model):
    model.script(Reply("One moment.", fill("Name", "Ada")), "It is filled.")
    output, errors = glovebox("run", "sign up", "--url", DEMO_URL)
    assert output == "One moment.\nIt is filled.\n"
    assert re.match(r'> browser_fill .*\n  Filled textbox "Name".*\ncompleted, 2 model calls', errors)
    model.script(Reply(call("task_failed", reason="No such item.")), Reply(call("browser_snapshot")))
    done = json.loads(glovebox("run", "buy it", "--continue", "--json", status=1)[0])
    assert done["error"]["code"] == "task_failed"
    assert done["session_id"] in errors
    assert "max_steps" in glovebox("run", "look", "--max-steps", "1", status=3)[1]
    assert "no session" in glovebox("run", "hi", "--session", "ses_none", status=2)[1]
    glovebox("run", status=2)


def test_ctrl_c_cancels_the_turn(glovebox, model):
    reply = model.stall()
    with glovebox.start("run", "hi", "--json") as process:
        assert reply.reached_fault.wait(30)
        process.send_signal(signal.SIGINT)
        assert json.loads(process.communicate()[0])["status"] == "cancelled"
    assert process.returncode == 130


@pytest.mark.parametrize(("typed", "is_approved"), [("y\n", True), ("\n", False), ("", False)])
def test_approvals_are_asked_for(glovebox, gateway, typed, is_approved):
    intent = ("run", 'fill Name with "A"', "--url", DEMO_URL, "--confirm", "all")
    assert "Allow this? [y/N]" in glovebox(*intent, typed=typed, status=int(not is_approved))[1]
    output, errors = glovebox("exec", "echo ran", typed=typed, status=0 if is_approved else 125)
    assert '"echo ran"' in errors
    assert output == "ran\n" * is_approved


def test_exec_passes_on_arguments_streams_and_status(glovebox):
    assert glovebox("exec", "printf", "%s|", "a b", "it's", "$HOME", "--json")[0] == "a b|it's|$HOME|--json|"
    assert glovebox("exec", "echo out; echo err >&2; exit 7", status=7) == ("out\n", "err\n")
    assert "time limit" in glovebox("exec", "--timeout", "0.1", "--", "sleep", "908", status=124)[1]
    glovebox("exec", "kill -9 $$", status=137)


def test_cp_moves_every_byte_of_files_and_folders(glovebox):
    content = bytes(range(256)) * 20000
    (glovebox.home / "d/e").mkdir(parents=True)
    (glovebox.home / "d/e/a b#.bin").write_bytes(content)
    (glovebox.home / "d/empty").touch()
    assert "100% of 5120000 bytes" in glovebox.on_terminal("cp", "d", ":in/")
    assert glovebox("cp", ":in/d", "back")[1] == "Copied 2 files, 5120000 bytes.\n"
    assert (glovebox.home / "back/e/a b#.bin").read_bytes() == content
    assert "has no file" in glovebox("cp", ":missing", "back/e/a b#.bin", status=2)[1]
    assert (glovebox.home / "back/e/a b#.bin").read_bytes() == content
    assert "colon" in glovebox("cp", "d", "e", status=2)[1]


def test_read_gives_the_whole_page(glovebox, site):
    paragraphs = ["é" * 30000, *(f"Paragraph {number}" for number in range(2000))]
    site.pages["/"] = "".join(f"<p>{text}" for text in paragraphs)
    assert glovebox("read", site.url)[0].strip().split("\n\n") == paragraphs
    assert "blocked" in glovebox("read", "http://127.0.0.2/", status=1)[1]


def test_no_text_from_outside_steers_the_terminal(glovebox, site, model):
    hostile = "a\x1b]0;title\x07\x9b2J\x7f\r\u202eb"
    site.pages["/"] = f"<button id=b></button><script>b.textContent = {json.dumps(hostile)}</script>"
    model.script(Reply(hostile, call("browser_read")), hostile, hostile)
    shown = [
        *glovebox("run", "look", "--url", site.url),
        *glovebox("run", "look", "--json"),
        *glovebox("read", site.url),
        *glovebox("exec", f"echo '{hostile}' | tee /dev/stderr"),
    ]
    assert "".join(shown).count("title") >= 6
    assert not re.search("[\x1b\x07\x9b\x7f\r\u202e]", "".join(shown))


def test_no_color(glovebox):
    assert "\x1b[2m" in glovebox.on_terminal("run", "scroll down")
    glovebox.environment["NO_COLOR"] = "1"
    assert "\x1b" not in glovebox.on_terminal("run", "scroll down")


def test_a_mistyped_or_missing_command_is_named(glovebox):
    assert "not expected: sesions" in glovebox("sesions", status=2)[1]
    assert "A subcommand is required" in glovebox(status=2)[1]


def test_keys_and_sessions_are_managed(glovebox, gateway):
    made = json.loads(glovebox("keys", "create", "--grants", "sandbox,shell", "ci", "--json")[0])
    assert re.search(rf"{made['key_id']} +ci +sandbox,shell", glovebox("keys")[0])
    rotated = gateway.acting_as(glovebox("keys", "rotate", made["key_id"])[0].strip())
    assert rotated.items("/api/sessions") == []
    glovebox("keys", "revoke", made["key_id"])
    assert rotated.refusal("GET", "/api/sessions").startswith("401")
    session_id = gateway.new_session()
    assert session_id in glovebox("sessions")[0]
    glovebox("sessions", "delete", session_id)
    assert json.loads(glovebox("sessions", "--json")[0])["items"] == []
