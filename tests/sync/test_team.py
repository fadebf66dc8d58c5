"""What two people who share a project get of each other, and what they do not."""

import json

from memwell_daemon.core.caller import Place
from tests.sync.hubs import backlog

OPENS = "The shop opens at nine"


def test_notes_links_and_edits_travel_both_ways(team, pair):
    ana, ben = pair
    till = ben.remember("The till takes cards", tags=["money"])
    team.settle(ben, ana)
    ana.call("revise", id=till, content="The till takes cards and cash")
    ben.call("revise", id=till, importance=5)
    ana.call("link", source=till, relation="needs", target=ana.remember("The line is fibre"))
    team.settle(ana, ben)

    for machine in pair:
        assert machine.texts() == {OPENS, "The till takes cards and cash", "The line is fibre"}
        assert machine.get(till)["importance"] == 5
        assert machine.query("SELECT relation FROM links") == [("needs",)]
        state = machine.sync("status")["state"]
        assert (state["pending"], state["set_aside"], state["waiting"]) == (0, 0, 0)
        assert state["spaces"][0]["members"] == {"ana": "admin", "ben": "write"}


def test_a_teammates_branch_that_was_never_fetched_is_not_called_deleted(team, box):
    ana, ben = team.machine("ana"), team.machine("ben")
    remote = "example.com/acme/shop"
    hers = Place(str(box.repository("ana/shop")), remote=remote, branch="spike")
    his = Place(str(box.repository("ben/shop")), remote=remote, branch="main")
    ana.call("remember", hers, content=OPENS)
    ben.call("remember", his, content="The till takes cards")
    ana.sync("share", project="shop")
    ana.sync("grant", project="shop", role="ben", level="write")
    ben.sync("join", project="shop")

    [hit] = ben.call("search", his, query="opens at nine")["results"]
    assert hit["review"] == ["from unknown branch spike"]


def test_a_note_names_its_branch_and_session_and_the_session_stays(team, pair, box):
    ana, ben = pair
    place = Place(str(box.repository("shop")), branch="spike")
    session = ana.call("recall", place, project="shop", task="Zanzibar")["session"]
    id = ana.call("remember", place, project="shop", content="Cards only", session=session)["id"]
    team.settle(ana, ben)

    [(body,)] = team.sql("SELECT body FROM memwell.records WHERE subject = %s", id)
    sent = json.loads(body)["data"]
    assert (sent["branch"], sent["session"]) == ("spike", session)
    assert not team.holds("Zanzibar") and not team.holds(place.root)
    assert ben.query("SELECT id FROM sessions") == []


def test_a_reader_is_told_that_an_edit_waits_and_a_new_note_stays(team, pair):
    ana, ben = pair
    id = ana.remember("The till takes cards")
    ana.sync("grant", project="shop", role="ben", level="read")
    team.settle(ana, ben)
    [of_edit] = ben.call("revise", id=id, content="The till takes cash")["warnings"]
    [of_note] = ben.call("remember", project="shop", content="Zanzibar")["warnings"]
    team.settle(ben, ana)
    assert "sent once you may write" in of_edit["message"]
    assert "It stays personal" in of_note["message"]
    assert backlog(ben) == (1, 0, 0) and not team.holds("cash")

    ana.sync("grant", project="shop", role="ben", level="write")
    team.settle(ben, ana)
    assert ana.texts() == {OPENS, "The till takes cash"}


def test_what_is_personal_stays(team, pair):
    ana, ben = pair
    ana.remember("Zanzibar is my taste", kind="preference")
    ana.remember("Zanzibar is a secret", private_to="bo")
    ana.remember("Zanzibar applies everywhere", project="global")
    ana.remember("Zanzibar is elsewhere", project="diary")
    ana.call("capture", project="shop", text="user: We decided to open in Zanzibar next spring.")
    ana.call("checkpoint", project="shop", goal="Zanzibar")
    team.settle(ana, ben)

    assert ben.texts(state="all") == {OPENS}
    assert not team.holds("Zanzibar")


def test_a_note_that_is_shared_later_leaves_its_personal_wording_behind(team, pair):
    ana, ben = pair
    id = ana.remember("Ben is slow, so use tabs", kind="preference")
    ana.call("revise", id=id, content="Use tabs")
    ana.call("revise", id=id, personal=False)
    team.settle(ana, ben)

    assert ben.get(id)["content"] == "Use tabs"
    assert not team.holds("slow")


def test_a_note_that_is_made_personal_leaves_the_team_and_stays_with_its_author(team, pair):
    ana, ben = pair
    id = ana.remember("The rent in Zanzibar is due")
    team.settle(ana, ben)
    ana.call("revise", id=id, personal=True)
    team.settle(ana, ben)

    assert ben.texts() == {OPENS} and not team.holds("Zanzibar")
    assert ana.get(id)["content"] == "The rent in Zanzibar is due"


def test_only_the_author_or_an_admin_erases_for_all(team, pair):
    ana, ben = pair
    hers, his, other = ana.remember("Hers"), ben.remember("Zanzibar"), ben.remember("Other")
    team.settle(ana, ben)
    ben.call("forget", ids=[hers, other], action="erase")
    ben.call("revise", id=his, content="Zanzibar, edited while offline")
    ana.call("forget", ids=[his], action="erase")
    team.settle(ana, ben)

    assert (ana.texts(), ben.texts()) == ({OPENS, "Hers"}, {OPENS})
    assert not team.holds("Zanzibar")


def test_devices_get_everything_but_what_is_left_out(team, pair):
    desktop, ben = pair
    laptop = team.machine("ana")
    desktop.remember("I like tabs", project="global", kind="preference")
    desktop.remember("Zanzibar", project="client")
    desktop.call("checkpoint", project="shop", goal="Mend the till")
    ben.remember("The till takes cards")
    desktop.sync("devices", exclude=["client"])
    laptop.sync("devices")
    team.settle(ben, desktop, laptop)

    assert laptop.texts() == {OPENS, "I like tabs", "The till takes cards"}
    assert "Mend the till" in laptop.call("recall", project="shop")["text"]
    assert ben.texts() == {OPENS, "The till takes cards"}
    assert not team.holds("Zanzibar")
