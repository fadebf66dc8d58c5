"""A time's work, day by day, for a question that names a time and no subject."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date, tzinfo
from typing import NamedTuple

import msgspec

from memwell_daemon.core.records import CAPSULE, CHUNK, CONVERSATION
from memwell_daemon.search import when
from memwell_daemon.search.when import Period, When
from memwell_daemon.store import filters
from memwell_daemon.store.database import Db
from memwell_daemon.store.filters import Filter
from memwell_daemon.text.times import from_ms

MOST_READ = 3000  # of each sort, in one period: the latest

# The sorts of memory, in the order in which they get room. Raw is a turn, or a piece of a file.
NOTES, COMMITS, RAW = range(3)


class Entry(NamedTuple):
    seq: int
    day: date
    observed_at: int
    importance: int
    dated_at: int | None  # where its text names a day of the period
    file: str | None  # of a chunk


def entries(db: Db, wanted: Filter, dates: When) -> list[Entry]:
    """Lists a time's memories, in an order that can be cut anywhere.

    The days take turns, each with its most important first, so a busy day hides no other.
    """
    listed: dict[int, Entry] = {}
    for sort, narrowed in _sorts(db, wanted):
        found = [e for period in dates.periods for e in _within(db, narrowed, period, dates.zone)]
        found.sort(key=lambda e: (e.dated_at is not None, e.importance, e.observed_at, e.seq))
        told = {entry.day for entry in listed.values()} if sort == RAW else set()
        distinct = {
            (entry.day, entry.file) if entry.file else entry.seq: entry
            for entry in found
            if entry.seq not in listed and entry.day not in told
        }
        listed |= {entry.seq: entry for entry in _in_turns(list(distinct.values())[::-1])}
    return list(listed.values())


def _sorts(db: Db, wanted: Filter) -> Iterator[tuple[int, Filter]]:
    """Whoever asks for certain kinds or for a thread gets all of that."""
    wanted = msgspec.structs.replace(wanted, through_capsules=True)
    if wanted.kinds or wanted.thread:
        yield NOTES, wanted
        return
    kinds = filters.kinds_in(db, wanted.projects)
    if notes := [kind for kind in kinds if kind not in (*CONVERSATION, CHUNK, CAPSULE)]:
        yield NOTES, msgspec.structs.replace(wanted, kinds=notes)
    if CHUNK in kinds:
        yield COMMITS, msgspec.structs.replace(wanted, kinds=[CHUNK], tags=[*wanted.tags, "commit"])
    yield RAW, msgspec.structs.replace(wanted, kinds=["turn", CHUNK])


def _within(db: Db, wanted: Filter, period: Period, zone: tzinfo | None) -> Iterator[Entry]:
    """What was observed in the period, and what names a day of it."""
    naming, observed = when.narrowed(wanted, period)
    for narrowed in (observed, naming):
        where, parameters = narrowed.sql()
        sql = f"""SELECT json_group_array(json_array(seq, observed_at, importance, file,
                json((SELECT json_array(first, start) FROM dates
                      WHERE revision = seq AND first >= ? AND last <= ? ORDER BY start LIMIT 1))))
            FROM (SELECT r.seq, r.observed_at, r.importance,
                    iif(r.kind = '{CHUNK}', substr(r.key, 1, instr(r.key, '::')), NULL) AS file
                  FROM revisions r WHERE {where} ORDER BY r.observed_at DESC LIMIT {MOST_READ})"""
        days = period.first.toordinal(), period.last.toordinal()
        rows = msgspec.json.decode(db.execute(sql, (*days, *parameters)).get)
        for seq, at, importance, file, named in rows:
            if narrowed is observed:
                yield Entry(seq, from_ms(at, zone).date(), at, importance, named and named[1], file)
            elif named and not period.since <= at <= period.until:
                yield Entry(seq, date.fromordinal(named[0]), at, importance, named[1], file)


def _in_turns(best_first: Sequence[Entry]) -> list[Entry]:
    taken = Counter[date]()

    def turn(entry: Entry) -> tuple[int, int]:
        taken[entry.day] += 1
        return taken[entry.day], -entry.day.toordinal()

    return sorted(best_first, key=turn)
