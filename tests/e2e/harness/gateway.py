import copy
import json
import os
import signal
import sqlite3
import subprocess
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

from .waiting import wait_until

ROOT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("TEST_BUILD_DIR", ROOT / "build/release")).resolve()
IMAGE_TAG = os.environ.get("TEST_IMAGE_TAG", "test")
IMAGE = f"glovebox-sandbox:{IMAGE_TAG}"
DISPLAY = os.environ.get("TEST_DISPLAY", "headless")
OWNER_KEY = "gbx_made_up_owner_key_0123456789abcdef"
USUAL_GRANTS = ("intent", "sandbox", "files", "private_network", "tokens")
ENGINES = ("native", "claude-code", "codex")
DEMO_URL = "http://demo.glovebox.internal/"


@dataclass
class Event:
    id: int
    name: str
    data: dict


def read_events(response):
    assert response.status_code == 200, response.read()
    assert response.headers["Content-Type"] == "text/event-stream"
    fields = {}
    for line in response.iter_lines():
        if line and not line.startswith(":"):
            name, value = line.split(": ", 1)
            fields[name] = value
        elif fields:
            yield Event(int(fields["id"]), fields["event"], json.loads(fields["data"]))
            fields = {}


def named(events, name):
    return [event.data for event in events if event.name == name]


def take_until(events, name):
    """Reads a stream up to and including the first event of this name."""
    taken = []
    for event in events:
        taken.append(event)
        if event.name == name:
            return taken
    raise AssertionError(f"the stream ended with no {name}: {taken}")


