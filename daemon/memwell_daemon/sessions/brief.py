"""The brief: what an agent should know before it starts, the most needed first, within a budget."""

import math
from collections.abc import Collection, Sequence
from typing import Any

import msgspec

from memwell_daemon.core.caller import Caller
from memwell_daemon.core.records import CONVERSATION, TO_BE_DONE
from memwell_daemon.graph import outline
from memwell_daemon.ledger.events import Checkpoint
from memwell_daemon.projects import projects, relatives
from memwell_daemon.projects.scope import Scope
from memwell_daemon.search import essentials, pipeline, ranking
from memwell_daemon.search.hits import Hit
from memwell_daemon.search.pipeline import Request
from memwell_daemon.search.ranking import Result
from memwell_daemon.search.searcher import Searcher
from memwell_daemon.sessions import instructions, situation
from memwell_daemon.sessions.instructions import Instruction
from memwell_daemon.sessions.listing import Listing, Section, terse
from memwell_daemon.sessions.roster import Roster
from memwell_daemon.sessions.sessions import Session
from memwell_daemon.sessions.situation import GOAL_TOKENS, Situation, Work
from memwell_daemon.store import filters, note_files, revisions
from memwell_daemon.store.database import Db
from memwell_daemon.store.filters import Filter
from memwell_daemon.text import budget
from memwell_daemon.text.essentials import Topic
from memwell_daemon.text.times import from_ms, now_ms

NEVER_OFFERED = (*CONVERSATION, "chunk", "credential")
PER_SECTION = 12
MAX_PINS = 100
TOKENS_FOR_EACH = 75  # of the budget, for each memory that a section offers
LEAST_FOR_OUTLINE = 600  # in a smaller budget, memories need all the room
INSTRUCTIONS_NOTE = "the user's standing instructions"
INSTRUCTIONS_SHARE = 0.4  # of the budget, at most
CHECKPOINT_SHARE = 0.6  # of what is left, at most
ENOUGH_ESSENTIALS = 12  # with fewer, the notes that may be such make up the number
# Each topic's heading, its reason, and the budget for each note that it takes in a turn.
_ESSENTIALS: dict[Topic, tuple[str, str, int]] = {
    "purpose": ("Purpose", "says what the project is for", 750),
    "commands": ("Build and test", "says how to build, run or test it", 500),
    "rules": ("Hard rules", "worded as a hard rule", 190),
}
NO_ID_YET = "?" * 13  # of a session that has not begun; no real id costs more tokens
_SESSION = "Your session: {}"
_LEFT_OUT = "Left out: {} or more. `search` finds them."


class Options(msgspec.Struct, frozen=True, kw_only=True):
    scope: Scope
    caller: Caller
    session: Session | None
    tokens: int
    task: str = ""
    is_compact: bool = False
    explains: bool = False
    notices: Sequence[str] = ()  # lines to open with
    held: Collection[str] = ()  # the memories that the agent's context holds already


def compose(db: Db, searcher: Searcher, roster: Roster, options: Options) -> str:
    """Writes the brief, and notes that the session has been shown its memories."""
    scope, session, place = options.scope, options.session, options.caller.place
    page = _Page(options)
    if session:
        page.add_session(session.id)
    for line in options.notices:
        page.add(line)
    page.add_instructions(instructions.of(db, scope.projects))
    if waiting := len(instructions.waiting(db, scope.projects)):
        page.add(
            f"Teammates' standing instructions that await the user's approval: {waiting}. "
            "`memctl instructions` shows them."
        )
    branch = (session and session.branch) or (place and place.branch) or None
    if len(scope.own) == 1 and (about := projects.by_seq(db, scope.own[0]).description):
        page.add(f"About: {budget.preview(about, GOAL_TOKENS)}", "the project's description")
    for notice in relatives.nested(db, options.caller, scope.own):
        page.add(notice.message)
    page.mark_opening()
    page.add_situation(situation.of(db, roster, scope.own, session, branch))
    if options.tokens >= LEAST_FOR_OUTLINE and not options.is_compact:
        for line in outline.lines(db, scope.own):
            page.add(line, "named most often")
    shown = page.add_memories(*_select(db, searcher, options))
    if session and session.id != NO_ID_YET:
        roster.attention.show(db, session.id, {hit.id: hit.revision for hit in shown})
    return page.text


def room_in(project: str, tokens: int) -> int:
    """Gives the tokens that a budget leaves inside the fence."""
    return tokens - budget.tokens(budget.fence("", project))


def _select(
    db: Db, searcher: Searcher, options: Options
) -> tuple[list[Section], list[list[Result]]]:
    """The sections, and the memories of each. One that fits several belongs to the first."""
    agent = options.session.agent if options.session else options.caller.author
    wanted = Filter(
        projects=options.scope.projects,
        now=now_ms(),
        not_kinds=NEVER_OFFERED,
        audience=note_files.audience(agent, options.caller.place),
    )
    for_task: list[Result] = []
    if options.task.strip():
        request = Request(
            query=options.task, wanted=wanted, caller=options.caller, limit=PER_SECTION
        )
        for_task = pipeline.search(db, searcher, request).results
    known = {result.revision.seq: result for result in for_task}
    sections = _sections(db, wanted, list(known), options.tokens)
    loaded = revisions.by_seq(db, {seq for s in sections for seq in s.seqs} - known.keys())
    described = pipeline.describe(db, searcher, options.caller, loaded, wanted)
    pipeline.attach_later(db, searcher, options.caller, described, wanted)
    known |= {result.revision.seq: result for result in described}

    offered: list[tuple[int, Result]] = []
    for index, section in enumerate(sections):
        own = [known.pop(seq) for seq in section.seqs if seq in known]
        own = [r for r in own if (end := r.revision.fields.valid_to) is None or end > wanted.now]
        if not section.is_ordered:
            own.sort(key=lambda r: (not r.revision.is_users_word, -r.revision.fields.importance))
        for result in own:
            _offer(offered, index, result)
    return sections, [[r for at, r in offered if at == index] for index in range(len(sections))]


