"""Providers with OpenAI's two APIs, against strict stand-ins. scripts/test-llama runs a real server."""

import json
import signal
from contextlib import ExitStack

import pytest

from harness.gateway import DEMO_URL, ENGINES, Gateway, named
from harness.model import Failure, Reply, call, click, fill
from harness.providers import KINDS, Chat, OpenAiResponses, Raw, refusal

THINKERS = [name for name in KINDS if name != "openaichat"]
BOTH_APIS = ["openairesponses", "deepseek"]


@pytest.fixture(scope="module")
def stand_ins():
    with ExitStack() as stack:
        yield {name: stack.enter_context(kind()) for name, kind in (KINDS | {"local": Chat}).items()}


def gateway_with(providers, folder, model=None, **settings):
    for name, provider in providers.items():
        settings = provider.settings(name) | settings
    keys = {f"GLOVEBOX_SECRET_{name.upper()}_API_KEY": one.key or "" for name, one in providers.items()}
    return Gateway(folder, model=model, settings=settings, environment=keys)


@pytest.fixture(scope="module")
def gateway(stand_ins, tmp_path_factory, model_server):
    stand_ins["local"].key = None
    with gateway_with(stand_ins, tmp_path_factory.mktemp("providers"), model_server) as started:
        yield started


@pytest.fixture
def providers(stand_ins, gateway):
    for provider in stand_ins.values():
        provider.reset()
    yield stand_ins
    gateway.delete_sessions()


def model_of(providers, name):
    return f"{name}/{providers[name].model}"


@pytest.mark.parametrize(
    ("name", "engine"),
    [(name, "native") for name in KINDS] + [(name, engine) for name in BOTH_APIS for engine in ENGINES[1:]],
)
def test_a_job_with_calls_and_a_picture_goes_on_in_a_new_sandbox(gateway, providers, name, engine):
    provider, broken = providers[name], click("Submit") | {"raw_input": "{target: Submit}"}
    provider.script(Reply("Filling.", fill("Name", "Zoë"), call("browser_screenshot")), Reply(broken))
    provider.script("The answer is 4.", "Still 4.")
    events = gateway.stream("fill it", url=DEMO_URL, model=model_of(providers, name), engine=engine)
    done = events[-1].data
    assert (done["status"], done["text"], named(events, "retry")) == ("completed", "The answer is 4.", [])
    assert [result["is_error"] for result in named(events, "tool_result")] == [False, False]
    kinds = ("input", "cache_read", "cache_write", "output")
    assert [done["usage"][f"{kind}_tokens"] for kind in kinds] == [150, 120, 30, 27]
    assert (done["usage"]["cost_usd"] > 0, "unpriced_models" in done) == (True, False)

    gateway.suspend(done["session_id"])
    gateway.run("and now?", "completed", session_id=done["session_id"])
    last = json.dumps(provider.requests[-1], ensure_ascii=False)
    assert all(words in last for words in ("Zoë", "data:image/jpeg;base64,", "not a valid JSON object"))
    thoughts = {"openaichat": 0, "gemini": 2}.get(name, 3)
    assert len(provider.reasoning_in(provider.requests[-1])) == thoughts
    # What a server shows only by refusing is learnt at once.
    assert len(provider.rejections) == {"openaichat": 2, "mistral": 2}.get(name, 0), provider.rejections


def test_reasoning_outlasts_a_crash_and_reaches_only_its_own_model(providers, tmp_path, model):
    with gateway_with(providers, tmp_path, model) as gateway:
        session_id, made = gateway.new_session(), {}
        for name in THINKERS:
            providers[name].script(Reply(call("browser_snapshot")), "Seen.")
            gateway.run("look", "completed", session_id=session_id, model=model_of(providers, name))
            [made[name]] = providers[name].reasoning_in(providers[name].requests[-1])
        gateway.restart(signal.SIGKILL)
        for name in THINKERS:
            providers[name].script("Yes.")
            gateway.run("again", "completed", session_id=session_id, model=model_of(providers, name))
            sent = providers[name].reasoning_in(providers[name].requests[-1])
            assert (sent[0], len(sent)) == (made[name], 1 if name == "gemini" else 2)

        model.script("From Claude.")
        providers["openairesponses"].script("From another.")
        for other in ("claude-sonnet-5-6", "openairesponses/gpt-6-luna"):
            gateway.run("and you?", "completed", session_id=session_id, model=other)
        assert "thought-" not in json.dumps([model.requests, providers["openairesponses"].requests[-1]])


