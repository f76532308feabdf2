"""A client that does all that clients do, at random, and checks every answer."""

import random
import secrets
from collections.abc import Callable
from typing import Any

from driving import FORM_TITLE, delete, play
from raw_http import Connection
from stand_ins.script import Report, Script

from harness.gateway import Gateway, named, take_until

MOST_SESSIONS = 3


class Client:
    """Its sessions are its own, so it always knows what the answer must be."""

    def __init__(self, gateway: Gateway, form_url: str, browser_id: str, seed: int) -> None:
        self.gateway, self.form_url, self.browser_id = gateway, form_url, browser_id
        self.stranger = gateway.acting_as("gbx_made_up_and_unknown")
        self.random = random.Random(seed)
        self.in_sandbox: list[str] = []
        self.in_tab: list[str] = []
        self.weights: dict[Callable[[], None], int] = {
            self.new_session: 1,
            self.new_tab_session: 3,
            self.model_turn: 10,
            self.streamed_turn: 10,
            self.direct_turn: 4,
            self.tool_call: 8,
            self.dropped_turn: 5,
            self.dropped_reader: 8,
            self.cancelled_turn: 5,
            self.read_back: 5,
            self.suspend: 2,
            self.refused_requests: 8,
        }

    def choose(self) -> Callable[[], None]:
        if not self.in_sandbox:
            return self.new_session
        return self.random.choices(list(self.weights), list(self.weights.values()))[0]

    def rest(self) -> None:
        for session_id in self.in_sandbox + self.in_tab:
            self.gateway.suspend(session_id)

    def new_session(self) -> None:
        self._adopt(self.in_sandbox, url=self.form_url)

    def new_tab_session(self) -> None:
        self._adopt(self.in_tab, browser=self.browser_id)

    def model_turn(self) -> None:
        play(self.gateway, self._script(), session_id=self._any_session())

    def streamed_turn(self) -> None:
        script, headers = self._script(), {"Idempotency-Key": secrets.token_hex(8)}
        events = self.gateway.stream(script.prompt, headers, session_id=self._any_session())
        Report.of(script, "".join(text["delta"] for text in named(events, "text")))

    def direct_turn(self) -> None:
        intent = 'fill Name with "Ada" and click Submit'
        done = self.gateway.run(
            intent, "completed", url=self.form_url, session_id=self.random.choice(self.in_sandbox)
        )
        assert done["usage"]["model_calls"] == 0, done

    def tool_call(self) -> None:
        session_id = self.random.choice(self.in_sandbox)
        assert FORM_TITLE in self.gateway.tool_text(session_id, "browser_navigate", url=self.form_url)

    def dropped_turn(self) -> None:
        script = Script(tokens=20, token_gap_ms=2)
        Report.of(script, self.gateway.finish(self._leave_at_first_text(script))["text"])

    def dropped_reader(self) -> None:
        with Connection(self.gateway.url) as connection:
            connection.send("GET", f"/api/sessions/{self._any_session()}/events")
            if self.random.random() < 0.5:
                connection.read_until(b"event: start")

    def cancelled_turn(self) -> None:
        turn = self._leave_at_first_text(Script(tokens=1, hangs=True))
        self.gateway.http.post(f"/api/sessions/{turn['session_id']}/cancel").raise_for_status()
        done = self.gateway.finish(turn)
        assert done["status"] == "cancelled", done

    def read_back(self) -> None:
        assert self.gateway.events(self._any_session())[-1].name == "done"
        assert self.gateway.items("/api/sessions")

    def suspend(self) -> None:
        """The session's next turn resumes it."""
        self.gateway.suspend(self._any_session())

    def refused_requests(self) -> None:
        unknown_session = f"/api/sessions/ses_{secrets.token_hex(12)}"
        assert self.stranger.refusal("GET", "/api/sessions").startswith("401")
        assert self.gateway.refusal("GET", unknown_session).startswith("404")
        assert self.gateway.refusal("POST", "/run", content="{").startswith("400")
        assert self.gateway.refusal("PUT", "/run").startswith("405")

    def _script(self) -> Script:
        return Script(tool_calls=self.random.randrange(4), tokens=self.random.randrange(50))

    def _any_session(self) -> str:
        return self.random.choice(self.in_sandbox + self.in_tab)

    def _adopt(self, sessions: list[str], **fields: str) -> None:
        """Half of the old sessions stay stored, as a stored session must cost no memory."""
        sessions.append(play(self.gateway, Script(looks_for=FORM_TITLE), **fields)[0])
        if len(sessions) <= MOST_SESSIONS:
            return
        if self.random.random() < 0.5:
            delete(self.gateway, sessions.pop(0))
        else:
            self.gateway.suspend(sessions.pop(0))

    def _leave_at_first_text(self, script: Script) -> dict[str, Any]:
        with self.gateway.streaming(script.prompt, session_id=self._any_session()) as events:
            return take_until(events, "text")[0].data
