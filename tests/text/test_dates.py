import random
import unicodedata
from datetime import date

import pytest
from babel import Locale, localedata
from babel.dates import format_date

from memwell_daemon.text.dates import find_dates, read_query
from memwell_daemon.text.terms import composed

TODAY = date(2026, 4, 15)  # A Wednesday.


def days(found):
    if found.first == found.last:
        return str(found.first)
    return f"{found.first}..{found.last}".replace(str(date.min), "").replace(str(date.max), "")


@pytest.mark.parametrize(
    "phrase",
    [
        *("2026-01-08", "2026/01/08", "2026.01.08", "2026-01-08T23:10:00+02:00", "2026. 1. 8"),
        *("8 January 2026", "January 8th, 2026", "8th of January", "JAN 8", "08-Jan-2026"),
        *(
            "Jan 8 12:00:01 2026",
            "08/Jan/2026",
            "8 janvier",
            "8 de enero de 2026",
            "8. Januar 2026",
        ),
        *("8 января 2026 г.", "2026年1月8日", "一月八日", "2026년 1월 8일", "２０２６年１月８日"),
        *("8 มกราคม 2569", "8 มกราคม ค.ศ. 2026", "8 tháng 1 năm 2026", "8 tháng 1", "८ जनवरी २०२६"),
        *("٨ يناير ٢٠٢٦", "8 בינואר 2026", "2026. január 8", "8 ΙΑΝΟΥΑΡΙΟΥ 2026", "8\xa0Ocak 2026"),
        unicodedata.normalize("NFD", "8 Jänner 2026"),
    ],
)
def test_one_day_in_many_spellings(phrase):
    text = f"İ🙂 noted ({phrase}) here"
    (found,) = find_dates(text, TODAY)
    assert (days(found), text[found.start : found.stop]) == ("2026-01-08", phrase)
    assert [days(window) for window in read_query(text, TODAY).windows] == ["2026-01-08"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("le 1er janvier", "2026-01-01"),
        ("due 20 December", "2025-12-20"),
        ("due on 8 may", "2026-05-08"),
        ("8 May last year", "2025-05-08"),
        ("29 February", "2028-02-29"),
        ("3-5 May 2026", "2026-05-03..2026-05-05"),
        ("25/12/2026, 12/25/2026 or 04/04/2026", "2026-12-25 2026-12-25 2026-04-04"),
        ("notes-2026-01-08.md", "2026-01-08"),
        ("2026-01", "2026-01-01..2026-01-31"),
        ("février 2024", "2024-02-01..2024-02-29"),
        ("Chapter 3. In May 2026", "2026-05-01..2026-05-31"),
        ("yesterday, last night, tomorrow", "2026-04-14 2026-04-14 2026-04-16"),
        ("gestern, вчера, 我昨天去了", "2026-04-14 2026-04-14 2026-04-14"),
        ("je l'ai vu hier", "2026-04-14"),
        ("the day before yesterday", "2026-04-13"),
        ("I saw her last week", "2026-04-06..2026-04-12"),
        ("last weekend", "2026-04-11..2026-04-12"),
        ("next month", "2026-05-01..2026-05-31"),
        ("last Wednesday, this Friday, next Tuesday", "2026-04-08 2026-04-17 2026-04-21"),
        ("last April", "2025-04-01..2025-04-30"),
        ("last winter", "2025-12-01..2026-02-28"),
        ("next spring", "2027-03-01..2027-05-31"),
        ("three days ago", "2026-04-12"),
        ("a couple of weeks ago", "2026-03-22..2026-04-04"),
        ("back in 2022", "2022-01-01..2022-12-31"),
    ],
)
def test_dates_in_a_memory(text, expected):
    assert " ".join(map(days, find_dates(text, TODAY))) == expected


@pytest.mark.parametrize(
    "text",
    [
        *("03/04/2026", "25/12/26", "1.2.2024", "1.1.2024", "v2026.01.08", "black 2024.1.8"),
        *("port 2022", "in 2048 chunks", "in 2000 ms", "10.0.12.2024", "CVE-2024-10", "2011-12"),
        *("step 3 may fail", "this may break", "we march 5 miles", "2026 may be hard", "5 mar"),
        *(
            "3 out of 2000",
            "5 pm 2024",
            "2 set",
            "I told Jan 3 times",
            "ich bin hier",
            "Guten Morgen",
        ),
        *("my last year at school", "our last night", "the next day", "date.today()"),
        *("31 February 2026", "2026-02-30", "0000-01-01", "8 listopada 2026"),
    ],
)
def test_lookalikes_are_not_dates(text):
    assert find_dates(text, TODAY) == []
    assert read_query(text, TODAY).windows == []


