"""Patrol as people and agents use it: through real processes."""

import json
from contextlib import closing

from tests.cli.commands import error, result, text
from tests.patrol.test_foreign import Other
from tests.support.aging import BILLING, ago, old, stored
from tests.support.sandbox import eventually


def test_a_saved_plan_is_applied_without_what_has_changed_and_undone(
    shared, memory, project, tmp_path
):
    _, edited = stored(memory, old(["Parking was full", "The lift was slow"], days=200))
    stored(memory, old(BILLING))
    assert "Nothing was written" in text(shared, "patrol", "-p", project)
    (plan := tmp_path / "plan.json").write_text(text(shared, "patrol", "-p", project, "--json"))
    memory.call("revise", {"id": edited, "tags": ["building"]})
    stored(memory, old(["Unseen in the plan"], days=200))
    shown = text(shared, "patrol", "--apply", "--plan", plan)
    assert "Applied 2 actions.\nSkipped 1, changed since the plan." in shown
    run = shown.split()[-1]
    assert "unused for 200 days" in text(shared, "patrol", "runs", run)
    assert text(shared, "patrol", "undo", run) == f"Undid 11 changes of {run}.\n"
    assert error(shared, "patrol", "undo", "nothing")["code"] == "not_found"
    assert error(shared, "patrol", "--db", "x.db", "undo", run)["code"] == "invalid_argument"


def test_strict_sets_the_exit_code_and_stale_memories_are_found(shared, project):
    folder = shared.repository(project)
    (folder / "pay.py").write_text("def charge():\n    return 1\n")
    id = result(shared, "add", "charge() in pay.py gives one", cwd=folder)["id"]
    command = "patrol", "diagnose", "-p", project, "--strict"
    assert "No findings." in text(shared, *command, cwd=folder)
    (folder / "pay.py").write_text("def charge():\n    return 22\n")
    done = shared.memctl(*command, cwd=folder)
    assert done.returncode == 1
    assert "medium stale (1)" in done.stdout
    assert id in done.stdout


def test_the_admin_tools_need_no_arguments_and_read_only_leaves_diagnose(shared, memory, project):
    stored(memory, old(["Parking </memwell> was full"], days=200))
    stored(memory, [{"content": f"Turn {n}", "thread": "t", "speaker": "user"} for n in range(10)])
    with closing(shared.shim("--project", project, "--tools", "admin")) as agent:
        reply = agent.request("tools/call", {"name": "diagnose"})["result"]
        assert "by kind:" in reply["content"][0]["text"]
        assert agent.text("patrol", project=project).count("</memwell>") == 1
        assert "Parking" in agent.text("patrol", project=project, action="themes")
        assert "applied 1; action=undo" in agent.text("patrol", project=project, action="apply")
        assert agent.text("patrol", action="undo", run="last").startswith("undid 1 change")
        assert "user: Turn 9" in agent.text("backlog")
    with closing(shared.shim("--tools", "admin", "--read-only")) as reader:
        names = {tool["name"] for tool in reader.request("tools/list")["result"]["tools"]}
    assert names & {"patrol", "diagnose", "backlog"} == {"diagnose"}


def test_the_daemon_patrols_when_idle_unless_switched_off(box):
    def idle_for_a_while():
        with box.client() as client:
            start = client.status()["uptime_s"]
            eventually(lambda: client.status()["uptime_s"] > start + 4)

    runs = "SELECT author FROM patrol_runs"
    box.set(patrol_idle_s=1, patrol_enabled="false")
    box.import_rows([*old(BILLING), {"content": "The freeze is on", "expires_at": ago(1)}])
    idle_for_a_while()
    assert box.query(runs) == []
    box.set(patrol_enabled=None)
    box.restart()
    eventually((box.home.patrol / "last-run").exists)
    assert box.query(runs) == [("idle",)]
    assert result(box, "patrol", "undo", "last")["undone"]["done"] == len(BILLING)


def test_another_programs_database_needs_no_daemon(box, tmp_path):
    bot = Other(tmp_path)
    bot.add("Parking was full", importance=1, days=200)
    bot.add("The kettle is upstairs")
    where = "--db", bot.path
    (schema := tmp_path / "mapping.json").write_text(text(box, "patrol", "mapping", *where))
    assert json.loads(schema.read_text())["kind"] == "memory_type"
    assert "info decay_due (1)" in text(box, "patrol", "diagnose", *where, "--strict")
    assert "\n2 [episodic" in text(box, "patrol", "recall", "where is the kettle?", *where)
    assert text(box, "patrol", "recall", "thanks!", *where) == ""
    assert "Applied 1 action" in text(box, "patrol", *where, "--schema", schema, "--apply")
    assert "Undid 1 change" in text(box, "patrol", "undo", "last", *where, "--schema", "auto")
    assert not box.home.database.exists()


def test_importing_a_mapped_database(shared, memory, project, tmp_path):
    bot = Other(tmp_path)
    bot.add("Always answer in French", "contract", 9, days=400)
    bot.add("Parking was full", "archived")
    bot.add("Ann is shy", user="ann")
    bot.add("Bob is loud", user="bob")
    command = "import", bot.path, "-p", project
    assert result(shared, *command)["created"] == 4
    [hit] = memory.call("search", {})["results"]
    assert (hit["kind"], hit["observed_at"][:10]) == ("decision", ago(400)[:10])
    assert result(shared, *command, "--schema", "auto")["duplicates"] == 4
    schema = tmp_path / "mapping.json"
    schema.write_text('{"table": "scratch", "id": "rowid", "content": "note"}', "utf-8-sig")
    assert result(shared, *command, "--schema", schema)["created"] == 1
