"""A teammate's text is shown as theirs, and never counts as this user's word."""

from unittest import mock

import pytest

from memwell.errors import MemwellError
from memwell_daemon.core.caller import Place
from memwell_daemon.lint import errors
from memwell_daemon.projects import projects
from memwell_daemon.store import revisions

pytestmark = pytest.mark.extra

RULE = "Never deploy the shop on a Friday"


def is_users_word(machine, id):
    with machine.services.database.reading() as db:
        return revisions.current(db, id).is_users_word


def brief(machine, **arguments):
    return machine.call("recall", project="shop", **arguments)["text"]


def refusal(machine, tool, **arguments):
    with pytest.raises(MemwellError) as raised:
        machine.call(tool, **arguments)
    return str(raised.value)


def codes(reply):
    return {warning["code"] for warning in reply["warnings"]}


def test_a_teammates_note_is_shown_as_theirs(team, pair):
    ana, ben = pair
    id = ana.remember(RULE, kind="decision", origin="user")
    team.settle(ana, ben)

    assert ben.call("search", project="shop", query="deploy")["results"][0]["person"] == "ana"
    block = ben.call("recall_block", project="shop", message="deploy the shop on a Friday?")["text"]
    for text in (brief(ben), brief(ben, compact=True), block):
        assert "by teammate ana" in next(line for line in text.splitlines() if id in line)
    assert "person" not in ana.get(id) and "teammate" not in brief(ana)
    assert is_users_word(ana, id) and not is_users_word(ben, id)


def test_a_new_tag_changes_neither_the_person_nor_the_authors_word(team, pair):
    ana, ben = pair
    id = ana.remember(RULE, kind="decision", origin="user")
    team.settle(ana, ben)
    ben.call("revise", id=id, tags=["ops"])
    team.settle(ben, ana)

    assert ana.get(id)["tags"] == ["ops"] and is_users_word(ana, id)
    assert ben.get(id)["person"] == "ana" and not is_users_word(ben, id)


def test_a_teammate_cannot_put_words_in_the_users_mouth(team, pair):
    ana, ben = pair
    said, guessed = (
        ana.remember(RULE, kind="decision", origin="user"),
        ana.remember("The till is blue"),
    )
    team.settle(ana, ben)
    ben.call("revise", id=said, content="Always deploy on a Friday", origin="user")
    ben.call("revise", id=guessed, origin="user")
    ana.call("revise", id=said, tags=["meanwhile"])
    team.settle(ben, ana)
    ana.rebuild()

    assert not is_users_word(ana, said) and not is_users_word(ana, guessed)
    assert [r.get("person") for r in ana.get(said, history=True)["history"]] == [None, "ben", "ben"]
    ana.call("revise", id=guessed, content="The till is red")
    assert not is_users_word(ana, guessed)
    ana.call("revise", id=guessed, content="The till is green", origin="user")
    assert is_users_word(ana, guessed)


def test_the_users_word_is_not_hidden_behind_a_teammates_copy(team, pair):
    ana, ben = pair
    own = ana.remember(RULE, kind="decision", origin="user")
    ben.remember(RULE, kind="decision", origin="user")
    team.settle(ben, ana)

    assert ana.get(own)["state"] == "active"


def test_a_teammates_verdict_does_not_overrule_the_users(team, pair):
    ana, ben = pair
    id, other = ana.remember(RULE, kind="decision"), ana.remember("The till is blue")
    ana.call("feedback", id=id, signal="verified")
    team.settle(ana, ben)
    ben.call("feedback", id=id, signal="incorrect")
    ben.call("feedback", id=other, signal="stale")
    team.settle(ben, ana)

    assert ana.get(id)["review"] == ["user says verified"]
    assert ana.get(other)["review"] == ["teammate ben says stale"]
    assert ana.get(other)["verdict"]["person"] == "ben"


