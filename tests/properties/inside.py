"""A store in this process whose helper processes are calls too, so that thousands are quick."""

import asyncio
import importlib
import json
import shutil
import tempfile
import threading
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import msgspec

from memwell import MemwellError
from memwell_daemon.core.caller import Caller
from memwell_daemon.runtime import child
from memwell_daemon.tools import registry
from memwell_daemon.tools.call import Call
from tests.backup.machines import USER, Machine

_running = threading.local()


class Store(Machine):
    def __init__(self, folder):
        super().__init__(folder)
        self._patch = mock.patch.multiple(child, run=_run_here, emit=_emit)
        self._patch.start()
        self.app.start()

    def call(self, tool, **arguments):
        return json.loads(self.reply(tool, arguments, as_json=True))

    def reply(self, tool, arguments, as_json):
        """Raises: MemwellError for a refusal, and AssertionError for an `internal` error."""
        call = Call(self.services, Caller("test", identity=USER), as_json)
        offered = registry.offered(["all", "local", "viewer"], read_only=False)
        try:
            return asyncio.run(registry.run(offered, tool, arguments, call))
        except MemwellError as error:
            if error.code == "internal":
                raise AssertionError(error.message) from error.__context__
            raise

    def close(self):
        self.app.close()
        self._patch.stop()


@contextmanager
def scratch_folder():
    folder = Path(tempfile.mkdtemp(prefix="memwell-properties-"))
    try:
        yield folder
    finally:
        shutil.rmtree(folder)


def furnished(store):
    """Returns values that mean something in it."""
    ids = [
        store.remember("Priya moved src/tides.py to Postgres on 3 May", key="db", tags=["db"]),
        store.remember({"port": 8081}, project="yard"),
        store.remember("Is the gauge mended?", thread="chat", speaker="user"),
        store.remember("Mend the gauge", kind="todo", private_to="ines"),
    ]
    store.call("link", source=ids[0], relation="needs", target=ids[2])
    store.call("fact", subject="Priya", predicate="owns", object="Postgres", project="shop")
    session = store.call("checkpoint", project="shop", goal="Mend the gauge")["session"]
    return ids, [session, "db", "chat", "ines", "Priya", "owns", "needs", "gauge", "+1d", "last"]


def _run_here(module, arguments, item):
    """What goes to a child and comes back is still JSON."""
    _running.sent = sent = []
    importlib.import_module(module).main(*msgspec.json.decode(msgspec.json.encode(arguments)))
    yield from (msgspec.json.decode(line, type=item) for line in sent)


def _emit(item):
    _running.sent.append(msgspec.json.encode(item))
