"""Keeping a captured statement in the viewer, and undoing that, across machines."""

import pytest

from memwell_daemon.transport.viewer.routes import VIEWER

pytestmark = pytest.mark.extra

SAID = "We decided to use SQLite for the cache."


def press(machine, action, id):
    seen = [{"id": id, "revision": machine.get(id)["revision"]}]
    assert machine.call("bulk", identity=VIEWER, action=action, memories=seen)["left_out"] == []


def queue(machine):
    return [item["memory"]["id"] for item in machine.call("captured", project="shop")["items"]]


def captured(machine, text=SAID):
    return machine.call("capture", project="shop", text=text)["kept"][0]["id"]


@pytest.mark.parametrize("text", [SAID, f"user: {SAID}"])
@pytest.mark.parametrize("has_left", [True, False])
def test_an_undone_keep_is_undone_on_every_device(team, text, has_left):
    machines = desktop, laptop = team.machine("ana"), team.machine("ana")
    id = captured(desktop, text)
    for machine in machines:
        machine.sync("devices")
    press(desktop, "keep", id)
    if has_left:
        team.settle(*machines)
        assert queue(laptop) == []
    press(desktop, "unkeep", id)
    team.settle(*machines)
    assert queue(desktop) == queue(laptop) == [id]
    assert "verdict" not in laptop.get(id)
    press(laptop, "keep", id)
    team.settle(laptop, desktop)
    assert queue(desktop) == []


def test_a_teammates_later_word_neither_blocks_the_undo_nor_goes_with_it(team, pair):
    ana, ben = pair
    ana.call("revise", id=(id := captured(ana)), personal=False)
    press(ana, "keep", id)
    team.settle(ana, ben)
    assert queue(ben) == []
    press(ben, "keep", id)
    team.settle(ben, ana)
    press(ana, "unkeep", id)
    team.settle(ana, ben)
    assert queue(ana) == [id]
    for machine in pair:
        assert machine.query("SELECT count(*) FROM feedback") == [(1,)]
        assert machine.sync("status")["state"]["set_aside"] == 0
    assert ana.get(id)["verdict"]["person"] == "ben"
    press(ben, "unkeep", id)
    team.settle(ben, ana)
    assert "verdict" not in ana.get(id) and queue(ben) == []
