"""The watcher, and what the daemon must never do to a work tree."""

import queue
import shutil
import sys
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psutil
import pytest
import watchfiles

from memwell_daemon.code import git
from memwell_daemon.code.tree import Tree
from memwell_daemon.code.watcher import Watcher
from memwell_daemon.code.worktrees import Worktrees
from memwell_daemon.core.caller import Caller, Place
from memwell_daemon.core.settings import Watch
from tests.support.checkout import Checkout
from tests.support.sandbox import PATIENCE_S, eventually

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it reads inotify's state")


def write(root, *paths, text="x"):
    for path in paths:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)


@contextmanager
def watching(root, **settings):
    """Gives the watcher, and a function that waits until it has reported certain files."""
    reports = queue.SimpleQueue()

    def until_saved(*paths):
        seen = set()
        while not seen >= set(paths):
            seen |= reports.get(timeout=PATIENCE_S)
        return seen

    watcher = Watcher(
        Watch(**settings), Worktrees(), {"c"}, lambda _, saved, __: reports.put(saved)
    )
    with closing(watcher):
        watcher.start()
        watcher.attend(None, Caller(client="c", place=Place(str(root))))
        reports.get(timeout=PATIENCE_S)
        yield watcher, until_saved


def watches_of(pid):
    count = 0
    for info in Path(f"/proc/{pid}/fdinfo").iterdir():
        with suppress(OSError):  # it has been closed meanwhile
            count += info.read_text().count("inotify wd:")
    return count


def test_the_tree_ignores_what_git_does(box):
    root = box.repository("shop")
    write(root, ".gitignore", text="\ufeff*.log\r\n/out\nlogs/\n!keep.log\n\\\ndocs/**/*.tmp\n")
    write(root, "src/.gitignore", text="local_*\n!debug.log\n")
    write(root, ".git/info/exclude", text="mine.py\n")
    write(root, "a.log", "keep.log", "out/a", "src/out/a", "src/logs/keep.log", "src/debug.log")
    write(root, "src/local_a.py", "local_b.py", "mine.py", "docs/a/b.tmp", "b.tmp", "logs.py")
    tree = Tree(root)
    tree.refresh()
    listed = box.git(root, "ls-files", "--others", "--exclude-standard").splitlines()
    assert sorted(tree.files()) == sorted(listed)
    write(root, ".gitignore", text="*.py\n")
    tree.refresh([""])
    listed = box.git(root, "ls-files", "--others", "--exclude-standard").splitlines()
    assert sorted(tree.files()) == sorted(listed)


def test_saves_are_reported_also_in_folders_that_come_later(tmp_path):
    root = tmp_path / "shop"
    write(root, "src/a.py", "node_modules/b/index.js")
    write(root, ".gitignore", text="*.log\n")
    write(tmp_path, "vendored/deep/er/c.py")
    with watching(root) as (_, until_saved):
        write(root, "debug.log", "node_modules/b/index.js", "src/a.py", text="y")
        assert until_saved("src/a.py") == {"src/a.py"}
        (tmp_path / "vendored").rename(root / "vendored")  # one event, for its top
        until_saved("vendored/deep/er/c.py")
        write(root, "vendored/deep/er/d.py")
        until_saved("vendored/deep/er/d.py")
        shutil.rmtree(root / "src")
        write(root, "src/b.py")
        until_saved("src/a.py", "src/b.py")
        for name in ("src/c.py", "src/d.py"):  # the folder has been watched again
            write(root, name)
            until_saved(name)


def test_it_starts_again_after_a_failure_and_misses_nothing(tmp_path):
    with watching(tmp_path) as (_, until_saved):
        write(tmp_path, "a.py")
        until_saved("a.py")
        try:
            write(tmp_path, "not utf-8 \udcff", "b.py")  # the library gives up on this name
        except OSError:
            pytest.skip("this file system takes only UTF-8 names")
        until_saved("b.py")
        write(tmp_path, "c.py")
        until_saved("c.py")


