"""The quick ways give what the usual ones give."""

import json
import sys

import platformdirs
import pytest
from hypothesis import given
from hypothesis import strategies as st

from memwell.paths import Home
from memwell.quick import json as quick_json
from memwell_cli import output
from tests.properties.limits import examples
from tests.support.sandbox import BIN

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


@examples(100)
@given(VALUES)
def test_json_is_as_the_standard_librarys(value):
    assert quick_json.dumps(value) == json.dumps(value)
    assert quick_json.loads(f" {json.dumps(value, ensure_ascii=False, indent=1)}\r\n") == value


@pytest.mark.parametrize("text", ["", "{", '{"a" 1}', '"open', "{} {}", "[1,]"])
def test_what_is_not_json_is_refused(text):
    with pytest.raises(ValueError):
        quick_json.loads(text)


@pytest.mark.parametrize("data", [None, "", "/elsewhere"])
def test_the_default_home_is_the_platforms(monkeypatch, data):
    monkeypatch.delenv("MEMWELL_HOME", raising=False)
    monkeypatch.delenv("XDG_DATA_HOME", raising=False)
    if data is not None:
        monkeypatch.setenv("XDG_DATA_HOME", data)
    assert Home().folder == platformdirs.user_data_path("memwell").resolve()


@pytest.mark.parametrize("headers", [["ID", "KIND", "MEMORY"], ["", "", ""]])
def test_a_piped_table_is_as_richs(monkeypatch, headers):
    rows = [["a1", None, "配置 [b]é"], ["b22", "preference", ""], [3, " x", "long " * 80]]
    padded = output.table(headers, rows)
    monkeypatch.setattr(output, "_needs_no_measuring", lambda row: False)
    assert padded == output.table(headers, rows)


@pytest.mark.parametrize("flags", [[], ["--all"], ["--json"]])
def test_a_plain_search_prints_the_same_without_the_parser(box, flags):
    folder = box.repository("shop")
    box.client(folder).remember("Refunds are whole cents")
    box.client("other").remember("Refunds take a week")
    arguments = "search", "refunds", *flags
    plain = box.run(sys.executable, "-X", "importtime", BIN / "memctl", *arguments, cwd=folder)
    imported = {line.rpartition("|")[2].strip() for line in plain.stderr.splitlines()}
    assert "memwell_cli.main" in imported
    assert not {"typer", "rich", "memwell.client"} & imported
    parsed = box.memctl(*arguments, "--limit", "10", cwd=folder).stdout
    for printed in plain.stdout, parsed:
        assert "whole cents" in printed
        assert ("a week" in printed) == ("--all" in flags)
        assert printed.startswith("{") == ("--json" in flags)
    assert plain.stdout == parsed or "--json" in flags  # whose scores move with the clock
