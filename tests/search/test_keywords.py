"""Search with no model at all."""

import pytest

NOTES = {
    "pre-commit": "Run pre-commit before each push",
    "std::vector": "Reserve the std::vector first",
    "2026-01-05": "The outage was on 2026-01-05",
    "can't": "We can't upgrade yet",
    "C++": "The engine is written in C++",
    "C#": "The launcher is written in C#",
    "C": "The driver is written in C",
    '"open': "Leave the door open",
    "NOT": "NOT is an operator",
    "缓存": "部署前先清空redis缓存",
    "redis": "部署前先清空redis缓存",
    "設定": "本番環境の設定を変更した",
    "백업": "데이터베이스를 백업했다",
    "user config": "parseUserConfig reads the file",
    "parse_user_config": "parseUserConfig reads the file",
    "cafe resume": "Le café et le résumé",
    "kuber*": "Kubernetes hosts the site",
    "migrating": "We migrated last spring",
    "chevaux": "Le cheval est dans la grange et il mange",
    "копия": "Резервные копии создаются каждую ночь",
    "giraffe": "Nothing to see here. " * 3000 + "The giraffe holds the spare key.",
}


def texts(reply):
    return [hit["text"] for hit in reply["results"]]


@pytest.fixture(scope="module")
def notes(shared):
    client = shared.client("keyword-notes")
    return client, {query: client.remember(note)["id"] for query, note in NOTES.items()}


@pytest.mark.parametrize("query", NOTES)
def test_each_query_finds_its_note(notes, query):
    client, ids = notes
    assert client.search(query)["results"][0]["id"] == ids[query]


def test_c_is_not_c_plus_plus(notes):
    assert texts(notes[0].search("C++")) == [NOTES["C++"]]
    assert texts(notes[0].search("C")) == [NOTES["C"]]


def test_the_preview_shows_the_sentence_that_matched(notes):
    assert "The giraffe holds the spare key." in texts(notes[0].search("giraffe"))[0]


@pytest.mark.parametrize("query", ["*", '"', "(", "a:b OR", "NEAR(", "^", "'; --", "\x00", "🎉"])
def test_no_query_is_a_syntax_error(notes, query):
    assert notes[0].search(query)["confidence"] in ("strong", "weak", "none")


def test_nothing_relevant_is_nothing_and_the_lack_of_a_model_is_told(notes):
    found = notes[0].search("recipe for banana bread")
    assert (found["results"], found["confidence"]) == ([], "none")
    assert "keyword only" in found["warnings"][0]["message"]


@pytest.mark.parametrize("name", ["id", "key", "title"])
def test_an_id_a_key_or_a_title_returns_directly(memory, name):
    names = {"key": "db-port", "title": "Where it listens"}
    names["id"] = memory.remember("5432", **names)["id"]
    memory.remember(f"a note on db-port, where it listens, and {names['id']}")
    assert texts(memory.search(names[name])) == ["5432"]


@pytest.mark.parametrize(
    ("query", "better", "worse"),
    [
        ('"connection pool"', {"content": "a connection pool"}, {"content": "a pool connection"}),
        (
            "cache size",
            {"content": "the size of cache one two three four five six seven"},
            {"content": "the size of one two three four five six seven cache"},
        ),
        ("otter", {"content": "a b", "title": "otter c"}, {"content": "otter b", "title": "a c"}),
        ("otter", {"content": "a b", "tags": ["otter"]}, {"content": "otter b", "tags": ["a"]}),
        ("otter", {"content": "otter a", "importance": 5}, {"content": "otter b", "importance": 1}),
        ("otter", {"content": "otter a"}, {"content": "otter b", "observed_at": "2020-01-01"}),
        (
            "otter burrow",
            {"content": "otter burrow", "importance": 1, "observed_at": "2020-01-01"},
            {"content": "otter river", "importance": 5},
        ),
    ],
)
def test_what_ranks_first(memory, query, better, worse):
    id = memory.call("remember", better)["id"]
    memory.call("remember", worse)
    assert memory.search(query, include_weak=True)["results"][0]["id"] == id


@pytest.mark.parametrize(
    ("stated", "narrowing"),
    [
        ({"kind": "decision"}, {"kind": "bug,decision"}),
        ({"tags": ["Db", "auth"]}, {"tags": ["db", "auth"]}),
        ({"importance": 5}, {"min_importance": 4}),
        ({"author": "someone"}, {"author": "someone"}),
        ({"thread": "t"}, {"thread": "t"}),
        ({"observed_at": "2020-05-05T12:00Z"}, {"since": "2020-05-05", "until": "2020-05-05"}),
    ],
)
def test_filters_narrow_a_search_and_a_list(memory, stated, narrowing):
    memory.remember("otter wanted", **stated)
    memory.remember("otter", tags=["db"], kind="note")
    for query in ("otter", None):
        assert texts(memory.search(query, **narrowing)) == ["otter wanted"]


def test_lists_are_ordered_and_paged(memory):
    for number, importance in enumerate([2, 5, 1, 4, 3]):
        memory.remember(f"n{number}", importance=importance)
    assert texts(memory.search(order="importance")) == ["n1", "n3", "n4", "n0", "n2"]
    pages, offset = [], 0
    while offset is not None:
        page = memory.search(limit=2, offset=offset)
        pages.append(texts(page))
        offset = page.get("next_offset")
    assert pages == [["n4", "n3"], ["n2", "n1"], ["n0"]]
