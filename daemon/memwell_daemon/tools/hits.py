"""Hits, as one caller is shown them."""

from collections.abc import Sequence

from memwell_daemon.core.records import Revision
from memwell_daemon.search import hits, pipeline
from memwell_daemon.search.hits import Hit, hits_of, line, readable
from memwell_daemon.store.database import Db
from memwell_daemon.store.filters import Filter
from memwell_daemon.text import budget
from memwell_daemon.tools.call import Call

__all__ = ["Hit", "fit", "hits_of", "line", "preview", "previews", "readable"]

PREVIEW_TOKENS = {"text": 30, "json": 100}


def fit(call: Call, listed: Sequence[Hit], project: str, tokens: int, longest: int) -> list[Hit]:
    """Cuts hits to a budget, in the form that the caller gets."""
    return hits.fit(listed, project, tokens, longest, is_json=call.as_json)


def preview(call: Call, text: str) -> str:
    return budget.preview(text, PREVIEW_TOKENS["json" if call.as_json else "text"])


def previews(db: Db, call: Call, revisions: Sequence[Revision], now: int) -> list[Hit]:
    """Describes revisions briefly, with what the caller's worktree says of them."""
    wanted = Filter(projects=(), now=now)
    described = pipeline.describe(db, call.services.searcher, call.caller, revisions, wanted)
    for result in described:
        result.hit.text = preview(call, readable(result.revision.fields))
    return [result.hit for result in described]
