"""Patrol's operations on another program's database. Their journal is in Memwell's home."""

import gc
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Literal

import apsw
import msgspec

from memwell.errors import MemwellError, invalid
from memwell.paths import Home
from memwell_daemon.core import arguments, settings
from memwell_daemon.core.records import derived_id, new_id
from memwell_daemon.patrol import batches, diagnosis, journal, reports, run_snapshots
from memwell_daemon.patrol.arguments import Diagnose, Distil, Patrol, rules_of
from memwell_daemon.patrol.corpus import Corpus
from memwell_daemon.patrol.foreign import notes, recall
from memwell_daemon.patrol.foreign.applying import Changer
from memwell_daemon.patrol.planners import backlog, planning
from memwell_daemon.patrol.reports import Backlog, Tally, Undone
from memwell_daemon.store import migrations, snapshots
from memwell_daemon.store.database import Db
from memwell_daemon.store.foreign import files, mapping, rows
from memwell_daemon.store.snapshots import BUSY_TIMEOUT_MS
from memwell_daemon.text.times import now_ms

JOURNAL_SCHEMA = Path(migrations.__file__).with_name("format1") / "11-patrol.sql"


class Request(msgspec.Struct):
    tool: Literal["patrol", "diagnose", "backlog", "recall", "mapping"]
    path: str
    schema: Any = None
    arguments: dict[str, Any] = {}


def run(home: Home, request: Request) -> object:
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
            return foreign.recall(arguments.parse(recall.Recall, given))
    return foreign.mapping


class Foreign:
    def __init__(self, home: Home, request: Request) -> None:
        self._home = home
        self._settings = settings.load(home.config).patrol
        self._path, self._name = Path(request.path).resolve(), Path(request.path).name
        with files.reading(self._path) as db:
            self.mapping = mapping.resolve(db, request.schema)
            self._all = list(rows.select(db, self.mapping))
            self._has_members = rows.has_several_users(db, self.mapping)
        self._rows = notes.by_id(self._all)
        self._folder = home.patrol / "foreign" / derived_id(ascii(str(self._path)))

    def patrol(self, asked: Patrol) -> object:
        if asked.action == "runs":
            with self._journal() as log:
                return reports.of_runs(log, asked.run, asked.limit)
        if asked.action == "undo":
            with self._journal() as log, files.writing(self._path) as db:
                run = journal.require(log, asked.named_run()).id
                tally = Changer(db, log, self.mapping, self._rows).undo(run)
            return Undone(run, tally)
        corpus, rules = self._corpus(), asked.rules(self._settings)
        if asked.action == "themes":
            return reports.of_themes(self._name, corpus.notes)
        actions = planning.only(planning.plan(corpus, rules, asked.picks()), asked.only)
        plan = reports.of_plan(self._name, corpus.notes, actions, rules, asked.limit, asked.only)
        if asked.action == "apply":
            plan.applied, run = Tally(skipped=plan.outdated), new_id()
        if plan.applied and actions:
            with files.writing(self._path) as db, self._journal(to_write=True) as log:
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
        with files.reading(self._path) as db:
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

    def recall(self, asked: recall.Recall) -> object:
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
        return recall.block_for(asked, visible, capsules, self._name)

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
