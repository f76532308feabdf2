"""The system call filter lets ordinary commands work, and refuses what Docker's default refuses."""

import json
import platform
import socket

from harness.shell import Shell

COMMANDS = """
set -e
mkdir -p tree/inner; echo words >tree/inner/file; ln -s inner/file tree/link
touch -d 2020-01-01 tree/inner/file
cp -a tree /tmp/copy; mv /tmp/copy moved; cp -p tree/inner/file kept; install -m 600 kept installed
chown -hR "$(id -u):$(id -g)" moved; chgrp "$(id -g)" kept
tar czf /tmp/tree.tgz moved; mkdir unpacked; tar xpzf /tmp/tree.tgz --same-owner -C unpacked
mkfifo /tmp/pipe; cat unpacked/moved/link >/tmp/pipe & cat /tmp/pipe; date -r unpacked/moved/inner/file +%Y
sed -i s/words/others/ kept; sync kept; sync -f .; timeout 30 nice ionice -c 3 flock kept cat kept
git init -q -b main repository; cd repository; cp ../kept .; git add .
git -c user.name=Ada -c user.email=ada@example.com commit -qm first; git gc -q; git clone -q . /tmp/clone
git -C /tmp/clone log --format=%s
"""

PYTHON = """
import asyncio, ctypes, errno, multiprocessing, os, shutil, socket, sqlite3, subprocess, tarfile
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import shared_memory

def main():
    os.makedirs("tree/inner")
    shutil.copy2(__file__, "tree/inner/file")
    shutil.copytree("tree", "copy")
    shutil.move("copy", "/tmp/moved")
    with tarfile.open(shutil.make_archive("/tmp/archive", "gztar", "/tmp/moved")) as archive:
        assert "./inner/file" in archive.getnames()
    for change_owner in (os.chown, os.lchown):
        change_owner("tree", os.getuid(), os.getgid())
    os.setreuid(os.getuid(), os.getuid())
    os.mkfifo("/tmp/pipe")
    try:
        os.setxattr("tree", "user.note", b"kept")
        assert "user.note" in os.listxattr("tree")
        os.removexattr("tree", "user.note")
    except OSError as problem:
        assert problem.errno == errno.ENOTSUP, "only a tmpfs before Linux 6.6 may refuse"

    source, (reading, writing) = os.open(__file__, os.O_RDONLY), os.pipe()
    assert os.splice(source, writing, 4) == os.preadv(source, [bytearray(4)], 0, os.RWF_HIPRI) == 4
    libc, openat2, at_cwd = ctypes.CDLL(None), 437, -100
    assert libc.syscall(openat2, at_cwd, b"tree", bytes(24), ctypes.c_size_t(24)) >= 0
    assert libc.semctl(libc.semget(0, 1, 0o600), 0, 0) == 0
    sqlite3.connect("/tmp/data.db").executescript("pragma journal_mode=wal; create table t(a)")

    for method in multiprocessing.get_all_start_methods():
        with multiprocessing.get_context(method).Pool(1) as pool:
            assert pool.map(abs, [-1]) == [1]
    shared_memory.SharedMemory(create=True, size=1).unlink()
    assert ThreadPoolExecutor().submit(subprocess.call, "true").result() == 0
    assert os.waitpid(os.posix_spawnp("true", ["true"], {}), 0)[1] == 0
    asyncio.run(asyncio.sleep(0))
    with socket.create_server(("127.0.0.1", 0)) as server:
        socket.create_connection(server.getsockname()).close()
    assert socket.if_nameindex() == [(1, "lo")]
    print("done")

if __name__ == "__main__":
    main()
"""

# Prints the calls that got past the filter, which answers ENOSYS, or EPERM under Docker 20.
TRY_CALLS = """
import ctypes, errno, json
libc = ctypes.CDLL(None, use_errno=True)
for name, call in json.load(open("calls.json")).items():
    result = libc.syscall(*map(ctypes.c_long, [*call, 0, 0, 0, 0]))
    if result != -1 or ctypes.get_errno() not in (errno.ENOSYS, errno.EPERM):
        print(name)
"""

NUMBERS = {
    "x86_64": {"socket": 41, "socketpair": 53, "clone": 56, "unshare": 272, "chroot": 161, "mount": 165},
    "aarch64": {"socket": 198, "socketpair": 199, "clone": 220, "unshare": 97, "chroot": 51, "mount": 40},
}
NAMESPACES = {"ns": 17, "cgroup": 25, "uts": 26, "ipc": 27, "user": 28, "pid": 29, "net": 30}


def test_ordinary_commands_work(backend, gateway):
    facts = Shell(gateway).run(COMMANDS)
    assert (facts["stderr"], facts["exit_code"], facts["notes"]) == ("", 0, [])
    assert facts["stdout"].split() == ["words", "2020", "others", "first"]


def test_pythons_library_works(backend, gateway):
    shell = Shell(gateway)
    shell.put("ordinary.py", PYTHON.encode())
    facts = shell.run("python3 ordinary.py")
    assert (facts["stderr"], facts["stdout"]) == ("", "done\n")


def test_a_named_pipe_in_the_workspace_is_not_saved_and_holds_nothing_up(gateway):
    shell = Shell(gateway)
    facts = shell.run("mkfifo pipe; echo kept >file")
    assert (facts["exit_code"], shell.get("file")) == (0, b"kept\n")
    assert shell.refusal("read_file", path="pipe")


def test_a_shell_has_no_namespaces_and_no_rare_sockets(backend, gateway):
    """Each call has arguments with which the kernel would do nothing, if it got that far."""
    number, no_type, lone_thread = NUMBERS[platform.machine()], -1, 0x10000
    calls = {f"socket {family}": [number["socket"], family, no_type] for family in range(64)}
    calls["socket with high bits"] = [number["socket"], 2**32 + socket.AF_ALG, no_type]
    calls["socketpair"] = [number["socketpair"], socket.AF_ALG, no_type]
    calls |= {f"clone {name}": [number["clone"], lone_thread | 1 << bit] for name, bit in NAMESPACES.items()}
    calls |= {name: [number[name]] for name in ("unshare", "chroot", "mount")}
    calls |= {"clone": [number["clone"], lone_thread], "clone3": [435], "io_uring_setup": [425]}
    shell = Shell(gateway)
    shell.put("calls.json", json.dumps(calls).encode())
    shell.put("calls.py", TRY_CALLS.encode())
    usual = (socket.AF_UNIX, socket.AF_INET, socket.AF_INET6, socket.AF_NETLINK)
    assert shell.output("python3 calls.py").splitlines() == [*(f"socket {one:d}" for one in usual), "clone"]
    assert "unshare failed" in shell.run("unshare --user true")["stderr"]
