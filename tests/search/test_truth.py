"""A note that has been corrected never reaches an agent without its correction."""

import re

import pytest

from memwell_daemon.text import updates
from memwell_daemon.text.times import now_ms, parse_ms
from tests.cli import commands
from tests.support.agents import Agent
from tests.support.results import ids, texts
from tests.support.sandbox import eventually

OLD, NEW = "The default timeout is 10 seconds.", "Actually the timeout is now 30s."
ASKED = "What's our default timeout?"
OTHERS = [
    "Invoices are numbered by calendar year.",
    "The logo is kept in the design repository.",
    "Commit messages are written in the imperative.",
]


def lines(reply):
    """The ids with which a text's lines begin."""
    return re.findall(r"^[a-z2-7]{13}(?= )", reply, re.M)


@pytest.fixture(params=["shared", "shared_with_models"])
def home(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def client(home, project):
    with home.client(project) as opened:
        for other in OTHERS:
            opened.remember(other)
        yield opened


@pytest.fixture
def old(client):
    return client.remember(OLD, observed_at="2026-01-05")["id"]


@pytest.mark.parametrize("name", updates.RULES)
def test_each_rule_for_a_change_holds_for_its_example(name):
    example, pattern = updates.RULES[name]
    assert re.search(pattern, example, re.I)
    assert updates.announces_change(example)


@pytest.mark.parametrize("text", [OLD, "Leave it for now.", "Use uv instead of pip."])
def test_a_plain_statement_tells_of_no_change(text):
    assert not updates.announces_change(text)


def test_a_write_shows_the_earlier_note_and_the_call_that_replaces_it(home, project, client, old):
    reply = home.shim("--project", project).text("remember", content=NEW)
    new, *shown = lines(reply)
    assert shown == [old]
    assert f'link(source="{new}", relation="supersedes", target="ITS_ID")' in reply


def test_a_write_about_something_else_shows_nothing(client, old):
    assert not client.remember("Parking is behind the bakery.").get("similar")


def test_a_write_shows_three_earlier_notes_at_most(client):
    for seconds in range(10, 15):
        client.remember(f"The default timeout of worker {seconds} is {seconds} seconds.")
    assert len(client.remember("The default timeout of every worker is now 30s.")["similar"]) == 3


@pytest.mark.parametrize(("count", "is_shown"), [(1, True), (6, False)])
def test_a_note_among_many_like_it_must_be_nearer(shared_with_models, project, count, is_shown):
    ways = ["by email", "as PDF files", "each Monday", "in English", "to the buyer", "by a job"]
    with shared_with_models.client(project) as client:
        for way in ways[:count]:
            client.remember(f"Invoices are sent {way}.")
        assert bool(client.remember("Payslips are sent by post.").get("similar")) == is_shown


def test_a_write_shows_the_todo_that_it_completes(client):
    todo = client.remember("TODO: add retries to the uploader")["id"]
    done = client.remember("Added retries to the uploader, with backoff.")
    assert [hit["id"] for hit in done["similar"]] == [todo]
    client.call("link", {"source": done["id"], "relation": "supersedes", "target": todo})
    assert "TODO" not in client.recall()["text"]


def test_a_search_gives_the_correction_first_and_labels_both(client, old):
    new = client.remember(NEW)["id"]
    first, second = client.search(ASKED)["results"]
    assert (first["id"], first["earlier"]) == (new, [old])
    assert (second["id"], second["later"]) == (old, [new])


@pytest.mark.parametrize("narrowing", [{"limit": 1}, {"until": "2026-02-01"}])
def test_no_limit_or_filter_leaves_the_correction_out(home, project, client, old, narrowing):
    new = client.remember(NEW)["id"]
    assert new in lines(home.shim("--project", project).text("search", query=ASKED, **narrowing))


def test_no_budget_keeps_the_older_note_and_cuts_the_newer(home, project, client, old):
    new, agent = client.remember(NEW)["id"], home.shim("--project", project)
    shown = {
        frozenset(lines(agent.text("search", query=OLD, budget=budget)))
        for budget in range(60, 200, 10)
    }
    assert shown - {frozenset()} == {frozenset([new]), frozenset([old, new])}


def test_the_past_is_shown_as_it_was(client, old):
    before = client.get(old)["memories"][0]["recorded_at"]
    eventually(lambda: now_ms() > parse_ms("recorded_at", before))
    client.remember(NEW)
    assert NEW not in texts(client.search(ASKED, known_at=before))


def test_the_recall_block_and_the_prompt_hook_bring_the_correction(home, project, client):
    (home.folder / project).mkdir()
    agent = Agent(home, "claude-code", home.folder / project)
    agent.start()
    client.remember(OLD)
    client.remember(NEW)
    assert NEW in client.recall_block(ASKED)["text"]
    assert NEW in agent.fire("prompt", prompt="What is the default timeout, in seconds?")
    agent.crash()


def test_a_remembered_turn_that_tells_of_a_change_is_compared(home, client, old):
    turn = client.remember(NEW, thread="chat", speaker="user", origin="user")["id"]
    home.wait()
    assert [hit["id"] for hit in client.get(old)["memories"][0]["later"]] == [turn]


@pytest.mark.parametrize(
    "said",
    [
        "Ok, now log the default timeout.",
        "Is the default timeout now 30s?",
        "Update the docs on the default timeout.",
        "Here is the review:\nThe default timeout was changed to 30s.",
        "The default timeout is actually hard to find. " * 10,
    ],
)
def test_a_request_or_a_paste_is_no_later_note(home, client, old, said):
    client.remember(said, thread="chat", speaker="user", origin="user")
    home.wait()
    assert "later" not in client.get(old)["memories"][0]


def test_imported_notes_are_compared_in_the_background(home, project, client):
    rows = [
        {"content": NEW, "observed_at": "2026-02-01"},
        {"content": OLD, "observed_at": "2026-01-05"},
    ]
    home.import_rows(rows, project)
    home.wait()
    assert texts(client.search(ASKED)) == [NEW, OLD]


def test_notes_that_are_said_to_be_distinct_do_not_bring_each_other(client, old):
    new = client.remember(NEW)["id"]
    client.call("link", {"source": new, "relation": "distinct", "target": old})
    assert not any(hit.get("later") for hit in client.search(ASKED)["results"])


def test_a_parallel_note_about_something_else_is_not_brought(client):
    atlas = client.remember("Priya leads the Atlas project.")["id"]
    client.remember("Omar leads the Borealis project.")
    first = client.search("Who leads Atlas?")["results"][0]
    assert (first["id"], first.get("later")) == (atlas, None)


@pytest.mark.parametrize(
    ("older", "newer", "asked", "goes_first"),
    [
        (
            "Thumbnails are 200 pixels wide, and are made by the upload worker.",
            "Thumbnails are 320 pixels wide and WebP, and are made by the upload worker.",
            "How wide are thumbnails?",
            True,
        ),
        (
            "The order export runs every night at two, and writes one file for each shop.",
            "Finance was missing late sales, so we have the export of orders going out at five.",
            "When is the order export?",
            True,
        ),
        (
            "Staging has 2 replicas.",
            "Production has 12 replicas.",
            "How many replicas does staging have?",
            False,
        ),
        (
            "Retry calls to the payment gateway at most 3 times.",
            "Retry calls to the email provider at most 5 times.",
            "How often do we retry payments?",
            False,
        ),
        (
            "Sessions are cached in Redis.",
            "Sessions expire after 30 minutes.",
            "Where are sessions cached?",
            False,
        ),
        (
            "Nightly build 3 passed in 21 seconds.",
            "Nightly build 4 passed in 28 seconds.",
            "How long did nightly build 3 take?",
            False,
        ),
    ],
)
def test_which_note_that_tells_of_no_change_goes_first(semantic, older, newer, asked, goes_first):
    for text in (*OTHERS, older, newer):
        semantic.remember(text)
    assert texts(semantic.search(asked))[0] == (newer if goes_first else older)


@pytest.mark.parametrize(
    ("older", "newer", "asked"),
    [
        (
            "The web app listens on port 3000.",
            "The admin app now listens on port 3001.",
            "Which port does the web app listen on?",
        ),
        (
            "The retry limit for uploads is 3.",
            "We bumped the retry limit for downloads to 8.",
            "What is the retry limit for uploads?",
        ),
        (
            "The staging database is Postgres 15 on db-stg.internal.",
            "The production database was upgraded to Postgres 16.",
            "Which Postgres version is on staging?",
        ),
    ],
)
def test_a_change_to_a_look_alike_does_not_go_first(client, older, newer, asked):
    for text in (older, newer):
        client.remember(text)
    assert texts(client.search(asked))[0] == older


@pytest.mark.parametrize(
    ("older", "newer", "asked"),
    [
        (
            "The response cache is stored in Redis.",
            "The response cache is now in SQLite.",
            "Where is the response cache stored?",
        ),
        (
            "The API docs are hosted on Netlify.",
            "We moved the API docs to Cloudflare.",
            "Where are the API docs hosted?",
        ),
        (
            "The billing API uses port 3000.",
            "The billing API now listens on port 3001.",
            "Which port does the billing API use?",
        ),
    ],
)
def test_a_correction_that_lacks_the_questions_verb_goes_first(semantic, older, newer, asked):
    for text in (*OTHERS, older, newer):
        semantic.remember(text)
    assert texts(semantic.search(asked))[0] == newer


def test_a_correction_that_is_also_a_conflict_goes_first(semantic):
    newer = "We switched from pip to uv for installing dependencies."
    for text in (*OTHERS, "Install dependencies with pip.", newer):
        semantic.remember(text)
    assert texts(semantic.search("How do I install dependencies with pip?"))[0] == newer


def test_no_later_note_goes_above_a_long_one(semantic):
    guide = f"{OLD} " + " ".join(
        f"Step {n} of the guide sets up one more client." for n in range(12)
    )
    old, new = (semantic.remember(text)["id"] for text in (guide, NEW))
    assert ids(semantic.search("In the guide, what is the default timeout of a client?")) == [
        old,
        new,
    ]


def test_a_later_note_that_matches_next_best_is_kept(semantic):
    older = "Python dependencies are managed with Poetry, so add them with `poetry add`."
    for text in (*OTHERS, older):
        id = semantic.remember(text)["id"]
    new = semantic.remember("Installs were slow, so every library now comes through pip.")["id"]
    semantic.call("link", {"source": new, "relation": "distinct", "target": id})  # so no pair
    assert ids(semantic.search("How do I add a Python dependency?")) == [id, new]


def test_one_word_in_common_makes_no_later_note(memory):
    memory.remember("Never commit to the stable branch.")
    memory.remember("Amounts in src/ledger.py are whole cents, never floats.")
    [hit] = memory.search("May I commit to the stable branch?")["results"]
    assert "later" not in hit


def test_an_old_note_that_arrives_late_is_paired_with_its_correction(client):
    new = client.remember(NEW)["id"]
    old = client.remember(OLD, observed_at="2026-01-05")
    assert not old.get("similar")
    assert ids(client.search(ASKED)) == [new, old["id"]]


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("The frontend is written in Vue with Pinia.", "We rewrote the frontend in Svelte."),
        ("Ingrid owns the timetable service.", "Ingrid left the company, Priya has timetables."),
    ],
)
def test_a_question_in_the_older_notes_words_still_brings_the_later(semantic, older, newer):
    semantic.remember(older)
    id = semantic.remember(newer)["id"]
    assert id in semantic.recall_block(f"Is it true that {older[:-1]}?")["ids"]


