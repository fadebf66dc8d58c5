"""Labelled turns, and how what `distil` keeps compares with the labels."""

import re
from pathlib import Path
from typing import NamedTuple

from memwell_daemon.text.distil import distil

DATA = Path(__file__).parents[1] / "data"


class Judged(NamedTuple):
    cases: int
    good: list[str]  # kept, and worth it
    junk: list[str]  # kept, and not
    missed: list[str]


def judge(name):
    lines = [line for line in (DATA / name).read_text().splitlines() if not line.startswith("#")]
    judged = Judged(len(lines), [], [], [])
    for line in lines:
        role, _, marked = line.replace("⏎", "\n").partition(": ")
        worthy = re.findall("«(.*?)»", marked)
        kept = [item.text for item in distil(re.sub("[«»]", "", marked), role).kept]
        for text in kept:
            (judged.good if any(_overlap(text, w) for w in worthy) else judged.junk).append(text)
        judged.missed.extend(w for w in worthy if not any(_overlap(text, w) for text in kept))
    return judged


def _overlap(kept, worthy):
    return kept in worthy or worthy in kept
