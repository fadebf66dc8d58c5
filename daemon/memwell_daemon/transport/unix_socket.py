"""The Unix socket: who may connect, how many, and the drain at the end."""

import asyncio
import logging
import os
import socket
import struct
import sys
from os.path import samestat
from pathlib import Path

import anyio
from anyio.abc import TaskGroup

from memwell.errors import MemwellError
from memwell.paths import make_private_folder
from memwell_daemon.tools.services import Services
from memwell_daemon.transport import systemd
from memwell_daemon.transport.connection import Connection

BACKLOG = 1024
DRAIN_S = 5

log = logging.getLogger(__name__)


class UnixSocket:
    """Only the holder of the daemon's lock may make one."""

    def __init__(self, services: Services, tasks: TaskGroup) -> None:
        self._services = services
        self._path = services.home.socket
        self._tasks = tasks
        self._connections: set[Connection] = set()
        self._accepting = anyio.CancelScope()
        self._file: os.stat_result | None = None
        self._is_inherited = False

    def listen(self) -> None:
        self._accepting.cancel()
        self._accepting = anyio.CancelScope()
        inherited = systemd.inherited_socket(self._path)
        listening = inherited or _bind(self._path)
        self._file, self._is_inherited = self._path.stat(), bool(inherited)
        listening.setblocking(False)
        self._tasks.start_soon(self._accept, listening, self._accepting)

    def mend(self) -> None:
        """Makes the socket again, if its file was deleted or replaced."""
        if not (self._file and self._path.exists() and samestat(self._file, self._path.stat())):
            log.warning("the socket was deleted or replaced, and is made again")
            self.listen()

    def drain(self, owns_path: bool) -> None:
        """Stops accepting, and gives the calls in hand a while. Clients send the rest again."""
        self._accepting.cancel()
        if owns_path and not self._is_inherited:  # systemd holds calls for the next daemon
            self._path.unlink(missing_ok=True)
        for connection in self._connections:
            connection.drain()
        self._tasks.cancel_scope.deadline = anyio.current_time() + DRAIN_S

    async def _accept(self, listening: socket.socket, accepting: anyio.CancelScope) -> None:
        with listening, accepting:
            while True:
                await anyio.wait_readable(listening)
                try:
                    self._tasks.start_soon(self._serve, listening.accept()[0])
                except BlockingIOError:  # the client has left again
                    continue
                except OSError as error:  # out of descriptors, say
                    log.error("accepting a client failed: %s", error.strerror)
                    await anyio.sleep(0.5)

    async def _serve(self, client: socket.socket) -> None:
        try:
            # anyio's streams would take a turn of the loop, and system calls, at each message.
            reader, writer = await asyncio.open_unix_connection(sock=client)
            writer.transport.set_write_buffer_limits(0)  # what counts as answered has been sent
            try:
                await self._admit(client, Connection(reader, writer))
            finally:
                writer.transport.abort()
        except Exception as error:
            log.error("a connection failed", exc_info=error)

    async def _admit(self, client: socket.socket, connection: Connection) -> None:
        if refusal := self._refusal(client):
            await connection.refuse(refusal)
        elif not self._accepting.cancel_called:
            self._connections.add(connection)
            self._services.connections = len(self._connections)
            try:
                await connection.serve(self._services)
            finally:
                self._connections.discard(connection)
                self._services.connections = len(self._connections)

    def _refusal(self, client: socket.socket) -> MemwellError | None:
        if _peer_uid(client) != os.getuid():
            return MemwellError("forbidden", "This is another user's memory.", "Use your own.")
        if len(self._connections) >= (most := self._services.settings.daemon.max_connections):
            message = f"The daemon is at its limit of {most} connections."
            return MemwellError("busy", message, "Close a client, or raise daemon.max_connections.")
        return None


def _bind(path: Path) -> socket.socket:
    make_private_folder(path.parent)
    listening = socket.socket(socket.AF_UNIX)
    try:
        path.unlink(missing_ok=True)
        listening.bind(os.fsencode(path))
        path.chmod(0o600)
        listening.listen(BACKLOG)
    except OSError as error:
        listening.close()
        message = f"The socket {path} cannot be made: {error.strerror}."
        raise MemwellError("bad_home", message, "Put MEMWELL_HOME on a local disk.") from error
    return listening


def _peer_uid(peer: socket.socket) -> int:
    if sys.platform == "linux":
        credentials = peer.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    else:
        credentials = peer.getsockopt(0, 1, 76)  # SOL_LOCAL, LOCAL_PEERCRED: a struct xucred
    uid: int = struct.unpack_from("2I", credentials)[1]
    return uid
