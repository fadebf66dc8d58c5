"""Whatever reads a user's text takes any text, and takes a long one in good time."""

import json
from contextlib import suppress
from datetime import date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memwell import MemwellError, wire
from memwell.gate import Message, cues
from memwell_daemon.chat import messages, recall
from memwell_daemon.core.records import Fields
from memwell_daemon.importers import pastes
from memwell_daemon.importers.transcripts import conversations
from memwell_daemon.patrol.corpus import Note
from memwell_daemon.patrol.planners import expiry
from memwell_daemon.search import when
from memwell_daemon.text import (
    budget,
    distil,
    forms,
    kinds,
    likeness,
    redaction,
    references,
    terms,
    times,
)
from memwell_daemon.text.dates import find_dates
from memwell_daemon.text.entities import extraction
from tests.properties.limits import SCALE, cpu_limit, examples
from tests.properties.texts import DATE_TEXT, TEXT, altered, damaged

NOW = datetime(2026, 3, 4, 12)
DAYS = st.sampled_from([NOW.date(), date(2024, 2, 29), date(1000, 1, 1), date(9998, 12, 31)])
READERS = {
    "terms": terms.terms,
    "dates": lambda text: find_dates(text, NOW.date()),
    "query": lambda text: when.read(text[: 16 * 1024], None, NOW),
    "deadline": lambda text: expiry.deadline(
        Note(id="", text=text, kind="intent", written_at=0), 0
    ),
    "redaction": redaction.redact,
    "secret fields": lambda text: redaction.redact_json({"password": text, text: "hunter22"}),
    "kinds": kinds.infer_kind,
    "form": forms.form_of,
    "distil": lambda text: distil.distil(text, "user"),
    "likeness": lambda text: likeness.compare(text[:2000], text[1:2000]),
    "entities": lambda text: extraction.mentions_in(Fields(content=text)),
    "files": lambda text: references.named_in(Fields(content=text)),
    "preview": lambda text: budget.fence(budget.preview(text, 50) + text, "shop"),
    "pasted": pastes.turns_in,
    "chunks": lambda text: list(conversations.chunks(text)),
    "talk": lambda text: recall.without_speaker(messages.as_query(messages.own_words(text))),
    "cues": lambda text: cues.cue(Message(text)),
}
PIECES = [
    " ",
    "\n",
    "a",
    "1",
    ".",
    "`",
    "<private>",
    "a.",
    "a/",
    "1-",
    "May 1 ",
    "中",
    "token=",
    "\u0301",
]
REQUEST = {"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": {"name": "get"}}


@examples(200)
@given(TEXT)
def test_any_text_can_be_read(text):
    with cpu_limit(20):
        for read in READERS.values():
            with suppress(MemwellError):
                read(text)


@pytest.mark.parametrize("reader", READERS)
def test_a_long_repetitive_text_is_read_in_good_time(reader):
    size = 1 << 20 if SCALE > 1 else 1 << 14
    for piece in PIECES:
        with cpu_limit(20), suppress(MemwellError):
            READERS[reader](piece * (size // len(piece.encode())) + "!")


@examples(400)
@given(DATE_TEXT, DAYS)
def test_a_date_is_a_span_of_its_text_and_of_the_calendar(text, today):
    for mention in find_dates(text, today):
        assert 0 <= mention.start < mention.stop <= len(text)
        assert mention.first <= mention.last
    when.read(text, None, datetime.combine(today, NOW.time()))


@examples(300)
@given(DATE_TEXT, st.booleans())
def test_a_time_is_refused_or_can_be_shown(text, end_of_day):
    try:
        moment = times.parse_ms("since", text or "?", end_of_day=end_of_day)
    except MemwellError:
        return
    assert datetime.fromisoformat(times.iso(moment)) == times.from_ms(moment)


@examples(200)
@given(damaged(wire.encode(REQUEST)) | altered(REQUEST).map(lambda v: json.dumps(v).encode()))
def test_any_line_is_a_message_or_gets_a_reply(line):
    try:
        message = wire.decode(line)
    except wire.BadMessage as bad:
        message = bad.reply
    assert json.dumps(wire.decode(wire.encode(message))) == json.dumps(message)


@examples(100)
@given(st.lists(st.text("a \n\r", min_size=1, max_size=5).map(str.encode)))
def test_lines_are_the_same_however_the_stream_is_cut(chunks):
    splitter = wire.LineSplitter()
    lines = [line for chunk in [*chunks, b""] for line in splitter.feed(chunk)]
    assert lines == [line for line in b"".join(chunks).split(b"\n") if line.strip()]
