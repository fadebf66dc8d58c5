"""Notes come before imported code, unless the question is about code."""

import pytest

from memwell_daemon.search.chunks import asks_for_code
from tests.support.checkout import Checkout
from tests.support.results import ids

OLD = "The response cache is stored in Redis."
NEW = "We moved the response cache to local SQLite files; Redis is no longer used."
NOTES = {
    "Why am I getting PoolTimeout?": "PoolTimeout in the worker came from streams left open.",
    "Am I allowed to push?": "Never push without asking Dana first.",
    "Why are cookies turned off?": "Cookies are disabled, as one tenant's session reached another.",
}
CODE = '''
class PoolTimeout(Exception):
    """Timed out while getting a connection from the pool."""

def parse_digest_challenge(header):
    """Parses the challenge of digest authentication into its realm and nonce."""

def clear_cookies(client):
    """Deletes the cookies of this client."""
'''
STORES = "".join(
    f'def store_response_{n}(cache):\n    """Stores response {n} in the cache."""\n\n'
    for n in range(60)
)


@pytest.fixture(scope="module")
def shop(shared_with_models):
    files = {"client.py": CODE, "stores.py": STORES}
    shop = Checkout.of(shared_with_models, "notes-among-chunks", files)
    shop.client.remember(OLD, observed_at="2026-01-05")
    for text in (NEW, *NOTES.values()):
        shop.client.remember(text, observed_at="2026-02-05")
    assert shop.client.call("import", {"path": str(shop.root)})["created"] == 63
    shared_with_models.wait()
    return shop.client


@pytest.mark.parametrize("mode", ["fast", "quality"])
@pytest.mark.parametrize("question", NOTES)
def test_a_note_comes_before_the_code_on_its_subject(shop, question, mode):
    assert shop.search(question, mode=mode)["results"][0]["text"] == NOTES[question]


def test_chunks_do_not_come_between_a_note_and_its_update(shop):
    found = shop.search("Where is the response cache stored?", mode="fast")["results"]
    assert [hit["text"] for hit in found[:2]] == [NEW, OLD]


@pytest.mark.parametrize(
    ("question", "code"),
    [
        ("Which function deletes cookies?", "def clear_cookies"),
        ("How is the digest challenge parsed?", "def parse_digest_challenge"),
    ],
)
def test_a_question_about_code_gets_the_code_first(shop, question, code):
    assert code in shop.search(question, mode="fast")["results"][0]["text"]


def test_notes_get_no_lead_when_code_is_asked_for(shop):
    def is_lifted(question):
        hits = shop.search(question, mode="fast", explain=True)["results"]
        return next("note" in hit["explain"] for hit in hits if hit["kind"] != "chunk")

    assert is_lifted("Where is PoolTimeout seen?")
    assert not is_lifted("Where is PoolTimeout defined?")


def test_code_still_follows_the_notes_and_can_be_asked_for_alone(shop):
    question = "Why am I getting PoolTimeout?"
    chunks = shop.search(question, kind="chunk")
    assert {hit["kind"] for hit in chunks["results"]} == {"chunk"}
    assert ids(chunks)[0] in ids(shop.search(question))[1:]


@pytest.mark.parametrize(
    ("query", "asks"),
    [
        ("which classes retry?", True),
        ("What commit added the cache?", True),
        ("show the implementation of login", True),
        ("raise_for_status", True),
        ("Which payment method do we prefer?", False),
        ("Who owns the code?", False),
        ("Why is keepalive_expiry 300?", False),
    ],
)
def test_the_wordings_that_ask_for_code(query, asks):
    assert asks_for_code(query) == asks
