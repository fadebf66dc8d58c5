"""The kinds of work that get killed: how each begins, shows, and is carried on afterwards."""

import json
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

import apsw

from bench import prose
from bench.harness import BIN, Json, Server
from bench.kills import upgrade
from bench.kills.ledger import PATIENCE_S, Ledger, ask, require, texts_in, until
from memwell import MemwellError
from memwell.connection import stop_daemon
from memwell_daemon.backup import backups
from memwell_daemon.core.records import derived_id
from memwell_daemon.store import migrations, snapshots
from memwell_daemon.text.times import iso

_threads = ThreadPoolExecutor()


class Work:
    STORE = ("off", 1000)  # the embedding model, and the rows to begin with

    def __init__(self, ledger: Ledger) -> None:
        self.ledger, self.home = ledger, ledger.home
        self.jobs: list[Future[Any]] = []

    def begin(self) -> int:
        """Returns the process to kill."""
        raise NotImplementedError

    def is_under_way(self) -> bool:
        """Just after a kill: whether that left the work unfinished."""
        return bool(self.ledger.temporary_files())

    def is_over(self) -> bool:
        return all(job.done() for job in self.jobs)

    def recover(self) -> None:
        """Does no more than a user would, and enters what was acknowledged in the ledger."""
        raise NotImplementedError

    def _start(self, job: Callable[[], object]) -> None:
        self.jobs.append(_threads.submit(job))

    def _spawn(self, *command: Any) -> int:
        process = subprocess.Popen(command, env=self.ledger.running.env, stdout=subprocess.DEVNULL)
        self._start(process.wait)
        return process.pid

    def _results(self) -> list[Any]:
        return [job.result(PATIENCE_S) for job in self.jobs]

    def _call_until_killed(self, tool: str, **arguments: Any) -> Json | None:
        with self.ledger.client() as client:
            try:
                return client.call(tool, arguments)
            except MemwellError as error:
                require(error.code == "not_running", str(error))
        return None


class Writes(Work):
    """Three agents store, revise and erase. Their shims start the next daemon, and resend."""

    def begin(self) -> int:
        self._calling: set[Server] = set()
        self._is_ending = False
        victim = self.ledger.daemon()
        for shim in self.ledger.shims:
            self._start(partial(self._write, shim, Random(self.ledger.random.random())))
        return victim

    def is_under_way(self) -> bool:
        return bool(self._calling)

    def recover(self) -> None:
        self._is_ending = True
        for texts in self._results():
            self.ledger.texts.update(texts)

    def _write(self, shim: Server, random: Random) -> list[str]:
        def call(tool: str, **arguments: Any) -> Any:
            self._calling.add(shim)
            result = shim.call(tool, **arguments)
            self._calling.discard(shim)
            return result

        kept: list[str] = []
        while not self._is_ending:
            first, second = prose.note(random), prose.note(random)
            # A turn is never taken for a repeat, so only its receipt can stop a double.
            id = call("remember", content=first, speaker="Ines")["id"]
            call("revise", id=id, content=second, expected_revision=1)
            if random.random() < 0.3:
                call("forget", ids=[id], action="erase")
            else:
                kept += [first, second]
        return kept


class Import(Work):
    """Of plain rows, or of another store's export."""

    ROWS = 400

    def begin(self) -> int:
        victim, self._notes = self.ledger.daemon(), self.ledger.notes(self.ROWS)
        self._before = self._count()
        lines = self.ledger.random.choice([_as_rows, _as_export])(self._notes)
        path = self.home.folder / "exports" / "rows.jsonl"
        path.parent.mkdir(exist_ok=True)
        path.write_text("".join(json.dumps(line) + "\n" for line in lines))
        self._start(lambda: self.ledger.shims[0].call("import", path=path.name))
        return victim

    def is_under_way(self) -> bool:
        return 0 < self._count() - self._before < self.ROWS

    def recover(self) -> None:
        [imported] = self._results()
        require(not imported["rejected"], str(imported))
        self.ledger.texts.update(self._notes)

    def _count(self) -> int:
        return int(ask(self.home.database, "SELECT count(*) FROM revisions"))


class Backup(Work):
    """Into the home, or over an earlier backup elsewhere."""

    def begin(self) -> int:
        folders = [backups.folder(self.home), self.ledger.running.folder / "elsewhere"]
        self._path = self.ledger.random.choice(folders) / "copy.db"
        self._earlier = texts_in(self._path) if self._path.exists() else None
        victim = self.ledger.daemon()
        self._start(lambda: self._call_until_killed("backup", path=str(self._path)))
        return victim

    def recover(self) -> None:
        [acknowledged] = self._results()
        found = texts_in(self._path) if self._path.exists() else None
        allowed = [self.ledger.texts] if acknowledged else [self.ledger.texts, self._earlier]
        require(found in allowed, "the backup is neither the earlier one nor the new one")
        self.ledger.daemon()
        require(self._call_until_killed("backup", path=str(self._path)), "the next backup failed")
        self.ledger.compare(self._path, self.ledger.texts)


