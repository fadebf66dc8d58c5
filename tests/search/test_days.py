"""A question that is only about a time."""

import re
from datetime import datetime

import pytest

from memwell_daemon.search import when
from memwell_daemon.text import budget

NOW = "2026-01-15T12:00:00Z"  # a Thursday
LAST_WEEK = "what did I do last week?"
ID = re.compile(r"^[a-z2-7]{13}(?= )", re.M)


def store(shared, project, rows):
    shared.import_rows(
        [{"content": text, "observed_at": at, **more} for text, at, more in rows], project
    )


def body(reply):
    """The fenced lines, each without its id and labels."""
    lines = reply.partition("</memwell>")[0].splitlines()[1:]
    return [re.sub(r"^[a-z2-7]{13} \[.*?\] ", "", line) for line in lines]


@pytest.mark.parametrize(
    ("query", "is_only_a_time"),
    [
        (LAST_WEEK, True),
        ("What have we been working on since Monday?", True),
        ("yesterday", True),
        ("Summarize this week's progress", True),
        ("what changed this week?", True),
        ("What did I do about the cache last week?", False),
        ("What did IT do last week?", False),
        ("What did we do?", False),
    ],
)
def test_a_subject_makes_it_an_ordinary_question(query, is_only_a_time):
    assert when.read(query, None, datetime.fromisoformat(NOW)).is_only_a_time == is_only_a_time


def test_a_times_work_is_given_by_day(shared, agent, project):
    rows = [
        ("Chose Postgres", "2026-01-02T10:00", {}),
        ("Added retries", "2026-01-05T10:00", {}),
        ("Wrote the guide", "2026-01-05T15:00", {}),
        ("hello there", "2026-01-05T16:00", {"kind": "turn", "thread": "t"}),
        ("Pin the linter", "2026-01-06T10:00", {"kind": "chunk", "tags": ["commit"]}),
        ("please tidy up", "2026-01-07T10:00", {"kind": "turn", "thread": "t"}),
        ("We froze the schema on 8 January 2026", "2026-01-14T10:00", {}),
        ("Salaries rose", "2026-01-06T10:00", {"private_to": "ann"}),
    ]
    store(shared, project, rows)
    reply = agent.text("search", query=LAST_WEEK, now=NOW)
    assert body(reply) == [
        *("Mon 2026-01-05:", "Added retries", "Wrote the guide"),
        *("Tue 2026-01-06:", "Pin the linter"),
        *("Wed 2026-01-07:", "please tidy up"),
        *("Thu 2026-01-08:", "We froze the schema on 8 January 2026"),
    ]
    assert len(ID.findall(reply)) == 5
    assert "Confidence" not in reply
    listed = shared.memctl("search", LAST_WEEK, "--now", NOW, "--project", project).stdout
    assert re.findall(r"^(\S+):$", listed, re.M) == [f"2026-01-0{day}" for day in range(5, 9)]
    assert "hello there" in agent.text("search", query=LAST_WEEK, now=NOW, kind="turn")
    assert "Nothing relevant" in agent.text("search", query="what did I do in 2019?", now=NOW)


def test_days_begin_in_the_zone_of_now(memory):
    id = memory.remember("Shipped it", observed_at="2026-01-05T23:00Z")["id"]
    found = memory.search(LAST_WEEK, now="2026-01-15T12:00+09:00")
    assert found["days"] == [{"date": "2026-01-06", "ids": [id], "memories": 1}]


def test_a_busy_day_hides_no_other_and_the_budget_holds(shared, agent, memory, project):
    rows = [(f"Ticket {n} " + "is long " * 40, "2026-01-09T10:00", {}) for n in range(80)]
    rows += [("The one that matters", "2026-01-09T08:00", {"importance": 5})]
    rows += [(f"Quiet day {day}", f"2026-01-0{day}T10:00", {}) for day in range(5, 9)]
    store(shared, project, rows)
    for tokens in (120, 250, 600, 1500):
        reply = agent.text("search", query=LAST_WEEK, now=NOW, budget=tokens)
        assert budget.tokens(reply) <= tokens
    reply = agent.text("search", query=LAST_WEEK, now=NOW)
    assert (reply.count("Quiet day"), "The one that matters" in reply) == (4, True)
    assert re.search(r"Fri 2026-01-09 \(\d\d of 81\):", reply)

    seen = ID.findall(reply)
    while more := re.search(r"More: offset=(\d+)", reply):
        reply = agent.text("search", query=LAST_WEEK, now=NOW, offset=int(more[1]))
        seen += ID.findall(reply)
    assert len(set(seen)) == len(rows)
    assert len(memory.search(LAST_WEEK, now=NOW)["results"]) == 10
    assert len(ID.findall(agent.text("search", query=LAST_WEEK, now=NOW, limit=1))) == 1


def test_a_correction_from_after_that_time_comes_along(semantic):
    old = semantic.remember("The default timeout is 10 seconds.", observed_at="2026-01-06")
    new = semantic.remember("Actually the timeout is now 30s.", observed_at="2026-01-14")
    found = semantic.search(LAST_WEEK, now=NOW)
    assert [found[part][0]["id"] for part in ("results", "later")] == [old["id"], new["id"]]


def test_checkpoints_tell_what_was_done_each_day(agent, monkeypatch):
    def checkpoint(day, **progress):
        at = int(datetime.fromisoformat(f"2026-01-{day}Z").timestamp() * 1000)
        monkeypatch.setattr("memwell_daemon.sessions.checkpoints.now_ms", lambda: at)
        agent.text("checkpoint", **progress)

    checkpoint("02T10:00", task="Add refunds", completed=["plan"])
    checkpoint("05T10:00", completed=["plan", "schema"])
    checkpoint("05T17:00", completed=["plan", "schema", "API"])
    checkpoint("06T10:00", completed=["plan", "schema", "API", "docs"], summary="It works.")
    checkpoint("07T10:00", next_action="Release")
    reply = agent.text("search", query=LAST_WEEK, now=NOW)
    assert [re.sub(r"by .*?:", "by:", line) for line in body(reply)] == [
        *("Mon 2026-01-05:", "Checkpoint by: Add refunds. Done: schema; API."),
        *("Tue 2026-01-06:", "Checkpoint by: Add refunds. It works. Done: docs."),
    ]
    assert "Checkpoint" not in agent.text("search", query=LAST_WEEK, now=NOW, kind="bug")


def test_a_note_that_is_named_for_a_day_is_found_by_that_name(memory):
    id = memory.remember("Stand-up", title="2026-01-08", observed_at="2025-12-01")["id"]
    assert [hit["id"] for hit in memory.search("2026-01-08", now=NOW)["results"]] == [id]
