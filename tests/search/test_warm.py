"""Whatever is written, changed or erased, the warm arrays say what SQL says."""

import random
from contextlib import closing, suppress

import numpy as np
import pytest

from memwell import MemwellError
from memwell_daemon.app import App
from memwell_daemon.index.postings import HEAD_WEIGHT
from memwell_daemon.store import filters
from memwell_daemon.store.filters import Filter
from memwell_daemon.text import likeness, terms
from memwell_daemon.text.times import now_ms
from tests.support.sandbox import Sandbox

WORDS = ["gauge", "pump", "valve", "boiler", "port", "timeout", "cache", "c++"]
DAY = 86_400_000


def act(client, chance, ids):
    def text():
        return " ".join(chance.choices(WORDS, k=chance.randint(2, 6)))

    def new(**fields):
        project = chance.choice(["shop", "yard", "global"])
        ids.append(client.remember(text(), project=project, **fields)["id"])

    def merge_a_project():
        name = f"shed{len(ids)}"
        ids.append(client.remember(text(), project=name)["id"])
        client.search("pump", project=name)
        client.call("project", {"action": "merge", "project": name, "into": "shop"})

    one, other = (chance.choice(ids or ["none"]) for _ in range(2))
    actions = [
        new,
        lambda: new(tags=["hot"], title=chance.choice(WORDS), kind="decision"),
        lambda: new(expires_at="2100-01-01", observed_at="2020-05-01"),
        lambda: new(thread="talk", speaker=chance.choice(["user", "Ana"])),
        lambda: new(private_to=chance.choice(["ana", "bo"])),
        lambda: new(supersedes=[one]),
        lambda: client.revise(one, content=text()),
        lambda: client.revise(one, merge=[other]),
        merge_a_project,
        lambda: client.forget(one, action=chance.choice(["archive", "restore"])),
        lambda: client.forget(one, action="erase"),
    ]
    with suppress(MemwellError):  # many are refused, as they would be
        chance.choice(actions)()


def some_filter(chance):
    choices = {
        "state": ["former", "archived"],
        "through_capsules": [True],
        "kinds": [["decision"], ["turn", "unknown"]],
        "not_kinds": [["turn"]],
        "tags": [["HOT"]],
        "among": [list(range(1, 60, 2))],
        "speaker": ["user", "ana"],
        "member": ["ana"],
        "privacy": ["only", "any"],
        "since": [now_ms() - DAY],
        "until": [now_ms() - DAY],
    }
    narrowing = {k: chance.choice(v) for k, v in choices.items() if chance.random() < 0.15}
    now = now_ms() + chance.choice([0, 100 * 365 * DAY])
    return Filter(projects=chance.sample([1, 2, 3], chance.randint(1, 3)), now=now, **narrowing)


@pytest.mark.parametrize("seed", range(2))
def test_the_arrays_follow_every_commit(tmp_path, monkeypatch, seed):
    chance, ids, started = random.Random(seed), [], []
    start = App.start
    monkeypatch.setattr(App, "start", lambda app: started.append(app) or start(app))
    with closing(Sandbox(tmp_path, models_embedding="default")) as box:
        client = box.client("shop")
        box.wait()
        services = started[0].services
        searcher = services.searcher
        columns, postings = searcher.words.columns, searcher.words.postings
        for _ in range(60):
            act(client, chance, ids)
            with services.database.reading() as db:
                for wanted in (some_filter(chance) for _ in range(12)):
                    marked = np.flatnonzero(columns.scope(db, wanted)).tolist()
                    assert marked == sorted(filters.every(db, wanted)), wanted
                rows = list(db.execute("SELECT rowid, head, body FROM terms ORDER BY 1"))
            for term in ("pump", "port", "c++"):
                counts = {
                    seq: body.split().count(term) + HEAD_WEIGHT * head.split().count(term)
                    for seq, head, body in rows
                }
                held = dict(zip(*postings.of(f'"{term}"'), strict=True))
                assert held == {seq: count for seq, count in counts.items() if count}
        box.wait()
        index = searcher.generations.serving.index
        with services.database.reading() as db:
            stored = list(db.execute("SELECT seq, revision, vector FROM passages ORDER BY seq"))
        assert len(stored) > 15 and index.keys() == [key for key, _, _ in stored]
        for key, revision, vector in stored:
            found = index.passages(np.frombuffer(vector, np.int8), [revision])
            assert (found.keys.tolist(), found.cosines.tolist()) == ([key], [pytest.approx(1)])


def test_an_erasure_empties_the_caches_of_text(box):
    client, text = box.client(), "The quokka is called Marmaduke"
    id = client.remember(text)["id"]
    before = likeness.read(text), terms.forms("Marmaduke")
    assert likeness.read(text) is before[0] and terms.forms("Marmaduke") is before[1]
    client.forget(id, action="erase")
    assert likeness.read(text) is not before[0] and terms.forms("Marmaduke") is not before[1]
