"""From the model's write of a tool call to its next request."""

from itertools import chain

from driving import delete, running_gateway, settle, time_to_model
from peers.agent_sdk import SDK_NAME, AgentSdk
from sampling import turn_about
from sizes import Sizes
from stand_ins.model import ScriptedModel
from stand_ins.script import Script
from table import Row, medians_row

from harness.gateway import named

CALLS_A_TURN = 10


def measure(sizes: Sizes) -> list[Row]:
    with ScriptedModel() as model, running_gateway(model) as gateway, AgentSdk(model) as sdk:

        def glovebox_gaps() -> list[float]:
            _, session_id, report = time_to_model(gateway, Script(tool_calls=CALLS_A_TURN))
            results = named(gateway.events(session_id), "tool_result")
            assert ["about:blank" in result["text"] for result in results] == [True] * CALLS_A_TURN
            delete(gateway, session_id)
            return report.tool_gaps_ms

        def sdk_gaps() -> list[float]:
            settle(gateway)
            return sdk.query(Script(tool_calls=CALLS_A_TURN))[1].tool_gaps_ms

        ours, theirs = (list(chain(*turns)) for turns in turn_about(sizes, glovebox_gaps, sdk_gaps))
    return [medians_row("Tool call, to the next model request", ours, SDK_NAME, theirs, 1 / 4)]
