"""A model that is fetched and loaded in the background, and tried again while that fails."""

import logging
import threading
from collections.abc import Callable
from typing import Generic, Literal, TypeVar

from memwell.errors import MemwellError
from memwell_daemon.runtime.footprint import release_memory

T = TypeVar("T")
ModelState = Literal["ready", "loading", "unavailable", "off"]

FIRST_RETRY_S, LONGEST_RETRY_S = 15, 1800

log = logging.getLogger(__name__)


class Slot(Generic[T]):
    def __init__(
        self, name: str, load: Callable[[], T], on_settled: Callable[[], None] = lambda: None
    ) -> None:
        self.name = name
        self.value: T | None = None
        self.error: MemwellError | None = None
        self.settled = threading.Event()  # set once the slot is ready, or has failed
        self._load = load
        self._on_settled = on_settled
        self._retry = threading.Event()
        self._closed = False

    @property
    def state(self) -> ModelState:
        if self.value is not None:
            return "ready"
        return "unavailable" if self.settled.is_set() else "loading"

    def start(self) -> None:
        threading.Thread(target=self._keep_trying, name="model-loader", daemon=True).start()

    def retry_now(self) -> None:
        if self.state == "unavailable":
            self.settled.clear()
            self._retry.set()

    def close(self) -> None:
        self._closed = True
        self._retry.set()

    def _keep_trying(self) -> None:
        pause = FIRST_RETRY_S
        while not self._closed:
            try:
                self.value, self.error = self._load(), None
            except MemwellError as error:
                self.error = error
                log.warning("%s", error.message)
            except Exception as error:
                self.error = MemwellError("internal", "Loading failed.", "See `memctl logs`.")
                log.error("loading %s failed", self.name, exc_info=error)
            release_memory()  # loading holds a model's weights twice
            self.settled.set()
            self._on_settled()
            if self.value is not None:
                return
            self._retry.wait(pause)
            self._retry.clear()
            pause = min(pause * 2, LONGEST_RETRY_S)
