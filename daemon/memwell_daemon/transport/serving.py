"""The daemon's life, from listening to the drain."""

import asyncio
import logging
import os
import signal
from collections.abc import Awaitable, Callable

import anyio

from memwell import __version__
from memwell.errors import MemwellError, unwritable
from memwell.paths import Home
from memwell_daemon.backup import backups, leftovers
from memwell_daemon.core.settings import Settings
from memwell_daemon.runtime import footprint
from memwell_daemon.runtime.lock import Lock
from memwell_daemon.store.database import explained
from memwell_daemon.tools.services import Services
from memwell_daemon.transport import systemd
from memwell_daemon.transport.on_demand import WebOnDemand
from memwell_daemon.transport.unix_socket import UnixSocket

TICK_S = 2
FIRST_CALLS_S = 0.2  # whoever started the daemon is waiting

Until = Callable[[], Awaitable[None]]

log = logging.getLogger(__name__)


def serve(home: Home, settings: Settings, lock: Lock, until: Until) -> None:
    """Serves the home. `until` is called once it listens, and returns when it should stop."""
    services = _started(home, settings)
    try:
        anyio.run(_serve, services, lock, until)
    finally:
        # Without the lock, the whole home was deleted, and nothing must come back.
        if lock.is_in_place() and not services.database.is_in_place():
            services.database.rescue()
        services.close()
    log.info("stopped")


def _started(home: Home, settings: Settings) -> Services:
    try:
        leftovers.clear(home)
        services = Services(home, settings)
        services.start()
    except Exception as error:
        if isinstance(known := explained(error), MemwellError) and known.code == backups.DAMAGE:
            raise backups.with_way_back(home, known) from error
        if isinstance(known, OSError):
            raise unwritable(known.filename or home.folder, known) from error
        if known is not error:
            raise known from error
        raise
    return services


async def _serve(services: Services, lock: Lock, until: Until) -> None:
    services.web = web = WebOnDemand(services)
    async with anyio.create_task_group() as tasks:
        web.start(tasks)
        unix_socket = UnixSocket(services, tasks)
        await unix_socket.listen()
        log.info("memwelld %s is listening, as process %d", __version__, os.getpid())
        async with anyio.create_task_group() as serving:
            serving.start_soon(_mend_while_held, services, lock, unix_socket, serving.cancel_scope)
            await until()
            serving.cancel_scope.cancel()
        log.info("draining")
        systemd.notify("STOPPING=1")
        web.drain()
        unix_socket.drain(owns_path=lock.is_in_place())


async def _mend_while_held(
    services: Services, lock: Lock, unix_socket: UnixSocket, serving: anyio.CancelScope
) -> None:
    """Mends the socket at each tick, and ends the serving once the lock or the database is gone."""
    await anyio.sleep(TICK_S)
    while lock.is_in_place() and services.database.is_in_place():
        try:
            await unix_socket.mend()
        except Exception as error:
            log.error("mending the socket failed", exc_info=error)
        await anyio.sleep(TICK_S)
    serving.cancel()


async def until_signalled(on_ready: Callable[[], None]) -> None:
    """Tells whoever started this process that it is ready, and waits for a signal to stop."""
    loop, signalled = asyncio.get_running_loop(), anyio.Event()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        loop.add_signal_handler(number, signalled.set)  # these stay, so none cuts the drain short
    on_ready()
    systemd.notify("READY=1")
    loop.call_later(FIRST_CALLS_S, footprint.start_collecting)
    await signalled.wait()
