"""The caches that hold users' words, which an erasure must empty."""

import threading
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar, cast
from weakref import WeakSet

F = TypeVar("F", bound=Callable[..., Any])

_caches: WeakSet[Any] = WeakSet()
_lock = threading.Lock()


def until_erasure(size: int) -> Callable[[F], F]:
    """Keeps a function's latest results, as `lru_cache` does, until `clear` is called."""

    def decorate(function: F) -> F:
        with _lock:
            _caches.add(cached := lru_cache(size)(function))
        return cast(F, cached)

    return decorate


def clear() -> None:
    with _lock:
        for cached in _caches:
            cached.cache_clear()
