"""The memory or entity that a graph or a timeline is about."""

from typing import NamedTuple

from memwell.errors import MemwellError, invalid
from memwell_daemon.core.access import EVERY_PROJECT
from memwell_daemon.core.records import Revision
from memwell_daemon.graph import facts
from memwell_daemon.index import entities
from memwell_daemon.index.entities import Entity
from memwell_daemon.projects.scope import Scope
from memwell_daemon.store.database import Db
from memwell_daemon.text import budget
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.replies import staleness
from memwell_daemon.tools.replies.hits import Hit
from memwell_daemon.tools.views.view import Explore

PREVIEW_TOKENS = {"text": 30, "json": 100}
LONGEST_TEXT_PAGE = 25  # about as many tokens as a search


class Named(NamedTuple):
    """An entity, as the projects in scope know it: from their memories, or only from facts."""

    name: str
    key: str
    known: list[Entity]


def entity(db: Db, scope: Scope, asked: Explore) -> Named:
    if asked.id:
        raise invalid("entity", "does not go with `id`", "Pass only one of them.")
    key = facts.key_for(asked.entity or "")
    if known := entities.by_key(db, scope.projects, key):
        return Named(known[0].name, key, known)
    for fact in facts.find(db, facts.Wanted(scope.projects, keys=[key]), 1):
        return Named(fact.subject if fact.subject_key == key else fact.object, key, [])
    close = entities.similar(db, scope.projects, key)
    meant = [name for name in close if facts.key_for(name.partition(" ")[0]) == key]
    if len(meant) == 1 and (known := entities.by_key(db, scope.projects, facts.key_for(meant[0]))):
        return Named(known[0].name, known[0].key, known)
    hint = f"Did you mean {' or '.join(close)}?" if close else "Try `search` instead."
    raise MemwellError("not_found", f"No entity in {scope.name} has that name.", hint, "entity")


def readable(db: Db, call: Call, *also: int) -> list[int]:
    """The projects that a link may lead into."""
    return list({*call.scope(db, EVERY_PROJECT, "read").projects, *also})


def page_size(call: Call, asked: Explore) -> int:
    return asked.limit if call.as_json else min(asked.limit, LONGEST_TEXT_PAGE)


def preview(call: Call, text: str) -> str:
    return budget.preview(text, PREVIEW_TOKENS["json" if call.as_json else "text"])


def previews(db: Db, call: Call, revisions: list[Revision], now: int) -> list[Hit]:
    found = staleness.hits_of(call, db, revisions, now)
    for hit in found:
        hit.text = preview(call, hit.text)
    return found
