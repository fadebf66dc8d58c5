"""A benchmark's figures: printed as they come, saved as JSON, and held to thresholds."""

import argparse
import json
import operator
import re
import sys
from pathlib import Path

from bench.harness import Timing, milliseconds

_THRESHOLD = re.compile(r"(.+?)\s*(>=|<=)\s*(-?\d*\.?\d+)")
_COMPARE = {">=": operator.ge, "<=": operator.le}


def parser(description: str | None) -> argparse.ArgumentParser:
    """With the options that every benchmark takes."""
    options = argparse.ArgumentParser(description=description)
    options.add_argument("--save", type=Path, metavar="FILE", help="write the figures as JSON")
    options.add_argument(
        "--require",
        action="append",
        default=[],
        type=_threshold,
        metavar="NAME>=VALUE",
        help="exit with 1 unless this holds; <= works too",
    )
    return options


class Report:
    def __init__(self, options: argparse.Namespace) -> None:
        self.figures: dict[str, float] = {}
        self._options = options
        self.add("machine.loop_ms.before", loop_ms())

    def add(self, name: str, value: float) -> None:
        self.figures[name] = round(value, 4)
        print(f"{name:<52} {value:10.3f}", flush=True)

    def add_timing(self, name: str, timing: Timing) -> None:
        self.add(f"{name}.median_ms", timing.median)
        self.add(f"{name}.p95_ms", timing.p95)

    def finish(self) -> None:
        self.add("machine.loop_ms.after", loop_ms())
        if self._options.save:
            self._options.save.write_text(json.dumps(self.figures, indent=1) + "\n")
        missed = [
            f"{name} is {self.figures.get(name, 'not measured')}, and must be {sign} {bound}"
            for name, sign, bound in self._options.require
            if name not in self.figures or not _COMPARE[sign](self.figures[name], bound)
        ]
        if missed:
            sys.exit("\n".join(missed))


def loop_ms() -> float:
    """A fixed piece of Python. A shared machine's speed varies, and this shows how it stood."""
    return Timing.of([milliseconds(sum, (n * n for n in range(10**6))) for _ in range(5)]).median


def _threshold(text: str) -> tuple[str, str, float]:
    if not (match := _THRESHOLD.fullmatch(text.strip())):
        raise argparse.ArgumentTypeError("write it as 'locomo.fast.hit@5>=0.8'")
    return match[1], match[2], float(match[3])
