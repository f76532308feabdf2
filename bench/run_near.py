"""How often the right recording is offered for other words, by shared words and by all-MiniLM-L6-v2."""

import json
import re
import sys
import tempfile
from pathlib import Path

import numpy
import onnxruntime
from huggingface_hub import hf_hub_download
from rig import describe_machine
from tokenizers import Tokenizer

from harness.gateway import Gateway
from harness.loopback import Handler, LoopbackServer
from harness.model import Model, Reply, call, click
from harness.site import Site

MODEL = "Xenova/all-MiniLM-L6-v2"
CASES = json.loads(Path(__file__).with_name("paraphrases.json").read_text())
PAGES_OF_THE_LONG_JOB = 4


class Encoder:
    def __init__(self) -> None:
        self.tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json")).compile()
        self.network = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"))

    def __call__(self, text: str) -> list[float]:
        tokens = self.tokenizer.encode(text)
        ids = numpy.array([tokens.ids[: sum(tokens.attention_mask)]])
        inputs = {
            "input_ids": ids,
            "attention_mask": numpy.ones_like(ids),
            "token_type_ids": numpy.zeros_like(ids),
        }
        return self.network.run(None, inputs)[0][0].mean(axis=0).tolist()


class EmbeddingsHandler(Handler):
    def do_POST(self) -> None:
        data = [{"embedding": self.server.encode(text)} for text in json.loads(self.read_body())["input"]]
        self.answer(200, json.dumps({"data": data}).encode(), "application/json")


def offered_for(gateway: Gateway, model: Model, url: str, intent: str) -> list[int]:
    """The numbers of the jobs, the nearest first."""
    model.script("Nothing done.")
    session_id = gateway.run(intent, "completed", url=url, replay=True, direct=False)["session_id"]
    gateway.http.delete(f"/api/sessions/{session_id}")
    return [int(job) for job in re.findall(r'browser_click \{"target":"Job (\d+)"', model.last_user_text())]


def measure_offers(gateway: Gateway, model: Model, site: Site) -> float:
    url = f"{site.url}/jobs"
    site.pages["/jobs"] = "".join(
        f"<button onclick='this.append(1)'>Job {at}</button>" for at in range(len(CASES["recorded"]))
    )
    for at, intent in enumerate(CASES["recorded"]):
        model.script(Reply(click(f"Job {at}")), "Done.")
        gateway.run(intent, "completed", url=url, replay=True, direct=False)
        gateway.delete_sessions()
    assert len(gateway.items("/api/recordings")) == len(CASES["recorded"])
    asked = [
        (at, offered_for(gateway, model, url, words))
        for at, others in enumerate(CASES["recorded"].values())
        for words in others
    ]
    first, among = (
        sum(offered[:1] == [at] for at, offered in asked),
        sum(at in offered for at, offered in asked),
    )
    needless = sum(bool(offered_for(gateway, model, url, words)) for words in CASES["unrelated"])
    print(
        f"offered for {among} of {len(asked)}, first for {first}; "
        f"something for {needless} of {len(CASES['unrelated'])} unrelated"
    )
    return among / len(asked)


def measure_calls(gateway: Gateway, model: Model, site: Site) -> None:
    """The model must see each page before it can act on it."""
    for at in range(PAGES_OF_THE_LONG_JOB):
        site.pages[f"/step{at}"] = f"<h1>Step</h1><a href=/step{at + 1}>On to {'BCDE'[at]}</a>"
    site.pages[f"/step{PAGES_OF_THE_LONG_JOB}"] = "<h1>Booked</h1>"
    model.script(*(Reply(click(f"On to {name}")) for name in "BCDE"), "Booked.")
    model.script(Reply(running := call("run_recording", recording=1, values=[])), "Booked.")
    calls = [
        gateway.run(intent, "completed", url=f"{site.url}/step0", replay=True)["usage"]["model_calls"]
        for intent in ("book the usual table", "reserve our usual table")
    ]
    assert "Booked" in model.result_text(running), model.result_text(running)
    print(f"a job of {PAGES_OF_THE_LONG_JOB} pages: {calls[0]} model calls, and {calls[1]} in other words")


def main() -> bool:
    shares = []
    with LoopbackServer(EmbeddingsHandler) as server, Model() as model:
        server.encode = Encoder()
        by_meaning = {
            "providers.local.url": server.url,
            "providers.local.api": "openai",
            "model.embeddings": "local/minilm",
        }
        for name, settings in {"shared words": {}, MODEL: by_meaning}.items():
            with (
                tempfile.TemporaryDirectory() as folder,
                Gateway(folder, model=model, settings=settings) as gateway,
                Site() as site,
                Site() as other,
            ):
                print(name)
                shares.append(measure_offers(gateway, model, site))
                measure_calls(gateway, model, other)
                assert "embeddings failed" not in gateway.log, gateway.log
    print(describe_machine())
    return shares[1] < shares[0]


if __name__ == "__main__":
    sys.exit(main())
