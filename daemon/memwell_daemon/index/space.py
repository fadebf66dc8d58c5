"""One generation of vectors, together with the model that makes them and their warm index."""

from memwell_daemon.index.vector_index import VectorIndex
from memwell_daemon.index.vectors import Generation
from memwell_daemon.models.embedder import Embedder, Embedding
from memwell_daemon.models.loader import Loader
from memwell_daemon.models.pool import ModelPool
from memwell_daemon.store.database import Database
from memwell_daemon.text import caches

CACHED_QUERIES = 512


class Space:
    def __init__(
        self, generation: Generation, embedder: Embedder, pool: ModelPool, database: Database
    ) -> None:
        """Reads all the generation's vectors."""
        self.generation = generation.seq
        self.embedder = embedder
        following = database.follow(VectorIndex.table)
        self.index = VectorIndex(*following, generation.seq, embedder.dimensions)
        self.index.catch_up()
        self.embed_query = caches.until_erasure(CACHED_QUERIES)(self._embed_query)
        self._pool = pool

    def _embed_query(self, text: str) -> Embedding:
        with self._pool.turn("query"):
            return self.embedder.embed_query(text)


class Model:
    """A generation whose model may not have loaded yet."""

    def __init__(self, generation: Generation, loader: Loader[Embedder]) -> None:
        self.generation = generation
        self.loader = loader
        self.space: Space | None = None