@pytest.mark.parametrize(
    ("phrase", "expected", "yearless"),
    [
        ("in March", "2026-03-01..2026-03-31", True),
        ("in may", "2025-05-01..2025-05-31", True),
        ("im März", "2026-03-01..2026-03-31", True),
        ("on 8 May", "2025-05-08", True),
        ("on Tuesday, 6 January 2026", "2026-01-06", False),
        ("in March last year", "2025-03-01..2025-03-31", False),
        ("in 2023", "2023-01-01..2023-12-31", False),
        ("last Tuesday", "2026-04-14", False),
        ("on Monday", "2026-04-13", False),
        ("on Tuesday last week", "2026-04-07", False),
        ("the day after 7 January 2026", "2026-01-08", False),
        ("two days before 1 March 2024", "2024-02-28", False),
        ("the week before 9 June 2023", "2023-06-02..2023-06-08", False),
        ("the weekend before 9 June 2023", "2023-06-03..2023-06-04", False),
        ("on the Sunday before 25 May 2023", "2023-05-21", False),
        ("between March and May 2023", "2023-03-01..2023-05-31", False),
        ("between 2019 and 2021", "2019-01-01..2021-12-31", False),
        ("from 20 December to 5 January", "2025-12-20..2026-01-05", True),
        ("since March", "2026-03-01..", False),
        ("before 2023", "..2022-12-31", False),
        ("after 8 May 2023", "2023-05-09..", False),
        ("in the first week of May 2023", "2023-05-01..2023-05-07", False),
        ("in the last week of August", "2025-08-25..2025-08-31", True),
        ("last week of May 2023", "2023-05-25..2023-05-31", False),
        ("on the second Friday of May 2023", "2023-05-12", False),
        ("in the last two weeks of August 2025", "2025-08-18..2025-08-31", False),
        ("in the first half of 2024", "2024-01-01..2024-06-30", False),
        ("between 3 and 5 May 2023", "2023-05-03..2023-05-05", False),
        ("in early May", "2025-05-01..2025-05-10", True),
        ("mid-May 2023", "2023-05-11..2023-05-20", False),
        ("at the end of May", "2025-05-21..2025-05-31", True),
        ("in the summer of 2023", "2023-06-01..2023-08-31", False),
        ("in Q1 2026", "2026-01-01..2026-03-31", False),
        ("in the past three months", "2026-01-15..2026-04-15", False),
        ("in the last week", "2026-04-08..2026-04-15", False),
        ("three days ago", "2026-04-11..2026-04-13", False),
        ("two weeks ago", "2026-03-28..2026-04-05", False),
    ],
)
def test_windows_of_a_query(phrase, expected, yearless):
    read = read_query(f"What broke {phrase}?", TODAY)
    assert [(days(w), w.phrase, w.yearless) for w in read.windows] == [(expected, phrase, yearless)]
    assert (read.rest, read.as_of, read.ambiguous) == ("What broke?", None, [])


@pytest.mark.parametrize("query", ["May I see it?", "life on Mars", "mail from Jan", "about 2000"])
def test_a_lone_name_or_number_needs_a_cue(query):
    read = read_query(query, TODAY)
    assert (read.windows, read.rest) == ([], query)


@pytest.mark.parametrize(
    ("query", "as_of"),
    [
        ("what did we know as of March 2026", date(2026, 3, 31)),
        ("As of 8 January 2026, what was known about billing?", date(2026, 1, 8)),
        ("what did we know on 2026-01-08 about billing", date(2026, 1, 8)),
        ("what did we know about the outage on 8 January 2026", None),
        ("do you know what happened on 8 January 2026", None),
    ],
)
def test_what_was_known(query, as_of):
    read = read_query(query, TODAY)
    assert (read.as_of, len(read.windows)) == (as_of, 0 if as_of else 1)


def test_an_ambiguous_date_is_reported_and_stays_in_the_query():
    read = read_query("deploys on 03/04/2026", TODAY)
    assert (read.windows, read.ambiguous, read.rest) == (
        [],
        ["03/04/2026"],
        "deploys on 03/04/2026",
    )


def test_a_possessive_leaves_with_its_date():
    assert read_query("yesterday's meeting", TODAY).rest == "meeting"


def test_limits():
    read = read_query("bugs in 2019, 2020, 2021, 2022 and 2023", TODAY)
    assert [window.first.year for window in read.windows] == [2019, 2020, 2021, 2022]
    assert "2023" in read.rest
    assert len(find_dates("8 May 2026 and today. " * 50_000, TODAY)) == 64


def abbreviations(language, month):
    return Locale(language).months["format"]["abbreviated"][month].lower().rstrip(".")


def test_every_locale_is_read_rightly_or_not_at_all():
    read = []
    for identifier in localedata.locale_identifiers():
        locale = Locale.parse(identifier)
        for width in ("long", "medium"):
            pattern = locale.date_formats[width].pattern
            if "MMM" not in pattern and "月" not in pattern:
                continue
            for month in range(1, 13):
                day = date(2023, month, 25 if month % 2 else 8)
                text = format_date(day, width, locale)
                found = find_dates(text, TODAY)
                read.append([days(mention) for mention in found] == [str(day)])
                if found and not read[-1]:
                    # The one excuse: the very same word is that month in a major language.
                    other = found[0].first.month
                    names = {
                        abbreviations(major, other) for major in ("en", "de", "pl", "pt", "tr")
                    }
                    assert names & set(text.lower().replace(",", "").replace("á", "a").split()), (
                        text
                    )
                    assert [days(mention) for mention in found] == [str(day.replace(month=other))]
    assert sum(read) / len(read) > 0.95


def test_no_input_raises():
    pieces = (
        "the last next this of in on since before after between and to from early week weekend day "
        "days years quarter ago Sunday May February summer winter Q4 0 1 29 31 9999 0000 2024 2569 "
        "2024-02-29 31/12/9999 年 月 日 十 tháng hier İ ² ٣ \ud800 \x00 \u0301 knew year past few"
    )
    words = pieces.split(" ")
    rng = random.Random(1)
    for _ in range(10_000):
        text = "".join(rng.choice(words) + rng.choice([" "] * 6 + ["", "-"]) for _ in range(8))
        today = rng.choice([TODAY, date(2024, 2, 29), date.min, date.max])
        for found in find_dates(text, today):
            assert found.first <= found.last and 0 <= found.start < found.stop <= len(text), text
        for window in read_query(text, today).windows:
            assert window.first <= window.last and window.phrase in composed(text), text
