"""What the properties have found, each with the right answer."""

from types import SimpleNamespace

import pytest

from memwell import MemwellError
from memwell_cli.clients.formats.document import Document
from memwell_cli.clients.formats.keys import Uneditable
from memwell_daemon.code.anchors import drift
from memwell_daemon.core import settings
from memwell_daemon.core.records import Fields
from memwell_daemon.text import budget
from tests.properties.limits import cpu_limit

MANY = 300_000


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        (".yaml", "a: !!int "),
        (".yaml", "a: !!bool maybe"),
        (".toml", f"a = {'9' * 5000}"),
        (".json", "/*a" * MANY),
        (".json", '"' + '\\"' * MANY),
    ],
    ids=range(5),
)
def test_a_clients_broken_file_is_refused(suffix, text):
    with cpu_limit(20), pytest.raises(Uneditable, match="not valid"):
        Document(text, suffix)


def test_a_toml_table_with_many_blank_lines_is_dropped():
    with cpu_limit(20):
        document = Document("[ours]\n" + "\n" * MANY + "a = 1\n# mine\n[b]\n", ".toml")
        document.drop(("ours",))
    assert document.text == "# mine\n[b]\n"


@pytest.mark.parametrize("value", ["9" * 5000, "[" * 5000], ids=["number", "nesting"])
def test_a_setting_too_big_to_parse_is_a_bad_setting(tmp_path, value):
    (path := tmp_path / "config.toml").write_text(f"[backup]\nkeep = {value}\n")
    with pytest.raises(MemwellError, match="not valid TOML"):
        settings.load(path, {})


def test_a_memory_with_a_long_gap_after_a_bracket_can_be_shown():
    gap = " " * MANY
    with cpu_limit(20):
        assert budget.defused(f"<{gap}a <{gap}/memwell>") == f"<{gap}a &lt;{gap}/memwell>"


@pytest.mark.parametrize("tool", ["backup", "export", "import"])
def test_a_file_name_that_is_too_long_is_said_to_be(memory, tmp_path, tool):
    with pytest.raises(MemwellError, match="too long"):
        memory.call(tool, {"path": str(tmp_path / ("x" * 300))})


def test_a_chunk_full_of_unclosed_marks_is_still_in_its_file():
    text = "[redacted:" * MANY
    sources = SimpleNamespace(read=lambda path: SimpleNamespace(text=text.encode()))
    with cpu_limit(20):
        assert not drift.of_chunk(sources, Fields(content=text, files=["a.py"])).stale
