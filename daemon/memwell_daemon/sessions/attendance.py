"""A caller's place in a session for the length of one call, and the news that it is owed."""

from collections.abc import Callable
from itertools import accumulate
from typing import TypeVar

from memwell_daemon.core.caller import Caller
from memwell_daemon.core.records import Notice
from memwell_daemon.memories.second_look import SecondLook
from memwell_daemon.projects.permits import Permits
from memwell_daemon.sessions.roster import Roster
from memwell_daemon.sessions.sessions import Session
from memwell_daemon.store import changes
from memwell_daemon.store.database import Db
from memwell_daemon.text import budget
from memwell_daemon.text.content import as_json

T = TypeVar("T")


class Attendance:
    def __init__(
        self, roster: Roster, second_look: SecondLook, caller: Caller, as_json: bool
    ) -> None:
        self.session: Session | None = None
        self.has_looked = False
        self.has_news = False  # whether the reply has been given what there is to tell
        self._roster, self._second_look = roster, second_look
        self._caller, self._as_json = caller, as_json
        self._changed: list[str] = []  # by this call, and so no news to it

    def look(self, db: Db) -> None:
        """Finds the caller's own session, if it may write there."""
        session, self.has_looked = self._roster.find(db, self._caller), True
        if session and self._permits(db).allows(session.project, "write"):
            self.session = session

    def join(self, db: Db, session: Session) -> None:
        """Goes on in a session that the caller has named."""
        own, self.session, self.has_looked = self.session, session, True
        if (not own or own.id != session.id) and not self._caller.identity.reads_everything:
            readable = [project.seq for project in self._permits(db).select()]
            self._roster.attention.keep_to(db, session.id, readable)

    def open(self, db: Db, project: int, session: Session | None) -> Session:
        """Resumes that session, or the caller's own in the project, or else begins one."""
        self.session = self._roster.open(db, self._caller, project, session)
        return self.session

    def leave(self) -> None:
        """Goes on without a session, so that the reply carries no news."""
        self.session = None

    def noting_changes(self, db: Db, write: Callable[[Db], T]) -> T:
        """Runs a write, and keeps what it changes out of this session's news."""
        if not self.session:
            return write(db)
        before = changes.last_seq(db)
        answer = write(db)
        self._changed += changes.subjects_since(db, before)
        return answer

    def take_news(self, db: Db, tokens: int | None) -> list[Notice]:
        """Takes what the caller has yet to be told. What does not fit waits for its next reply."""
        self.has_news, news = True, self.take_conflicts(tokens)
        if session := self.session:
            attention, own = self._roster.attention, dict.fromkeys(self._changed)
            changed = attention.news(db, session.id, own, self._permits(db).hides)
            count = self._fitting([*news, *changed], tokens) - len(news)
            news += changed[:count]
            for notice in changed[count:]:
                attention.tell(db, session.id, notice)
        return news

    def take_conflicts(self, tokens: int | None) -> list[Notice]:
        """Takes the conflicts that the vectors have found in the caller's writes."""
        client = self._caller.client
        return self._second_look.take_notices(client, lambda found: self._fitting(found, tokens))

    def _permits(self, db: Db) -> Permits:
        return Permits(db, self._caller.identity)

    def _fitting(self, notices: list[Notice], tokens: int | None) -> int:
        texts = (as_json(n) if self._as_json else f"! {n.message}" for n in notices)
        costs = accumulate(budget.tokens(text) + 1 for text in texts)
        return sum(tokens is None or cost <= tokens for cost in costs)
