"""Erasing reaches the hub's rows, and every file of every replica."""

from contextlib import closing

import pytest

from tests.support.sandbox import Sandbox
from tests.sync.hubs import back_up, backlog

OPENS, TEXT = "The shop opens at nine", "The rent in Zanzibar is due"


def is_gone(team, *machines):
    files = [path for each in machines for path in each.home.folder.rglob("*") if path.is_file()]
    holding = [path for path in files if b"zanzibar" in path.read_bytes().lower()]
    return not holding and not team.holds("Zanzibar")


@pytest.mark.parametrize("eraser", [0, 1])
def test_it_reaches_a_replica_that_was_offline_and_built_on_the_note(team, pair, eraser):
    ana, ben = pair
    cy = team.machine("cy")
    ana.sync("grant", project="shop", role="cy", level="write")
    cy.sync("join", project="shop")
    id = ben.remember(TEXT)
    ben.sync(), cy.sync()
    cy.call("feedback", id=id, signal="stale", note="Zanzibar is paid")
    team.settle(cy, ana, ben)
    cy.call("revise", id=id, content=f"{TEXT} today")
    cy.call("fact", project="shop", subject="rent", predicate="in", object="Zanzibar", source=id)
    pair[eraser].call("forget", ids=[id], action="erase")
    team.settle(pair[eraser], ana, ben, cy)

    assert is_gone(team, ana, ben, cy)
    assert {backlog(machine) for machine in (ana, ben, cy)} == {(0, 0, 0)}


@pytest.mark.parametrize("eraser", [0, 1])
def test_it_reaches_the_copy_that_went_between_devices_before_it_was_shared(team, pair, eraser):
    ana, ben = pair
    laptop, id = team.machine("ben"), ben.remember(TEXT, personal=True)
    ben.sync("devices"), laptop.sync("devices")
    ben.call("revise", id=id, personal=False)
    team.settle(ben, laptop, ana)
    pair[eraser].call("forget", ids=[id], action="erase")
    team.settle(ana, ben, laptop)

    assert is_gone(team, ana, ben, laptop)


def test_the_reply_says_what_the_hub_holds(team, pair):
    ana, ben = pair
    own, anas, personal = ben.remember(TEXT), ana.remember("Ana's"), ben.remember("Mine", "diary")
    team.settle(ben, ana, ben)

    def remaining(id):
        reply = ben.call("forget", ids=[id], action="erase")
        return [(each["sort"], each.get("command")) for each in reply.get("remaining", [])]

    assert remaining(personal) == []
    assert remaining(anas) == [("hub", None)]
    assert remaining(own) == [("hub", "memctl sync now")]
    assert team.holds("Zanzibar")
    ben.sync("now")
    assert not team.holds("Zanzibar")
    ben.sync("devices")
    assert remaining(ben.remember("Mine too", "diary")) == [("hub", "memctl sync now")]


def test_a_note_that_is_made_personal_and_then_erased_while_offline(team, pair):
    ana, ben = pair
    id = ben.remember(TEXT)
    team.settle(ben, ana)
    ben.call("revise", id=id, personal=True)
    ben.services.sync.replica.scan()
    ben.call("forget", ids=[id], action="erase")
    team.settle(ben, ana)

    assert is_gone(team, ana, ben)


@pytest.mark.parametrize("eraser", [0, 1])
def test_an_erasure_while_its_author_had_left_arrives_when_they_join_again(team, pair, eraser):
    ana, ben = pair
    id = ben.remember(TEXT)
    team.settle(ben, ana)
    ben.sync("leave", project="shop")
    pair[eraser].call("forget", ids=[id], action="erase")
    ana.sync(), ben.sync("join", project="shop"), ana.sync()

    assert is_gone(team, ana, ben)


@pytest.mark.parametrize("first_back", [0, 1])
def test_a_restored_hub_loses_the_text_again_when_the_eraser_or_author_is_back(
    team, pair, first_back
):
    ana, ben = pair
    id = ben.remember(TEXT)
    team.settle(ben, ana)
    restore = back_up(team)
    ana.call("forget", ids=[id], action="erase")
    team.settle(ana, ben)
    restore()
    assert team.holds("Zanzibar")
    pair[first_back].sync()

    assert is_gone(team, ana, ben)


def test_it_reaches_a_replicas_vectors(team, pair, tmp_path):
    ana, _ = pair
    id = ana.remember(TEXT)
    team.postgres.add_role("cy")
    ana.sync("grant", project="shop", role="cy", level="read")
    with closing(Sandbox(tmp_path, models_embedding=None)) as box, box.client("shop") as cy:
        cy.call("sync", {"action": "connect", "url": team.url("cy")})
        cy.call("sync", {"action": "join", "project": "shop"})
        box.wait()
        query = """SELECT p.* FROM passages p JOIN revisions r ON r.seq = revision
            WHERE memory = ?"""
        [row] = box.query(query, id)
        vector = max((value for value in row if isinstance(value, bytes)), key=len)[-64:]
        assert box.files_holding(vector)
        ana.call("forget", ids=[id], action="erase")
        ana.sync()
        cy.call("sync", {"action": "now"})

        assert box.files_holding(vector) == box.files_holding("Zanzibar") == []
