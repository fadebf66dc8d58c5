"""Memwell's Python API: `from memwell import Client`."""

from memwell.errors import MemwellError
from memwell.version import __version__

__all__ = ["Client", "MemwellError", "__version__"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memwell.client import Client
else:

    def __getattr__(name: str) -> type:
        """Imports `Client` when it is asked for, since the hook mostly does without it."""
        if name != "Client":
            raise AttributeError(f"module 'memwell' has no attribute {name!r}")
        from memwell.client import Client

        return Client
