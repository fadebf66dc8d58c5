"""The brief's memories: which of them the budget has room for, and a line for each."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec

from memwell_daemon.search import hits, sequels
from memwell_daemon.search.hits import Hit
from memwell_daemon.search.ranking import Result
from memwell_daemon.text import budget

PREVIEW_TOKENS = 80
TERSE_TOKENS = 13
LABEL_TOKENS = 12  # an id, a kind and a day take at least so many
DOUBTFUL_TOKENS = 24  # for a later note that is more likely not to replace the one that brings it
OPENING_SHARE = 0.65  # of the room; past that, the other sections go first
_LATER = "a later note on the subject"
_REASON = re.compile(r",? (?:because|so that) .*|, since .*")
_LEAD = re.compile(r"^(?:TODO:|FIXME:|Bug:|(?:We|I)(?: have)?(?: decided to)?|The user|The|An?) ")
_FILLER = re.compile(r"(?<= )(?:the|an?|our|(?:is|are)(?= \w+ed )) (?=\S)")


class Section(NamedTuple):
    heading: str
    why: str
    seqs: list[int]
    pace: int = 1  # how many of its memories it may add each time that the sections take turns
    is_ordered: bool = False  # or else the weightiest go first
    opens: bool = False  # it stands before the checkpoint
    is_needed: bool = False  # its memories stay in it, at length, even as another's later notes


class _Item(NamedTuple):
    hit: Hit
    why: str
    tokens: int  # of its text, at most


class Listing:
    """Takes a memory only together with its later notes, which follow it unless shown already."""

    def __init__(
        self, sections: Sequence[Section], project: str, is_compact: bool, explains: bool
    ) -> None:
        self.shown: dict[str, Hit] = {}
        self._sections = sections
        self._project = project
        self._is_compact = is_compact
        self._explains = explains
        self._chosen: list[list[_Item]] = [[] for _ in sections]
        self._known: dict[str, Result] = {}
        self._homes: dict[str, int] = {}  # the section that offers each memory
        self._room = 0

    def fill(self, offered: Sequence[Sequence[Result]], room: int) -> int:
        """Chooses among each section's memories, and returns the room that is left."""
        results = [result for own in offered for result in own]
        self._known = {r.hit.id: r for r in [*results, *sequels.brought_by(results)]}
        self._homes = {r.hit.id: index for index, own in enumerate(offered) for r in own}
        self._room, spent_on_opening, waiting = room, 0, []
        for index, hit in self._in_turns(offered):
            if not self._sections[index].opens:
                self._offer(index, hit)
            elif spent_on_opening < room * OPENING_SHARE:
                spent_on_opening += self._offer(index, hit)
            else:
                waiting.append((index, hit))
        for index, hit in waiting:
            self._offer(index, hit)
        return self._room

    def lines(self, *, opening: bool) -> list[str]:
        """Writes the sections that open the brief, or else the others."""
        lines = []
        for section, chosen in zip(self._sections, self._chosen, strict=True):
            if chosen and section.opens == opening:
                lines.append(f"{section.heading}:")
                for item in chosen:
                    earlier = [id for id in item.hit.earlier if id in self.shown]
                    hit = msgspec.structs.replace(item.hit, earlier=earlier)
                    lines.append(self._line(item._replace(hit=hit)))
        return lines

    def _in_turns(self, offered: Sequence[Sequence[Result]]) -> Iterator[tuple[int, Hit]]:
        """Lets the sections take turns, so that a long one cannot crowd out the others.

        Those that open the brief also alternate within a turn, as each takes many at once.
        """
        first_opening = next((at for at, each in enumerate(self._sections) if each.opens), 0)
        places = {}
        for index, section in enumerate(self._sections):
            for at in range(len(offered[index])):
                turn, step = divmod(at, section.pace)
                group = first_opening if section.opens else index
                places[index, at] = turn, group, step / section.pace
        for index, at in sorted(places, key=places.__getitem__):
            yield index, offered[index][at].hit

    def _offer(self, index: int, hit: Hit) -> int:
        """Takes a memory with its later notes, or else those alone. Returns the cost."""
        room = self._room
        if hit.id not in self.shown and not self._take(index, hit.id):
            for id in hit.later:
                self._take(index, id)
        return room - self._room

    def _take(self, index: int, first: str) -> bool:
        group = [
            placed for placed in self._group(index, first) if placed[1].hit.id not in self.shown
        ]
        headings = {self._sections[at].heading for at, _ in group if not self._chosen[at]}
        cost = sum(budget.line_cost(f"{heading}:") for heading in headings)
        if not self._is_compact and cost + sum(_least(item) for _, item in group) > self._room:
            return False
        cost += sum(budget.line_cost(self._line(item)) for _, item in group)
        if fits := cost <= self._room:
            self._room -= cost
            for at, item in group:
                self._chosen[at].append(item)
                self.shown[item.hit.id] = item.hit
        return fits

    def _group(self, index: int, first: str) -> list[tuple[int, _Item]]:
        """Lists a memory and its later notes, each with its section.

        A later note that probably replaces nothing is shortened. It brings only the notes that
        probably replace it, or else one guess after another would fill the brief.
        """
        group = [(index, self._item(first, index))]
        for at, item in group:
            for later in self._known[item.hit.id].later:
                id = later.result.hit.id
                if id not in item.hit.later or any(other.hit.id == id for _, other in group):
                    continue
                if (home := self._homes.get(id)) is not None and self._sections[home].is_needed:
                    group.append((home, self._item(id, home)))
                elif later.is_probable:
                    group.append((at, self._item(id, at)._replace(why=_LATER)))
                else:
                    group.append((at, self._doubtful(id)))
        return group

    def _item(self, id: str, index: int) -> _Item:
        section, tokens = self._sections[index], PREVIEW_TOKENS
        if self._is_compact:  # half of a command or of a rule is of no use
            tokens = PREVIEW_TOKENS // 2 if section.is_needed else TERSE_TOKENS
        return _Item(self._known[id].hit, section.why, tokens)

    def _doubtful(self, id: str) -> _Item:
        result = self._known[id]
        likely = [later.result.hit.id for later in result.later if later.is_probable]
        hit = msgspec.structs.replace(
            result.hit, later=[i for i in result.hit.later if i in likely]
        )
        return _Item(hit, _LATER, TERSE_TOKENS if self._is_compact else DOUBTFUL_TOKENS)

    def _line(self, item: _Item) -> str:
        hit, because = item.hit, f" (why: {item.why})" if self._explains else ""
        if not self._is_compact:
            cut = msgspec.structs.replace(hit, text=budget.preview(hit.text, item.tokens))
            return hits.line(cut, self._project) + because
        marks = [f"{hits.day(hit)}, later than {hit.earlier[0]}"] if hit.earlier else []
        marks += hits.by_teammate(hit.person)
        marks += ["disputed"] * bool(hit.contradicts) + ["stale"] * hit.stale + hit.review
        text = terse(f"{hit.title}: {hit.text}" if hit.title else hit.text, item.tokens)
        return f"{hit.id} " + (f"[{', '.join(marks)}] " if marks else "") + text + because


def _least(item: _Item) -> int:
    """Gives a floor under the cost of an item's line, without writing it."""
    return LABEL_TOKENS + min(len(item.hit.text.split(None, item.tokens)), item.tokens) // 2


def terse(text: str, tokens: int) -> str:
    """Gives a text's claim without its reason and its small words."""
    claim = _REASON.sub("", budget.one_line(text[: tokens * 20]))
    claim = _FILLER.sub("", _LEAD.sub("", claim)).rstrip(".")
    length = budget.fitting_length(claim, tokens)
    if length == len(claim):
        return claim
    clause_end = max(claim.rfind(mark, length * 2 // 3, length + 2) for mark in (", ", "; ", ". "))
    word_end = max(claim.rfind(" ", 0, length + 1), length // 2)
    return claim[: clause_end if clause_end > 0 else word_end] + "…"
