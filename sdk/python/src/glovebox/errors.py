"""What a call raises."""

from typing import Any

import httpx

from .events import Done


class GatewayError(Exception):
    """`code` is one of the API's, or else `unreachable` or `not_a_gateway`. `status` is HTTP's, or 0."""

    def __init__(
        self, code: str, message: str, status: int = 0, request_id: str = "", retry_after_s: float = 0
    ) -> None:
        super().__init__(code, message)
        self.code, self.message, self.status = code, message, status
        self.request_id, self.retry_after_s = request_id, retry_after_s

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


class TurnError(GatewayError):
    """A turn ended without what was asked for. `done` has its session, its text and its cost."""

    def __init__(self, code: str, message: str, done: Done[Any]) -> None:
        super().__init__(code, message)
        self.args = (code, message, done)  # for pickle
        self.done = done


def refusal_in(response: httpx.Response) -> GatewayError:
    """For a response that is not what was asked for, and has been read."""
    status, pause = response.status_code, response.headers.get("Retry-After", "")
    retry_after_s = int(pause) if pause.isdecimal() else 0
    try:
        error = response.json()["error"]
        return GatewayError(error["code"], error["message"], status, error["request_id"], retry_after_s)
    except (ValueError, LookupError, TypeError):
        answered = f"{response.url.netloc.decode()} answered with HTTP status {status}"
    # A proxy answers so while the gateway behind it is down.
    if status >= 500 or status == 429:
        return GatewayError("unreachable", f"{answered}.", status, retry_after_s=retry_after_s)
    return GatewayError("not_a_gateway", f"{answered}, but not as a Glovebox gateway. Check the URL.", status)
