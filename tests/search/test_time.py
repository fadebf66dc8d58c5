"""Dates in queries."""

import time
from datetime import date, datetime

import pytest

from memwell import MemwellError
from memwell_daemon.search import when

NOW = "2026-01-15T12:00:00Z"  # a Thursday


@pytest.fixture(scope="module")
def diary(shared):
    rows = [{"content": f"deploy {n} went well", "observed_at": "2025-06-01"} for n in range(200)]
    shared.import_rows(rows, "diary")
    client = shared.client("diary")
    entries = {
        "written": ("The deploy of 8 January 2026 was rolled back", "2026-01-14"),
        "observed": ("A deploy was slow", "2026-01-08T09:00"),
        "yesterday": ("The deploy yesterday broke the login", "2026-01-14T09:00"),
        "french": ("Le deploy du 3 mars 2025 a échoué", "2026-01-14"),
        "japanese": ("2025年4月2日のdeployは成功", "2026-01-14"),
        "long": ("A deploy note. " * 500 + "We froze on 2025-09-09. " + "More. " * 500, NOW),
        "json": (
            [{"on": "2025-10-01", "did": "a " * 600}, {"on": "2025-11-11", "did": "mop"}],
            NOW,
        ),
    }
    ids = {client.remember(c, observed_at=at)["id"]: name for name, (c, at) in entries.items()}

    def search(query, **arguments):
        found = client.search(query, now=NOW, **arguments)
        for hit in found["results"]:
            hit["name"] = ids.get(hit["id"])
        return found

    return search


@pytest.mark.parametrize(
    ("query", "window", "name"),
    [
        ("deploy on 8 January 2026", "2026-01-08/2026-01-08", "written"),
        ("deploy the day after 7 January 2026", "2026-01-08/2026-01-08", "written"),
        ("deploy last Tuesday", "2026-01-13/2026-01-13", "yesterday"),
        ("deploy in March", "2025-03-01/2025-03-31", "french"),
        ("what happened on April 2, 2025?", "2025-04-02/2025-04-02", "japanese"),
    ],
)
def test_a_date_in_the_query_brings_its_memory_first(diary, query, window, name):
    found = diary(query)
    assert found["dates"]["windows"] == [window]
    assert (found["results"][0]["name"], found["results"][0]["date_match"]) == (name, "content")


def test_a_written_date_goes_before_the_time_of_observation(diary):
    hits = diary("deploy on 8 January 2026")["results"][:2]
    assert [(hit["name"], hit["date_match"]) for hit in hits] == [
        ("written", "content"),
        ("observed", "observation"),
    ]


def test_the_preview_shows_the_passage_with_the_date(diary):
    assert "We froze on 2025-09-09." in diary("9 September 2025")["results"][0]["text"]
    assert "did: mop" in diary("11 November 2025")["results"][0]["text"]


def test_explicit_windows_stand_in_for_the_query_and_none_turns_dates_off(diary):
    windows = ["2025-03-01/2025-03-05", "2025-04-01/2025-04-05"]
    hits = diary("deploy on 8 January 2026", time_windows=windows)["results"]
    assert {"french", "japanese"} <= {hit["name"] for hit in hits if hit.get("date_match")}
    assert "dates" not in diary("deploy last Tuesday", time_windows=[])


@pytest.mark.parametrize(
    ("said", "days"),
    [
        ("2026-07-25/26", (25, 26)),
        ("July 25/26", (25, 26)),
        ("25/26 July 2026", (25, 26)),
        ("July 9/10", (9, 10)),
        ("July 25 through 27", (25, 27)),
        ("July 25 & 26", (25, 26)),
        ("last week", (20, 26)),
    ],
)
def test_a_run_of_days_is_the_same_in_a_query_and_as_a_window(said, days):
    now = datetime(2026, 7, 29, 12)
    for read in (when.read(f"what happened {said}?", None, now), when.read("x", [said], now)):
        [period] = read.periods
        assert (period.first, period.last) == tuple(date(2026, 7, day) for day in days)


def test_a_slash_joins_a_day_only_to_the_next():
    [period] = when.read("on July 5/26", None, datetime(2026, 7, 29)).periods
    assert period.first == period.last == date(2026, 7, 5)


@pytest.mark.parametrize("window", ["7d", "last 7 days", "past 168 hours"])
def test_a_length_of_time_is_a_window_that_ends_now(window):
    [period] = when.read("x", [window], datetime.now()).periods
    assert 6.9 <= (period.until - period.since) / 86_400_000 <= 8.1
    assert period.until >= (time.time() - 600) * 1000


@pytest.mark.parametrize("windows", [["soon/later"], ["2026-02-01/2026-01-01"], ["2026-01-01"] * 5])
def test_bad_windows_are_refused(diary, windows):
    with pytest.raises(MemwellError, match="time_windows"):
        diary("deploy", time_windows=windows)


def test_an_ambiguous_date_is_never_guessed(diary):
    found = diary("deploy on 03/04/2026")
    assert "dates" not in found
    assert "ambiguous_date" in [warning["code"] for warning in found["warnings"]]


def test_as_of_selects_what_was_known(diary):
    found = diary("what did we know about the deploy as of 1 January 2020?")
    assert (found["dates"]["known_at"][:10], found["results"]) == ("2020-01-01", [])
    assert diary("what did we know as of 1 January 2120")["results"]
