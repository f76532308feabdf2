"""Turns an `output` into the caller's own type."""

import json
from typing import Any

from pydantic import TypeAdapter

from .models import Output, Run


def parse(output: Any, adapter: TypeAdapter[Output]) -> Output:
    # As JSON, so that a strict model takes a date in a string.
    return adapter.validate_json(json.dumps(output))


def parse_run(item: Any, adapter: TypeAdapter[Any] | None = None) -> Run[Any]:
    run: Run[Any] = Run.model_validate(item)
    if adapter and run.status == "completed":
        run.output = parse(run.output, adapter)
    return run
