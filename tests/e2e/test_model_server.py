"""The scripted model server itself: the official client reads it, and it refuses what the API refuses."""

import httpx
import pytest

from harness.model import Failure, Reply, click

ASK = {"role": "user", "content": "Click it"}
TOOLS = [{"name": "browser_click", "input_schema": {"type": "object"}}]
BASE = {"model": "claude-sonnet-5-6", "max_tokens": 1000, "tools": TOOLS, "messages": [ASK]}


@pytest.fixture
def anthropic():
    """The import takes seconds, which every worker would spend if it were at the top."""
    import anthropic

    return anthropic


@pytest.fixture
def client(anthropic, model):
    http = anthropic.DefaultHttpxClient(trust_env=False)
    return anthropic.Anthropic(api_key=model.key, base_url=model.url, max_retries=0, http_client=http)


def test_the_official_client_holds_a_conversation(client, model):
    use = click("Sübmit ✓")
    model.script(Reply("Clicking ✓", use), "Done.")
    with client.messages.stream(**BASE) as stream:
        reply = stream.get_final_message()
    assert [block.type for block in reply.content] == ["thinking", "text", "tool_use"]
    assert (reply.content[1].text, reply.content[2].input) == ("Clicking ✓", use["input"])
    assert (reply.stop_reason, reply.usage.output_tokens) == ("tool_use", 60)

    result = {"role": "user", "content": [{"type": "tool_result", "tool_use_id": use["id"], "content": "ok"}]}
    messages = [ASK, {"role": "assistant", "content": reply.content}, result]
    assert client.messages.create(**BASE | {"messages": messages}).content[1].text == "Done."


def test_the_official_client_reads_its_errors(anthropic, client, model):
    model.script(Failure(429, "rate_limit_error"), Reply("Half", fault="overloaded_error"))
    with pytest.raises(anthropic.RateLimitError):
        client.messages.create(**BASE)
    with (
        pytest.raises(anthropic.APIStatusError, match="overloaded_error"),
        client.messages.stream(**BASE) as stream,
    ):
        stream.get_final_message()


def after(*assistant, user="Go on"):
    return {
        "messages": [
            ASK,
            {"role": "assistant", "content": list(assistant)},
            {"role": "user", "content": user},
        ]
    }


USE = {"type": "tool_use", "id": "toolu_1", "name": "browser_click", "input": {}}
RESULT = {"type": "tool_result", "tool_use_id": "toolu_1"}
MARKED = {"type": "text", "text": "a", "cache_control": {"type": "ephemeral"}}
NO_PNG = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"temperature": 0}, "sampling"),
        ({"thinking": {"type": "enabled", "budget_tokens": 500}}, "adaptive"),
        ({"thinking": {"type": "disabled"}}, "adaptive"),
        ({"tool_choice": {"type": "any"}}, "forced"),
        ({"tools": [TOOLS[0] | {"name": "browser.click"}]}, "name"),
        ({"messages": [ASK, {"role": "assistant", "content": "Sure"}]}, "prefill"),
        (after(USE), "tool_result"),
        (after(USE, user=[{"type": "text", "text": "a"}, RESULT]), "come first"),
        (after({"type": "thinking", "thinking": "a", "signature": "b"}), "different conversation"),
        (after({"type": "text", "text": " "}), "non-empty"),
        ({"system": [MARKED] * 5}, "at most 4"),
        ({"messages": [{"role": "user", "content": [NO_PNG]}]}, "media_type"),
    ],
)
def test_it_refuses(model, change, words):
    headers = {"x-api-key": model.key, "anthropic-version": "2026-10-21"}
    url = f"{model.url}/v1/messages"
    response = httpx.post(url, json=BASE | change, headers=headers, trust_env=False, verify=False)
    assert response.status_code == 400
    assert words in model.rejections.pop()


def test_it_refuses_an_edited_history(anthropic, client, model):
    model.script("Hello.")
    reply = {"role": "assistant", "content": client.messages.create(**BASE).content}
    with pytest.raises(anthropic.BadRequestError, match="different conversation"):
        client.messages.create(**BASE | {"messages": [ASK | {"content": "Edited"}, reply, ASK]})
    model.rejections.clear()