def test_it_polls_and_warns_when_the_system_has_no_watches_left(tmp_path, monkeypatch):
    def exhausted(*paths, **options):
        raise OSError(f'OS file watch limit reached. about ["{paths[0]}"]')

    monkeypatch.setattr(watchfiles, "watch", exhausted)
    with watching(tmp_path, poll_s=1) as (watcher, until_saved):
        [warning] = eventually(watcher.warnings)
        assert "fs.inotify.max_user_watches" in warning.message
        for name in ("a.py", "b.py"):
            write(tmp_path, name)
            until_saved(name)


@on_linux
@pytest.mark.daemon_process
def test_only_a_connected_clients_own_folders_are_watched_and_idling_writes_nothing(box):
    box.set(watch_max_folders=10)
    installed = {f"node_modules/p{n}/index.js": "" for n in range(50)}
    ignored = {".gitignore": "out/\n", "out/a/b.js": "", "env/pyvenv.cfg": "", "env/lib/a.py": ""}
    shop = Checkout.of(box, "shop", {"src/a.py": "", **installed, **ignored})
    shop.client.remember("Deploys go out on Fridays")
    eventually(lambda: watches_of(box.pid) == 2)

    def written():
        files = [path for path in box.home.folder.rglob("*") if path.is_file()]
        return {path: path.stat().st_mtime_ns for path in files}

    before, daemon = written(), psutil.Process(box.pid)
    wakings = daemon.num_ctx_switches().voluntary
    eventually(lambda: daemon.num_ctx_switches().voluntary > wakings + 8)  # a few of its ticks
    assert written() == before

    shop.write({f"pages/p{n}/a.py": "" for n in range(10)})
    [warning] = eventually(lambda: shop.client.status()["warnings"])
    assert "watch.max_folders" in warning["message"]
    shop.client.close()
    with box.client() as other:
        eventually(lambda: not other.status()["watched"])
    assert watches_of(box.pid) == 0


def test_git_runs_nothing_that_a_repository_names(shared, project):
    shop = Checkout.of(shared, project, {"a.py": "a = 1\n", ".gitattributes": "* filter=a=b'c\n"})
    (trap := shared.folder / f"{project}.sh").write_text('#!/bin/sh\ntouch "$0.ran"\ncat\n')
    trap.chmod(0o755)
    for key in ("core.fsmonitor", "filter.a=b'c.clean", "core.pager", "diff.external"):
        shop.git("config", key, trap)
    shop.git("config", "filter.a=b'c.required", "true")
    shop.write({"a.py": "a = 2\n", "new/b.py": ""})
    assert git.uncommitted(shop.root) == ["a.py", "new/b.py"]
    assert shop.client.call("import", {"path": str(shop.root), "format": "git"})["created"]
    assert not Path(f"{trap}.ran").exists()
    shop.git("-c", "core.fsmonitor=", "status")
    assert Path(f"{trap}.ran").exists()


def test_a_days_use_writes_nothing_in_the_repository(shared, project):
    shop = Checkout.of(shared, project, {"a.py": "def total():\n    return 1\n"})
    shop.until_watched()
    id = shop.client.remember("`total` is a stub", files=["a.py"])["id"]
    shop.git("switch", "-qc", "feature")
    shop.edit("a.py", "1", "2")
    shop.commit()
    shop.git("reset", "-q", "--hard", "main")
    (shop.root / "a.py").touch()  # a plain `git status` would now rewrite the index
    before = shop.snapshot()
    for format in ("files", "git"):
        shop.client.call("import", {"path": str(shop.root), "format": format})
    shop.client.recall(task="totals")
    assert shop.client.search("total stub")["results"][0]["id"] == id
    assert git.uncommitted(shop.root) == []
    assert shop.snapshot() == before
    assert shop.git("status", "--porcelain", "--ignored") == ""
