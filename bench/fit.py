"""Fits the weights in search/weights.py on all the sets together, and prints them."""

import argparse
from collections.abc import Iterator

from bench import confidence_fit, inside, ranking_fit, suite
from bench.datasets import Dataset, Question
from bench.pools import Pool, pool
from bench.suite import Suite
from memwell_daemon.search import weights

Sets = dict[str, list[Pool]]

# How much each family of sets counts. XQuAD is many sets, all of them easy.
SHARES = {"locomo": 3, "longmemeval": 3, "cosqa": 2.5, "gitbugs": 1.5, "notes": 1, "xquad": 0.25}
FEW = 120  # questions, of a set that counts for little
FOREIGN, NO_MODEL, SHORT = " foreign", " no model", " short"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    suite.add_options(parser)
    parser.add_argument("--leave-out", action="store_true", help="also check on each set unseen")
    options = parser.parse_args()
    sets = dict(gathered(Suite(options)))
    if options.leave_out:
        for family in SHARES:
            before = ranking_fit.current()
            fit({name: pools for name, pools in sets.items() if not name.startswith(family)})
            show({n: p for n, p in sets.items() if n.startswith(family)}, "unseen")
            ranking_fit.put(before)
    fit(sets)
    show(sets, "seen")
    for table in ("TEXT", "CONTEXT", "PLAIN", "CONFIDENCE", "STRONG"):
        print(table, "=", getattr(weights, table))


def gathered(sets: Suite) -> Iterator[tuple[str, list[Pool]]]:
    for name in sets.names:
        is_small = name.startswith(("notes", "xquad"))
        for dataset in map(sets.load, [name, f"{name}-parts"] if is_small else [name]):
            for model in ("default", "multilingual") if is_small else ("default",):
                yield from gathered_in(sets, dataset, model)


def gathered_in(sets: Suite, dataset: Dataset, model: str) -> Iterator[tuple[str, list[Pool]]]:
    is_xquad = dataset.name.startswith("xquad")
    has_parts = is_xquad and dataset.name.endswith("-parts")
    asked = {
        "": dataset.questions,
        FOREIGN: (sets.misplaced if has_parts else sets.foreign)(dataset),
    }
    asked |= {suffix + SHORT: _shortened(_few(some)) for suffix, some in asked.items()}
    with sets.stored(dataset, model) as running:
        running.stop()
        with inside.opened(running.home) as store:
            for suffix, questions in asked.items():
                name, some = f"{dataset.name} {model}{suffix}", _few(questions)
                chosen = some if is_xquad else questions
                yield name, [pool(store, q, dataset.by_conversation, True) for q in chosen]
                if model == "default":
                    without = [pool(store, q, dataset.by_conversation, False) for q in some]
                    yield name + NO_MODEL, without


def fit(sets: Sets) -> None:
    shares = {name: _share(name) for name in sets}
    whole = {n: p for n, p in sets.items() if not any(x in n for x in (FOREIGN, SHORT, "-parts"))}
    ranking_fit.fit(whole, shares)
    confidence_fit.fit(sets, shares)
    confidence_fit.fit_strong({n: p for n, p in sets.items() if SHORT not in n})


def show(sets: Sets, heading: str) -> None:
    for name, pools in sets.items():
        figures = {} if FOREIGN in name else ranking_fit.judged(pools)
        figures["none"] = confidence_fit.share_of_none(pools)
        print(f"{heading} {name:<48}", *(f"{key} {value:.3f}" for key, value in figures.items()))


def _share(name: str) -> float:
    share = next((share for family, share in SHARES.items() if name.startswith(family)), 1)
    return share / 3 if NO_MODEL in name or SHORT in name else share


def _shortened(questions: list[Question]) -> list[Question]:
    """To their longest word or two, since agents often search so."""
    return [
        asked._replace(text=" ".join(sorted(asked.text.split(), key=len)[-1 - at % 2 :]))
        for at, asked in enumerate(questions)
    ]


def _few(questions: list[Question]) -> list[Question]:
    return questions[:: -(-len(questions) // FEW) or 1]


if __name__ == "__main__":
    main()
