"""The daemon's life, from listening to the drain."""

import asyncio
import logging
import os
import signal
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

import anyio
from anyio.abc import TaskGroup

from memwell import __version__
from memwell.errors import MemwellError
from memwell_daemon.auth.admission import Admission
from memwell_daemon.core.records import Notice
from memwell_daemon.runtime import footprint
from memwell_daemon.runtime.lock import Lock
from memwell_daemon.tools.services import Services
from memwell_daemon.transport import sdk, systemd
from memwell_daemon.transport.unix_socket import UnixSocket

if TYPE_CHECKING:
    from memwell_daemon.transport.http.listener import Listener


class WebOnDemand:
    """The daemon's `Web`."""

    def __init__(self, services: Services) -> None:
        """Raises: MemwellError, if the settings of HTTP are unsafe or broken."""
        self.admission = Admission()
        self._services = services
        self._loop = asyncio.get_running_loop()
        self._listeners: list[Listener] = []
        self._obstacle: MemwellError | None = None  # to serving `http.port`, for now
        self.url: str | None = None
        if services.settings.http.port is not None:
            self._take_port()

    def start(self, tasks: TaskGroup) -> None:
        self._tasks = tasks
        for listener in self._listeners:
            tasks.start_soon(listener.serve)

    def mend(self) -> None:
        """Serves `http.port`, if it was busy and has come free."""
        if self._obstacle and self._take_port():
            self._tasks.start_soon(self._listeners[-1].serve)

    def warnings(self) -> list[Notice]:
        obstacle = self._obstacle
        return [Notice("http_off", f"HTTP is not served yet. {obstacle}")] if obstacle else []

    def viewer_url(self) -> str:
        """Gives the viewer's address, and starts a listener for it if there is none."""
        if not self._listeners:
            self._listeners.append(self._listening(is_for_viewer=True))
            self._tasks.start_soon(self._listeners[-1].serve)
        return self._listeners[-1].site.url

    def revoke(self, credential: str) -> None:
        """Ends a credential's open connections. Any thread may call it."""
        for listener in self._listeners:
            self._loop.call_soon_threadsafe(listener.site.revoke, credential)

    def drain(self) -> None:
        for listener in self._listeners:
            listener.drain()

    def _take_port(self) -> bool:
        try:
            self._listeners.append(self._listening(is_for_viewer=False))
        except MemwellError as error:
            if error.code != "busy":
                raise
            if not self._obstacle:
                log.warning("HTTP is not served yet. %s", error)
            self._obstacle = error
            return False
        self._obstacle, self.url = None, self._listeners[-1].site.url
        return True

    def _listening(self, is_for_viewer: bool) -> "Listener":
        sdk.load()
        from memwell_daemon.transport.http import app

        return app.listen(self._services, is_for_viewer)


TICK_S = 2
FIRST_CALLS_S = 0.2  # whoever started the daemon is waiting

Until = Callable[[], Awaitable[None]]

log = logging.getLogger(__name__)


async def serve(services: Services, lock: Lock, until: Until) -> None:
    services.web = web = WebOnDemand(services)
    async with anyio.create_task_group() as tasks:
        web.start(tasks)
        unix_socket = UnixSocket(services, tasks)
        unix_socket.listen()
        log.info("memwelld %s is listening, as process %d", __version__, os.getpid())
        async with anyio.create_task_group() as serving:
            serving.start_soon(
                _mend_while_held, services, lock, unix_socket, web, serving.cancel_scope
            )
            await until()
            serving.cancel_scope.cancel()
        log.info("draining")
        systemd.notify("STOPPING=1")
        web.drain()
        unix_socket.drain(owns_path=lock.is_in_place())


async def _mend_while_held(
    services: Services,
    lock: Lock,
    unix_socket: UnixSocket,
    web: WebOnDemand,
    serving: anyio.CancelScope,
) -> None:
    """Mends the sockets at each tick, and stops serving once the lock or the database is gone."""
    await anyio.sleep(TICK_S)
    while lock.is_in_place() and services.database.is_in_place():
        try:
            unix_socket.mend()
            web.mend()
        except Exception as error:
            log.error("mending a socket failed", exc_info=error)
        await anyio.sleep(TICK_S)
    serving.cancel()


async def until_signalled(on_ready: Callable[[], None]) -> None:
    """Tells whoever started this process that it is ready, and waits for a signal to stop."""
    loop, signalled = asyncio.get_running_loop(), anyio.Event()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        loop.add_signal_handler(number, signalled.set)  # these stay, so none cuts the drain short
    on_ready()
    systemd.notify("READY=1")
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(_finish_starting)
        await signalled.wait()
        tasks.cancel_scope.cancel()


async def _finish_starting() -> None:
    await anyio.sleep(FIRST_CALLS_S)
    await sdk.loaded()
    footprint.start_collecting()
