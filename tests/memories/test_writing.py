"""Storing and revising."""

import pytest

from memwell import MemwellError


def one(memory, id, **options):
    return memory.get(id, **options)["memories"][0]


def texts(reply):
    return [hit["text"] for hit in reply["results"]]


def refusal(call, *arguments, **options):
    with pytest.raises(MemwellError) as raised:
        call(*arguments, **options)
    assert raised.value.hint
    return raised.value.code, raised.value.field


def test_every_field_comes_back(memory):
    fields = {
        "title": "Port",
        "kind": "runbook",
        "key": "port",
        "tags": ["db", "Staging"],
        "importance": 5,
        "confidence": 0.5,
        "origin": "user",
        "author": "someone",
        "sources": ["https://example.com/a"],
        "metadata": {"nested": {"list": [1, None]}},
        "pinned": True,
        "observed_at": "2026-01-08T10:00:00.000Z",
        "valid_from": "2026-01-01T00:00:00.000Z",
        "valid_to": "2126-01-01T00:00:00.000Z",
        "expires_at": "2127-01-01T00:00:00.000Z",
        "review_at": "2125-01-01T00:00:00.000Z",
    }
    got = one(memory, memory.remember("  line one\r\n\tline two\x00 ", **fields)["id"])
    assert got["content"] == "  line one\r\n\tline two\x00 "
    assert {name: got[name] for name in fields} == fields


@pytest.mark.parametrize("value", [{"host": {"names": ["wombat"]}, "up": None}, [1, "wombat"]])
def test_json_is_kept_as_it_is_and_found_by_its_leaves(memory, value):
    id = memory.remember(value)["id"]
    assert one(memory, id)["content"] == value
    assert [hit["id"] for hit in memory.search("wombat")["results"]] == [id]


def test_content_that_looks_like_json_stays_text_unless_it_is_called_json(memory):
    assert one(memory, memory.remember('{"a": 1}')["id"])["content"] == '{"a": 1}'
    as_json = memory.remember('{"a": 1}', content_type="json")
    assert one(memory, as_json["id"])["content"] == {"a": 1}


@pytest.mark.parametrize("tags", [["db", "auth"], '["db", "auth"]', "db,auth", " db, auth, "])
def test_arguments_may_arrive_as_strings(memory, tags):
    id = memory.remember("x", tags=tags, importance="5", pinned="true", metadata='{"a": 1}')["id"]
    got = one(memory, id)
    assert (got["tags"], got["importance"], got["pinned"]) == (["db", "auth"], 5, True)
    assert got["metadata"] == {"a": 1}


@pytest.mark.parametrize(
    "bad",
    [
        {"content": "  "},
        {"importance": 6},
        {"confidence": "nan"},
        {"kind": "not/a/kind"},
        {"observed_at": "03/04/2026"},
        {"metadata": "[1]"},
        {"valid_to": "2020-01-01", "valid_from": "2021-01-01"},
        {"supersedes": ["aaaaaaaaaaaaa"]},
        {"expected_revision": 3},
        {"colour": "red"},
    ],
)
def test_bad_input_names_its_field_and_changes_nothing(memory, project, bad):
    _, field = refusal(memory.call, "remember", {"content": "x", **bad})
    assert field == next(iter(bad))
    assert project not in [found["name"] for found in memory.explore("projects")["projects"]]


def test_a_limit_that_is_no_number_names_the_field(memory):
    assert refusal(memory.search, "x", limit="many") == ("invalid_argument", "limit")


def test_an_exact_repeat_gives_the_first_id_but_a_turn_is_kept(memory):
    first, again = memory.remember("use tabs"), memory.remember("use tabs\n")
    assert (again["id"], again["status"]) == (first["id"], "duplicate")
    assert len({memory.remember("ok", speaker="user")["id"] for _ in range(2)}) == 2


def test_similar_facts_all_survive(memory):
    facts = ["staging listens on 8081", "staging listens on 8082"]
    facts += ["enable retries", "never enable retries"]
    assert [memory.remember(fact)["status"] for fact in facts] == ["created"] * 4
    assert sorted(texts(memory.search())) == sorted(facts)