class Restore(Work):
    """Of a backup that lacks the last write, with the daemon running or stopped."""

    def begin(self) -> int:
        self._backup = Path(self.ledger.shims[0].call("backup")["path"])
        self._then = Counter(self.ledger.texts)
        [note] = self.ledger.notes(1)
        self.ledger.shims[0].call("remember", content=note)
        self.ledger.texts[note] += 1
        if self.ledger.random.random() < 0.5:
            stop_daemon(self.home)
        return self._spawn(BIN / "memwelld", "restore", self._backup)

    def recover(self) -> None:
        [status] = self._results()
        shim = self.ledger.shims[0]  # an erasure must also reach the copy that was being prepared
        shim.call("forget", ids=[shim.call("remember", content="Soon gone")["id"]], action="erase")
        self.ledger.compare(self._backup, self._then)
        replaced = backups.kept(self.home, backups.REPLACED)
        if status == 0 or texts_in(self.home.database) == self._then:
            require(replaced, "the replaced database is gone")
            self.ledger.compare(replaced[0], self.ledger.texts)
            self.ledger.texts = self._then
        else:
            require(not replaced, "a restore that did not happen has left a replaced database")
        for path in (self._backup, *replaced):
            path.unlink()


class Migration(Work):
    """With the backup that comes before it."""

    def begin(self) -> int:
        stop_daemon(self.home)
        self._command = [sys.executable, upgrade.__file__, self.home.database]
        return self._spawn(*self._command)

    def is_under_way(self) -> bool:
        if super().is_under_way():
            return True
        with suppress(apsw.BusyError):
            return bool(self._backups()) and self._format() == len(migrations.STEPS)
        return False

    def recover(self) -> None:
        self._results()
        self.ledger.compare(self.home.database, self.ledger.texts)
        subprocess.run(self._command, env=self.ledger.running.env, check=True)
        require(self._format() == len(migrations.STEPS) + 1, "the step did not run")
        require(len(taken := self._backups()) == 1, f"one backup was due, and there are {taken}")
        self.ledger.compare(taken[0], self.ledger.texts)
        taken[0].unlink()
        with closing(apsw.Connection(str(self.home.database))) as db:  # back to today's format
            db.execute(f"DROP TABLE former; PRAGMA user_version = {len(migrations.STEPS)}")

    def _format(self) -> int:
        return int(ask(self.home.database, "PRAGMA user_version"))

    def _backups(self) -> list[Path]:
        return backups.kept(self.home, "before-format")


class Reembedding(Work):
    STORE = ("default", 60)

    def begin(self) -> int:
        victim = self.ledger.daemon()
        self._start(lambda: self._call_until_killed("reindex"))
        return victim

    def is_under_way(self) -> bool:
        return self._generations() > 1

    def recover(self) -> None:
        self._results()
        self.ledger.settle()
        require(self._generations() == 1, "the old vectors still serve")
        until(lambda: ask(self.home.database, "SELECT count(*) FROM generations") == 1, 0.05)
        # No word of this is in any note, so only the vectors can answer.
        found = self.ledger.shims[0].call("search", query="RAM exhaustion", include_weak=True)
        texts = [hit["text"] for hit in found["results"]]
        require(any("leaks memory" in text for text in texts[:3]), f"search by meaning: {texts}")

    def _generations(self) -> int:
        with closing(snapshots.open_to_read(self.home.database)) as db:
            return int(db.execute("SELECT count(*) FROM generations WHERE NOT dropped").get)


def _as_rows(notes: list[str]) -> list[Json]:
    return [{"content": note} for note in notes]


def _as_export(notes: list[str]) -> list[Json]:
    now = iso(time.time_ns() // 10**6)
    records = [
        {"id": (id := derived_id("note", note)), "subject": id, "action": "revise", "at": now}
        | {"tick": tick, "author": "bench", "store": "0123456789abcdef", "parents": []}
        | {"data": {"content": note, "project": "global", "kind": "note"}}
        for tick, note in enumerate(notes)
    ]
    header = {"memwell_export": 1, "written_by": "bench", "exported_at": now}
    return [header, *records, {"records": len(records)}]


KINDS: dict[str, type[Work]] = {
    "writes": Writes,
    "import": Import,
    "backup": Backup,
    "migration": Migration,
    "restore": Restore,
    "reembedding": Reembedding,
}
