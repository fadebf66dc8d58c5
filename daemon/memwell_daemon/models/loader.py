"""A model that is fetched and loaded in the background, and tried again while that fails."""

import logging
import threading
from collections.abc import Callable
from typing import Generic, Literal, TypeVar

from memwell.errors import MemwellError
from memwell_daemon.runtime.footprint import release_memory
from memwell_daemon.runtime.worker import Worker

T = TypeVar("T")
ModelState = Literal["ready", "loading", "unavailable", "off"]

FIRST_RETRY_S, LONGEST_RETRY_S = 15, 1800

log = logging.getLogger(__name__)


class Loader(Worker, Generic[T]):
    job, patience_s = "Loading a model", 0.05  # a load cannot be interrupted

    def __init__(
        self, name: str, load: Callable[[], T], on_settled: Callable[[], None] = lambda: None
    ) -> None:
        super().__init__()
        self.name = name
        self.value: T | None = None
        self.error: MemwellError | None = None
        self.settled = threading.Event()  # set once the model is ready, or has failed
        self._load = load
        self._on_settled = on_settled
        self._pause_s = FIRST_RETRY_S / 2

    @property
    def state(self) -> ModelState:
        if self.value is not None:
            return "ready"
        return "unavailable" if self.settled.is_set() else "loading"

    def retry_now(self) -> None:
        """Tries again at once, if the last attempt failed."""
        if self.state == "unavailable":
            self.settled.clear()
            self.notify()

    def work(self) -> float:
        """Tries once. Being offline is no fault, so a failure is kept in `error`, not raised."""
        try:
            self.value, self.error = self._load(), None
            self.stop()
        except MemwellError as error:
            self.error = error
            log.warning("%s", error.message)
        except Exception as error:
            self.error = MemwellError("internal", "Loading failed.", "See `memctl logs`.")
            log.error("loading %s failed", self.name, exc_info=error)
        release_memory()  # loading holds a model's weights twice
        self.settled.set()
        self._on_settled()
        self._pause_s = min(self._pause_s * 2, LONGEST_RETRY_S)
        return self._pause_s
