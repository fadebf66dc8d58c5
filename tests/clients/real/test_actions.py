"""What the hooks bring to the real clients' models in the middle of a turn."""

import json
import threading

import pytest

from tests.clients.real.programs import ClaudeCode, Codex, Copilot, Gemini, each
from tests.support.sandbox import PATIENCE_S, eventually

pytestmark = [pytest.mark.client, pytest.mark.timeout(900)]

HOOKED = ClaudeCode, Codex, Gemini, Copilot
NOTE = "Amounts in refunds.py are whole cents, never floats."
RULE = "Never commit to the stable branch."
TASK = "Inspect the ledger tables"
BUILD = """\
test -e schema.lock && exec echo built
echo 'Error: cannot open the schema lock for the orders database' >&2
exit 1
"""


@each(*HOOKED)
def test_a_files_note_comes_once_when_the_file_is_read(program):
    def note_and_read():  # after the brief and the prompt, which would give the note away
        program.memory.remember(NOTE)
        return program.reads("refunds.py")

    (program.folder / "refunds.py").write_text("FEE = 30\n")
    program.memory.remember(RULE)
    program.set_up()
    steps = note_and_read, program.runs("cat refunds.py"), "The fee is 30."
    requests = program.turn("What is the fee?", *steps, options=program.may_run)
    assert [request.count(NOTE) for request in requests] == [0, 1, 1]
    assert requests[1].count("FEE = 30")


@each(*HOOKED)
def test_what_fixed_a_command_in_one_session_comes_when_it_fails_in_the_next(program):
    (program.folder / "build.sh").write_text(BUILD)
    program.set_up()
    build, remedy = program.runs("sh build.sh"), "touch schema.lock"
    reply = "The build works now. It needed the schema lock, which was missing."
    steps = build, program.runs(remedy), build, reply
    program.turn("The build of the shop is broken, mend it", *steps, options=program.may_run)
    eventually(lambda: program.memory.search(kind="exchange")["results"], 30)

    (program.folder / "schema.lock").unlink()
    before, after = program.turn("Ship version two", build, "It fails.", options=program.may_run)
    assert after.count(remedy) == before.count(remedy) + 1


@each(ClaudeCode)
def test_hooks_in_the_shim_bring_a_files_note_and_a_failures_remedy(program):
    def set_up_in_shim(*options, set_up=program.set_up):
        set_up("--hooks-in-shim", *options)
        settings = json.loads((program.box.user_home / ".claude/settings.json").read_text())
        assert "memwell-hook" not in json.dumps(settings["hooks"]["PostToolUse"])

    program.set_up = set_up_in_shim
    test_a_files_note_comes_once_when_the_file_is_read(program)
    test_what_fixed_a_command_in_one_session_comes_when_it_fails_in_the_next(program)


@each(ClaudeCode, Codex)
def test_a_subagent_gets_the_rules_and_leaves_its_parents_checkpoint(program):
    program.memory.remember(RULE, kind="preference")
    program.set_up("--allow-tools")
    program.model.scripts[TASK] = [program.calls("checkpoint", goal="Count tables"), "Two."]
    steps = program.calls("checkpoint", goal="Audit refunds"), *program.delegates(TASK), "Audited."
    program.turn("Have a helper look at the books", *steps)

    first, saved = program.model.heard(TASK)
    assert first.count(RULE) == 1
    assert saved.count("checkpoint") > first.count("checkpoint")
    brief = json.dumps(program.memory.call("recall"))
    assert "Audit refunds" in brief
    assert "Count tables" not in brief


@each(Codex)
def test_two_terminals_of_one_codex_keep_their_own_checkpoints(program):
    has_begun, has_the_other_ended = threading.Event(), threading.Event()

    def checkpoint_later():
        has_begun.set()
        assert has_the_other_ended.wait(PATIENCE_S)
        return program.calls("checkpoint", goal="Refunds")

    program.set_up()
    program.model.scripts = {
        "Add a refund endpoint": [checkpoint_later, "Added."],
        "Speed up the cart": [program.calls("checkpoint", goal="Carts"), "Faster."],
    }
    with program.app_server() as server:
        one, other = server.open_terminal(), server.open_terminal()
        server.prompt(one, "Add a refund endpoint")
        assert has_begun.wait(PATIENCE_S)
        server.prompt(other, "Speed up the cart")
        server.wait(other)
        has_the_other_ended.set()
        server.wait(one)
    query = """SELECT s.external_id FROM changes c JOIN sessions s ON s.id = c.subject
        WHERE c.data ->> '$.progress.goal' = ? GROUP BY 1"""
    assert program.box.query(query, "Refunds") == [(one,)]
    assert program.box.query(query, "Carts") == [(other,)]
