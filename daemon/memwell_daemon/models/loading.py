"""Getting a model onto the machine and into fastembed, on CUDA where that works."""

import logging
from collections.abc import Callable, Generator
from typing import Any, TypeVar

import onnxruntime

from memwell.errors import MemwellError
from memwell_daemon.models import catalog
from memwell_daemon.models.catalog import Manifest, Role
from memwell_daemon.runtime import child

T = TypeVar("T")

CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"

log = logging.getLogger(__name__)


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
