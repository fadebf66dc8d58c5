import json
from pathlib import Path

import pytest

from memwell_daemon.core.records import Fields
from memwell_daemon.ledger.graph import key_for
from memwell_daemon.text.entities import names
from memwell_daemon.text.entities.extraction import MOST_ENTITIES, mentions_in

# Model-labelled, and written after the rules. Once rules are fitted to them, they measure nothing.
NOTES = Path(__file__).parents[1] / "data" / "entities.jsonl"


def found(content, **fields):
    return {m.name: m.type for m in mentions_in(Fields(content=content, **fields))}


def test_precision_and_recall_on_labelled_notes():
    notes = [json.loads(line) for line in NOTES.read_text(encoding="utf-8").splitlines()]
    right = extracted = labelled = 0
    for note in notes:
        labels = {(names.key_for(name), type) for name, type in note["entities"].items()}
        guesses = {(m.key, m.type) for m in mentions_in(Fields(content=note["text"]))}
        right += len(labels & guesses)
        extracted += len(guesses)
        labelled += len(labels)
    print(f"{len(notes)} notes: {right} right of {extracted} extracted, {labelled} labelled")
    assert len(notes) >= 100
    assert right / extracted >= 0.85
    assert right / labelled >= 0.7


def test_each_type():
    text = "Priya Nair moved parse_config to app/loader.py, so the billing service uses postgres."
    assert found(text) == {
        "Priya Nair": "person",
        "parse_config": "symbol",
        "loader.py": "file",
        "billing service": "component",
        "PostgreSQL": "technology",
    }


@pytest.mark.parametrize(
    "text",
    [
        "Go ahead and express the swift change in the spring.",
        "See https://example.com/docs/setup_guide.html or write to first_last@example.com.",
        "Marketing asked for a new service, e.g. by 3.5 p.m.",
        "Copy it to deploy@web1, then re-queue it.",
        "Keep @overload and @dataclass out of the docs, and mark the slow ones with @cached.",
        "",
    ],
)
def test_plain_words_are_no_entities(text):
    assert found(text) == {}


def test_files_title_and_json_are_read():
    entities = found({"store": "Redis"}, title="Kafka", files=["app/cart/index.ts::Cart.addItem"])
    assert set(entities) == {"cart/index.ts", "addItem", "Kafka", "Redis"}


@pytest.mark.parametrize(
    "spellings",
    [
        ("Postgres", "PostgreSQL", "postgres"),
        ("auth service", "AuthService", "auth-service", "the auth service"),
        ("src/auth/session.py", "./session.py", "Session.py"),
        ("Cart.add_item", "add_item()", "cart.py::add_item"),
        ("Zoë", "zoe"),
    ],
)
def test_spellings_meet(spellings):
    assert len({key_for(spelling) for spelling in spellings}) == 1


@pytest.mark.parametrize(
    "pair",
    [("C", "C++"), ("C#", "C++"), ("a/index.ts", "b/index.ts"), ("1.10", "11.0"), ("-5", "5")],
)
def test_different_things_stay_apart(pair):
    assert key_for(pair[0]) != key_for(pair[1])


@pytest.mark.parametrize(
    ("text", "role"),
    [
        ("Fixed the leak in Redis.", "resolves"),
        ("The leak in Redis is not fixed.", None),
        ("Implemented rate limits with Redis.", "implements"),
        ("Checkout depends on Redis.", "depends_on"),
        ("We moved from Redis to a table.", "deprecates"),
        ("We moved from a table to Redis.", None),
        ("Chose Postgres over Redis.", "deprecates"),
        ("Redis is no longer used.", "deprecates"),
    ],
)
def test_roles(text, role):
    assert {m.name: m.role for m in mentions_in(Fields(content=text))}["Redis"] == role


@pytest.mark.parametrize("unit", ["a", "a.", "a-", "A ", "a_b ", "a@", "`", "x/", "moved "])
def test_a_huge_repetitive_text_is_read_in_part(unit):
    assert len(found(unit * 200_000)) <= 1


def test_a_list_of_names_is_capped():
    text = " ".join(f"name_{n}" for n in range(500))
    assert len(found(text)) == MOST_ENTITIES
    assert len(found(text, kind="turn")) < MOST_ENTITIES
