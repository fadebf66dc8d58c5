import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memwell_cli.clients.formats import markdown
from memwell_cli.clients.formats.document import Document
from memwell_cli.clients.formats.keys import Uneditable
from tests.properties.limits import examples

KEYS = ("servers", "memwell")
ENTRY = {"command": '/é "x"\\ #1: // y/shim', "args": ["--home", "/a b"], "env": {"A": "no"}}

REVERSIBLE = [
    (".json", '{"servers":{"a":1}}'),
    (".json", '{ "servers": { "a": 1, }, }'),
    (".json", '{\n\t"servers": {\n\t\t"a": 1 // why\n\t}\n}\n'),
    (".json", '{\n  "servers": {\n    "a": 1, // why, "then" }\n    /* "b": 2 */\n  },\n}'),
    (".json", '// top\n{"url": "http://x/*", "servers": {}}\n// end'),
    (".json", '{\n  "servers": {\n    // none yet\n  }\n}'),
    (".json", '{"servers": {"a": 1 // why\n}}'),
    (".json", '{"servers": {"b": 1}, "servers": {"a": NaN}}'),
    (".toml", ""),
    (
        ".toml",
        '# top\nmodel = "x"\n\n[servers.a] # mine\ncommand = "a"\n\n# next\n[other]\nb = 1\n',
    ),
    (".toml", 'text = """\n[servers.other]\n"""\n# last words\n'),
    (".yaml", "# top\nservers:\n    a:   # mine\n        args:\n        - x\n\n# next\nb: 'q'\n"),
    (".yaml", "servers: {}\nb: 1\n"),
    (".yaml", "servers: {a: 1} # mine\n"),
    (".yaml", "servers: # none yet\nb: é\n"),
    (".yaml", "---\nbase: &b {x: 1}\nservers:\n  a: *b\n  c: |\n    text\n\n    more\n...\n"),
]


@pytest.mark.parametrize(("suffix", "text"), REVERSIBLE)
def test_an_entry_comes_and_goes_without_a_trace(suffix, text):
    document = Document(text, suffix)
    document.put(KEYS, ENTRY)
    assert Document(document.text, suffix).get(*KEYS) == ENTRY
    document.put((*KEYS, "command"), "/moved")
    document.put((*KEYS, "args"), [])
    document.put((*KEYS, "env", "B"), "1")
    assert document.get(*KEYS) == {"command": "/moved", "args": [], "env": {"A": "no", "B": "1"}}
    document.drop(KEYS)
    assert document.text == text


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        (".json", "// only a comment"),
        (".json", '{"servers": null}'),
        (".toml", 'servers = {a = {command = "a"}} # comment\n'),
        (".toml", 'servers.a.command = "a" # comment'),
        (".yaml", "# only a comment"),
        (".yaml", "servers: null # comment"),
        (".yaml", "{}"),
    ],
)
def test_other_layouts_take_an_entry_and_keep_their_comments(suffix, text):
    document = Document(text, suffix)
    document.put(KEYS, ENTRY)
    assert document.get(*KEYS) == ENTRY
    document.drop(KEYS)
    assert "memwell" not in document.text
    assert ("comment" in document.text) == ("comment" in text)


@pytest.mark.parametrize(
    ("suffix", "text", "left"),
    [
        (
            ".json",
            '{"servers": {\n // a\n "memwell": {},\n // b\n "b": 1\n}}',
            '{"servers": {\n // a\n // b\n "b": 1\n}}',
        ),
        (
            ".json",
            '{"servers": {\n "a": 1, // a\n "memwell": {}}}',
            '{"servers": {\n "a": 1 // a\n }}',
        ),
        (
            ".toml",
            '[servers."memwell"]\nargs = [\n"x"]\n\n# b\n[b]\n[servers.memwell.env]\nA = "1"\n',
            "\n# b\n[b]\n",
        ),
        (
            ".yaml",
            "servers:\n  memwell:\n    args:\n    - x\n  # b\n  b: 1\n",
            "servers:\n  # b\n  b: 1\n",
        ),
    ],
)
def test_dropping_keeps_the_neighbours_comments(suffix, text, left):
    document = Document(text, suffix)
    document.drop(KEYS)
    assert document.text == left


@pytest.mark.parametrize(
    ("suffix", "text", "cause"),
    [
        (".json", '// one\n{"a": 1\n"b": 2}', "line 3"),
        (".json", "[]", "table of settings"),
        (".json", '{"servers": []}', "`servers` is not"),
        (".json", "[" * 100_000, "too deeply"),
        (".toml", "a = ", "not valid TOML"),
        (".toml", "[[servers]]", "`servers` is not"),
        (".yaml", "a: 1\n b: [", "line 2"),
        (".yaml", "servers: &s\n  a: 1\nother: *s\n", "change the meaning"),
    ],
    ids=range(8),
)
def test_what_cannot_be_edited_safely_is_refused(suffix, text, cause):
    with pytest.raises(Uneditable, match=cause):
        Document(text, suffix).put(KEYS, ENTRY)


WORDS = st.text('ab"\\/*,{}] \né', max_size=6)
VALUES = st.recursive(
    st.none() | st.integers() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=6,
)


@examples(60)
@given(st.dictionaries(WORDS, VALUES, max_size=3), VALUES, st.sampled_from([None, 2, 4, "\t"]))
def test_any_plain_json_stays_plain_and_comes_back(servers, other, indent):
    text = json.dumps({"before": other, "servers": servers, "after": other}, indent=indent)
    document = Document(text, ".json")
    document.put(KEYS, ENTRY)
    assert json.loads(document.text)["servers"] == {**servers, "memwell": ENTRY}
    document.drop(KEYS)
    assert document.text == text


def test_the_markdown_block_is_replaced_where_it_stands():
    text = markdown.put("# Mine\n", "old\n") + "\nMore of mine\n"
    assert markdown.put(text, "new\\1\n") == text.replace("old", "new\\1")
    assert markdown.drop(text) == "# Mine\n\nMore of mine\n"


def test_a_block_without_its_end_never_swallows_the_users_text():
    text = f"{markdown.START}\nMine\n" + markdown.put("", "ours\n")
    with pytest.raises(Uneditable, match="do not pair up"):
        markdown.drop(text)
