"""The cluster's own branch of each cgroup hierarchy."""

import os
from contextlib import suppress
from pathlib import Path

from harness.waiting import wait_until

from .layout import state

ROOT = Path("/sys/fs/cgroup")
V2 = (ROOT / "cgroup.controllers").exists()


def hierarchies():
    """Maps each v1 mount point to its mount options and to this process's cgroup in it."""
    own = dict(line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().splitlines())
    found = {}
    for line in Path("/proc/self/mountinfo").read_text().splitlines():
        fields = line.split()
        if fields[-3] == "cgroup":
            options = next(key for key in own if set(key.split(",")) <= set(fields[-1].split(",")))
            found[fields[4]] = options, Path(fields[4], os.path.relpath(own[options], fields[3]))
    return found


def folders(*parts):
    # Under v1 the caller's limits go on applying. Under v2 a cgroup with processes cannot delegate.
    parents = [ROOT] if V2 else [own for _, own in hierarchies().values()]
    return [parent.joinpath(state().name, *parts) for parent in parents]


def create(*parts):
    for folder in folders(*parts):
        folder.mkdir()
        for name in ("cpuset.cpus", "cpuset.mems"):
            if not V2 and (folder / name).exists():
                (folder / name).write_text((folder.parent / name).read_text())


def delegate(*parts):
    if V2:
        (folder,) = folders(*parts)
        for controller in (folder / "cgroup.controllers").read_text().split():
            (folder / "cgroup.subtree_control").write_text(f"+{controller}")


def joining(*parts):
    """The start of a command line that runs the rest in a cgroup."""
    moves = "".join(f"echo $$ >'{folder}/cgroup.procs'; " for folder in folders(*parts))
    return ["sh", "-ec", moves + 'exec "$@"', "sh"]


def move(pid, *parts):
    for folder in folders(*parts):
        (folder / "cgroup.procs").write_text(str(pid))


def mount_script():
    """Shell lines that show a cgroup namespace its own root."""
    if V2:
        return f"mount -t cgroup2 cgroup2 {ROOT}"
    lines = [f"mount -t tmpfs tmpfs {ROOT}"]
    for point, (options, _) in hierarchies().items():
        none = "none," if options.startswith("name=") else ""
        lines.append(f"mkdir -p {point}; mount -t cgroup -o {none}{options} cgroup {point}")
    lines += [f"ln -s {link.readlink()} {link}" for link in ROOT.iterdir() if link.is_symlink()]
    return "\n".join(lines)


def remove():
    def gone():
        for top in folders():
            for folder, _, _ in os.walk(top, topdown=False):
                with suppress(OSError):
                    os.rmdir(folder)
        return not any(top.exists() for top in folders())

    wait_until(gone, "the cluster's cgroups are gone")
