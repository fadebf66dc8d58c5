"""The other end of a connection, on any transport: what it is offered, and how it calls."""

from typing import Any

import msgspec

from memwell import wire
from memwell.errors import MemwellError
from memwell.gate import Profile
from memwell_daemon.core import arguments
from memwell_daemon.core.access import Identity
from memwell_daemon.core.caller import Caller, Stamp
from memwell_daemon.sessions.presence import remote_process
from memwell_daemon.tools import registry
from memwell_daemon.tools.call import Call, OnProgress, ignore_progress
from memwell_daemon.tools.services import Services

MAX_AUTHOR_LENGTH = 64


class Options(msgspec.Struct):
    """What a client asks for. It gets no more than its identity allows."""

    json: bool = False
    tools: list[str] = []
    read_only: bool = False
    profile: Profile | None = None


class Peer:
    def __init__(self, services: Services, identity: Identity, options: Options) -> None:
        self.services = services
        self.identity = identity
        self.options = options
        self.operations = registry.offered(
            options.tools, options.read_only, options.profile, identity
        )

    async def call(
        self,
        name: str,
        given: dict[str, Any],
        *,
        client_name: str = "unknown",
        stamp: object = None,
        meta: dict[str, Any] | None = None,
        progress: OnProgress = ignore_progress,
        as_json: bool = False,
    ) -> str:
        """Runs an operation and returns the reply's text.

        Raises: MemwellError, whatever goes wrong.
        """
        caller = self._caller(client_name, checked := _checked(stamp))
        caller = self.services.roster.subagents.placed(caller, client_name, meta or {})
        if caller.machine and caller.client and checked.host:
            presence = self.services.roster.presence
            if name == wire.GOODBYE:
                presence.see_off(caller.client)
            else:
                host = remote_process(caller.machine, checked.host)
                presence.hear_from(caller.client, host, client_name)
        if name in (wire.HEARTBEAT, wire.GOODBYE):
            return "{}"
        as_json = as_json or self.options.json
        call = Call(self.services, caller, as_json, progress, profile=self.options.profile)
        return await registry.run(self.operations, name, given, call)

    def client_id(self, claimed: str | None) -> str | None:
        """Returns the id under which the peer's calls are kept.

        One caller's receipts and sessions stay out of reach of another that claims its id.
        """
        return f"{self.identity.name}/{claimed}" if claimed and self.identity.name else claimed

    def _caller(self, client_name: str, stamp: Stamp) -> Caller:
        identity = self.identity
        name = "".join(filter(str.isprintable, identity.name or client_name))
        if name == "memctl" and "trust" in self.operations:
            # Any client can take that name, but no shim is offered the local operations.
            identity = msgspec.structs.replace(identity, is_user=True)
        author, client = name[:MAX_AUTHOR_LENGTH] or "unknown", self.client_id(stamp.client)
        # Like a client's id, a machine's counts only among callers of the same identity.
        machine = f"{identity.name}/{stamp.machine}" if identity.is_remote else None
        place = stamp.place and msgspec.structs.replace(stamp.place, machine=machine)
        known = author, client, stamp.number, stamp.project, place, identity, machine
        return Caller(*known, is_typed=stamp.is_typed)


def _checked(stamp: object) -> Stamp:
    try:
        arguments.check_value("project", stamp or {})
        return msgspec.convert(stamp or {}, Stamp)
    except msgspec.ValidationError as error:
        message = f"The call's stamp is bad: {error}."
        raise MemwellError("bad_message", message, "Use the shim.") from None
