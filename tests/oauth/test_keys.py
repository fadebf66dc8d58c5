"""How a provider's keys are found and kept, on a clock that the test moves."""

import asyncio

import pytest

from memwell_daemon.core.settings import OAuth
from memwell_daemon.transport.http.oauth.provider import (
    FRESH_S,
    REFETCH_S,
    USABLE_S,
    Keys,
    Provider,
    Unavailable,
)
from tests.support.provider import OPENID, providing


@pytest.fixture
def provider():
    with providing() as provider:
        provider.add_key("old")
        yield provider


class Watched:
    def __init__(self, provider):
        self.now, self._provider = 0.0, provider
        self._keys = Keys(provider.issuer, "", lambda: self.now)

    @property
    def fetches(self):
        return self._provider.requests.count(OPENID)

    def has(self, *kids, after=0):
        """Whether all are found, when asked for at once. It waits for a fetch that this starts."""

        async def find():
            found = await asyncio.gather(*(self._keys.find(kid, "ES256") for kid in kids))
            await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})
            return all(found)

        self.now += after
        return asyncio.run(find())


def test_a_new_key_is_fetched_but_callers_cannot_drive_the_fetching(provider):
    watched = Watched(provider)
    assert watched.has(*["old"] * 20) and watched.fetches == 1
    provider.add_key("new")
    assert not watched.has("new", "made-up", after=REFETCH_S - 1) and watched.fetches == 1
    assert watched.has("new", "old", after=1) and watched.fetches == 2
    assert watched.has("new", after=FRESH_S - 1) and watched.fetches == 2


def test_a_withdrawn_key_stops_working(provider):
    watched = Watched(provider)
    assert watched.has("old")
    provider.published.clear()
    assert watched.has("old", after=FRESH_S + 1)
    assert not watched.has("old")


def test_known_keys_bridge_an_outage_but_not_for_ever(provider):
    watched = Watched(provider)
    assert watched.has("old")
    provider.status = 502
    assert watched.has("old", after=FRESH_S + 1)
    for kid, after in [("new", 0), ("old", USABLE_S), ("old", 1)]:
        with pytest.raises(Unavailable, match="answered 502"):
            watched.has(kid, after=after)
    assert watched.fetches == 3
    provider.status = 200
    assert watched.has("old", after=REFETCH_S)


def test_the_loop_runs_while_the_provider_hangs(provider):
    async def work():
        provider.answering.clear()
        finding = asyncio.create_task(Keys(provider.issuer, "").find("old", "ES256"))
        while not provider.requests:
            await asyncio.sleep(0.01)
        assert not finding.done()
        provider.answering.set()
        assert await finding

    asyncio.run(work())


def test_a_provider_without_openid_is_discovered_too(provider):
    documents = provider.documents
    documents["/.well-known/oauth-authorization-server/realm"] = documents.pop(OPENID)
    assert Watched(provider).has("old")


@pytest.mark.parametrize(
    ("path", "changes", "cause"),
    [
        (OPENID, {"issuer": "https://other.example"}, "not as oauth.issuer"),
        (OPENID, {"jwks_uri": "file:///no-such-keys"}, "not HTTPS"),
        (OPENID, {"jwks_uri": None}, "names no issuer and jwks_uri"),
        ("/realm/keys", {"keys": "none"}, "does not hold a JSON Web Key Set"),
    ],
)
def test_a_wrong_document_is_named(provider, path, changes, cause):
    provider.documents[path] |= changes
    with pytest.raises(Unavailable, match=cause):
        Watched(provider).has("old")


def test_a_redirect_is_not_followed(provider):
    provider.status = 302
    with pytest.raises(Unavailable, match="answered 302"):
        Watched(provider).has("old")
    assert "/elsewhere" not in provider.requests


@pytest.mark.parametrize(
    ("claim", "claims"),
    [
        ("realm_access.roles", {"realm_access": {"roles": ["acme=read"]}}),
        ("https://memory.example/grants", {"https://memory.example/grants": "acme=read"}),
    ],
)
def test_keys_audience_and_claims_can_be_set(provider, claim, claims):
    chosen = {"audience": ["api://memory"], "grants_claim": claim, "name_claim": "email"}
    settings = OAuth(provider.issuer, f"{provider.issuer}/keys", **chosen)
    token = provider.sign("old", aud=["other", "api://memory"], email="ada@example.com", **claims)
    identity = asyncio.run(Provider(settings, "https://memory.example").verify(token)).identity
    assert (identity.name, identity.grants) == ("ada@example.com", {"acme": "read"})
    assert identity.is_remote and provider.requests == ["/realm/keys"]
