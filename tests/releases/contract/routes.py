"""The routes and their fields, from the served OpenAPI description, and the grants."""

import re

from .fields import resolved, schema_fields


def facts(gateway):
    document = gateway.http.get("/openapi.json").raise_for_status().json()
    for path, item in document["paths"].items():
        # The router's refusal of a method that no route has names the methods that it does serve.
        refusal = gateway.http.request("TRACE", re.sub(r"{\w+}", "any", path))
        for method in filter(None, refusal.headers.get("Allow", "").split(", ")):
            yield f"{method} {path}", "served"
            if operation := item.get(method.lower()):
                parameters = item.get("parameters", []) + operation.get("parameters", [])
                yield from _operation_facts(f"{method} {path}", operation, parameters, document)


def _operation_facts(route, operation, parameters, document):
    for requirement in operation.get("security", document["security"]) or [{}]:
        yield route, "needs=" + "+".join(requirement.get("key", ["nothing"]) or ["key"])
    for parameter in (resolved(one, document) for one in parameters):
        name = f"{route} {parameter['in']} {parameter['name']}"
        yield from schema_fields(name, parameter["schema"], True, document)
        if not parameter.get("required"):
            yield name, "optional"
    if body := operation.get("requestBody"):
        yield from _content_facts(f"{route} body", body, True, document)
        if not resolved(body, document).get("required"):
            yield f"{route} body", "optional"
    for status, response in operation["responses"].items():
        yield route, status
        is_refusal = status in ("4XX", "503")
        yield from _content_facts("refusal" if is_refusal else f"{route} {status}", response, False, document)


def _content_facts(name, message, is_input, document):
    for media_type, content in resolved(message, document).get("content", {}).items():
        yield name, media_type
        yield from schema_fields(name, content.get("schema"), is_input, document)


def grant_facts(gateway):
    for grant in gateway.http.get("/api/me").json()["grants"]:
        for held in gateway.new_key([grant]).http.get("/api/me").json()["grants"]:
            yield held, "granted"
