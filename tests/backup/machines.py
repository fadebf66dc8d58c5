"""Stores in this process, with the real operations and no daemon, so that hundreds are quick."""

import asyncio
import json
from functools import partial
from types import SimpleNamespace
from unittest import mock

import msgspec

from memwell.paths import Home
from memwell_daemon import ledger
from memwell_daemon.app import App
from memwell_daemon.backup import export, lines
from memwell_daemon.core import settings
from memwell_daemon.core.access import Identity
from memwell_daemon.core.caller import Caller
from memwell_daemon.ledger import rebuild
from memwell_daemon.runtime import child
from memwell_daemon.tools import imports, registry
from memwell_daemon.tools.call import Call

OFF = {"MEMWELL_MODELS_EMBEDDING": "off", "MEMWELL_MODELS_RERANKER": "off"}

_STORE = "UPDATE store SET id = ?1, person = ?1 WHERE clock = 0"
_NAME = "(SELECT id FROM projects p WHERE p.seq = {})"
_RECORD = "(SELECT id FROM changes WHERE seq = {})"
# What each table that follows from `changes` says, without the numbers that are only local.
DERIVED = {
    "projects": f"""SELECT id, iif(merged_into, {_NAME.format("projects.merged_into")},
        json_array(name, description, aliases, archived)) FROM projects""",
    "project_names": f"SELECT name, {_NAME.format('project')} FROM project_names",
    "revisions": f"""SELECT {_RECORD.format("r.seq")}, {_RECORD.format("position")},
        {_NAME.format("project")}, memory, number, state, superseded_by, superseded_at,
        recorded_at, replaced_at, observed_at, ordered_at, kind, key, author, digest, merged
        FROM revisions r""",
    "states": "SELECT * FROM states",
    "overruled": "SELECT * FROM overruled",
    "project_claims": "SELECT * FROM project_claims",
    "project_merges": "SELECT * FROM project_merges",
    "terms": f"SELECT {_RECORD.format('terms.rowid')}, head, body FROM terms",
    "tags": f"SELECT {_RECORD.format('revision')}, tag FROM tags",
    "dates": f"SELECT {_RECORD.format('revision')}, first, last FROM dates",
    "named_files": f"SELECT {_RECORD.format('revision')}, path FROM named_files",
    "corpus": "SELECT * FROM corpus WHERE revisions",
    "links": "SELECT * FROM links",
    "merges": "SELECT * FROM merges",
    "feedback": "SELECT * FROM feedback",
    "facts": f"SELECT id, {_NAME.format('project')}, object, valid_to, ended_at FROM facts",
    "sessions": f"SELECT id, {_NAME.format('project')}, agent, state, ended_at, task FROM sessions",
    "checkpoints": f"""SELECT {_RECORD.format("c.seq")}, {_NAME.format("project")}, session,
        branch, saved_at, ordered_at, is_blank FROM checkpoints c""",
    "instructions": f"SELECT id, {_NAME.format('project')}, text FROM instructions",
}
# Each store writes its own tombstones for what hung on an erased memory, so they can differ.
HISTORY = """SELECT subject, id, action, parents, author, store, clock, recorded_at, project,
    person, data FROM changes WHERE action != 'erase'"""

USER = Identity(grants={"*": "admin"}, is_user=True)


class Machine:
    def __init__(self, folder):
        self.home = Home(folder)
        self.home.create()
        self.app = App(self.home, settings.load(self.home.config, OFF))
        self.services = self.app.services
        self.services.web = SimpleNamespace(url=None, warnings=list)  # it has no transport
        self.write(lambda db: db.execute(_STORE, (folder.name,)).get)
        self._exports = 0

    def call(self, tool, place=None, identity=USER, **arguments):
        call = Call(self.services, Caller("test", place=place, identity=identity))
        offered = registry.offered(["all", "local", "viewer"], read_only=False)
        return json.loads(asyncio.run(registry.run(offered, tool, arguments, call)))

    def remember(self, content, project="shop", **arguments):
        return self.call("remember", content=content, project=project, **arguments)["id"]

    def get(self, id, **arguments):
        return self.call("get", ids=[id], **arguments)["memories"][0]

    def export(self):
        self._exports += 1
        path = self.home.folder / f"{self._exports}.jsonl"
        with self.services.database.reading() as db:
            path.write_bytes(b"".join(export.lines(db, None, export.Written())))
        return path

    def merge(self, path):
        with mock.patch.object(child, "run", lambda *_: lines.batches(path)):
            call = Call(self.services, Caller("test"))
            result = asyncio.run(imports.merge_export(call, str(path), dry_run=False))
        assert not result.errors
        return result

    def records(self):
        """Its log, as another store would read it."""
        _, *found, _ = self.export().read_bytes().splitlines()
        return [lines.read(0, line).record for line in found]

    def receive(self, records):
        """One record at a time, with nothing settled afterwards."""
        copies = [msgspec.structs.replace(record) for record in records]
        return self.write(lambda db: [ledger.receive(db, record) for record in copies])

    def rebuild(self):
        self.write(rebuild.begin)
        left = self.write(rebuild.subjects)[::-1]
        while left:
            self.write(partial(rebuild.redo, left=left))
        self.write(rebuild.finish)

    def write(self, function):
        return self.services.database.write(function).result()

    def query(self, sql, *parameters):
        with self.services.database.reading() as db:
            return db.execute(sql, parameters).fetchall()

    def close(self):
        self.services.database.close()


def state_of(store):
    queries = DERIVED | {"changes": HISTORY}
    return {(table, row) for table, sql in queries.items() for row in store.query(sql)}


def swap(*machines):
    """Each exports before it has seen any other's."""
    exports = [machine.export() for machine in machines]
    return [
        [machine.merge(path) for path in exports if path.parent != machine.home.folder]
        for machine in machines
    ]