def test_a_fallback_takes_up_calls_that_it_did_not_make(providers, tmp_path, model):
    with gateway_with(
        providers, tmp_path, model, **{"model.fallback": ["gemini/gemini-3.8-flash"]}
    ) as gateway:
        model.script(Reply(call("browser_snapshot")), Failure(529, "overloaded_error"))
        providers["gemini"].script("From Gemini.")
        assert gateway.run("look", "completed")["text"] == "From Gemini."
    assert "Thinking about" not in json.dumps(providers["gemini"].requests)


def test_reasoning_that_the_provider_no_longer_opens_is_dropped(gateway, providers):
    provider = providers["openairesponses"]
    provider.script("One.", "Two.")
    session_id = gateway.run("hi", "completed", model=model_of(providers, "openairesponses"))["session_id"]
    provider.followers.clear()
    gateway.run("again", "completed", session_id=session_id)
    assert (len(provider.rejections), provider.reasoning_in(provider.requests[-1])) == (1, [])


def test_effort_caching_and_phases_on_responses(gateway, providers):
    provider = providers["openairesponses"]
    provider.script(Reply("Looking.", call("browser_snapshot")), "Seen.", "Hello.")
    for _ in range(2):
        gateway.run("look", "completed", model=model_of(providers, "openairesponses"), effort="xhigh")
    first, second, other = provider.requests
    assert first["reasoning"] == {"effort": "xhigh"}
    assert first["prompt_cache_key"] == second["prompt_cache_key"] != other["prompt_cache_key"]
    assert second["input"][: len(first["input"])] == first["input"]
    assert [item["phase"] for item in second["input"] if item.get("role") == "assistant"] == ["commentary"]


def test_a_model_that_takes_tools_only_on_responses_says_so(gateway, providers):
    for fields in ({"model": "openaichat/gpt-6-astra"}, {"model": "openaichat/gpt-6-sol", "effort": "high"}):
        assert 'api = "responses"' in gateway.run("hi", "failed", **fields)["error"]["message"]


@pytest.mark.parametrize(
    ("name", "stop"),
    [
        ("gemini", "function_call_filter: MALFORMED_FUNCTION_CALL"),
        ("deepseek", "insufficient_system_resource"),
        ("deepseek", "tool_use"),
        ("openairesponses", "reasoning_deadline_exceeded"),
    ],
)
def test_an_unknown_ending_is_no_success(gateway, providers, name, stop):
    providers[name].script(Reply("Half a sen", stop=stop), "Whole.")
    events = gateway.stream("hi", model=model_of(providers, name))
    assert (len(named(events, "retry")), events[-1].data["text"]) == (1, "Whole.")


@pytest.mark.parametrize("name", BOTH_APIS)
@pytest.mark.parametrize(
    ("step", "code", "words"),
    [
        (refusal(401, "Wrong key made-up-key-of-a-provider"), "model_unauthorized", "(request id req_1)"),
        (
            Raw(400, [{"error": {"code": 400, "message": "Please pass a valid API key"}}]),
            "model_unauthorized",
            "key",
        ),
        (refusal(429, "No credit", type="insufficient_quota"), "model_unauthorized", "billing"),
        (Raw(404, {"error": "no such model"}), "model_rejected", "model's name"),
        (
            refusal(400, '"auto" tool choice requires --enable-auto-tool-choice'),
            "model_rejected",
            "tool calling",
        ),
        (refusal(400, "The response was filtered", code="content_filter"), "model_refused", "filtered"),
        (Reply("A lo", stop="max_tokens"), "max_tokens", "max_tokens"),
        (Reply(stop="content_filter"), "model_refused", "refused"),
        (Reply("I cannot help.", stop="refusal"), "model_refused", "I cannot help."),
    ],
)
def test_a_lasting_fault_has_its_code_and_its_cure(gateway, providers, name, step, code, words):
    providers[name].script(step)
    error = gateway.run("hi", model=model_of(providers, name))["error"]
    assert (error["code"], words in error["message"], "made-up" in error["message"]) == (code, True, False)


