"""Whatever is done to a store, in whatever order, it holds what a simple model holds."""

import random
import time
import unicodedata
from contextlib import ExitStack, suppress
from copy import deepcopy
from itertools import count, cycle, islice
from types import SimpleNamespace
from unittest import mock

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from memwell import MemwellError
from memwell_daemon.core import records
from memwell_daemon.text import times
from tests.properties.inside import Store, scratch_folder
from tests.properties.limits import examples
from tests.properties.model import FUTURE, PAST, Model, Refused, Said, composed
from tests.support.aging import BILLING

# Each text has one of these, which nothing else in a store has.
MARKS = ["brontozq", "caféwixzq", "dulcimzq", "eskervzq", "fjordlzq"]
OLD_MARKS = [f"raven{letter}vzq{letter}" for letter in "ghijklmnop"]
PROJECTS = ["shop", "yard"]


def in_any_form(texts):
    return st.builds(unicodedata.normalize, st.sampled_from(["NFC", "NFD"]), texts)


WORDINGS = st.sampled_from(
    ["The {} valve sticks in cold weather", "the {} valve sticks in cold weather."]
)
CONTENT = in_any_form(st.builds(str.format, WORDINGS, st.sampled_from(MARKS)))
KEY = in_any_form(st.sampled_from(["port", "clé"]))
PROJECT = st.sampled_from(["shop", "shop", "shop", "yard"])
IMPORTANCE = st.sampled_from([2, 1, 4])
EXPIRY = st.sampled_from([None, None, None, PAST, FUTURE])
SAID = st.builds(Said, CONTENT, st.sampled_from(["note", "decision"]), IMPORTANCE, EXPIRY)
SOME = st.integers(0, 15)  # one of the memories so far, erased or not


