"""Each page's commands, tool calls, Python and settings are run, in order, on an empty memory."""

import ast
import asyncio
import os
import pty
import re
import shlex
import subprocess
import sys
import textwrap
from contextlib import closing

import pytest

from memwell_daemon.core.caller import Caller
from memwell_daemon.tools import registry
from memwell_daemon.tools.call import Call
from tests.backup.machines import Machine
from tests.manual.stage import Stage
from tests.support.certificates import write_certificate
from tests.support.sandbox import PATIENCE_S, REPOSITORY, Sandbox

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").rglob("*.md"))]

# By how a line begins. Of `memctl` lines, the command and its flags are still checked.
NOT_RUN = {
    r"\./packaging/install\.sh|cat install\.sh|pip ": "installs; see tests/cli/test_install.py",
    r"make |\.ci/run|(\.venv/bin/)?python (-m bench|packaging)": "runs checks, or takes long",
    r"\.venv/bin/pytest ": "runs tests",
    r"memctl service ": "needs a service manager; see tests/service",
    r"memctl sync ": "needs a hub; see tests/sync/test_commands.py",
    r"memctl models use (multilingual|intfloat|\./)": "fetches a large model, or needs yours",
    r"memctl token approve": "needs a browser's code; see tests/oauth",
    r"memctl import ~/Downloads": "needs your export; see tests/importers",
    r"memctl instructions (approve|remove) ID": "needs the id that was just printed",
    r"tailscale ": "needs another program",
    r"read -rs MEMWELL_TOKEN": "waits for a token, which is set already",
}
_BLOCK = re.compile(r"^( *)```(\w*)\n(.*?)^\1```", re.M | re.S)
_TOOL_CALL = re.compile(rf"^(?:{'|'.join(each.name for each in registry.OPERATIONS)})\(.*", re.M)
_PLAIN_MEMCTL = re.compile(r"memctl [^|&;<>$`~*#]*( #.*)?")  # which needs no shell
_BINDS_LATER_LINES = re.compile(r"^(cd |export |\w+=\S*$|\w+=\$\()|<<|\\$")
_AROUND_PYTHON = """
import os
from memwell import Client
token = os.environ.get("MEMWELL_TOKEN")
memory, my_model, post = Client(), lambda messages: '{"speak": true, "text": "Hi"}', print
"""


def examples_in(page):
    blocks = [(kind, textwrap.dedent(text)) for _, kind, text in _BLOCK.findall(page.read_text())]
    return [
        (kind, text)
        for kind, text in blocks
        if kind in ("sh", "python", "toml") or (not kind and _TOOL_CALL.search(text))
    ]


def runnable(line):
    if not any(re.match(pattern, line) for pattern in NOT_RUN):
        return f"{line.partition('#')[0]} </dev/null" if line.startswith("memwell-shim") else line
    words = shlex.split(line.partition("&&")[0], comments=True)
    return shlex.join([*words, "--help"]) if words[0] == "memctl" else ""


def run_commands(stage, text):
    """At a terminal where every question is answered with yes."""
    lines = [stage.filled_in(runnable(line)) for line in text.splitlines()]
    if any(map(_BINDS_LATER_LINES.search, lines)):
        return run_script(stage, "\n".join(lines))
    for line in filter(None, lines):
        if _PLAIN_MEMCTL.fullmatch(line):
            words = shlex.split(line, comments=True)[1:]
            done = stage.box.memctl(*words, cwd=stage.folder, input="y\n" * 20, is_typed=True)
            assert done.returncode == 0, (line, done.stdout[-1000:] + done.stderr)
        else:
            run_script(stage, line)
    return None


def run_script(stage, script):
    ours, its = pty.openpty()
    os.write(ours, b"y\n" * 20)
    command = ["bash", "-exo", "pipefail", "-c", script]
    options = {"cwd": stage.folder, "env": stage.box.env, "timeout": PATIENCE_S}
    done = subprocess.run(command, stdin=its, capture_output=True, text=True, **options)
    os.close(ours), os.close(its)
    assert done.returncode == 0, done.stdout[-1000:] + done.stderr


def run_tool_calls(stage, text):
    agent = stage.box.shim(cwd=stage.folder)
    for line in _TOOL_CALL.findall(stage.filled_in(text)):
        call = ast.parse(line.replace("=true", "=True"), mode="eval").body
        agent.text(call.func.id, **{k.arg: ast.literal_eval(k.value) for k in call.keywords})


def run_python(stage, text):
    done = stage.box.run(
        sys.executable, "-c", _AROUND_PYTHON + stage.filled_in(text), cwd=stage.folder
    )
    assert done.returncode == 0, done.stderr


def check_settings(stage, text):
    (home := stage.folder / "another-home").mkdir(exist_ok=True)
    (home / "config.toml").write_text(text)
    write_certificate(home, "own")
    (home / "own.crt").rename(home / "fullchain.pem")
    (home / "own.key").rename(home / "privkey.pem")
    done = stage.box.memctl("--home", home, "config", "validate")
    assert done.returncode == 0, done.stderr


RUNNERS = {"sh": run_commands, "": run_tool_calls, "python": run_python, "toml": check_settings}


def has_something_to_run(page):
    return any(k != "sh" or any(map(runnable, text.splitlines())) for k, text in examples_in(page))


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    with closing(Sandbox(tmp_path_factory.mktemp("manual"))) as box:
        yield Stage(box)


@pytest.mark.parametrize(
    "page", list(filter(has_something_to_run, PAGES)), ids=lambda page: page.stem
)
@pytest.mark.daemon_process
def test_the_examples_work(stage, page):
    stage.set(is_served=page.stem == "remote")
    for kind, text in examples_in(page):
        RUNNERS[kind](stage, text)


def test_no_command_escapes_by_lacking_a_language_and_no_excuse_is_unused():
    blocks = [block for page in PAGES for block in _BLOCK.findall(page.read_text())]
    assert [text for _, kind, text in blocks if not kind and text.lstrip().startswith("mem")] == []
    lines = [line.strip() for *_, text in blocks for line in text.splitlines()]
    assert [p for p in NOT_RUN if not any(re.match(p, line) for line in lines)] == []


def test_the_example_of_an_operation_answers(tmp_path):
    examples = examples_in(REPOSITORY / "docs" / "architecture.md")
    [code] = [text for _, text in examples if "COUNT_PINS" in text]
    exec(code, defined := {})
    with closing(Machine(tmp_path / "home")) as machine:
        for pinned in True, False:
            machine.remember(content=f"Pinned is {pinned}.", pinned=pinned)
        call = Call(machine.services, Caller(), as_json=False)
        offered = {"count_pins": defined["COUNT_PINS"]}
        assert (
            asyncio.run(registry.run(offered, "count_pins", {"project": "shop"}, call))
            == "1 pinned"
        )
