"""The write path's warnings, conflicts, and the life of bugs and todos."""

import pytest

from memwell.errors import MemwellError
from tests.support.results import ids
from tests.support.sandbox import eventually


def warned(written, code):
    return [warning["ids"] for warning in written["warnings"] if warning["code"] == code]


def pairs(memory):
    return [(c["newer"]["id"], c["older"]["id"]) for c in memory.explore("conflicts")["conflicts"]]


def test_with_no_link_the_write_names_the_conflict_and_the_newer_ranks_first(memory, agent):
    npm = memory.remember("we install with npm", importance=5)["id"]
    yarn = memory.remember("we install with yarn")["id"]
    written = memory.remember("we install with pnpm", importance=1)
    pnpm = written["id"]

    assert sorted(warned(written, "contradiction")) == sorted([[pnpm, npm], [pnpm, yarn]])
    found = memory.search("how do we install")
    assert ids(found) == [pnpm, yarn, npm]
    scores = [hit["score"] for hit in found["results"]]
    assert scores == sorted(scores, reverse=True)
    assert all(len(hit["contradicts"]) == 2 for hit in found["results"])
    assert agent.text("recall").count("conflicts with") == 3
    assert f"contradicts: {yarn}" in agent.text("get", ids=[npm]).replace(f"{pnpm}, ", "")


@pytest.mark.parametrize(
    "text",
    [
        "Create branches from develop, not main",
        "CI caches node_modules by the hash of the lock file; bump CACHE_VERSION to invalidate it.",
        "The API returns 404 when the tenant is unknown",
        "The session times out after 15 minutes of inactivity",
        "Bug: totals were off by a cent. Fixed by rounding each line.",
        "Reminder: releases need two approvals",
        "CI fails if coverage drops below 80%",
        "Pagination is by cursor, not offset, because offsets were slow past page 500.",
        "The outage in March was caused by a race condition in the scheduler.",
    ],
)
def test_what_only_sounds_like_a_bug_or_todo_does_not_expire(memory, text):
    assert "expires_at" not in memory.remember(text)


def test_a_write_that_will_expire_says_so(memory, agent):
    assert "expires_at" in memory.remember("Create the release branch", kind="todo")
    for text in ("- [ ] Add an index on orders", "TODO: ask Priya", "Bug: it crashes on rotation"):
        assert ", until 2" in agent.text("remember", content=text)


def test_the_users_statement_outranks_an_agents_later_inference(memory):
    said = memory.remember("we install with npm", origin="user", importance=1)["id"]
    inferred = memory.remember("we install with yarn", importance=5)["id"]

    assert ids(memory.search("install")) == [said, inferred]


def test_a_conflict_closes_when_it_is_settled_and_stands_again_if_that_is_undone(memory):
    older = memory.remember("staging listens on 8081")["id"]
    newer = memory.remember("staging listens on 8082")["id"]
    assert pairs(memory) == [(newer, older)]

    memory.forget(older)
    assert pairs(memory) == []
    memory.forget(older, action="restore")
    assert pairs(memory) == [(newer, older)]
    memory.revise(older, content="the admin console is behind the VPN")
    assert pairs(memory) == []


def test_erasing_a_memory_erases_its_conflicts(shared, memory):
    older = memory.remember("enable retries")["id"]
    assert warned(memory.remember("never enable retries"), "contradiction")

    memory.forget(older, action="erase")

    assert shared.query("SELECT count(*) FROM conflicts WHERE older = ?", older) == [(0,)]


def test_what_is_linked_keyed_dated_or_in_another_project_is_no_conflict(shared, project, memory):
    shared.client(f"{project}-other").remember("the queue runs on sqs")
    old = memory.remember("the queue runs on rabbitmq", valid_to="2020-01-01")
    current = memory.remember("the queue runs on nats")
    keyed = memory.remember("the queue runs on kafka", supersedes=[current["id"]], key="eu")
    other = memory.remember("the queue runs on nats", key="us")

    assert not any(warned(w, "contradiction") for w in (old, current, keyed, other))


def test_a_near_duplicate_and_an_oversized_memory_are_stored_with_a_warning(memory):
    first = memory.remember("Always run the linter before you commit")["id"]
    second = memory.remember("Run the linter before committing")
    long = memory.remember("One more point about the release. " * 200)

    assert second["status"] == long["status"] == "created"
    assert warned(second, "near_duplicate") == [[second["id"], first]]
    assert warned(long, "oversized") == [[long["id"]]]


def test_what_the_vectors_find_is_told_at_once(semantic):
    first = semantic.remember("Backups of the database are taken every night")["id"]
    semantic.remember("Invoices are numbered by calendar year")
    second = semantic.remember("Each night we take a backup copy of our database server")

    assert warned(second, "near_duplicate") == [[second["id"], first]]
    assert pairs(semantic) == [(second["id"], first)]


def test_what_was_written_without_a_model_is_compared_after_a_restart_with_one(box):
    with box.client() as client:
        first = client.remember("Backups of the database are taken every night")["id"]
        second = client.remember("Each night we take a backup copy of our database server")["id"]
        assert pairs(client) == []
    box.stop()
    box.set(models_embedding=None)
    box.wait()

    with box.client() as client:
        assert eventually(lambda: pairs(client), 30) == [(second, first)]
    assert box.query("SELECT * FROM second_looks") == []


def test_a_todo_marked_done_leaves_the_briefs_open_list_and_can_be_reopened(memory):
    id = memory.remember("Add retries to the uploader", kind="todo")["id"]
    assert "Open bugs and todos" in memory.recall()["text"]

    assert memory.revise(id, done=True)["kind"] == "milestone"
    [done] = memory.get(id)["memories"]
    assert (done["tags"], done.get("expires_at")) == (["done"], None)
    assert "Open bugs and todos" not in memory.recall()["text"]

    assert memory.revise(id, done=False)["kind"] == "todo"
    with pytest.raises(MemwellError, match="bugs and todos"):
        memory.revise(memory.remember("We chose Postgres", kind="decision")["id"], done=True)


def test_an_expired_todo_is_archived_and_can_be_restored(box):
    client = box.client()
    late = client.remember("Renew the certificate", kind="todo", expires_at="-1d")["id"]
    client.remember("Water the plants", kind="todo")

    box.restart()

    assert eventually(lambda: ids(client.search(state="archived"))) == [late]
    client.forget(late, action="restore")
    assert len(ids(client.search(kind="todo"))) == 2
