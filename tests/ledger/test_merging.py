"""What two stores agree on, where they did things that cannot both stand."""

import time

import pytest

from memwell import MemwellError
from memwell_daemon.core.caller import Place
from tests.backup.machines import state_of, swap


def later():
    """Waits for the clock, by which one store's write follows another's."""
    start = time.time_ns()
    while time.time_ns() - start < 2_000_000:
        pass


def agree(*stores):
    results = swap(*stores)
    assert state_of(stores[0]) == state_of(stores[1])
    return [warning.code for [result] in results for warning in result.warnings]


def names(store):
    return sorted(project["name"] for project in store.call("explore", view="projects")["projects"])


def checkout(name, remote):
    return Place(f"/nowhere/{name}", f"/nowhere/{name}/.git", remote)


def test_the_later_edit_wins_and_the_other_is_kept_for_review(pair):
    laptop, desk = pair
    id = laptop.remember("Port 80")
    swap(*pair)
    desk.call("revise", id=id, content="Port 81")
    later()
    laptop.call("revise", id=id, content="Port 82")
    assert agree(*pair) == ["edited_twice"] * 2
    for store in pair:
        memory = store.get(id, history=True)
        assert (memory["content"], memory["revision"]) == ("Port 82", 3)
        assert "Port 81" in str(memory["history"])
        assert id in str(store.call("explore", view="review", project="shop"))
    desk.call("revise", id=id, content="Port 83")
    assert agree(*pair) == []
    assert id not in str(laptop.call("explore", view="review", project="shop"))


def test_a_key_claimed_twice_goes_to_the_later_and_leaves_a_conflict(pair):
    earlier = pair[1].remember("We install with npm", key="installer")
    later()
    holder = pair[0].remember("We install with pnpm", key="installer")
    copies = [store.remember("CI runs nightly", key="ci") for store in pair]
    assert agree(*pair) == ["key_clash"] * 2
    for store in pair:
        assert store.call("get", key="installer", project="shop")["memories"][0]["id"] == holder
        assert store.query("SELECT newer, older FROM conflicts") == [(holder, earlier)]
        assert sorted(store.get(id)["state"] for id in copies) == ["active", "superseded"]


def test_a_tombstone_beats_a_later_edit_and_all_that_hangs_on_it(pair):
    laptop, desk = pair
    id, other = laptop.remember("The zanzibar key"), laptop.remember("Another note")
    swap(*pair)
    laptop.call("forget", ids=[id], action="erase")
    later()
    desk.call("revise", id=id, content="The zanzibar key, again", merge=[other])
    desk.call("feedback", id=id, signal="stale", note="zanzibar")
    desk.call("fact", subject="zanzibar", predicate="is", object="far", source=id, project="shop")
    agree(*pair)
    for store in pair:
        assert not store.query("SELECT * FROM changes WHERE data LIKE '%zanzibar%'")
        assert store.get(other)["state"] == "active"


def test_what_was_stored_meanwhile_outlives_an_erased_project(pair, machine):
    laptop, desk = pair
    before = laptop.remember("Before")
    swap(*pair)
    old = desk.export()
    laptop.call("project", action="erase", project="shop")
    ids = [desk.remember("Meanwhile, in src/a.py"), desk.remember("For Ana", private_to="ana")]
    desk.call("fact", subject="pier", predicate="is", object="oak", project="shop")
    desk.call("instructions", add="Use tabs", project="shop")
    foreseen = desk.call("import", path=str(laptop.export()), dry_run=True)
    assert (foreseen["erased"], foreseen["warnings"][0]["code"]) == (1, "project_rescued")
    assert agree(*pair) == ["project_rescued"] * 2
    assert agree(*pair) == []
    (new := machine()).merge(desk.export())
    for store in (*pair, new):
        store.merge(old)
        [_, rescued] = names(store)
        assert rescued in foreseen["warnings"][0]["message"]
        assert [store.get(id)["project"] for id in ids] == [rescued] * 2
        assert store.query("SELECT object, text FROM facts, instructions") == [("oak", "Use tabs")]
        with pytest.raises(MemwellError, match="erased"):
            store.get(before)
    laptop.call("project", action="erase", project=rescued)
    assert agree(*pair) == []
    assert names(desk) == ["global"]


