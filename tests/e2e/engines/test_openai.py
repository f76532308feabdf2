"""OpenAI-style providers, against a scripted server. scripts/test-llama runs a real one."""

import json

import pytest

from harness.gateway import DEMO_URL, named
from harness.loopback import Handler, LoopbackServer

pytestmark = pytest.mark.one_sandbox


class _ChatHandler(Handler):
    def do_POST(self):
        request = json.loads(self.read_body())
        self.server.requests.append(request | {"path": self.path, "key": self.headers.get("Authorization")})
        status, body = self.server.steps.pop(0)
        self.answer(status, body.encode(), "text/event-stream" if status == 200 else "application/json")


def stream(*deltas, finish="stop"):
    chunks = [{"choices": [{"delta": delta}]} for delta in deltas]
    usage = {"prompt_tokens": 100, "completion_tokens": 9, "prompt_tokens_details": {"cached_tokens": 40}}
    chunks += [{"choices": [{"delta": {}, "finish_reason": finish}]}, {"choices": [], "usage": usage}]
    return 200, "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks) + "data: [DONE]\n\n"


def piece(index, arguments, name=None):
    first = {"id": "call_0"} if name else {}
    return {"tool_calls": [{"index": index, **first, "function": {"name": name, "arguments": arguments}}]}


def refusal(status, message, **more):
    return status, json.dumps({"error": {"message": message, **more}})


@pytest.fixture
def chat():
    with LoopbackServer(_ChatHandler) as server:
        server.requests, server.steps = [], []
        yield server


@pytest.fixture
def settings(chat):
    return {
        "model.default": "local/org/small",
        "providers.local.api": "openai",
        "providers.local.url": f"{chat.url}/v1",
    }


def test_parallel_calls_a_picture_and_usage_with_no_key(own_gateway, chat, settings, engine):
    prefix = "mcp__glovebox__" * (engine == "claude-code")
    chat.steps += [
        stream(
            {"reasoning_content": "Hm."},
            {"content": "Filling."},
            piece(0, '{"fields": [{"target": "Name",', f"{prefix}browser_fill"),
            piece(1, "", f"{prefix}browser_screenshot"),
            piece(0, ' "value": "Zoë"}]}'),
        ),
        stream(piece(0, "{target: Submit}", f"{prefix}browser_click"), finish="tool_calls"),
        stream({"content": "Done."}),
    ]
    with own_gateway(settings=settings, has_model=False) as gateway:
        events = gateway.stream("fill it", url=DEMO_URL, engine=engine)
    done = events[-1].data
    assert (done["status"], done["text"], done["model"]) == ("completed", "Done.", "local/org/small")
    assert [done["usage"][f"{kind}_tokens"] for kind in ("input", "cache_read", "output")] == [180, 120, 27]
    assert [result["is_error"] for result in named(events, "tool_result")] == [False, False]

    last = chat.requests[-1]
    assert (last["path"], last["model"], last["key"]) == ("/v1/chat/completions", "org/small", None)
    roles = [message["role"] for message in last["messages"]]
    assert roles == ["system", "user", "assistant", "tool", "tool", "user", "assistant", "tool"]
    _, _, asked, filled, shot, picture, _, broken = last["messages"]
    assert [one["id"] for one in asked["tool_calls"]] == [filled["tool_call_id"], shot["tool_call_id"]]
    assert "Zoë" in filled["content"]
    assert picture["content"][1]["image_url"]["url"].startswith("data:image/jpeg;base64,")
    assert "not a valid JSON object" in broken["content"]


@pytest.mark.parametrize("says_so", ["config", "server"])
def test_a_model_without_vision_gets_no_images(own_gateway, chat, settings, says_so):
    refusals = [refusal(500, "image input is not supported")] * (says_so == "server")
    chat.steps += [
        stream(piece(0, "{}", "browser_screenshot")),
        *refusals,
        stream({"content": "A"}),
        stream({"content": "B"}),
    ]
    with own_gateway(settings=settings | {"providers.local.vision": says_so == "server"}) as gateway:
        session_id = gateway.run("look", "completed")["session_id"]
        gateway.run("again", "completed", session_id=session_id)
    for request in map(json.dumps, chat.requests[-2:]):
        assert "cannot see pictures" in request
        assert "image_url" not in request


def test_errors_and_quirks(own_gateway, chat, settings):
    environment = {"GLOVEBOX_SECRET_LOCAL_API_KEY": "made-up-local-key"}
    with own_gateway(settings=settings, environment=environment) as gateway:
        chat.steps += [
            refusal(
                400, "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
            ),
            (200, 'data: {"choices": [{"delta": {"content": "Cut"}}]}\n\n'),
            (200, 'data: {"error": {"message": "The worker died"}}\n\n'),
            refusal(400, "Too many tokens", code="context_length_exceeded"),
            stream({"content": "At last."}),
        ]
        assert gateway.run("hi", "completed")["text"] == "At last."
        assert ("max_tokens" in chat.requests[-1], chat.requests[-1]["max_completion_tokens"]) == (
            False,
            16000,
        )
        assert chat.requests[0]["key"] == "Bearer made-up-local-key"
        for step, code in [
            (refusal(401, "Wrong key made-up-local-key"), "model_unauthorized"),
            (refusal(429, "No credit", type="insufficient_quota"), "model_unauthorized"),
            ((404, '{"error": "no such model"}'), "model_rejected"),
            (stream({"content": "A lo"}, finish="length"), "max_tokens"),
            (stream(finish="content_filter"), "model_refused"),
        ]:
            chat.steps.append(step)
            error = gateway.run("hi")["error"]
            assert error["code"] == code
            assert "made-up" not in error["message"]
