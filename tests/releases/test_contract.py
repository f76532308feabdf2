"""Today's programs have all that each release had."""

from pathlib import Path

import pytest

import contract
from contract.fields import schema_fields

SECTIONS = sorted(Path(__file__).parent.glob("[0-9]*/contract/*.txt"))


@pytest.fixture(scope="module")
def today(tmp_path_factory):
    return contract.observe(tmp_path_factory.mktemp("contract"))


@pytest.mark.parametrize("section", SECTIONS, ids=lambda file: f"{file.parts[-3]}-{file.stem}")
def test_every_released_item_is_still_there(today, section):
    released = contract.read_section(section)
    assert released
    assert sorted(released - today[section.stem]) == []


RELEASED = {"properties": {"id": {"type": "string"}, "kind": {"enum": ["a", "b"]}}, "required": ["id"]}


@pytest.mark.parametrize(
    ("schema", "is_input", "lost"),
    [
        ({"oneOf": [RELEASED, {"properties": {"more": {}}}]}, False, set()),
        (RELEASED | {"required": []}, True, set()),
        (RELEASED | {"required": []}, False, {("x.id", "always")}),
        (RELEASED | {"required": ["id", "kind"]}, True, {("x.kind", "optional")}),
        (
            RELEASED | {"properties": {"id": {"type": "integer"}, "kind": {"const": "a"}}},
            True,
            {("x.id", "string"), ("x.kind", '="b"')},
        ),
    ],
)
def test_a_schema_may_grow_and_may_not_shrink(schema, is_input, lost):
    assert set(schema_fields("x", RELEASED, is_input)) - set(schema_fields("x", schema, is_input)) == lost
