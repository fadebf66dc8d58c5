"""`memwell-hook` on another machine: it sends the repository's identity and the transcript."""

import json
import sys
from contextlib import closing

import pytest

from memwell import spool
from memwell.remote.address import Address
from memwell.remote.sender import PIECE_BYTES
from tests.support.agents import Agent
from tests.support.machines import Gateway, refusal
from tests.support.sandbox import BIN, eventually
from tests.support.shim import Shim

SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


@pytest.fixture
def launch(project):
    agents = []

    def launch(sandbox, client="claude-code", **options):
        if not (folder := sandbox.folder / project).exists():
            sandbox.repository(project, f"git@example.com:acme/{project}.git")
        agents.append(Agent(sandbox, client, folder, **options))
        return agents[-1]

    yield launch
    for agent in agents:
        agent.crash()


def turns(server, project):
    with server.client(project) as client:
        found = client.search(kind="turn", limit=50)["results"]
    return sorted(result["text"] for result in found)


def pieces(gateway):
    calls = [
        json.loads(request.partition(b"\r\n\r\n")[2])["params"] for request in gateway.requests
    ]
    return [call["arguments"] for call in calls if call.get("arguments", {}).get("data")]


@pytest.mark.parametrize("client", ["claude-code", "codex", "gemini", "cursor"])
def test_work_on_a_laptop_is_picked_up_at_the_desk(server, laptop, launch, project, client):
    agent = launch(laptop, client)
    agent.start()
    agent.say("user", f"Migrate the billing tables to Postgres, with the token {SECRET}")
    agent.say("assistant", "I migrated the invoices table.")
    agent.fire("stop")
    eventually(lambda: len(turns(server, project)) == 2)
    assert "Migrate the billing tables" in launch(server).start()
    assert list(server.home.folder.glob("uploads/*/*"))
    assert not server.files_holding(SECRET)
    assert not laptop.files_holding("billing tables")


def test_a_read_token_gets_the_brief_and_stores_nothing(server, machine, launch, project):
    server.client(project).remember("We decided to bill in euros.")
    agent = launch(machine(f"{project}=read"))
    assert "bill in euros" in agent.start()
    assert server.client(project).explore("sessions")["sessions"] == []


@pytest.mark.daemon_process
def test_only_what_is_new_is_sent_and_a_restart_loses_nothing(own_server, machine, launch, project):
    with closing(Gateway(own_server.url)) as gateway:
        faults = iter([None, Gateway.LOSE_REPLY])
        gateway.interfere = lambda request: next(faults, None) if b'"data"' in request else None
        agent = launch(machine(server=own_server, url=gateway.url))
        agent.say("user", "First, rename the ledger module.")
        agent.log({"type": "progress", "output": "x" * 3 * PIECE_BYTES})
        agent.say("assistant", "I renamed the ledger module.")
        agent.fire("stop")
        eventually(lambda: len(turns(own_server, project)) == 2)

        size = agent.transcript.stat().st_size
        gateway.requests.clear()
        agent.say("user", "Second, document the ledger module.")
        agent.fire("stop")
        eventually(lambda: len(turns(own_server, project)) == 3)
        assert {piece["offset"] for piece in pieces(gateway)} == {size}

        own_server.kill()
        own_server.start()
        assert not (own_server.home.folder / "uploads").exists()
        agent.say("user", "Third, release the ledger module.")
        agent.fire("end")
        eventually(lambda: len(turns(own_server, project)) == 4)


def test_a_rewritten_transcript_and_an_erased_turn(server, laptop, launch, project):
    agent = launch(laptop)
    agent.say("user", "The first draft speaks of walruses.")
    agent.fire("stop")
    eventually(lambda: turns(server, project))
    agent.transcript.unlink()
    agent.say("user", "The second draft is longer, and speaks of narwhals instead.")
    agent.fire("stop")
    eventually(lambda: len(turns(server, project)) == 2)
    with server.client(project) as client:
        client.forget(client.search("narwhals", kind="turn")["results"][0]["id"], action="erase")
    assert not server.files_holding("narwhals")
    assert not list(server.home.folder.glob("uploads/*/*"))


def test_events_wait_while_the_daemon_is_away(server, machine, launch, project):
    with closing(Gateway(server.url, lambda _: refusal(503, "Retry-After: 600"))) as gateway:
        laptop = machine(url=gateway.url)
        agent = launch(laptop, is_patient=False)
        agent.say("user", "Rewrite the importer so that it streams.")
        assert agent.fire("end") == ""
        assert "handled later" in agent.complaint
        outbox = Address(gateway.url).outbox(laptop.home)
        assert not spool.waiting(laptop.home), "a daemon on the laptop must not take them"
        assert len(spool.waiting(outbox)) == 1

        gateway.interfere = lambda _: Gateway.HOLD
        assert agent.fire("prompt", prompt="about zebras") == ""
        assert "did not answer in time" in agent.complaint
        assert not laptop.files_holding("zebras")


