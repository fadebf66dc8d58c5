"""Whole turns of the real clients, set up by `memctl setup`, against a scripted model."""

import json

import pytest

from memwell_cli.clients.table import SAFE_TOOLS
from tests.clients.real.programs import ClaudeCode, Codex, Copilot, Gemini, OpenCode, each
from tests.support.sandbox import eventually

pytestmark = [pytest.mark.client, pytest.mark.timeout(900)]

PROMPT, REPLY = "Add a refund endpoint to the shop", "I added the refund endpoint."
RULE, FACT = "We deploy the shop only on Thursdays.", "Refunds go through the ledger."
EVERY = ClaudeCode, Codex, Gemini, OpenCode, Copilot


def texts(program, query):
    return [hit["text"] for hit in program.memory.search(query)["results"]]


@each(*EVERY)
def test_a_turn_reads_and_writes_the_memory(program):
    program.memory.remember(RULE, kind="decision")
    program.set_up("--allow-tools")
    steps = program.calls("search", query="deploy"), program.calls("remember", content=FACT)

    first, searched, _ = program.turn(PROMPT, *steps, REPLY, options=program.may_remember)
    assert first.count("lasting memory that all my agents share") == 1
    assert searched.count(RULE) == first.count(RULE) + 1
    assert FACT in texts(program, "ledger")
    if isinstance(program, OpenCode):  # it has no hooks
        return
    assert first.count(RULE) == 1
    query = "SELECT agent, state FROM sessions WHERE agent != 'python'"
    eventually(lambda: program.box.query(query) == [(program.name, "ended")], 30)
    eventually(lambda: REPLY in json.dumps(program.memory.call("recall")), 30)


@each(ClaudeCode, Codex, Gemini, Copilot)
def test_a_resumed_session_has_one_brief(program):
    program.memory.remember(RULE, kind="decision")
    program.set_up()
    program.turn(PROMPT, REPLY)
    [request] = program.resumed("Now write its tests", "I wrote them.")
    assert request.count(REPLY)
    assert request.count(RULE) == 1


@each(*EVERY)
def test_forget_runs_unasked_only_where_doctor_says_so(program):
    kept = program.memory.remember(RULE)["id"]
    program.set_up("--allow-tools")
    program.turn(PROMPT, program.calls("forget", ids=[kept]), REPLY, options=program.may_remember)

    [(level, message)] = program.diagnosis()
    assert level == "ok"
    is_forgotten = RULE not in texts(program, "deploy")
    assert is_forgotten == ("`forget` too" in message) == isinstance(program, OpenCode)


@each(ClaudeCode, Gemini)
def test_yes_allows_no_tool_and_doctor_says_so(program):
    program.set_up()
    program.turn(PROMPT, program.calls("remember", content=FACT), REPLY)
    assert FACT not in texts(program, "ledger")
    [(level, message)] = program.diagnosis()
    assert level == "warning" and "headless" in message


@each(ClaudeCode, Gemini)
def test_the_tools_that_the_model_sees_at_once(program):
    program.set_up("--allow-tools")
    [request] = program.turn(PROMPT, REPLY)
    offered = {name.rpartition("_")[2] for name in request.tools if "memwell" in name}
    loaded = {"recall", "search", "remember"} if isinstance(program, ClaudeCode) else SAFE_TOOLS
    assert offered == set(loaded)


@each(Codex)
def test_doctor_and_codex_agree_on_which_hooks_are_trusted(program):
    def distrusted():
        with program.app_server() as server:
            return [h["eventName"] for h in server.hooks() if h["trustStatus"] != "trusted"]

    program.memory.remember(RULE, kind="decision")
    program.set_up(trusts_hooks=False)
    [request] = program.turn(PROMPT, REPLY)
    assert not request.count(RULE)
    assert request.count("Call `remember` unprompted")  # what it shows of the server's instructions
    [(level, message)] = program.diagnosis()
    assert level == "warning" and "SessionStart" in message

    program.set_up()
    assert (distrusted(), program.diagnosis()[0][0]) == ([], "ok")

    hooks = json.loads((program.box.user_home / ".codex/hooks.json").read_text())
    hooks["hooks"]["Stop"][0]["hooks"][0]["timeout"] = 4
    program.write(".codex/hooks.json", hooks)
    assert distrusted() == ["stop"]
    assert program.diagnosis()[0][1].endswith("trust them: Stop.")


@each(*EVERY)
def test_after_removal_nothing_of_memwell_reaches_the_model(program):
    program.memory.remember(RULE, kind="decision")
    program.set_up("--allow-tools")
    program.set_up("--remove")
    [request] = program.turn(PROMPT, REPLY)
    assert [
        words for words in (RULE, "Memwell", "memwell_", "memwell-") if request.count(words)
    ] == []
