"""The graph in search and in the brief."""

import pytest

from memwell_daemon.text import budget


def ids(reply):
    return [hit["id"] for hit in reply["results"]]


def test_the_decision_behind_a_fix_comes_along(memory, note, agent):
    decision = note("We keep carts in memory, see store/basket.py", kind="decision")
    note("store/basket.py has a long licence header", kind="note")
    fix = note("Fixed the duplicate coupon discount", files=["store/basket.py"])
    reply = memory.search("duplicate coupon discount")
    assert ids(reply) == [fix]
    assert [(item["id"], item["to"]) for item in reply["related"]] == [(decision, fix)]
    assert "We keep carts in memory" in agent.text("search", query="duplicate coupon discount")


def test_it_comes_along_through_the_bug_too(memory, note):
    decision = note("Prices are cached for an hour", kind="decision")
    bug, fix = note("Shoppers see old totals", kind="bug"), note("Purge on every tariff upload")
    memory.link(fix, "resolves", bug)
    memory.link(bug, "caused_by", decision)
    assert [item["id"] for item in memory.search("tariff upload")["related"]] == [decision, bug]
    memory.forget(decision)
    assert [item["id"] for item in memory.search("tariff upload")["related"]] == [bug]


def test_context_takes_only_what_the_results_leave(memory, note, agent):
    fix = note("Purge on every tariff upload")
    for word in ("Ants", "Bees", "Cats", "Dogs", "Eels"):
        memory.link(fix, "follows", note(f"Reason: {word}. " + f"{word} and more {word}. " * 30))
    for tokens in (120, 180, 300):
        text = agent.text("search", query="tariff upload", budget=tokens)
        assert "Purge on every tariff upload" in text
        assert budget.tokens(text) <= tokens
    assert "Reason" in text


def test_a_connected_result_wins_a_tie(memory, note):
    older, newer = (
        note("Backups run nightly in zone north"),
        note("Backups run nightly in zone south"),
    )
    memory.link(newer, "distinct", older)
    assert ids(memory.search("backups nightly", explain=True)) == [newer, older]
    memory.link(older, "depends_on", note("The tape robot"))
    assert ids(memory.search("backups nightly", explain=True)) == [older, newer]


def test_a_memory_sinks_once_all_its_facts_have_ended(memory, note):
    other = note("Pager rota: wiki, page", kind="fact")
    source = note("Pager rota: Alice, Bob", kind="fact")
    period = {"source": source, "valid_from": "2020-01-01"}
    told = [memory.fact(name, "carries", "beeper", **period)["id"] for name in ("Alice", "Bob")]
    memory.fact(action="end", id=told[0], valid_to="2024-01-01")
    assert ids(memory.search("pager rota")) == [source, other]
    memory.fact(action="end", id=told[1], valid_to="2024-01-01")
    reply = memory.search("pager rota")
    assert ids(reply) == [other, source]
    assert reply["results"][1]["review"] == ["facts ended"]
    assert ids(memory.search("pager rota", valid_at="2022-01-01")) == [source, other]


def test_facts_about_what_a_query_names_come_along(memory, agent):
    memory.fact("Alice", "owns", "billing service", valid_to="2024-01-01")
    memory.fact("Bob", "owns", "billing service")
    memory.fact("Bob", "likes", "tea")
    [fact] = memory.search("Who owns the billing service?")["facts"]
    assert fact["subject"] == "Bob"
    text = agent.text("search", query="Who owns the billing service?")
    assert "Bob owns billing service" in text
    assert "Nothing relevant" not in text


def test_the_brief_gives_the_stack_components_and_people(memory, note, user):
    note("Orders are in MySQL")
    note("We moved from MySQL to Postgres; Priya Nair led it")
    doubted = note("The billing service reads Postgres and Redis. Ask Priya", kind="decision")
    note("Have you tried Haskell?", thread="t", speaker="assistant")
    user.feedback(doubted, "incorrect")
    lines = memory.recall()["text"].splitlines()
    expected = {"Stack: PostgreSQL, Redis", "Key components: billing service", "People: Priya Nair"}
    assert expected <= set(lines)
    assert any(doubted in line and "user says incorrect" in line for line in lines)


def outline(client):
    lines = [line.partition(": ") for line in client.recall()["text"].splitlines()]
    return {head: set(names.split(", ")) for head, _, names in lines if head in ("Stack", "People")}


def test_the_brief_lists_no_tool_that_was_dropped_and_nobody_who_has_left(memory):
    for text in [
        "Sessions are in Redis, and Priya looks after it",
        "Orders are in PostgreSQL; ask @kwright about the schema",
        "We tried MongoDB for the catalogue, but it was too slow",
        "We got rid of Redis",
        "Priya has left the team",
        "Maria reviews the payment code",
        "Omar took over the reviews from Maria",
        "Keep @overload out of the public modules",
    ]:
        memory.remember(text)

    assert outline(memory) == {"Stack": {"PostgreSQL"}, "People": {"kwright", "Omar"}}


@pytest.mark.parametrize(
    "choice",
    ["pnpm, never npm", "pnpm, not npm", "`pnpm`, not `npm`", "pnpm (not npm)", "pnpm and not npm"],
)
def test_the_stack_lacks_a_tool_that_is_ruled_out(memory, choice):
    memory.remember(f"We install with {choice}")
    assert outline(memory) == {"Stack": {"pnpm"}}


def test_the_stack_drops_a_tool_whose_successor_does_not_name_it(semantic):
    semantic.remember("Orders are stored in PostgreSQL")
    semantic.remember("The unit tests run on Jest")
    assert outline(semantic)["Stack"] == {"PostgreSQL", "Jest"}

    semantic.remember("All the unit tests are written for Vitest")
    assert outline(semantic)["Stack"] == {"PostgreSQL", "Vitest"}
