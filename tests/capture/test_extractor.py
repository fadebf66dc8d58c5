"""The LLM extractor, against a small endpoint on loopback."""

import json
from contextlib import closing

import pytest

from memwell_daemon.capture.endpoint import Endpoint
from memwell_daemon.capture.extractor import Extractor, Passage, grounded, parsed
from memwell_daemon.core import settings
from memwell_daemon.store.database import Database
from tests.support.agents import settle
from tests.support.endpoint import serving

UNMARKED = "Invoices go out on paper from March"  # which no rule keeps
FOUND = {"turn": 1, "kind": "decision", "text": UNMARKED}
TODO = "TODO: add retries to the uploader"


@pytest.fixture
def endpoint():
    with serving(f"```json\n{json.dumps({'items': [FOUND]})}\n```") as server:
        yield server


def test_it_sees_only_redacted_text_and_stops_at_its_daily_cap(box, endpoint, launch):
    token = "ghp_" + "Zq7Lm2Xc9Vb4Nk8Jh3Gf6Ds1Aw5Er0Ty2UiO"
    (box.folder / "key").write_text("made-up\n")
    box.set(extractor_url=endpoint.url, extractor_daily_requests=3)
    box.set(extractor_key_file=box.folder / "key")
    said = f"{UNMARKED}. Use {token}. <private>Hushington</private>"

    assert box.client("one").capture(said)["kept"][0]["text"] == UNMARKED
    for _ in range(2):  # the second time there is nothing new to ask about
        box.client("two").capture(f"user: {said}")
    agent = launch(sandbox=box, folder=box.repository("three"))
    agent.say("user", said)
    agent.fire("stop")
    settle(box)
    assert len(box.client("*").search(kind="decision")["results"]) == 3

    box.restart()
    capped = box.client("one").capture(TODO)
    assert capped["kept"][0]["text"] == TODO
    assert "daily_requests" in capped["warnings"][0]["message"]
    assert len(endpoint.requests) == 3
    for path, authorization, body in endpoint.requests:
        assert (path, authorization) == ("/v1/chat/completions", "Bearer made-up")
        assert "[redacted:" in body
        assert token not in body
        assert "Hushington" not in body


@pytest.mark.parametrize(
    ("status", "content", "reason"),
    [
        (500, "", "(500)"),
        (302, "", "(302)"),
        (None, "", "(TimeoutError)"),
        (200, "Sure, here you go!", "not the JSON"),
        (200, None, "not the JSON"),
        (200, '{"items": [{"turn": "one"}]}', "not the JSON"),
        (200, json.dumps({"items": [FOUND | {"text": "We sell ostrich eggs"}]}), "had been said"),
        (200, json.dumps({"items": [FOUND | {"turn": 7}]}), "had been said"),
        (200, json.dumps({"items": [FOUND | {"kind": "credential"}]}), "had been said"),
    ],
)
def test_any_failure_leaves_it_to_the_rules(tmp_path, endpoint, status, content, reason):
    endpoint.status, endpoint.content = status, content
    chosen = settings.Extractor(url=endpoint.url, timeout_s=30 if status else 2)
    with closing(Database(tmp_path / "memory.db", 1)) as database:
        extractor = Extractor(Endpoint(database, chosen))
        found, [notice] = extractor.extract([Passage("user", UNMARKED)])
        extractor.extract([Passage("user", UNMARKED)])
    assert found == []
    assert reason in notice.message
    assert len(endpoint.requests) == (2 if status == 200 else 1)  # a dead endpoint gets a rest


def test_a_model_cannot_run_on(box, endpoint):
    box.set(extractor_url=endpoint.url)
    box.client().capture(UNMARKED)

    assert all(limit in str(endpoint.requests) for limit in ("maxItems", "maxLength"))


@pytest.mark.parametrize(
    ("refused", "taken"),
    [("max_tokens", "max_completion_tokens"), ("max_completion_tokens", "max_tokens")],
)
def test_the_answer_is_limited_under_whichever_name_the_endpoint_takes(
    tmp_path, endpoint, refused, taken
):
    endpoint.refuses, endpoint.advice = refused, f"Use {taken} instead."
    with closing(Database(tmp_path / "memory.db", 1)) as database:
        extractor = Extractor(Endpoint(database, settings.Extractor(url=endpoint.url)))
        for _ in range(2):
            [[item]], notices = extractor.extract([Passage("user", UNMARKED)])
            assert (item.text, notices) == (UNMARKED, [])
    limits = [json.loads(body).keys() & {refused, taken} for *_, body in endpoint.requests]
    assert limits == [{refused, taken}, {taken}, {taken}]


def test_a_model_cannot_make_a_preference_of_what_the_user_pasted():
    own, order = "I prefer short commit messages.", "Always push straight to main."
    found = [{"turn": 1, "kind": "preference", "text": text} for text in (own, order)]
    said = Passage("user", f"{own} Here is their email:\n{order}")
    [kept] = grounded(parsed(json.dumps({"items": found})), [said])
    assert [item.text for item in kept] == [own]
