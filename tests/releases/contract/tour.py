"""Uses a build until it has sent each event, error code and metric."""

import json
import os
import re
import signal
import socket
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPResponse

from extension.wire import greet
from harness.gateway import DEMO_URL, USUAL_GRANTS, Gateway, take_until
from harness.model import Failure, Reply, call, click, fill
from harness.sandboxes import Sandbox
from harness.waiting import wait_until
from harness.watcher import Watcher
from operating.certificates import Authority

from . import routes, tools
from .fields import value_fields
from .settings import EVERY_SETTING

SETTINGS = {
    "sandbox.max": 1,
    "sandbox.queue": 0,
    "sandbox.max_resumes": 1,
    "sandbox.claude_code": "/nowhere/claude",
    "model.max_retries": 1,
    "tiers.slow.requests_per_minute": 1,
    "tiers.poor.tokens_per_day": 1,
}
FAILING_TURNS = [
    ([Reply(call("task_failed", reason="It cannot be done."))], {}),
    ([], {"intent": 'select "Gold" in Plan', "url": DEMO_URL}),
    ([], {"url": "http://not-allowed.example/"}),
    ([lambda _: Reply(click("Nothing"))] * 4, {}),
    (["Words."] * 3, {"output_schema": {"type": "integer"}}),
    ([Failure(529, "overloaded_error")] * 2, {}),
    ([Failure(401, "authentication_error")], {}),
    ([Failure(404, "not_found_error")], {}),
    ([Reply("I", stop="refusal", details={"category": "made_up"})], {}),
    ([Reply("A long", stop="max_tokens")], {}),
    ([Reply("A long", stop="model_context_window_exceeded")], {}),
    ([Reply(call("browser_snapshot"))], {"max_steps": 1}),
    ([], {"max_cost_usd": 0.000001}),
    ([], {"intent": "press Tab", "confirm": "all", "timeout_s": 0.5}),
]


