"""The real installer, on a copy of the source that borrows this environment's dependencies."""

import os
import shutil
import sys
from contextlib import closing

import pytest
import tomlkit

from tests.support.sandbox import REPOSITORY
from tests.support.shim import Shim

# How pip and uv reach their index, for the build backend.
INDEX = {name: value for name, value in os.environ.items() if name.startswith(("PIP_", "UV_"))}


@pytest.fixture
def source(tmp_path):
    copy = tmp_path / "my clone"
    for folder in ("shim", "daemon", "cli", "packaging"):
        shutil.copytree(REPOSITORY / folder, copy / folder, ignore=lambda *_: ["__pycache__"])
    shutil.copy(REPOSITORY / "README.md", copy)
    libraries = [path for path in sys.path if path.endswith("site-packages")]
    (copy / "borrowed.pth").write_text("\n".join(libraries))
    project = tomlkit.parse((REPOSITORY / "pyproject.toml").read_text())
    project["project"]["dependencies"] = []
    wheel = project["tool"]["hatch"]["build"]["targets"]["wheel"]
    wheel.setdefault("force-include", {})["borrowed.pth"] = "borrowed.pth"
    (copy / "pyproject.toml").write_text(tomlkit.dumps(project))
    return copy


def change(source, module, old, new):
    text = (path := source / "daemon/memwell_daemon" / module).read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))


@pytest.mark.timeout(900)
def test_installing_upgrading_and_failing_to(box, source, tmp_path):
    commands, builds = box.user_home / ".local/bin", box.user_home / ".local/lib/memwell/builds"
    (tools := tmp_path / "tools").mkdir()
    if uv := shutil.which("uv"):
        (tools / "uv").symlink_to(uv)
    box.env |= INDEX | {"PATH": f"{tools}:{os.defpath}", "MEMWELL_PYTHON": sys.executable}
    box.set(models_embedding=None)

    def install(**env):
        return box.run("sh", source / "packaging/install.sh", env=env)

    first = install()
    assert first.returncode == 0, first.stderr
    assert "search by meaning work" in first.stdout
    assert f"{commands} is not on your PATH" in first.stdout
    assert {"memctl", "memwelld", "memwell-shim"} <= {path.name for path in commands.iterdir()}
    assert list(builds.glob("*/lib/*/site-packages/memwell_daemon/__pycache__/offline.*.pyc"))
    assert box.query("SELECT count(*) FROM revisions") == [(0,)]

    command = [commands / "memwell-shim", "--project", "demo"]
    with closing(Shim(command, box.user_home, box.env)) as shim:
        shim.text("remember", content="Kept over upgrades")

        # The same version number, other code, and no model within reach.
        change(source, "tools/search.py", "Nothing relevant", "Nothing new")
        second = install(MEMWELL_MODEL_DIR=str(tmp_path / "no models"), HF_HUB_OFFLINE="1")
        assert second.returncode == 0, second.stderr
        assert "Search by meaning is off" in second.stdout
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
