"""No arguments make an operation fail with an `internal` error."""

from contextlib import closing, suppress
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memwell import MemwellError
from memwell_daemon.chat import cases
from memwell_daemon.core import arguments
from memwell_daemon.tools import registry
from tests.properties.inside import Store, furnished
from tests.properties.limits import cpu_limit, examples, sweep
from tests.properties.texts import DATE_TEXT, ODD_VALUES, TEXT

# These would fetch a model, or need the HTTP server that only a whole daemon has.
OUTWARD = {"models", "reindex", "status", "token", "ui"}
OPERATIONS = {op.name: op for op in registry.OPERATIONS if op.name not in OUTWARD}
IDS = {"id", "ids", "source", "target", "supersedes", "merge", "memories"}
TIMES = {"since", "until", "now", "time_windows", "valid_from", "valid_to"}
SWITCHES = ("action", "view", "event", "signal")
DESTROYING = ("erase", "merge", "rename", "archive")  # the later calls would find nothing
PLACES = {"path", "folder", "transcript", "project", "into"}


def fitting(name, schema, ids, known, folder):
    """Of the type that the schema names."""
    if "enum" in schema:
        return st.sampled_from(schema["enum"])
    match schema["type"]:
        case "array":
            return st.lists(fitting(name, schema["items"], ids, known, folder), max_size=2)
        case "boolean":
            return st.booleans()
        case "integer" | "number":
            return st.sampled_from([1, 0, 2, 5, 20, 1000, 10**7, 2**31])
    if name in PLACES:  # never one outside the scratch folder
        inside = TEXT.map(lambda text: f"{folder}/{text.replace('..', '').replace(',', '')}")
        return (
            inside | st.sampled_from(["shop", "yard", "global", "*"])
            if name in ("project", "into")
            else inside
        )
    if name in TIMES or name.endswith("_at"):
        return DATE_TEXT | st.sampled_from(
            ["+1d", "1000-01-01", "9998-12-31", "2026-05-03/2026-05-04"]
        )
    return st.sampled_from(ids) if name in IDS else st.sampled_from(known + ids) | TEXT


@st.composite
def calls(draw, operation, ids, known, folder):
    schema = arguments.schema(operation.arguments, frozenset())
    names = list(schema["properties"])
    chosen = draw(st.lists(st.sampled_from(names), max_size=6)) if names else []
    given = {"project": "shop"} if "project" in names else {}
    for name in [*schema.get("required", ()), *chosen]:
        given[name] = draw(fitting(name, schema["properties"][name], ids, known, folder))
    if (loose := [name for name in names if name not in PLACES]) and draw(st.booleans()):
        given[draw(st.sampled_from(loose))] = draw(st.sampled_from(ODD_VALUES) | TEXT)
    return given


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path / "home")) as store:
        yield store


def answer(store, name, given, as_json=False):
    with cpu_limit(20), suppress(MemwellError):
        store.reply(name, given, as_json)


@pytest.mark.parametrize("name", OPERATIONS)
def test_any_mixture_of_arguments(store, tmp_path, name):
    (files := tmp_path / "files").mkdir()

    @examples(15)
    @given(calls(OPERATIONS[name], *furnished(store), files), st.booleans())
    def call(given, as_json):
        answer(store, name, given, as_json)

    call()


def test_any_value_for_one_argument_of_a_good_call(store, tmp_path):
    ids, [session, *_] = furnished(store)
    good = {
        "project": "shop",
        "id": ids[0],
        "ids": ids[:1],
        "source": ids[0],
        "target": ids[2],
        **dict.fromkeys(("content", "query", "text", "message", "goal"), "Who mends the gauge?"),
        "subject": "Priya",
        "predicate": "owns",
        "object": "Redis",
        "entity": "Priya",
        "relation": "needs",
        "client": "codex",
        "session": session,
        "name": "mill",
        "folder": str(tmp_path),
        "path": str(tmp_path / "file.jsonl"),
        "run": "last",
    }
    own = {
        "capture": {"source": "text"},
        "explore": {"entity": None},
        "fact": {"id": None},
        "session": {"id": session},
        "project": {"into": "yard"},
        "import": {"path": str(tmp_path / "rows.jsonl")},
        "export": {"path": str(tmp_path / "export.jsonl")},
        "eval": {"cases": cases.BUILT_IN.read_text().splitlines()[0]},
    }
    (tmp_path / "rows.jsonl").write_text('{"content": "Tides at four"}')

    def trials():
        for name, operation in OPERATIONS.items():
            properties = arguments.schema(operation.arguments, frozenset())["properties"]
            base = {key: value for key, value in good.items() if key in properties}
            base |= own.get(name, {})
            switch = next((key for key in SWITCHES if "enum" in properties.get(key, ())), None)
            for choice in properties[switch]["enum"] if switch else [None]:
                start = base | ({switch: choice} if switch else {})
                for key, value in product(properties, ODD_VALUES):
                    if choice not in DESTROYING and (key not in PLACES or not _is_a_path(value)):
                        yield name, key, value, start

    sweep(trials(), 300, lambda name, key, value, start: answer(store, name, start | {key: value}))


def _is_a_path(value):
    """One that could name a file outside the scratch folder."""
    return isinstance(value, str | int | float) and "\0" not in str(value) and len(str(value)) < 256
