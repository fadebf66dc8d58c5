"""What each open session has been shown, and what has become of that since."""

import re
import threading
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping

import msgspec

from memwell_daemon.core.records import Notice
from memwell_daemon.sessions import injections
from memwell_daemon.sessions.injections import Context, Injection, Moment
from memwell_daemon.store import changes, redirects
from memwell_daemon.store.database import EACH, Db, each
from memwell_daemon.text.times import now_ms

MAX_SHOWN = 2000  # for each session; the earliest give way
MAX_NAMED = 5
TASK_PROMPTS = 2


class _Seen(msgspec.Struct):
    numbers: dict[str, int]  # the revision of each memory
    checked_to: int = 0  # the seq of the last change that has been looked at
    notices: list[Notice] = []
    met: set[str] = set()  # the files and errors that its hook has asked about
    prompts: list[set[int]] = []  # the hashes of its latest prompts' words


class Attention:
    """Follows what sessions have been shown. It saves in batches, so reading writes nothing."""

    def __init__(self) -> None:
        self._seen: dict[str, _Seen] = {}
        self._unsaved: defaultdict[str, set[str]] = defaultdict(set)
        self._injections: list[Injection] = []  # not yet saved
        self._saving: list[Injection] = []  # the last batch, which a reader's snapshot may lack
        self._lock = threading.RLock()

    @property
    def has_unsaved(self) -> bool:
        return bool(self._unsaved or self._injections)

    def shown(self, db: Db, session: str) -> set[str]:
        with self._lock:
            return set(self._of(db, session).numbers)

    def show(self, db: Db, session: str, numbers: Mapping[str, int]) -> None:
        """Notes that a session has seen these memories. `numbers` gives each one's revision."""
        with self._lock:
            self._show(session, self._of(db, session).numbers, numbers)

    def show_after_news(self, session: str, numbers: Mapping[str, int]) -> None:
        """Does as `show` without the database, since `news` has just loaded the session."""
        with self._lock:
            if seen := self._seen.get(session):
                self._show(session, seen.numbers, numbers)

    def reset(self, db: Db, session: str) -> None:
        """Forgets all that a session has seen, for when its agent's context is compacted."""
        with self._lock:
            known = self._of(db, session).numbers
            self._unsaved[session].update(known)
            known.clear()
            self._of(db, session).met.clear()

    def resume(self, db: Db, session: str, earlier: str) -> None:
        """Lets a session know what hooks have put into an earlier one's context, or its own."""
        self.save(db)
        self.show(db, session, injections.in_context(db, earlier) | self.context(db, session).shown)

    def context(self, db: Db, session: str) -> Context:
        """Gives what the session has in its context. Its `shown` is a copy."""
        with self._lock:
            seen = self._of(db, session)
            return Context(dict(seen.numbers), seen.met)

    def note_prompt(self, db: Db, session: str, words: set[int]) -> None:
        with self._lock:
            seen = self._of(db, session)
            seen.prompts = [*seen.prompts, *filter(None, [words])][-TASK_PROMPTS:]

    def task(self, db: Db, session: str) -> set[int]:
        """Gives the words of the session's latest prompts, which say what it is working on."""
        with self._lock:
            return {word for words in self._of(db, session).prompts for word in words}

    def note_injection(self, injection: Injection) -> None:
        with self._lock:
            self._injections.append(injection)

    def note_text(self, db: Db, session: str, moment: Moment, text: str, is_subagent: bool) -> None:
        """Records a text as an injection of the shown memories whose ids it holds."""
        with self._lock:
            shown = self._of(db, session).numbers
            numbers = {word: shown[word] for word in re.findall(r"\w+", text) if word in shown}
            self._injections.append(Injection(session, now_ms(), moment, is_subagent, numbers))

    def injected(
        self, db: Db, sessions: Collection[str], moments: Collection[Moment], most: int
    ) -> list[Injection]:
        """Lists the latest injections into these sessions, saved or not, the earliest first."""
        with self._lock:
            held = [each for each in self._saving + self._injections if each.session in sessions]
        saved = injections.latest(db, sessions, moments, most)
        others = [each for each in held if each.moment in moments and each not in saved]
        return sorted([*saved, *others], key=lambda injection: injection.at)[-most:]

    def keep_to(self, db: Db, session: str, projects: Collection[int]) -> None:
        """Forgets what it was shown elsewhere. Once that is erased, nothing says where it was."""
        query = f"""SELECT value FROM json_each(?) WHERE NOT EXISTS
            (SELECT 1 FROM revisions WHERE memory = value AND +project IN {EACH})"""
        with self._lock:
            known = self._of(db, session).numbers
            for (memory,) in db.execute(query, (each(known), each(projects))).fetchall():
                self._unsaved[session].add(str(memory))
                del known[str(memory)]

    def tell(self, db: Db, session: str, notice: Notice) -> None:
        """Queues a notice for the session's next reply."""
        with self._lock:
            notices = self._of(db, session).notices
            notices[:] = [*notices, notice][-MAX_NAMED:]

    def news(
        self, db: Db, session: str, own: Collection[str], is_hidden: Callable[[str], bool]
    ) -> list[Notice]:
        """Gives, once, what has changed since the session saw it, but for its `own` changes.

        A caller may have resumed the session of one that could read more than itself.
        """
        with self._lock:
            seen = self._of(db, session)
            told, ids = [], []
            for memory in dict.fromkeys([*_changed_lately(db, seen), *list(own)[-MAX_SHOWN:]]):
                number, fate = _fate(db, memory)
                is_news = not number or number > seen.numbers.get(memory, number)
                if is_news and memory not in own and not is_hidden(memory):
                    told.append(f"{memory} was {fate}")
                    ids.append(memory)
                if number:
                    self.show(db, session, {memory: max(number, seen.numbers.get(memory, 0))})
                elif seen.numbers.pop(memory, None):
                    self._unsaved[session].add(memory)
            notices = [left for left in seen.notices if not any(map(is_hidden, left.ids))]
            seen.notices = []
        if told:
            more = f"; and {len(told) - MAX_NAMED} more" if len(told) > MAX_NAMED else ""
            message = f"Since you saw it: {'; '.join(told[:MAX_NAMED])}{more}."
            notices.append(Notice("changed", message, ids[:MAX_NAMED]))
        return notices

    def save(self, db: Db) -> None:
        with self._lock:
            unsaved, self._unsaved = self._unsaved, defaultdict(set)
            injected, self._injections = self._injections, []
            self._saving = injected or self._saving
            rows = [
                (session, memory, self._seen[session].numbers.get(memory))
                for session, memories in unsaved.items()
                for memory in memories
            ]
        injections.save(db, injected)
        db.executemany(
            "DELETE FROM shown WHERE session = ? AND memory = ?", [row[:2] for row in rows]
        )
        db.executemany(
            "INSERT INTO shown SELECT ?1, ?2, ?3 FROM sessions WHERE id = ?1 AND state = 'open'",
            [row for row in rows if row[2]],
        )

    def drop(self, db: Db, session: str) -> None:
        with self._lock:
            self._seen.pop(session, None)
            self._unsaved.pop(session, None)
        db.execute("DELETE FROM shown WHERE session = ?", (session,))

    def _show(self, session: str, known: dict[str, int], numbers: Mapping[str, int]) -> None:
        for memory, number in numbers.items():
            if known.pop(memory, None) != number:
                self._unsaved[session].add(memory)
            known[memory] = number
        for memory in list(known)[:-MAX_SHOWN]:
            self._unsaved[session].add(memory)
            del known[memory]

    def _of(self, db: Db, session: str) -> _Seen:
        if session not in self._seen:
            query = "SELECT memory, number FROM shown WHERE session = ?"
            self._seen[session] = _Seen(dict(db.execute(query, (session,))))
        return self._seen[session]


