"""Facts about fields, from a JSON Schema or from a value."""

import json
from functools import reduce

TYPES = {
    type(None): "null",
    bool: "boolean",
    int: "number",
    float: "number",
    str: "string",
    list: "array",
    dict: "object",
}


def resolved(node, document):
    while "$ref" in node:
        node = reduce(lambda inner, name: inner[name], node["$ref"].split("/")[1:], document)
    return node


def schema_fields(name, schema, is_input, document=None, outer=()):
    """A caller relies on an input staying optional, and on an output always being there."""
    if not isinstance(schema, dict) or schema in outer:
        return
    outer, schema = (*outer, schema), resolved(schema, document)
    types = schema.get("type", [])
    yield from ((name, one) for one in ([types] if isinstance(types, str) else types))
    for value in [schema["const"]] if "const" in schema else schema.get("enum", []):
        yield name, "=" + json.dumps(value)
        if not types:
            yield name, TYPES[type(value)]
    inner = [(name, part) for word in ("allOf", "anyOf", "oneOf") for part in schema.get(word, [])]
    inner += [(f"{name}[]", schema.get("items")), (f"{name}.*", schema.get("additionalProperties"))]
    inner += [(f"{name}.{field}", part) for field, part in schema.get("properties", {}).items()]
    for inner_name, part in inner:
        yield from schema_fields(inner_name, part, is_input, document, outer)
    required = schema.get("required", [])
    for field in {*schema.get("properties", {}), *required}:
        yield f"{name}.{field}", "field"
        if is_input != (field in required):
            yield f"{name}.{field}", "optional" if is_input else "always"


def value_fields(name, value):
    yield name, TYPES[type(value)]
    if isinstance(value, dict):
        for field, inner in value.items():
            yield from value_fields(f"{name}.{field}", inner)
