"""Patrol's operations on another program's database. Their journal is in Memwell's home."""

import gc
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

import apsw
import msgspec

from memwell.errors import MemwellError, invalid
from memwell.paths import Home
from memwell_daemon.chat import messages
from memwell_daemon.core import arguments, settings
from memwell_daemon.core.arguments import about
from memwell_daemon.core.records import derived_id, new_id
from memwell_daemon.patrol import batches, diagnosis, journal, reports, run_snapshots, vocabulary
from memwell_daemon.patrol.arguments import Diagnose, Distil, Patrol, rules_of
from memwell_daemon.patrol.corpus import ORDINARY, Corpus
from memwell_daemon.patrol.foreign import notes
from memwell_daemon.patrol.foreign.changes import Changer
from memwell_daemon.patrol.planners import backlog, plans
from memwell_daemon.patrol.reports import Backlog, Tally, Undone
from memwell_daemon.store import foreign, migrations, snapshots
from memwell_daemon.store.database import Db
from memwell_daemon.store.foreign import Row
from memwell_daemon.store.snapshots import BUSY_TIMEOUT_MS
from memwell_daemon.text import block
from memwell_daemon.text.redaction import redact
from memwell_daemon.text.times import now_ms, parse_ms

JOURNAL_SCHEMA = Path(migrations.__file__).with_name("format1") / "11-patrol.sql"

LEAST_SHARE = 0.25  # of the query's words, by weight
SHARE_OF_BEST = 0.5
MOST_FOR_AN_ANCHOR = 60  # rows; a commoner word is no topic
PER_IMPORTANCE, SAME_GROUP, ANCHOR_LEADS = 0.02, 0.05, 0.1


class Request(msgspec.Struct):
    tool: Literal["patrol", "diagnose", "backlog", "recall", "mapping"]
    path: str
    schema: Any = None
    arguments: dict[str, Any] = {}


class Recall(msgspec.Struct, kw_only=True):
    query: str
    context: list[str] = []
    user: str | None = None
    group: str | None = None
    known_at: str | None = None
    limit: Annotated[int, about("Memories", ge=1, le=block.MOST_ENTRIES)] = block.DEFAULT_LIMIT
    max_chars: Annotated[int, about("Characters", ge=block.LEAST_CHARS, le=block.MOST_CHARS)] = (
        block.DEFAULT_CHARS
    )


class Foreign:
    def __init__(self, home: Home, request: Request) -> None:
        self._home = home
        self._settings = settings.load(home.config).patrol
        self._path, self._name = Path(request.path).resolve(), Path(request.path).name
        with foreign.reading(self._path) as db:
            self.mapping = foreign.resolve(db, request.schema)
            self._all = list(foreign.select(db, self.mapping))
            self._has_members = foreign.has_several_users(db, self.mapping)
        self._rows = notes.by_id(self._all)
        self._folder = home.patrol / "foreign" / derived_id(ascii(str(self._path)))

    def patrol(self, asked: Patrol) -> object:
        if asked.action == "runs":
            with self._journal() as log:
                return reports.of_runs(log, asked.run, asked.limit)
        if asked.action == "undo":
            with self._journal() as log, foreign.writing(self._path) as db:
                run = journal.require(log, asked.named_run()).id
                tally = Changer(db, log, self.mapping, self._rows).undo(run)
            return Undone(run, tally)
        corpus, rules = self._corpus(), asked.rules(self._settings)
        if asked.action == "themes":
            return reports.of_themes(self._name, corpus.notes)
        actions = plans.only(plans.plan(corpus, rules, asked.picks()), asked.only)
        plan = reports.of_plan(self._name, corpus.notes, actions, rules, asked.limit, asked.only)
        if asked.action == "apply":
            plan.applied, run = Tally(skipped=plan.outdated), new_id()
        if plan.applied and actions:
            with foreign.writing(self._path) as db, self._journal(to_write=True) as log:
                source = snapshots.open_to_read(self._path)
                plan.snapshot = str(run_snapshots.take(source, self._folder, run))
                plan.applied.add(Changer(db, log, self.mapping, self._rows).apply(actions, run))
            plan.run = run if plan.applied.done else None
        return plan

    def diagnose(self, asked: Diagnose) -> object:
        known = notes.evidence(self._all, self._rows, self.mapping.table)
        rules = rules_of(self._settings, asked.now)
        return diagnosis.diagnose(self._name, self._corpus(), rules, known)

    def backlog(self, asked: Distil) -> Backlog:
        if not self.mapping.messages:
            hint = 'Add "messages": [{"table", "id", "content"}] to the mapping.'
            raise invalid("schema", "maps no table of messages", hint)
        with foreign.reading(self._path) as db:
            turns = notes.turns(db, self.mapping)
        with self._journal(to_write=True) as log, log:
            if asked.action == "finish":
                batch, ids = asked.finished()
                batches.finish(log, batch, {id: self._written_at(id) for id in ids}, now_ms())
            done = batches.finished_turns(log)
            left = [turn for turn in turns if turn.id not in done]
            answer = Backlog(self._name, "finished", batches.FINISHED, len(left))
            if asked.action == "status":
                first, now = left[: backlog.MOST_TURNS + 1], now_ms()
                answer = batches.status(log, "", self._name, first, len(left), now, asked.force)
        return answer

    def recall(self, asked: Recall) -> object:
        with self._journal() as log:
            condensed = journal.entries(log, "verb = 'condense' AND NOT undone")
        capsules = {
            entry.subject: entry.target
            for entry in condensed
            if (row := self._rows.get(entry.subject)) and notes.state(row) == entry.version
            if entry.target in self._rows and not self._rows[entry.target].is_archived
        }
        is_private = self._has_members or asked.user is not None
        visible = [
            row
            for row in self._all
            if (not row.is_archived or row.id in capsules)
            and not (is_private and row.text("user") not in ("", asked.user))
        ]
        return _block_for(asked, visible, capsules, self._name)

    def _corpus(self) -> Corpus:
        with self._journal() as log:
            return Corpus(notes=notes.active(self._rows.values()), batches=batches.select(log))

    def _written_at(self, id: str) -> int | None:
        if not (row := self._rows.get(id)):
            message = f"No row of {self.mapping.table} has the id {id[:40]!r}."
            raise MemwellError("not_found", message, "List only what you wrote.", "memories")
        return row.time("updated_at") or row.time("created_at")

    @contextmanager
    def _journal(self, to_write: bool = False) -> Iterator[Db]:
        """Reading one that does not exist creates nothing."""
        path = self._folder / "journal.db"
        if to_write:
            self._home.create()
            self._folder.mkdir(parents=True, exist_ok=True)
        with closing(
            apsw.Connection(str(path) if to_write or path.exists() else ":memory:")
        ) as log:
            log.set_busy_timeout(BUSY_TIMEOUT_MS)
            log.transaction_mode = "IMMEDIATE"
            with log:
                if not log.table_exists("main", "patrol_runs"):
                    log.execute(JOURNAL_SCHEMA.read_text(encoding="utf-8"))
            yield log


