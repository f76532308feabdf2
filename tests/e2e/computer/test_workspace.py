"""The file tools, and a workspace that outlives its sandboxes."""

import base64
import hashlib
import os
import signal

import pytest

from harness.gateway import ROOT
from harness.shell import Shell

EVERY_BYTE = bytes(range(256)) * 600
LISTING = "find . -mindepth 1 -printf '%p %y %m %l\\n' | sort; stat -c %Y bin/run"


@pytest.fixture
def shell(gateway):
    return Shell(gateway)


def read(shell, path, **arguments):
    result = shell.tool("read_file", path=path, **arguments)
    assert not result["isError"], result
    return result["structuredContent"]


def test_every_byte_survives_every_way_in_and_out(shell):
    shell.tool("write_file", path="a/b.bin", content=base64.b64encode(EVERY_BYTE).decode(), encoding="base64")
    assert shell.output("cp a/b.bin c; sha256sum <c").split()[0] == hashlib.sha256(EVERY_BYTE).hexdigest()
    assert shell.get("c") == EVERY_BYTE
    first = read(shell, "/workspace/c")
    assert (first["encoding"], first["truncated"], first["next_offset"]) == ("base64", True, 131072)
    rest = read(shell, "c", offset=131072, encoding="base64")
    assert not rest["truncated"]
    assert base64.b64decode(first["content"]) + base64.b64decode(rest["content"]) == EVERY_BYTE
    assert "offset 128 is not UTF-8" in shell.refusal("read_file", path="c", encoding="utf-8")


def test_text_is_cut_between_characters(shell):
    text = "\ufeff\r\n\0" + "€" * 50000
    shell.tool("write_file", path="t", content=text)
    first = read(shell, "t")
    assert first["content"] + read(shell, "t", offset=first["next_offset"])["content"] == text
    shell.tool("write_file", path="t", content="")
    assert read(shell, "t")["content"] == ""


def test_bad_arguments_are_named_and_change_nothing(shell):
    shell.put("d/kept", b"kept")
    assert '".."' in shell.refusal("read_file", path="d/../../etc/passwd")
    assert '".."' in shell.refusal("write_file", path="/etc/passwd", content="")
    assert "is a folder" in shell.refusal("read_file", path="d")
    assert "is a folder" in shell.refusal("write_file", path="d", content="")
    assert "is a file" in shell.refusal("write_file", path="d/kept/x", content="")
    assert "not base64" in shell.refusal("write_file", path="d/kept", content="ab!d", encoding="base64")
    assert "past the file's end" in shell.refusal("read_file", path="d/kept", offset=5)
    assert shell.get("d/kept") == b"kept"


def test_links_are_followed_inside_the_workspace_only(shell):
    shell.output(
        "mkdir d; echo in >d/f; ln -s d near; ln -s /workspace/d/f whole; ln -s ../d/f d/round;"
        "ln -s /etc out; ln -s ../.. d/up; ln -s /workspace2 like; ln -s loop loop"
    )
    assert [read(shell, path)["content"] for path in ("near/f", "whole", "near/round")] == ["in\n"] * 3
    shell.tool("write_file", path="whole", content="through")
    assert shell.output("cat d/f; readlink whole") == "through/workspace/d/f\n"
    for path in ("out/passwd", "d/up/etc/passwd", "like"):
        assert "leads out of the workspace" in shell.refusal("read_file", path=path)
        assert "leads out of the workspace" in shell.refusal("write_file", path=path, content="")
        assert shell.gateway.refusal("GET", f"{shell.path}/files/{path}").startswith("400")
    assert "circle" in shell.refusal("read_file", path="loop")


def test_modes_links_and_empty_folders_outlive_the_sandbox_and_the_gateway(own_gateway, backend):
    with own_gateway(backend) as gateway:
        shell = Shell(gateway)
        shell.output(
            "mkdir -p bin empty/inner sealed gone; echo 'echo ran' >bin/run; chmod 750 bin/run;"
            "touch -d @86400 bin/run; ln -s nowhere dangling; echo hid >sealed/f; chmod 0 sealed/f;"
            "chmod 500 sealed; touch gone/f 'é x' was_file"
        )
        before = shell.output(f"rm -r gone was_file; mkdir was_file; {LISTING}")
        gateway.restart(signal.SIGKILL)
        assert shell.output(LISTING) == before
        assert shell.output("bin/run") == "ran\n"
        assert shell.get("sealed/f") == b"hid\n"


def test_what_others_write_reaches_a_running_shell_and_keeps_its_mode(shell):
    shell.output("echo 'echo one' >run; chmod +x run")
    shell.put("run", b"echo two")
    shell.put("new/deep/f", b"three")
    assert shell.output("./run; cat new/deep/f") == "two\nthree"