@pytest.mark.parametrize("second", ["supersede", "merge"])
def test_memories_that_replace_each_other_do_not_both_vanish(pair, second):
    laptop, desk = pair
    a, b = laptop.remember("Use npm"), laptop.remember("Tabs, not spaces")
    swap(*pair)
    laptop.call("revise", id=b, merge=[a])
    later()
    if second == "merge":
        desk.call("revise", id=a, merge=[b])
    else:
        desk.call("link", source=a, relation="supersedes", target=b)
    agree(*pair)
    assert [desk.get(id)["state"] == "active" for id in (a, b)] == [True, False]


def test_one_repository_or_one_name_is_one_project_and_namesakes_stay_two(pair, machine):
    laptop, desk = pair
    for store, name, owner in ((laptop, "shop", "one"), (desk, "webshop", "two")):
        store.remember(f"Shop on {owner}", None, place=checkout(name, "example.com/acme/shop"))
        store.remember(f"API of {owner}", None, place=checkout("api", f"example.com/{owner}/api"))
        store.remember(f"Sales on {owner}", "Acme Sales" if owner == "one" else "acme-sales")
        later()
    agree(*pair)

    def found(store, **where):
        return sorted(hit["text"] for hit in store.call("search", **where)["results"])

    assert [name[:4] for name in names(desk)] == ["Acme", "api", "api-", "glob", "shop"]
    assert found(laptop, project="webshop") == ["Shop on one", "Shop on two"]
    assert found(desk, project="acme-sales") == ["Sales on one", "Sales on two"]
    assert found(desk, place=checkout("api", "example.com/two/api")) == ["API of two"]
    (new := machine()).merge(laptop.export())
    assert found(new, place=checkout("api", "example.com/two/api")) == ["API of two"]
    assert found(new, place=checkout("api", "example.com/three/api")) == []


def test_a_file_imported_in_both_stores_is_stored_once(pair, tmp_path):
    laptop, desk = pair
    laptop.remember("We install with npm", key="installer")
    laptop.call("forget", ids=[laptop.remember("Shared")])
    desk.remember("Only here", "yard")
    swap(*pair)
    laptop.remember("CI runs nightly", key="ci")
    rows = ['{"content": "Oak piers"}', '{"content": "CI runs hourly", "key": "ci"}']
    (path := tmp_path / "rows.jsonl").write_text("\n".join(rows))
    for store in (desk, laptop):
        store.call("import", path=str(path), project="shop")
    agree(*pair)
    assert len(desk.query("SELECT 1 FROM terms WHERE terms MATCH 'oak'")) == 1
    assert [result.records for [result] in swap(*pair)] == [0, 0]


def test_a_session_that_was_open_is_not_shown_as_open_here(pair):
    def states(store):
        return [
            s["state"] for s in store.call("explore", view="sessions", project="shop")["sessions"]
        ]

    session = pair[0].call("checkpoint", project="shop", goal="Ship it")["session"]
    agree(*pair)
    assert list(map(states, pair)) == [["open"], ["elsewhere"]]
    pair[0].call("checkpoint", session=session, end=True)
    agree(*pair)
    assert list(map(states, pair)) == [["ended"], ["ended"]]


def test_an_export_is_not_taken_for_what_it_is_not(pair, tmp_path):
    laptop, desk = pair
    laptop.remember("Allergic to nuts", private_to="ana")
    laptop.call("export", path=str(notes := tmp_path / "notes.md"))
    with pytest.raises(MemwellError, match="only for reading"):
        desk.call("import", path=str(notes))
    with pytest.raises(MemwellError, match="names its own"):
        desk.call("import", path=str(laptop.export()), project="yard")
    assert names(desk) == ["global"]
    desk.merge(laptop.export())
    assert desk.call("explore", view="projects")["projects"][0]["memories"] == 1


@pytest.mark.parametrize("merger", [0, 1])
@pytest.mark.parametrize(("source", "target"), [("shop", "yard"), ("yard", "shop")])
def test_a_rescue_holds_across_a_merge_of_projects(pair, merger, source, target):
    laptop, desk = pair
    for project in (source, target):
        laptop.remember("Before", project)
    swap(*pair)
    ids = [desk.remember(f"Meanwhile, in {project}", project) for project in (source, target)]
    pair[merger].call("project", action="merge", project=source, into=target)
    for id in ids:
        desk.call("revise", id=id, content=f"Revised {id}")
    laptop.call("project", action="erase", project="shop")
    agree(*pair)
    assert [laptop.get(id)["content"] for id in ids] == [f"Revised {id}" for id in ids]
