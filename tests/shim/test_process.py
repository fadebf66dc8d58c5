"""The shim as a process: light, tidy, and gone when its editor is."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import memwell
from tests.support.sandbox import BIN, PATIENCE_S, eventually

NEWER = "999.0.0"


def test_it_imports_only_the_standard_library():
    code = """if True:
        import sys
        before = set(sys.modules)
        import memwell.shim
        print(*{name.split(".")[0] for name in sys.modules.keys() - before})"""
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert set(imported) - sys.stdlib_module_names == {"memwell"}


def test_it_answers_what_it_was_sent_and_exits_when_stdin_closes(shared, project):
    agent = shared.shim("--project", project, as_process=True)
    call = agent.post("remember", content="the last word")
    agent.process.stdin.close()
    assert agent.answer(call).split()[1] == "created"
    assert agent.process.wait(PATIENCE_S) == 0


def test_it_exits_when_its_parent_dies_with_the_pipe_open(shared):
    editor = "import subprocess, sys; subprocess.run(sys.argv[1])"
    command = [sys.executable, "-c", editor, BIN / "memwell-shim"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, env=shared.env, stdin=pipe, stdout=pipe) as parent:
        parent.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        parent.stdin.flush()
        assert parent.stdout.readline()
        [shim] = psutil.Process(parent.pid).children()
        parent.kill()
        eventually(lambda: not shim.is_running() or shim.status() == psutil.STATUS_ZOMBIE)


@pytest.mark.daemon_process
def test_stdout_is_only_json_rpc_and_the_daemon_keeps_none_of_its_pipes(box):
    shim = box.shim(as_process=True)
    shim.text("remember", content="hello")
    shim.send_line(b"not json")
    shim.error("nonsense")
    shim.process.stdin.close()
    assert shim.process.stderr.read() == b""  # it would never end if the daemon held it
    assert [json.loads(line)["jsonrpc"] for line in shim.lines] == ["2.0"] * 4
    assert psutil.pid_exists(box.pid)


def test_text_survives_the_c_locale(shared, project):
    env = {"LANG": "C", "LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    shim = shared.shim("--json", "--project", project, env=env)
    id = shim.json("remember", content="Đường dẫn → 配置 🎉")["id"]
    assert shim.error("remember", content="half \ud83c")["field"] == "content"
    assert shim.json("get", ids=[id])["memories"][0]["content"] == "Đường dẫn → 配置 🎉"


def newer_package(box):
    copy = shutil.copytree(Path(memwell.__file__).parent, box.folder / "newer" / "memwell")
    (copy / "version.py").write_text(f'__version__ = "{NEWER}"\n')
    return copy


def starts(box):
    return box.home.log.read_text().count("is listening")


@pytest.mark.daemon_process
def test_a_newer_shim_restarts_the_daemon_once_and_an_older_one_lets_it_be(box):
    old = box.shim("--json", "--tools", "admin")
    new = box.shim("--json", env={"PYTHONPATH": str(newer_package(box).parent)})
    for number in range(50):
        (old, new)[number % 2].json("remember", content="again", speaker="a")
    status = old.json("status")
    assert (status["version"], status["memories"], starts(box)) == (NEWER, 50, 2)


@pytest.mark.daemon_process
def test_an_upgrade_that_does_not_take_is_tried_once(box):
    box.start()
    package = newer_package(box)
    # The daemon that this shim starts is still the old one.
    with (package / "version.py").open("a") as version:
        version.write('import os; os.environ.pop("PYTHONPATH", None)\n')
    complaints = b""
    for number in range(3):
        shim = box.shim(env={"PYTHONPATH": str(package.parent)})
        shim.text("remember", content=f"note {number}")
        shim.process.stdin.close()
        complaints += shim.process.stderr.read()
    assert (complaints.count(b"is still version"), starts(box)) == (1, 2)
