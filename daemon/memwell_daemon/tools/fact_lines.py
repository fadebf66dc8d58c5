"""A fact as it is shown, by `fact`, `search` and `explore`."""

from collections.abc import Sequence

import msgspec

from memwell_daemon.graph.facts import Fact
from memwell_daemon.projects import projects
from memwell_daemon.search.hits import by_teammate
from memwell_daemon.store.database import Db
from memwell_daemon.text.times import from_ms, iso, parse_ms
from memwell_daemon.tools.call import Call


class FactShown(msgspec.Struct):
    id: str
    subject: str
    predicate: str
    object: str
    project: str
    confidence: float | None
    source: str | None
    valid_from: str | None
    valid_to: str | None
    author: str
    recorded_at: str
    replaced_by: str | None = None  # the memory that superseded its source, and so ended it
    person: str | None = None  # the teammate who stated it


def shown(db: Db, call: Call, facts: Sequence[Fact]) -> list[FactShown]:
    names = projects.names(db, (fact.project for fact in facts)) if facts else {}
    return [
        FactShown(
            *(fact.id, fact.subject, fact.predicate, fact.object, names[fact.project]),
            fact.confidence,
            None if call.permits(db).hides(fact.source or "") else fact.source,
            None if fact.valid_from is None else iso(fact.valid_from),
            None if fact.valid_to is None else iso(fact.valid_to),
            *(fact.author, iso(fact.recorded_at)),
            fact.replaced_by,
            fact.person,
        )
        for fact in facts
    ]


def line(fact: FactShown, project: str) -> str:
    labels = ["fact", *by_teammate(fact.person)]
    labels += [f"from {day(fact.valid_from)}"] if fact.valid_from else []
    labels += [f"until {day(fact.valid_to)}"] if fact.valid_to else []
    labels += [f"in {fact.project}"] if fact.project != project else []
    labels += [f"confidence {fact.confidence:g}"] if fact.confidence is not None else []
    labels += [f"source {fact.source}"] if fact.source else []
    labels += [f"superseded by {fact.replaced_by}"] if fact.replaced_by else []
    return f"{fact.id} [{', '.join(labels)}] {fact.subject} {fact.predicate} {fact.object}"


def day(moment: str) -> str:
    return f"{from_ms(parse_ms('time', moment) or 0):%Y-%m-%d}"
