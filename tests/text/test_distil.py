import pytest

from memwell_daemon.text.distil import Distilled, Item, distil, strip_injected

BRIEF = '<memwell project="shop" note="a > b">\nWe decided to use SQLite.\n</memwell>'


@pytest.mark.parametrize(
    ("role", "kind", "text"),
    [
        ("user", "decision", "We decided to use SQLite because it needs no server."),
        ("user", "decision", "Let's go with Fastify. It has schema validation built in."),
        ("user", "decision", "We're switching to Vite since webpack takes a minute to start"),
        ("assistant", "decision", "I chose a ring buffer because the size is bounded."),
        ("user", "preference", "I prefer tabs"),
        ("user", "preference", "No, use pnpm, not npm"),
        ("user", "preference", "please always use tabs in this repo"),
        ("user", "preference", "Never commit directly to main."),
        ("user", "preference", "Stop adding docstrings to private functions"),
        ("user", "preference", "From now on, write commit messages in English."),
        (None, "preference", "我喜欢简短的回答"),
        (None, "todo", "TODO: add retries to the uploader"),
        ("user", "todo", "We need to rotate the staging certificates before the release."),
        ("assistant", "todo", "The export endpoint still needs pagination."),
        ("user", "bug", "The importer crashes when the CSV has a BOM."),
        ("assistant", "milestone", "Fixed the double charge by adding an idempotency key."),
        ("assistant", "milestone", "The uploader crashed on empty files. I fixed it with a guard."),
        (None, "milestone", "Released v2.3 to production"),
    ],
)
def test_what_is_kept_is_in_the_speakers_words(role, kind, text):
    assert distil(text, role) == Distilled([Item(text, kind)], 0)


@pytest.mark.parametrize(
    ("role", "text"),
    [
        ("user", "ok"),
        ("user", "Thanks, I love it!"),
        ("user", "run the tests"),
        ("user", "Fix the crash in the importer"),
        ("user", "Add a button to the settings page"),
        ("user", "I want you to rename the helper"),
        ("user", "Stop the dev server and restart it"),
        ("user", "I want a dropdown with the list of countries"),
        ("user", "Use a map instead of the for loop here"),
        ("assistant", "Need to check the imports first."),
        ("assistant", "I recommend going with Postgres."),
        ("user", "Show me the diff"),
        ("user", "Never mind, leave the config alone"),
        ("user", "Should we go with Redis?"),
        ("user", "If we chose Redis, the cache would be shared."),
        ("user", "We haven't decided on a queue library."),
        ("user", "do that instead"),
        ("user", "Let's go with option 2"),
        ("user", "It crashes again"),
        ("user", "TypeError: the parser crashes on undefined"),
        ("user", "2026-01-05 10:00:01 ERROR upload fails with a timeout"),
        ("assistant", "fixed it"),
        ("assistant", "I fixed the bug."),
        ("assistant", "Let me look at why the importer crashes."),
        ("assistant", "I'll now add the retry logic."),
        ("assistant", "I prefer small functions."),
        ("assistant", "The tests are still failing."),
        ("assistant", "I added the import."),
    ],
)
def test_what_is_dropped_is_counted(role, text):
    assert distil(text, role) == Distilled([], 1)


def test_a_long_turn_gives_up_only_its_findings():
    turn = (
        "Let me check the queue.\r\n```python\r\n# TODO: remove this debug hook\r\n```\r\n"
        "## Summary\r\n- **Fixed** the lost wake-up in the job queue.\r\n"
        "- TODO: add a metric for queue depth\r\nAnything else?"
    )
    assert distil(turn, "assistant") == Distilled(
        [
            Item("Fixed the lost wake-up in the job queue.", "milestone"),
            Item("TODO: add a metric for queue depth", "todo"),
        ],
        3,
    )


@pytest.mark.parametrize(
    ("text", "left"),
    [
        (f"a{BRIEF}b{BRIEF}c", "abc"),
        ("a<memwell>x</memwell>b", "ab"),
        ('a<memwell project="x">cut off', "a"),
        ("run <memwell-hook> and memwell", "run <memwell-hook> and memwell"),
    ],
)
def test_strip_injected(text, left):
    assert strip_injected(text) == left


@pytest.mark.parametrize("text", ["", " \n", BRIEF])
def test_empty_turns_and_the_brief_give_nothing(text):
    assert distil(text, "user") == Distilled([], 0)


@pytest.mark.parametrize("unit", ["a", " ", "we should ", "<a-", "ok, "])
def test_a_statement_is_found_after_a_mebibyte_of_noise(unit):
    text = unit * (2**20 // len(unit)) + "\nI prefer tabs"
    assert distil(text, "user").kept == [Item("I prefer tabs", "preference")]
