from collections.abc import Sequence
from typing import Literal

from memwell_daemon.search.candidates import Candidate
from memwell_daemon.search.gathering import Gathering

Confidence = Literal["strong", "weak", "none"]


def judge(ranked: Sequence[Candidate], gathering: Gathering) -> tuple[Confidence, list[Candidate]]:
    kept = [
        c
        for c in ranked
        if c.signals.get("vector", 0) > 0.25 or c.signals["coverage"] > 0.4 or c.date_match
    ]
    return ("strong" if kept else "none"), kept
