"""Memories notice when the code that they name has moved on."""

import os
import shutil

import psutil
import pytest

from memwell.errors import MemwellError
from memwell_daemon.core.records import Fields
from memwell_daemon.text.references import named_in
from tests.support.agents import Agent
from tests.support.checkout import Checkout
from tests.support.sandbox import eventually

NET = """import time

MAX_TRIES = 3


def retry_request(send):
    for attempt in range(MAX_TRIES):
        time.sleep(2 ** attempt)
        send('now')


def login(user):
    return user.token


class Pool:
    def size(self):
        return 8

    def drain(self):
        self.open.clear()
"""
FILES = {"src/net.py": NET, "src/util.py": "def clamp(x):\n    return max(x, 0)\n"}


@pytest.fixture
def shop(shared, project):
    return Checkout.of(shared, project, FILES)


def note(shop, content="Requests back off exponentially", **arguments):
    return shop.client.remember(content, **arguments)["id"]


def got(shop, id):
    return shop.client.get(id)["memories"][0]


def changes(shop, id):
    memory = got(shop, id)
    assert memory["stale"] == bool(memory.get("changed"))
    return memory.get("changed", [])


def until_anchored(shop, id):
    """What is only named vaguely is looked for after the write."""
    eventually(lambda: shop.box.query("SELECT 1 FROM anchors WHERE memory = ?", id))


def until_moved(shop, id):
    return eventually(lambda: got(shop, id).get("moved"))


def test_only_a_change_to_the_symbol_itself_makes_it_stale(shop):
    id = note(shop, files=["src/net.py::retry_request"])
    shop.edit("src/net.py", "user.token", "user.cookie")
    assert changes(shop, id) == []
    assert shop.box.run("ruff", "format", "--no-cache", shop.root).returncode == 0
    assert '"now"' in (shop.root / "src/net.py").read_text()
    shop.edit("src/net.py", "\n", "\r\n")
    assert changes(shop, id) == []
    shop.edit("src/net.py", "2**", "3**")
    assert changes(shop, id) == ["src/net.py::retry_request changed"]


def test_get_search_and_the_brief_say_what_changed(shop):
    id = note(shop, files=["src/net.py"], kind="decision")
    shop.edit("src/net.py", "return 8", "return 9")
    change = "src/net.py changed (Pool.size)"
    [hit] = shop.client.search("requests back off")["results"]
    assert (hit["stale"], hit["changed"]) == (True, [change])
    agent = shop.box.shim(cwd=shop.root / "src")
    assert f"stale: {change}" in agent.text("recall")
    assert f"stale: {change}" in agent.text("get", ids=[id])
    assert f"stale: {change}" in agent.text("search", query="requests back off")
    agent.close()


@pytest.mark.parametrize(
    "content",
    [
        "`retry_request` backs off exponentially",
        "retry_request() in src/net.py backs off.",
        "See net.py::retry_request for the back-off",
        "We back off in net.retry_request",
    ],
)
def test_code_that_is_named_in_the_text_is_anchored(shop, content):
    id = note(shop, content)
    until_anchored(shop, id)
    shop.edit("src/net.py", "user.token", "user.cookie")
    assert changes(shop, id) == []
    shop.edit("src/net.py", "2 **", "3 **")
    assert changes(shop, id) == ["src/net.py::retry_request changed"]


def test_what_is_captured_is_anchored(shop):
    [kept] = shop.client.call("capture", {"text": "We decided that `login` never caches."})["kept"]
    agent = Agent(shop.box, "claude-code", shop.root)
    agent.say("user", "Always keep `retry_request` exponential.")
    agent.fire("stop")
    agent.crash()
    [heard] = eventually(lambda: shop.client.search(kind="preference")["results"])
    for id in (kept["id"], heard["id"]):
        until_anchored(shop, id)
    shop.write({"src/net.py": ""})
    assert changes(shop, kept["id"]) == ["src/net.py::login is gone"]
    assert changes(shop, heard["id"]) == ["src/net.py::retry_request is gone"]


def test_a_name_is_found_among_many_files_unless_it_is_ambiguous(shop):
    shop.write({f"many/m{n}.ts": f"export function loadPage{n % 59}() {{}}\n" for n in range(60)})
    ambiguous, id = note(shop, "loadPage0 is slow"), note(shop, "loadPage7 is fast")
    until_anchored(shop, id)
    shutil.rmtree(shop.root / "many")
    assert changes(shop, id) == ["many/m7.ts::loadPage7 is gone"]
    assert changes(shop, ambiguous) == []