@pytest.mark.parametrize(
    "words",
    [
        "This model's maximum context length is 8192 tokens.",
        "The input token count (9) exceeds the maximum number of tokens allowed (8).",
        "Your request exceeded model token limit: 8192",
        "This model's maximum prompt length is 8192",
    ],
)
def test_passing_faults_and_an_overflow_with_no_key_and_no_price(gateway, providers, words):
    cut = Raw(200, [{"choices": [{"delta": {"content": "Cut"}}]}])
    died = Raw(200, [{"error": {"message": "The worker died"}}])
    providers["local"].script(*[cut, died] * ("context length" in words), refusal(400, words), "At last.")
    done = gateway.run("hi", "completed", model="local/org/small")
    assert (done["text"], done["unpriced_models"]) == ("At last.", ["local/org/small"])
    assert {line["has_price"] for line in gateway.items("/api/usage") if line["model"] == done["model"]} == {
        False
    }
    assert (
        'glovebox_model_unpriced_tokens_total{model="local/org/small"}' in gateway.http.get("/metrics").text
    )


@pytest.mark.parametrize("says_so", ["config", "server"])
def test_a_model_without_vision_gets_no_images(providers, tmp_path, says_so):
    local, refusals = (
        providers["local"],
        [refusal(500, "image input is not supported")] * (says_so == "server"),
    )
    local.script(Reply(call("browser_screenshot")), *refusals, "A", "B")
    with gateway_with(providers, tmp_path, **{"providers.local.vision": says_so == "server"}) as gateway:
        session_id = gateway.run("look", "completed", model="local/org/small")["session_id"]
        gateway.run("again", "completed", session_id=session_id)
    for request in map(json.dumps, local.requests[-2:]):
        assert "cannot see pictures" in request
        assert "image_url" not in request


def test_headers_take_secrets_and_a_url_keeps_its_query(tmp_path):
    with OpenAiResponses() as azure:
        azure.key = None
        settings = {
            "providers.azure.url": f"{azure.url}/v1/?api-version=preview",
            "providers.azure.headers.api-key": "Key {{azure_token}}",
            "providers.azure.headers.X-Team": "search",
            "providers.azure.headers.X-Unset": "",
        }
        gateway = gateway_with({"azure": azure}, tmp_path, **settings)
        (gateway.secrets_dir / "azure_token").write_text("made-up-first-token\n")
        with gateway:
            azure.script("Hello.", refusal(403, "made-up-second-token is not allowed"))
            gateway.run("hi", "completed", model="azure/gpt-6.2-sol")
            (gateway.secrets_dir / "azure_token").write_text("made-up-second-token\n")
            assert "azure_token" in gateway.reload()
            assert (
                "[key] is not" in gateway.run("hi", "failed", model="azure/gpt-6.2-sol")["error"]["message"]
            )
            assert "made-up" not in gateway.log
    (path, first), (_, second) = azure.heads
    assert (path, first["X-Team"], "X-Unset" in first) == (
        "/v1/responses?api-version=preview",
        "search",
        False,
    )
    assert [first["api-key"], second["api-key"]] == ["Key made-up-first-token", "Key made-up-second-token"]


def test_the_check_tries_each_model_with_a_tool_and_its_result(providers, tmp_path):
    models = [model_of(providers, name) for name in KINDS]
    for name in KINDS:
        providers[name].script(Reply(call("read_sign", side="front")), "Welcome")
    providers["local"].script("I cannot call tools.")
    others = ["local/org/small", "openaichat/gpt-6-astra", "wrong/gpt-6.2-sol", "claude-opus-5-6"]
    settings = {"model.default": models[0], "model.fallback": models[1:] + others}
    settings |= providers["openairesponses"].settings("wrong") | {"providers.wrong.api": "openai"}
    with gateway_with(providers, tmp_path, **settings) as gateway:
        found = gateway.http.post("/api/models/check").json()["items"]
        spent = gateway.http.get("/api/usage").json()["total"]["cost_usd"]
    assert [one["status"] for one in found] == ["works"] * len(models) + ["fails"] * 3 + ["untried"]
    assert all("It spent 218 tokens, or $0.000" in one["message"] for one in found[: len(models)])
    cures = ["did not call the tool", 'api = "responses"', "url and api", "anthropic_api_key"]
    assert [cure in one["message"] for cure, one in zip(cures, found[len(models) :], strict=True)] == [
        True
    ] * 4
    assert spent == pytest.approx(sum(one["usage"]["cost_usd"] for one in found))
