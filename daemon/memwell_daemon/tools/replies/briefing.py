"""Lays out the brief, the most needed first, and never over its budget."""

from collections.abc import Iterator, Sequence
from itertools import count

import msgspec

from memwell_daemon.sessions import wording
from memwell_daemon.sessions.instructions import Instruction
from memwell_daemon.sessions.selection import Section
from memwell_daemon.sessions.situation import Situation
from memwell_daemon.text import budget
from memwell_daemon.tools.replies import hits
from memwell_daemon.tools.replies.hits import Hit

INSTRUCTIONS_NOTE = "the user's standing instructions"
INSTRUCTIONS_SHARE = 0.4  # of the budget, at most
CHECKPOINT_SHARE = 0.6  # of what is left, at most
PREVIEW_TOKENS = 80
TERSE_TOKENS = 13
_LEFT_OUT = "Left out: {} or more. `search` finds them."


class Brief:
    def __init__(self, project: str, tokens: int, *, is_compact: bool, explains: bool) -> None:
        self.shown: list[Hit] = []
        self._project = project
        self._is_compact = is_compact
        self._explains = explains
        self.room = tokens - budget.tokens(budget.fence("", project))
        self._instructions: list[str] = []
        self._lines: list[str] = []

    @property
    def text(self) -> str:
        fences = [(self._instructions, INSTRUCTIONS_NOTE), (self._lines, budget.DATA_NOTE)]
        return "\n".join(
            budget.fence("\n".join(lines), self._project, note) for lines, note in fences if lines
        )

    def add(self, line: str, why: str = "") -> bool:
        line = budget.one_line(line) + self._because(why)
        if fits := self._take(line):
            self._lines.append(line)
        return fits

    def add_instructions(self, instructions: Sequence[Instruction]) -> None:
        """An instruction is given whole or not at all: half of one may say the opposite."""
        room, fence = self.room, budget.fence("", self._project, INSTRUCTIONS_NOTE)
        spared = int(room * (1 - INSTRUCTIONS_SHARE)) if instructions else 0
        self.room -= spared + budget.tokens(fence) + 1
        for instruction in instructions:
            line = f"- {instruction.text}{self._because(f'set for {instruction.project}')}"
            self._instructions += [line] if self._take(line) else []
        self.room = self.room + spared if self._instructions else room
        if missing := len(instructions) - len(self._instructions):
            self.add(f"Standing instructions left out: {missing}. A larger budget shows them.")

    def add_situation(self, situation: Situation) -> None:
        if checkpoint := situation.checkpoint:
            heading = wording.checkpoint_heading(checkpoint, situation.checkpointer) + ":"
            room = int(self.room * CHECKPOINT_SHARE) - budget.line_cost(heading)
            progress = checkpoint.progress
            if self._is_compact:
                progress = msgspec.structs.replace(progress, summary="")
            if progress.task == progress.next_action:
                progress = msgspec.structs.replace(progress, task="")
            lines = wording.progress_lines(progress, room)
            if lines and self.add(heading, "the latest, this branch's first"):
                for line in lines:
                    self.add(line)
        for line, why in wording.others(situation, self._is_compact):
            self.add(line, why)

    def add_memories(self, sections: Sequence[Section], listed: Sequence[Sequence[Hit]]) -> None:
        total = sum(map(len, listed))
        self.room -= (reserve := budget.line_cost(_LEFT_OUT.format(total)))
        chosen: list[list[str]] = [[] for _ in sections]
        for index, hit in _in_turns(sections, listed):
            item = self._item(hit) + self._because(sections[index].why)
            lead = "" if chosen[index] else f"{sections[index].heading}:\n"
            if self._take(lead + item + (";" if self._is_compact else "")):
                chosen[index].append(item)
                self.shown.append(hit)
        for section, items in zip(sections, chosen, strict=True):
            if items and self._is_compact:
                self._lines.append(f"{section.heading}: {'; '.join(items)}")
            elif items:
                self._lines += [f"{section.heading}:", *items]
        self.room += reserve
        if total > len(self.shown):
            self.add(_LEFT_OUT.format(total - len(self.shown)))

    def _item(self, hit: Hit) -> str:
        if not self._is_compact:
            cut = budget.preview(hit.text, PREVIEW_TOKENS)
            return hits.line(msgspec.structs.replace(hit, text=cut), self._project)
        marks = ["disputed"] * bool(hit.contradicts) + ["stale"] * hit.stale + hit.review
        whole = f"{hit.title}: {hit.text}" if hit.title else hit.text
        text = wording.terse(whole, PREVIEW_TOKENS // 2 if hit.pinned else TERSE_TOKENS)
        return text + (f" [{', '.join(marks)}]" if marks else "")

    def _because(self, why: str) -> str:
        return f" (why: {why})" if why and self._explains else ""

    def _take(self, line: str) -> bool:
        if fits := (cost := budget.line_cost(line)) <= self.room:
            self.room -= cost
        return fits


def _in_turns(
    sections: Sequence[Section], listed: Sequence[Sequence[Hit]]
) -> Iterator[tuple[int, Hit]]:
    """So that a long section cannot crowd out the others."""
    for turn in count():
        taken = [
            (index, hit)
            for index, section in enumerate(sections)
            for hit in listed[index][turn * section.pace : (turn + 1) * section.pace]
        ]
        if not taken:
            return
        yield from taken