def test_what_counts_as_a_mention():
    text = (
        "The login function (see [a](app/[id]/page.tsx), ./b.py:12 and Makefile), e.g. `run`, "
        "calls Cart::total; https://example.com/c.js is and/or version 1.2.3."
    )
    found = named_in(Fields(content=text, files=["d.rs::Cart::new"]))
    paths = ["app/[id]/page.tsx", "b.py", "Makefile"]
    assert found.files == [("d.rs", "Cart.new"), *((path, None) for path in paths)]
    assert found.symbols == ["run", "Cart.total"]
    assert "login" in found.hints


def test_a_mistyped_path_gets_a_warning_once(shop):
    written = shop.client.remember("Retries back off", files=["src/net.py::login", "src/nte.py"])
    [warning] = [each for each in written["warnings"] if each["code"] == "missing_file"]
    assert "number 2 of" in warning["message"]
    assert shop.client.revise(written["id"], content="Retries wait longer")["warnings"] == []
    assert shop.client.revise(written["id"], files=["src/net.py:7", "src"])["warnings"] == []


def test_code_that_disappears_makes_it_stale(shop):
    symbol, file = note(shop, files=["src/net.py::login"]), note(shop, "x", files=["src/util.py"])
    shop.edit("src/net.py", "def login(user):\n    return user.token\n", "")
    (shop.root / "src/util.py").unlink()
    assert changes(shop, symbol) == ["src/net.py::login is gone"]
    assert changes(shop, file) == ["src/util.py is gone"]


def test_a_renamed_file_is_followed(shop):
    id = note(shop, files=["src/net.py::retry_request"])
    (shop.root / "src/net.py").rename(shop.root / "src/http.py")
    shop.edit("src/http.py", "user.token", "user.cookie")
    assert until_moved(shop, id) == ["src/net.py::retry_request is now src/http.py::retry_request"]
    assert changes(shop, id) == []
    assert [hit["id"] for hit in shop.client.search(files=["src/http.py"])["results"]] == [id]
    shop.git("add", "-A")
    shop.git("mv", "src", "lib")
    shop.edit("lib/http.py", "2 **", "3 **")
    eventually(lambda: changes(shop, id) == ["lib/http.py::retry_request changed"])


def test_a_renamed_or_moved_symbol_is_followed(shop):
    renamed = note(shop, files=["src/net.py::Pool.drain"])
    moved = note(shop, "Tokens are sessions", files=["src/net.py::login"])
    login = "def login(user):\n    return user.token\n"
    shop.edit("src/net.py", "def drain", "def empty")
    shop.edit("src/net.py", login, "")
    shop.write({"src/auth.py": login})
    assert until_moved(shop, renamed) == ["src/net.py::Pool.drain is now src/net.py::Pool.empty"]
    assert until_moved(shop, moved) == ["src/net.py::login is now src/auth.py::login"]
    assert changes(shop, renamed) == changes(shop, moved) == []


def test_a_twin_does_not_pass_for_a_deleted_symbol(shop):
    shop.write({"a.py": "def start(): pass\ndef stop(): pass\n"})
    id = note(shop, files=["a.py::start"])
    shop.write({"a.py": "def stop(): pass\n"})
    assert changes(shop, id) == ["a.py::start is gone"]


def test_switching_back_to_the_branch_clears_the_mark(shop):
    id = note(shop, files=["src/net.py::retry_request"])
    shop.git("switch", "-qc", "linear")
    shop.edit("src/net.py", "2 ** attempt", "1")
    shop.commit()
    assert changes(shop, id)
    shop.git("switch", "-q", "main")
    assert not changes(shop, id)


def test_each_worktree_is_judged_by_its_own_files(shop, project):
    id, other = note(shop, files=["src/net.py::retry_request"]), shop.worktree("fix")
    other.edit("src/net.py", "2 ** attempt", "1")
    assert changes(other, id)
    assert not changes(shop, id)
    with shop.box.client(project) as by_name:  # it has no folder, and sees the main checkout
        assert not by_name.get(id)["memories"][0]["stale"]
        shop.edit("src/net.py", "2 ** attempt", "5")
        assert by_name.get(id)["memories"][0]["stale"]


def test_verified_feedback_anchors_it_again(shop):
    id, other = note(shop, files=["src/net.py::retry_request"]), shop.worktree("fix")
    other.edit("src/net.py", "2 ** attempt", "3 ** attempt")
    assert id in other.box.shim(cwd=other.root).text("explore", view="review")
    other.client.call("feedback", {"id": id, "signal": "verified"})
    assert not changes(other, id)
    assert not changes(shop, id)  # it is no less true where it was written
    assert id not in str(other.client.explore("review"))
    other.edit("src/net.py", "3 ** attempt", "4")
    assert changes(other, id)