def test_a_related_note_brings_its_correction(home, project, client, old):
    new = client.remember(NEW)["id"]
    linked = client.remember("Parking is behind the bakery.")["id"]
    client.call("link", {"source": linked, "relation": "depends_on", "target": old})
    agent = home.shim("--project", project)
    assert lines(agent.text("search", query="parking bakery")) == [linked, old, new]
    for budget in range(80, 220, 10):
        shown = lines(agent.text("search", query="parking bakery", budget=budget))
        assert (old in shown) == (new in shown)


def test_memctl_shows_the_correction_that_a_filter_leaves_out(home, project, client, old):
    new = client.remember(NEW)["id"]
    listed = commands.text(home, "search", ASKED, "-p", project, "--until", "2026-02-01")
    assert lines(listed) == [old, new]
    assert f"[see the later {new}]" in listed


def test_an_agents_update_does_not_go_above_what_the_user_said(client):
    said = client.remember(OLD, origin="user")["id"]
    claimed = client.remember(NEW, origin="agent")["id"]
    assert ids(client.search(ASKED)) == [said, claimed]


def test_the_words_of_a_superseded_note_lead_to_what_replaced_it(client):
    first = client.remember("Sessions are cached in Redis.")["id"]
    second = client.remember("We use Memcached from today.", supersedes=[first])["id"]
    last = client.remember("An in-process LRU will do.", supersedes=[second])["id"]
    hit = client.search("Are sessions cached in Redis?")["results"][0]
    assert (hit["id"], hit["by_former_words"]) == (last, True)


