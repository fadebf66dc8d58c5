import pytest

from memwell.errors import MemwellError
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


def test_an_order_settles_which_number_is_the_day():
    assert parse_time("now", "01/02/2024", order="day").month == 2
    assert parse_time("now", "01/02/2024", order="month").month == 1
