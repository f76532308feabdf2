import json
import re
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

from harness.gateway import DEMO_URL, ROOT
from harness.model import Failure, Reply, click, fill
from harness.waiting import wait_until

EXAMPLES = ROOT / "deploy/prometheus"


def promtool(*arguments, **options):
    result = subprocess.run(["promtool", *arguments], capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr


def samples_in(text):
    return {name: float(value) for name, value in re.findall(r"^([^#].*) (\S+)$", text, re.M)}


def test_they_count_what_happened_and_pass_promtool(own_gateway, model):
    model.script(
        Failure(529, "overloaded_error"),
        Reply(fill("Name", "Ada"), click("Nothing")),
        "Done.",
        Reply(click("Submit")),
    )
    with own_gateway(settings={"tiers.slow.requests_per_minute": 1, "sandbox.warm": 1}) as gateway:
        done = gateway.run("sign up", "completed", url=DEMO_URL)
        limited = gateway.run("again", "limit", session_id=done["session_id"], max_steps=1)
        slow = gateway.new_key(tier="slow")
        assert [slow.http.get("/api/me").status_code for _ in range(2)] == [200, 429]
        gateway.http.get("/a/path/of/anyones/choosing")
        text = gateway.new_key(["metrics"]).http.get("/metrics").raise_for_status().text
    promtool("check", "metrics", input=text)
    samples, of_model = samples_in(text), 'model="claude-sonnet-5-6"'
    expected = {
        'http_requests_total{route="POST /run",status="200"}': 1,
        'http_requests_total{route="none",status="404"}': 1,
        'turns_total{status="completed"}': 1,
        'turns_total{status="failed"}': 0,
        'turn_errors_total{code="max_steps"}': 1,
        "turn_duration_seconds_count": 2,
        'tool_calls_total{outcome="error",tool="browser_click"}': 1,
        'tool_duration_seconds_count{tool="browser_click"}': 2,
        f'model_calls_total{{{of_model},status="529"}}': 1,
        f"model_duration_seconds_count{{{of_model}}}": 3,
        f'model_tokens_total{{{of_model},type="output"}}': done["usage"]["output_tokens"]
        + limited["usage"]["output_tokens"],
        'limits_hit_total{code="max_steps"}': 1,
        'limits_hit_total{code="rate_limited"}': 1,
        'sandboxes{kind="browser",state="in_use"}': 1,
        "ready": 1,
    }
    assert {name: samples.get(f"glovebox_{name}") for name in expected} == expected
    cost = done["usage"]["cost_usd"] + limited["usage"]["cost_usd"]
    assert abs(samples[f"glovebox_model_cost_usd_total{{{of_model}}}"] - cost) < 1e-6 < cost

    only_when_they_apply = {
        "glovebox_certificate_expiry_timestamp_seconds",
        "glovebox_model_unpriced_tokens_total",
    }
    served = set(re.findall(r"^# TYPE (\w+)", text, re.M)) | only_when_they_apply
    alerted = set(re.findall(r"glovebox_\w+", (EXAMPLES / "alerts.yml").read_text().replace("_bucket", "")))
    assert alerted <= served
    assert (
        set(re.findall(r"`((?:glovebox|process)_\w+)`", (ROOT / "docs/monitoring.md").read_text())) == served
    )


def test_a_stalled_loop_and_a_locked_store_show_in_the_metrics(own_gateway):
    with own_gateway() as gateway, ThreadPoolExecutor() as threads:

        def sample(name):
            return samples_in(gateway.http.get("/metrics").text).get(f"glovebox_{name}", 0)

        before = sample("event_loop_lag_seconds_sum")
        gateway.process.send_signal(signal.SIGSTOP)
        time.sleep(0.6)  # the stall itself
        gateway.process.send_signal(signal.SIGCONT)
        wait_until(lambda: sample("event_loop_lag_seconds_sum") >= before + 0.4, "the lag is counted")
        with gateway.open_database() as database:
            database.execute("BEGIN IMMEDIATE")
            threads.submit(gateway.http.post, "/api/sessions", json={})
            wait_until(lambda: sample("store_queue") > 0, "a write waits")
        wait_until(lambda: sample("store_queue") == 0, "the queue is empty again")


def test_the_example_alerts_load_and_fire(tmp_path):
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    (tmp_path / "glovebox_key").write_text("made up")
    promtool("check", "config", "prometheus.yml", cwd=tmp_path)

    def case(failures_a_minute, alerts):
        series = {"failed": failures_a_minute, "completed": 10}
        return {
            "interval": "1m",
            "input_series": [
                {"series": f'glovebox_turns_total{{status="{status}"}}', "values": f"0+{rise}x40"}
                for status, rise in series.items()
            ],
            "promql_expr_test": [
                {
                    "expr": "count(ALERTS) or vector(0)",
                    "eval_time": "30m",
                    "exp_samples": [{"labels": "{}", "value": alerts}],
                }
            ],
        }

    (tmp_path / "test.yml").write_text(
        json.dumps({"rule_files": ["alerts.yml"], "tests": [case(1, 0), case(9, 1)]})
    )
    promtool("test", "rules", "test.yml", cwd=tmp_path)