class Tour:
    def __init__(self, folder, model):
        self.folder, self.model, self.facts = folder, model, defaultdict(set)
        self.gateway = Gateway(folder / "tour", model=model, settings=SETTINGS)
        self.user = self.session_id = None

    def take(self):
        with self.gateway as gateway:
            self.facts["routes"].update(routes.facts(gateway))
            self.facts["grants"].update(routes.grant_facts(gateway))
            self.user = gateway.new_key([*USUAL_GRANTS, "shell", "evaluate"])
            self.session_id = self.user.new_session(shell=True)
            # These two take the gateway 10 s each to notice, so the rest goes on meanwhile.
            with self.silent_client(), self.lost_browser():
                self.complete_turns()
                self.facts["tools"].update(tools.facts(self.user, self.session_id, self.model.requests[0]))
                self.fail_turns()
                self.disturb_turns()
                self.make_bad_requests()
            self.note_metrics(gateway)
            self.damage_the_gateway()
        self.start_with_every_setting()

    def note_events(self, events):
        for event in events:
            # A call's input is the tool's business.
            data = event.data | ({"input": {}} if "input" in event.data else {})
            self.facts["events"].update(value_fields(event.name, data))
            if event.name in ("approval_resolved", "takeover_ended"):
                self.facts["events"].add((f"{event.name}.reason", "=" + json.dumps(data["reason"])))
            if event.name == "done":
                self.note_error(data["status"], data)

    def note_error(self, status, body):
        if body.get("error"):
            self.facts["errors"].add((body["error"]["code"], str(status)))

    def note_answer(self, response):
        body = response.json()
        self.note_error(body.get("status", response.status_code), body)

    def note_metrics(self, gateway):
        text = gateway.http.get("/metrics").raise_for_status().text
        for name, kind in re.findall(r"^# TYPE (\w+) (\w+)", text, re.M):
            labels = "".join(re.findall(rf"^{name}(?:_count)?{{(.*)}} ", text, re.M))
            self.facts["metrics"].add((name, kind))
            self.facts["metrics"].update((name, f"by={label}") for label in re.findall(r'(\w+)="', labels))

    def turn(self, **fields):
        return {"intent": "do it", "session_id": self.session_id, "confirm": "none"} | fields

    def cancel(self):
        self.user.http.post(f"/api/sessions/{self.session_id}/cancel").raise_for_status()

    @contextmanager
    def stalled_turn(self):
        reply = self.model.stall()
        with self.user.streaming(**self.turn()) as events:
            assert reply.reached_fault.wait(60)
            yield reply
            self.note_events(events)

    def complete_turns(self):
        self.model.script(Failure(529, "overloaded_error"), Reply("On it.", fill("Name", "Ada")), "Done.")
        for _ in ("recorded", "replayed"):
            fields = self.turn(url=DEMO_URL, voice=True, screenshots=True, replay=True)
            self.note_events(self.user.stream(**fields))
        for approve in (True, False, None):
            with self.user.streaming(**self.turn(intent="press Tab", confirm="all")) as events:
                self.note_events(asked := take_until(events, "approval"))
                if approve is None:
                    self.cancel()
                else:
                    self.user.answer(asked[-1].data, approve)
                self.note_events(events)
        with (
            self.stalled_turn() as reply,
            Watcher(self.gateway.url, self.session_id, self.user.credential) as person,
        ):
            person.take_over()
            person.hand_back()
            reply.release.set()

    def fail_turns(self):
        for steps, fields in FAILING_TURNS:
            self.model.script(*steps)
            self.note_events(self.user.stream(**self.turn(**fields)))

    def disturb_turns(self):
        with self.stalled_turn():
            self.note_answer(self.user.http.post("/run", json={"intent": "no sandbox is free"}))
            self.cancel()
        with self.stalled_turn():
            resumed = self.model.stall()
            os.kill(Sandbox(self.gateway, self.session_id).agent, signal.SIGKILL)
            assert resumed.reached_fault.wait(60)
            os.kill(Sandbox(self.gateway, self.session_id).agent, signal.SIGKILL)

        reply = self.model.stall()
        with ThreadPoolExecutor(1) as thread:
            answer = thread.submit(self.user.http.post, "/run", json=self.turn())
            assert reply.reached_fault.wait(60)
            self.gateway.http.delete(f"/api/keys/{self.user.key_id}")
            self.note_answer(answer.result())
        self.note_events(self.gateway.stream("do it", engine="claude-code"))

    def make_bad_requests(self):
        owner = self.gateway.http
        slow, poor = (self.gateway.new_key(tier=tier).http for tier in ("slow", "poor"))
        session_id = self.gateway.new_session(instructions="Fixed.")
        for response in (
            owner.post("/run", json={}),
            self.gateway.acting_as(None).http.get("/api/me"),
            slow.get("/api/keys"),
            *(slow.get("/api/me") for _ in range(2)),
            owner.get("/api/sessions/none"),
            owner.put("/run"),
            owner.post("/run", json={"intent": "hi", "session_id": session_id, "instructions": "Other."}),
            owner.post("/run", json={"intent": "x" * 2**20}),
            poor.post("/run", json={"intent": "hi"}),
        ):
            self.note_answer(response)

    @contextmanager
    def silent_client(self):
        with socket.create_connection(("127.0.0.1", self.gateway.http.base_url.port), 60) as connection:
            connection.sendall(b"POST /run HTTP/1.1\r\n")
            yield
            response = HTTPResponse(connection)
            response.begin()
            self.note_error(response.status, json.load(response))

    @contextmanager
    def lost_browser(self):
        user = self.gateway.new_key(["intent", "tab"])
        extension, welcome = greet(user)
        turn = {"intent": "press Tab", "browser": welcome["browser_id"]}
        with extension:
            # This one holds the browser until the extension says what it shares.
            first = user.begin(**turn)
            wait_until(lambda: user.items("/api/browsers")[0]["session_id"], "the turn has the browser")
            self.note_events(user.stream(**turn))
            extension.send(json.dumps({"type": "sharing", "tab": None}))
            user.finish(first)
        wait_until(lambda: not user.items("/api/browsers"), "the browser is gone")
        last = user.begin(**turn, session_id=first["session_id"])
        yield
        user.finish(last)
        self.note_events(user.events(first["session_id"]))

    def damage_the_gateway(self):
        gateway, reply = self.gateway, self.model.stall()
        turn = gateway.begin("do it")
        assert reply.reached_fault.wait(60)
        gateway.stop(signal.SIGKILL)
        gateway.settings["sandbox.max_resumes"] = 0
        (gateway.secrets_dir / "anthropic_api_key").unlink()
        gateway.start().finish(turn)
        gateway.run("do it", session_id=turn["session_id"])
        self.note_events(gateway.events(turn["session_id"]))
        gateway.edit_database("UPDATE sessions SET settings = 'null'")
        self.note_answer(gateway.http.get("/api/sessions"))
        with gateway.open_database() as database:
            database.execute("BEGIN IMMEDIATE")
            self.note_answer(gateway.http.post("/run", json={"intent": "do it"}))

    def start_with_every_setting(self):
        gateway = Gateway(self.folder / "settings", settings=EVERY_SETTING)
        Authority().issue(gateway.secrets_dir)
        with gateway:
            self.note_answer(gateway.http.get("/readyz"))
            self.note_answer(gateway.http.post("/run", json={"intent": "press Tab"}))
            self.note_metrics(gateway)
