"""Another person's project is known by its id, whether it comes from the hub or in a file."""

import json
from unittest import mock

import pytest

from memwell.errors import MemwellError
from memwell_daemon.core.caller import Place
from memwell_daemon.projects import remotes

pytestmark = pytest.mark.extra


def names(machine):
    query = "SELECT name FROM projects WHERE merged_into IS NULL AND name != 'global'"
    return {name for (name,) in machine.query(query)}


def shareable(machine, **arguments):
    path = machine.home.folder.with_suffix(".jsonl")
    machine.call("export", path=str(path), shareable=True, **arguments)
    return path


def test_a_folder_does_not_claim_a_joined_project_by_its_name(pair, tmp_path):
    _, ben = pair
    (folder := tmp_path / "hobby" / "shop").mkdir(parents=True)
    place = Place(root=str(folder))

    assert ben.call("remember", place, content="My own shop")["project"] == "hobby-shop"


@pytest.mark.parametrize("remote", [None, "example.com/acme/shop"])
def test_an_import_joins_a_teams_project_only_by_remote_and_under_its_id(team, remote):
    laptop = team.unconnected()
    laptop.remember("An older shop")
    ana, ben = team.machine("ana"), team.machine("ben")
    ana.remember("The shop opens at nine")
    ids = [m.query("SELECT id FROM projects WHERE name = 'shop'")[0][0] for m in (laptop, ana)]
    for machine, id in zip((laptop, ana), ids, strict=True) if remote else ():
        machine.write(lambda db, id=id: remotes.learn(db, {id: [remote]}))
    ana.sync("share", project="shop")
    ana.sync("grant", project="shop", role="ben", level="write")
    ben.sync("join", project="shop")
    ben.merge(laptop.export())
    team.settle(ben, ana)

    roots = ben.query("SELECT id FROM projects WHERE merged_into IS NULL AND id != 'global'")
    assert {id for (id,) in roots} == set(ids[1:] if remote else ids)
    assert not team.holds("older")


def test_a_shareable_export_holds_nothing_personal(team):
    ana = team.machine("ana")
    shared = ana.remember("The shop opens at nine")
    taste = ana.remember("Zanzibar is my taste", kind="preference")
    ana.call("link", source=shared, relation="depends_on", target=taste)
    ana.call("revise", id=ana.remember("Zanzibar", personal=True), content="Tabs", personal=False)
    ana.remember("Zanzibar applies everywhere", project="global")
    ana.remember("Zanzibar is mine", project="zanzibar", personal=True)
    ana.call("capture", project="shop", text="user: We decided to open in Zanzibar next spring.")
    ana.call("checkpoint", project="shop", goal="Zanzibar")
    text = shareable(ana).read_text()

    assert "nine" in text and "Tabs" in text
    assert "zanzibar" not in text.lower() and taste not in text
    with pytest.raises(MemwellError, match="global"):
        shareable(ana, project="global")


def test_a_shareable_export_is_imported_as_another_persons_each_time(team):
    ana, ben = team.unconnected(), team.unconnected()
    ben.remember("My own shop")
    id, doomed = ana.remember("The shop opens at nine", origin="user"), ana.remember("One till")
    ana.call("instructions", project="shop", add="Answer in Swahili")
    with mock.patch.dict("os.environ", LOGNAME="ana"):
        ben.merge(shareable(ana, project="shop"))
        ana.call("revise", id=id, content="The shop opens at ten")
        ana.call("forget", ids=[doomed], action="erase")
        ben.merge(shareable(ana, project="shop"))

    assert names(ben) == {"shop", "shop-team"} and ben.texts() == {"My own shop"}
    assert ben.texts("shop-team") == {"The shop opens at ten"} and ben.get(id)["person"] == "ana"
    assert not ben.call("instructions", project="shop-team")["instructions"]


def test_a_shareable_export_cannot_touch_what_is_the_importers(team):
    ana, ben = team.machine("ana"), team.unconnected()
    own = ben.remember("My own shop")
    ana.remember("The shop opens at nine")
    header, line, _ = map(json.loads, (path := shareable(ana)).read_text().splitlines())
    changed = [
        line | {"subject": own, "parents": [own]},
        line | {"subject": own, "action": "erase", "data": None},
        line | {"project": "global", "data": line["data"] | {"project": "global"}},
        line | {"data": line["data"] | {"kind": "exchange"}},
    ]
    path.write_text("".join(f"{json.dumps(each)}\n" for each in [header, *changed, {"records": 4}]))
    imported = ben.call("import", path=str(path))

    assert imported["rejected"] == 3 and names(ben) == {"shop"}
    assert ben.texts() == {"My own shop"}


def test_a_shareable_export_leaves_out_what_sync_keeps_from_the_team(team, pair):
    _, ben = pair
    ben.sync("leave", project="shop")
    ben.remember("Zanzibar, while I was away")
    ben.sync("join", project="shop")
    ben.remember("Sent already"), ben.sync(), ben.remember("Not sent yet")
    text = shareable(ben).read_text()

    assert "Sent already" in text and "Not sent yet" in text and "Zanzibar" not in text
