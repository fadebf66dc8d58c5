"""One person's desktop and laptop, whose workers must not undo each other."""

from unittest import mock

import pytest

from memwell_daemon.memories.lifecycle import Expiry

pytestmark = pytest.mark.extra


@pytest.fixture
def machines(team):
    desktop, laptop = team.machine("ana"), team.machine("ana")
    desktop.remember("The shop opens at nine")
    for machine in (desktop, laptop):
        machine.sync("devices")
    return desktop, laptop


def test_work_resumes_on_the_laptop_which_leaves_the_desktops_session_open(team, machines):
    desktop, laptop = machines
    session = desktop.call("recall", project="shop")["session"]
    desktop.call("checkpoint", session=session, goal="Fix the till", next_action="Oil the drawer")
    desktop.sync()
    with mock.patch.object(laptop.services.sync, "await_news", laptop.services.sync.run_round):
        recalled = laptop.call("recall", project="shop")
    laptop.write(laptop.services.roster.sweep)
    team.settle(laptop, desktop)

    assert "Oil the drawer" in recalled["text"] and recalled["session"] != session
    for machine in machines:
        assert machine.query("SELECT state FROM sessions WHERE id = ?", session) == [("open",)]


def test_one_machine_at_a_time_patrols(machines):
    desktop, laptop = machines
    everything = [seq for (seq,) in laptop.query("SELECT seq FROM projects")]
    with desktop.services.sync.patrolling([1]), laptop.services.sync.patrolling(everything) as its:
        assert its == []
    with laptop.services.sync.patrolling(everything) as its:
        assert its == everything


def test_expiry_on_both_comes_to_rest(team, machines):
    id = machines[0].remember("Order bags", kind="todo", expires_at="2020-01-01")
    counts = []
    for _ in range(3):
        team.settle(*machines)
        counts.append(machines[0].query("SELECT count(*) FROM changes"))
        for machine in machines:
            Expiry(machine.services.database).work()

    assert counts[1] == counts[2]
    assert [machine.get(id)["state"] for machine in machines] == ["archived"] * 2


def test_an_older_copy_of_a_rule_file_does_not_bring_back_what_was_dropped(team, machines):
    desktop, laptop = machines
    stays, goes = "Always run the linter first.", "Never deploy on a Friday."

    def read(machine, *rules):
        (file := machine.home.folder.with_suffix(".work") / "AGENTS.md").parent.mkdir(exist_ok=True)
        if rules:
            file.write_text("".join(f"- {rule}\n" for rule in rules))
        machine.call("import", path=str(file), project="shop")
        team.settle(desktop, laptop)

    read(desktop, stays, goes)
    read(laptop, stays, goes)
    read(desktop, stays)
    read(laptop)

    assert stays in desktop.texts() and goes not in desktop.texts()
    read(laptop, goes, stays)
    assert goes in desktop.texts()
