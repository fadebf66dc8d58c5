"""`get`: whole memories, their history, and the turns around them."""

from typing import Annotated, Any

import msgspec

from memwell.errors import MemwellError, invalid
from memwell_daemon.core.arguments import about
from memwell_daemon.core.records import Notice, Origin, Revision, State, attributed
from memwell_daemon.graph import capsules, conflicts, feedback
from memwell_daemon.ledger.events import Signal
from memwell_daemon.memories import credentials, sharing
from memwell_daemon.memories.arguments import Name
from memwell_daemon.memories.fields import normal_key
from memwell_daemon.projects import projects
from memwell_daemon.search import hits, pipeline, sequels, turns
from memwell_daemon.search.hits import Hit
from memwell_daemon.sessions import scratch
from memwell_daemon.store import changes, redirects, revisions, spaces
from memwell_daemon.store.database import Db
from memwell_daemon.store.filters import Filter
from memwell_daemon.text import budget
from memwell_daemon.text.content import as_json, text_of
from memwell_daemon.text.times import iso, now_ms, parse_ms
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.operation import Operation, with_warnings

DEFAULT_BUDGET = 4000
SHORTEST_SHARE = 40
LATER_TOKENS = 120
_TIMES = ("valid_from", "valid_to", "expires_at", "review_at")
_LISTS = ("tags", "files", "sources", "contradicts")
_LABELS = ("key", "title", "confidence", "thread", "speaker", "private_to", "superseded_by")


class Get(msgspec.Struct, kw_only=True):
    ids: Annotated[list[Name], msgspec.Meta(max_length=1000)] | None = None
    key: Name | None = None
    project: Annotated[str, about("Where to look for the key")] | None = None
    history: Annotated[bool, about("Add earlier revisions, and what it superseded")] = False
    neighbours: Annotated[int, about("Turns to add on each side, up to 20", ge=0, le=20)] = 0
    known_at: Annotated[str, about("As it was recorded then")] | None = None
    budget: Annotated[int, about(f"Tokens. Default {DEFAULT_BUDGET}", ge=1, le=10**7)] | None = None
    offset: Annotated[int, about("Characters to skip, to read on", ge=0, le=2**31)] = 0


class Verdict(msgspec.Struct, omit_defaults=True):
    signal: Signal
    origin: Origin
    author: str
    at: str
    note: str | None = None
    person: str | None = None


class Memory(msgspec.Struct, omit_defaults=True, kw_only=True):
    id: str
    content: Any
    content_type: str
    kind: str
    revision: int
    state: State
    stale: bool
    project: str
    title: str | None
    key: str | None
    tags: list[str]
    importance: int
    confidence: float | None
    origin: Origin
    author: str
    sources: list[str]
    files: list[str]
    metadata: dict[str, Any]
    pinned: bool
    recorded_at: str
    observed_at: str
    valid_from: str | None = None
    valid_to: str | None = None
    expires_at: str | None = None
    review_at: str | None = None
    thread: str | None = None
    speaker: str | None = None
    private_to: str | None = None
    session: str | None = None
    window: str | None = None
    branch: str | None = None
    folder: str | None = None
    from_file: str | None = None
    personal: bool | None = None
    shared: bool | None = None  # whether the team has it, if its project is shared
    team_keeps: bool = False  # if this user erases it, since it is a teammate's
    person: str | None = None  # the teammate who wrote its content
    revised_by: str | None = None  # the teammate who made this revision
    origin_by: str | None = None  # the teammate who gave it its origin
    superseded_by: str | None = None
    merged_into: str | None = None
    duplicates: list[str] = []
    capsule: str | None = None  # that which holds it
    originals: list[str] = []  # of a capsule
    review: list[str] = []
    verdict: Verdict | None = None
    contradicts: list[str] = []
    changed: list[str] = []  # what makes it stale
    moved: list[str] = []
    later: list[Hit] = []  # later notes on its subject, which may have made it untrue
    next_offset: int | None = None  # set where the content was cut
    history: list["Memory"] | None = None  # oldest first, with this revision
    before: list["Memory"] | None = None
    after: list["Memory"] | None = None


class Got(msgspec.Struct):
    memories: list[Memory]
    warnings: list[Notice]