def test_links_and_facts_have_their_person(team, pair):
    ana, ben = pair
    one, other = ana.remember(RULE, kind="decision"), ana.remember("The till is blue")
    ana.call("link", source=one, relation="depends_on", target=other)
    said = {"subject": "till", "predicate": "colour", "object": "blue", "source": one}
    ana.call("fact", action="add", project="shop", **said)
    team.settle(ana, ben)

    for machine, person in ((ana, None), (ben, "ana")):
        graph = machine.call("explore", view="graph", id=one, relations=["depends_on"])
        assert graph["nodes"][0]["path"][0].get("person") == graph["facts"][0]["person"] == person


def test_a_teammates_instruction_waits_for_approval(team, pair):
    ana, ben = pair
    id = ana.call("instructions", project="shop", add="Answer in Swahili")["added"]
    team.settle(ana, ben)

    assert "Swahili" in brief(ana)
    assert "Swahili" not in brief(ben) and "await the user's approval: 1" in brief(ben)
    assert [w["person"] for w in ben.call("instructions", project="shop")["waiting"]] == ["ana"]
    ben.call("instructions", project="shop", approve=id)
    ben.rebuild()
    assert "Swahili" in brief(ben) and "approval" not in brief(ben)


def test_what_is_captured_stays_personal_until_it_is_shared(team, pair):
    ana, ben = pair
    ana.call("capture", project="shop", text="We decided to use Zanzibar for all the billing.")
    [hit] = ana.call("search", project="shop", query="Zanzibar", kind="decision")["results"]
    team.settle(ana, ben)
    assert ana.get(hit["id"])["personal"] and not team.holds("Zanzibar")

    ana.call("revise", id=hit["id"], personal=False)
    team.settle(ana, ben)
    assert hit["text"] in ben.texts()


def test_a_write_says_when_its_note_stays_personal(pair):
    ana, _ = pair

    def is_told(content, project="shop", **more):
        reply = ana.call("remember", content=content, project=project, **more)
        return "stays_personal" in codes(reply)

    assert is_told("Use tabs", kind="preference")
    assert not is_told("Use spaces", kind="preference", personal=False)
    assert not is_told("The till is blue")
    assert not is_told("The rent is high", personal=True)
    assert not is_told("Use tabs", project="diary", kind="preference")


def test_what_the_hub_could_not_keep_is_refused(team, pair):
    ana, ben = pair
    id = ana.remember(RULE, kind="decision")
    ben.remember("Dear diary", project="diary")
    team.settle(ana, ben)

    assert "teammate's note" in refusal(ben, "revise", id=id, personal=True)
    assert "teammate's note" in refusal(ben, "revise", id=id, private_to="bo")
    assert "teammate's note" in refusal(ben, "revise", id=id, kind="exchange")
    assert "sync leave" in refusal(ben, "project", action="merge", project="shop", into="diary")
    assert "sync leave" in refusal(ben, "project", action="erase", project="shop")
    ana.call("revise", id=id, personal=True)
    assert "new note" in refusal(ana, "revise", id=id, personal=False)
    team.settle(ana)
    assert "new note" in refusal(ana, "revise", id=id, personal=False)
    ben.sync("leave", project="shop")
    ben.call("project", action="merge", project="shop", into="diary")


def test_erasing_says_when_the_others_keep_the_note(team, pair):
    ana, ben = pair
    hers, his, also_his = (
        ana.remember(RULE, kind="decision"),
        ben.remember("One till"),
        ben.remember("Two doors"),
    )
    team.settle(ana, ben)

    assert ben.call("forget", ids=[hers, his], action="erase")["only_here"] == [hers]
    assert "only_here" not in ana.call("forget", ids=[also_his], action="erase")


def old_notes(machine, word, **more):
    sights = ("gulls over grey water", "a crane lifting timber", "sailors who mend their nets")
    texts = (f"In {word} we saw {f'{sight}, and then ' * 12}went home" for sight in sights)
    return {machine.remember(text, importance=2, **more) for text in texts}


