"""The providers' stand-ins themselves: the official clients read them, and they can refuse."""

import httpx
import pytest

from harness import sdk_types
from harness.model import Reply, click
from harness.providers import KINDS, Mistral, OpenAiResponses

ASK = {"role": "user", "content": "Click it"}
FUNCTION = {"name": "browser_click", "parameters": {"type": "object"}}
CHAT_TOOLS = [{"type": "function", "function": FUNCTION}]
REPLY = Reply("Clicking ✓", click("Sübmit"))
ARGUMENTS = '{"target": "S\\u00fcbmit"}'


def openai_client(provider):
    """The import takes seconds, which every worker would spend if it were at the top."""
    import openai

    return openai.OpenAI(
        api_key=provider.key,
        base_url=f"{provider.url}/v1",
        http_client=openai.DefaultHttpxClient(trust_env=False),
        _strict_response_validation=True,
    )


def test_openais_client_reads_responses():
    request = {"model": "gpt-6.2-sol", "store": False, "include": ["reasoning.encrypted_content"]}
    with OpenAiResponses() as provider:
        provider.script(REPLY, Reply("No.", stop="refusal"), Reply("A lo", stop="max_tokens"))
        client = openai_client(provider)
        with client.responses.stream(**request, input=[ASK]) as stream:
            reply = stream.get_final_response()
        refused, cut = (
            list(client.responses.create(**request, input=[ASK], stream=True))[-1] for _ in range(2)
        )
    assert [item.type for item in reply.output] == ["reasoning", "message", "function_call"]
    assert (reply.output_text, reply.output[2].arguments) == ("Clicking ✓", ARGUMENTS)
    assert refused.response.output[1].content[0].refusal == "No."
    assert cut.response.incomplete_details.reason == "max_output_tokens"


@pytest.mark.parametrize("name", ["openaichat", "gemini", "deepseek", "openrouter"])
def test_openais_client_reads_chat_completions(name):
    more = {
        "openaichat": {"reasoning_effort": "none"},
        "openrouter": {"cache_control": {"type": "ephemeral"}},
    }
    with KINDS[name]() as provider:
        provider.script(REPLY)
        request = {
            "model": provider.model,
            "messages": [ASK],
            "tools": CHAT_TOOLS,
            "extra_body": more.get(name),
        }
        chunks = list(openai_client(provider).chat.completions.create(**request, stream=True))
    deltas = [choice.delta for chunk in chunks for choice in chunk.choices]
    assert "".join(delta.content or "" for delta in deltas) == "Clicking ✓"
    assert [call.function.arguments for delta in deltas for call in delta.tool_calls or []] == [ARGUMENTS]
    assert chunks[-1].usage.total_tokens == 109


def test_mistrals_client_reads_its_chunks():
    from mistralai.client import Mistral as Client

    with Mistral() as provider, httpx.Client(trust_env=False) as http:
        provider.script(REPLY)
        client = Client(api_key=provider.key, server_url=provider.url, client=http)
        events = list(client.chat.stream(model=provider.model, messages=[ASK], tools=CHAT_TOOLS))
    thinking, text = events[1].data.choices[0].delta.content
    assert (thinking.thinking[0].text, text.text) == ("thought-1", "Cli")


CALL = {"id": "call_1_0", "type": "function", "function": {"name": "browser_click", "arguments": "{}"}}
CALLED = [
    ASK,
    {"role": "assistant", "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "call_1_0", "content": "ok"},
]
FOREIGN = {"type": "reasoning", "id": "rs_9", "summary": [], "encrypted_content": "of another"}


@pytest.mark.parametrize(
    ("name", "body", "words"),
    [
        ("openairesponses", {"input": [ASK], "max_tokens": 5}, "max_tokens"),
        (
            "openairesponses",
            {"input": [ASK], "store": False, "tools": [{"type": "function", **FUNCTION}]},
            "tools[0]",
        ),
        ("openairesponses", {"input": [ASK, FOREIGN], "store": False}, "could not be verified"),
        ("openaichat", {"messages": [ASK], "tools": CHAT_TOOLS}, "/v1/responses"),
        ("openaichat", {"messages": [ASK | {"reasoning_content": "Hm"}]}, "messages[0]"),
        ("gemini", {"messages": CALLED}, "thought_signature"),
        ("deepseek", {"messages": CALLED}, "reasoning_content"),
        ("mistral", {"messages": CALLED}, "length of 9"),
        ("mistral", {"messages": [ASK], "stream_options": {"include_usage": True}}, "stream_options"),
    ],
)
def test_it_refuses(name, body, words):
    with KINDS[name]() as provider:
        provider.script("Taken.")
        body, headers = (
            body | {"model": provider.model, "stream": True},
            {"Authorization": f"Bearer {provider.key}"},
        )
        response = httpx.post(provider.url + provider.path, json=body, headers=headers, trust_env=False)
    assert (response.status_code, words in response.text) == (400, True), response.text


def test_anthropics_types_refuse_an_unknown_effort():
    request = {"model": "m", "max_tokens": 1, "stream": True, "messages": [ASK]}
    assert sdk_types.mistake_in(request, sdk_types.MESSAGES) is None
    assert "effort" in sdk_types.mistake_in(
        request | {"output_config": {"effort": "odd"}}, sdk_types.MESSAGES
    )
