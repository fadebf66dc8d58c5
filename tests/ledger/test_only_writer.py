"""Nothing but the ledger writes the log, or a table that follows from it."""

import ast
import random
import re
import sys
from pathlib import Path

import memwell_daemon
from tests.backup.machines import DERIVED, swap
from tests.ledger.test_agreement import work

DAEMON = Path(memwell_daemon.__file__).parent
TABLES = "|".join(["changes", "heads", *DERIVED])
WRITES = re.compile(rf"\b(?:INTO|UPDATE(?: OR \w+)?|DELETE FROM) ({TABLES})\b(?! \(terms\b)")
# These write a revision's entries, and the second test holds that only the ledger calls them.
ENTRIES = {"index/entries.py", "index/named_files.py"}


def test_no_statement_outside_the_ledger_writes_a_shared_table():
    writers = {
        path.relative_to(DAEMON).as_posix()
        for path in DAEMON.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Constant) and WRITES.search(str(node.value))
    }
    assert {path for path in writers if not path.startswith("ledger/")} == ENTRIES


def test_each_write_of_a_derived_table_happens_inside_apply(pair):
    outside, written = [], set()

    def trace(cursor, sql, bindings):
        if match := WRITES.search(sql):
            written.add(match[1])
            callers, frame = set(), sys._getframe()
            while frame := frame.f_back:
                callers.add((frame.f_globals["__name__"], frame.f_code.co_name))
            if not callers & {("memwell_daemon.ledger.log", name) for name in ("apply", "_enter")}:
                outside.append(sql)
        return True

    for store in pair:
        store.write(lambda db: setattr(db, "exec_trace", trace))
    for seed in range(3):
        work(pair, random.Random(seed), 60)
        swap(*pair)
    assert outside == []
    assert written >= {"changes", "revisions", "states", "projects", "facts", "sessions"}
