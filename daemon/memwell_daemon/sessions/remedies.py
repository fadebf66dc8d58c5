"""Finds what fixed a failure before, among the fixes that exchanges hold."""

import threading
from collections import defaultdict

from memwell_daemon.core.records import EXCHANGE, Revision
from memwell_daemon.store import changes, filters, revisions
from memwell_daemon.store.database import Db
from memwell_daemon.store.filters import Filter
from memwell_daemon.text import exchanges, failures, shell
from memwell_daemon.text.exchanges import Fix
from memwell_daemon.text.redaction import redact

TELLING_WORDS = 6


class Remedies:
    """Knows which exchanges have a fix for which error. It holds hashes, and no text to erase."""

    def __init__(self) -> None:
        self._seqs: defaultdict[int, set[int]] = defaultdict(set)
        self._read_to = 0
        self._lock = threading.Lock()

    def find(self, db: Db, wanted: Filter, command: str, error: str) -> tuple[Revision, Fix] | None:
        """Gives the latest fix for a command that failed with this output."""
        # A stored error has lost its secrets, and must still match.
        gists = {failures.gist(line) for line in failures.lines(redact(error)[0])}
        with self._lock:
            self._catch_up(db)
            seqs = {seq for gist in gists for seq in self._seqs.get(hash(gist), ())}
        found = revisions.by_seq(db, filters.passing(db, wanted, list(seqs))) if seqs else []
        for revision in sorted(found, key=lambda revision: -revision.observed_at):
            for fix in reversed(_fixes(revision)):
                if failures.gist(fix.error) in gists and _bears_on(fix, command):
                    return revision, fix
        return None

    def _catch_up(self, db: Db) -> None:
        if (last := changes.last_seq(db)) <= self._read_to:
            return
        where = """r.seq > ? AND r.seq <= ? AND +r.kind = ? AND r.replaced_at IS NULL
            AND EXISTS (SELECT 1 FROM changes WHERE seq = r.seq AND instr(data, '"remedy"'))"""
        for revision in revisions.select(db, where, self._read_to, last, EXCHANGE):
            for fix in _fixes(revision):
                self._seqs[hash(failures.gist(fix.error))].add(revision.seq)
        self._read_to = last


def _bears_on(fix: Fix, command: str) -> bool:
    """A short error, such as `Not Found`, means the same only from much the same command."""
    is_telling = len(failures.gist(fix.error).split()) >= TELLING_WORDS
    return shell.is_alike(command, fix.command) or (is_telling and bool(shell.programs(command)))


def _fixes(revision: Revision) -> list[Fix]:
    exchange = exchanges.parse(revision.fields.content)
    return exchange.fixes if exchange else []
