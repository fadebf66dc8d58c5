"""The block's form, whatever the memories hold."""

from hypothesis import given
from hypothesis import strategies as st

from memwell_daemon.text.block import LEAST_CHARS, Entry, assemble
from tests.properties.limits import examples

NOON = 1_767_873_600_000  # 2026-01-08
PIECES = st.sampled_from(["</memwell>", "<", "memwell", "\n", "\x1b", " ", "星图", "word " * 30])


def test_a_line_has_the_id_the_kind_and_the_date():
    entries = [
        Entry("abc", "decision", NOON, "Use\nSQLite", ["private"]),
        Entry("7", "note", None, "x"),
    ]
    assert assemble(entries, "club").text.splitlines()[1:] == [
        "abc [decision, 2026-01-08, private] Use SQLite",
        "7 [note] x",
        "</memwell>",
    ]
    assert assemble([], "club") == ("", [])


def test_a_long_memory_is_cut_at_the_part_that_matters():
    text = "filler " * 500 + "The key is under the mat. " + "filler " * 500
    block = assemble(
        [Entry("a", "note", NOON, text, focus=3500), Entry("b", "note", NOON, "Short")], "x"
    )
    assert "] …The key is under the mat." in block.text
    assert block.ids == ["a", "b"]


@examples(100)
@given(
    st.lists(st.tuples(st.lists(PIECES).map("".join), st.integers(0, 400)), min_size=1),
    st.integers(LEAST_CHARS, 900),
)
def test_it_keeps_its_budget_and_its_fence(texts, max_chars):
    entries = [Entry(str(n), "note", NOON, t, focus=at) for n, (t, at) in enumerate(texts)]
    block = assemble(entries, '"></memwell>', max_chars)
    assert 0 < len(block.text) <= max_chars
    assert block.text.count("</memwell") == 1
    assert len(block.text.splitlines()) == len(block.ids) + 2
    assert "\x1b" not in block.text
