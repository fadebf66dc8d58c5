from itertools import permutations

import pytest

from memwell import MemwellError


def objects(memory, subject, **arguments):
    return [fact["object"] for fact in memory.fact(subject, **arguments)["facts"]]


def test_a_fact_is_found_from_either_side(memory, note):
    source = note("From the stand-up")
    added = memory.fact("Billing", "Runs On", "Postgres", confidence=0.8, source=source)
    for entity in ("billing", "PostgreSQL"):
        [fact] = memory.fact(entity)["facts"]
        assert (fact["id"], fact["predicate"]) == (added["id"], "runs_on")
        assert (fact["confidence"], fact["source"]) == (0.8, source)
    again = memory.fact("billing", "runs_on", "postgresql")
    assert (again["status"], again["id"]) == ("unchanged", added["id"])
    assert memory.fact("billing", "owned_by")["facts"] == []


def test_another_value_stands_beside_the_first_until_it_replaces_it(memory):
    first = memory.fact("Alice", "works_on", "billing")["id"]
    second = memory.fact("Alice", "works_on", "search")
    assert [warning["ids"] for warning in second["warnings"]] == [[first]]
    assert objects(memory, "Alice") == ["billing", "search"]
    assert memory.fact("Alice", "works_on", "search", replace=True)["ended"] == [first]
    assert objects(memory, "Alice") == ["search"]
    assert objects(memory, "Alice", valid_at="all") == ["billing", "search"]


def test_an_undated_replacement_begins_now(memory):
    memory.fact("Alice", "works_on", "billing", valid_from="2020-01-01")
    memory.fact("Alice", "works_on", "search", replace=True)
    assert objects(memory, "Alice", valid_at="2021-01-01") == ["billing"]
    assert objects(memory, "Alice") == ["search"]


def test_values_fall_into_place_in_whatever_order_they_are_told(memory):
    told = [("2020-01-01", "Oslo"), ("2022-01-01", "Lima"), ("2024-01-01", "Oslo")]
    for number, order in enumerate(permutations(told)):
        for since, city in order:
            memory.fact(f"person {number}", "lives_in", city, valid_from=since, replace=True)
        dates = ("2019-06-01", "2021-06-01", "2022-01-01", None)
        cities = [objects(memory, f"person {number}", valid_at=date) for date in dates]
        assert cities == [[], ["Oslo"], ["Lima"], ["Oslo"]], order


def test_ending_keeps_the_fact(memory):
    id = memory.fact("Alice", "works_on", "billing", valid_from="2020-01-01")["id"]
    with pytest.raises(MemwellError, match="before its start"):
        memory.fact(action="end", id=id, valid_to="2019-01-01")
    assert memory.fact("alice", "works on", action="end", valid_to="2023-01-01")["ended"] == [id]
    assert memory.fact(action="end", id=id)["status"] == "unchanged"
    assert objects(memory, "Alice") == []
    assert objects(memory, "Alice", valid_at="2022-12-31") == ["billing"]


def test_facts_stay_in_their_project(memory, project):
    memory.fact("Alice", "works_on", "billing", project=f"other-{project}")
    assert objects(memory, "Alice") == []
    assert objects(memory, "Alice", project=f"other-{project}") == ["billing"]


@pytest.mark.parametrize(
    ("arguments", "field"),
    [
        ({"subject": "a", "object": "b"}, "predicate"),
        ({"action": "add", "subject": "a", "predicate": "is", "object": " "}, "object"),
        ({"subject": "a", "predicate": "is", "object": "b", "source": "a" * 13}, "source"),
        ({"subject": "a", "valid_at": "some day"}, "valid_at"),
        ({"action": "end", "id": "nothing"}, "id"),
    ],
)
def test_a_bad_fact_names_its_field(memory, arguments, field):
    with pytest.raises(MemwellError) as refusal:
        memory.fact(**arguments)
    assert refusal.value.field == field


def test_secrets_are_left_out(memory, shared):
    token = "ghp_" + "Zq8xW3vB7nK1" * 3
    added = memory.fact("deploy bot", "holds", token)
    assert "redacted" in [warning["code"] for warning in added["warnings"]]
    memory.fact("staging database", "password", "Tr0ub4dor&3xyz")
    assert shared.files_holding(token) == shared.files_holding("Tr0ub4dor&3xyz") == []


def test_a_first_name_is_enough(memory):
    memory.remember("Maria Lopez owns the payments integration")
    memory.fact("Maria Lopez", "works_on", "billing")
    memory.fact("Marian Cole", "works_on", "search")

    assert objects(memory, "maria") == ["billing"]
    assert [f["object"] for f in memory.search("what does Maria work on")["facts"]] == ["billing"]
    assert "payments" in str(memory.explore("graph", entity="Maria"))


def test_a_fact_goes_with_its_superseded_source_and_comes_back_with_it(memory, note):
    def current():
        found = [fact["object"] for fact in memory.fact("billing")["facts"]]
        searched = [fact["object"] for fact in memory.search("billing").get("facts", ())]
        nodes = memory.explore("graph", entity="billing", relations=["stored_in"])["nodes"]
        assert found == searched == [node["id"] for node in nodes]
        assert ("Stack: MySQL" in memory.recall()["text"]) == bool(found)
        return found

    old = note("Invoices are kept in MySQL")
    memory.fact("billing", "stored_in", "MySQL", source=old)
    new = note("Invoices are plain files", supersedes=[old])
    assert current() == []
    [past] = memory.fact("billing", valid_at="all")["facts"]
    assert past["replaced_by"] == new
    assert memory.fact("billing", valid_at="2020-01-01")["facts"] == [past]

    memory.link(new, "supersedes", old, action="end")
    assert current() == ["MySQL"]


def test_a_fact_that_went_with_its_source_is_no_rival_and_can_be_stated_again(memory, note):
    old = note("Invoices are kept in MySQL")
    memory.fact("billing", "stored_in", "MySQL", source=old)
    memory.fact("billing", "owner", "Ana", source=old)
    note("Invoices are plain files", supersedes=[old])

    assert memory.fact("billing", "stored_in", "files")["warnings"] == []
    assert memory.fact("billing", "owner", "Ana")["status"] == "created"
    assert [fact["object"] for fact in memory.fact("billing")["facts"]] == ["files", "Ana"]
