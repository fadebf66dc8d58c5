"""How many different things a scope holds.

The more there are, the likelier that one matches a query by chance. A thousand notes that differ
only in a number give chance no more room than one of them.
"""

from collections.abc import Sequence

import numpy as np

from memwell_daemon.index.space import Space
from memwell_daemon.models.embedder import above
from memwell_daemon.store.database import Db, each

SAMPLE = 200
ALIKE = 0.75


def distinct_share(db: Db, space: Space, seqs: Sequence[int]) -> float:
    """Estimates the share of these revisions that do not look like an earlier one."""
    query = """SELECT vector FROM json_each(?)
        CROSS JOIN passages ON revision = value AND generation = ? GROUP BY revision"""
    sample = seqs[:: len(seqs) // SAMPLE + 1]
    if not (blobs := [blob for (blob,) in db.execute(query, (each(sample), space.generation))]):
        return 1.0
    vectors = np.frombuffer(b"".join(blobs), np.int8).reshape(len(blobs), -1).astype(np.float32)
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1)
    alike = above(vectors @ vectors.T, space.embedder.vector_floor) >= ALIKE
    return float(1 - np.tril(alike, -1).any(axis=1).mean())
