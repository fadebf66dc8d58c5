"""How good a ranking is."""

from collections.abc import Iterable, Sequence
from statistics import mean

from bench.datasets import Question

CUT = 5


def measures(
    questions: Sequence[Question], rankings: Iterable[Sequence[str]], by_conversation: bool
) -> dict[str, float]:
    """A ranking is a list of labels, the best first. A label counts once."""
    any_found, all_found, reciprocal = [], [], []
    for asked, ranking in zip(questions, rankings, strict=True):
        labels = [label for label in dict.fromkeys(ranking) if label not in asked.ignored][:10]
        ranks = [rank for rank, label in enumerate(labels, 1) if label in asked.relevant]
        any_found.append(bool(ranks) and ranks[0] <= CUT)
        all_found.append(asked.relevant <= set(labels[:CUT]))
        reciprocal.append(1 / ranks[0] if ranks else 0)
    if by_conversation:
        return {"any@5": mean(any_found), "all@5": mean(all_found)}
    return {"hit@5": mean(any_found), "mrr@10": mean(reciprocal)}
