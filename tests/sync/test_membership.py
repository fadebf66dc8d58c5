"""Joining, leaving, unsharing and sharing again, also on a person's other machines."""

import pytest

from memwell.errors import MemwellError
from tests.sync.hubs import back_up, backlog, know_remote, space_of

OPENS = "The shop opens at nine"


def test_what_happened_while_a_member_was_away_meets_when_they_join_again(team, pair):
    ana, ben = pair
    hers, his = ana.remember("Hers"), ben.remember("His")
    team.settle(ana, ben)
    ben.sync("leave", project="shop")
    ana.call("revise", id=hers, content="Hers, edited")
    ben.call("revise", id=his, content="His, edited")
    ben.remember("Zanzibar")
    team.settle(ana, ben)
    assert ben.texts() == {OPENS, "Hers", "His, edited", "Zanzibar"}
    ben.sync("join", project="shop")
    ben.call("revise", id=his, importance=5)
    team.settle(ben, ana)

    assert ana.texts() == ben.texts() - {"Zanzibar"} == {OPENS, "Hers, edited", "His, edited"}
    assert ana.get(his)["importance"] == 5 and backlog(ana) == backlog(ben) == (0, 0, 0)


def test_a_project_is_unshared_and_shared_again(team, pair):
    ana, ben = pair
    his = ben.remember("His")
    team.settle(ben, ana)
    ana.sync("unshare", project="shop")
    ana.call("revise", id=his, content="His, edited")
    ana.remember("Meanwhile")
    team.settle(ana, ben)
    assert not team.sql("TABLE memwell.records") and ben.texts() == {OPENS, "His"}
    ana.sync("share", project="shop")
    assert not team.sql("TABLE memwell.records", role="ben")
    ana.sync("grant", project="shop", role="ben", level="write")
    ben.sync("join", project="shop"), ben.sync("share", project="shop")
    cy = team.machine("cy")
    ana.sync("grant", project="shop", role="cy", level="read")
    cy.sync("join", project="shop")
    team.settle(ana, ben, cy)

    for machine in (ana, ben, cy):
        assert machine.texts() == {OPENS, "His, edited", "Meanwhile"}
        assert backlog(machine) == (0, 0, 0)


def test_a_joiners_earlier_notes_stay_personal_until_they_share(team):
    ana, ben = team.machine("ana"), team.machine("ben")
    ana.remember(OPENS), ben.remember("Zanzibar")
    for machine in (ana, ben):
        machine.write(know_remote)
    ana.sync("share", project="shop")
    ana.sync("grant", project="shop", role="ben", level="write")
    ben.sync("join", project="shop")
    ben.remember("Later")
    team.settle(ben, ana)
    assert ana.texts() == {OPENS, "Later"} and not team.holds("Zanzibar")
    ben.sync("share", project="shop"), ana.sync()

    assert ana.texts() == ben.texts() == {OPENS, "Later", "Zanzibar"}


def test_two_peoples_projects_of_one_name_stay_apart(team, pair):
    ana, _ = pair
    cy = team.machine("cy")
    cy.remember("Zanzibar")
    ana.sync("grant", project="shop", role="cy", level="write")

    assert cy.sync("join", project="shop")["project"] == "shop-team"
    assert (cy.texts(), cy.texts("shop-team")) == ({"Zanzibar"}, {OPENS})
    assert not team.holds("Zanzibar")


def test_devices_do_not_join_two_teams_projects_of_one_name(team, pair):
    ana, desktop = pair
    laptop, cy = team.machine("ben"), team.machine("cy")
    laptop.remember("Zanzibar")
    laptop.sync("share", project="shop")
    laptop.sync("grant", project="shop", role="cy", level="read")
    cy.sync("join", project="shop")
    desktop.sync("devices"), laptop.sync("devices")
    team.settle(desktop, laptop)
    for machine in (desktop, laptop):
        names = {space["id"]: space["project"] for space in machine.sync()["state"]["spaces"]}
        machine.remember(f"For Ana {machine.home.folder.name}", project=names[space_of(ana)])
        machine.remember(f"For Cy {machine.home.folder.name}", project=names[space_of(cy)])
    team.settle(desktop, laptop, ana, cy)

    assert sorted(text[:6] for text in ana.texts()) == ["For An", "For An", OPENS[:6]]
    assert sorted(text[:6] for text in cy.texts()) == ["For Cy", "For Cy", "Zanzib"]


