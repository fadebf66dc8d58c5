"""The hook's work for a daemon on another machine, which can read nothing here."""

import os
import select
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from memwell import place, spool
from memwell.errors import MemwellError
from memwell.paths import Home
from memwell.remote import machine, outbox, sender, switches
from memwell.remote.address import Address

CATCH_UP_S = 0.7  # of the hook's time, for what earlier hooks left
RETRY_S = 0.2  # an agent waits for this at every prompt while its machine is offline
SPARE_S = 0.1


def ask(home: Home, address: Address, event: dict[str, Any]) -> str:
    """Gives what to inject at an action or for a subagent. Nothing is kept, or tried again."""
    where = place.describe(event["folder"])
    chosen = switches.of(home, event["folder"], where)
    if not chosen["inject"] and "call" not in event:
        return ""
    if (action := event.get("action")) and "at_failures" in chosen.get("off", ()):
        event = event | {"action": action | {"error": ""}}
    if action and {"at_files", "at_failures"} <= set(chosen.get("off", ())):
        return ""
    return _tell(home, address, event | chosen | {"place": where}, 0)


class Delivery:
    def __init__(self, home: Home, address: Address, event: dict[str, Any]) -> None:
        """First notes the transcript, which is then sent whatever becomes of this hook."""
        self._home, self._address, self._outbox = home, address, address.outbox(home)
        where = place.describe(event["folder"])
        chosen = switches.of(home, event["folder"], where)
        self._event = event | chosen | {"place": where, "host": machine.host()}
        if not chosen["capture"]:
            self._event["transcript"] = ""
            outbox.unfollow(self._outbox, event)
        elif event["transcript"]:
            self._prepare()
            outbox.follow(self._outbox, self._event)

    def deliver(self, prompt: str | None) -> str:
        """Sends the event to the daemon, and returns what to inject."""
        event = self._event
        if not (event["capture"] or event["inject"]):
            return ""
        # A crash fires no hook, so a start looks for what earlier sessions have left unsent.
        is_behind = spool.waiting(self._outbox) or (
            event["event"] == "start" and outbox.due(self._outbox)
        )
        if is_behind and event["event"] in ("start", "prompt"):
            self._send_the_rest(CATCH_UP_S)
        told = event | {"prompt": prompt if event["inject"] else None}
        return _tell(self._home, self._address, told, RETRY_S)

    def follow_up(self) -> None:
        """Sends what is left after a delivery.

        At a session's end it waits, as a CI job may stop next.
        """
        if self._event["event"] in ("stop", "compact", "end") and outbox.due(self._outbox):
            self._send_the_rest(_time_left() if self._event["event"] == "end" else 0)
        elif spool.waiting(self._outbox):
            self._send_the_rest(0)

    def postpone(self, error: BaseException) -> bool:
        """Spools the event for later.

        False if the daemon has refused the event, so that trying again is no use.
        """
        if isinstance(error, MemwellError) and error.code not in sender.PASSING:
            return False
        self._prepare()
        spool.add(self._outbox, self._event)
        self._send_the_rest(0)  # which has more patience than a hook
        return True

    def _prepare(self) -> None:
        self._home.create()
        self._outbox.create()

    def _send_the_rest(self, patience_s: float) -> None:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", sender.__name__],
            env=os.environ | self._address.environment() | {"MEMWELL_HOME": str(self._home.folder)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        assert process.stdout
        select.select([process.stdout], [], [], min(patience_s, _time_left()))


def _tell(home: Home, address: Address, event: dict[str, Any], patience_s: float) -> str:
    # In a thread, since the alarm cannot interrupt the look-up of a name.
    asking = ThreadPoolExecutor(1).submit(sender.tell, home, address, event, patience_s)
    return str(asking.result()["context"])


def _time_left() -> float:
    return max(0, signal.getitimer(signal.ITIMER_REAL)[0] - SPARE_S)
