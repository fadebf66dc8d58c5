"""What patrol answers, whichever store it has worked on."""

from collections import Counter
from collections.abc import Sequence

import msgspec

from memwell_daemon.core.records import Notice
from memwell_daemon.patrol import journal
from memwell_daemon.patrol.actions import Action, Rules, Step, Verb
from memwell_daemon.patrol.corpus import Note
from memwell_daemon.patrol.journal import Entry, Run
from memwell_daemon.patrol.planners import summary, themes
from memwell_daemon.patrol.planners.backlog import Turn
from memwell_daemon.store.database import Db
from memwell_daemon.text import budget
from memwell_daemon.text.times import iso

PREVIEW_TOKENS = 25
THEME_TOKENS = 60
MOST_SKIPPED = 100
CHANGED = "it has changed since the plan"
CHANGED_SINCE_RUN = "it has changed since the run"


class Shown(msgspec.Struct, omit_defaults=True):
    fingerprint: str
    step: Step
    verb: Verb
    ids: list[str]
    reason: str
    preview: str  # of its first memory, or a new capsule's whole text
    into: str | None = None
    importance: int | None = None
    topic: str | None = None


class Skip(msgspec.Struct):
    ids: list[str]
    why: str


class Tally(msgspec.Struct):
    done: int = 0
    skipped: int = 0
    skips: list[Skip] = []  # the first hundred

    def skip(self, ids: list[str], why: str) -> None:
        self.skipped += 1
        self.skips += [Skip(ids, why)][: MOST_SKIPPED - len(self.skips)]

    def add(self, other: "Tally") -> None:
        self.done += other.done
        self.skipped += other.skipped
        self.skips = [*self.skips, *other.skips][:MOST_SKIPPED]


class Plan(msgspec.Struct):
    project: str
    now: str
    steps: list[Step]
    memories: int  # that were looked at
    total: int  # actions
    counts: dict[str, int]  # the memories that each step changes
    actions: list[Shown]  # the first of them
    outdated: int = 0  # the actions of an earlier plan that stand no longer
    applied: Tally | None = None
    run: str | None = None
    snapshot: str | None = None
    warnings: list[Notice] = []


class Undone(msgspec.Struct):
    run: str
    undone: Tally  # in memories


class Runs(msgspec.Struct):
    runs: list[Run]
    entries: list[Entry] = []  # where one run was asked for


class Recent(msgspec.Struct):
    id: str
    scope: str
    day: str
    text: str


class Themes(msgspec.Struct):
    project: str
    memories: list[Recent]
    suggested: list[themes.Pick]


class Backlog(msgspec.Struct):
    project: str
    status: str  # work, skip, busy or finished
    reason: str
    waiting: int
    batch: str | None = None
    tag: str | None = None  # for each memory that is made of it
    turns: list[Turn] = []


def of_plan(
    project: str,
    notes: list[Note],
    actions: Sequence[Action],
    rules: Rules,
    limit: int,
    seen: list[str] | None,
) -> Plan:
    """Reports a plan: its counts, and its first actions."""
    by_id = {note.id: note for note in notes}
    counts: Counter[str] = Counter()
    for action in actions:
        counts[action.step] += len(action.ids)
    shown = [_shown(action, by_id) for action in actions[:limit]]
    outdated = 0 if seen is None else len(set(seen)) - len(actions)
    sizes = len(notes), len(actions)
    return Plan(project, iso(rules.now), list(rules.steps), *sizes, dict(counts), shown, outdated)


def of_themes(project: str, notes: list[Note]) -> Themes:
    """Reports the recent notes, with the themes that they suggest."""
    recent = [
        Recent(n.id, n.scope, str(n.day or ""), budget.preview(n.text, THEME_TOKENS))
        for n in themes.window(notes)
    ]
    return Themes(project, recent, list(themes.suggest(notes)))


def of_runs(db: Db, id: str | None, limit: int, among: Sequence[str] | None = None) -> Runs:
    """Reports the latest runs, or one run with its changes."""
    if not id:
        return Runs(journal.runs(db, limit, among))
    run = journal.require(db, id, among)
    return Runs([run], journal.entries(db, "run = ? ORDER BY seq LIMIT ?", run.id, limit))


def _shown(action: Action, notes: dict[str, Note]) -> Shown:
    return Shown(
        fingerprint=action.fingerprint,
        step=action.step,
        verb=action.verb,
        ids=action.ids,
        reason=action.reason,
        preview=_preview(action, notes),
        into=action.into,
        importance=action.importance,
        topic=action.topic,
    )


def _preview(action: Action, notes: dict[str, Note]) -> str:
    if not action.versions:
        return ""
    if action.verb == "condense" and not action.into:
        return summary.write(action.topic or "", [notes[id] for id in action.ids])
    return budget.one_line(budget.preview(notes[action.ids[0]].text, PREVIEW_TOKENS))
