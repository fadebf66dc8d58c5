"""Lint on save, with the real linters."""

import json
import os
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from tests.support.checkout import Checkout
from tests.support.node import node_modules
from tests.support.sandbox import BIN, Sandbox, eventually

BROKEN, SOUND = "def total():\n    return price\n", "def total():\n    return 1\n"
USERS_PATH = os.environ["PATH"]
RUSTUP_HOME = os.environ.get("RUSTUP_HOME") or str(Path.home() / ".rustup")


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    with closing(Sandbox(tmp_path_factory.mktemp("linting"), lint_delay_ms=50)) as sandbox:
        sandbox.env["RUSTUP_HOME"] = RUSTUP_HOME
        yield sandbox


def trusted(box, name, files, *options):
    checkout = Checkout.of(box, name, files)
    path = {"PATH": f"{BIN}:{USERS_PATH}"}
    done = box.memctl("project", "trust", *options, cwd=checkout.root, env=path)
    assert done.returncode == 0, done.stderr
    checkout.until_watched()
    return checkout


def bugs(checkout, state="active"):
    found = checkout.client.search(kind="bug", state=state, limit=100)["results"]
    return sorted(hit["text"] for hit in found)


def warnings(checkout):
    found = checkout.client.status()["warnings"]
    return [warning["message"] for warning in found if str(checkout.root) in warning["message"]]


def is_clean(checkout):
    return not checkout.git("status", "--porcelain", "--ignored", "--", ":!node_modules")


def test_each_ruff_error_is_one_bug_until_it_is_fixed(daemon, project):
    shop = trusted(daemon, project, {"ruff.toml": "fix = true\nlint.select = ['F']\n"})
    shop.write({"a.py": f"import os\n{BROKEN}", "b.py": SOUND})
    assert eventually(lambda: bugs(shop)) == [
        "ruff reports a.py:1: F401 `os` imported but unused",
        "ruff reports a.py:3: F821 Undefined name `price`",
    ]
    assert "import os" in (shop.root / "a.py").read_text()
    [before] = shop.client.search("undefined name price", limit=1)["results"]

    shop.write({"a.py": BROKEN})
    eventually(lambda: bugs(shop) == ["ruff reports a.py:2: F821 Undefined name `price`"])
    assert [hit["id"] for hit in shop.client.search(files=["a.py"])["results"]] == [before["id"]]
    (shop.root / "a.py").unlink()
    eventually(lambda: not bugs(shop))
    assert len(bugs(shop, "archived")) == 2
    shop.commit()
    assert is_clean(shop)


def test_an_error_stays_while_another_worktree_has_it(daemon, project):
    shop = trusted(daemon, project, {"a.py": SOUND})
    other = shop.worktree("fix")
    other.until_watched()
    shop.write({"a.py": BROKEN})
    other.write({"a.py": BROKEN})
    query = "SELECT root FROM lint_errors WHERE root LIKE ? || '%'"
    eventually(lambda: len(daemon.query(query, str(shop.root))) == 2)
    other.write({"a.py": SOUND})
    eventually(lambda: len(daemon.query(query, str(shop.root))) == 1)
    assert len(bugs(shop)) == 1

    shop.client.close()  # it is fixed while nobody is watching
    eventually(lambda: str(shop.root) not in other.client.status()["watched"])
    shop.write({"a.py": SOUND})
    eventually(lambda: not bugs(shop))


@pytest.mark.npm
def test_tsc_finds_an_error_that_a_save_causes_in_another_file(daemon, project):
    options = {"strict": True, "composite": True, "outDir": "out", "lib": ["es5"], "types": []}
    files = {
        "web/tsconfig.json": '{"files": [], "references": [{"path": "./tsconfig.app.json"}]}',
        "web/tsconfig.app.json": json.dumps({"compilerOptions": options}),
        "web/price.ts": "export const price = 1;\n",
        "web/cart.ts": "import { price } from './price';\nexport const total: number = price;\n",
    }
    shop = trusted(daemon, project, files)
    (shop.root / "node_modules").symlink_to(node_modules())
    shop.edit("web/price.ts", "1", "'1'")
    assert eventually(lambda: bugs(shop) or warnings(shop)) == [
        "tsc reports web/cart.ts:2: TS2322: Type 'string' is not assignable to type 'number'."
    ]
    shop.edit("web/price.ts", "'1'", "1")
    eventually(lambda: not bugs(shop))
    assert is_clean(shop)


