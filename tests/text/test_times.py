from datetime import date

import pytest
import time_machine

from memwell.errors import MemwellError
from memwell_daemon.text.dates import read_query
from memwell_daemon.text.times import DAY_MS, iso, now_ms, parse_ms, parse_time


@pytest.mark.parametrize(
    ("text", "days"), [("+1440m", 1), ("-48h", -2), ("+30d", 30), ("-2w", -14), ("+1y", 365)]
)
def test_a_time_may_be_counted_from_now(text, days):
    before = now_ms()
    assert before <= parse_ms("now", text) - days * DAY_MS <= now_ms()


@pytest.mark.parametrize(
    "text",
    [
        "2026-01-08 14:30:00 UTC",
        "2026/1/8 15:30 +0100",
        "Thu, 08 Jan 2026 09:30:00 -0500",
        "Thu Jan 08 2026 15:30:00 GMT+0100",
        "2:30 pm utc on 8 January, 2026",
        "le 8 janvier 2026 à 14:30 GMT",
    ],
)
def test_a_time_may_be_typed_in_many_ways(text):
    assert iso(parse_ms("now", text)) == "2026-01-08T14:30:00.000Z"


def test_only_a_time_without_a_clock_moves_to_the_end_of_its_day():
    assert parse_time("until", "8 Jan 2026", end_of_day=True).hour == 23
    assert parse_time("until", "8 Jan 2026 00:00", end_of_day=True).hour == 0


@pytest.mark.parametrize(
    "text",
    ["01/02/2024", "08-Jan-26 14:30", "May 2026", "5", "2026/13/01", "8 Jan 2026 14:30 CST"],
)
def test_a_time_with_several_readings_is_refused(text):
    with pytest.raises(MemwellError, match="just one way"):
        parse_time("now", text)


@pytest.mark.parametrize(
    ("field", "text", "moment"),
    [
        *(("since", text, "03-11T12:00") for text in ("7d", "7 days", "last 7 days", "past week")),
        ("since", "now-24h", "03-17T12:00"),
        ("since", "an hour ago", "03-18T11:00"),
        ("since", "last week", "03-09T00:00"),
        ("until", "last week", "03-15T23:59"),
        ("until", "February", "02-28T23:59"),
        ("since", "2026", "01-01T00:00"),
        ("until", "now", "03-18T12:00"),
        ("expires_at", "7d", "03-25T12:00"),
        ("review_at", "in 2 weeks", "04-01T12:00"),
    ],
)
def test_a_phrase_is_read_as_its_argument_means_it(field, text, moment):
    with time_machine.travel("2026-03-18T12:00:00+00:00", tick=False):
        assert iso(parse_ms(field, text, end_of_day=field == "until"))[:16] == f"2026-{moment}"


@pytest.mark.parametrize("text", ["1M", "5ms", "recently", "01/02/2024", "May or June"])
def test_a_phrase_with_no_one_meaning_is_refused(text):
    with pytest.raises(MemwellError, match="just one way"):
        parse_time("since", text)


@pytest.mark.parametrize("end", ["/26", "/07-26", "/2026-07-26", "..2026-07-26", "–26", " to 26"])
def test_a_querys_range_may_have_a_short_end(end):
    [window] = read_query(f"what happened on 2026-07-25{end}?", date(2026, 12, 1)).windows
    assert (window.first, window.last) == (date(2026, 7, 25), date(2026, 7, 26))


def test_an_order_settles_which_number_is_the_day():
    assert parse_time("now", "01/02/2024", order="day").month == 2
    assert parse_time("now", "01/02/2024", order="month").month == 1
