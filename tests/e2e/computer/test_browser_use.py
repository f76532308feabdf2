"""browser-use, which pins its own packages and so gets an environment of its own."""

import subprocess
import sys
from pathlib import Path

import pytest

from harness.gateway import ROOT

CLIENT = Path(__file__).with_name("browser_use_client")
PACKAGES = ROOT / "build/browser-use"


@pytest.mark.extended
@pytest.mark.timeout(600)
def test_its_agent_works_in_a_sessions_browser(gateway, site, tmp_path):
    if not PACKAGES.exists():
        subprocess.run([sys.executable, "-m", "venv", PACKAGES], check=True)
    subprocess.run([PACKAGES / "bin/pip", "install", "-qr", CLIENT / "requirements.txt"], check=True)
    session_id = gateway.new_session()
    address = gateway.http.post(f"/api/sessions/{session_id}/cdp").json()["url"]
    offline = dict.fromkeys(["ANONYMIZED_TELEMETRY", "BROWSER_USE_VERSION_CHECK"], "false")
    command = [PACKAGES / "bin/python", CLIENT / "sign_up.py", address, f"{site.url}/form"]
    ran = subprocess.run(command, env={"HOME": str(tmp_path)} | offline, capture_output=True, text=True)
    assert ran.stdout.endswith("Signed up. []\n"), ran.stdout + ran.stderr
    assert site.submissions == [{"name": "Ada", "colour": "Red"}]
    assert "Thanks for signing up" in gateway.tool_text(session_id, "browser_snapshot")
