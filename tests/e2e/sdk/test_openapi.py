"""Each route, field and event that a client uses or declares is in /openapi.json, with that shape."""

import copy
import json
import sys
import tomllib

import pytest
from pydantic import TypeAdapter

from glovebox import events, fields, models
from harness.gateway import ROOT
from sdk.programs import HERE, JAVASCRIPT_SOURCE, NODE, PYTHON_SOURCE, TYPESCRIPT, output_of, script_the_tour
from sdk.shapes import OpenApi, routes_in

ANSWERS = ("Session", "ToolResult", "File", "Approval", "Question", "Run", "Batch")


@pytest.fixture(scope="module")
def python_types():
    types = {name: getattr(models, name).model_json_schema() for name in ANSWERS}
    for name in "SessionFields", "IntentFields", "Step", "Task":
        types[name] = TypeAdapter(getattr(fields, name)).json_schema()
    # The intent is an argument of its own, and an event's id is no member of its data.
    types["Intent"] = types.pop("IntentFields") | {"required": ["intent"]}
    types["Intent"]["properties"]["intent"] = {"type": "string"}
    types["events"] = {name: kind.model_json_schema() for name, kind in events.BY_NAME.items()}
    for schema in types["events"].values():
        del schema["properties"]["id"]
        schema["required"].remove("id")
    return types


@pytest.fixture(scope="module")
def javascript_types(needs_node, tmp_path_factory):
    command = NODE, HERE / "describe_types.js", TYPESCRIPT, ROOT / "sdk/javascript/api.d.ts"
    types = json.loads(output_of(*command, folder=tmp_path_factory.mktemp("types")))
    return types | {"File": types["WorkspaceFile"], "events": types["EventData"]["properties"]}


@pytest.fixture(params=["python", "javascript"])
def types(request):
    return request.getfixturevalue(f"{request.param}_types")


def mistakes_in_types(types, api):
    sent = {name: api.schemas[name] for name in ("Intent", "Step", "Task")}
    sent["SessionFields"] = api.schemas["NewSession"]
    mistakes = [f"{name} is on one side only" for name in types["events"].keys() ^ api.events.keys()]
    for name, schema in sent.items():
        mistakes += [name + each for each in api.mistakes_in_type(types[name], schema, is_sent=True)]
        mistakes += [
            f"{name}.{each} is left out" for each in api.members_left_out(types[name], schema) - {"wait_s"}
        ]
    received = [(name, types[name], api.schemas[name]) for name in ANSWERS]
    received += [(name, ours, api.events.get(name, {})) for name, ours in types["events"].items()]
    for name, ours, theirs in received:
        mistakes += [name + each for each in api.mistakes_in_type(ours, theirs, is_sent=False)]
    return mistakes


def changed(api, path, value):
    """The document with another value at a path, or with that member deleted."""
    document = holder = copy.deepcopy(api.document)
    *names, last = path.split()
    for name in names:
        holder = holder[name]
    if value is None:
        del holder[last]
    else:
        holder[last] = value
    return OpenApi(document)


def test_the_packages_have_the_gateways_version(gateway):
    python = tomllib.loads((ROOT / "sdk/python/pyproject.toml").read_text())["project"]
    javascript = json.loads((ROOT / "package.json").read_text())
    assert python["version"] == javascript["version"] == gateway.http.get("/healthz").json()["version"]


def test_the_types_are_the_apis(openapi, types):
    assert mistakes_in_types(types, openapi) == []


def test_a_type_that_differs_is_found(openapi, types):
    for path, value, mistake in [
        ("Run properties text", None, "Run.text is not in the API"),
        ("Run properties text type", ["string", "null"], "Run.text cannot be null"),
        ("Run properties files items type", "integer", "Run.files[] cannot be integer"),
        ("Batch properties status enum", ["paused"], "Batch.status cannot be paused"),
        ("Usage required", [], "Run.usage.cost_usd may be missing"),
        ("TextEvent properties delta type", "boolean", "text.delta cannot be boolean"),
        ("Event oneOf", [], "done is on one side only"),
        ("Intent properties confirm enum", ["none"], "Intent.confirm cannot be all"),
        ("Intent properties colour", {}, "Intent.colour is left out"),
        ("Secret required", ["value"], "Intent.secrets[].value may be missing"),
    ]:
        assert mistake in mistakes_in_types(types, changed(openapi, f"components schemas {path}", value))


@pytest.mark.parametrize("language", ["python", "javascript"])
def test_a_tour_of_each_route_sends_what_the_api_takes(request, relay, openapi, model, tmp_path, language):
    if language == "python":
        command, routes = (sys.executable, HERE / "tour.py"), routes_in(PYTHON_SOURCE, "**/*.py")
    else:
        request.getfixturevalue("needs_node")
        command, routes = (NODE, HERE / "tour.js"), routes_in(JAVASCRIPT_SOURCE, "*.js")
    script_the_tour(model)
    assert output_of(*command, folder=tmp_path, url=relay.url, PYTHONPATH=PYTHON_SOURCE) == "owner\n"

    def mistakes(api):
        return {mistake for sent in relay.requests for mistake in api.mistakes_in_request(sent)}

    assert mistakes(openapi) == set()
    assert {openapi.route_of(sent) for sent in relay.requests} == routes | {"GET /api/me"}
    for path, value, mistake in [
        ("paths /api/sessions post", None, "there is no POST /api/sessions"),
        ("paths /api/runs get parameters", [], "GET /api/runs: no parameter task"),
        ("components schemas Locale type", "null", "POST /api/sessions: 'nb-NO' is not of type 'null'"),
    ]:
        assert mistake in mistakes(changed(openapi, path, value))
