"""A remote caller's paths are never followed, even where the daemon has the same ones."""

import subprocess
from contextlib import suppress

import pytest

from memwell import MemwellError
from memwell_daemon.core import arguments
from memwell_daemon.tools.registry import OPERATIONS
from tests.support.agents import Agent, settle
from tests.support.sandbox import eventually

# Python audits opening, listing and running, but not asking about a file, so those are wrapped.
SPY = """
import os, sys
log = os.open(os.environ["SPY_LOG"], os.O_WRONLY | os.O_APPEND | os.O_CREAT)

def note(event, arguments):
    if event.startswith(("open", "os.", "subprocess.", "glob.", "shutil.", "pathlib.")):
        if "planted" in (text := repr(arguments[:3])):
            os.write(log, f"{event} {text}\\n".encode())

def wrap(name, real):
    def wrapped(*arguments, **named):
        note("os." + name, arguments)
        return real(*arguments, **named)
    for able in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
        if real in able:
            able.add(wrapped)
    setattr(os, name, wrapped)

sys.addaudithook(note)
for name in ("stat", "lstat", "access", "readlink", "statvfs"):
    wrap(name, getattr(os, name))
"""
LOCAL_WORDS = "We decided to keep the vault combination under the mat."


@pytest.fixture
def spied(own_server, tmp_path):
    (tmp_path / "spy").mkdir()
    (tmp_path / "spy" / "sitecustomize.py").write_text(SPY)
    log = tmp_path / "spy" / "log"
    own_server.env |= {"PYTHONPATH": str(tmp_path / "spy"), "SPY_LOG": str(log)}
    return log


def every_call(repository, id):
    """Each operation, with a path in each argument that takes text."""
    file = str(repository / "pay.py")
    usual = {
        "content": "charge() in pay.py retries twice",
        "id": id,
        "ids": [id],
        "query": "charge",
        "message": "what does charge() in pay.py do?",
        "text": "We decided that charge() in pay.py logs each refusal.",
        "signal": "verified",
        "view": "review",
        "client": "cursor",
        "event": "stop",
    }
    for operation in sorted(OPERATIONS, key=lambda each: each.is_destructive):
        taken = arguments.arguments_of(operation.arguments)
        given = {name: value for name, value in usual.items() if name in taken}
        given |= {n: "x" for n, each in taken.items() if each.required and n not in given}
        yield operation.name, given
        for name in taken:
            yield operation.name, given | {name: str(repository) if name == "project" else file}


@pytest.mark.daemon_process
def test_no_operation_touches_a_path_for_a_remote_caller(own_server, spied, machine):
    repository = own_server.repository("planted", "git@example.com:acme/planted.git")
    (repository / "pay.py").write_text("def charge():\n    return 1\n")
    agent = Agent(own_server, "claude-code", repository)
    agent.transcript = repository / "talk.jsonl"
    agent.say("user", LOCAL_WORDS)
    agent.crash()
    with own_server.client(repository) as local:
        id = local.remember("charge() gives one", files=["pay.py"])["id"]
        (repository / "pay.py").write_text("def charge():\n    return 2\n")
        eventually(lambda: local.get(id)["memories"][0]["stale"])
    assert "pay.py" in spied.read_text(), "the spy sees what a local caller causes"
    url = own_server.url
    own_server.restart()  # so that nothing is watched for the local caller
    spied.write_text("")

    laptop = machine("*=admin", server=own_server, url=url)
    shim = laptop.shim("--json", cwd=repository)
    assert shim.json("recall")["project"] == "planted"
    assert shim.json("get", ids=[id])["memories"][0]["stale"] is False
    remote, answered = laptop.client(repository), set()
    for event in ("start", "prompt", "stop", "compact", "end"):
        told = {"transcript": str(agent.transcript), "folder": str(repository), "prompt": "charge"}
        remote.call("hook", {"client": "claude-code", "session": "s", "event": event, **told})
    for view in ("timeline", "sessions", "projects", "review", "stats"):
        remote.explore(view)
    remote.explore("graph", entity="pay.py")
    for name, given in every_call(repository, id):
        with suppress(MemwellError):
            remote.call(name, given)
            answered.add(name)
    settle(own_server)

    assert answered >= {"remember", "revise", "search", "capture", "feedback", "recall", "diagnose"}
    assert spied.read_text() == ""
    assert not own_server.files_holding("vault combination")
    assert not own_server.query("SELECT * FROM trusted")
    watches = subprocess.run(
        f"cat /proc/{own_server.pid}/fdinfo/*", shell=True, capture_output=True
    )
    assert b"inotify" not in watches.stdout


def test_a_remote_place_is_no_folder_for_a_local_caller(server, laptop, project):
    repository = laptop.repository(project)
    (repository / "pay.py").write_text("def charge(): ...\n")
    stored = laptop.client(repository).remember("It charges", files=[str(repository / "pay.py")])
    with server.client(project) as local:
        local.feedback(stored["id"], "verified")
        (repository / "pay.py").unlink()
        [memory] = local.get(stored["id"])["memories"]
        assert (memory["files"], memory["stale"]) == (["pay.py"], False)
        with pytest.raises(MemwellError):
            local.call("trust", {"project": project})
    assert not server.query("SELECT * FROM locations WHERE root = ?", str(repository))