def test_new_content_anchors_it_again_and_a_new_tag_does_not(shop):
    id = note(shop, files=["src/net.py::retry_request"])
    shop.edit("src/net.py", "2 ** attempt", "1")
    shop.client.revise(id, tags=["network"])
    assert changes(shop, id)
    shop.client.revise(id, content="Requests wait one second between tries")
    assert not changes(shop, id)


@pytest.mark.daemon_process
def test_a_change_while_the_daemon_is_down_is_seen_and_erasing_leaves_no_anchor(box):
    shop = Checkout.of(box, "shop", FILES)
    id = note(shop, files=["src/net.py::retry_request"])
    kept = note(shop, "Tokens are sessions", files=["src/net.py::login"])
    [parser] = eventually(lambda: psutil.Process(box.pid).children())
    box.stop()
    eventually(lambda: not parser.is_running() or parser.status() == "zombie")
    shop.edit("src/net.py", "2 ** attempt", "1")
    box.start()
    assert changes(shop, id) == ["src/net.py::retry_request changed"]
    for parser in psutil.Process(box.pid).children():
        parser.kill()
    shop.edit("src/net.py", "return 8", "return 9")
    assert not changes(shop, kept)
    shop.client.forget(id, kept, action="erase")
    assert box.files_holding("retry_request") == box.files_holding("net.py") == []


def test_paths_outside_the_project_are_refused(shop, project):
    (secret := shop.root.parent / f"{project}.txt").write_text("secret")
    (shop.root / "link.txt").symlink_to(secret)
    (shop.root / "up").symlink_to(shop.root.parent)
    paths = [f"../{secret.name}", f"src/../../{secret.name}::x", "link.txt", f"up/{secret.name}"]
    for path in [*paths, str(secret)]:
        for attempt in (note, lambda shop, files: shop.client.search(files=files)):
            with pytest.raises(MemwellError, match="outside the project"):
                attempt(shop, files=[path])
    assert not shop.client.search()["results"]
    id = note(shop, f"Look at link.txt, {secret} and up/{secret.name}, and at src/util.py")
    assert shop.box.query("SELECT path FROM anchors WHERE memory = ?", id) == [("src/util.py",)]
    (shop.root / "src/util.py").rename(moved := secret.with_suffix(".py"))
    (shop.root / "src/util.py").symlink_to(moved)
    assert changes(shop, id) == ["src/util.py is gone"]


def test_a_folder_that_only_a_model_has_named_is_not_read(shared, project):
    root = shared.repository(project)
    (root / "net.py").write_text(NET)
    stranger = shared.shim("--json")

    def is_anchored(shim, text, **arguments):
        id = shim.json("remember", content=f"{text}, in net.py", **arguments)["id"]
        return bool(shared.query("SELECT 1 FROM anchors WHERE memory = ?", id))

    assert not is_anchored(stranger, "Requests back off", project=str(root))
    assert not is_anchored(stranger, "The pool has eight", project=project)
    assert is_anchored(shared.shim("--json", cwd=root), "Logins use a token", project=str(root))
    assert is_anchored(stranger, "Draining clears it", project=str(root))


def test_binary_huge_and_special_files_do_no_harm(shop):
    shop.write({"logo.png": b"\x89\0a", "dump.py": "x = 1\n" * 200_000})
    os.mkfifo(shop.root / "pipe.py")
    id = note(shop, files=["logo.png", "dump.py::x", "pipe.py", "src", "later.py"])
    assert changes(shop, id) == []
    shop.write({"logo.png": b"\x89\0b", "dump.py": "x = 1\n" * 200_001})
    assert changes(shop, id) == ["logo.png changed", "dump.py changed"]


def test_a_caller_without_a_folder_sees_the_worktree_that_a_note_was_written_in(shop, project):
    other = shop.worktree("fix")
    other.write({"src/fares.py": "def fare():\n    return 1\n"})
    id = note(other, files=["src/fares.py::fare"])
    with shop.box.client(project) as by_name:

        def changed():
            return by_name.get(id)["memories"][0].get("changed")

        assert not changed()
        assert id not in str(by_name.explore("review"))
        assert changes(shop, id) == ["src/fares.py::fare is gone"]
        other.edit("src/fares.py", "1", "2")
        assert changed() == ["src/fares.py::fare changed"]
        by_name.feedback(id, "verified")
        assert not changed()
        by_name.revise(id, content="A fare is flat")
        other.edit("src/fares.py", "2", "3")
        assert changed() == ["src/fares.py::fare changed"]
        shop.git("worktree", "remove", "--force", other.root)
        assert changed() == ["src/fares.py::fare is gone"]
