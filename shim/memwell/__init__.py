"""Memwell's Python API: `from memwell import Client`."""

from memwell.client import Client
from memwell.errors import MemwellError
from memwell.version import __version__

__all__ = ["Client", "MemwellError", "__version__"]
