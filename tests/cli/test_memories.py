"""add, show, search, forget and call."""

import subprocess

import pytest

from tests.cli.commands import error, in_terminal, result, started, text
from tests.support.results import ids


def test_add_passes_on_every_field_as_the_users_word(shared, memory, project):
    older = memory.remember("We install with npm")["id"]
    id = result(
        shared,
        *f"add We install with pnpm -p {project} -k decision -t js,tools -t ci -i 5 --pin".split(),
        *f"--title Installs --key installer --supersedes {older} --confidence 0.5".split(),
        *["--observed-at", "2026-01-08", "--valid-from", "2026-01-01", "--valid-to", "2090-01-01"],
        *["--expires-at", "2091-01-01", "--review-at", "2080-01-01", "--source", "abc123"],
        *("--metadata", '{"ticket": 7}'),
    )["id"]
    expected = {
        "content": "We install with pnpm",
        "origin": "user",
        "author": "memctl",
        "kind": "decision",
        "tags": ["js", "tools", "ci"],
        "importance": 5,
        "pinned": True,
        "title": "Installs",
        "key": "installer",
        "confidence": 0.5,
        "sources": ["abc123"],
        "metadata": {"ticket": 7},
        "observed_at": "2026-01-08T00:00:00.000Z",
        "valid_from": "2026-01-01T00:00:00.000Z",
        "valid_to": "2090-01-01T00:00:00.000Z",
        "expires_at": "2091-01-01T00:00:00.000Z",
        "review_at": "2080-01-01T00:00:00.000Z",
    }
    new, old = memory.get(id, older)["memories"]
    assert {name: new[name] for name in expected} == expected
    assert old["state"] == "superseded"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_add_reads_stdin_as_it_was_saved(shared, memory, project, encoding):
    process = started(shared, "add", "-p", project, stdin=subprocess.PIPE)
    process.communicate("  café\n\nline two\r\n".encode(encoding))
    assert [hit["text"] for hit in memory.search()["results"]] == ["  café\n\nline two"]


def test_add_refuses_what_is_empty_or_not_text(shared, project):
    assert error(shared, "add", "-p", project)["field"] == "content"
    process = started(shared, "add", "-p", project, stdin=subprocess.PIPE, stderr=subprocess.PIPE)
    assert b"not UTF-8" in process.communicate(b"caf\xe9")[1]
    assert error(shared, "search", "-p", project)["code"] == "not_found"


def test_relative_paths_start_from_the_working_folder(shared, project):
    repository = shared.repository(project)
    (source := repository / "src").mkdir()
    here = result(shared, "add", "Parses it", "--file", "app.py::parse", cwd=source)
    there = result(shared, "add", "From outside", "-p", f"{project}/src", cwd=shared.folder)
    assert here["project"] == there["project"] == project
    assert result(shared, "show", here["id"])["memories"][0]["files"] == ["src/app.py::parse"]
    assert len(ids(result(shared, "search", "-p", "..", cwd=source))) == 2


def test_show_by_key_with_history(shared, memory, project):
    memory.remember("The port is 8081", key="port")
    id = memory.remember({"port": 8082}, key="port")["id"]
    shown = text(shared, "show", "--key", "port", "-p", project, "--history")
    assert f"{id} (" in shown
    assert shown.index('"port": 8082') < shown.index("History:") < shown.index("port is 8081")


def test_show_fails_if_one_id_is_unknown_but_shows_the_rest(shared, memory):
    done = shared.memctl("show", memory.remember("Known")["id"], "aaaaaaaaaaaaa")
    assert done.returncode == 1
    assert "Known" in done.stdout
    assert "aaaaaaaaaaaaa" in done.stderr


def test_search_filters(shared, memory, project):
    old = memory.remember("Cache keys", kind="bug", importance=5, observed_at="2020-01-05")["id"]
    tagged = memory.remember("Cache size", kind="fact", tags=["a", "b"], importance=2)["id"]
    turn = memory.remember("Hello", thread="chat", author="ann", importance=1)["id"]
    memory.forget(gone := memory.remember("Gone")["id"])
    for flags, expected in {
        "": [turn, tagged, old],
        "cache keys --limit 1 --mode fast": [old],
        "-k bug -k fact": [tagged, old],
        "-t a,b --since -7d": [tagged],
        "--until 2021-01-01 --min-importance 4": [old],
        "--thread chat --author ann": [turn],
        "--state archived": [gone],
        "--order importance --offset 1": [tagged, turn],
        "--known-at 2020-01-01": [],
    }.items():
        assert ids(result(shared, "search", "-p", project, *flags.split())) == expected, flags


