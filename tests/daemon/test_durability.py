"""What has been acknowledged stays, and what the daemon cannot understand it leaves alone."""

import signal
import socket
import subprocess
import sys
from contextlib import closing

import apsw
import pytest

from memwell_daemon.store.database import Database
from tests.support import starter


def test_four_shims_and_the_command_line_write_at_once(box):
    shims = [box.shim("--json", "--project", "demo") for _ in range(4)]
    calls = [
        (shim, shim.post("remember", content=f"shim {index} wrote note {number}"))
        for number in range(50)
        for index, shim in enumerate(shims)
    ]
    for number in range(50):
        assert box.memctl("add", f"typed note {number}", "--project", "demo").returncode == 0
    for shim, call in calls:
        shim.answer(call)
    box.restart()
    assert box.client().status()["memories"] == 250


def test_pipelined_turns_keep_their_order(agent, memory):
    calls = [agent.post("remember", content=str(n), thread="t", speaker="a") for n in range(100)]
    for call in calls:
        agent.answer(call)
    listed = [hit["text"] for hit in memory.search(limit=100)["results"]]
    assert listed == [str(n) for n in reversed(range(100))]


@pytest.mark.daemon_process
def test_a_write_survives_a_failing_embedder_and_a_kill(box):
    (broken := box.folder / "model").mkdir()
    for name in ("model.onnx", "tokenizer.json"):
        (broken / name).write_text("damaged")
    box.set(models_embedding=broken)
    id = box.shim("--json", "--project", "demo").json("remember", content="keep the otter")["id"]
    box.kill()
    client = box.client()
    found = client.search("otter")
    assert [hit["id"] for hit in found["results"]] == [id]
    assert [warning["code"] for warning in found["warnings"]] == ["degraded"]
    assert client.status()["pending"] == 1


@pytest.mark.daemon_process
def test_nothing_waits_for_a_model_that_is_slow_to_come(box):
    with socket.create_server(("127.0.0.1", 0)) as silent_hub:
        box.env["HF_ENDPOINT"] = f"http://127.0.0.1:{silent_hub.getsockname()[1]}"
        box.set(models_embedding="default", model_dir=box.folder / "empty")
        shim = box.shim("--json", "--tools", "admin")
        shim.json("remember", content="the otter is awake")
        found = shim.json("search", query="otter")
        assert "still loading" in found["warnings"][0]["message"]
        assert len(found["results"]) == 1
        assert shim.json("status")["models"]["embedding"] == "loading"


def test_a_kill_during_a_migration_leaves_the_old_format_whole(box):
    id = box.client().remember("written before the upgrade")["id"]
    box.stop()
    upgrade = """if True:
        import apsw, os, sys
        from memwell_daemon.store import migrations
        db = apsw.Connection(sys.argv[1])
        db.create_scalar_function("die", lambda: os.kill(os.getpid(), 9))
        migrations.migrate(db, [*migrations.STEPS, "DELETE FROM changes; SELECT die()"])"""
    killed = subprocess.run([sys.executable, "-c", upgrade, box.home.database])
    assert killed.returncode == -signal.SIGKILL
    assert box.client().get(id)["memories"][0]["content"] == "written before the upgrade"


@pytest.mark.parametrize(
    ("sql", "complaint"),
    [
        ("PRAGMA application_id = 0x4D57454C; PRAGMA user_version = 99", "newer"),
        ("CREATE TABLE recipes (name)", "another program"),
    ],
)
def test_a_database_that_is_not_understood_is_refused_untouched(box, sql, complaint):
    box.home.create()
    with closing(apsw.Connection(str(box.home.database))) as db:
        db.execute(sql)
    before = box.home.database.read_bytes()
    refused = starter.memwelld([], box.env, box.user_home)
    assert (refused.returncode, complaint in refused.stderr.decode()) == (1, True)
    assert box.home.database.read_bytes() == before


def test_one_failed_write_leaves_the_rest_of_its_commit_standing(tmp_path):
    def insert(name, fails=False):
        def write(db):
            db.execute("INSERT INTO uses VALUES (?, 1, 1)", (name,))
            if fails:
                raise ValueError

        return write

    with closing(Database(tmp_path / "memory.db", readers=1)) as database:
        writes = [database.write(insert(str(n), fails=n % 2)) for n in range(20)]
        assert [bool(write.exception()) for write in writes] == [bool(n % 2) for n in range(20)]
        kept = database.read(lambda db: db.execute("SELECT memory + 0 FROM uses").fetchall())
        assert sorted(kept.result()) == [(n,) for n in range(0, 20, 2)]
