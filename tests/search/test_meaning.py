"""Search with the real models, on the project's own model-labelled notes."""

import json
from statistics import mean

import pytest

from tests.support.sandbox import REPOSITORY


def ids(reply):
    return [hit["id"] for hit in reply["results"]]


@pytest.fixture(scope="module")
def notes(shared_with_models):
    stored = {}
    for language in ("en", "fr"):
        data = json.loads((REPOSITORY / f"tests/data/notes-{language}.json").read_text())
        client = shared_with_models.client(f"meaning-{language}")
        id_of = {label: client.remember(text)["id"] for label, text in data["documents"].items()}
        answers = {query["text"]: id_of[query["relevant"][0]] for query in data["queries"]}
        stored[language] = client, answers, data["unanswerable"]
    shared_with_models.wait()
    return stored


@pytest.mark.parametrize("mode", ["fast", "auto", "quality"])
@pytest.mark.parametrize("language", ["en", "fr"])
def test_paraphrased_questions_find_their_notes(notes, language, mode):
    client, answers, _ = notes[language]
    found = [
        answer in ids(client.search(query, mode=mode, limit=5, include_weak=True))
        for query, answer in answers.items()
    ]
    assert mean(found) >= 0.9


# Four French questions share no word with their notes, which the English model cannot make up for.
@pytest.mark.parametrize(("language", "missed"), [("en", 4), ("fr", 4)])
def test_few_results_come_and_none_when_nothing_is_relevant(notes, language, missed):
    client, answers, unanswerable = notes[language]
    replies = [client.search(query, mode="fast") for query in answers]
    assert sum(reply["confidence"] == "none" for reply in replies) <= missed
    assert mean(len(reply["results"]) for reply in replies) <= 5
    refused = [client.search(query, mode="fast") for query in unanswerable]
    assert mean(reply["confidence"] == "none" for reply in refused) >= 0.8
    assert all(not reply["results"] for reply in refused if reply["confidence"] == "none")
    assert len(client.search(unanswerable[0], mode="fast", include_weak=True)["results"]) == 10


def test_explain_adds_up_to_the_score(notes):
    client = notes["en"][0]
    for hit in client.search("database backups", mode="quality", explain=True)["results"]:
        assert {"vector", "late", "importance"} <= hit["explain"].keys()
        assert sum(hit["explain"].values()) == pytest.approx(hit["score"], abs=0.01)


def test_auto_reranks_only_if_given_time_and_when_the_top_is_unclear(notes, box):
    client, answers, _ = notes["en"]
    assert client.search("passwords are hashed with argon2id", mode="quality")["reranked"]
    assert not any(client.search(query, mode="auto").get("reranked") for query in answers)

    box.set(models_embedding="default", models_reranker="default", search_rerank_ms="10000")
    stored = json.loads((REPOSITORY / "tests/data/notes-en.json").read_text())["documents"]
    box.import_rows({"content": text} for text in stored.values())
    box.wait()
    client = box.client()
    assert client.search("passwords are hashed with argon2id", mode="quality")["reranked"]
    assert not client.search("passwords are hashed with argon2id", mode="auto").get("reranked")
    assert any(client.search(query, mode="auto").get("reranked") for query in answers)


def test_pages_follow_one_another(notes):
    client = notes["en"][0]
    options = {"mode": "fast", "include_weak": True, "explain": True}
    pages = [ids(client.search("database", limit=5, offset=at, **options)) for at in (0, 5, 10)]
    assert [id for page in pages for id in page] == ids(
        client.search("database", limit=15, **options)
    )


def test_a_small_store_finds_a_paraphrase_and_admits_to_nothing(shared_with_models, semantic):
    deploys = semantic.remember("We deploy on Fridays, after the smoke tests pass")["id"]
    for others in ([], ["The user prefers tabs to spaces", "Invoices are stored in Postgres"]):
        for other in others:
            semantic.remember(other)
        shared_with_models.wait()
        assert ids(semantic.search("which day do releases go out?")) == [deploys]
        assert semantic.search("recipe for banana bread")["confidence"] == "none"


def test_a_sentence_at_the_end_of_a_long_memory(shared_with_models, notes):
    client = notes["en"][0]
    filler = " ".join(f"Item {n} of the checklist was reviewed and signed." for n in range(300))
    id = client.remember(f"{filler} The spare key is under the flower pot.")["id"]
    shared_with_models.wait()
    [hit, *_] = client.search("where is the extra key hidden?")["results"]
    client.forget(id, action="erase")
    assert hit["id"] == id
    assert "under the flower pot" in hit["text"]


def test_an_answer_borrows_from_the_question_before_it(shared_with_models, semantic):
    said = [
        ("Ada", "Which database did you settle on for the billing service?"),
        ("Ben", "In the end we went with the one from Oracle, because support came free."),
        ("Ada", "Good to know. I am off to lunch now, and will be back at two."),
        ("Ben", "In the end we went with the one from Dell, because support came free."),
    ]
    turns = [semantic.remember(text, speaker=name, thread="t")["id"] for name, text in said]
    shared_with_models.wait()
    found = ids(semantic.search("what did Ben pick for billing?", mode="fast", include_weak=True))
    assert found.index(turns[1]) < found.index(turns[3])
