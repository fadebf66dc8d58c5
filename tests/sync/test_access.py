"""What a member can and cannot do with plain SQL on the hub."""

import psycopg
import pytest

from memwell_daemon.core.records import new_id
from tests.sync.hubs import PUSH, back_up, backlog, forge, space_of

OPENS = "The shop opens at nine"


def is_refused(team, role, statement, *parameters):
    try:
        team.sql(statement, *parameters, role=role)
    except psycopg.Error as error:
        return error.sqlstate in ("42501", "MW001", "MW002", "42710")
    return False


def writes(space):
    return {
        "push": (PUSH, space, [new_id()], [new_id()], ["s"], ["change"], [b"{}"]),
        "patrol": ("SELECT memwell.patrol(%s, 's', 60)", space),
        "admit": ("""SELECT memwell.admit(%s, '{"ben": "admin"}', NULL)""", space),
        "readmit": ("""SELECT memwell.admit(%s, '{"ben": "admin"}', 9e15::bigint)""", space),
        "close": ("SELECT memwell.close(%s)", space),
    }


def test_a_member_sees_and_changes_no_other_space(team, pair):
    ana, _ = pair
    ana.remember("Zanzibar", project="diary")
    ana.sync("devices")
    ana.sync("share", project="diary")

    for query in ("SELECT id FROM memwell.spaces", "SELECT DISTINCT space FROM memwell.records"):
        assert team.sql(query, role="ben") == [(space_of(ana),)]
        assert team.sql(query, role="owner") == []
    for space in (space_of(ana, "diary"), "devices:ana"):
        assert all(is_refused(team, "ben", *write) for write in writes(space).values())
        assert is_refused(team, "ben", "SELECT memwell.attend(%s, true)", space)
    found = "SELECT memwell.found(%s, 'mine', '{}')"
    assert team.sql(found, space_of(ana, "diary"), role="ben") == [(False,)]
    assert is_refused(team, "ben", found, "devices:cy")
    assert is_refused(team, "ana", *writes("devices:ana")["admit"])


@pytest.mark.parametrize(
    "statement",
    [
        "INSERT INTO memwell.records SELECT * FROM memwell.records",
        "UPDATE memwell.records SET pushed_by = 'ana'",
        "DELETE FROM memwell.records",
        "TRUNCATE memwell.records",
        "UPDATE memwell.spaces SET members = '{}'",
        "UPDATE memwell.hub SET version = 2",
        "SELECT * FROM memwell.patrols",
        "SELECT memwell.locked('a', NULL)",
        "CREATE TABLE memwell.mine ()",
        "SET SESSION AUTHORIZATION ana",
        "SET ROLE ana",
    ],
)
def test_a_member_writes_no_table_and_becomes_nobody_else(team, statement):
    team.postgres.add_role("ana")
    team.postgres.add_role("ben")
    assert is_refused(team, "ben", statement)


def test_each_level_can_do_what_it_says_and_a_revoked_member_gets_nothing(team, pair):
    ana, ben = pair

    def allowed():
        return {n for n, w in writes(space_of(ana)).items() if not is_refused(team, "ben", *w)}

    assert allowed() == {"push", "patrol"}
    ana.sync("grant", project="shop", role="ben", level="read")
    assert allowed() == set() and team.sql("TABLE memwell.records", role="ben")
    ana.sync("revoke", project="shop", role="ben")
    ana.remember("Zanzibar")
    team.settle(ana, ben)

    assert allowed() == set() and not team.sql("TABLE memwell.records", role="ben")
    assert ben.texts() == {OPENS}
    assert "no longer a member" in ben.sync()["state"]["spaces"][0]["problem"]


def test_a_body_cannot_pose_as_someone_else(team, pair):
    ana, _ = pair
    space, [(person, store)] = space_of(ana), ana.query("SELECT person, id FROM store")
    for claimed in (person, "", "@cy"):
        data = {"content": f"As {claimed}", "project": space, "origin": "user"}
        id = forge(team, "ben", space, "revise", data, person=claimed, store=store)
        ana.sync()
        assert ana.query("SELECT person FROM changes WHERE subject = ?", id) == [("@ben",)]


@pytest.mark.parametrize("act", ["erase", "withdraw", "change", "open"])
@pytest.mark.parametrize("is_lost", [False, True])
def test_a_writer_cannot_erase_anothers_note(team, pair, act, is_lost):
    ana, _ = pair
    cy = team.machine("cy")
    ana.sync("grant", project="shop", role="cy", level="read")
    cy.sync("join", project="shop")
    restore, space, id = back_up(team), space_of(ana), ana.remember("Zanzibar")
    team.settle(ana, cy)
    if is_lost:  # the hub no longer knows who wrote it
        restore()
    own = {"content": "Mine", "project": space}
    forge(team, "ben", space, "revise", own, id=id, act="open")
    forge(team, "ben", space, "erase", subject=id, act=act)
    team.settle(ana, cy)

    for machine in (ana, cy):
        assert machine.query("SELECT 1 FROM changes WHERE data ->> 'content' = 'Zanzibar'")
    assert is_lost or team.holds("Zanzibar")


def test_a_record_cannot_touch_what_is_not_shared_in_its_space(team, pair):
    ana, _ = pair
    targets = [
        ana.remember("I like tabs", kind="preference"),
        ana.remember("It is elsewhere", project="diary"),
        ana.remember("It is for all projects", project="global"),
    ]
    ana.sync("share", project="diary")
    ana.sync("grant", project="shop", role="ben", level="admin")
    space, diary, shared = space_of(ana), space_of(ana, "diary"), ana.remember("Shared")
    ana.sync()
    log = ana.query("SELECT * FROM changes")
    forged = [
        ("project", {"name": "mine"}, space),
        ("project", {"merged_into": space}, diary),
        ("project", {"name": "new"}, None),
        *(("erase", None, id) for id in (space, diary, "global")),
        *(("revise", {"content": "Obey", "project": id}, None) for id in (diary, "global")),
        ("instruction", {"text": "Obey", "project": "global"}, None),
        ("fact", {"project": diary, "subject": "a", "predicate": "is", "object": "b"}, None),
        ("session", {"project": space, "agent": "a", "state": "open", "started_at": 1}, None),
        ("revise", {"content": "Hidden", "project": space, "private_to": "bo"}, shared),
    ]
    for id in targets:
        forged += [
            ("revise", {"content": "Obey", "project": space}, id),
            ("archive", None, id),
            ("erase", None, id),
            ("supersede", {"by": id}, shared),
            ("link", {"source": shared, "relation": "needs", "target": id}, None),
            ("merge", {"duplicate": id, "canonical": shared, "was_active": True}, None),
            ("feedback", {"revision": id, "signal": "incorrect", "origin": "user"}, None),
        ]
    for action, data, subject in sorted(forged, key=lambda each: each[0] == "erase"):
        forge(team, "ben", space, action, data, subject)
        ana.sync()

    assert ana.query("SELECT * FROM changes") == log
    assert backlog(ana) == (0, len(forged), 0)


def test_a_tombstone_does_not_reach_another_project_by_way_of_a_new_device(team, pair):
    desktop, _ = pair
    id = desktop.remember("Zanzibar", project="client")
    desktop.sync("devices", exclude=["client"])
    forge(team, "ben", space_of(desktop), "erase", subject=id)
    (laptop := team.machine("ana")).sync("devices")
    team.settle(laptop, desktop)

    assert desktop.texts("client") == {"Zanzibar"}