@pytest.mark.npm
def test_svelte_check(daemon, project):
    shop = trusted(daemon, project, {"package.json": '{"devDependencies": {"svelte-check": "4"}}'})
    (shop.root / "node_modules").symlink_to(node_modules())
    shop.write({"App.svelte": '<script lang="ts">\nlet count: number = "1";\n</script>\n{count}'})
    assert eventually(lambda: bugs(shop) or warnings(shop)) == [
        "svelte-check reports App.svelte:2: Type 'string' is not assignable to type 'number'."
    ]
    shop.git("add", "App.svelte")
    shop.git("commit", "-qm", "Add the app")
    assert is_clean(shop)


@pytest.mark.cargo
def test_cargo_check_never_writes_a_lock_file(daemon, project):
    manifest = '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n'
    shop = trusted(daemon, project, {"Cargo.toml": manifest, "src/lib.rs": ""})
    shop.write({"src/lib.rs": "pub fn total() -> u8 {\n    price\n}\n"})
    assert "Cargo.lock" in eventually(lambda: warnings(shop))[0]
    shop.write({"Cargo.lock": 'version = 3\n\n[[package]]\nname = "shop"\nversion = "0.1.0"\n'})
    [bug] = eventually(lambda: bugs(shop))
    assert bug.startswith("cargo reports src/lib.rs:2: error[E0425]: cannot find value `price`")
    shop.edit("src/lib.rs", "price", "1")
    eventually(lambda: not bugs(shop))
    assert sorted(os.listdir(shop.root)) == [".git", "Cargo.lock", "Cargo.toml", "src"]


def test_a_configured_command_that_fails_closes_nothing(daemon, project):
    script = 'grep -Hn TODO "$@"; true\n'
    shop = trusted(daemon, project, {"check.sh": script}, "--command", "sh check.sh {files}")
    shop.write({"-n $(x).txt": "fine\n TODO pay\n"})
    assert eventually(lambda: bugs(shop)) == ["sh reports -n $(x).txt:2: TODO pay"]
    shop.write({"check.sh": "exit 3\n", "-n $(x).txt": "fine\n"})
    assert "status 3" in eventually(lambda: warnings(shop))[0]
    assert bugs(shop)
    assert daemon.memctl("project", "trust", "--revoke", project).returncode == 0
    assert not bugs(shop)
    assert "is not a command" in daemon.memctl("project", "trust", "--command", "a | b").stderr
    assert daemon.memctl("project", "trust", project, "--command", "absent").returncode == 0
    shop.write({"check.sh": ""})
    eventually(lambda: "Is it installed?" in str(warnings(shop)))


def test_a_linter_that_hangs_is_ended_with_its_children(box):
    box.set(lint_delay_ms=50, lint_timeout_s=2)
    script = f"sleep 600 & echo $! > {box.folder}/pid; wait\n"
    shop = trusted(box, "shop", {"check.sh": script}, "--command", "sh check.sh")
    shop.write({"a.txt": "x"})
    assert "lint.timeout_s" in eventually(lambda: warnings(shop))[0]
    pid = int((box.folder / "pid").read_text())
    eventually(lambda: not psutil.pid_exists(pid) or psutil.Process(pid).status() == "zombie")


def test_nothing_runs_where_the_user_has_not_trusted(daemon, project):
    """Not in a clone of a trusted checkout, nor in a folder that claims to be its worktree."""
    shop = trusted(daemon, project, {"a.py": SOUND})
    clone, impostor = daemon.folder / f"{project}-clone", daemon.folder / f"{project}-impostor"
    shop.git("clone", "-q", ".", clone)
    impostor.mkdir()
    (impostor / ".git").write_text(f"gitdir: {shop.root}/.git\n")
    others = [Checkout(daemon, clone), Checkout(daemon, impostor)]
    for other in others:
        assert other.client.search()["project"] == project
        other.write({".venv/bin/ruff": f"#!/bin/sh\ntouch {other.root}/ran\n"})
        (other.root / ".venv/bin/ruff").chmod(0o755)
        other.until_watched()
        other.write({"b.py": BROKEN})
    for files, count in (({"a.py": BROKEN}, 1), ({"a.py": SOUND}, 0)):  # their turn has passed
        shop.write(files)
        eventually(lambda count=count: len(bugs(shop)) == count)
    assert not any((other.root / "ran").exists() for other in others)


def test_no_model_is_offered_trust(daemon):
    agent = daemon.shim("--tools", "all")
    assert agent.error("trust")["code"] == "unknown_tool"
    assert agent.error("project", action="trust", project="global")["code"] == "invalid_argument"
    assert daemon.run("memwell-shim", "--tools", "local").returncode
