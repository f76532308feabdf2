"""A short chaos run, and proof that its audit can fail. bench/run chaos is the long one."""

from collections import Counter

import pytest

from chaos import audit, replicas
from chaos.run import FAULTS, run_chaos
from harness.gateway import Event


@pytest.mark.timeout(600)
@pytest.mark.parametrize(
    "backend", ["bubblewrap", pytest.param("docker", marks=pytest.mark.extended)], indirect=True
)
def test_every_fault_twice(backend, needs_root, tmp_path):
    report = run_chaos(tmp_path, backend, 2 * len(FAULTS), seed=7)
    assert report.breaches == []
    assert report.completed_share >= 0.99, report
    assert report.resumes > 0


@pytest.mark.extended
@pytest.mark.timeout(600)
def test_every_fault_once_on_three_replicas(needs_root, tmp_path):
    report = replicas.run_replica_chaos(tmp_path, "bubblewrap", len(replicas.FAULTS), seed=7)
    assert report.breaches == []
    assert report.completed_share >= 0.99, report
    assert report.resumes > 0


def story(*names):
    details = {"turn_id": "t", "intent": "order number 1", "call_id": "c", "name": "browser_click"}
    return [Event(at, name, details | {"status": "completed"}) for at, name in enumerate(names, 1)]


WHOLE = story("start", "tool_call", "tool_result", "done")


@pytest.mark.parametrize(
    ("seen", "stored"),
    [
        (WHOLE[1:], WHOLE),
        (WHOLE[:1] + WHOLE, WHOLE),
        *[(events, events) for events in (WHOLE[:1] + WHOLE[3:], story("start", "done", "done"))],
        *[(events, events) for events in (story("start"), story("start", "tool_call", "done"))],
    ],
)
def test_the_audit_finds_a_broken_log(seen, stored):
    assert list(audit.event_breaches("s", WHOLE, WHOLE)) == []
    assert list(audit.event_breaches("s", seen, stored))


@pytest.mark.parametrize("orders", [{("1", "item 1"): 2}, {("1", None): 1}, {}])
def test_the_audit_finds_a_double_an_empty_and_a_missing_order(orders):
    assert list(audit.order_breaches(Counter({("1", "item 1"): 1}), WHOLE)) == []
    assert list(audit.order_breaches(Counter(orders), WHOLE))
