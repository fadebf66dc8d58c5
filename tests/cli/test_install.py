"""The real installer, on a copy of the source that borrows this environment's dependencies."""

import json
import os
import shutil
import sys
from contextlib import closing

import pytest
import tomlkit

from memwell.connection import is_locked
from tests.support.managers import stand_in
from tests.support.sandbox import REPOSITORY
from tests.support.shim import Shim

pytestmark = pytest.mark.daemon_process

# How pip and uv reach their index, for the build backend.
INDEX = {name: value for name, value in os.environ.items() if name.startswith(("PIP_", "UV_"))}
CACHES = "Library/Caches" if sys.platform == "darwin" else ".cache"


@pytest.fixture
def source(tmp_path):
    copy = tmp_path / "my clone"
    for folder in ("shim", "daemon", "cli", "packaging", "systemd", "launchd"):
        shutil.copytree(REPOSITORY / folder, copy / folder, ignore=lambda *_: ["__pycache__"])
    shutil.copy(REPOSITORY / "README.md", copy)
    libraries = [path for path in sys.path if path.endswith("site-packages")]
    (copy / "borrowed.pth").write_text("\n".join(libraries))
    project = tomlkit.parse((REPOSITORY / "pyproject.toml").read_text())
    project["project"]["dependencies"] = []
    project["project"]["optional-dependencies"]["postgres"] = ["iniconfig"]  # a light stand-in
    wheel = project["tool"]["hatch"]["build"]["targets"]["wheel"]
    wheel.setdefault("force-include", {})["borrowed.pth"] = "borrowed.pth"
    (copy / "pyproject.toml").write_text(tomlkit.dumps(project))
    return copy


def change(source, module, old, new):
    text = (path := source / "daemon/memwell_daemon" / module).read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))


@pytest.fixture(autouse=True)
def build_tools(box, tmp_path):
    (tools := tmp_path / "tools").mkdir()
    if uv := shutil.which("uv"):
        (tools / "uv").symlink_to(uv)
    box.env |= INDEX | {"PATH": f"{tools}:{os.defpath}", "MEMWELL_PYTHON": sys.executable}


@pytest.mark.timeout(900)
@pytest.mark.install
def test_installing_upgrading_and_failing_to(box, source, tmp_path):
    commands, builds = box.user_home / ".local/bin", box.user_home / ".local/lib/memwell/builds"
    (box.user_home / ".cursor").mkdir()
    box.set(models_embedding=None)

    def install(**env):
        return box.run("sh", source / "packaging/install.sh", env=env)

    first = install()
    assert first.returncode == 0, first.stderr
    assert "search by meaning work" in first.stdout
    assert f"{commands} is not on your PATH" in first.stdout
    assert {"memctl", "memwelld", "memwell-shim"} <= {path.name for path in commands.iterdir()}
    assert list(builds.glob("*/lib/*/site-packages/memwell_daemon/__pycache__/offline.*.pyc"))
    assert list(builds.glob("*/lib/*/site-packages/iniconfig"))
    assert box.query("SELECT count(*) FROM revisions") == [(0,)]
    assert not list((box.user_home / ".cursor").iterdir())  # no terminal, and no --yes

    command = [commands / "memwell-shim", "--project", "demo"]
    with closing(Shim(command, box.user_home, box.env)) as shim:
        shim.text("remember", content="Kept over upgrades")

        # The same version number, other code, and no model within reach.
        change(source, "tools/search.py", "Nothing relevant", "Nothing new")
        box.run(commands / "memctl", "setup", "--yes", "--client", "copilot")
        (hooks := box.user_home / ".copilot/hooks/memwell.json").unlink()  # as the first release
        second = install(MEMWELL_MODEL_DIR=str(tmp_path / "no models"), HF_HUB_OFFLINE="1")
        assert second.returncode == 0, second.stderr
        assert "Search by meaning is off" in second.stdout
        assert "memctl setup --client copilot" in second.stdout and not hooks.exists()
        assert "Nothing new" in shim.text("search", kind="bug")
        [build] = builds.iterdir()

        # It passes the trial, and fails only in the user's own home.
        failing = f"    assert str(home.folder) != {str(box.home.folder)!r}\n    home.create()"
        change(source, "main.py", "    home.create()", failing)
        third = install(MEMWELL_MODELS_EMBEDDING="off")
        assert third.returncode == 1
        assert "still installed" in third.stderr
        assert list(builds.iterdir()) == [build]

        box.stop()  # the shim's own build is long gone, and it must start the current daemon
        assert "Nothing new" in shim.text("search", kind="bug")
        assert "Kept over upgrades" in shim.text("search", query="upgrades")


@pytest.mark.timeout(900)
@pytest.mark.install
def test_piped_from_nothing_to_a_connected_client_and_back(box, source):
    manager = stand_in(box, "systemctl")
    for command in ("init -q", "add .", "commit -qm Start", "tag v1"):
        box.git(source, *command.split())
    (settings := box.user_home / ".claude.json").write_text(original := '{ "theme": "dark" }')
    (transcripts := box.user_home / ".claude/projects/demo").mkdir(parents=True)
    message = {"role": "user", "content": "We moved the invoices to Postgres."}
    turn = {"type": "user", "uuid": "1", "sessionId": "s", "message": message}
    (transcripts / "s.jsonl").write_text(json.dumps(turn) + "\n")

    def piped(*arguments, **options):
        script = (source / "packaging/install.sh").read_text()
        return box.run("sh", "-s", "--", *arguments, input=script, **options)

    assert "git URL" in piped(cwd=source / "packaging").stderr
    assert "could not fetch" in piped(source.as_uri(), "--ref", "v2").stderr
    installed = piped(source.as_uri(), "--ref", "v1", "--yes", "--allow-tools")
    assert installed.returncode == 0, installed.stderr
    assert box.pid == manager.pid
    assert "mcp__memwell__recall" in (box.user_home / ".claude/settings.json").read_text()
    entry = json.loads(settings.read_text())["mcpServers"]["memwell"]
    assert entry["command"] == str(box.user_home / ".local/bin/memwell-shim")
    with closing(Shim([entry["command"], *entry["args"]], box.user_home, {})) as shim:
        assert "Postgres" in shim.text("search", query="invoices", project="*")

    (models := box.user_home / CACHES / "memwell/models").mkdir(parents=True)
    removed = piped("--uninstall", env={"MEMWELL_MODEL_DIR": ""})
    assert removed.returncode == 0, removed.stderr
    assert str(box.home.folder) in removed.stdout
    assert settings.read_text() == original
    assert not is_locked(box.home)
    assert not models.exists()
    for folder in (".local", ".config"):
        assert not list((box.user_home / folder).rglob("mem*"))
    assert box.query("SELECT count(*) FROM revisions") != [(0,)]
