"""No regular expression in the product takes for ever on a text that can reach it."""

import re

import pytest

from memwell_daemon.text import kinds
from tests.properties import patterns
from tests.properties.limits import SCALE

# Most patterns that take the square of their input pass the limit at the smaller size too.
SIZE = 1 << 20 if SCALE > 1 else 1 << 17
LIMIT_S = 5
# The most that these are given. Each would be slow on a long text.
REACH = {
    "wire._TRAILING_ID": 512,
    "clients.formats.markdown._BLOCK": 100,  # slow only on marks that do not pair up
    "code.syntax.definitions._RECEIVER": 200,
    "chat.messages._CLAUSE": 2000,
    "importers.formats.columns.plain": 100,
    "importers.formats.peers.mem0._HEADER": 2000,
    "text.kinds._LOOSE": kinds.READ_CHARACTERS,
    "text.secret_names._OWNER": 16,
}


def test_no_pattern_runs_away():
    found = patterns.in_product()
    assert len(found) > 250 and REACH.keys() <= {each.name for each in found}
    pumps = [
        (each.name, patterns.runaway(each, REACH.get(each.name, SIZE), LIMIT_S)) for each in found
    ]
    assert [(name, pump) for name, pump in pumps if pump] == []


@pytest.mark.parametrize(
    "source", [r"(a+)+$", r"key=\s*,?\s*;", r"\[\[[^\]]+\]\]", r'"(?:[^"\\]|\\.)*"']
)
def test_a_pattern_that_does_is_found(source):
    assert patterns.runaway(patterns.Found("", re.compile(source), False), SIZE, 0.1)
