"""The part that stays outside the namespaces, so that it can clean up after them."""

import argparse
import ctypes
import os
import shlex
import shutil
import signal
import sys
import tempfile

from . import cgroups
from .layout import state, write

CLONE_NEWPID = 0x20000000
SI_KERNEL = 0x80
SIGNALS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGCHLD}


def parse_arguments():
    parser = argparse.ArgumentParser("scripts/cluster", description="Runs a command beside a new cluster.")
    parser.add_argument("--image", action="append", default=[], help="a Docker image for the nodes to have")
    parser.add_argument("command", nargs=argparse.REMAINDER, help="by default, a shell")
    arguments = parser.parse_args()
    command = arguments.command[1:] if arguments.command[:1] == ["--"] else arguments.command
    return arguments.image, command or ["bash"]


def start_hub():
    # `unshare --fork` would hide the id of the first process, whose end ends all the others.
    if ctypes.CDLL(None, use_errno=True).unshare(CLONE_NEWPID):
        sys.exit(f"Cannot make a PID namespace: {os.strerror(ctypes.get_errno())}")
    command = ["setpriv", "--pdeathsig=KILL", "unshare", "--net", "--mount-proc", "--propagation=slave"]
    command += [sys.executable, "-P", "-m", "throwaway.hub", *sys.argv[1:]]
    return os.posix_spawnp(command[0], command, os.environ)


def write_entrance(hub):
    names = ("CLUSTER_DIR", "KUBECONFIG", "KUBECACHEDIR", "PATH", "PYTHONPATH")
    variables = shlex.join(f"{name}={os.environ[name]}" for name in names)
    enter = f'nsenter --target {hub} --net --mount --pid --wdns="$PWD" env {variables}'
    write(state("enter"), f'#!/bin/sh\n[ $# != 0 ] || set bash\nexec {enter} "$@"\n').chmod(0o755)


def wait_for(hub):
    while True:
        received = signal.sigwaitinfo(SIGNALS)
        if received.si_signo == signal.SIGCHLD:
            ended, status = os.waitpid(hub, os.WNOHANG)
            if ended:
                return exit_status(status)
        # The terminal gives Ctrl-C to the command itself.
        elif (received.si_signo, received.si_code) != (signal.SIGINT, SI_KERNEL):
            os.kill(hub, signal.SIGTERM)


def exit_status(wait_status):
    code = os.waitstatus_to_exitcode(wait_status)
    return code if code >= 0 else 128 - code


def main():
    parse_arguments()
    signal.pthread_sigmask(signal.SIG_BLOCK, SIGNALS)
    # Images are too large for a /tmp that is in memory.
    os.environ["CLUSTER_DIR"] = tempfile.mkdtemp(prefix="glovebox-cluster-", dir="/var/tmp")
    os.environ["KUBECONFIG"] = str(state("admin.kubeconfig"))
    os.environ["KUBECACHEDIR"] = str(state("kubectl-cache"))
    try:
        cgroups.create()
        cgroups.delegate()
        hub = start_hub()
        write_entrance(hub)
        return wait_for(hub)
    finally:
        shutil.rmtree(state())
        cgroups.remove()


if __name__ == "__main__":
    sys.exit(main())
