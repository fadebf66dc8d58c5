import pytest

from memwell_daemon.text.times import DAY_MS, now_ms, parse_ms


@pytest.mark.parametrize(
    ("text", "days"), [("+1440m", 1), ("-48h", -2), ("+30d", 30), ("-2w", -14), ("+1y", 365)]
)
def test_a_time_may_be_counted_from_now(text, days):
    before = now_ms()
    assert before <= parse_ms("now", text) - days * DAY_MS <= now_ms()
