import pytest

from memwell_daemon.importers.transcripts import (
    Command,
    Conversation,
    Edit,
    Plan,
    Skipped,
    Step,
    Turn,
)
from memwell_daemon.importers.transcripts.progress import ProgressTracker

GOAL = "Add a cache for the tide tables"


def user(text, folder="/src/tides"):
    return Turn(Conversation("codex", "s1", folder), "id", "user", text)


def agent(text):
    return Turn(Conversation("codex", "s1", "/src/tides"), "id", "assistant", text)


def plan(**steps):
    return Plan([Step(text, status) for text, status in steps.items()])


def handover(*events):
    tracker = ProgressTracker()
    for event in events:
        tracker.see(event)
    return tracker.handover()


def test_a_session_cut_off_in_the_middle_of_a_plan():
    found = handover(
        user("hi there"),
        user(GOAL),
        plan(Schema="in_progress", Reader="pending"),
        Edit("/src/tides/db/schema.sql"),
        agent("The schema keeps one row a station."),
        plan(Schema="completed", Docs="pending", Reader="in_progress"),
        Skipped(9, "broken"),
        user("ok, continue"),
        agent("Let me open the reader."),
    )
    assert (found.goal, found.task, found.next_action) == (GOAL, "Reader", "Reader")
    assert (found.completed, found.pending) == (["Schema"], ["Docs", "Reader"])
    assert (found.summary, found.files) == (
        "The schema keeps one row a station.",
        ["db/schema.sql"],
    )


@pytest.mark.parametrize(
    "text", ["ok", "Yes, go ahead!", "continue where you left off", "/review the diff", "继续", "2"]
)
def test_filler_is_no_prompt(text):
    assert handover(user(text), agent("What shall we work on?")) is None


@pytest.mark.parametrize("text", ["Fix login", "/etc/hosts is wrong", "为潮汐表添加缓存"])
def test_a_prompt_left_unanswered_is_what_comes_next(text):
    found = handover(user(text))
    assert (found.goal, found.task, found.pending, found.next_action) == (text, text, [text], text)


def test_an_announcement_does_not_answer_a_prompt():
    found = handover(user(GOAL), agent("Great! I'll read the station schema."))
    assert (found.pending, found.next_action) == ([GOAL], "I'll read the station schema.")


def test_a_prompt_that_interrupts_a_plan_comes_first():
    found = handover(user(GOAL), plan(Reader="in_progress"), user("Stop, use Redis instead"))
    assert (found.goal, found.next_action) == (GOAL, "Stop, use Redis instead")


REPORT = """I added the cache table. The reader is done.

```
Fixed nothing: this is output
```
## Next steps
1. Wire the cache into the API
2. **Document** the expiry

Want me to go on?"""


def test_without_a_plan_the_agents_own_words_are_used():
    found = handover(user(GOAL), agent(REPORT))
    assert found.completed == ["I added the cache table. The reader is done."]
    assert found.pending == ["Wire the cache into the API", "Document the expiry"]
    assert found.next_action == "Wire the cache into the API"


def test_next_steps_last_until_they_are_reported_done():
    events = [user(GOAL), agent(REPORT), user("yes"), agent("Wired the cache into the API.")]
    assert handover(*events).pending == ["Document the expiry"]
    assert handover(*events, agent("All done.")).pending == []


@pytest.mark.parametrize(
    ("reply", "completed", "pending"),
    [
        ("Done: the tide schema. Next: the reader.", ["the tide schema."], ["the reader."]),
        ("- [x] Schema\n- [ ] Reader", ["Schema"], ["Reader"]),
        ("We still need to:\n- test it", [], ["test it"]),
        (
            "I wrote the SQL schema. Next I'll test it.",
            ["I wrote the SQL schema."],
            ["Next I'll test it."],
        ),
        ("## Test plan\n- [ ] Open the map", [], []),
        ("The function still fails gracefully.", [], []),
        ("Options:\n- Redis\n- SQLite", [], []),
        ("I'll tell you when the schema is done.", [], [GOAL]),
    ],
)
def test_ways_of_reporting(reply, completed, pending):
    found = handover(user(GOAL), agent(reply))
    assert (found.completed, found.pending) == (completed, pending)


@pytest.mark.parametrize(
    ("status", "prompt", "is_new"),
    [
        ("pending", "New task: speed up the map", True),
        ("pending", "Add an index on station", False),
        ("completed", "Thanks. Now build a map of stations", True),
        ("completed", "Add tests for it", False),
        ("completed", "Why did you pick SQLite?", False),
    ],
)
def test_only_plainly_new_work_changes_the_goal(status, prompt, is_new):
    found = handover(user(GOAL), plan(Schema=status), user(prompt))
    assert found.goal == (prompt if is_new else GOAL)
    assert ("Schema" in found.completed + found.pending) is not is_new


@pytest.mark.parametrize(
    "reply",
    [
        "Perfect! Tides are now cached for an hour.",
        "Done. Here's a summary of the changes:\n\n## Summary\n- Tides are now cached for an hour.",
        "You're absolutely right — Tides are now cached for an hour.",
    ],
)
def test_an_answered_prompt_is_no_task_and_praise_is_no_summary(reply):
    found = handover(user(GOAL), agent("Done."), user("Expire it"), Edit("a.py"), agent(reply))
    assert (found.task, found.pending, found.next_action) == ("", [], "")
    assert [found.summary] == found.completed == ["Tides are now cached for an hour."]


def test_an_agent_that_stopped_amid_its_commands_has_not_answered():
    found = handover(user(GOAL), agent("The tables are large."), Command("make"))
    assert found.next_action == GOAL


