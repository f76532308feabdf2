"""The delay that a hop adds to a streamed token, from the model's write to the client's read."""

from itertools import chain
from statistics import quantiles

from driving import play, running_gateway, settle
from peers.nginx import nginx_before
from raw_http import Connection
from sampling import turn_about
from sizes import Sizes
from stand_ins.model import ScriptedModel
from stand_ins.script import TOKEN_PATTERN, Script
from table import Row, ratio_row

TOKEN_GAP_MS = 10


def delays_us(url: str, path: str, body: object, tokens: int) -> list[float]:
    with Connection(url) as connection:
        connection.send("POST", path, body)
        pieces = connection.read_stream()
    # A token's first sighting counts, as `done` repeats the text.
    delays: dict[int, float] = {}
    unfinished = b""
    for read_ns, piece in pieces:
        lines, _, unfinished = (unfinished + piece).rpartition(b"\n")
        for written_ns in map(int, TOKEN_PATTERN.findall(lines)):
            delays.setdefault(written_ns, (read_ns - written_ns) / 1000)
    assert len(delays) == tokens
    return list(delays.values())


def measure(sizes: Sizes) -> list[Row]:
    tokens = sizes.tokens_a_round
    with ScriptedModel() as model, running_gateway(model) as gateway, nginx_before(model.url) as nginx_url:
        session_id, _ = play(gateway, Script())

        def next_prompt() -> str:
            settle(gateway, live_sessions=1)
            return Script(tokens=tokens, token_gap_ms=TOKEN_GAP_MS).prompt

        def from_glovebox() -> list[float]:
            body = {"intent": next_prompt(), "session_id": session_id}
            return delays_us(gateway.url, "/stream", body, tokens)

        def from_model_at(url: str) -> list[float]:
            body = {"model": model.name, "messages": [{"role": "user", "content": next_prompt()}]}
            return delays_us(url, "/v1/messages", body, tokens)

        samples = turn_about(
            sizes, from_glovebox, lambda: from_model_at(nginx_url), lambda: from_model_at(model.url)
        )
    ours, nginx, no_hop = (quantiles(chain(*streams), n=100, method="inclusive") for streams in samples)
    rows = []
    for percentile in (50, 99):
        at = percentile - 1
        name = f"Delay added to a token, p{percentile}"
        rows.append(ratio_row(name, ours[at] - no_hop[at], "nginx", nginx[at] - no_hop[at], 10, "µs"))
    return rows
