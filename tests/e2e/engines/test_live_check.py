import subprocess

from harness.gateway import OWNER_KEY, ROOT
from harness.model import Reply, call, click, fill


def test_it_judges_by_the_page_and_not_by_the_models_word(gateway, model):
    model.script(Reply(fill("Name", "Ada Lovelace"), click("Submit")), "Sent.", "I chose them.")
    model.script('{"plans": ["Free", "Team"]}', Reply(call("task_failed", reason="There is no such field.")))
    command = [ROOT / "scripts/live-check", "--url", gateway.url]
    result = subprocess.run(command, env={"GLOVEBOX_KEY": OWNER_KEY}, capture_output=True, text=True)
    assert [line.split()[0] for line in result.stdout.splitlines()[1:5]] == ["ok", "FAILED", "ok", "ok"], (
        result
    )
    assert "3 of 4 tasks succeeded, with 5 model calls" in result.stdout
    assert result.returncode == 1
