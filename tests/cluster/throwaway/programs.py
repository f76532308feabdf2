"""Runs programs. Daemons are known by files in the cluster's folder, so any process can restart one."""

import os
import select
import signal
import subprocess
from contextlib import suppress

from harness.waiting import wait_until

from .layout import state, write


def run(*command, input=None):
    words = [str(word) for word in command]
    done = subprocess.run(words, input=input or "", capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{' '.join(words)} exited with {done.returncode}: {done.stderr.strip()}")
    return done.stdout


def flags(**values):
    return [f"--{name.replace('_', '-')}={value}" for name, value in values.items()]


class Daemon:
    def __init__(self, name):
        self.name, self.log, self.pid_file = name, state("logs", f"{name}.log"), state("pids", name)

    @property
    def pid(self):
        return int(self.pid_file.read_text())

    def start(self, *command):
        words = [str(word) for word in command]
        self.log.parent.mkdir(exist_ok=True)
        files = [
            (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
            (os.POSIX_SPAWN_OPEN, 1, self.log, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o644),
            (os.POSIX_SPAWN_DUP2, 1, 2),
        ]
        # Its own session keeps Ctrl-C away, and ignored signals would be passed down into Pods.
        pid = os.posix_spawnp(
            words[0], words, os.environ, file_actions=files, setsid=True, setsigdef=signal.valid_signals()
        )
        write(self.pid_file, pid)
        return self

    def alive(self):
        with suppress(ProcessLookupError), open(os.pidfd_open(self.pid)) as process:
            return not select.select([process], [], [], 0)[0]
        return False

    def wait_until(self, condition, what):
        def met():
            assert self.alive(), f"{self.name} ended:\n{self.log.read_text()[-3000:]}"
            return condition()

        wait_until(met, what, limit_s=180)

    def kill(self):
        os.killpg(self.pid, signal.SIGKILL)
        wait_until(lambda: not self.alive(), f"{self.name} has ended")
        with suppress(ChildProcessError):
            os.waitpid(self.pid, 0)
