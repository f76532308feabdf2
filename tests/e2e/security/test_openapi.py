"""Schemathesis makes requests from /openapi.json, and holds the answers to it."""

import subprocess
import sys
from pathlib import Path

import pytest

from harness.gateway import OWNER_KEY

# Not among them: that every request which fits the schema is taken, as a schema cannot say what a URL is.
CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
    "negative_data_rejection",
    "unsupported_method",
    "ignored_auth",
]


@pytest.mark.extended
@pytest.mark.timeout(900)
def test_there_is_no_5xx_and_no_mismatch(own_gateway, tmp_path):
    settings = {"egress.allow_private": [], "sandbox.max": 2, "sandbox.warm": 0}
    with own_gateway(settings=settings, has_model=False) as gateway:
        done = gateway.run("press Tab", "completed", profile="kept")
        key_id = gateway.new_key().key_id
        # Real ids take the requests past "not found". What would erase them gets random ones.
        (tmp_path / "schemathesis.toml").write_text(f"""
            [[operations]]
            exclude-method = "DELETE"
            [operations.parameters]
            "path.session_id" = "{done["session_id"]}"
            "path.turn_id" = "{done["turn_id"]}"
            "path.key_id" = "{key_id}"
            "path.name" = "browser_snapshot"
            "query.follow" = "false"
        """)
        command = [Path(sys.executable).with_name("schemathesis"), "run", f"{gateway.url}/openapi.json"]
        command += ["--header", f"Authorization: Bearer {OWNER_KEY}", "--checks", ",".join(CHECKS)]
        command += ["--phases", "coverage,fuzzing", "--max-examples", "25", "--seed", "1", "--no-color"]
        command += ["--request-timeout", "60", "--suppress-health-check", "all"]
        result = subprocess.run(
            command, cwd=tmp_path, env={"HOME": str(tmp_path)}, capture_output=True, text=True
        )
        assert result.returncode == 0, result.stdout + result.stderr
        assert " error " not in gateway.log