def test_the_words_of_an_earlier_revision_lead_to_the_present_one(client):
    id = client.remember("Sessions are cached in Redis.")["id"]
    client.revise(id, content="An in-process LRU will do.")
    assert texts(client.search("Are sessions cached in Redis?")) == ["An in-process LRU will do."]


def test_erased_words_lead_nowhere(client):
    first = client.remember("Sessions are cached in Redis.")["id"]
    client.remember("Lunch is at noon.", supersedes=[first])
    client.call("forget", {"ids": [first], "action": "erase"})
    assert "Lunch is at noon." not in texts(client.search("Are sessions cached in Redis?"))


def test_what_the_user_says_in_a_later_conversation_is_among_the_first(
    shared_with_models, semantic
):
    earlier = [
        "I keep a list of the bird species that I see in my local park: 27 so far.",
        "Which bird species are common in a local park?",
        "How do I tell the bird species in my park apart?",
        "Is a local park a good place to count bird species?",
        "Do many species of birds nest in parks?",
    ]
    for text in earlier:
        semantic.remember(text, speaker="user", thread="may", observed_at="2026-05-01")
    aside = (
        "I will bring a blanket, sandwiches and lemonade to Saturday's picnic, and my sister "
        "will bake. By the way, I have seen 32 bird species in the park. Which cake travels well?"
    )
    later = semantic.remember(aside, speaker="user", thread="june", observed_at="2026-06-01")["id"]
    shared_with_models.wait()
    assert later in ids(semantic.search("How many bird species have I seen in my park?"))[:3]


