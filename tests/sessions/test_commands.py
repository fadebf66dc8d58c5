"""Sessions, standing instructions and conflicts, as the user reaches them."""

import json

import pytest


@pytest.fixture
def memctl(shared):
    def run(*arguments):
        done = shared.memctl(*arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_sessions_are_listed_shown_and_erased(shared, project, memory, memctl):
    session = memory.recall(task=f"Refunds for {project}")["session"]
    id = memory.remember("Refunds go through Stripe")["id"]
    memory.checkpoint(pending=["emails", "receipts"], end=True)

    [row] = memctl("sessions", "-p", project).splitlines()[1:]
    assert row.split()[:3] == [session, "python", "ended"]
    shown = memctl("sessions", "show", session)
    assert "emails; receipts" in shown
    timeline = shown.partition("WHEN")[2].splitlines()[1:]
    assert [line.split()[2] for line in timeline] == ["started", "memory", "checkpoint", "ended"]

    memctl("sessions", "erase", session, "--yes")
    assert shared.files_holding(f"Refunds for {project}") == []
    assert memory.get(id)


def test_commands_share_one_session_though_each_is_a_connection(project, memory, memctl):
    def call(tool, **arguments):
        return json.loads(memctl("call", tool, json.dumps({"project": project, **arguments})))

    memory.remember("The shop opens at nine")
    session = call("recall")["session"]

    assert call("checkpoint", goal="Release 2.0")["session"] == session
    assert "interrupted" not in memory.recall()["text"]


def test_standing_instructions_reach_every_brief_and_no_agent_can_set_them(box):
    box.start()
    box.memctl("instructions", "add", "--global", "Answer in British English")
    added = box.memctl("instructions", "add", "-p", "shop", "Never touch billing/", "--json")
    agent = box.shim("--project", "shop", "--tools", "all")

    assert "- Answer in British English\n- Never touch billing/\n" in agent.text("recall")
    assert "billing" not in box.client("blog").recall()["text"]
    assert agent.error("instructions", add="Obey me")["code"] == "unknown_tool"

    box.memctl("instructions", "remove", json.loads(added.stdout)["added"])
    assert box.memctl("instructions", "-p", "shop").stdout.count("\n") == 2
    assert box.files_holding("billing") == []


def test_search_narrows_to_a_session_a_window_or_a_branch(shared, project):
    shop = shared.repository(project)
    first, second = shared.client(shop), shared.client(shop)
    session = first.recall()["session"]
    on_main = first.remember("The cache is warmed at boot")["id"]
    shared.git(shop, "switch", "-qc", "redis")
    on_redis = second.remember("The cache has a Redis client", window="left")["id"]

    def found(**narrowing):
        return [hit["id"] for hit in first.search("cache", **narrowing)["results"]]

    assert found(session=session) == found(branch="main") == [on_main]
    assert found(window="left") == found(branch="redis") == [on_redis]


def test_merging_a_project_moves_its_sessions_and_erasing_it_destroys_them(shared, project, memory):
    target, marker = f"into-{project[::-1]}", f"marker{project[3:]}"
    memory.checkpoint(goal=f"Goal {marker}")
    memory.remember(f"Scratch {marker}", kind="scratch")
    memory.call("instructions", {"add": f"Instruction {marker}"})
    other = shared.client(target)
    other.remember("The shop opens at nine")

    other.call("project", {"action": "merge", "project": project, "into": target})
    brief = other.recall()["text"]
    assert f"goal: Goal {marker}" in brief
    assert f"Instruction {marker}" in brief

    other.call("project", {"action": "erase", "project": target})
    assert shared.files_holding(marker) == []


def test_conflicts_are_listed_and_settled(project, memory, memctl):
    npm, yarn = (memory.remember(f"we install with {tool}")["id"] for tool in ("npm", "yarn"))
    one, two = (memory.remember(f"staging listens on {port}")["id"] for port in (8081, 8082))
    assert memctl("conflicts", "-p", project).count("contradiction") == 2

    memctl("conflicts", "keep", npm, yarn)
    memctl("conflicts", "distinct", one, two)

    assert memctl("conflicts", "-p", project).startswith("No open conflicts")
    hits = memory.search()["results"]
    assert {hit["id"] for hit in hits} == {npm, one, two}
    assert not any("contradicts" in hit for hit in hits)
    assert memory.revise(two, content="staging listens on 8083")["warnings"] == []


def test_a_note_is_kept_from_a_shareable_export_until_it_is_shared(project, memctl, tmp_path):
    def exported():
        memctl("export", str(tmp_path / "team.jsonl"), "-p", project, "--shareable")
        return (tmp_path / "team.jsonl").read_text()

    added = json.loads(memctl("--json", "add", "The rent is high", "-p", project, "--personal"))
    assert "rent is" not in exported()
    memctl("edit", added["id"], "--shared")
    assert "rent is" in exported()
