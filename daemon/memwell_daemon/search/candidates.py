"""A revision that a lane has put forward, and what is known about it."""

from collections.abc import Iterable

import msgspec
import numpy as np
from numpy.typing import NDArray

from memwell_daemon.store.database import Db, each
from memwell_daemon.text.forms import Form


class Candidate(msgspec.Struct):
    seq: int
    memory: str
    kind: str
    importance: int
    observed_at: int
    thread: str | None
    speaker: str | None
    language: str
    form: Form
    length: int
    uses: int
    head: str  # terms, with a space on each side of each
    body: str
    signals: dict[str, float] = {}
    shares: dict[str, float] = {}  # of the score, by signal
    score: float = 0.0
    matches: NDArray[np.float32] | None = None  # what each of the query's tokens adds to `spread`
    passage: tuple[int, int] | None = None  # the best one, once it has been embedded
    passages: list[tuple[int, float]] = []  # of an exchange: where each ends, and its nearness
    dated_at: int | None = None  # where its text holds a date that was asked for
    date_match: str | None = None
    before: int | None = None  # the neighbouring turns
    after: int | None = None
    former: int | None = None  # a wording that it replaced, and that matches better than its own

    def credit(self, name: str, share: float) -> None:
        """Adds to the score under a name, so that `explain` can account for it."""
        self.shares[name] = self.shares.get(name, 0.0) + share
        self.score += share

    @property
    def meaning(self) -> dict[str, float]:
        """Gives the encoder's signals, which are guessed from its words until it is embedded."""
        if "vector" in self.signals:
            return self.signals
        held = self.signals["coverage"]
        return {"vector": 0.7 * held**0.5, "late": 0.65 * held**0.5, "spread": 0.65 * held**0.5}


def best_first(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Sorts by score. Those with equal scores keep their order."""
    return sorted(candidates, key=lambda candidate: candidate.score, reverse=True)


def load(db: Db, seqs: Iterable[int]) -> list[Candidate]:
    """Reads what ranking needs to know of these revisions."""
    rows = db.execute(
        """SELECT r.seq, r.memory, r.kind, r.importance, r.observed_at,
               r.project || ' ' || r.thread,
               r.speaker, r.language, r.form, r.length,
               coalesce((SELECT count FROM uses WHERE memory = r.memory), 0),
               ' ' || head || ' ', ' ' || body || ' '
        FROM json_each(?) CROSS JOIN revisions r ON r.seq = value
        CROSS JOIN terms ON terms.rowid = r.seq""",
        (each(dict.fromkeys(seqs)),),
    )
    return [Candidate(*row) for row in rows]