def _offer(offered: list[tuple[int, Result]], section: int, result: Result) -> None:
    """It goes last in its section, or else just ahead of a memory that it overrules."""
    for place, (rivals_section, other) in enumerate(offered if result.hit.contradicts else ()):
        if ranking.overrules(result, other):
            offered.insert(place, (rivals_section, result))
            return
    offered.append((section, result))


def _sections(db: Db, wanted: Filter, for_task: Sequence[int], tokens: int) -> list[Section]:
    def latest(limit: int = PER_SECTION, **narrowing: Any) -> list[int]:
        return filters.listed(db, msgspec.structs.replace(wanted, **narrowing), "recent", limit)

    def of_kinds(*kinds: str) -> list[int]:
        return latest(most, kinds=kinds, followed=False)

    most = max(PER_SECTION, tokens // TOKENS_FOR_EACH)
    every_kind = [
        kind for kind in filters.kinds_in(db, wanted.projects) if kind not in NEVER_OFFERED
    ]
    recent = latest(kinds=every_kind, followed=False) if every_kind else []
    # Apart, or one long file would crowd out all that the user and the agents have stored.
    in_files = latest(most, kinds=every_kind, followed=True) if every_kind else []
    by_topic, possible = essentials.of(db, wanted)
    possible = possible[: max(ENOUGH_ESSENTIALS - sum(map(len, by_topic.values())), 0)]
    return [
        Section("Pinned", "pinned", latest(MAX_PINS, pinned=True), MAX_PINS, is_needed=True),
        Section("For this task", "matches the task", list(for_task), 5, True),
        *(
            Section(
                heading,
                why,
                by_topic[topic],
                math.ceil(tokens / each),
                is_ordered=True,
                opens=True,
                is_needed=True,
            )
            for topic, (heading, why, each) in _ESSENTIALS.items()
        ),
        Section("Preferences", "a preference", of_kinds("preference"), 2),
        Section("Decisions", "a decision in force", of_kinds("decision", "architecture")),
        Section("Open bugs and todos", "not yet marked done", of_kinds(*TO_BE_DONE)),
        Section("From rule and note files", "in a file that you do not load", in_files, 2),
        Section("Recent changes", "written lately", recent, 1, True),
        Section("Background", "may be essential, or was written first", possible, 3, True),
    ]


class _Page:
    """Takes lines for as long as the budget has room for them."""

    def __init__(self, options: Options) -> None:
        self._project = options.scope.name
        self._is_compact = options.is_compact
        self._explains = options.explains
        self._held = set(options.held)
        self.room = room_in(self._project, options.tokens)
        self._instructions: list[str] = []
        self._lines: list[str] = []
        self._opening = 0  # the line before which the essentials go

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

    def add_session(self, id: str) -> None:
        """Takes the same room for every id, so that no id changes what else the brief holds."""
        if self._take(_SESSION.format(NO_ID_YET)):
            self._lines.append(_SESSION.format(id))

    def mark_opening(self) -> None:
        """Marks where the essentials will stand, though they take their room later."""
        self._opening = len(self._lines)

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

    def add_memories(
        self, sections: Sequence[Section], offered: Sequence[Sequence[Result]]
    ) -> list[Hit]:
        """Fills the rest of the page with memories, and returns those that it shows."""
        if not (total := sum(map(len, offered))):
            self.add("No memories yet.")
        offered = [[r for r in own if {r.hit.id, *r.hit.later} - self._held] for own in offered]
        listing = Listing(sections, self._project, self._is_compact, self._explains)
        reserve = budget.line_cost(_LEFT_OUT.format(total))
        self.room = listing.fill(offered, self.room - reserve) + reserve
        self._lines[self._opening : self._opening] = listing.lines(opening=True)
        self._lines += listing.lines(opening=False)
        if missing := sum(r.hit.id not in listing.shown for own in offered for r in own):
            self.add(_LEFT_OUT.format(missing))
        return list(listing.shown.values())

    def _because(self, why: str) -> str:
        return f" (why: {why})" if why and self._explains else ""

    def _take(self, line: str) -> bool:
        if fits := (cost := budget.line_cost(line)) <= self.room:
            self.room -= cost
        return fits


def _checkpoint_heading(checkpoint: Checkpoint, session: Session | None) -> str:
    labels = [_moment(checkpoint.saved_at), *_on(checkpoint.branch)]
    labels += ["then interrupted"] if session and session.state == "interrupted" else []
    return budget.one_line(f"Checkpoint by {checkpoint.agent} ({', '.join(labels)})")


def _others(current: Situation, is_compact: bool) -> list[tuple[str, str]]:
    """A line for each other session that matters, and why it does."""

    def told(lead: str, work: Work) -> str:
        session, goal = work.session, budget.preview(work.goal, GOAL_TOKENS)
        if is_compact:
            return f"{lead}: {session.agent}" + (goal and f": {terse(work.goal, 12)}")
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


def _moment(ms: int) -> str:
    return f"{from_ms(ms):%Y-%m-%d %H:%M}"
