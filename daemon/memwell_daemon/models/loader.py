"""A model that is fetched and loaded in the background, and tried again while that fails."""

import logging
import threading
from collections.abc import Callable, Generator
from typing import Any, Generic, Literal, TypeVar

import onnxruntime

from memwell.errors import MemwellError
from memwell_daemon.models import catalog
from memwell_daemon.models.catalog import Manifest, Role
from memwell_daemon.runtime import child
from memwell_daemon.runtime.footprint import release_memory
from memwell_daemon.runtime.worker import Worker

T = TypeVar("T")
ModelState = Literal["ready", "loading", "unavailable", "off"]
FIRST_RETRY_S, LONGEST_RETRY_S = 15, 1800
CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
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


def fetching(role: Role, name: str, may_download: bool) -> Generator[tuple[float, str], None, None]:
    """Prepares the model if need be, and yields the share done. Raises: MemwellError."""
    if not catalog.is_intact(role, name):
        module = "memwell_daemon.models.download"
        yield from child.run(module, [role, name, may_download], tuple[float, str])


def fetch(role: Role, name: str, may_download: bool) -> Manifest:
    for _ in fetching(role, name, may_download):
        pass
    if manifest := catalog.find(role, name):
        return manifest
    raise MemwellError("model_unavailable", f"The files of {name} changed.", "Try again.")


def on_best_device(name: str, manifest: Manifest, device: str, load: Callable[..., T]) -> T:
    """Loads on CUDA, or else the CPU. `load` takes fastembed's options and runs the model once."""
    options: dict[str, Any] = {
        "specific_model_path": manifest.folder,
        "cache_dir": manifest.folder,
        "threads": 1,  # more would spin; the pool gives the parallelism
        "enable_cpu_mem_arena": False,  # an arena never shrinks
    }
    if device == "auto" and CUDA in onnxruntime.get_available_providers():
        try:
            onnxruntime.preload_dlls()  # CUDA and cuDNN, where pip has put them
            return load(providers=[CUDA, CPU], **options)
        except Exception as error:
            log.warning("CUDA does not work (%s); using the CPU", type(error).__name__)
    try:
        return load(providers=[CPU], **options)
    except Exception as error:
        reason = f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"
        hint = f"Replace or delete {manifest.folder}, then run `memctl models pull`."
        message = f"The model {name} cannot be loaded ({reason})."
        raise MemwellError("model_unavailable", message, hint) from error