async def get(call: Call, asked: Get) -> Got:
    if not asked.ids and not asked.key:
        raise invalid("ids", "or `key` is required", "Pass an id that `search` gave.")
    known_at = parse_ms("known_at", asked.known_at, end_of_day=True)

    def read(db: Db) -> Got:
        found, warnings = _look_up(db, call, asked, known_at)
        got = Got([_with_context(db, revision, asked, known_at) for revision in found], warnings)
        if known_at is None:
            _add_the_present(db, call, found, got.memories)
        if call.services.settings.secrets.keep_credentials and known_at is None:
            for memory, revision in zip(got.memories, found, strict=True):
                if call.permits(db).allows(revision.project, "admin"):
                    memory.content = credentials.value_of(db, memory.id) or memory.content
        if asked.budget or asked.offset or not call.as_json:
            tokens = asked.budget or DEFAULT_BUDGET
            got.warnings += call.attendance.take_news(db, tokens // 4)
            _fit(call, got, tokens, asked.offset)
        return got

    got = await call.read(read, first=call.services.searcher.compare_fresh)
    call.count_uses(memory.id for memory in got.memories)
    return got


def _look_up(
    db: Db, call: Call, asked: Get, known_at: int | None
) -> tuple[list[Revision], list[Notice]]:
    """Fails only if nothing at all is found."""
    found, errors = [], []
    for id in [*dict.fromkeys(asked.ids or ()), *([None] if asked.key else [])]:
        if note := scratch.by_id(db, call.session, id or ""):
            found.append(note)
            continue
        try:
            revision = call.memory(db, id, "ids") if id else _by_key(db, call, asked)
            found.append(revision if known_at is None else _as_known_at(db, revision, known_at))
        except MemwellError as error:
            errors.append(error)
    if not found:
        raise errors[0]
    return found, [Notice(error.code, error.message) for error in errors[:10]]


def _by_key(db: Db, call: Call, asked: Get) -> Revision:
    scope = call.scope(db, asked.project)
    for project in scope.projects:
        if revision := revisions.by_key(db, project, normal_key(asked.key or "")):
            return redirects.followed(db, revision)
    message = f"No memory in {scope.name} has that key."
    raise MemwellError("not_found", message, "Keys are case-sensitive; try `search`.", "key")


def _as_known_at(db: Db, current: Revision, moment: int) -> Revision:
    revision = revisions.as_known_at(db, current.memory, moment)
    if revision and revision.fields.is_open_to(current.fields.private_to):
        return revision
    message = f"{current.memory} had not been recorded by then."
    raise MemwellError("not_found", message, "Give a later time, or none.", "known_at")


def _with_context(db: Db, revision: Revision, asked: Get, known_at: int | None) -> Memory:
    project, moment = projects.by_seq(db, revision.project).name, known_at or now_ms()

    def described(others: list[Revision]) -> list[Memory]:
        known = [other for other in others if known_at is None or other.recorded_at <= known_at]
        known = [other for other in known if other.fields.is_open_to(revision.fields.private_to)]
        return [_described(db, other, project, moment) for other in known]

    memory = _described(db, revision, project, moment)
    if spaces.of_project(db, revision.project):
        memory.shared = not sharing.is_personal(db, revision)
    memory.team_keeps = sharing.is_erased_only_here(db, revision.memory)
    memory.contradicts = conflicts.rivals(db, [memory.id]).get(memory.id, [])
    memory.merged_into = redirects.merged_into(db, revision)
    memory.duplicates = redirects.duplicates(db, revision.memory)
    memory.capsule = capsules.holders(db, [revision.memory]).get(revision.memory)
    memory.originals = capsules.originals(db, revision.memory)
    [memory.review] = hits.review_marks(db, [revision], moment)
    if memory.review and (said := feedback.assessments(db, [revision], moment)[0].verdict):
        at = iso(said.recorded_at)
        memory.verdict = Verdict(said.signal, said.origin, said.author, at, said.note, said.person)
    if asked.history:
        memory.history = described(revisions.history(db, revision.memory))
    if asked.neighbours:
        before, after = turns.around(db, revision.seq, asked.neighbours)
        memory.before = described(revisions.by_seq(db, before))
        memory.after = described(revisions.by_seq(db, after))
    return memory


def _add_the_present(db: Db, call: Call, found: list[Revision], memories: list[Memory]) -> None:
    """Adds what the worktree says of each memory, and the later notes on its subject."""
    searcher = call.services.searcher
    wanted = Filter(projects=list({r.project for r in found}), now=now_ms(), privacy="any")
    results = pipeline.describe(db, searcher, call.caller, found, wanted)
    pipeline.attach_later(db, searcher, call.caller, results, wanted)
    for memory, result in zip(memories, results, strict=True):
        hit = result.hit
        memory.stale, memory.changed, memory.moved = hit.stale, hit.changed, hit.moved
        memory.review = hit.review
        sequels.widen([result])
        memory.later = [
            msgspec.structs.replace(later.hit, text=budget.preview(later.hit.text, LATER_TOKENS))
            for later in sequels.brought_by([result])
        ]


def _described(db: Db, revision: Revision, project: str, now: int) -> Memory:
    stored = msgspec.structs.asdict(revision.fields)
    del stored["may_expire"], stored["is_captured"], stored["shared_from"]
    stored |= {name: iso(stored[name]) for name in _TIMES if stored[name] is not None}
    stored |= {"project": project, "observed_at": iso(revision.observed_at)}
    return Memory(
        id=revision.memory,
        content_type="text" if isinstance(revision.fields.content, str) else "json",
        revision=revision.number,
        state=revision.state_at(now),
        stale=False,
        author=revision.author,
        person=revision.person,
        revised_by=changes.teammate_of(db, revision.seq),
        origin_by=revision.origin_by,
        recorded_at=iso(revision.recorded_at),
        superseded_by=revision.superseded_by,
        **stored,
    )


def _fit(call: Call, got: Got, tokens: int, offset: int) -> None:
    """The memories asked for share the budget evenly, each with what comes along with it."""
    tokens -= call.cost(Got([], got.warnings), render) + 20  # for a warning of what was left out
    for index, memory in enumerate(got.memories):
        share = tokens // (len(got.memories) - index)
        _cut(call, memory, max(share, min(tokens, 4 * SHORTEST_SHARE)), offset)
        if (tokens := tokens - call.cost(memory, _fenced)) < 0 and index:
            message = f"{len(got.memories) - index} more did not fit the budget; get them apart."
            got.warnings.append(Notice("over_budget", message))
            del got.memories[index:]
            return


def _cut(call: Call, memory: Memory, tokens: int, offset: int) -> None:
    text = _text(memory)[offset:]
    if not offset and len(text) <= tokens * 4 and call.cost(memory, _fenced) <= tokens:
        return
    others = [*(memory.history or ()), *(memory.before or ()), *(memory.after or ())]
    for other in others:
        other.content = budget.preview(_text(other), max(tokens // 2 // len(others), 12))
    for hit in memory.later:  # they are shortened, but never left out
        hit.text = budget.preview(hit.text, max(tokens // 3 // len(memory.later), 12))
    if budget.tokens(as_json(memory.metadata)) > tokens // 4:
        memory.metadata = {"…": budget.cut_mark(len(as_json(memory.metadata)))}
    whole, memory.content, memory.next_offset = (
        memory.content,
        budget.cut_mark(len(text)),
        len(text),
    )
    while memory.history and len(memory.history) > 2 and call.cost(memory, _fenced) > tokens * 0.8:
        del memory.history[: len(memory.history) // 4 + 1]  # revision numbers show the gap
    length = budget.fitting_length(text, max(tokens - call.cost(memory, _fenced), SHORTEST_SHARE))
    if length < len(text):
        memory.content = text[:length] + budget.cut_mark(len(text) - length)
        memory.next_offset = offset + length
    else:
        memory.content, memory.next_offset = text if offset else whole, None


def _text(memory: Memory) -> str:
    return memory.content if isinstance(memory.content, str) else as_json(memory.content)


def _block(memory: Memory) -> str:
    labels = [memory.kind, f"revision {memory.revision}", f"importance {memory.importance}"]
    labels += [memory.state] if memory.state != "active" else []
    labels += ["pinned"] if memory.pinned else []
    labels += memory.review
    labels.append(f"observed {memory.observed_at[:16]}Z")
    labels += ["personal"] if memory.personal else []
    origin = attributed("agent" if memory.origin_by else memory.origin, memory.person)
    if memory.person or not memory.from_file:
        labels.append(f"from the {origin} via {memory.author}")
    details = {name: getattr(memory, name) for name in _LABELS}
    details |= {name: f"{at[:16]}Z" for name in _TIMES if (at := getattr(memory, name))}
    details |= {name: ", ".join(getattr(memory, name)) for name in _LISTS}
    details["merged_into"] = memory.merged_into
    details["duplicates"] = ", ".join(memory.duplicates)
    details["capsule"], details["originals"] = memory.capsule, ", ".join(memory.originals)
    details["verdict"] = budget.preview(memory.verdict.note or "", 60) if memory.verdict else None
    details |= {"stale": "; ".join(memory.changed), "moved": "; ".join(memory.moved)}
    details["metadata"] = as_json(memory.metadata) if memory.metadata else None
    lines = [f"{memory.id} [{', '.join(labels)}]"]
    lines += [
        budget.one_line(f"{name}: {value}")
        for name, value in details.items()
        if value not in (None, "")
    ]
    lines.append(_text(memory))
    if memory.later:
        lines += ["later:", *(hits.line(hit, memory.project) for hit in memory.later)]
    for heading in ("before", "after", "history"):
        listed = getattr(memory, heading) or ()
        # The history holds this revision too, which has just been given.
        if others := [m for m in listed if (m.id, m.revision) != (memory.id, memory.revision)]:
            lines += [f"{heading}:", *map(_context_line, others)]
    return "\n".join(lines)


def _context_line(memory: Memory) -> str:
    when = memory.observed_at if memory.thread else memory.recorded_at
    labels = f"revision {memory.revision}, {when[:16]}Z, {memory.speaker or memory.author}"
    labels = ", ".join([labels, *hits.by_teammate(memory.person)])
    return budget.one_line(f"{memory.id} [{labels}] {text_of(memory.content)}")


def _fenced(memory: Memory) -> str:
    fenced = budget.fence(_block(memory), memory.project)
    if memory.next_offset is None:
        return fenced
    return f"{fenced}\nCut to fit the budget; read on with offset={memory.next_offset}."


def render(got: Got) -> str:
    return with_warnings("\n".join(map(_fenced, got.memories)), got.warnings)


GET = Operation(
    name="get",
    description="Read whole memories, by ids or by key.",
    arguments=Get,
    handler=get,
    render=render,
    access="read",
    needs=lambda given: () if given.get("ids") else ("key",),
)
