"""The brief: what an agent should know before it starts, the most needed first, within a budget."""

import re
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any, NamedTuple

import msgspec

from memwell_daemon.core.caller import Caller
from memwell_daemon.core.records import TO_BE_DONE
from memwell_daemon.graph import outline
from memwell_daemon.ledger.events import Checkpoint
from memwell_daemon.projects.scope import Scope
from memwell_daemon.search import hits, pipeline, ranking
from memwell_daemon.search.hits import Hit
from memwell_daemon.search.pipeline import Request
from memwell_daemon.search.ranking import Result
from memwell_daemon.search.searcher import Searcher
from memwell_daemon.sessions import instructions, situation
from memwell_daemon.sessions.instructions import Instruction
from memwell_daemon.sessions.roster import Roster
from memwell_daemon.sessions.sessions import Session
from memwell_daemon.sessions.situation import GOAL_TOKENS, Situation, Work
from memwell_daemon.store import filters, revisions
from memwell_daemon.store.database import Db
from memwell_daemon.store.filters import Filter
from memwell_daemon.text import budget
from memwell_daemon.text.times import from_ms, now_ms

NEVER_OFFERED = ("turn", "chunk", "credential")
PER_SECTION = 12
MAX_PINS = 100
TOKENS_FOR_EACH = 75  # of the budget, for each memory that a section offers
LEAST_FOR_OUTLINE = 600  # in a smaller budget, memories need all the room
INSTRUCTIONS_NOTE = "the user's standing instructions"
INSTRUCTIONS_SHARE = 0.4  # of the budget, at most
CHECKPOINT_SHARE = 0.6  # of what is left, at most
PREVIEW_TOKENS = 80
TERSE_TOKENS = 13
_LEFT_OUT = "Left out: {} or more. `search` finds them."
_REASON = re.compile(r",? (?:because|so that) .*|, since .*")
_LEAD = re.compile(r"^(?:TODO:|FIXME:|Bug:|(?:We|I)(?: have)?(?: decided to)?|The user|The|An?) ")
_FILLER = re.compile(r"(?<= )(?:the|an?|our|(?:is|are)(?= \w+ed )) (?=\S)")


class Options(msgspec.Struct, frozen=True, kw_only=True):
    scope: Scope
    caller: Caller
    session: Session | None
    tokens: int
    task: str = ""
    is_compact: bool = False
    explains: bool = False
    notices: Sequence[str] = ()  # lines to open with


class _Section(NamedTuple):
    heading: str
    why: str
    seqs: list[int]
    pace: int = 1  # how many of its memories it may add each time that the sections take turns
    is_ordered: bool = False  # or else the weightiest go first


def compose(db: Db, searcher: Searcher, roster: Roster, options: Options) -> str:
    """Writes the brief, and notes that the session has been shown its memories."""
    scope, session, place = options.scope, options.session, options.caller.place
    page = _Page(options)
    if session:
        page.add(f"Your session: {session.id}")
    for line in options.notices:
        page.add(line)
    page.add_instructions(instructions.of(db, scope.projects))
    branch = (session and session.branch) or (place and place.branch) or None
    page.add_situation(situation.of(db, roster, scope.own, session, branch))
    if options.tokens >= LEAST_FOR_OUTLINE and not options.is_compact:
        for line in outline.lines(db, scope.own):
            page.add(line, "named most often")
    page.add_memories(*_select(db, searcher, options))
    if session:
        roster.attention.show(db, session.id, {hit.id: hit.revision for hit in page.shown})
    return page.text


def room_in(project: str, tokens: int) -> int:
    """Gives the tokens that a budget leaves inside the fence."""
    return tokens - budget.tokens(budget.fence("", project))


def _select(db: Db, searcher: Searcher, options: Options) -> tuple[list[_Section], list[list[Hit]]]:
    """The sections, and the memories of each. One that fits several belongs to the first."""
    wanted = Filter(projects=options.scope.projects, now=now_ms(), not_kinds=NEVER_OFFERED)
    for_task: list[Result] = []
    if options.task.strip():
        request = Request(
            query=options.task, wanted=wanted, caller=options.caller, limit=PER_SECTION
        )
        for_task = pipeline.search(db, searcher, request).results
    known = {result.revision.seq: result for result in for_task}
    sections = _sections(db, wanted, list(known), options.tokens)
    loaded = revisions.by_seq(db, {seq for s in sections for seq in s.seqs} - known.keys())
    for result in pipeline.describe(db, searcher, options.caller, loaded, wanted):
        known[result.revision.seq] = result

    offered: list[tuple[int, Result]] = []
    for index, section in enumerate(sections):
        own = [known.pop(seq) for seq in section.seqs if seq in known]
        own = [r for r in own if (end := r.revision.fields.valid_to) is None or end > wanted.now]
        if not section.is_ordered:
            own.sort(
                key=lambda r: (r.revision.fields.origin != "user", -r.revision.fields.importance)
            )
        for result in own:
            _offer(offered, index, result)
    return sections, [[r.hit for at, r in offered if at == index] for index in range(len(sections))]


