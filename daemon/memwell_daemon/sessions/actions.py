"""What a hook recalls in the middle of an agent's work: at a file, a failure or a subagent."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec

from memwell_daemon.core.caller import Caller
from memwell_daemon.core.records import EXCHANGE, Revision
from memwell_daemon.projects.scope import Scope
from memwell_daemon.search import essentials, hits, pipeline, sequels
from memwell_daemon.search.searcher import Searcher
from memwell_daemon.sessions import brief, file_notes, instructions
from memwell_daemon.sessions.injections import Injection, Moment
from memwell_daemon.sessions.roster import Roster
from memwell_daemon.sessions.sessions import Session
from memwell_daemon.store import note_files
from memwell_daemon.store.database import Db
from memwell_daemon.store.filters import Filter
from memwell_daemon.text import budget, failures
from memwell_daemon.text.redaction import redact
from memwell_daemon.text.times import from_ms, now_ms

TOKENS = 150
MOST_FILES = 8  # of one action
NOTE_TOKENS = 70
ASKED_TOKENS = ERROR_TOKENS = 16
_RULES = "/rules"  # among what a context has met, where no file's path begins with a slash


class Line(NamedTuple):
    text: str
    numbers: dict[str, int]


class Recaller:
    """Recalls for one event. Each method gives a text to inject, or '' for silence."""

    def __init__(
        self,
        db: Db,
        searcher: Searcher,
        roster: Roster,
        caller: Caller,
        scope: Scope,
        session: Session,
        subagent: str,
    ) -> None:
        self._db, self._searcher, self._attention = db, searcher, roster.attention
        self._caller, self._scope, self._session = caller, scope, session
        self._is_subagent = bool(subagent)
        self._remedies = roster.remedies
        audience = note_files.audience(session.agent, caller.place)
        self._every_kind = Filter(projects=scope.projects, now=now_ms(), audience=audience)
        self._wanted = msgspec.structs.replace(self._every_kind, not_kinds=brief.NEVER_OFFERED)
        self._context = (
            roster.subagents.context(session.id, subagent)
            if subagent
            else roster.attention.context(db, session.id)
        )

    def rules(self) -> str:
        """Gives the standing instructions and the hard rules, each whole or not at all."""
        if not self._first_met([_RULES]):
            return ""
        given = instructions.of(self._db, self._scope.projects)
        standing = [Line(f"- {budget.one_line(each.text)}", {each.id: 0}) for each in given]
        rules = self._notes(essentials.hard_rules(self._db, self._wanted), TOKENS, is_bare=True)
        return self._inject("rules", rules, standing)

    def remedy(self, command: str, error: str) -> str:
        """Gives what last fixed this failure."""
        if not (found := self._remedies.find(self._db, self._every_kind, command, error)):
            return ""
        revision, fix = found
        if not self._first_met([f"/error/{failures.gist(fix.error)}"]):
            return ""
        failed = budget.opening(failures.message(fix.error), ERROR_TOKENS)
        lead = f"{_label(revision, 'fix')} This failed before ({failed}). What worked:"
        room = brief.room_in(self._scope.name, TOKENS) - budget.line_cost(lead) - 2
        text = f"{lead} {budget.opening(fix.remedy, room)}"
        return self._inject("failure", [Line(text, {revision.memory: revision.number})])

    def notes(self, paths: Sequence[str]) -> str:
        """Gives the notes and rulings on those files that are new to the context."""
        lines: list[Line] = []
        task = self._attention.task(self._db, self._session.id)
        for path in self._first_met(paths[:MOST_FILES]):
            notes, rulings = file_notes.about(self._db, self._every_kind, path, task, self._is_new)
            lines += self._notes(notes, NOTE_TOKENS)
            for revision, asked, said, is_users, _ in rulings:
                who = "User" if is_users else "Agent"
                lead = f"{_label(revision, EXCHANGE)} ({budget.opening(asked, ASKED_TOKENS)})"
                text = f"{lead} {who}: {budget.opening(said, NOTE_TOKENS)}"
                lines.append(Line(text, {revision.memory: revision.number}))
        return self._inject("file", lines)

    def _is_new(self, revision: Revision) -> bool:
        """What a session has stored itself is in its context already, but in no subagent's."""
        is_own = revision.fields.session == self._session.id and not self._is_subagent
        return not is_own and self._context.shown.get(revision.memory) != revision.number

    def _first_met(self, things: Iterable[str]) -> list[str]:
        new = [thing for thing in dict.fromkeys(things) if thing not in self._context.met]
        self._context.met.update(new)
        return new

    def _notes(self, found: list[Revision], tokens: int, *, is_bare: bool = False) -> list[Line]:
        """Words notes. One that a later note may have changed comes only together with that."""
        db, searcher, caller, wanted = self._db, self._searcher, self._caller, self._wanted
        results = pipeline.describe(db, searcher, caller, found, wanted)
        pipeline.attach_later(db, searcher, caller, results, wanted)
        lines = []
        for result in results:
            group = [each.hit for each in (result, *sequels.brought_by([result]))]
            if is_bare and len(group) == 1 and not hits.marks(result.hit):
                text = f"- {budget.one_line(result.hit.text)}"
            else:
                room = brief.room_in(self._scope.name, TOKENS)
                group = hits.fit(group, self._scope.name, room, tokens)
                text = "\n".join(hits.line(hit, self._scope.name) for hit in group)
            if result.hit.id in (numbers := {hit.id: hit.revision for hit in group}):
                lines.append(Line(text, numbers))
        return lines

    def _inject(self, moment: Moment, data: Sequence[Line], standing: Sequence[Line] = ()) -> str:
        """Fences the first lines that fit, and records them as shown."""
        project, room = self._scope.name, TOKENS
        numbers: dict[str, int] = {}
        fences = []
        for lines, note in ((standing, brief.INSTRUCTIONS_NOTE), (data, budget.DATA_NOTE)):
            taken: list[str] = []
            for line in lines:
                texts = [*taken, redact(line.text)[0]]
                fits = budget.tokens(budget.fence("\n".join(texts), project, note)) <= room
                if fits and not numbers.keys() & line.numbers and texts[-1] not in taken:
                    taken, numbers = texts, numbers | line.numbers
            if taken:
                fences.append(budget.fence("\n".join(taken), project, note))
                room -= budget.tokens(fences[-1]) + 1
        if not fences:
            return ""
        session, is_subagent = self._session.id, self._is_subagent
        self._context.shown.update(numbers)
        if not is_subagent:
            self._attention.show(self._db, session, numbers)
        self._attention.note_injection(Injection(session, now_ms(), moment, is_subagent, numbers))
        return "\n".join(fences)


def _label(revision: Revision, what: str) -> str:
    return f"{revision.memory} [{what}, {from_ms(revision.observed_at):%Y-%m-%d}]"
