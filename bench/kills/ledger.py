"""A scratch home, all that has been acknowledged in it, and the audit of one against the other."""

import time
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from random import Random
from typing import Any

from bench import prose
from bench.harness import Memwell
from memwell import Client
from memwell_daemon.backup import health
from memwell_daemon.core.settings import Settings
from memwell_daemon.store import snapshots

PATIENCE_S = 180

_TEXTS = "SELECT data ->> 'content' FROM changes WHERE action = 'revise'"
_MUST_BE_ZERO = {
    "revisions without a record": "SELECT count(*) FROM revisions r"
    " WHERE NOT EXISTS (SELECT 1 FROM changes WHERE seq = r.seq)",
    "records without a revision": "SELECT count(*) FROM changes"
    " WHERE action = 'revise' AND seq NOT IN (SELECT seq FROM revisions)",
    "memories without exactly one current revision": "SELECT count(*) FROM (SELECT 1"
    " FROM revisions GROUP BY memory HAVING total(replaced_at IS NULL) != 1)",
    "revisions that the corpus miscounts": "SELECT total(revisions)"
    " - (SELECT count(*) FROM revisions) FROM corpus",
    "doubled passages": "SELECT count(*) FROM (SELECT 1 FROM passages"
    " GROUP BY generation, revision, start HAVING count(*) > 1)",
    "passages without a revision": "SELECT count(*) FROM passages"
    " WHERE revision NOT IN (SELECT seq FROM revisions)",
}


class Unsound(AssertionError):
    pass


def require(holds: object, complaint: str) -> None:
    if not holds:
        raise Unsound(complaint)


def until(condition: Callable[[], object], pause_s: float = 0.002) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        require(time.monotonic() < deadline, f"nothing happened in {PATIENCE_S} s")
        time.sleep(pause_s)


def ask(path: Path, query: str, *parameters: Any) -> Any:
    with closing(snapshots.open_to_read(path)) as db:
        return db.execute(query, parameters).get


def texts_in(path: Path) -> Counter[str]:
    with closing(snapshots.open_to_read(path)) as db:
        return Counter(text for (text,) in db.execute(_TEXTS))


class Ledger:
    def __init__(self, folder: Path, model: str, random: Random) -> None:
        self.running = Memwell(folder, models_embedding=model, models_reranker="off")
        self.home = self.running.home
        self.random = random
        self.texts: Counter[str] = Counter()  # of every revision that must be there
        self.shims = [self.running.shim() for _ in range(3)]

    def fill(self, count: int) -> None:
        self.texts.update(notes := self.notes(count))
        self.running.import_rows({"content": note} for note in notes)
        self.settle()

    def notes(self, count: int) -> list[str]:
        return [prose.note(self.random) for _ in range(count)]

    def daemon(self) -> int:
        """Its process, which a shim starts if need be."""
        return int(self.shims[0].call("status")["pid"])

    def settle(self) -> None:
        def is_settled() -> bool:
            status = self.shims[0].call("status")
            models = status["models"]
            require(models["embedding"] != "unavailable", str(status["warnings"]))
            is_ready = models["embedding"] != "loading" and models["index"] == "ready"
            return is_ready and not status["pending"]

        until(is_settled, pause_s=0.1)

    def client(self) -> Client:
        return Client("bench", home=self.home.folder, start=False, timeout=PATIENCE_S)

    def temporary_files(self) -> list[Path]:
        patterns = ("*.partial", "*.new", "*-journal")
        return [path for pattern in patterns for path in self.running.folder.rglob(pattern)]

    def compare(self, path: Path, expected: Counter[str]) -> None:
        found = texts_in(path)
        require(not (lost := expected - found), f"{path.name} has lost {list(lost)[:3]}")
        require(not (extra := found - expected), f"{path.name} has too many of {list(extra)[:3]}")

    def audit(self) -> None:
        self.compare(self.home.database, self.texts)
        for finding in health.examine(self.home, Settings()):
            is_of_files = finding.check in ("database", "keywords", "vectors")
            require(finding.level == "ok" or not is_of_files, finding.message)
        for what, query in _MUST_BE_ZERO.items():
            require(not (count := ask(self.home.database, query)), f"{count} {what}")
        require(not (left := self.temporary_files()), f"temporary files are left: {left}")

    def close(self) -> None:
        self.running.stop()