def _offer(offered: list[tuple[int, Result]], section: int, result: Result) -> None:
    """It goes last in its section, or else just ahead of a memory that it overrules."""
    for place, (rivals_section, other) in enumerate(offered if result.hit.contradicts else ()):
        if ranking.overrules(result, other):
            offered.insert(place, (rivals_section, result))
            return
    offered.append((section, result))


def _sections(db: Db, wanted: Filter, for_task: Sequence[int], tokens: int) -> list[_Section]:
    def latest(limit: int = PER_SECTION, **narrowing: Any) -> list[int]:
        return filters.listed(db, msgspec.structs.replace(wanted, **narrowing), "recent", limit)

    def of_kinds(*kinds: str) -> list[int]:
        return latest(max(PER_SECTION, tokens // TOKENS_FOR_EACH), kinds=kinds)

    every_kind = [
        kind for kind in filters.kinds_in(db, wanted.projects) if kind not in NEVER_OFFERED
    ]
    recent = latest(kinds=every_kind) if every_kind else []
    return [
        _Section("Pinned", "pinned", latest(MAX_PINS, pinned=True), MAX_PINS),
        _Section("For this task", "matches the task", list(for_task), 5, True),
        _Section("Preferences", "a preference", of_kinds("preference"), 2),
        _Section("Decisions", "a decision in force", of_kinds("decision", "architecture")),
        _Section("Open bugs and todos", "not yet marked done", of_kinds(*TO_BE_DONE)),
        _Section("Recent changes", "written lately", recent, 1, True),
    ]


class _Page:
    """Takes lines for as long as the budget has room for them."""

    def __init__(self, options: Options) -> None:
        self.shown: list[Hit] = []
        self._project = options.scope.name
        self._is_compact = options.is_compact
        self._explains = options.explains
        self.room = room_in(self._project, options.tokens)
        self._instructions: list[str] = []
        self._lines: list[str] = []

    @property
    def text(self) -> str:
        fences = [(self._instructions, INSTRUCTIONS_NOTE), (self._lines, budget.DATA_NOTE)]
        return "\n".join(
            budget.fence("\n".join(lines), self._project, note) for lines, note in fences if lines
        )

    def add(self, line: str, why: str = "") -> bool:
        line = budget.one_line(line) + self._because(why)
        if fits := self._take(line):
            self._lines.append(line)
        return fits

    def add_instructions(self, given: Sequence[Instruction]) -> None:
        """Adds each instruction whole or not at all: half of one may say the opposite."""
        room, fence = self.room, budget.fence("", self._project, INSTRUCTIONS_NOTE)
        spared = int(room * (1 - INSTRUCTIONS_SHARE)) if given else 0
        self.room -= spared + budget.tokens(fence) + 1
        for instruction in given:
            line = f"- {instruction.text}{self._because(f'set for {instruction.project}')}"
            self._instructions += [line] if self._take(line) else []
        self.room = self.room + spared if self._instructions else room
        if missing := len(given) - len(self._instructions):
            self.add(f"Standing instructions left out: {missing}. A larger budget shows them.")

    def add_situation(self, current: Situation) -> None:
        if checkpoint := current.checkpoint:
            heading = _checkpoint_heading(checkpoint, current.checkpointer) + ":"
            room = int(self.room * CHECKPOINT_SHARE) - budget.line_cost(heading)
            progress = checkpoint.progress
            if self._is_compact:
                progress = msgspec.structs.replace(progress, summary="")
            if progress.task == progress.next_action:
                progress = msgspec.structs.replace(progress, task="")
            lines = situation.progress_lines(progress, room)
            if lines and self.add(heading, "the latest, this branch's first"):
                for line in lines:
                    self.add(line)
        for line, why in _others(current, self._is_compact):
            self.add(line, why)

    def add_memories(self, sections: Sequence[_Section], listed: Sequence[Sequence[Hit]]) -> None:
        if not (total := sum(map(len, listed))):
            self.add("No memories yet.")
        self.room -= (reserve := budget.line_cost(_LEFT_OUT.format(total)))
        chosen: list[list[str]] = [[] for _ in sections]
        for index, hit in _in_turns(sections, listed):
            item = self._item(hit) + self._because(sections[index].why)
            lead = "" if chosen[index] else f"{sections[index].heading}:\n"
            if self._take(lead + item + (";" if self._is_compact else "")):
                chosen[index].append(item)
                self.shown.append(hit)
        for section, items in zip(sections, chosen, strict=True):
            if items and self._is_compact:
                self._lines.append(f"{section.heading}: {'; '.join(items)}")
            elif items:
                self._lines += [f"{section.heading}:", *items]
        self.room += reserve
        if total > len(self.shown):
            self.add(_LEFT_OUT.format(total - len(self.shown)))

    def _item(self, hit: Hit) -> str:
        if not self._is_compact:
            cut = budget.preview(hit.text, PREVIEW_TOKENS)
            return hits.line(msgspec.structs.replace(hit, text=cut), self._project)
        marks = ["disputed"] * bool(hit.contradicts) + ["stale"] * hit.stale + hit.review
        whole = f"{hit.title}: {hit.text}" if hit.title else hit.text
        text = _terse(whole, PREVIEW_TOKENS // 2 if hit.pinned else TERSE_TOKENS)
        return text + (f" [{', '.join(marks)}]" if marks else "")

    def _because(self, why: str) -> str:
        return f" (why: {why})" if why and self._explains else ""

    def _take(self, line: str) -> bool:
        if fits := (cost := budget.line_cost(line)) <= self.room:
            self.room -= cost
        return fits


def _in_turns(
    sections: Sequence[_Section], listed: Sequence[Sequence[Hit]]
) -> Iterator[tuple[int, Hit]]:
    """So that a long section cannot crowd out the others."""
    for turn in count():
        taken = [
            (index, hit)
            for index, section in enumerate(sections)
            for hit in listed[index][turn * section.pace : (turn + 1) * section.pace]
        ]
        if not taken:
            return
        yield from taken


def _checkpoint_heading(checkpoint: Checkpoint, session: Session | None) -> str:
    labels = [_moment(checkpoint.saved_at), *_on(checkpoint.branch)]
    labels += ["then interrupted"] if session and session.state == "interrupted" else []
    return budget.one_line(f"Checkpoint by {checkpoint.agent} ({', '.join(labels)})")


def _others(current: Situation, is_compact: bool) -> list[tuple[str, str]]:
    """A line for each other session that matters, and why it does."""

    def told(lead: str, work: Work) -> str:
        session, goal = work.session, budget.preview(work.goal, GOAL_TOKENS)
        if is_compact:
            return f"{lead}: {session.agent}" + (goal and f": {_terse(work.goal, 12)}")
        when = _moment(session.ended_at or session.started_at)
        labels = [f"session {session.id}", *_on(session.branch)]
        labels.append(f"last active {when}" if session.ended_at else f"since {when}")
        line = f"{lead}: {session.agent} ({', '.join(labels)})"
        if session.ended_at and current.checkpointer == session:
            return line  # its checkpoint says the rest
        line += goal and f". Goal: {goal.rstrip('.')}"
        if session.ended_at and work.next_action:
            line += f". Next action: {budget.preview(work.next_action, GOAL_TOKENS)}"
        return line

    lines = [
        *((told("Session interrupted", w), "its agent is gone") for w in current.interrupted),
        *((told("Also at work", w), "its agent is still there") for w in current.at_work),
    ]
    if later := current.later:
        goal = budget.preview(later.progress.goal or later.progress.next_action, GOAL_TOKENS)
        lines.append((f"{_checkpoint_heading(later, None)}: {goal}", "a later one"))
    if left := current.unfinished:
        goal, step = left.progress.goal, left.progress.next_action
        text = budget.preview(". Next action: ".join(filter(None, [goal, step])), 2 * GOAL_TOKENS)
        lines.append((f"Left unfinished by {left.agent} (session {left.session}): {text}", "open"))
    return lines


def _on(branch: str | None) -> list[str]:
    return [f"branch {branch}"] if branch else []


def _terse(text: str, tokens: int) -> str:
    """The claim without its reason and its small words."""
    claim = _REASON.sub("", budget.one_line(text[: tokens * 20]))
    claim = _FILLER.sub("", _LEAD.sub("", claim)).rstrip(".")
    length = budget.fitting_length(claim, tokens)
    if length == len(claim):
        return claim
    clause_end = max(claim.rfind(mark, length * 2 // 3, length + 2) for mark in (", ", "; ", ". "))
    word_end = max(claim.rfind(" ", 0, length + 1), length // 2)
    return claim[: clause_end if clause_end > 0 else word_end] + "…"


def _moment(ms: int) -> str:
    return f"{from_ms(ms):%Y-%m-%d %H:%M}"