def test_an_answer_comes_with_its_question():
    found = handover(
        user(GOAL), agent("Done."), user("Is it thread-safe?"), agent("Only for reads.")
    )
    assert found.summary == "Only for reads. (In answer to: Is it thread-safe?)"


def test_an_offer_is_what_comes_next_and_then_the_task():
    events = [user(GOAL), agent("The cache is in place. Want me to add an expiry?")]
    assert handover(*events).next_action == "Ask the user: Want me to add an expiry?"
    assert handover(*events, user("yes please")).task == "Agreed to: Want me to add an expiry?"
    assert handover(user(GOAL), agent("It is in place. Anything else?")).next_action == ""


@pytest.mark.parametrize(
    ("prompt", "goal"),
    [
        ("please fix these", "The tide parser now accepts negative heights."),
        ("Fix login", "Fix login — The tide parser now accepts negative heights."),
        ("fix:\n```\nValueError: height below zero\n```", "fix: `ValueError: height below zero`"),
        (
            "Implement the following plan:\n\n# Plan: Cache tides\n\n## Why\nReads are slow. Very.",
            "Cache tides. Reads are slow.",
        ),
        (
            "The tide import hangs\n2026-03-04 10:00 reading\n$ tail log\nCan you find the lock?",
            "The tide import hangs Can you find the lock?",
        ),
    ],
)
def test_a_goal_names_its_subject(prompt, goal):
    reply = agent("Perfect! All tests pass. The tide parser now accepts negative heights.")
    assert handover(user(prompt), Edit("a.py"), reply).goal == goal


@pytest.mark.parametrize(
    ("reply", "question"),
    [
        ("Would you like me to:\n1. Retry\n2. Revert", "Would you like me to: 1. Retry 2. Revert"),
        (
            "**Option A: Redis**\nIt is fast. It needs a server. Ops dislike it.\n\nWhich one?",
            "Which one? Option A: Redis",
        ),
    ],
)
def test_a_choice_comes_with_its_options(reply, question):
    assert handover(user(GOAL), agent(reply)).next_action == f"Ask the user: {question}"


def test_a_session_that_has_drifted_says_where_to():
    events = [user(GOAL), Edit("a.py"), agent("The tide tables are cached.")]
    for thing in ("harbour", "lighthouse", "ferry", "buoy"):
        assert not handover(*events).lately
        events += [
            user(f"Paint the {thing} icon dark blue"),
            Edit("b"),
            agent(f"The {thing} is blue."),
        ]
    found = handover(*events)
    assert (found.goal, found.lately) == (GOAL, "Paint the buoy icon dark blue")


def test_a_plan_that_is_left_alone_goes_out_of_date():
    events = [user(GOAL), plan(Reader="in_progress")]
    assert handover(*events, agent("The implementation is complete.")).pending == []
    talk = [user("Why is the map slow?"), agent("It draws every station.")]
    assert handover(*events, *talk).pending == ["Reader"]
    assert handover(*events, *talk * 4).pending == []


def test_a_request_replaces_an_opening_question():
    assert handover(user("How are tides read?"), agent("From CSV."), user(GOAL)).goal == GOAL


def test_steps_of_an_earlier_goal_are_not_credited_to_the_new_one():
    events = [user(GOAL), plan(Schema="completed"), user("New task: draw a map")]
    assert handover(*events, plan(Schema="completed", Map="completed")).completed == ["Map"]


def test_everything_is_bounded():
    found = handover(
        user("tables " * 200_000),
        *(Edit(f"/src/tides/{number}.py") for number in range(50)),
        Edit("./40.py"),
        Edit("/src/tides-old/a.py"),
        Plan([Step(f"{number} {'word ' * 99}", "pending") for number in range(50)]),
        agent("is " * 400_000 + "."),
    )
    assert 280 < len(found.goal) <= 300
    assert found.goal.endswith(" tables…")
    assert len(found.pending) == 12
    assert all(len(item) <= 160 and item.endswith(" word…") for item in found.pending)
    assert len(set(found.files)) == 20
    assert found.files[-3:] == ["49.py", "40.py", "/src/tides-old/a.py"]


def test_windows_paths_are_made_relative_on_any_system():
    found = handover(user(GOAL, folder="C:\\src\\tides"), Edit("c:\\src\\tides\\db\\a.sql"))
    assert found.files == ["db/a.sql"]


CACHED = "The tables are now cached for each station."
FINISHED = [user(GOAL), Edit("/src/tides/cache.py"), agent(CACHED)]


@pytest.mark.parametrize("said", ["thanks!", "Great, thank you so much", "that worked, cheers"])
@pytest.mark.parametrize("reply", ["You're welcome! Happy to help.", "Good luck at the harbour."])
def test_the_reply_to_thanks_is_no_outcome(said, reply):
    found = handover(*FINISHED, user(said), agent(reply))
    assert (found.summary, found.completed, found.pending) == (CACHED, [CACHED], [])


def test_thanks_take_up_no_offer():
    offer = agent(f"{CACHED} Want me to add an expiry?")
    assert handover(*FINISHED[:2], offer, user("thanks"), agent("Any time!")).summary == CACHED


def test_a_reminder_after_thanks_is_pending():
    left = "You still need to warm the cache."
    found = handover(*FINISHED, user("thanks"), agent(f"Any time! {left}"))
    assert (found.completed, found.pending) == ([CACHED], [left])


@pytest.mark.parametrize(
    "between", [[user("thanks, go ahead")], [user("thanks"), Edit("/src/tides/expiry.py")]]
)
def test_work_after_thanks_counts(between):
    done = "Entries now expire at midnight."
    assert handover(*FINISHED, *between, agent(done)).summary == done
