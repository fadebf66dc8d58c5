"""A few seconds of `bench.soak`, and its judgement."""

import pytest

from bench.harness import memwell
from bench.soak import agents, levels


@pytest.mark.soak
def test_a_short_soak_has_no_errors():
    plan = agents.Plan(seconds=2, clients=4, pause_s=0.005, seed=0, rows=5)
    with memwell(models_embedding="off", models_reranker="off") as running:
        outcome = agents.run(running, plan)
    assert outcome.done["remember"] and outcome.errors == []
    assert all(outcome.samples[-1][name] > 0 for name in ("memory_mb", "descriptors", "threads"))
    assert outcome.samples[-1].keys() >= levels.SLACK.keys()


def test_a_slow_leak_is_told_from_warming_up_and_from_spikes():
    warming = [min(second, 100) + 50 * (second % 7 == 0) for second in range(300)]
    leaking = [value + second / 10 for second, value in enumerate(warming)]
    assert not levels.level(warming).is_rising(slack=8)
    assert levels.level(leaking).is_rising(slack=8)
