"""How many different things a scope holds.

The more there are, the likelier that one matches a query by chance. A thousand notes that differ
only in a number give chance no more room than one of them.
"""

from collections.abc import Sequence

import numpy as np

from memwell_daemon.index.space import Space

SAMPLE = 100
ALIKE = 0.75


def distinct_share(space: Space, sample: Sequence[int]) -> float:
    """Estimates the share of these revisions that do not look like an earlier one."""
    if not len(vectors := space.index.first_vectors(sample)):
        return 1.0
    floor = space.embedder.vector_floor
    alike = vectors @ vectors.T >= floor + ALIKE * (1 - floor)
    return float(1 - np.tril(alike, -1).any(axis=1).mean())
