"""Plans for Memwell's own store, and diagnoses it. This runs as a child process."""

import gc
from collections.abc import Generator, Iterable
from contextlib import closing
from typing import Any, Literal

import apsw
import msgspec

from memwell_daemon.patrol import diagnosis, notes, reports
from memwell_daemon.patrol.actions import Action, Rules
from memwell_daemon.patrol.diagnosis import Diagnosis
from memwell_daemon.patrol.planners import plans
from memwell_daemon.patrol.planners.themes import Pick
from memwell_daemon.patrol.reports import Plan, Themes
from memwell_daemon.runtime import child
from memwell_daemon.store.database import Db
from memwell_daemon.store.snapshots import BUSY_TIMEOUT_MS

Wanted = Literal["plan", "actions", "themes", "diagnosis"]  # actions come with their plan

ACTIONS_PER_PART = 1000


class Request(msgspec.Struct, kw_only=True):
    wanted: Wanted
    database: str
    name: str
    projects: list[int]
    rules: Rules
    limit: int = 0
    picks: list[Pick] | None = None
    only: list[str] | None = None
    stale: list[str] = []


class Part(msgspec.Struct, omit_defaults=True):
    plan: Plan | None = None
    actions: list[Action] = []
    themes: Themes | None = None
    diagnosis: Diagnosis | None = None


def parts(request: Request) -> Generator[Part, None, None]:
    """Runs a survey in a child process, and yields its answer in parts."""
    return child.run(__name__, [request], Part)


def joined(some: Iterable[Part]) -> Part:
    """Puts a survey's parts together."""
    whole, *rest = some
    whole.actions = [action for part in rest for action in part.actions]
    return whole


def main(given: dict[str, Any]) -> None:
    gc.disable()  # nothing here is garbage, and the process ends with its answer
    request = msgspec.convert(given, Request)
    name, rules, seqs = request.name, request.rules, request.projects
    # The view ends before the planning, since it would keep an erasure waiting.
    with closing(Db(request.database, flags=apsw.SQLITE_OPEN_READONLY)) as db:
        db.set_busy_timeout(BUSY_TIMEOUT_MS)
        with db:
            corpus = notes.corpus(db, seqs)
            if request.wanted == "diagnosis":
                corpus.notes += notes.bulk(db, seqs)
                known = notes.evidence(db, seqs, rules.now) | {"stale": request.stale}
    if request.wanted == "diagnosis":
        child.emit(Part(diagnosis=diagnosis.diagnose(name, corpus, rules, known)))
    elif request.wanted == "themes":
        child.emit(Part(themes=reports.of_themes(name, corpus.notes)))
    else:
        actions = plans.only(plans.plan(corpus, rules, request.picks), request.only)
        plan = reports.of_plan(name, corpus.notes, actions, rules, request.limit, request.only)
        child.emit(Part(plan))
        for start in range(0, len(actions) if request.wanted == "actions" else 0, ACTIONS_PER_PART):
            child.emit(Part(actions=actions[start : start + ACTIONS_PER_PART]))


if __name__ == "__main__":
    child.serve(main)
