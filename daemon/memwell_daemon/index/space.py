"""One generation of vectors, together with the model that makes them and their warm index."""

import threading
from concurrent.futures import Future
from functools import lru_cache
from pathlib import Path

import numpy as np

from memwell_daemon.index import vectors
from memwell_daemon.index.vector_index import VectorIndex
from memwell_daemon.index.vectors import Generation
from memwell_daemon.models.embedder import Embedder, Embedding
from memwell_daemon.models.loader import Loader
from memwell_daemon.models.pool import ModelPool
from memwell_daemon.store.database import Database

CACHED_QUERIES = 512
_KEYS_PER_STEP = 256


class Space:
    """Usable from the start: until its index is complete, searches scan the table."""

    def __init__(
        self, generation: Generation, embedder: Embedder, pool: ModelPool, folder: Path
    ) -> None:
        self.generation = generation.seq
        self.embedder = embedder
        self.index = VectorIndex(index_path(folder, generation), embedder.dimensions)
        # Held from a commit until the index agrees with it, so that no erased vector slips in.
        self.settling = threading.Lock()
        self.embed_query = lru_cache(CACHED_QUERIES)(self._embed_query)
        self._pool = pool
        self._missing: list[int] | None = None

    @property
    def is_loaded(self) -> bool:
        """Whether the index file has been read, before which nothing may be added."""
        return self._missing is not None

    def warm(self, database: Database) -> None:
        """Takes one step towards an index that holds just what the table holds."""
        with self.settling, database.reading() as db:
            if self._missing is None:
                self.index.load()
                stored, indexed = np.array(vectors.keys(db, self.generation)), self.index.keys()
                self.index.remove(np.setdiff1d(indexed, stored).tolist())
                self._missing = np.setdiff1d(stored, indexed).tolist()
            rows = vectors.by_key(db, self._missing[-_KEYS_PER_STEP:])
            self.index.add([key for key, _ in rows], [vector for _, vector in rows])
            del self._missing[-_KEYS_PER_STEP:]
            self.index.is_complete = not self._missing

    def start_embedding(self, query: str) -> Future[Embedding]:
        """Embeds a query on another thread, so that the caller can look for words meanwhile."""
        return self._pool.threads.submit(self.embed_query, query)

    def _embed_query(self, text: str) -> Embedding:
        with self._pool.turn("query"):
            return self.embedder.embed_query(text)


class Model:
    """A generation whose model may not have loaded yet."""

    def __init__(self, generation: Generation, loader: Loader[Embedder]) -> None:
        self.generation = generation
        self.loader = loader
        self.space: Space | None = None


def index_path(folder: Path, generation: Generation) -> Path:
    return folder / f"{generation.id}.usearch"
