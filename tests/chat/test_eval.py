"""`eval` and its baseline."""

import json

import pytest

from memwell import MemwellError
from tests.cli.commands import error, result, text

YES = {"speak": True, "text": "Hi"}
POLICY = {"suite": "policy", "name": "p", "message": "Anyone?", "expect": {"action": "candidate"}}
JUDGE = POLICY | {"suite": "judge", "answer": YES, "expect": {"action": "send"}}
RECALL = {"suite": "recall", "name": "r", "ask": {"message": "hall?"}, "expect": {"has": ["nine"]}}
OWN = RECALL | {"memories": ["The hall opens at nine"]}


def lines(*cases):
    return "".join(json.dumps(case) + "\n" for case in cases)


def test_the_built_in_cases_pass_and_can_be_copied(shared):
    report = result(shared, "eval")
    assert (report["passed"], report["failed"]) == (True, [])
    assert {case["suite"] for case in report["cases"]} == {"recall", "judge", "policy"}
    assert len(text(shared, "eval", "--examples").splitlines()) == len(report["cases"])


@pytest.mark.parametrize(
    ("case", "fault"),
    [
        (POLICY | {"message": "@ben hi"}, "the action is 'drop'"),
        (POLICY | {"expect": {"action": "candidate", "gate": "direct"}}, "the gate is 'chance'"),
        (JUDGE | {"expect": {"action": "send", "text": "Ho"}}, "the text is 'Hi'"),
        (JUDGE | {"expect": {"action": "send", "reason": "why"}}, "lacks 'why'"),
        (JUDGE | {"answer": None, "expect": {"action": "drop"}}, "the judge was asked"),
        (JUDGE | {"message": "@ben hi", "expect": {"action": "drop"}}, "was not asked"),
        (OWN | {"expect": {"has": ["ten"]}}, "lacks 'ten'"),
        (OWN | {"expect": {"lacks": ["nine"]}}, "has 'nine'"),
        (OWN | {"expect": {"first": "ten"}}, "first memory"),
        (OWN | {"expect": {"empty": True}}, "not empty"),
    ],
)
def test_every_expectation_can_fail(memory, case, fault):
    [replayed] = memory.call("eval", {"cases": lines(case)})["cases"]
    assert not replayed["passed"]
    assert fault in replayed["faults"][0]


@pytest.mark.parametrize(
    "case",
    [
        *(7, POLICY, JUDGE | {"suite": "other"}, OWN | {"expect": {}}, RECALL | {"later": ["x"]}),
        *(OWN | {"expect": {"hsa": ["x"]}}, OWN | {"memories": [{}]}, OWN | {"ask": {}}),
        JUDGE | {"state": {"day": "08/01/2026"}},
        *(JUDGE | {name: {"typo": 1}} for name in ("policy", "state", "message")),
    ],
)
def test_a_bad_case_is_refused_by_its_line(memory, case):
    with pytest.raises(MemwellError, match="Line 2 "):
        memory.call("eval", {"cases": lines(POLICY, case)})


def test_a_regression_or_a_missing_case_fails_the_run(shared, memory, project, tmp_path):
    cases, baseline = tmp_path / "cases.jsonl", tmp_path / "baseline.json"
    command = ["eval", tmp_path, "--baseline", baseline, "--no-built-in", "-p", project]
    cases.write_text(lines(RECALL, POLICY), encoding="utf-16", newline="\r\n")
    id = memory.remember("The hall opens at nine")["id"]
    assert error(shared, *command)["code"] == "bad_baseline"
    text(shared, *command, "--update-baseline")
    recorded = baseline.read_text()
    assert json.loads(recorded) == {"policy": {"p": True}, "recall": {"r": True}}

    memory.revise(id, content="The hall opens at ten")
    done = shared.memctl(*command, "--update-baseline")
    assert (done.returncode, baseline.read_text()) == (1, recorded)
    assert "REGRESSED recall/r: the block lacks 'nine'" in done.stdout

    cases.write_text(lines(POLICY))
    done = shared.memctl(*command)
    assert (done.returncode, done.stdout.splitlines()[0]) == (1, "MISSING recall/r")
    assert result(shared, *command, "--suite", "policy")["passed"]
