"""The JavaScript client in Node, where the way is not smooth. tour.js has the smooth way."""

import json
import signal
from dataclasses import asdict

import pytest

from harness.gateway import ROOT
from harness.model import Reply, call, click
from sdk.programs import HERE, NODE, output_of, started

pytestmark = pytest.mark.usefixtures("needs_node")


def following(*key, **intent):
    return NODE, HERE / "follow_turn.js", json.dumps(intent), *key


def stored(gateway, taken):
    return [asdict(event) for event in gateway.events(taken[0]["data"]["session_id"])]


def test_the_committed_declarations_are_current(tmp_path):
    def texts(folder):
        return {file.name: file.read_text() for file in folder.iterdir()}

    output_of(ROOT / "scripts/declare-client", tmp_path, folder=tmp_path)
    assert texts(ROOT / "sdk/javascript/generated") == texts(tmp_path), "run scripts/declare-client"


def test_a_stream_and_its_question_outlast_two_kills(own_gateway, model, site, tmp_path):
    asking = call("ask_user", question="Which colour?")
    model.script(Reply(click("Submit")), Reply("Nearly there", fault="stall"), Reply(asking), "Green it is.")
    taken, times_asked = [], 0
    command = following(intent="sign up", url=f"{site.url}/form")
    with own_gateway() as gateway, started(*command, folder=tmp_path, url=gateway.url) as program:
        gateway.keep_port()
        for event in map(json.loads, program.stdout):
            if event["name"] == "asked":
                times_asked += 1
                gateway.restart(signal.SIGKILL)
                print("Green", file=program.stdin, flush=True)
                continue
            taken.append(event)
            if event["data"].get("delta", "").startswith("N"):
                gateway.restart(signal.SIGKILL)
        assert program.wait(30) == 0, program.stderr.read()
        assert taken == stored(gateway, taken)
    assert [event["name"] for event in taken].count("resumed") == 2
    assert (taken[-1]["data"]["text"], times_asked, len(site.submissions)) == ("Green it is.", 1, 1)
    assert '"Green"' in model.result_text(asking)


def test_lost_and_cut_answers_repeat_nothing(gateway, relay, model, tmp_path):
    relay.cuts = {"/stream": [0, 250], "/events": [100]}
    model.script("One answer, in several pieces.")
    output = output_of(*following(intent="speak"), folder=tmp_path, url=relay.url)
    taken = [json.loads(line) for line in output.splitlines()]
    assert taken == stored(gateway, taken)
    assert not any(relay.cuts.values())
    assert len(model.requests) == len(gateway.items("/api/sessions")) == 1


def test_a_stream_that_joins_late_asks_nothing_that_is_settled(gateway, model, tmp_path):
    model.script(Reply(call("ask_user", question="Which colour?")), "Green it is.")
    command = following("joins-late", intent="choose")
    first, second = (output_of(*command, typed="Green\n", folder=tmp_path, url=gateway.url) for _ in range(2))
    assert first.replace('{"name":"asked"}\n', "") == second != first
