"""Kinds against model-labelled cases. Rules may be tuned on the tuning set, never on the other."""

import json
from pathlib import Path

import pytest

from memwell_daemon.text.kinds import infer_kind

DATA = Path(__file__).parents[1] / "data"


@pytest.mark.parametrize("name", ["kinds_tuning", "kinds_held_out"])
def test_four_in_five_kinds_are_right(name):
    lines = (DATA / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
    right = [infer_kind(case["text"]) == case["kind"] for case in map(json.loads, lines)]

    assert sum(right) / len(right) >= 0.8
