"""The sets, each in a home of its own, and questions that they cannot answer."""

import argparse
import json
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from bench import datasets
from bench.datasets import Dataset, Question
from bench.harness import Memwell, memwell

OWN_SETS = Path(__file__).parents[1] / "tests" / "data"
FAMILIES = ("longmemeval_s", "locomo", "cosqa", "gitbugs", "xquad")
FOREIGN_FROM_EACH = 40
PART_SIZES = (2, 8, 30)


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, nargs="?", help="the folder of public sets")
    parser.add_argument("--sets", nargs="+", metavar="NAME", help="only those that begin so")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep and reuse the homes here")


class Suite:
    def __init__(self, options: argparse.Namespace) -> None:
        own = {n: path for n, path in datasets.files(OWN_SETS).items() if n.startswith("notes-")}
        public = datasets.files(options.data) if options.data else {}
        self._files = {n: path for n, path in public.items() if _family(n) in FAMILIES} | own
        self._keep: Path | None = options.keep
        self.names = [name for name in self._files if name.startswith(tuple(options.sets or [""]))]
        self.load = cache(self._load)

    def _load(self, name: str) -> Dataset:
        if name.endswith("-parts"):
            return datasets.in_parts(self.load(name.removesuffix("-parts")), PART_SIZES)
        return datasets.load(self._files[name])

    @contextmanager
    def stored(self, dataset: Dataset, model: str, **settings: str) -> Iterator[Memwell]:
        """Imported and embedded."""
        folder = self._keep and self._keep / f"{dataset.name}-{model}"
        with memwell(folder, models_embedding=model, **settings) as running:
            if not running.shim().call("status")["memories"]:
                running.import_rows(dataset.rows)
            running.wait()
            yield running

    def translations(self, dataset: Dataset) -> list[Question]:
        """The questions of the same set in its other languages."""
        others = [name for name in self._files if name != dataset.name]
        parallel = [n for n in others if _family(n) == _family(dataset.name) == "xquad"]
        return [q._replace(project=dataset.name) for n in parallel for q in self.load(n).questions]

    def foreign(self, dataset: Dataset) -> list[Question]:
        """Questions from the other English sets, and those that the set lists as unanswerable."""
        others = [name for name in self._files if _family(name) != _family(dataset.name)]
        chance = random.Random(0)
        texts = [
            question.text
            for name in others
            if _language(name) == "en"
            for question in _sample(chance, self.load(name).questions)
        ]
        for name, path in self._files.items():
            if dataset.name.startswith(name) and path.parent == OWN_SETS:
                texts += json.loads(path.read_text())["unanswerable"]
        projects = [question.project for question in dataset.questions]
        return [Question(text, chance.choice(projects), frozenset()) for text in texts]

    def misplaced(self, parts: Dataset) -> list[Question]:
        """Each question in a distant part of its own set: a negative in the set's own language."""
        by_size = len(parts.questions) // len(PART_SIZES)
        return [
            Question(question.text, parts.questions[distant].project, frozenset())
            for at, question in enumerate(parts.questions)
            for distant in [at // by_size * by_size + (at + by_size // 2) % by_size]
        ]


def _sample(chance: random.Random, questions: Sequence[Question]) -> list[Question]:
    return chance.sample(questions, min(len(questions), FOREIGN_FROM_EACH))


def _family(name: str) -> str:
    return name.partition("-")[0]


def _language(name: str) -> str:
    return name.split("-")[1] if "-" in name else "en"