class Gateway:
    """The real `glovebox serve`, with a cleared environment and a HOME and data folder of its own.

    `settings` maps "section.key" to a value. With a `model`, the gateway has its URL and its made-up key.
    """

    def __init__(self, folder, backend="bubblewrap", model=None, settings=None, environment=None):
        self.folder, self.backend = Path(folder), backend
        self.data_dir, self.secrets_dir = self.folder / "data", self.folder / "secrets"
        self.secrets_dir.mkdir(parents=True)
        (self.secrets_dir / "owner_key").write_text(OWNER_KEY + "\n")
        if model:
            (self.secrets_dir / "anthropic_api_key").write_text(model.key + "\n")
        self.settings = {
            "server.listen": "127.0.0.1:0",
            "server.data_dir": str(self.data_dir),
            "server.secrets_dir": str(self.secrets_dir),
            "server.drain_s": 0,
            "providers.anthropic.url": model.url if model else "http://127.0.0.1:9",
            "sandbox.backend": backend,
            "sandbox.image": IMAGE,
            "sandbox.warm": 1,
            "browser.display": DISPLAY,
            "egress.allow": [],
            "egress.allow_private": ["127.0.0.1"],
            "limits.requests_per_minute": 0,
            "limits.failed_sign_ins_per_minute": 0,
        } | (settings or {})
        self.environment = {"HOME": str(self.folder)} | (environment or {})
        self.program, self.user = BUILD / "glovebox", None
        self.process = self.http = self.url = None

    def write_config(self):
        config = self.folder / "glovebox.toml"
        config.write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in self.settings.items()))
        return config

    def command(self, name, *arguments):
        """Runs a command of `glovebox` with this gateway's config, to its end."""
        command = [self.program, name, "--config", self.write_config(), *arguments]
        return subprocess.run(command, env=self.environment, capture_output=True, text=True, timeout=120)

    def spawn(self):
        config = self.write_config()
        with open(self.folder / "log", "a") as log:
            self.process = subprocess.Popen(
                [self.program, "serve", "--config", config],
                env=self.environment,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                user=self.user,
                group=self.user,
                extra_groups=None if self.user is None else [],
            )

    def start(self):
        self.spawn()
        line = self.process.stdout.readline()
        assert line.startswith("listening on http"), self.log
        return self.connect(line.split()[-1])

    def connect(self, url):
        self.url = url
        headers = {"Authorization": f"Bearer {OWNER_KEY}"}
        self.http = httpx.Client(
            base_url=self.url, headers=headers, timeout=90, trust_env=False, verify=False
        )
        return self

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        try:
            status = self.process.wait(60)
        finally:
            self.process.kill()
            self.process.stdout.close()
        assert status == (0 if how == signal.SIGTERM else -how), self.log

    def restart(self, how=signal.SIGTERM):
        self.stop(how)
        self.start()

    def reload(self):
        """Sends SIGHUP, and returns the line that the log has for it."""
        before = self.log.count("reloaded")
        self.process.send_signal(signal.SIGHUP)
        wait_until(lambda: self.log.count("reloaded") > before, "the reload is logged")
        return [line for line in self.log.splitlines() if "reloaded" in line][-1]

    def keep_port(self):
        """So that clients find the next start at the same address."""
        self.settings["server.listen"] = self.url.removeprefix("http://")

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        try:
            if self.process.returncode is None:
                self.check_agents_for_sanitizer_reports()
        finally:
            if self.process.returncode is None:
                self.stop()
            self.http.close()
        # A gateway that was killed has no exit status to say so.
        assert "Sanitizer" not in self.log, self.log

    def check_agents_for_sanitizer_reports(self):
        """A turn goes on after its agent has crashed, so only the sandbox's output has the report."""
        if BUILD.name == "asan":
            for sandbox in self.items("/api/sandboxes", limit=1000):
                output = self.http.get(f"/api/sandboxes/{sandbox['sandbox_id']}").text
                assert "Sanitizer" not in output, json.loads(output)["output"]

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def wait_for_log(self, words):
        """The first line of the log that has these words."""
        return wait_until(
            lambda: [line for line in self.log.splitlines() if words in line], f"{words} is logged"
        )[0]

    def read_secret(self, name):
        return (self.data_dir / name).read_text().strip()

    def state_parts(self):
        """The size of each stored piece of a browser's state, by its first bytes."""
        with self.open_database() as database:
            return dict(
                database.execute("SELECT hex(substr(sealed, 1, 13)), length(sealed) FROM state_parts")
            )

    def open_database(self):
        return closing(sqlite3.connect(self.data_dir / "glovebox.db", isolation_level=None))

    def edit_database(self, statements):
        with self.open_database() as database:
            database.executescript(statements)

    def files_holding(self, words):
        return [
            file
            for file in self.data_dir.rglob("*")
            if file.is_file() and words.encode() in file.read_bytes()
        ]

    def acting_as(self, credential, **headers):
        """The same gateway, as another key or token sees it."""
        other = copy.copy(self)
        headers |= {"Authorization": f"Bearer {credential}"} if credential else {}
        other.http = httpx.Client(
            base_url=self.url, headers=headers, timeout=90, trust_env=False, verify=False
        )
        other.credential = credential
        return other

    def new_key(self, grants=USUAL_GRANTS, **terms):
        """The gateway as a new key sees it, with its `key_id`."""
        response = self.http.post("/api/keys", json={"name": "test", "grants": grants, **terms})
        assert response.status_code == 201, response.text
        other = self.acting_as(response.json()["key"])
        other.key_id = response.json()["key_id"]
        return other

    def new_token(self, subject, **fields):
        response = self.http.post("/api/tokens", json={"subject": subject, **fields})
        assert response.status_code == 201, response.text
        return self.acting_as(response.json()["token"])

    def items(self, path, **parameters):
        return self.http.get(path, params=parameters).raise_for_status().json()["items"]

    def refusal(self, method, path, **options):
        """The status, code and message of a request that must be refused."""
        response = self.http.request(method, path, **options)
        assert response.status_code >= 400, response.text
        return "{} {code}: {message}".format(response.status_code, **response.json()["error"])

    def answer(self, approval, approve):
        self.http.post(
            f"/api/approvals/{approval['approval_id']}", json={"approve": approve}
        ).raise_for_status()

    def reply(self, question, answer):
        self.http.post(
            f"/api/questions/{question['question_id']}", json={"answer": answer}
        ).raise_for_status()

    def run(self, intent, expect=None, **fields):
        """Posts to /run and returns the `done`, whose status must be `expect` if that is given."""
        response = self.http.post("/run", json={"intent": intent, **fields})
        done = response.json()
        assert response.status_code == (200 if done.get("status") == "completed" else 422), done
        assert expect in (None, done["status"]), done
        return done

    def begin(self, intent, **fields):
        """Posts to /run without waiting, and returns the ids."""
        response = self.http.post("/run", json={"intent": intent, "wait_s": 0, **fields})
        assert response.status_code == 202, response.text
        return response.json()

    def finish(self, turn):
        path = f"/api/sessions/{turn['session_id']}/turns/{turn['turn_id']}"
        return self.http.get(path, params={"wait_s": 60}).json()

    @contextmanager
    def streaming(self, intent, headers=None, **fields):
        with self.http.stream(
            "POST", "/stream", json={"intent": intent, **fields}, headers=headers
        ) as response:
            yield read_events(response)

    def stream(self, intent, headers=None, **fields):
        with self.streaming(intent, headers, **fields) as events:
            return list(events)

    def events(self, session_id, headers=None, **parameters):
        """The session's stored events."""
        path = f"/api/sessions/{session_id}/events"
        with self.http.stream(
            "GET", path, params={"follow": "false", **parameters}, headers=headers
        ) as response:
            return list(read_events(response))

    def new_session(self, **fields):
        response = self.http.post("/api/sessions", json=fields)
        assert response.status_code == 201, response.text
        return response.json()["session_id"]

    def session(self, session_id):
        return self.http.get(f"/api/sessions/{session_id}").json()

    def suspend(self, session_id):
        response = self.http.post(f"/api/sessions/{session_id}/suspend")
        assert response.status_code == 200, response.text

    def tool(self, session_id, name, /, **arguments):
        """Calls the tools route and returns MCP's result."""
        response = self.http.post(f"/api/sessions/{session_id}/tools/{name}", json=arguments)
        assert response.status_code == 200, response.text
        return response.json()

    def tool_text(self, session_id, name, /, **arguments):
        """The text of a tool call that must succeed."""
        result = self.tool(session_id, name, **arguments)
        assert not result["isError"], result
        return result["content"][0]["text"]

    def delete_sessions(self):
        for session in self.http.get("/api/sessions", params={"limit": 1000}).json()["items"]:
            assert self.http.delete(f"/api/sessions/{session['session_id']}").status_code == 204