def _changed_lately(db: Db, seen: _Seen) -> list[str]:
    last = changes.last_seq(db)
    since, seen.checked_to = seen.checked_to, max(last, seen.checked_to)
    if last - since <= len(seen.numbers):
        return [memory for memory in changes.subjects_since(db, since) if memory in seen.numbers]
    query = """SELECT value FROM json_each(?)
        WHERE EXISTS (SELECT 1 FROM changes WHERE subject = value AND seq > ?)"""
    return [memory for (memory,) in db.execute(query, (each(seen.numbers), since))]


def _fate(db: Db, memory: str) -> tuple[int, str]:
    """Its current revision, or 0 if it is active no longer, and what last happened to it."""
    row = db.execute(
        """SELECT number, state, superseded_by, seq FROM revisions
        WHERE memory = ? ORDER BY number DESC LIMIT 1""",
        (memory,),
    ).fetchone()
    match row:
        case (int(number), "active", _, int(seq)):
            return number, f"revised by {changes.select(db, 'seq = ?', seq)[0].doer}"
        case (_, "superseded", str(successor), _):
            return 0, f"superseded by {successor}{_ended_by(db, memory)}"
        case (_, state, _, _):
            kept = redirects.canonical(db, memory)
            fate = str(state) if kept == memory else f"merged into {kept}"
            return 0, fate + _ended_by(db, memory)
    return 0, f"erased{_ended_by(db, memory)}"


def _ended_by(db: Db, memory: str) -> str:
    """Names the teammate who took a memory out of search, if one did."""
    where = "subject = ? AND action NOT IN ('revise', 'use') ORDER BY clock DESC LIMIT 1"
    last = next(iter(changes.select(db, where, memory)), None)
    is_theirs = last and last.teammate and last.action != "restore"
    return f" (by teammate {last.teammate})" if last and is_theirs else ""