@pytest.mark.parametrize("by", ["key", "supersedes"])
def test_the_latest_fact_wins_and_history_has_all(memory, by):
    stored, facts = None, [f"we install with {tool}" for tool in ("npm", "yarn", "pnpm")]
    for fact in facts:
        link = {"key": "installer"} if by == "key" else {"supersedes": stored and [stored["id"]]}
        stored = memory.remember(fact, **link)
    assert stored["replaced"] == facts[1]
    assert texts(memory.search("what do we install with?")) == [facts[2]]
    history = one(memory, stored["id"], history=True)["history"]
    assert [revision["content"] for revision in history] == facts


def test_superseding_an_old_link_of_a_chain_replaces_its_head(memory):
    first = memory.remember("the limit is 1")["id"]
    memory.remember("the limit is 2", supersedes=[first])
    memory.remember("the limit is 3", supersedes=[first])
    assert texts(memory.search()) == ["the limit is 3"]
    assert len(memory.search(state="superseded")["results"]) == 2


def test_a_revision_carries_over_what_it_leaves_out_and_clears_what_is_empty(memory):
    id = memory.remember("one", title="T", tags=["a"], importance=5)["id"]
    assert memory.revise(id, content="two", tags=[])["revision"] == 2
    got = one(memory, id)
    assert (got["content"], got["title"], got["tags"], got["importance"]) == ("two", "T", [], 5)


def test_a_stale_expected_revision_is_a_conflict(memory):
    id = memory.remember("one", key="k", expected_revision=0)["id"]
    memory.revise(id, content="two", expected_revision=1)
    conflict = ("conflict", "expected_revision")
    assert refusal(memory.revise, id, content="three", expected_revision=1) == conflict
    assert refusal(memory.remember, "three", key="k", expected_revision=0) == conflict
    assert memory.get(key="k")["memories"][0]["content"] == "two"


def test_a_cut_preview_is_not_stored_over_the_whole(memory):
    id = memory.remember("a long story " * 2000)["id"]
    [preview] = texts(memory.search("story"))
    assert refusal(memory.revise, id, content=preview) == ("cut_content", "content")


def test_known_at_gives_what_was_recorded_then(memory):
    id = memory.remember("the port is 1", key="port")["id"]
    then = one(memory, id)["recorded_at"]
    while one(memory, memory.remember(f"filler {memory.status()}")["id"])["recorded_at"] == then:
        pass
    memory.remember("the port is 2", key="port")
    memory.forget(id)
    assert texts(memory.search("port is", known_at=then))[0] == "the port is 1"
    assert one(memory, id, known_at=then)["state"] == "active"
    assert refusal(memory.get, id, known_at="2020-01-01") == ("not_found", "known_at")


def test_valid_at_gives_what_was_true_then(memory):
    memory.remember("the office is in Lyon", valid_from="2020-01-01", valid_to="2023-01-01")
    memory.remember("the office is in Oslo", valid_from="2023-01-01")
    assert texts(memory.search("office", valid_at="2022-12-31")) == ["the office is in Lyon"]
    assert texts(memory.search("office", valid_at="2023-01-01")) == ["the office is in Oslo"]
    assert texts(memory.search("office", valid_at="2019-01-01")) == []


def test_turns_come_with_their_neighbours(memory):
    ids = [memory.remember(f"turn {n}", thread="t", speaker="user")["id"] for n in range(5)]
    memory.remember("elsewhere", thread="u", speaker="user")
    got = one(memory, ids[3], neighbours=2)
    assert [[turn["id"] for turn in got[side]] for side in ("before", "after")] == [
        ids[1:3],
        ids[4:],
    ]


@pytest.mark.parametrize("given", [{"thread": "standup"}, {"speaker": "Ana"}])
def test_a_thread_or_a_speaker_alone_makes_a_turn(memory, given):
    assert memory.remember("The lift is out", **given)["kind"] == "turn"
