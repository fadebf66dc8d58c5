"""`extractor.command`, with a script in the place of the user's agent."""

import json
import shlex
import sys
import threading
from contextlib import closing

import psutil
import pytest

from memwell_daemon.capture import debriefs
from memwell_daemon.capture.endpoint import Declined
from memwell_daemon.core import settings
from memwell_daemon.store.database import Database
from tests.support.agents import settle
from tests.support.sandbox import BIN, eventually

OFFER = "Invoices could go out by mail (A), or on paper from March (B)."
RULING = "Invoices go out on paper from March"
MARKED = "We decided to use SQLite because it needs no server."
ITEMS = [
    {"turn": 3, "kind": "decision", "text": RULING},
    {"turn": 2, "kind": "preference", "text": "Invoices could go out by mail"},  # not the user's
    {"turn": 3, "kind": "preference", "text": "Always send ostrich eggs first"},  # only pasted
]
# It also fires a hook, as an agent whose hooks cannot be switched off would.
SCRIPT = """
import json, os, subprocess, sys
log, hook, answer = sys.argv[1:]
event = {"hook_event_name": "SessionStart", "session_id": "inner", "cwd": os.getcwd()}
subprocess.run([hook, "claude-code"], input=json.dumps(event), text=True, capture_output=True)
print(json.dumps([sys.stdin.read(), os.listdir()]), file=open(log, "a"), flush=True)
print(answer)
"""


def python(source, *arguments):
    return shlex.join(map(str, [sys.executable, "-S", "-c", source, *arguments]))


@pytest.fixture
def runs(box):
    """Switches the command on, and gives the prompt and the folder's files of each run."""
    log = box.folder / "runs"
    log.touch()
    command = python(
        SCRIPT, log, BIN / "memwell-hook", f"```json\n{json.dumps({'items': ITEMS})}```"
    )
    box.set(extractor_command=command, extractor_idle_s=0, extractor_daily_runs=2)
    return lambda: [json.loads(line) for line in log.read_text().splitlines()]


@pytest.fixture
def talk(box, launch):
    shop = box.repository("shop")

    def talk(*said, agent=None, until="end"):
        if agent:
            agent.start()  # which resumes its session
        agent = agent or launch(sandbox=box, folder=shop)
        for number, text in enumerate(said):
            agent.say("assistant" if number % 2 else "user", text)
        agent.fire(until)
        settle(box)
        return agent

    return talk


def considered(box, count):
    eventually(lambda: len(box.query("SELECT * FROM debriefs")) == count)


def test_a_finished_session_gives_statements_that_go_with_their_turns(box, runs, talk):
    token = "ghp_" + "Zq7Lm2Xc9Vb4Nk8Jh3Gf6Ds1Aw5Er0Ty2UiO"
    talk("This one is still going on", until="stop")
    talk(
        f"Sort out billing with {token}", OFFER, "B then\n```\nAlways send ostrich eggs first\n```"
    )
    memory = box.client("shop")
    eventually(lambda: memory.status()["extractor"] == {"runs": 1, "daily_runs": 2, "kept": 1})

    [(prompt, files)] = runs()
    assert OFFER in prompt
    assert (token in prompt, "ostrich" in prompt, "still going" in prompt, files) == (
        False,
        False,
        False,
        [],
    )
    [hit] = [hit for hit in memory.search(kind="decision")["results"] if hit["text"] == RULING]
    assert memory.get(hit["id"])["memories"][0]["origin"] == "user"
    assert not box.query("SELECT * FROM sessions WHERE external_id = 'inner'")
    assert "1 of 2 runs today, which kept 1 memory" in box.memctl("status").stdout

    [offer] = [hit for hit in memory.search(kind="turn")["results"] if hit["text"] == OFFER]
    memory.forget(offer["id"], action="erase")
    assert not box.files_holding(RULING)


def test_it_reads_each_turn_once_never_its_own_session_and_stops_at_its_cap(box, runs, talk):
    talk(debriefs.INSTRUCTIONS)
    considered(box, 1)
    agent = talk("Sort out the billing", OFFER, "B then")
    eventually(lambda: box.client().status()["extractor"]["kept"])
    talk("Now weigh the parcels", agent=agent)
    eventually(lambda: len(runs()) == 2)
    assert ["billing" in prompt for prompt, _ in runs()] == [True, False]
    assert f"- {RULING}" in runs()[1][0]

    talk("One session too many")
    box.stop()
    with closing(Database(box.home.database, 1)) as database:
        for given, total in [({"daily_runs": 2}, 2), ({"idle_s": 600}, 2), ({}, 3)]:
            chosen = settings.Extractor(command="true", **{"idle_s": 0} | given)
            worker = debriefs.Debriefs(database, chosen)
            worker.work()
            assert database.read(worker.use).result().runs == total


def test_a_failure_leaves_what_the_rules_kept_and_shows_in_status(box, talk):
    box.set(extractor_command=python("raise SystemExit(3)"), extractor_idle_s=0)
    talk(MARKED)
    memory = box.client("shop")
    [warning] = eventually(
        lambda: [w for w in memory.status()["warnings"] if w["code"] == "rules_used"]
    )
    assert "status 3" in warning["message"]
    assert [hit["text"] for hit in memory.search(kind="decision")["results"]] == [MARKED]


def test_it_is_off_by_default(memory):
    assert memory.status()["extractor"] is None


@pytest.mark.parametrize("command", ["/no/such/agent", "agent 'unclosed"])
def test_a_command_that_cannot_start_is_declined(command):
    with pytest.raises(Declined, match="cannot be started"):
        debriefs.ask_agent(command, "", 30, threading.Event())


def test_a_command_that_runs_on_is_ended_with_its_children(tmp_path):
    command = shlex.join(["sh", "-c", f"sleep 600 & echo $! > {tmp_path}/pid; yes"])
    with pytest.raises(Declined, match="did not finish"):
        debriefs.ask_agent(command, "", 60, threading.Event())
    pid = int((tmp_path / "pid").read_text())
    eventually(lambda: not psutil.pid_exists(pid) or psutil.Process(pid).status() == "zombie")


@pytest.mark.parametrize(
    ("command", "opening", "restraint"),
    [
        ("claude", ["claude", "-p"], "--strict-mcp-config"),
        ("'/my bin/claude' -p --model haiku", ["/my bin/claude", "-p", "--model"], "--tools"),
        ("codex -m small", ["codex", "exec", "-m"], "features.hooks=false"),
    ],
)
def test_known_agents_are_restrained(command, opening, restraint):
    arguments = debriefs.command_line(command)
    assert arguments[: len(opening)] == opening
    assert restraint in arguments
