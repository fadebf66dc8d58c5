"""The review list: what is doubted, overdue, stale or has a guessed expiry, and conflicts."""

import msgspec

from memwell_daemon.core.records import Fields, Revision
from memwell_daemon.graph import conflicts, feedback
from memwell_daemon.graph.feedback import Assessment
from memwell_daemon.search.hits import Hit
from memwell_daemon.store.database import Db
from memwell_daemon.text import budget
from memwell_daemon.text.content import text_of
from memwell_daemon.text.times import iso, now_ms
from memwell_daemon.tools import hits
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.views import view
from memwell_daemon.tools.views.view import Explore, View, more

DETAIL_TOKENS = 80
ADVICE = (
    "Check each; then `revise` it, `forget` it, or give `feedback` verified. "
    "`link` with supersedes or distinct settles a pair."
)

Entry = tuple[Revision, list[str], str]  # with the reasons, and their detail


class Item(msgspec.Struct, omit_defaults=True):
    id: str
    reasons: list[str]
    detail: str
    memory: Hit
    rival: Hit | None = None  # the older memory of a conflict


class Review(msgspec.Struct, omit_defaults=True):
    project: str
    items: list[Item]
    total: int
    next_offset: int | None = None


def read(db: Db, call: Call, asked: Explore) -> Review:
    scope, now = call.scope(db, asked.project), now_ms()
    entries = [
        (revision, assessment.reasons, _detail(assessment, revision.fields))
        for revision, assessment in feedback.due_for_review(db, scope.projects, now)
    ]
    entries = _with_stale(db, call, scope.projects, entries, now)
    total = len(entries) + conflicts.count(db, scope.projects)
    stop = asked.offset + view.page_size(call, asked)
    pairs = _conflicts(db, call, scope.projects, max(stop - len(entries), 0))
    rivals = [*(None for _ in entries), *(older for _, older in pairs)][asked.offset : stop]
    entries += [entry for entry, _ in pairs]
    page = entries[asked.offset : stop]
    found = hits.previews(db, call, [revision for revision, *_ in page], now)
    items = [
        Item(hit.id, reasons, budget.preview(detail, DETAIL_TOKENS), hit)
        for hit, (_, reasons, detail) in zip(found, page, strict=True)
    ]
    for item, rival in zip(items, rivals, strict=True):
        item.rival = hits.previews(db, call, [rival], now)[0] if rival else None
    return Review(scope.name, items, total, stop if total > stop else None)


def _with_stale(
    db: Db, call: Call, projects: list[int], entries: list[Entry], now: int
) -> list[Entry]:
    merged = {entry[0].memory: entry for entry in entries}
    for memory, changes in call.services.code.anchors.stale_in(db, call.caller, projects).items():
        revision, reasons, detail = merged.get(memory) or (call.memory(db, memory, "id"), [], "")
        if revision.state_at(now) == "active":
            merged[memory] = (
                revision,
                [*reasons, "stale"],
                "; ".join([*changes, detail]).strip("; "),
            )
    return list(merged.values())


def _conflicts(db: Db, call: Call, projects: list[int], most: int) -> list[tuple[Entry, Revision]]:
    """Lists each conflict under its newer memory, with the older one."""
    entries = []
    for pair in conflicts.open_in(db, projects, most):
        newer, older = (call.memory(db, id, "id") for id in (pair.newer, pair.older))
        verb = "nearly repeats" if pair.kind == "duplicate" else "may contradict"
        detail = f"{verb} {older.memory}: {text_of(older.fields.content)}"
        entries.append(((newer, [str(pair.kind)], detail), older))
    return entries


def _detail(assessment: Assessment, fields: Fields) -> str:
    parts = [f"due since {iso(fields.review_at or 0)[:10]}"] if assessment.is_overdue else []
    if doubt := assessment.doubt or assessment.dissent:
        said = f"{doubt.signal}, says the {doubt.speaker} via {doubt.author}"
        parts.append(f"{said}: {doubt.note}" if doubt.note else said)
    if assessment.has_guessed_expiry:
        parts.append(
            f"its expiry on {iso(fields.expires_at or 0)[:10]} may have been guessed, and is on "
            "hold. Verify it to keep it; archive it, or state an expires_at, to let it go"
        )
    return "; ".join(parts)


def render(listed: Review) -> str:
    if not listed.items:
        return f"Nothing{' more' if listed.total else ''} to review in {listed.project}."
    lines = []
    for item in listed.items:
        line, detail = hits.line(item.memory, listed.project), budget.one_line(item.detail)
        if item.rival:
            lines += [line, f"  {detail.partition(':')[0]}:", hits.line(item.rival, listed.project)]
        else:
            lines.append(line if detail in line else f"{line}\n  {detail}")
    fenced = budget.fence("\n".join(lines), listed.project)
    return f"{fenced}\n{listed.total} to review. {ADVICE}{more(listed.next_offset)}"


VIEW = View(Review, read, render)
