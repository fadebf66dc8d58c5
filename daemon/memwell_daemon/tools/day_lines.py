"""The reply to a question about a time: its days, each with its checkpoints and its memories."""

from collections import Counter
from collections.abc import Sequence
from datetime import date

import msgspec

from memwell_daemon.search import hits
from memwell_daemon.search.hits import Hit
from memwell_daemon.search.pipeline import Ranking
from memwell_daemon.sessions import checkpoints
from memwell_daemon.store.database import Db
from memwell_daemon.store.filters import Filter
from memwell_daemon.text import budget
from memwell_daemon.text.times import from_ms
from memwell_daemon.tools.call import Call

CHECKPOINTS_SHARE = 0.4  # of the budget, at most
PART_TOKENS = 60  # of each part of a checkpoint
LATER = "Later notes on these:"


class Work(msgspec.Struct, omit_defaults=True):
    """What a session did in a day, by its last checkpoint of that day."""

    session: str
    agent: str
    branch: str | None = None
    task: str = ""
    summary: str = ""
    completed: list[str] = []  # that day: the latest steps
    omitted: int = 0  # the others


class Day(msgspec.Struct, omit_defaults=True):
    date: str
    ids: list[str] = []  # of its results
    memories: int = 0  # that it has in all
    checkpoints: list[Work] = []


def with_checkpoints(db: Db, call: Call, found: Ranking, tokens: int) -> list[Day]:
    """Gives the days that have checkpoints, as far as those fit their share of the budget."""
    request, wanted = found.request, found.request.wanted
    is_filtered = wanted.sql() != Filter(projects=wanted.projects, now=wanted.now).sql()
    if found.days is None or not request.dates or request.offset or is_filtered:
        return []
    room, days, zone = tokens * CHECKPOINTS_SHARE, dict[str, Day](), request.dates.zone
    spans = [(period.since, period.until) for period in request.dates.periods]
    for saved in checkpoints.daily(db, wanted.projects, spans, zone):
        progress, name = saved.progress, str(from_ms(saved.saved_at, zone).date())
        parts = (progress.task or progress.goal, progress.summary)
        task, summary = (budget.preview(part, PART_TOKENS) for part in parts)
        steps = _latest(progress.completed)
        omitted = len(progress.completed) - len(steps)
        work = Work(saved.session, saved.agent, saved.branch, task, summary, steps, omitted)
        cost = call.cost(work, _work_line) + (name not in days) * call.cost(Day(name), _heading)
        if (task or summary or work.completed) and cost <= room:
            room -= cost
            days.setdefault(name, Day(name)).checkpoints.insert(0, work)
    return list(days.values())


def arranged(found: Ranking, days: Sequence[Day], shown: Sequence[Hit]) -> list[Day]:
    """Adds the results that are shown to their days, and puts it all in the order of time."""
    entries = {entry.seq: entry for entry in found.days or ()}
    counts = Counter(str(entry.day) for entry in entries.values())
    named = {day.date: Day(day.date, [], 0, day.checkpoints) for day in days}
    ids = {hit.id for hit in shown}
    for result in sorted(found.results, key=lambda r: (r.revision.observed_at, r.revision.seq)):
        if result.hit.id in ids and (entry := entries.get(result.revision.seq)):
            named.setdefault(str(entry.day), Day(str(entry.day))).ids.append(result.hit.id)
    for day in named.values():
        day.memories = counts[day.date]
    return sorted(named.values(), key=lambda day: day.date)


def cost(call: Call, days: Sequence[Day]) -> int:
    """Counts what the days add to their memories' lines."""
    return budget.line_cost(LATER) + sum(call.cost(day, _opening) for day in days)


def lines(days: Sequence[Day], shown: Sequence[Hit], project: str) -> list[str]:
    """Writes each day under its date. What belongs to none of them is a later note."""
    left, written = {hit.id: hit for hit in shown}, []
    for day in days:
        written += [_opening(day), *(_hit_line(left.pop(id), project) for id in day.ids)]
    return written + [LATER] * bool(left) + [hits.line(hit, project) for hit in left.values()]


def _latest(steps: Sequence[str]) -> list[str]:
    """The latest steps that fit a part of a checkpoint."""
    kept, room = list[str](), PART_TOKENS
    for step in reversed(steps):
        if room > 0:
            kept.insert(0, budget.preview(step, PART_TOKENS))
            room -= budget.tokens(kept[0])
    return kept


def _opening(day: Day) -> str:
    return "\n".join([_heading(day), *map(_work_line, day.checkpoints)])


def _heading(day: Day) -> str:
    share = f" ({len(day.ids)} of {day.memories})" if len(day.ids) < day.memories else ""
    return f"{date.fromisoformat(day.date):%a} {day.date}{share}:"


def _work_line(work: Work) -> str:
    done = f"Done: {'; '.join(work.completed)}" if work.completed else ""
    done += f", after {work.omitted} more" if work.omitted else ""
    parts = (part.rstrip(".") for part in (work.task, work.summary, done) if part)
    who = " on ".join(filter(None, [work.agent, work.branch]))
    return budget.one_line(f"Checkpoint by {who}: {'. '.join(parts)}.")


def _hit_line(hit: Hit, project: str) -> str:
    """Under its day, a line need not say that it was observed then."""
    is_plain = hit.date_match == "observation"
    return hits.line(msgspec.structs.replace(hit, date_match=None) if is_plain else hit, project)
