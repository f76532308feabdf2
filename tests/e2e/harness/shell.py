import re

from .sandboxes import Sandbox, descendants
from .waiting import wait_until


class Shell:
    """A new session, used for its commands and files."""

    def __init__(self, gateway, **fields):
        self.gateway, self.session_id = gateway, gateway.new_session(**fields)
        self.path = f"/api/sessions/{self.session_id}"

    def tool(self, name, **arguments):
        return self.gateway.tool(self.session_id, name, **arguments)

    def refusal(self, name, **arguments):
        result = self.tool(name, **arguments)
        assert result["isError"], result
        return result["content"][0]["text"]

    def result(self, command, **arguments):
        return self.tool("run_command", command=command, **arguments)

    def run(self, command, **arguments):
        result = self.result(command, **arguments)
        assert "structuredContent" in result, result
        return result["structuredContent"]

    def output(self, command, **arguments):
        facts = self.run(command, **arguments)
        assert (facts["exit_code"], facts["notes"]) == (0, []), facts
        return facts["stdout"]

    def processes(self):
        return self.run("cat /proc/[0-9]*/stat")["stdout"]

    def get(self, path):
        return self.gateway.http.get(f"{self.path}/files/{path}").raise_for_status().content

    def put(self, path, content):
        self.gateway.http.put(f"{self.path}/files/{path}", content=content).raise_for_status()

    def sandbox(self):
        ids = re.findall(rf"shell attached session_id={self.session_id} sandbox_id=(\w+)", self.gateway.log)
        return Sandbox(self.gateway, self.session_id, ids[-1])

    def wait_for_process(self, name):
        root = self.sandbox().root
        wait_until(lambda: name in descendants(root).values(), f"{name} runs")

    def blobs(self):
        """Each blob of the gateway, with its inode, which changes if it is sent again."""
        return {file.name: file.stat().st_ino for file in self.gateway.data_dir.glob("files/[0-9]*/*")}