def test_the_next_session_sends_what_was_left(server, machine, launch, project):
    with closing(Gateway(server.url, lambda _: refusal(503, "Retry-After: 600"))) as gateway:
        laptop = machine(url=gateway.url)
        offline, crashed = launch(laptop), launch(laptop)
        offline.say("user", "Rewrite the importer so that it streams.")
        offline.fire("end")
        gateway.interfere = lambda _: None
        crashed.start()
        eventually(lambda: turns(server, project))
        crashed.say("user", "Now add a progress bar to the importer.")
        crashed.crash()
        eventually(lambda: launch(laptop, "codex").fire("start"))
        eventually(lambda: len(turns(server, project)) == 2)


@pytest.mark.parametrize("listed", ["folder", "name"])
def test_what_is_switched_off_stays_on_the_laptop(server, machine, launch, project, listed):
    with closing(Gateway(server.url)) as gateway:
        laptop = machine(url=gateway.url)
        laptop.home.create()
        entry = laptop.folder if listed == "folder" else project.upper()
        laptop.home.config.write_text(f'[hooks]\ncapture_except = ["{entry}"]\n')
        agent = launch(laptop)
        agent.say("user", "This client's work is confidential.")
        assert agent.start()
        agent.fire("end")
        sent = laptop.run(sys.executable, "-m", "memwell.remote.sender")
        assert (sent.returncode, sent.stderr) == (0, "")
        assert not pieces(gateway)


def test_another_token_cannot_reach_the_session(server, machine, launch):
    agent = launch(machine())
    agent.start()
    piece = {"client": "claude-code", "session": agent.id, "data": "e30K", "changed_at": 1}
    assert not machine().client().call("transcript", piece)["wanted"]


def test_the_shim_joins_its_own_hooks_session(server, machine, launch, project):
    laptop = machine()
    neighbour = launch(laptop)
    neighbour.start()
    stranger = machine(token=laptop.env["MEMWELL_TOKEN"])
    event = json.dumps(neighbour.event("start", session_id="own"))
    # This process is the agent of both the hook and the shim.
    eventually(lambda: laptop.run("memwell-hook", "claude-code", input=event).stdout)
    hooked = dict(server.query("SELECT substr(external_id, -3), id FROM sessions"))

    def session(sandbox):
        command = [BIN / "memwell-shim", "--json"]
        with closing(Shim(command, neighbour.folder, sandbox.env, name="claude-code")) as shim:
            return shim.json("recall")["session"]

    assert session(stranger) not in hooked.values()
    assert session(laptop) == hooked["own"]


def test_the_token_is_the_author_of_all_that_a_machine_writes(server, machine, launch, project):
    laptop = machine(token=server.token("*=admin", name=f"t{project}"))
    agent = launch(laptop)
    agent.say("user", "We decided to use Kafka for the events.")
    agent.fire("stop")
    eventually(lambda: turns(server, project))
    laptop.client(project).call("remember", {"content": "The lift works.", "author": "the user"})
    with server.client(project) as client:
        ids = [hit["id"] for hit in client.search()["results"]]
        written = client.call("get", {"ids": ids})["memories"]
    assert {"turn", "decision"} < {memory["kind"] for memory in written}
    assert {memory["author"] for memory in written} == {f"t{project}"}


def test_a_laptops_action_gets_a_files_notes_and_keeps_nothing(server, laptop, launch, project):
    agent = launch(laptop)
    agent.start()
    with server.client(project) as client:
        client.remember("Amounts in src/ledger.py are whole cents.")
    assert "whole cents" in agent.act("Bash", {"command": "cat src/ledger.py"})
    assert agent.act("Read", {"file_path": "src/ledger.py"}) == ""
    assert not laptop.files_holding("ledger.py")


def test_an_error_stays_on_a_machine_that_has_switched_fixes_off(server, machine, launch):
    with closing(Gateway(server.url)) as gateway:
        sandbox = machine(url=gateway.url)
        sandbox.set(hooks_at_failures="false")
        launch(sandbox).act("Bash", {"command": "make"}, "PostToolUseFailure", error="Quuxington")
        sent = b"".join(gateway.requests)
    assert (b'"make"' in sent, b"Quuxington" in sent) == (True, False)
