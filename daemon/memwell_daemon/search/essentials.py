"""What a newcomer needs: a project's purpose, commands and hard rules, as they now stand."""

import re
from typing import NamedTuple

from memwell_daemon.core.records import Revision
from memwell_daemon.index import essentials, subjects
from memwell_daemon.projects.projects import GLOBAL
from memwell_daemon.search import present
from memwell_daemon.store import filters, revisions
from memwell_daemon.store.database import Db
from memwell_daemon.store.filters import Filter
from memwell_daemon.text.essentials import Topic

MOST: dict[Topic, int] = {"purpose": 2, "commands": 4, "rules": 8}
# The least scores: for a rule that is given outside the brief, under a heading, and as background.
PLAIN, LIKELY, POSSIBLE = 4.0, 3.0, 1.5
# People say first what a project is and how it is run. The lift fades over so many notes.
FIRST_NOTES, FIRST_LIFT = 12, 2.0

_PROJECT = r"(?:this|the|our) (?:project|repo|repository|codebase)"
_ASKS_FOR_PURPOSE = re.compile(
    rf"what(?:['’]s| is| does) {_PROJECT}(?: for| about| do)?"
    rf"|(?:what(?:['’]s| is) the )?(?:purpose|goal|overview) of {_PROJECT}"
    r"|project (?:purpose|goal|overview)",
    re.I,
)


class Essentials(NamedTuple):
    by_topic: dict[Topic, list[int]]  # revisions, the likeliest first
    possible: list[int]  # those that score less, and then the first notes, whatever they say


def of(db: Db, wanted: Filter, most: dict[Topic, int] = MOST, bar: float = LIKELY) -> Essentials:
    """Finds the essentials among what a filter lets through. The cost does not grow with size."""
    scores: dict[Topic, dict[str, float]] = {topic: {} for topic in most}
    first: list[int] = []
    for project in wanted.projects:
        for topic, count in most.items():
            scores[topic] |= essentials.best(db, project, topic, 2 * count, wanted)
        own = _first_notes(db, project, wanted.now) if project != GLOBAL else []
        for seq, (memory, (topic, score)) in essentials.among(db, own).items():
            if topic in scores:
                scores[topic][memory] = score + FIRST_LIFT * (1 - own.index(seq) / FIRST_NOTES)
        first += own

    def best(scored: dict[str, float], least: float) -> list[int]:
        ranked = sorted(scored, key=scored.__getitem__, reverse=True)
        heads = present.heads(db, (id for id in ranked if scored[id] >= least), wanted)
        return list(dict.fromkeys(heads.values()))

    by_topic = {topic: best(scored, bar)[: most[topic]] for topic, scored in scores.items()}
    taken = {seq for seqs in by_topic.values() for seq in seqs}
    rest = best({id: n for scored in scores.values() for id, n in scored.items()}, POSSIBLE)
    rest += filters.passing(db, wanted, first)
    return Essentials(by_topic, [seq for seq in dict.fromkeys(rest) if seq not in taken])


def asked_for(db: Db, query: str, wanted: Filter) -> list[int]:
    """Finds the project's purpose if the query asks for that, which no word of it would find."""
    if not _ASKS_FOR_PURPOSE.fullmatch(query.strip(" ?.")):
        return []
    return of(db, wanted, {"purpose": MOST["purpose"]}).by_topic["purpose"]


def hard_rules(db: Db, wanted: Filter, count: int = 6) -> list[Revision]:
    """Lists the hard rules, the plainest first. A superseded one gives way to its successor.

    Before showing them, let `pipeline.attach_later` add the notes that may have changed them.
    """
    found = revisions.by_seq(db, of(db, wanted, {"rules": count}, PLAIN).by_topic["rules"])
    return [r for r in found if r.fields.valid_to is None or r.fields.valid_to > wanted.now]


def _first_notes(db: Db, project: int, now: int) -> list[int]:
    if not (kinds := [k for k in filters.kinds_in(db, [project]) if k not in subjects.NOT_NOTES]):
        return []
    own = Filter(projects=[project], now=now, kinds=kinds, state="all", followed=False)
    where, parameters = own.sql()
    query = f"SELECT r.seq FROM revisions r WHERE {where} ORDER BY r.observed_at, r.seq LIMIT ?"
    return [seq for (seq,) in db.execute(query, (*parameters, FIRST_NOTES))]
