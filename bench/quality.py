"""Retrieval quality through the shim, beside BM25, the mean vector and their rank fusion."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import mean

from bench import inside, suite
from bench.datasets import Dataset, Question
from bench.harness import Memwell, Server, milliseconds
from bench.measures import measures
from bench.pools import DEPTH
from bench.report import Report, parser
from bench.suite import Suite

MODES = ("fast", "auto", "quality")
RANK_FUSION_K = 60


class Asker:
    def __init__(self, shim: Server, dataset: Dataset) -> None:
        self._shim = shim
        self._labels: dict[str, str] = {}
        self.depth = DEPTH["conversations" if dataset.by_conversation else "documents"]

    def search(self, asked: Question, mode: str, include_weak: bool) -> dict:
        arguments = {"project": asked.project, "now": asked.now, "include_weak": include_weak}
        limit = self.depth + len(asked.ignored)
        return self._shim.call("search", query=asked.text, mode=mode, limit=limit, **arguments)

    def ranking(self, asked: Question, mode: str, include_weak: bool) -> tuple[list[str], float]:
        """The labels found, and the milliseconds that the search took."""
        replies = []
        took = milliseconds(lambda: replies.append(self.search(asked, mode, include_weak)))
        ids = [hit["id"] for hit in replies[0]["results"]]
        if new := [id for id in ids if id not in self._labels]:
            for memory in self._shim.call("get", ids=new)["memories"]:
                self._labels[memory["id"]] = memory["metadata"]["label"]
        return [self._labels[id] for id in ids], took


def main() -> None:
    arguments = parser(__doc__)
    suite.add_options(arguments)
    arguments.add_argument("--model", default="default", help="the embedding model")
    arguments.add_argument("--modes", nargs="+", choices=MODES, default=MODES)
    arguments.add_argument("--rerank-ms", default="0", help="the time that `auto` may rerank for")
    options = arguments.parse_args()
    report, sets = Report(options), Suite(options)
    for name in sets.names:
        dataset = sets.load(name)
        with sets.stored(dataset, options.model, search_rerank_ms=options.rerank_ms) as running:
            asker = Asker(running.shim(), dataset)
            _modes(report, asker, dataset, options.modes)
            _confidence(report, asker, dataset, sets.foreign(dataset))
            if options.model != "default" and (translated := sets.translations(dataset)):
                across = dataset._replace(name=f"{name}.across", questions=translated)
                _modes(report, asker, across, options.modes[:1])
            _baselines(report, running, dataset, asker.depth)
    report.finish()


def _modes(report: Report, asker: Asker, dataset: Dataset, modes: Sequence[str]) -> None:
    for mode in modes:
        if mode != "fast":  # loads the reranker, which `auto` would not wait for
            asker.search(dataset.questions[0]._replace(text="warm up"), "quality", True)
        rankings, times = zip(
            *(asker.ranking(q, mode, True) for q in dataset.questions), strict=True
        )
        _add(report, dataset, mode, rankings)
        report.add(f"{dataset.name}.{mode}.mean_ms", mean(times))


def _confidence(report: Report, asker: Asker, dataset: Dataset, foreign: list[Question]) -> None:
    """As an agent searches: only what is judged relevant."""
    rankings = [asker.ranking(asked, "fast", False)[0] for asked in dataset.questions]
    _add(report, dataset, "relevant_only", rankings)
    report.add(f"{dataset.name}.relevant_only.results", mean(map(len, rankings)))
    report.add(f"{dataset.name}.none.answerable", mean(not ranking for ranking in rankings))
    judged = (asker.search(asked, "fast", False)["confidence"] for asked in foreign)
    report.add(f"{dataset.name}.none.foreign", mean(word == "none" for word in judged))


def _baselines(report: Report, running: Memwell, dataset: Dataset, depth: int) -> None:
    running.stop()
    rankings = defaultdict(list)
    with inside.opened(running.home) as store:
        for asked in dataset.questions:
            count = max(depth, RANK_FUSION_K)
            lanes = {"bm25": store.by_bm25(asked, count), "vector": store.by_vector(asked, count)}
            for name, seqs in (lanes | {"rank_fusion": _fused(*lanes.values())}).items():
                rankings[name].append(store.labels(seqs[: depth + len(asked.ignored)]))
    for name, ranked in rankings.items():
        _add(report, dataset, name, ranked)


def _fused(*lanes: list[int]) -> list[int]:
    scores: dict[int, float] = defaultdict(float)
    for lane in lanes:
        for rank, seq in enumerate(lane, 1):
            scores[seq] += 1 / (RANK_FUSION_K + rank)
    return sorted(scores, key=scores.__getitem__, reverse=True)


def _add(report: Report, dataset: Dataset, method: str, rankings: Sequence[list[str]]) -> None:
    for name, value in measures(dataset.questions, rankings, dataset.by_conversation).items():
        report.add(f"{dataset.name}.{method}.{name}", value)


if __name__ == "__main__":
    main()
