import json
import os
import shutil
import signal

import pytest

from memwell_cli.doctor import daemon, machine
from memwell_daemon.backup import health
from memwell_daemon.core.settings import Settings
from tests.cli.commands import result, text
from tests.shim.test_process import newer_package
from tests.support.managers import stand_in


def doctor(box, *arguments, **options):
    """Its exit status, and all that is not well, by check."""
    done = box.memctl("doctor", "--json", *arguments, **options)
    report = json.loads(done.stdout)
    assert report["ok"] == (done.returncode == 0)
    assert all(f["fix"] for f in report["findings"] if f["level"] == "problem")
    return done.returncode, {f["check"]: f for f in report["findings"] if f["level"] != "ok"}


def test_a_new_home_is_well_and_the_round_trip_stores_nothing(box):
    shown = text(box, "doctor")
    assert "No daemon was running" in shown and "The shim offers 12 tools" in shown
    assert shown.endswith("0 problems, 0 warnings.\n")
    assert box.query("SELECT * FROM changes") == []


def test_a_daemon_with_models_is_well(shared_with_models, semantic):
    for content in ("Gauges are read at dawn", "?!", {}):
        semantic.remember(content)
    shared_with_models.wait()
    findings = semantic.call("check")["findings"]
    assert [finding for finding in findings if finding["level"] != "ok"] == []


@pytest.mark.parametrize("is_running", [True, False])
def test_what_can_be_derived_again_is_found_and_fixed(box, is_running):
    client = box.client()
    ids = {client.remember(f"The {word} is made of oak")["id"] for word in ("pier", "jetty")}
    box.stop()
    box.query("DELETE FROM terms WHERE rowid = (SELECT max(seq) FROM revisions)")
    box.query("UPDATE terms_data SET block = zeroblob(length(block)) WHERE id > 10")
    box.query("INSERT INTO generations (id, model) VALUES ('lost', 'default')")
    if is_running:
        box.start()
    box.home.database.chmod(0o644)
    if is_running:
        status, found = doctor(box)
        assert status == 1 and {"permissions", "keywords", "vectors"} <= found.keys()
        assert box.home.database.stat().st_mode & 0o777 == 0o644
    assert doctor(box, "--fix") == (0, {})
    assert {hit["id"] for hit in client.search("oak")["results"]} == ids


def test_a_damaged_database_is_reported_with_its_backup_and_left_alone(box):
    box.client().remember("The pier is made of oak")
    backup = result(box, "backup")["path"]
    box.stop()
    damaged = box.home.database.read_bytes()[:40_000]
    box.home.database.write_bytes(damaged)
    status, found = doctor(box, "--fix")
    assert (status, list(found)) == (1, ["database"]) and backup in found["database"]["fix"]
    assert box.home.database.read_bytes() == damaged
    box.home.database.unlink()
    lost = health.examine(box.home, Settings())[-1]
    assert lost.level == "problem" and "restore --latest" in lost.fix


def test_a_bad_setting_and_a_clients_dead_command_are_named(box):
    (box.user_home / ".cursor").mkdir()
    text(box, "setup", "--yes", "--client", "cursor")
    entry = box.user_home / ".cursor" / "mcp.json"
    working = json.loads(entry.read_text())
    entry.write_text(json.dumps(working).replace("memwell-shim", "gone/memwell-shim"))
    box.home.config.write_text("[backup]\nkeep = 'many'\n")
    status, found = doctor(box)
    assert (status, list(found)) == (1, ["settings", "Cursor"])
    assert "backup.keep" in found["settings"]["message"]
    assert list(doctor(box, "--fix")[1]) == ["settings"]
    assert json.loads(entry.read_text()) == working


@pytest.mark.daemon_process
def test_a_daemon_that_hangs_is_named_and_not_waited_for(box, monkeypatch):
    box.start()
    monkeypatch.setattr(daemon, "PATIENCE_S", 0.5)
    os.kill(box.pid, signal.SIGSTOP)
    last = daemon.checks(box.home)[-1]
    assert (last.check, last.level) == ("socket", "problem") and str(box.pid) in last.message


@pytest.mark.daemon_process
def test_an_older_daemon_is_a_problem_that_a_restart_fixes(box):
    box.start()
    old, newer = box.pid, {"PYTHONPATH": str(newer_package(box).parent)}
    status, found = doctor(box, env=newer)
    assert (status, list(found), box.pid) == (1, ["versions"], old)
    assert doctor(box, "--fix", env=newer) == (0, {})
    assert box.pid != old


@pytest.mark.daemon_process
def test_a_broken_service_is_a_problem_of_its_own_home_and_the_named_fix_works(box):
    manager = stand_in(box, "systemctl")
    text(box, "service", "install")
    (manager.folder / "enabled").unlink()
    status, found = doctor(box)
    assert status == 1 and "does not start at login" in found["service"]["message"]
    elsewhere = {"MEMWELL_HOME": str(box.folder / "other"), "MEMWELL_DAEMON_READERS": "many"}
    assert list(doctor(box, env=elsewhere)[1]) == ["settings"]
    shutil.rmtree(box.user_home / ".config" / "systemd")
    gone = doctor(box)[1]["service"]
    assert gone["message"] == "It is not in order: its files are gone."
    text(box, *gone["fix"].split("`")[1].split()[1:])
    assert doctor(box) == (0, {})


def test_a_full_disk_is_a_problem(box, monkeypatch):
    monkeypatch.setattr(machine, "LEAST_FREE", 10**18)
    assert machine.disk(box.home).level == "problem"


def test_status_shows_agents_counts_and_latency(box):
    agent = box.shim("--project", "harbour")
    agent.text("recall")
    agent.text("remember", content="The pier is made of oak")
    with box.client("yard") as client:
        client.forget(client.remember("The shed is red")["id"])
    status = result(box, "status")
    [listed] = status["agents"]
    assert listed["project"] == "harbour"
    assert (status["memories"], status["inactive"], status["largest"]) == (1, 1, {"harbour": 1})
    assert status["latency"]["remember"]["calls"] == 2
    shown = text(box, "status")
    assert f"{listed['name']} in harbour" in shown and "remember " in shown


def test_a_record_that_is_set_aside_is_foreseen_and_then_reported_once(box):
    id, file = "a" * 13, box.folder / "newer.jsonl"
    record = {"id": id, "subject": id, "action": "polish", "at": "2026-01-08T09:00:00Z"}
    lines = [{"memwell_export": 2}, record | {"author": "a", "store": "b"}, {"records": 1}]
    file.write_text("\n".join(map(json.dumps, lines)))
    for flags in (["--dry-run"], []):
        done = box.memctl("import", file, *flags)
        assert done.returncode == 1 and "'polish' is not known" in done.stdout + done.stderr
    assert box.memctl("doctor").stdout.count("'polish' is not known") == 1