def test_the_latest_of_several_changes_is_among_the_first(shared_with_models, semantic):
    said = [f"Variable names must start with '{letter}_'." for letter in "abcdef"]
    said.append(
        "I will bring a blanket, sandwiches and lemonade to Saturday's picnic, and my sister "
        "will bake. Variable names should start with 'z_', by the way. Which cake travels well?"
    )
    for month, text in enumerate(said, 1):
        when = {"thread": f"t{month}", "observed_at": f"2026-0{month}-01"}
        latest = semantic.remember(text, speaker="user", **when)["id"]
    shared_with_models.wait()
    assert latest in ids(semantic.search("What must variable names start with?"))[:3]


class TestConfidence:
    NOTES = (
        "The staging gateway is at gw-staging.example.com, and is only reachable over the VPN.",
        "Sessions expire after 30 minutes without a request.",
        "Replacing httpcore with aiohttp was faster, but has no trio support.",
    )

    @pytest.fixture
    def stored(self, semantic):
        for note in (*self.NOTES, *OTHERS):
            semantic.remember(note)
        return semantic

    def test_strong_is_for_what_answers_the_question(self, stored):
        assert stored.search("Where is the staging gateway?")["confidence"] == "strong"
        assert stored.search("Who pays for the VPN licences?")["confidence"] == "weak"

    def test_a_match_on_a_name_is_never_nothing(self, stored):
        assert texts(stored.search("Did anybody ever consider aiohttp?"))[0] == self.NOTES[2]

    def test_look_alikes_hide_no_match(self, shared_with_models, project, stored):
        builds = [{"content": f"Nightly build {n} passed in {n * 7} seconds."} for n in range(300)]
        shared_with_models.import_rows(builds, project)
        shared_with_models.wait()
        assert texts(stored.search("when does an idle user get logged out"))[0] == self.NOTES[1]
        assert stored.search("which planets have rings?")["confidence"] == "none"
