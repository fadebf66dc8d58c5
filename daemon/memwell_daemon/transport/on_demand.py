"""HTTP, which costs nothing until `http.port` or the viewer asks for it."""

import asyncio
from typing import TYPE_CHECKING

from anyio.abc import TaskGroup

from memwell_daemon.auth.admission import Admission
from memwell_daemon.tools.services import Services

if TYPE_CHECKING:
    from memwell_daemon.transport.http.listener import Listener


class WebOnDemand:
    """The daemon's `Web`."""

    def __init__(self, services: Services) -> None:
        """Raises: MemwellError, if `http.port` cannot be served as the settings say."""
        self.admission = Admission()
        self._services = services
        self._loop = asyncio.get_running_loop()
        is_on = services.settings.http.port is not None
        self._listener = self._listening(is_for_viewer=False) if is_on else None
        self.url = self._listener.site.url if self._listener else None

    def start(self, tasks: TaskGroup) -> None:
        self._tasks = tasks
        if self._listener:
            tasks.start_soon(self._listener.serve)

    def viewer_url(self) -> str:
        if not self._listener:
            self._listener = self._listening(is_for_viewer=True)
            self._tasks.start_soon(self._listener.serve)
        return self._listener.site.url

    def revoke(self, credential: str) -> None:
        """From any thread."""
        if self._listener:
            self._loop.call_soon_threadsafe(self._listener.site.revoke, credential)

    def drain(self) -> None:
        if self._listener:
            self._listener.drain()

    def _listening(self, is_for_viewer: bool) -> "Listener":
        from memwell_daemon.transport.http import app

        return app.listen(self._services, is_for_viewer)