class StoreAndModel(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.cleanup = ExitStack()
        self.folder = self.cleanup.enter_context(scratch_folder())
        # Ids and the order of times are the same in each run, so that a failure can be repeated.
        ticks = count(time.time_ns(), 10**6)
        for module, name, steady in (
            (records, "os", SimpleNamespace(urandom=random.Random(0).randbytes)),
            (times, "time", SimpleNamespace(time_ns=lambda: next(ticks))),
        ):
            self.cleanup.enter_context(mock.patch.object(module, name, steady))
        self.model, self.ids, self.exports, self.has_aged = Model(), [], [], False
        self.states = cycle(["archived", "superseded", "expired"])
        self.marks = cycle(MARKS + OLD_MARKS[:2])
        self.store = Store(self.folder / "first")

    def teardown(self):
        self.store.close()
        self.cleanup.close()

    def some(self, number):
        return self.ids[number % len(self.ids)]

    def both(self, on_model, tool, **arguments):
        """The store refuses just what the model does, and then neither has changed."""
        reply, before = None, deepcopy(self.model)
        with suppress(MemwellError):
            reply = self.store.call(tool, **arguments)
        try:
            expected = on_model(reply or {})
        except Refused:
            self.model = before
            assert reply is None, "the store did what should be refused"
            return
        assert reply is not None, "the store refused"
        if expected:
            assert (reply["id"], reply["status"]) == expected
            self.ids += [reply["id"]] if reply["status"] == "created" else []

    def write(self, project, said, key=None, supersedes=(), **more):
        self.both(
            lambda reply: self.model.remember(reply.get("id"), project, said, key, supersedes),
            "remember",
            **{"project": project, "key": key, "supersedes": list(supersedes)} | vars(said) | more,
        )

    @initialize(first=st.lists(st.tuples(SAID, st.none() | KEY), min_size=3, max_size=3))
    def begin(self, first):
        """With a merge and a run of patrol behind it, so that a short run gets to undo them."""
        for project in reversed(PROJECTS):
            self.write(project, Said(f"The {project} opens at nine", "decision", 4))
        self.write("shop", Said("The doors open at nine", "decision", 4))
        self.write("shop", Said("The lift was slow", "note", 1))
        self.merge(kept=1, distance=0)
        self.patrol("+5y")
        for said, key in first:
            self.write("shop", said, key)

    @rule(project=PROJECT, said=SAID, key=st.none() | KEY)
    def remember(self, project, said, key):
        self.write(project, said, key)

    @precondition(lambda self: not self.has_aged)
    @rule()
    def remember_enough_for_a_capsule(self):
        self.has_aged = True
        for text, mark in zip(BILLING, OLD_MARKS, strict=True):
            self.write("shop", Said(f"{mark} {text}", "note", 2), tags=["billing"])

    @rule(said=SAID, key=st.none() | KEY, older=st.lists(SOME, min_size=1, max_size=2))
    def supersede(self, said, key, older):
        self.write("shop", said, key, [self.some(number) for number in older])

    @rule(number=SOME, content=st.none() | CONTENT, importance=IMPORTANCE, expires_at=EXPIRY)
    def revise(self, number, **changes):
        id = self.some(number)
        self.both(lambda _: self.model.revise(id, changes), "revise", id=id, **changes)

    @rule(kept=SOME, distance=SOME)
    def merge(self, kept, distance):
        id, other = self.some(kept), self.some(kept + distance + 1)
        self.both(lambda _: self.model.merge(id, other), "revise", id=id, merge=[other])

    @precondition(lambda self: any(m.merged_into for m in self.model.memories.values()))
    @rule(number=SOME, by_canonical=st.booleans())
    def unmerge(self, number, by_canonical):
        merged = [memory for memory in self.model.memories.values() if memory.merged_into]
        duplicate = merged[number % len(merged)]
        id = duplicate.merged_into if by_canonical else duplicate.id
        self.both(lambda _: self.model.unmerge(id), "unmerge", ids=[id])

    @rule(number=SOME, action=st.sampled_from(["archive", "restore"]))
    def forget(self, number, action):
        id = self.some(number)
        self.both(lambda _: getattr(self.model, action)(id), "forget", ids=[id], action=action)

    @rule(number=SOME)
    def erase(self, number):
        id = self.some(number)
        self.both(lambda _: self.model.erase(id), "forget", ids=[id], action="erase")

    @rule(now=st.sampled_from(["+400d", "+5y"]))
    def patrol(self, now):
        steps = ["expiry", "duplicates", "capsules", "decay"]
        plan = self.store.call("patrol", action="apply", now=now, steps=steps, limit=1000)
        assert not plan["applied"]["skipped"]
        self.model.patrol(plan["actions"], is_years_on=now == "+5y")

    @precondition(lambda self: self.model.runs)
    @rule()
    def undo(self):
        self.both(lambda _: self.model.undo(), "patrol", action="undo", run="last")

    @rule(number=SOME)
    def export_and_import_any_export_so_far(self, number):
        self.export()
        self.take_in(self.exports[number % len(self.exports)])

    @rule()
    def move_to_a_fresh_store(self):
        path = self.export()
        self.store.close()
        self.store = Store(path.with_suffix(""))
        self.take_in(path)
        self.model.runs.clear()  # their record stays on its machine

    @rule()
    def restart(self):
        self.store.close()
        self.store = Store(self.store.home.folder)

    def export(self):
        self.exports.append(path := self.folder / f"{len(self.exports)}.jsonl")
        self.store.call("export", path=str(path))
        return path

    def take_in(self, path):
        assert not self.store.call("import", path=str(path))["rejected"]

    @invariant()
    def each_memory_has_its_contents_history_and_state(self):
        reply = {"memories": []}
        with suppress(MemwellError):
            reply = self.store.call("get", ids=self.ids, history=True)
        found = {memory["id"]: memory for memory in reply["memories"]}
        assert found.keys() == self.model.memories.keys()
        for id, memory in self.model.memories.items():
            got, canonical = found[id], self.model.canonical(memory).id
            assert said_in(got) == memory.said
            assert [said_in(r) for r in got["history"] if r["id"] == id] == memory.revisions
            assert {revision["id"] for revision in got["history"]} == self.model.chain(memory)
            assert (got["project"], got.get("key")) == (memory.project, memory.key)
            assert (got["state"], got["revision"]) == (memory.state, len(memory.revisions))
            assert got.get("superseded_by") == memory.superseded_by
            assert got.get("merged_into", id) == canonical
            assert ("capsule" in got) == memory.is_condensed

    @invariant()
    def listings_and_searches_find_what_they_should(self):
        """The active ones, and in turn one more state and two words."""
        memories = self.model.memories.values()
        for state in ("active", next(self.states)):
            assert self.found(state=state).keys() == {m.id for m in memories if m.state == state}
        for mark in islice(self.marks, 2):
            found = self.found(query=unicodedata.normalize("NFD", mark))
            saying, heirs = self.model.saying(mark), self.model.heirs(mark)
            assert saying | heirs <= found.keys()
            marked = {id for id, hit in found.items() if hit.get("by_former_words")}
            assert heirs - saying <= marked <= heirs
            for id in found.keys() - saying - heirs:
                self.check_brought(id, found)

    def check_brought(self, id, found):
        """What does not match is there only as the later note of another result, and says so."""
        later = self.model.memories[id]
        assert later.state == "active" and found[id].get("earlier")
        for elder in found[id]["earlier"]:
            assert id in found[elder]["later"]
            assert self.model.memories[elder].project == later.project
            assert self.model.memories[elder].state == "active"

    def found(self, **arguments):
        reply = self.store.call("search", project="*", limit=1000, budget=10**7, **arguments)
        return {hit["id"]: hit for hit in reply["results"] if hit["kind"] != "capsule"}

    @invariant()
    def erased_words_are_in_no_file(self):
        if not (gone := marks_in(self.model.erased) - marks_in(self.model.memories)):
            return
        for path in self.store.home.folder.rglob("*"):
            # Closing a file would end SQLite's locks on it, but only other processes heed those.
            held = path.read_bytes() if path.is_file() else b""
            assert not [mark for mark in gone if mark[-5:].encode() in held], path


def said_in(memory):
    return Said(memory["content"], memory["kind"], memory["importance"], memory.get("expires_at"))


def marks_in(memories):
    texts = [composed(said.content) for memory in memories.values() for said in memory.revisions]
    return {mark for mark in MARKS + OLD_MARKS if any(mark in text for text in texts)}


TestStoreAndModel = StoreAndModel.TestCase
TestStoreAndModel.settings = examples(10, stateful_step_count=25)