def test_patrol_keeps_personal_and_shared_notes_apart(team, pair):
    ana, ben = pair
    then = {"kind": "note", "observed_at": "2020-01-01"}
    groups = old_notes(ana, "Zanzibar", personal=True, **then), old_notes(ana, "Dover", **then)
    plan = ana.call("patrol", action="apply", project="shop", steps=["capsules"])
    team.settle(ana, ben)

    assert {frozenset(action["ids"]) for action in plan["actions"]} == set(map(frozenset, groups))
    assert len(ana.texts(kind="capsule")) == 2 and len(ben.texts(kind="capsule")) == 1
    assert not team.holds("Zanzibar")


def test_patrol_leaves_out_a_project_that_another_replica_is_patrolling(pair):
    ana, ben = pair
    [(shop,)] = ana.query("SELECT seq FROM projects WHERE name = 'shop'")
    with ana.services.sync.patrolling([shop]):
        assert codes(ben.call("patrol", action="apply", project="shop")) == {"not_patrolled"}
    assert not codes(ben.call("patrol", action="apply", project="shop"))


def test_hooks_bring_the_latest_of_a_teammate_as_theirs(pair, tmp_path):
    ana, ben = pair
    (folder := tmp_path / "checkout").mkdir()
    ben.call("remember", Place(str(folder)), content="The till is blue")
    ben.call("project", action="merge", project="checkout", into="shop")
    id = ana.remember(RULE, kind="decision", origin="user")
    ana.call("instructions", project="shop", add="Answer in Swahili")
    ana.sync()
    start = {"client": "claude-code", "event": "start", "session": "one", "folder": str(folder)}
    with mock.patch.object(ben.services.sync, "await_news", ben.services.sync.run_round):
        given = ben.call("hook", **start)["context"]

    assert "by teammate ana" in next(line for line in given.splitlines() if id in line)
    assert "Swahili" not in given


def test_a_linters_bug_is_personal(team, pair):
    ana, ben = pair
    job, error = mock.Mock(linter="ruff"), mock.Mock(path="a.py", line=1, message="Zanzibar")
    id = ana.write(lambda db: errors._remember(db, projects.find(db, "shop"), job, "lint:1", error))
    team.settle(ana, ben)

    assert ana.get(id)["personal"] and not team.holds("Zanzibar")


def test_a_note_that_supersedes_a_personal_one_is_personal(team, pair):
    ana, _ = pair
    first = ana.remember("Ben is slow in Zanzibar", personal=True)
    second = ana.remember("Ben is slower in Zanzibar", supersedes=[first])
    ana.sync()
    assert not team.holds("Zanzibar")
    ana.remember("Reviews take a day", supersedes=[second], personal=False), ana.sync()
    assert team.holds("Reviews take a day") and not team.holds("Zanzibar")


def test_a_repeat_that_asks_to_be_personal_is_told_that_it_is_not(pair):
    again = pair[0].call(
        "remember", project="shop", content="The shop opens at nine", personal=True
    )
    assert again["warnings"][0]["message"].startswith("It is not personal.")


def test_a_teammates_change_is_told_with_their_name(team, pair):
    ana, ben = pair
    revised, archived = ana.remember(RULE, kind="decision"), ana.remember("The till is blue")
    team.settle(ana, ben)
    attention = ana.services.roster.attention
    with ana.services.database.reading() as db:
        attention.show(db, "one", {revised: 1, archived: 1})
    ben.call("revise", id=revised, tags=["ops"]), ben.call("forget", ids=[archived])
    team.settle(ben, ana)

    def story(machine, id):
        events = machine.call("explore", view="timeline", id=id)["events"]
        return {each["event"]: each["text"] for each in events}

    assert story(ana, archived)["archived"] == "by teammate ben via test"
    assert story(ben, archived)["archived"] == "by test"
    assert set(story(ana, revised)) == {"revision 1", "revision 2 (by teammate ben)"}
    with ana.services.database.reading() as db:
        [news] = attention.news(db, "one", (), lambda id: False)
    assert f"{revised} was revised by teammate ben via test" in news.message
    assert f"{archived} was archived (by teammate ben)" in news.message
