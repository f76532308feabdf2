"""The session's workspace, from outside."""

import hashlib
import http.client

import pytest

from harness.gateway import OWNER_KEY


def test_a_file_comes_back_whole_and_never_as_a_page(gateway):
    files = f"/api/sessions/{gateway.new_session()}/files"
    content = b"<script>alert(1)</script>" + bytes(range(256)) * 9000
    gateway.http.put(f"{files}/site/é.html", content=content).raise_for_status()
    [listed] = gateway.http.get(files).json()["items"]
    assert (listed["path"], listed["sha256"]) == ("site/é.html", hashlib.sha256(content).hexdigest())
    answer = gateway.http.get(f"{files}/site/é.html")
    assert answer.content == content
    assert answer.headers["Content-Type"] == "application/octet-stream"
    assert answer.headers["Content-Disposition"].startswith("attachment")
    assert answer.headers["X-Content-Type-Options"] == "nosniff"
    assert gateway.http.get(f"/api/sessions/{gateway.new_session()}/files/site/é.html").status_code == 404


@pytest.mark.parametrize("path", ["../a", "a/../b", "%2e%2e/a", "..%2Fa", "a%5Cb", "a%00b"])
def test_a_path_cannot_leave_the_workspace(gateway, path):
    files = f"/api/sessions/{gateway.new_session()}/files"
    for method in "PUT", "GET":
        # httpx would resolve the dots itself.
        connection = http.client.HTTPConnection(gateway.url.removeprefix("http://"))
        connection.request(method, f"{files}/{path}", headers={"Authorization": f"Bearer {OWNER_KEY}"})
        assert connection.getresponse().status == 400
        connection.close()
    assert gateway.http.get(files).json()["items"] == []
