"""Being a modest neighbour on the user's machine."""

import ctypes
import gc
import time
from contextlib import suppress

from memwell_daemon.runtime.worker import TICK_S, Worker

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8
BUSY_S = 0.2  # of processor time


class Trimmer(Worker):
    """Hands freed memory back to the system, once a burst of work is over."""

    job, period_s = "Trimming memory", TICK_S
    _last_round = _last_trim = 0.0

    def work(self) -> None:
        used = time.process_time()
        if used - self._last_round < BUSY_S < used - self._last_trim:
            trim_heaps()
            self._last_trim = used
        self._last_round = used


def release_memory() -> None:
    """Hands freed memory back to the system, which glibc otherwise keeps."""
    gc.collect()
    trim_heaps()


def start_collecting() -> None:
    """Drops the garbage of importing, and spares later collections the modules themselves."""
    release_memory()
    gc.freeze()
    gc.set_threshold(5000)
    gc.enable()


def keep_heaps_small() -> None:
    """Limits glibc, which would give each thread a heap and keep large blocks in it."""
    _glibc("mallopt", M_ARENA_MAX, 2)
    _glibc("mallopt", M_MMAP_THRESHOLD, 1 << 20)
    _glibc("mallopt", M_TRIM_THRESHOLD, 2 << 20)


def build_models_on_first_use() -> None:
    """Defers the MCP SDK's hundreds of pydantic models, of which a daemon meets a few dozen."""
    import pydantic

    pydantic.BaseModel.model_config["defer_build"] = True


def trim_heaps() -> None:
    """Hands back what is free already, without collecting garbage first."""
    _glibc("malloc_trim", 0)


def _glibc(function: str, *arguments: int) -> None:
    with suppress(AttributeError):  # another C library
        getattr(ctypes.CDLL(None), function)(*arguments)
