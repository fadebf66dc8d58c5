"""The daemon's life, from listening to the drain."""

import logging
import os
import signal
from collections.abc import AsyncIterator, Callable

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

log = logging.getLogger(__name__)


def serve(home: Home, settings: Settings, lock: Lock, on_ready: Callable[[], None]) -> None:
    services = _started(home, settings)
    try:
        anyio.run(_serve, services, lock, on_ready)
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


async def _serve(services: Services, lock: Lock, on_ready: Callable[[], None]) -> None:
    services.web = web = WebOnDemand(services)
    with anyio.open_signal_receiver(signal.SIGTERM, signal.SIGINT, signal.SIGHUP) as signals:
        async with anyio.create_task_group() as tasks:
            web.start(tasks)
            unix_socket = UnixSocket(services, tasks)
            await unix_socket.listen()
            log.info("memwelld %s is listening, as process %d", __version__, os.getpid())
            on_ready()
            tasks.start_soon(_settle)
            systemd.notify("READY=1")
            held = lock, services.database
            while await _is_quiet(signals) and all(part.is_in_place() for part in held):
                try:
                    await unix_socket.mend()
                    await anyio.to_thread.run_sync(services.tidy)
                except Exception as error:
                    log.error("tidying failed", exc_info=error)
            log.info("draining")
            systemd.notify("STOPPING=1")
            web.drain()
            unix_socket.drain(owns_path=lock.is_in_place())


async def _settle() -> None:
    await anyio.sleep(FIRST_CALLS_S)
    footprint.start_collecting()


async def _is_quiet(signals: AsyncIterator[signal.Signals]) -> bool:
    """Waits for one tick. False if a signal ends it."""
    with anyio.move_on_after(TICK_S):
        await anext(signals)
        return False
    return True
