"""A disk that is full, and a home that cannot be written."""

import json
import os
from contextlib import closing

import pytest

from memwell_daemon.backup import backups
from tests.faults.harm import bound_by_permissions, no_room, on_linux, refusal, run_bound
from tests.support.results import texts
from tests.support.sandbox import eventually
from tests.support.shim import Shim

pytestmark = pytest.mark.daemon_process

PIER = "The pier is made of oak"


@on_linux
def test_on_a_full_disk_reads_go_on_and_writes_resume_when_there_is_room(box):
    client = box.client()
    id = client.remember(PIER)["id"]
    (rows := box.folder / "rows.jsonl").write_text('{"content": "The jetty is new"}\n')
    pid = box.pid
    with no_room(pid):
        for tool, arguments in [
            ("remember", {"content": "The shed is red"}),
            ("remember", {"content": os.urandom(500_000).hex(" ", 4)[:1_000_000]}),
            ("revise", {"id": id, "content": "The pier is made of steel"}),
            ("forget", {"ids": [id], "action": "erase"}),
            ("checkpoint", {"goal": "Paint the pier"}),
            ("import", {"path": str(rows)}),
            ("backup", {}),
            ("export", {}),
        ]:
            refused = refusal(client.call, tool, arguments)
            assert (refused.code, "space" in refused.hint) == ("storage", True), (tool, refused)
            assert "not an error" not in refused.message
        assert texts(client.search("pier")) == [PIER]
        assert client.get(id)["memories"][0]["revision"] == 1
        assert PIER in client.recall(task="pier")["text"]
        assert client.status()["memories"] == 1
    assert client.remember("The shed is red")["status"] == "created"
    assert (client.status()["pid"], backups.kept(box.home)) == (pid, [])
    assert not list(box.home.folder.rglob("*.partial"))
    box.kill()
    assert box.client().status()["memories"] == 2


@on_linux
def test_an_import_that_fills_the_disk_goes_on_from_there_the_next_time(box):
    client = box.client()
    rows = [{"content": f"Berth {number} is free"} for number in range(2000)]
    with no_room(box.pid, beyond=1_000_000):
        refused = refusal(box.import_rows, rows)
    assert refused.code == "storage" and "Nothing was stored" not in refused.hint
    assert 0 < (stored := client.status()["memories"]) < 2000
    assert box.import_rows(rows)["created"] == 2000 - stored


@on_linux
def test_an_erasure_whose_scrubbing_finds_no_room_says_so_and_is_finished_later(box):
    box.import_rows({"content": f"Berth {number} is free"} for number in range(2000))
    id = box.client().remember("The code of the gate is quokka")["id"]
    box.wait()
    box.restart()  # which empties the log, so that it has room while the database has none
    client = box.client()
    with no_room(box.pid, beyond=box.home.database.stat().st_size // 2):
        refused = refusal(client.forget, id, action="erase")
        assert refused.code == "storage" and "erased" in refused.message
        assert not texts(client.search("quokka"))
    eventually(lambda: not box.files_holding("quokka"))


@on_linux
def test_a_start_on_a_full_disk_says_so_and_the_next_call_tries_again(box):
    box.client().remember(PIER)
    box.stop()
    shim = box.shim("--json", "--project", "demo", as_process=True, handshake=False)
    for room in (0, 4096):  # for the lock, or not even that
        with no_room(shim.process.pid, beyond=room):
            refused = shim.initialize()["error"]["data"]
        assert (refused["code"], "space" in refused["hint"]) == ("storage", True), refused
    shim.initialize()
    assert texts(shim.json("search", query="pier")) == [PIER]


@pytest.mark.parametrize("closed", [["", "*", "*/*"], ["memory.db"]])
def test_a_read_only_home_is_named_and_doctor_mends_it(box, closed):
    box.client().remember(PIER)
    box.stop()
    home = box.home.folder
    for path in [path for name in closed for path in (home.glob(name) if name else [home])]:
        path.chmod(path.stat().st_mode & 0o500)
    command = [*bound_by_permissions("memwell-shim"), "--json", "--project", "demo"]
    with closing(Shim(command, box.user_home, box.env, handshake=False)) as shim:
        refused = shim.initialize()["error"]["data"]
        assert refused["code"] == "bad_home" and str(home) in refused["message"], refused
        assert "memctl doctor --fix" in refused["hint"]
        assert json.loads(run_bound(box, "memctl", "doctor", "--fix", "--json").stdout)["ok"]
        shim.initialize()
        shim.json("remember", content="The shed is red")
        assert texts(shim.json("search", query="pier")) == [PIER]
