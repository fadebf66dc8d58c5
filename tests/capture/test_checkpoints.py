"""A transcript that is read stop after stop, or imported, and the checkpoint that it leaves."""

import json

from tests.capture.test_hooks import GOAL, checkpoint_of
from tests.importers.transcript_files import claude, write
from tests.support.agents import settle

DONE = "I added a token bucket to the upload handler."


def turns(memory):
    return sorted(hit["text"] for hit in memory.search(kind="turn", limit=50)["results"])


def stop(sandbox, agent, *said):
    for number, text in enumerate(said):
        agent.say("assistant" if number % 2 else "user", text)
    agent.fire("stop")
    settle(sandbox)


def test_nothing_is_lost_to_a_restart_a_truncation_or_a_fork(box, launch):
    agent = launch(sandbox=box, folder=box.repository("shop"))
    stop(box, agent, GOAL, DONE)
    box.restart()
    stop(box, agent, "Log each refusal")
    history = agent.transcript.read_text()
    agent.transcript.write_text(history.splitlines(keepends=True)[0])
    stop(box, agent, "Count the refusals instead")
    assert '"task":"Count the refusals instead"' in checkpoint_of(box, agent)
    fork = launch(sandbox=box, folder=agent.folder)
    fork.transcript.write_text(history)
    stop(box, fork, "Mail the refusals")
    later = ["Log each refusal", "Count the refusals instead", "Mail the refusals"]
    assert turns(box.client("shop")) == sorted([GOAL, DONE, *later])


def test_an_erased_turn_does_not_return_from_what_the_reader_holds(box, launch):
    agent = launch(sandbox=box, folder=box.repository("shop"))
    stop(box, agent, GOAL, "Throttle by the zanzibar header? Let me read the handler.")
    memory = box.client("shop")
    memory.forget(memory.search("zanzibar", kind="turn")["results"][0]["id"], action="erase")
    stop(box, agent, "Log each refusal", "Refusals are now logged as warnings.")
    assert "Log each refusal" in turns(memory)
    assert not box.files_holding("zanzibar")


def history(path, *said, session="s1", day=4):
    at = {"timestamp": f"2026-03-{day:02}T05:06:07Z", "sessionId": session}
    records = [
        claude("assistant" if n % 2 else "user", text, uuid=f"{session}-{n}", **at)
        for n, text in enumerate(said)
    ]
    return write(path, records)


def imported(memory, project, path, **more):
    return memory.call("import", {"path": str(path), "project": project, **more})


def saved(sandbox, session):
    query = """SELECT data ->> 'progress' FROM changes JOIN checkpoints c USING (seq)
        JOIN sessions s ON s.id = c.session WHERE external_id = ? ORDER BY seq"""
    return [json.loads(progress) for (progress,) in sandbox.query(query, session)]


def test_an_import_leaves_a_checkpoint_in_the_order_of_the_work(shared, memory, project, tmp_path):
    late = history(tmp_path / "a", GOAL, f"{DONE} Shall I log refusals?", session=project, day=9)
    early = history(tmp_path / "b", "Draw the harbour map", session=f"{project}-early")
    imported(memory, project, late, dry_run=True)
    assert saved(shared, project) == []
    for path in (late, early, late):
        imported(memory, project, path)
    assert len(saved(shared, project)) == 1
    brief = shared.memctl("call", "recall", json.dumps({"project": project})).stdout
    assert f"goal: {GOAL}" in brief
    assert "next action: Ask the user: Shall I log refusals?" in brief

    history(late, GOAL, DONE, "Log each refusal", session=project, day=10)
    imported(memory, project, late)
    assert saved(shared, project)[-1]["next_action"] == "Log each refusal"


def test_an_imported_session_goes_on_under_hooks(shared, launch, memory, project):
    agent = launch()
    imported(memory, project, history(agent.transcript, GOAL, DONE, session=agent.id))
    assert GOAL in agent.start(source="resume")
    stop(shared, agent, "Log each refusal")
    assert '"task":"Log each refusal"' in checkpoint_of(shared, agent)
    assert len(shared.query("SELECT id FROM sessions WHERE external_id = ?", agent.id)) == 1


def test_erasing_an_imported_turn_erases_the_checkpoint_for_good(box):
    memory = box.client("shop")
    path = history(box.folder / "a", GOAL, "Perfect! Shall I throttle by the zanzibar header?")
    imported(memory, "shop", path)
    assert saved(box, "s1")
    memory.forget(memory.search("zanzibar", kind="turn")["results"][0]["id"], action="erase")
    imported(memory, "shop", path)
    assert not box.files_holding("zanzibar")


def test_a_turn_that_was_erased_before_is_not_quoted(box):
    memory, secret = box.client("shop"), "Throttle the zanzibar account"
    path = history(box.folder / "a", GOAL, DONE, secret, "Done.", "Log each refusal")
    imported(memory, "shop", path)
    memory.forget(memory.search("zanzibar", kind="turn")["results"][0]["id"], action="erase")
    imported(memory, "shop", history(path, GOAL, DONE, secret))
    assert not box.files_holding("zanzibar")