class Recalled(msgspec.Struct):
    text: str
    ids: list[str]


def run(home: Home, request: Request) -> object:
    """Carries out a request on another program's database."""
    gc.disable()  # nothing here is garbage, and the process ends with its answer
    given = request.arguments
    if given.get("project") not in (None, Path(request.path).name):  # a saved plan names the file
        raise invalid("project", "does not go with --db", "Leave it out.")
    foreign = Foreign(home, request)
    match request.tool:
        case "patrol":
            return foreign.patrol(arguments.parse(Patrol, given))
        case "diagnose":
            return foreign.diagnose(arguments.parse(Diagnose, given))
        case "backlog":
            return foreign.backlog(arguments.parse(Distil, given))
        case "recall":
            return foreign.recall(arguments.parse(Recall, given))
    return foreign.mapping


def _block_for(
    asked: Recall, rows: Sequence[Row], capsules: Mapping[str, str | None], source: str
) -> Recalled:
    """Builds a block for a prompt. The rows have no vectors, so it goes by words."""
    """`capsules` gives the capsule of each row that is in one."""
    known_at = parse_ms("known_at", asked.known_at, end_of_day=True)
    if not (message := messages.own_words(asked.query)):
        return Recalled("", [])
    held = [
        (row, vocabulary.terms_of(row.text("content")))
        for row in rows
        if _stood_at(row, known_at) and row.kind != "credential"
    ]
    frequency = Counter(term for _, terms in held for term in terms)
    wanted = _terms(message)
    anchor = _anchor(asked.context, wanted, frequency) if messages.is_follow_up(message) else None
    weights = {
        t: math.log((len(held) + 1) / (frequency[t] + 1)) + 0.1 for t in wanted if frequency[t]
    }
    # A word that no row has tells against them all, though less than a rare one tells for one.
    whole = sum(weights.values()) + (len(wanted) - len(weights)) * min(weights.values(), default=1)
    scored = []
    for row, terms in held:
        share = sum(weight for term, weight in weights.items() if term in terms) / (whole or 1)
        if anchor and anchor in terms:
            share += 1 + ANCHOR_LEADS / (1 + terms.index(anchor))
        if share >= (1 if anchor else LEAST_SHARE):
            share += PER_IMPORTANCE * (row.importance or ORDINARY)
            share += SAME_GROUP * (row.text("group") == asked.group)
            scored.append((share, row.time("created_at") or 0, row))
    scored.sort(key=lambda found: found[:2], reverse=True)
    best = [row for share, _, row in scored[: asked.limit] if share >= scored[0][0] * SHARE_OF_BEST]
    entries = [_entry(row, capsules) for row in best]
    return Recalled(*block.assemble(entries, source, asked.max_chars))


def _terms(message: str) -> list[str]:
    return list(dict.fromkeys(filter(None, map(vocabulary.term, messages.subject_words(message)))))


def _anchor(context: Sequence[str], wanted: list[str], frequency: Counter[str]) -> str | None:
    """The topic of the latest message that has one: a name before a plain word, then the rarest."""
    for earlier in reversed(context):
        said = messages.own_words(earlier)
        known = [
            t for t in _terms(said) if t not in wanted and 0 < frequency[t] <= MOST_FOR_AN_ANCHOR
        ]
        if known:
            names = vocabulary.names_in(said)
            return min(known, key=lambda t: (t not in names, frequency[t] < 2, frequency[t]))
    return None


def _stood_at(row: Row, known_at: int | None) -> bool:
    created_at, expires_at = row.time("created_at"), row.time("expires_at")
    if known_at is not None and (created_at is None or created_at > known_at):
        return False
    return expires_at is None or expires_at > (known_at or now_ms())


def _entry(row: Row, capsules: Mapping[str, str | None]) -> block.Entry:
    marks = [f"in capsule {capsules[row.id]}"] if row.id in capsules else []
    kind = "note" if marks else row.text("kind") or "note"
    text = redact(row.text("content")[: block.MOST_CHARS * 2])[0]
    return block.Entry(row.id, kind, row.time("created_at"), text, marks)
