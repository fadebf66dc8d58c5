"""What docs/memories.md and docs/curating.md promise, in dicts and lists. It imports no product."""

import unicodedata
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date

PAST, FUTURE = (f"{year}-01-01T00:00:00.000Z" for year in (2001, date.today().year + 3))


class Refused(Exception):
    pass


@dataclass(frozen=True)
class Said:
    content: str
    kind: str
    importance: int
    expires_at: str | None = None


@dataclass
class Memory:
    id: str
    project: str
    key: str | None
    revisions: list[Said]
    written: int
    standing: str = "active"
    superseded_by: str | None = None
    merged_into: str | None = None
    was_active: bool = False  # before it was merged
    canonical_said: Said | None = None  # before that, too
    is_condensed: bool = False
    changes: int = 0

    @property
    def said(self):
        return self.revisions[-1]

    @property
    def state(self):
        is_expired = self.standing == "active" and self.said.expires_at == PAST
        return "expired" if is_expired else self.standing

    @property
    def is_findable(self):
        return self.state == "active" or self.is_condensed

    @property
    def may_fade(self):
        is_plain = self.said.kind == "note" and not self.key and not self.said.expires_at
        return self.standing == "active" and is_plain and self.said.importance <= 3


@dataclass
class Model:
    memories: dict[str, Memory] = field(default_factory=dict)
    erased: dict[str, Memory] = field(default_factory=dict)
    runs: list[list[tuple[str, str, int]]] = field(default_factory=list)
    clock: int = 0

    def remember(self, new_id, project, said, key=None, supersedes=()):
        """Returns the id and the status."""
        older = [self.require(id) for id in supersedes]
        key = key and composed(key)
        holder = self.holder(project, key)
        if holder and (holder := self.canonical(holder)).standing != "superseded":
            memory, status = holder, self._revise(holder, vars(said))
        elif not key and (repeats := self.repeats(project, said)):
            memory, status = next((m for m in repeats if m.id == new_id), repeats[0]), "duplicate"
        else:
            self.clock += 1
            memory, status = Memory(new_id, project, key, [said], self.clock), "created"
            self.memories[new_id] = memory
        for replaced in older:
            self._supersede(replaced, memory)
        return memory.id, status

    def revise(self, id, changes):
        if (memory := self.require(id)).standing != "active":
            raise Refused
        return id, self._revise(memory, changes)

    def merge(self, id, duplicate_id):
        kept, duplicate = self.require(id), self.require(duplicate_id)
        if kept.standing != "active" or kept is duplicate or kept.project != duplicate.project:
            raise Refused
        if self.canonical(duplicate) is kept:
            return
        if duplicate.merged_into:
            raise Refused
        duplicate.was_active = duplicate.standing == "active" or duplicate.is_condensed
        self._archive(duplicate)
        duplicate.merged_into, duplicate.is_condensed = id, False
        duplicate.canonical_said = kept.said
        self._end_at(kept, last_end(kept.said, duplicate.said))

    def unmerge(self, id):
        named = self.require(id)
        if not (duplicates := [named] if named.merged_into else self.duplicates(id)):
            raise Refused
        kept = self.memories[duplicates[0].merged_into]
        for duplicate in duplicates:
            self._unmerge(duplicate)
        for duplicate in duplicates if kept.standing == "active" else ():
            staying = [duplicate.canonical_said, *(m.said for m in self.duplicates(kept.id))]
            if kept.said.expires_at == last_end(*staying, duplicate.said):
                self._end_at(kept, last_end(*staying))

    def archive(self, id):
        self._archive(memory := self.require(id))
        memory.is_condensed = False

    def restore(self, id):
        if (memory := self.require(id)).standing != "active":
            self._activate(memory)
        if memory.state == "expired":
            self._revise(memory, {})

    def erase(self, id):
        self.erased[id] = erased = self.require(id)
        del self.memories[id]
        for memory in self.memories.values():
            if memory.superseded_by == id:
                memory.superseded_by = erased.superseded_by
                memory.changes += bool(erased.superseded_by)
        for duplicate in self.duplicates(id):
            with suppress(Refused):
                self._unmerge(duplicate)

    def saying(self, word):
        """The ids of those that a search finds by a word of their own."""
        memories = self.memories.values()
        return {m.id for m in memories if m.is_findable and word in words(m.said.content)}

    def heirs(self, word):
        """The ids of those that a search finds by a word of what they replaced."""
        found = set()
        for memory in self.memories.values():
            is_replaced = memory.standing == "superseded" or memory.merged_into
            replaced = memory.revisions if is_replaced else memory.revisions[:-1]
            if any(word in words(said.content) for said in replaced):
                while successor := memory.merged_into or memory.superseded_by:
                    memory = self.memories[successor]
                found |= {memory.id} if memory.is_findable else set()
        return found

    def patrol(self, actions, is_years_on):
        """Checks that each action is one that patrol may take, takes it, and misses none."""
        ended = (PAST, FUTURE) if is_years_on else (PAST,)
        done = []
        for action in actions:
            for memory in map(self.require, action["ids"]):
                self._patrol(memory, action, ended)
                done.append((action["verb"], memory.id, memory.changes))
        if done:
            self.runs.append(done)
        for memory in self.memories.values():
            # Whoever changed a memory after its end wants it.
            is_wanted = memory.changes and memory.said.expires_at == PAST
            assert memory.standing != "active" or memory.said.expires_at not in ended or is_wanted
            assert not (is_years_on and memory.may_fade and memory.said.importance <= 2)

    def undo(self):
        """The latest run. What has changed since is left alone."""
        if not self.runs:
            raise Refused
        left = []
        for verb, id, changes in reversed(self.runs[-1]):
            try:
                self._undo(verb, self.require(id), changes)
            except Refused:
                left.insert(0, (verb, id, changes))
        self.runs[-1] = left

    def require(self, id):
        if id not in self.memories:
            raise Refused
        return self.memories[id]

    def holder(self, project, key):
        keyed = [m for m in self.memories.values() if key and (m.project, m.key) == (project, key)]
        return max(keyed, key=lambda m: (m.standing == "active", m.written), default=None)

    def repeats(self, project, said):
        active = (m for m in self.memories.values() if (m.project, m.state) == (project, "active"))
        return [m for m in active if composed(m.said.content) == composed(said.content)]

    def canonical(self, memory):
        return self.canonical(self.memories[memory.merged_into]) if memory.merged_into else memory

    def duplicates(self, id):
        return [memory for memory in self.memories.values() if memory.merged_into == id]

    def chain(self, memory):
        """The ids of all that it has superseded or been superseded by, at any remove."""
        pairs = [{m.id, m.superseded_by} for m in self.memories.values() if m.superseded_by]
        found = {memory.id}
        for _ in pairs:
            found = found.union(*(pair for pair in pairs if pair & found))
        return found

    def _revise(self, memory, changes):
        was_archived = memory.standing == "archived"
        if was_archived:
            self._activate(memory)
        said = replace(memory.said, expires_at=None) if memory.state == "expired" else memory.said
        said = replace(said, **{name: value for name, value in changes.items() if value})
        if composed(said.content) == composed(memory.said.content):
            said = replace(said, content=memory.said.content)
        if said == memory.said:
            return "revised" if was_archived else "duplicate"
        self.clock += 1
        memory.revisions.append(said)
        memory.written, memory.changes = self.clock, memory.changes + 1
        return "revised"

    def _end_at(self, memory, end):
        if end != memory.said.expires_at:
            self.clock += 1
            memory.revisions.append(replace(memory.said, expires_at=end))
            memory.written, memory.changes = self.clock, memory.changes + 1

    def _supersede(self, older, successor):
        if older.project != successor.project:
            raise Refused
        head = self.canonical(older)
        while head.superseded_by:
            head = self.canonical(self.memories[head.superseded_by])
        if head is not successor:
            head.standing, head.superseded_by = "superseded", successor.id
            head.changes, head.is_condensed = head.changes + 1, False

    def _archive(self, memory):
        if memory.standing == "active":
            memory.standing, memory.changes = "archived", memory.changes + 1

    def _activate(self, memory):
        holder = self.holder(memory.project, memory.key)
        if memory.merged_into or (holder and holder.standing == "active" and holder is not memory):
            raise Refused
        memory.standing, memory.superseded_by, memory.is_condensed = "active", None, False
        memory.changes += 1

    def _unmerge(self, duplicate):
        duplicate.merged_into = None
        if duplicate.was_active:
            self._activate(duplicate)

    def _patrol(self, memory, action, ended):
        assert memory.standing == "active"
        match action["step"], action["verb"]:
            case "expiry", "archive":
                assert memory.said.expires_at in ended
                self._archive(memory)
            case "decay", "archive":
                assert memory.may_fade and memory.said.importance <= 2
                self._archive(memory)
            case "decay", "lower":
                assert memory.may_fade and memory.said.importance == 2
                self._revise(memory, {"importance": 1})
            case "capsules", "condense":
                assert memory.may_fade
                self._archive(memory)
                memory.is_condensed = True
            case "duplicates", "merge":
                kept = self.require(action["into"])
                assert words(kept.said.content) == words(memory.said.content)
                assert not (kept.key and memory.key)
                self.merge(kept.id, memory.id)
            case _:
                raise AssertionError(f"patrol has no reason for {action}")

    def _undo(self, verb, memory, changes):
        if not (memory.is_condensed if verb == "condense" else memory.changes == changes):
            raise Refused
        if verb == "lower":
            self._revise(memory, {"importance": 2})
        elif verb == "merge" and memory.merged_into:
            self._unmerge(memory)
        else:
            self._activate(memory)


def last_end(*said):
    ends = [each.expires_at for each in said]
    return max(ends) if all(ends) else None


def composed(text):
    return unicodedata.normalize("NFC", text)


def words(text):
    return composed(text).lower().rstrip(".").split()
