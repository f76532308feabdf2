import pytest

from harness.gateway import DEMO_URL
from harness.model import Reply, call

PERSON = {
    "$id": "https://example.com/person",
    "type": "object",
    "required": ["name", "age"],
    "properties": {"name": {"pattern": "^[A-Z]"}, "age": {"$ref": "#/definitions/age"}},
    "definitions": {"age": {"type": "integer", "minimum": 0}},
}


def test_a_wrong_answer_goes_back_for_repair(gateway, model, engine):
    model.script(
        "Ada is 36.", '{"name": "Ada", "age": "36"}', 'Here:\n```json\n{"name": "Ada", "age": 36}\n```'
    )
    done = gateway.run("who?", "completed", output_schema=PERSON, engine=engine)
    assert done["output"] == {"name": "Ada", "age": 36}
    assert '"definitions"' in model.last_user_text(0)
    assert "[age]" in model.last_user_text()
    model.script("Plain again.")
    assert gateway.run("and?", "completed", session_id=done["session_id"])["output"] is None


def test_repairs_are_bounded_and_a_failed_turn_has_no_output(gateway, model):
    model.script(*['{"name": "ada", "age": 1}'] * 3)
    done = gateway.run("who?", "failed", output_schema=PERSON)
    assert (done["error"]["code"], done["output"]) == ("invalid_output", None)
    model.script(Reply(call("task_failed", reason="Nobody is there.")))
    assert gateway.run("who?", "failed", output_schema=PERSON)["output"] is None


def test_direct_steps_are_followed_by_the_models_answer(gateway, model):
    model.script("true")
    done = gateway.run("check Newsletter", "completed", url=DEMO_URL, output_schema={"type": "boolean"})
    assert done["output"] is True
    assert "already done" in model.last_user_text()


@pytest.mark.parametrize("through", ["#", "#/definitions/node"])
def test_a_schema_may_describe_a_tree(backend, gateway, model, through):
    node = {"type": "object", "required": ["n"], "properties": {"kids": {"items": {"$ref": through}}}}
    model.script('{"n": 1, "kids": [{"kids": []}]}', '{"n": 1, "kids": [{"n": 2}]}')
    schema = node if through == "#" else {"$ref": through, "definitions": {"node": node}}
    assert gateway.run("tree", "completed", output_schema=schema)["output"]["kids"] == [{"n": 2}]


def test_a_pattern_that_never_ends_harms_only_its_turn(gateway, model):
    model.script(f'"{"a" * 60}!"', "Still here.")
    done = gateway.run("go", "failed", output_schema={"pattern": "^(a+)+$"})
    assert "could not be checked" in done["error"]["message"]
    gateway.run("hi", "completed", session_id=done["session_id"])


@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        ("object", "must be an object"),
        ({"properties": {"a": {"type": "text"}}}, "#/properties/a/type"),
        ({"required": "a"}, "list of names"),
        ({"items": {"pattern": "("}}, "regular expression"),
        ({"$ref": "#"}, "refers to itself"),
        (
            {"allOf": [{"$ref": "#/definitions/a"}], "definitions": {"a": {"not": {"$ref": "#"}}}},
            "refers to itself",
        ),
        ({"$ref": "#/definitions/absent"}, "leads nowhere"),
        ({"$ref": "{site}/schema.json"}, "nothing is fetched"),
    ],
)
def test_a_bad_schema_is_a_400(gateway, site, schema, cause):
    if "{site}" in str(schema):
        schema = {"$ref": f"{site.url}/schema.json"}
    refusal = gateway.refusal("POST", "/run", json={"intent": "hi", "output_schema": schema})
    assert refusal.startswith('400 invalid_request: "output_schema"')
    assert cause in refusal
    assert site.visits == []
