import os
import pty
import subprocess
from contextlib import suppress

from harness.gateway import BUILD, OWNER_KEY


class CommandLine:
    def __init__(self, gateway, home):
        self.home = home
        self.environment = {"HOME": str(home), "GLOVEBOX_URL": gateway.url, "GLOVEBOX_KEY": OWNER_KEY}

    def start(self, *words, **options):
        options = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE) | options
        return subprocess.Popen([BUILD / "glovebox", *words], env=self.environment, cwd=self.home, **options)

    def __call__(self, *words, status=0, typed=""):
        """Standard output and standard error."""
        with self.start(*words) as process:
            output, errors = (stream.decode() for stream in process.communicate(typed.encode()))
        assert process.returncode == status, (output, errors)
        return output, errors

    def on_terminal(self, *words):
        ours, theirs = pty.openpty()
        shown = b""
        with (
            self.start(*words, stdout=theirs, stderr=theirs),
            open(ours, "rb", 0) as screen,
            suppress(OSError),
        ):
            os.close(theirs)
            while piece := screen.read(4096):
                shown += piece
        return shown.decode()
