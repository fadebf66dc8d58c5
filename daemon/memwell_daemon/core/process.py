"""Being a modest neighbour on the user's machine."""

import ctypes
import gc
import os
import sys
import threading
from contextlib import suppress


def release_memory() -> None:
    """Hands freed memory back to the system, which glibc otherwise keeps."""
    gc.collect()
    with suppress(AttributeError):
        ctypes.CDLL(None).malloc_trim(0)


def lower_thread_priority() -> None:
    if sys.platform == "linux":  # elsewhere, priority belongs to the whole process
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 10)
