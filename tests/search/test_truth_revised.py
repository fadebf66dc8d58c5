"""The order of a note and its correction follows their revisions."""

import pytest

from tests.support.results import ids

OLD, NEW = "The default timeout is 10 seconds.", "Actually the timeout is now 30s."
ASKED = "What's our default timeout?"


@pytest.fixture(params=["shared", "shared_with_models"])
def home(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def client(home, project):
    with home.client(project) as opened:
        yield opened


def later(home, client, id):
    home.wait()
    return [hit["id"] for hit in client.get(id)["memories"][0].get("later", [])]


@pytest.mark.parametrize("content", [OLD, {"note": OLD}])
def test_a_note_that_is_dated_after_its_correction_no_longer_brings_it(home, client, content):
    old = client.remember(content, observed_at="2026-01-05")["id"]
    new = client.remember(NEW, observed_at="2026-02-05")["id"]
    client.revise(old, observed_at="2026-01-20")
    assert later(home, client, old) == [new]
    client.revise(old, observed_at="2026-06-01")
    assert later(home, client, old) == []


def test_a_tag_does_not_make_a_note_later_than_another_of_its_day(home, client):
    old, new = (client.remember(text, observed_at="2026-01-05")["id"] for text in (OLD, NEW))
    client.revise(old, tags=["http"])
    assert (later(home, client, old), later(home, client, new)) == ([new], [])


def test_a_tag_replaces_no_words(home, client):
    id = client.remember(OLD)["id"]
    client.revise(id, tags=["http"])
    home.wait()
    [hit] = client.search(ASKED)["results"]
    assert not hit.get("by_former_words")


def test_a_note_that_becomes_a_credential_is_no_later_note(home, project, client):
    old, new = (client.remember(text)["id"] for text in (OLD, NEW))
    assert ids(client.search(ASKED)) == [new, old]
    client.revise(new, kind="credential")
    home.wait()
    brief = home.shim("--project", project).text("recall")
    assert OLD in brief
    assert NEW not in brief
