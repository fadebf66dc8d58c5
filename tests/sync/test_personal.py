"""Notes that stay personal in a shared project, and what happens at the border with the team's."""

import pytest

from tests.sync.hubs import back_up

OPENS = "The shop opens at nine"


@pytest.mark.parametrize(
    ("is_earlier", "change", "is_shared"),
    [
        (False, {"tags": ["a"]}, True),
        (False, {"kind": "preference"}, False),
        (False, {"personal": True}, False),
        (True, {"tags": ["a"]}, False),
        (True, {"personal": False}, True),
    ],
)
def test_a_note_says_at_once_whether_it_is_shared(earlier, is_earlier, change, is_shared):
    _, ben, id = earlier
    if not is_earlier:
        id = ben.remember("The till is blue")
        assert ben.get(id)["shared"]
        ben.sync()
    ben.call("revise", id=id, **change)
    assert ben.get(id)["shared"] == is_shared
    ben.sync()
    assert ben.get(id)["shared"] == is_shared


def wordings(machine, id):
    return [each["content"] for each in machine.get(id, history=True)["history"]]


def test_a_note_from_before_joining_is_shared_without_its_earlier_wordings(team, earlier):
    ana, ben, id = earlier
    restore = back_up(team)
    ben.call("revise", id=id, content="Use tabs")
    ben.call("revise", id=id, personal=False)
    ben.call("revise", id=id, content="Use wide tabs")
    team.settle(ben, ana)
    assert wordings(ana, id) == ["Use tabs"] * 3 + ["Use wide tabs"]
    assert "Zanzibar" in wordings(ben, id)[0]

    restore()
    team.settle(ana, ben)
    assert team.holds("Use wide tabs") and not team.holds("Zanzibar")


def test_another_devices_edit_of_an_earlier_wording_merges_and_does_not_show_it(team, earlier):
    ana, ben, id = earlier
    laptop = team.machine("ben")
    ben.sync("devices"), laptop.sync("devices")
    laptop.call("revise", id=id, tags=["style"])
    ben.call("revise", id=id, content="Use tabs", personal=False)
    team.settle(ben, laptop, ana)

    for machine in (ana, ben, laptop):
        assert (machine.get(id)["content"], machine.get(id)["tags"]) == ("Use tabs", ["style"])
    assert set(wordings(ana, id)) == {"Use tabs"}


def test_sharing_what_the_team_has_already_keeps_its_history(team, pair):
    ana, ben = pair
    id = ana.remember("The till is blue")
    team.settle(ana, ben)
    ana.call("revise", id=id, content="The till is red")
    ana.call("revise", id=id, content="The till is green", personal=False)
    team.settle(ana, ben)

    assert wordings(ben, id) == wordings(ana, id)
    assert ana.call("revise", id=id, personal=False)["status"] == "duplicate"


def test_sharing_a_project_tells_of_earlier_wordings_until_they_are_kept_back(team, tmp_path):
    ana, path = team.machine("ana"), tmp_path / "for-ben.jsonl"
    id = ana.remember("Ben is slow in Zanzibar, so use tabs", kind="decision")
    ana.call("revise", id=id, content="Use tabs")
    ana.call("revise", id=ana.remember(OPENS), tags=["hours"])

    def told():
        preview = ana.sync("share", project="shop", dry_run=True)["preview"]
        warnings = ana.call("export", path=str(path), shareable=True)["warnings"]
        return preview["earlier_wordings"], preview["earlier_sample"], [w["ids"] for w in warnings]

    assert told() == (1, [f"{id} Ben is slow in Zanzibar, so use tabs"], [[id]])
    ana.call("revise", id=id, personal=False)
    assert told() == (0, [], []) and "Zanzibar" not in path.read_text()
    ana.sync("share", project="shop")
    assert team.holds("Use tabs") and not team.holds("Zanzibar")


def test_a_key_leads_to_the_personal_note_that_has_it(team, pair):
    ana, ben = pair
    hers = ana.remember("The host is my laptop", key="dbhost", personal=True)
    his = ben.remember("The host is db1", key="dbhost")
    team.settle(ben, ana)
    ana.call("forget", ids=[hers]), ana.call("forget", ids=[hers], action="restore")
    assert ana.call("get", key="dbhost", project="shop")["memories"][0]["id"] == hers
    assert ana.remember("The host is in Zanzibar", key="dbhost") == hers
    team.settle(ana, ben)

    assert ben.get(his)["content"] == "The host is db1" and not team.holds("Zanzibar")


def test_what_supersedes_a_note_is_personal_if_that_was_for_any_reason(team, earlier):
    ana, ben, id = earlier
    ben.remember("Ana is slower in Zanzibar", supersedes=[id])
    liking = ben.remember("I like tea", kind="preference")
    ben.remember("The tea comes from Zanzibar", kind="fact", supersedes=[liking])
    ben.remember("The till is red", supersedes=[ben.remember("The till is blue")])
    team.settle(ben, ana)

    assert ana.texts() == {OPENS, "The till is red"} and not team.holds("Zanzibar")


@pytest.mark.parametrize("way", ["remember", "link", "merge"])
@pytest.mark.parametrize("how", [{"personal": True}, {"kind": "preference"}, {}])
def test_whoever_replaces_a_teams_note_with_a_personal_one_is_told(team, pair, way, how):
    ana, ben = pair
    old, text = ana.remember("The till is blue"), "The till is red"
    team.settle(ana, ben)
    if way == "remember":
        reply = ben.call("remember", project="shop", content=text, supersedes=[old], **how)
    elif way == "link":
        reply = ben.call(
            "link", source=ben.remember(text, **how), relation="supersedes", target=old
        )
    else:
        reply = ben.call("revise", id=ben.remember(text, **how), merge=[old])
    team.settle(ben, ana)

    told = [warning["ids"] for warning in reply["warnings"] if warning["code"] == "team_loses"]
    assert (told, ana.texts()) == (([[old]], {OPENS}) if how else ([], {OPENS, text}))
    if way == "merge":
        ben.call("unmerge", ids=[old])
    else:
        ben.call("forget", ids=[old], action="restore")
    team.settle(ben, ana)
    assert "The till is blue" in ana.texts()
