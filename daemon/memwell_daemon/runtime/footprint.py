"""Being a modest neighbour on the user's machine."""

import ctypes
import gc
import os
import sys
import threading
import time
from contextlib import suppress

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8
BUSY_S = 0.2  # of processor time


def release_memory() -> None:
    """Hands freed memory back to the system, which glibc otherwise keeps."""
    gc.collect()
    _glibc("malloc_trim", 0)


def start_collecting() -> None:
    """Drops the garbage of importing, and spares later collections the modules themselves."""
    release_memory()
    gc.freeze()
    gc.set_threshold(5000)
    gc.enable()


def keep_heaps_small() -> None:
    """glibc gives each thread a heap, and after one large block keeps all such blocks there."""
    _glibc("mallopt", M_ARENA_MAX, 2)
    _glibc("mallopt", M_MMAP_THRESHOLD, 1 << 20)
    _glibc("mallopt", M_TRIM_THRESHOLD, 2 << 20)


def build_models_on_first_use() -> None:
    """The MCP SDK declares hundreds of pydantic models, of which a daemon meets a few dozen."""
    import pydantic

    pydantic.BaseModel.model_config["defer_build"] = True


class Trimmer:
    """Hands back what a spell of work has freed, once that spell is over."""

    def __init__(self) -> None:
        self._last_tick = self._last_trim = 0.0

    def tick(self) -> None:
        used = time.process_time()
        if used - self._last_tick < BUSY_S < used - self._last_trim:
            _glibc("malloc_trim", 0)
            self._last_trim = used
        self._last_tick = used


def _glibc(function: str, *arguments: int) -> None:
    with suppress(AttributeError):  # another C library
        getattr(ctypes.CDLL(None), function)(*arguments)


def lower_thread_priority() -> None:
    if sys.platform == "linux":  # elsewhere, priority belongs to the whole process
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 10)