def test_devices_follow_a_join_and_a_leave(team, pair):
    ana, desktop = pair
    laptop = team.machine("ben")
    desktop.sync("devices"), laptop.sync("devices")
    laptop.remember("From the laptop")
    team.settle(laptop, ana)
    assert ana.texts() == laptop.texts() == {OPENS, "From the laptop"}
    desktop.sync("leave", project="shop"), laptop.sync()
    laptop.remember("Zanzibar"), ana.remember("Too late")
    team.settle(ana, laptop, desktop)

    assert desktop.texts() == laptop.texts() == {OPENS, "From the laptop", "Zanzibar"}
    assert "Zanzibar" not in ana.texts()


def test_a_project_that_was_erased_here_does_not_stop_devices(team, pair):
    _, desktop = pair
    laptop = team.machine("ben")
    desktop.sync("leave", project="shop")
    desktop.call("project", action="erase", project="shop")
    laptop.sync("join", project="shop")
    desktop.remember("Hello", project="diary")
    desktop.sync("devices"), laptop.sync("devices")

    assert laptop.texts("diary") == {"Hello"}


def test_a_kind_that_a_teammate_gave_a_note_does_not_make_it_personal(team, pair):
    ana, ben = pair
    id = ana.remember("The till is blue")
    team.settle(ana, ben)
    ben.call("revise", id=id, kind="preference")
    team.settle(ben, ana)
    ana.call("revise", id=id, content="The till is red")
    team.settle(ana, ben)

    assert ben.get(id)["content"] == "The till is red"


@pytest.mark.parametrize("undoing", ["leave", "unshare"])
def test_a_restored_hub_does_not_make_devices_share_a_project_again(team, pair, undoing):
    desktop, _ = pair
    laptop = team.machine("ana")
    desktop.sync("devices"), laptop.sync("devices")
    restore = back_up(team)
    desktop.sync(undoing, project="shop")
    restore()
    team.settle(desktop, laptop)
    desktop.remember("Zanzibar"), laptop.remember("Zanzibar too")
    team.settle(desktop, laptop, pair[1])
    assert pair[1].texts() == {OPENS}

    laptop.sync("join", project="shop")
    assert [space["project"] for space in desktop.sync()["state"]["spaces"]] == [None, "shop"]


def test_a_project_is_joined_by_the_name_that_it_has_here(team):
    ana, ben = team.machine("ana"), team.machine("ben")
    ana.remember(OPENS), ben.remember("Zanzibar")
    ana.write(know_remote), ben.write(know_remote)
    ben.call("project", action="rename", project="shop", name="store")
    ana.call("project", action="rename", project="shop", name="webshop")
    ana.sync("share", project="webshop")
    ana.sync("grant", project="webshop", role="ben", level="write")

    assert ben.sync("join", project="store")["project"] == "store"
    assert ben.texts("store") == {OPENS, "Zanzibar"} and not team.holds("Zanzibar")


def test_a_revoked_member_who_shares_is_told_why_not(team, pair):
    ana, ben = pair
    ana.sync("revoke", project="shop", role="ben"), ben.sync()
    with pytest.raises(MemwellError, match="no longer a member of shop"):
        ben.sync("share", project="shop")


def test_an_exclusion_holds_for_a_project_that_gets_its_name_later(team):
    ana = team.machine("ana")
    ana.remember(OPENS), ana.remember("Zanzibar one", project="client")
    with pytest.raises(MemwellError, match="Did you mean client"):
        ana.sync("devices", exclude=["cleint"])
    preview = ana.sync("devices", exclude=["client", "Taxes"])["preview"]
    assert preview["stays"] == {"client": 1, "Taxes": 0}

    ana.call("project", action="erase", project="client")
    ana.sync("devices")
    ana.remember("Zanzibar two", project="client"), ana.remember("Zanzibar three", project="taxes")
    [devices] = ana.sync()["state"]["spaces"]
    assert sorted(devices["excluded"]) == ["client", "taxes"]
    assert team.holds(OPENS) and not team.holds("Zanzibar")


def test_unsharing_takes_the_name_and_the_remotes_off_the_hub(team):
    (ana := team.machine("ana")).remember(OPENS), ana.write(know_remote)
    query = "SELECT name, remotes FROM memwell.spaces"
    ana.sync("share", project="shop")
    assert team.sql(query) == [("shop", ["example.com/acme/shop"])]
    ana.sync("unshare", project="shop")
    assert team.sql(query) == [("", [])]
