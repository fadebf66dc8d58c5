"""The three packages each name the clients that have hooks, and must agree."""

from typing import get_args

from memwell import hook
from memwell_cli.clients.table import CLIENTS
from memwell_daemon.capture.hooks import ClientName
from memwell_daemon.importers import transcripts


def test_every_hook_that_is_set_up_is_heard_and_its_transcript_read():
    hooks = {client.name: client.hooks for client in CLIENTS if client.hooks}
    assert set(hooks) == set(hook.CLIENTS) == set(get_args(ClientName)) - {"vscode"}
    assert set(hooks) <= set(transcripts.CLIENTS)
    events = {event.lower() for each in hooks.values() for event in each.events}
    assert events <= hook.EVENTS.keys()
