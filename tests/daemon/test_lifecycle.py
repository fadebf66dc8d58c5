"""One daemon for a home, whatever happens to it."""

import os
import signal
import stat
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from memwell import __version__
from memwell.connection import is_locked
from tests.support.sandbox import BIN, eventually

pytestmark = pytest.mark.daemon_process


def processes_of(box):
    """Every live process that was started with this home, but for shims."""
    found = []
    for process in psutil.process_iter(["environ", "cmdline"]):
        is_ours = (process.info["environ"] or {}).get("MEMWELL_HOME") == box.env["MEMWELL_HOME"]
        if is_ours and "memwell-shim" not in " ".join(process.info["cmdline"]):
            found.append(process.pid)
    return found


def test_twenty_shims_on_an_empty_home_start_one_daemon(box):
    shims = [
        box.shim("--json", "--tools", "admin", as_process=True, handshake=False) for _ in range(20)
    ]

    def store(shim):
        shim.initialize()
        shim.json("remember", content=f"window {shim.process.pid} is open")
        return shim.json("status")["pid"]

    with ThreadPoolExecutor(len(shims)) as pool:
        pids = set(pool.map(store, shims))
    assert pids == {box.pid}
    assert processes_of(box) == [box.pid]
    assert box.client().status()["memories"] == 20


@pytest.mark.kill
def test_twenty_kills_during_writes_lose_nothing_and_double_nothing(box):
    shims = [box.shim("--json", "--project", "demo", as_process=True) for _ in range(4)]
    acknowledged, is_over = [{} for _ in shims], False

    def write(index):
        while not is_over:
            texts = [f"turn {len(acknowledged[index]) + n} of {index}" for n in range(3)]
            # Turns are never taken for repeats, so only the receipt can stop a double.
            calls = [shims[index].post("remember", content=t, speaker="a") for t in texts]
            for text, call in zip(texts, calls, strict=True):
                acknowledged[index][text] = shims[index].answer(call)

    with ThreadPoolExecutor(len(shims)) as pool:
        writers = [pool.submit(write, index) for index in range(len(shims))]
        try:
            for _ in range(20):
                goal = [len(done) + 4 for done in acknowledged]
                eventually(
                    lambda goal=goal: (
                        any(writer.done() for writer in writers)
                        or all(len(done) >= n for done, n in zip(acknowledged, goal, strict=True))
                    )
                )
                box.kill()
        finally:
            is_over = True
        for writer in writers:
            writer.result()
    query = "SELECT data ->> 'content' FROM changes JOIN revisions USING (seq)"
    stored = sorted(text for (text,) in box.query(query))
    assert stored == sorted(text for done in acknowledged for text in done)
    shims[0].json("search")
    assert processes_of(box) == [box.pid]


def test_a_paused_daemon_is_not_taken_for_dead(box):
    box.start()
    pid, inode = box.pid, box.home.socket.stat().st_ino
    os.kill(pid, signal.SIGSTOP)
    shim = box.shim("--json", "--tools", "admin", handshake=False)
    with ThreadPoolExecutor(1) as pool:
        opening = pool.submit(shim.initialize)
        with pytest.raises(TimeoutError):
            opening.result(timeout=5)
        os.kill(pid, signal.SIGCONT)
    assert shim.json("status")["pid"] == pid
    assert box.home.socket.stat().st_ino == inode


def test_whatever_a_killed_daemon_leaves_behind_the_next_call_works(box):
    shim = box.shim("--json")
    for lost in ([], ["socket"], ["lock"], ["socket", "lock"]):
        os.kill(box.pid, signal.SIGKILL)
        eventually(lambda: not is_locked(box.home))
        for name in lost:
            getattr(box.home, name).unlink()
        assert shim.json("remember", content=f"after losing {lost}")["status"] == "created"


def test_a_deleted_socket_comes_back(box):
    box.start()
    pid = box.pid
    box.home.socket.unlink()
    assert box.shim("--json", "--tools", "admin").json("status")["pid"] == pid


def test_a_long_home_is_one_daemon_whatever_the_temporary_folders(box):
    box.env["MEMWELL_HOME"] = str(box.folder / ("mémoire à " * 10) / ("données " * 10).strip())
    pids = set()
    for name in ("one", "two"):
        (temporary := box.folder / name).mkdir()
        env = {"TMPDIR": str(temporary), "XDG_RUNTIME_DIR": str(temporary)}
        pids.add(box.shim("--json", "--tools", "admin", env=env).json("status")["pid"])
    assert pids == {box.pid}
    assert len(os.fsencode(box.home.socket)) <= 103
    box.stop()


def test_a_second_daemon_says_who_holds_the_home(box):
    box.start()
    second = box.run("memwelld")
    assert second.returncode == 1
    assert f"process {box.pid}" in second.stderr
    assert box.client().status()["pid"] == box.pid


def test_stopping_answers_what_was_taken_and_removes_the_socket(box):
    shim = box.shim("--json")
    calls = [shim.post("remember", content=f"note {n}") for n in range(50)]
    shim.answer(calls[0])
    box.stop()
    for call in calls[1:]:
        shim.answer(call)
    shim.close()
    box.stop()
    assert not box.home.socket.exists()
    assert "stopped" in box.home.log.read_text()
    assert box.client().status()["memories"] == 50


def test_everything_in_the_home_is_private(box):
    memory = box.client()
    memory.remember("private")
    for tool in ("backup", "export"):
        memory.call(tool)
    for path in [box.home.folder, *box.home.folder.rglob("*")]:
        assert stat.S_IMODE(path.stat().st_mode) == (0o700 if path.is_dir() else 0o600), path


def test_the_log_rotates_and_holds_no_memory_text(box):
    box.set(log_level="debug", log_max_kb=1, log_keep=2)
    shim = box.shim()
    for number in range(40):
        shim.text("remember", content=f"the aardvark is {number}", tags=["aardvark"])
        shim.error("search", query="aardvark", limit="aardvark")
    shim.send_line(b'{"aardvark": ')
    shim.request("tools/call", {"name": ["aardvark"]})
    logs = list(box.home.log.parent.iterdir())
    assert len(logs) == 3
    assert not any("aardvark" in path.read_text() for path in logs)


@pytest.mark.parametrize(
    ("config", "env", "named"),
    [
        ('[search]\nmode = "turbo"', {}, ["search.mode", "fast"]),
        ("[daemon]\nreders = 2", {}, ["daemon.reders", "readers"]),
        ("[daemon", {}, ["config.toml", "TOML"]),
        ("", {"MEMWELL_DAEMON_READERS": "many"}, ["MEMWELL_DAEMON_READERS", "whole number"]),
    ],
)
def test_a_bad_setting_fails_the_start_and_the_editor_is_told(box, config, env, named):
    box.home.create()
    box.home.config.write_text(config)
    message = box.shim(env=env, handshake=False).initialize()["error"]["message"]
    assert all(part in message for part in named), message


@pytest.mark.parametrize("program", sorted(path.name for path in BIN.glob("mem*")))
def test_each_command_gives_its_version(box, program):
    assert box.run(program, "--version").stdout.split() == [program, __version__]