def test_a_change_that_keeps_size_and_time_is_seen(shell):
    for word in ("aaa", "bbb", "ccc"):
        shell.output(f"printf {word} >f; touch -d @5 f")
        assert shell.get("f") == word.encode()


def test_what_a_background_process_wrote_is_saved_at_a_suspend(needs_root, shell):
    shell.output("touch /tmp/go; (until [ -s /tmp/go ]; do :; done; echo late >late; exec sleep 907) &")
    os.truncate(f"/proc/{shell.sandbox().agent}/root/tmp/go", 1)
    shell.wait_for_process("sleep")
    shell.gateway.suspend(shell.session_id)
    assert shell.get("late") == b"late\n"
    assert "sleep" not in shell.processes()


def test_only_changes_move_and_blobs_that_nothing_names_are_collected(own_gateway):
    with own_gateway() as gateway:
        shell = Shell(gateway)
        shell.output("mkdir d; for n in $(seq 300); do echo $n >d/$n; done; echo 1 >twin")
        before = shell.blobs()
        assert len(before) == 300
        shell.output("mv d e; echo new >e/7; rm twin e/8; touch e/9")
        after = shell.blobs()
        assert [name for name in after if after[name] != before.get(name)] == [
            hashlib.sha256(b"new\n").hexdigest()
        ]
        assert len(after) == 299

        gateway.suspend(shell.session_id)
        next(gateway.data_dir.glob("files/[0-9]*")).joinpath("0" * 64).write_text("left by a crash")
        shell.put("e/1", b"2\n")
        shell.output("true")
        assert len(shell.blobs()) == 298
        gateway.delete_sessions()
        assert shell.blobs() == {}


def test_what_cannot_be_kept_is_said(own_gateway):
    with own_gateway(settings={"limits.workspace_mb": 1}) as gateway:
        shell = Shell(gateway)
        facts = shell.run(r"truncate -s 1T sparse; touch $'bad\nname' fine")
        assert sorted(note.split(":")[0] for note in facts["notes"]) == [
            r'"bad\nname" is not saved',
            '"sparse" is not saved',
        ]
        assert [file["path"] for file in gateway.items(f"{shell.path}/files")] == ["fine"]
        assert "workspace_mb" in gateway.refusal("PUT", f"{shell.path}/files/big", content=b"x" * 1_100_000)
        assert len(shell.blobs()) == 1


def test_files_of_every_size_outlive_the_sandbox_in_batches(shell):
    summing = "find . -type f -exec sha256sum {} + | sort | sha256sum; find . -type f | wc -l"
    before = shell.output(
        "mkdir d; for n in $(seq 1200); do echo $n >d/$n; done; touch empty; echo 7 >twin;"
        "for n in 262143 262144 262145 200001 200002 200003 2000000; do head -c $n /dev/urandom >$n; done;"
        + summing
    )
    assert before.endswith("\n1209\n")
    shell.gateway.suspend(shell.session_id)
    assert shell.output(summing) == before


def test_the_totals_of_an_older_database_are_added_up_and_kept(own_gateway):
    gateway = own_gateway(settings={"limits.workspace_mb": 1})
    gateway.data_dir.mkdir()
    migrations = sorted((ROOT / "src/gateway/store/sqlite/migrations").glob("*.sql"))[:6]
    gateway.edit_database(
        "".join(file.read_text() for file in migrations)
        + """PRAGMA user_version = 6;
        INSERT INTO sessions (key, session_id, key_id, settings, created_ms, updated_ms)
        VALUES (1, 'ses_old', 'owner', '{}', unixepoch() * 1000, unixepoch() * 1000);
        INSERT INTO files VALUES (1, 'a', 0, 420, 'A', 500000, 1), (1, 'b', 0, 420, 'B', 500000, 1);
        """
    )
    with gateway:
        files = "/api/sessions/ses_old/files"
        assert "workspace_mb" in gateway.refusal("PUT", f"{files}/c", content=b"x" * 100_000)
        gateway.http.put(f"{files}/a", content=b"small").raise_for_status()
        gateway.http.put(f"{files}/c", content=b"x" * 100_000).raise_for_status()
        # An upload goes by the running total, and never adds up the files.
        gateway.edit_database("UPDATE sessions SET workspace_entries = 50000")
        assert "50000 files" in gateway.refusal("PUT", f"{files}/d", content=b"x")


def test_files_are_saved_though_a_command_takes_the_workspaces_rights_away(gateway):
    shell = Shell(gateway)
    shell.output("echo kept >a; chmod 0 .")
    assert gateway.http.get(f"/api/sessions/{shell.session_id}/files/a").text == "kept\n"