def test_search_explains_itself_and_says_what_it_left_out(shared, memory, project):
    memory.remember("The cache holds sessions")
    memory.remember("Invoices go out monthly")
    assert "score " in text(shared, "search", "cache", "-p", project, "--explain")
    assert "--offset 1" in shared.memctl("search", "-p", project, "-n", 1).stderr
    nothing = shared.memctl("search", "zebra", "-p", project)
    assert (nothing.returncode, nothing.stdout) == (0, "")
    assert f"Nothing found in {project}" in nothing.stderr


def state(memory, id):
    return memory.get(id)["memories"][0]["state"]


def test_forget_by_id_archives_and_restores_without_asking(shared, memory):
    id = memory.remember("Passing thought")["id"]
    assert "Would archive 1 memory" in text(shared, "forget", id, "--dry-run")
    assert state(memory, id) == "active"
    assert text(shared, "forget", id) == f"Archived {id}.\n"
    assert state(memory, id) == "archived"
    assert result(shared, "forget", id, "--restore")["ids"] == [id]
    assert state(memory, id) == "active"


def test_erasing_needs_a_yes(shared, memory):
    id = memory.remember("Private thought")["id"]
    refused = error(shared, "forget", id, "--erase", input="y\n")
    assert refused["code"] == "needs_confirmation"
    assert "--yes" in refused["hint"]
    assert in_terminal(shared, "forget", id, "--erase", typed="\n")[0] == 1
    assert state(memory, id) == "active"
    status, shown = in_terminal(shared, "forget", id, "--erase", typed="y\n")
    assert status == 0
    assert shown.index("Private thought") < shown.index("for good?")
    assert memory.search(state="all")["results"] == []


def test_forget_by_filter(shared, memory, project):
    kept = memory.remember("Kept")["id"]
    for note in ("First draft", "Second try"):
        memory.remember(note, tags=["old"])
    matching = ("forget", "-p", project, "--tag", "old")
    assert result(shared, *matching, "--dry-run", "--yes")["count"] == 2
    assert error(shared, *matching)["code"] == "needs_confirmation"
    assert len(ids(memory.search())) == 3
    assert text(shared, *matching, "--yes") == f"Archived 2 memories in {project}.\n"
    assert ids(memory.search()) == [kept]
    assert result(shared, *matching, "--erase", "--yes")["count"] == 2
    assert ids(memory.search(state="all")) == [kept]


@pytest.mark.parametrize(
    "arguments",
    [[], ["--tag", ""], ["--until", " "], ["x", "--kind", "bug"], ["x", "--erase", "--restore"]],
)
def test_forget_never_guesses_what_is_meant(box, arguments):
    assert error(box, "forget", "--yes", *arguments)["code"] == "usage"


def test_call_runs_any_operation(shared, project):
    written = result(shared, "call", "remember", '{"content": "By call"}', "-p", project)
    asking = f'{{"ids": ["{written["id"]}"]}}'
    assert result(shared, "call", "get", "-", input=asking)["memories"][0]["project"] == project
    for arguments, code in [
        (["nothing"], "unknown_tool"),
        (["get", "{ids"], "invalid_argument"),
        (["get", "[]"], "invalid_argument"),
    ]:
        done = shared.memctl("call", *arguments)
        assert done.returncode == 1
        assert f'{{"error": {{"code": "{code}"' in done.stdout


def test_both_sides_of_a_conflict_are_marked(shared, memory, project):
    older, newer = (memory.remember(f"Staging is on port {n}")["id"] for n in (8081, 8082))
    listed = text(shared, "search", "-p", project)
    assert f"[conflicts with {older}]" in listed
    assert f"[conflicts with {newer}]" in listed
    assert newer in text(shared, "show", older)
