"""The dialects for OpenAI's two APIs, against a real llama.cpp. Its model is too small to choose a tool."""

import json
import os
import socket
import subprocess
from pathlib import Path

import httpx
import pytest

from harness.gateway import DEMO_URL, ENGINES, Gateway, named
from harness.loopback import Handler, LoopbackServer
from harness.waiting import wait_until


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    prefix, home = Path(os.environ["LLAMA_PREFIX"]), tmp_path_factory.mktemp("llama")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [prefix / "bin/llama-server", "--model", prefix / "model.gguf", "--port", str(port), "--jinja"]
    command += ["--chat-template-file", Path(__file__).with_name("tools.jinja"), "--temp", "0"]
    command += ["--ctx-size", "4096", "--parallel", "1"]
    with (
        open(home / "log", "w") as log,
        subprocess.Popen(command, env={"HOME": str(home)}, stdout=log, stderr=log) as server,
    ):
        wait_until(
            lambda: (
                "listening" in (home / "log").read_text().rpartition("model loaded")[2]
                and "model loaded" in (home / "log").read_text()
            ),
            "llama.cpp has loaded the model",
        )
        yield f"http://127.0.0.1:{port}"
        server.terminate()


class _Forcer(Handler):
    """Passes all on as it is, but makes the first reply a call of one tool.

    With "required" alone, the model may talk until its tokens run out, so it is shown examples.
    """

    def do_POST(self):
        request = json.loads(self.read_body())
        is_chat = "messages" in request
        history = "messages" if is_chat else "input"
        if not any(item.get("role") == "tool" or "output" in item for item in request[history]):
            [tool] = [
                tool
                for tool in request["tools"]
                if tool.get("function", tool)["name"] == "browser_screenshot"
            ]
            tool.get("function", tool)["parameters"] = {
                "type": "object",
                "properties": {},
                "additionalProperties": False,
            }
            call = {"name": "browser_screenshot", "arguments": "{}"}
            asked = {"role": "user", "content": "Take a picture."}
            called = {"role": "assistant", "tool_calls": [{"id": "c", "type": "function", "function": call}]}
            called = called if is_chat else {"type": "function_call", "call_id": "c", **call}
            request.pop("instructions", None)
            request[history] = [asked, called] * 4 + [asked]
            request |= {"tools": [tool], "tool_choice": "required", "parallel_tool_calls": False}
        reply = httpx.post(self.server.llama + self.path, json=request, timeout=120, trust_env=False)
        self.server.statuses.append(reply.status_code)
        self.answer(reply.status_code, reply.content, reply.headers["Content-Type"])


@pytest.fixture(params=["openai", "responses"])
def api(request):
    return request.param


def gateway_for(url, folder, api):
    settings = {
        "model.default": "llama/smol",
        "providers.llama.api": api,
        "providers.llama.url": f"{url}/v1",
    }
    return Gateway(folder, settings=settings | {"providers.llama.max_tokens": 48})


def answered(done):
    return done["status"] == "completed" or done["error"]["code"] == "max_tokens"


@pytest.mark.parametrize("engine", ENGINES)
def test_text_streams_and_is_counted(llama, tmp_path, api, engine):
    with gateway_for(llama, tmp_path, api) as gateway:
        events = gateway.stream("Say hello.", engine=engine)
        done = events[-1].data
        assert answered(done), done
        assert "".join(one["delta"] for one in named(events, "text")) == done["text"] != ""
        assert len(named(events, "text")) > 1
        assert 0 < done["usage"]["output_tokens"] <= 48
        assert (
            gateway.run(
                "Again.",
                session_id=done["session_id"],
            )["usage"]["cache_read_tokens"]
            > 100
        )


def test_a_call_runs_and_its_picture_is_left_out(llama, tmp_path, api):
    with LoopbackServer(_Forcer) as forcer, gateway_for(forcer.url, tmp_path, api) as gateway:
        forcer.llama, forcer.statuses = llama, []
        events = gateway.stream("Take a picture.", url=DEMO_URL, max_steps=2)
    assert named(events, "tool_result")[0]["text"] == "Took a screenshot.", events
    # It learns that there is no vision, and first, on Responses, that a result takes no picture.
    refusals = [False] * (2 if api == "responses" else 1)
    assert [status == 200 for status in forcer.statuses] == [True, *refusals, True]


def test_a_full_context_is_recovered_from(llama, tmp_path, api):
    with gateway_for(llama, tmp_path, api) as gateway:
        session_id = gateway.new_session()
        for _ in range(3):
            events = gateway.stream("Say hello.", session_id=session_id, context="one two three four " * 350)
            assert answered(events[-1].data), events[-1]
        assert "too long" in named(gateway.events(session_id), "retry")[0]["reason"]
