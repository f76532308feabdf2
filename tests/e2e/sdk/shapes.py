"""Holds what a client declares and sends to the gateway's OpenAPI document."""

import json
import re
from urllib.parse import parse_qsl, urlsplit

from jsonschema import Draft202012Validator

ROUTE_IN_SOURCE = re.compile(r'"((?:GET|POST|PUT|DELETE) /[^"]*)"')
HEADERS_OF_THE_API = ("Idempotency-Key", "Last-Event-ID")


def routes_in(folder, pattern):
    return {route for file in folder.glob(pattern) for route in ROUTE_IN_SOURCE.findall(file.read_text())}


def resolved(schema, document):
    while "$ref" in schema:
        names, schema = schema["$ref"].split("/")[1:], document
        for name in names:
            schema = schema[name]
    return schema


def cases_of(schema, document):
    """The schema as alternatives of one type each. One that takes anything has none."""
    schema = resolved(schema if isinstance(schema, dict) else {}, document)
    if options := schema.get("anyOf") or schema.get("oneOf"):
        each = [cases_of(option, document) for option in options]
        return [case for cases in each for case in cases] if all(each) else []
    if values := schema.get("enum") or ([schema["const"]] if "const" in schema else None):
        return [{"type": "null"} if value is None else {"type": "string", "const": value} for value in values]
    types = schema.get("type", [])
    return [schema | {"type": name} for name in ([types] if isinstance(types, str) else types)]


class OpenApi:
    def __init__(self, document):
        self.document, self.schemas = document, document["components"]["schemas"]
        self.operations = {
            f"{method.upper()} {re.sub(r'{[a-z_]+}', '{}', path)}": operation
            for path, item in document["paths"].items()
            for method, operation in item.items()
            if method != "parameters"
        }
        self.events = {
            choice["properties"]["event"]["const"]: choice["properties"]["data"]["contentSchema"]
            for choice in self.schemas["Event"]["oneOf"]
        }

    def body_of(self, route):
        return self.operations[route]["requestBody"]["content"]["application/json"]["schema"]

    def route_of(self, request):
        line = f"{request.method} {urlsplit(request.target).path}"
        return next(
            (route for route in self.operations if re.fullmatch(route.replace("{}", "[^/]+"), line)), None
        )

    def mistakes_in_request(self, request):
        if not (route := self.route_of(request)):
            return [f"there is no {request.method} {request.target}"]
        operation = self.operations[route]
        parameters = [resolved(each, self.document) for each in operation.get("parameters", [])]
        schemas = {each["name"]: each["schema"] for each in parameters}
        sent = dict(parse_qsl(urlsplit(request.target).query, keep_blank_values=True))
        sent |= {name: request.headers[name] for name in HEADERS_OF_THE_API if name in request.headers}
        mistakes = [f"no parameter {name}" for name in sent.keys() - schemas.keys()]
        for name in sent.keys() & schemas.keys():
            is_text = schemas[name]["type"] == "string"
            mistakes += self._against(schemas[name], sent[name] if is_text else json.loads(sent[name]))
        if request.body:
            content_type = request.headers["Content-Type"]
            if content_type not in operation.get("requestBody", {}).get("content", {}):
                mistakes.append(f"no body of {content_type}")
            elif content_type == "application/json":
                mistakes += self._against(self.body_of(route), json.loads(request.body))
        return [f"{route}: {mistake}" for mistake in mistakes]

    def _against(self, schema, value):
        validator = Draft202012Validator({"allOf": [schema], "components": self.document["components"]})
        return [error.message for error in validator.iter_errors(value)]

    def mistakes_in_type(self, ours, theirs, is_sent):
        """What is sent must fit the API's schema, and what is received must fit ours."""

        def compare(one, other, where):
            our_cases, their_cases = cases_of(one, ours), cases_of(other, self.document)
            if not their_cases:
                return
            if not our_cases:
                yield f"{where} has no type"
                return
            given, taken = (our_cases, their_cases) if is_sent else (their_cases, our_cases)
            for case in given:
                if not (match := next((each for each in taken if _takes(each, case, is_sent)), None)):
                    yield f"{where} cannot be {case.get('const', case['type'])}"
                else:
                    yield from compare_parts(*((case, match) if is_sent else (match, case)), where)

        def compare_parts(one, other, where):
            for part in "items", "additionalProperties":
                if isinstance(one.get(part), dict) and part in other:
                    yield from compare(one[part], other[part], f"{where}[]")
            for name, member in one.get("properties", {}).items():
                if name in other.get("properties", {}):
                    yield from compare(member, other["properties"][name], f"{where}.{name}")
                else:
                    yield f"{where}.{name} is not in the API"
            giver, taker = (one, other) if is_sent else (other, one)
            for name in sorted(set(taker.get("required", [])) - set(giver.get("required", []))):
                yield f"{where}.{name} may be missing"

        return list(compare(ours, theirs, ""))

    def members_left_out(self, ours, theirs):
        """Of a request's fields, those that the client's type lacks."""
        return (
            resolved(theirs, self.document)["properties"].keys() - resolved(ours, ours)["properties"].keys()
        )


def _takes(taker, case, is_sent):
    if "const" in taker:
        return case.get("const") == taker["const"]
    if {taker["type"], case["type"]} == {"integer", "number"}:
        # TypeScript has no integers, and Python's int takes no fraction.
        return taker["type"] == "number" or (is_sent and case.get("x-typescript", False))
    return taker["type"] == case["type"]
