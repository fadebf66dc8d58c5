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
DOUBTFUL_TOKENS = 20  # for a later note that is more likely not to replace the one that brings it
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
        self._chosen: list[list[tuple[Hit, str]]] = [[] for _ in sections]  # with their reasons
        self._known: dict[str, Hit] = {}
        self._doubtful: set[str] = set()
        self._room = 0

    def fill(self, offered: Sequence[Sequence[Result]], room: int) -> int:
        """Chooses among each section's memories, and returns the room that is left."""
        results = [result for own in offered for result in own]
        brought = sequels.brought_by(results)
        self._known = {result.hit.id: result.hit for result in [*results, *brought]}
        later = [each for result in [*results, *brought] for each in result.later]
        likely = {each.result.hit.id for each in later if each.is_update or each.odds >= 0}
        self._doubtful = {result.hit.id for result in brought} - likely
        self._room = room
        for index, hit in self._in_turns(offered):
            if hit.id not in self.shown and not self._take(index, hit):
                for id in hit.later:
                    self._take(index, self._known[id])
        return self._room

    def lines(self, *, opening: bool) -> list[str]:
        """Writes the sections that open the brief, or else the others."""
        lines = []
        for section, chosen in zip(self._sections, self._chosen, strict=True):
            if chosen and section.opens == opening:
                lines.append(f"{section.heading}:")
                for hit, why in chosen:
                    earlier = [id for id in hit.earlier if id in self.shown]
                    lines.append(
                        self._line(msgspec.structs.replace(hit, earlier=earlier), why, section)
                    )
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

    def _take(self, index: int, first: Hit) -> bool:
        section, ids = self._sections[index], [first.id]
        for id in ids:
            ids += [later for later in self._known[id].later if later not in ids]
        group = [
            (self._known[id], section.why if id == first.id else "a later note on the subject")
            for id in ids
            if id not in self.shown
        ]
        cost = 0 if self._chosen[index] or not group else budget.line_cost(f"{section.heading}:")
        cost += sum(budget.line_cost(self._line(hit, why, section)) for hit, why in group)
        if fits := cost <= self._room:
            self._room -= cost
            self._chosen[index] += group
            self.shown |= {hit.id: hit for hit, _ in group}
        return fits

    def _line(self, hit: Hit, why: str, section: Section) -> str:
        because = f" (why: {why})" if self._explains else ""
        if not self._is_compact:
            tokens = DOUBTFUL_TOKENS if hit.id in self._doubtful else PREVIEW_TOKENS
            cut = msgspec.structs.replace(hit, text=budget.preview(hit.text, tokens))
            return hits.line(cut, self._project) + because
        marks = [f"{hits.day(hit)}, later than {hit.earlier[0]}"] if hit.earlier else []
        marks += ["disputed"] * bool(hit.contradicts) + ["stale"] * hit.stale + hit.review
        whole = f"{hit.title}: {hit.text}" if hit.title else hit.text
        # Half of a command or of a rule is of no use.
        is_needed = hit.pinned or (section.opens and hit.id not in self._doubtful)
        text = terse(whole, PREVIEW_TOKENS // 2 if is_needed else TERSE_TOKENS)
        return f"{hit.id} " + (f"[{', '.join(marks)}] " if marks else "") + text + because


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
