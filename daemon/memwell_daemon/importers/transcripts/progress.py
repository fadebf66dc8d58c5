"""Works out where a session stands from its transcript, for the agent that picks it up."""

import re
from collections.abc import Iterable, Iterator

import msgspec

from memwell_daemon.importers.rows import Handover
from memwell_daemon.importers.transcripts import Edit, Event, Plan, Step, Turn
from memwell_daemon.importers.transcripts.content import SLASH_COMMAND
from memwell_daemon.importers.transcripts.exchanges import relative

TEXT_LENGTH = 300
ITEM_LENGTH = 160
MAX_ITEMS = 12
MAX_FILES = 20

_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)?")
_UNSPACED_LETTER = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")
_FILLER_WORDS = """
    a again agreed ahead all alright amazing an and approved are awesome both can carry commit
    continue cool correct could did do does doing done excellent exactly fine first fix for from
    get go going good got great hello here hey hi hmm i i'll i'm is it it's just k keep last left
    let's lets lgtm looks lot makes me morning much next nice no nope now of off ok okay on one
    option out perfect perfectly pick please pls proceed resume retry right second sense so sounds
    status step stop stopped sure thank thanks that that's the them then there third this thx to
    try up very wait we were what what's where with work worked works y yeah yep yes you yup
"""
_FILLER = frozenset(_FILLER_WORDS.split())

READ_LENGTH = 6000  # of each end of a long message


PLEASANTRY = r"(?:(?:ok|okay|great|good|nice|thanks|thank you|perfect|alright|done)\W{1,4}){0,3}"
_LIST_MARK = re.compile(r"(?:[-*+•]|\d{1,3}[.)])\s+(?:\[([ xX])\]\s*)?")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+|(?<=[。！？])")


class _Work(msgspec.Struct):
    """What is known about one goal."""

    goal: str = ""
    is_resumed: bool = False  # so that its goal is an earlier session's
    prompt: str = ""
    prompt_is_open: bool = False
    prompt_is_planned: bool = False
    summary: str = ""
    intent: str = ""  # what the last message said that the agent was about to do
    steps: list[Step] = []
    said_done: list[str] = []
    said_to_do: list[str] = []

    def is_waiting(self) -> bool:
        """Whether the last prompt has had neither an answer nor a plan."""
        return self.prompt_is_open and not (self.prompt_is_planned and self.steps)

    def open_steps(self) -> list[str]:
        return [step.text for step in self.steps if step.status != "completed"]


class ProgressTracker:
    """Sees a transcript's events in order, and holds only the little that a checkpoint needs."""

    def __init__(self) -> None:
        self._work = _Work()
        self._earlier_steps: set[Step] = set()
        self._folder: str | None = None
        self._files: list[str] = []

    def see(self, event: Event) -> None:
        """Takes the transcript's next event into account."""
        match event:
            case Turn(role="user"):
                self._folder = event.conversation.folder
                self._see_prompt(" ".join(event.text[:READ_LENGTH].split()))
            case Turn():
                self._folder = event.conversation.folder
                self._see_reply(event.text)
            case Plan():
                self._see_plan(event.steps)
            case Edit():
                path = relative(event.path, self._folder)
                self._files = [*(file for file in self._files if file != path), path][-MAX_FILES:]

    def handover(self) -> Handover | None:
        """Returns where the work stands, for the agent that picks it up."""
        work = self._work
        if not any((work.goal, work.steps, work.said_done, work.said_to_do, self._files)):
            return None
        active = next((step.text for step in work.steps if step.status == "in_progress"), "")
        completed = [step.text for step in work.steps if step.status == "completed"]
        unanswered = [work.prompt] if work.is_waiting() else []
        if open_steps := work.open_steps():
            pending = open_steps
            next_actions = [*unanswered, active, *open_steps]
        else:
            pending = [*unanswered, *work.said_to_do]
            next_actions = [work.intent, *pending]
        return Handover(
            goal=work.goal,
            task=active or work.prompt,
            summary=work.summary,
            completed=_items(completed if work.steps else work.said_done)[-MAX_ITEMS:],
            pending=_items(pending)[:MAX_ITEMS],
            next_action=next(filter(None, next_actions), ""),
            files=list(self._files),
        )

    def _see_prompt(self, text: str) -> None:
        if _RESUMES.fullmatch(text):
            self._work.is_resumed = not self._work.goal
            return
        if SLASH_COMMAND.match(text) or not _is_substantive(text):
            return
        prompt = _cut(text, TEXT_LENGTH)
        if (self._work.goal or self._work.is_resumed) and self._starts_new_work(_plain(prompt)):
            self._earlier_steps |= {step for step in self._work.steps if step.status == "completed"}
            self._work = _Work()
        work = self._work
        work.goal = work.goal or ("" if work.is_resumed else prompt)
        work.prompt, work.prompt_is_open, work.intent = prompt, True, ""
        work.prompt_is_planned = False

    def _starts_new_work(self, prompt: str) -> bool:
        work = self._work
        if _CHANGE_OF_SUBJECT.match(prompt):
            return True
        if not _REQUEST.match(prompt) or work.open_steps():
            return False
        only_asked_so_far = work.goal.endswith("?") and not _REQUEST.match(_plain(work.goal))
        finished = bool(work.steps) and not work.is_waiting()
        return (only_asked_so_far or finished) and not _REFERS_BACK.search(prompt)

    def _see_plan(self, steps: list[Step]) -> None:
        # Some clients' lists still carry the finished steps of earlier goals.
        short = [Step(_cut(step.text, TEXT_LENGTH), step.status) for step in steps]
        self._earlier_steps.intersection_update(short)
        work = self._work
        work.steps = [step for step in short if step not in self._earlier_steps]
        work.prompt_is_planned, work.intent, work.said_to_do = True, "", []

    def _see_reply(self, text: str) -> None:
        work = self._work
        lines = list(_prose_lines(text))
        done, to_do, sentences = _claims_in(lines)
        done, to_do = _items(done), _items(to_do)
        announces = bool(sentences) and INTENT.match(sentences[-1]) is not None
        work.intent = _cut(sentences[-1], TEXT_LENGTH) if announces else ""
        if done or to_do or not announces:
            work.prompt_is_open = False
        prose = " ".join(lines)
        only_announces = all(map(INTENT.match, sentences)) and not (done or to_do)
        if _is_substantive(prose) and not (only_announces and work.summary):
            work.summary = _cut(prose, TEXT_LENGTH)
        work.said_done = _items(work.said_done + done)[-MAX_ITEMS:]
        if to_do or _ALL_DONE.search(prose):
            work.said_to_do = _items(to_do)[:MAX_ITEMS]
        else:
            work.said_to_do = [item for item in work.said_to_do if not _is_among(item, done)]


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


_CHANGE_OF_SUBJECT = _pattern(
    rf"{PLEASANTRY}(?:(?:a |an )?(?:new|next|different|another|separate) "
    r"(?:task|topic|goal|feature|project)\b|unrelated\b|switching (?:gears|topics|to)|moving on\b"
    r"|(?:now,? )?let's (?:move on|switch) to|(?:forget|scrap|never ?mind) (?:about |all )?that\W)"
)
_REQUEST = _pattern(
    rf"{PLEASANTRY}(?:(?:now|next|please|let's|can you|could you|i want to|i need to|"
    r"i want you to|we need to|help me),? ){0,3}(?:add|build|create|implement|write|migrate|"
    r"refactor|fix|port|set up|design|upgrade|replace|rewrite|investigate|debug|work on)\b"
)
_RESUMES = _pattern(
    rf"{PLEASANTRY}(?:(?:please|let's|can you|could you),? ){{0,2}}(?:continue|resume|carry on|"
    r"pick (?:it |this )?up|take over)(?: (?:the|that|our|this) (?:work|task|job))?"
    r"(?: (?:from )?where .{1,40} (?:left off|stopped)| from (?:the last|yesterday).{0,30})?\W*"
)
_REFERS_BACK = _pattern(r"\b(?:it|this|that|these|those|them|also|too|as well|same|tests?)\b")
_ALL_DONE = _pattern(r"\b(?:all|everything(?: is|'s)) (?:done|complete|finished)\b|nothing left")


def _is_substantive(text: str) -> bool:
    words = _WORD.findall(_plain(text).lower())
    several_words = len(words) >= 2 or len(_UNSPACED_LETTER.findall(text)) >= 6
    return several_words and not _FILLER.issuperset(words)


def _is_among(item: str, done: list[str]) -> bool:
    """Whether one of the things done has most of the item's words, however they are inflected."""
    wanted = _stems(item)
    return any(len(wanted & _stems(claim)) > 0.6 * len(wanted) for claim in done)


def _stems(text: str) -> set[str]:
    return {word[:3] for word in _WORD.findall(text.lower()) if word not in _FILLER}


def _items(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(_cut(text, ITEM_LENGTH) for text in texts if text))


def _cut(text: str, length: int) -> str:
    text = " ".join(text.split())
    if len(text) <= length:
        return text
    # A script without spaces, or a long address, is cut where the room ends.
    space = text.rfind(" ", length // 2, length)
    return text[: space if space > 0 else length - 1].rstrip(",;:") + "…"


_DONE_HEADING = _pattern(
    r"(?:done|completed|finished|changes(?: made)?|what (?:i did|changed|was done))(?: so far)?"
    r"(?:\s*:\s*|$)"
)
_TODO_HEADING = _pattern(
    r"(?:next(?: steps?| up)?|remaining(?: work| steps| tasks)?|(?:still |left )?to[ -]?dos?|"
    r"pending|follow[ -]?ups?|what's (?:left|next)|not (?:yet )?done(?: yet)?)(?:\s*:\s*|$)"
)
_DONE = _pattern(
    r"(?:(?:i|we)(?:'ve| have)? (?:also |now |just )?)?(?:added|built|changed|completed|created|"
    r"deleted|finished|fixed|implemented|migrated|moved|refactored|removed|renamed|replaced|"
    r"rewrote|updated|upgraded|wired|wrote|written)\s+\S"
    r"|.{3,120}\b(?:is|are) (?:now )?(?:done|fixed|complete|finished|implemented|ready)\b"
)
_STILL_TO_DO = _pattern(
    r"\bstill (?:needs?|have to|has to|to do|missing|fails?|failing)\b|\bremains? to be\b"
    r"|\bnext step is\b|\b(?:haven't|have not)\b.{0,80}\byet\b|^next,? (?:i|we)\b"
)
INTENT = _pattern(
    rf"{PLEASANTRY}(?:(?:now|next|first|then),? )?"
    r"(?:i'll|i will|i'm going to|i need to|let me(?! know)|let's)\s"
)


def _prose_lines(text: str) -> Iterator[str]:
    """The message's lines outside code blocks and tables."""
    if len(text) > 2 * READ_LENGTH:
        text = f"{text[:READ_LENGTH]}\n{text[-READ_LENGTH:]}"
    in_code = False
    for line in map(str.strip, text.splitlines()):
        if line.startswith(("```", "~~~")):
            in_code = not in_code
        elif line and not in_code and not line.startswith("|"):
            yield _plain(line).lstrip("# ")


def _claims_in(lines: list[str]) -> tuple[list[str], list[str], list[str]]:
    """What a message says is done and is still to do, and its sentences outside lists."""
    done: list[str] = []
    to_do: list[str] = []
    sentences: list[str] = []
    section: list[str] | None = None

    def sort(sentence: str) -> list[str] | None:
        """Files the sentence, and returns where a list that it introduces belongs."""
        for heading, claims in ((_DONE_HEADING, done), (_TODO_HEADING, to_do)):
            if label := heading.match(sentence):
                claims.append(sentence[label.end() :])
                return claims
        if sentence.endswith("?"):
            return None
        if _STILL_TO_DO.search(sentence):
            claims = to_do
        elif _DONE.match(sentence) and not INTENT.match(sentence):
            claims = done
        else:
            return None
        if sentence.endswith(":"):
            return claims
        claims.append(sentence)
        return None

    for line in lines:
        if mark := _LIST_MARK.match(line):
            item = line[mark.end() :]
            if mark[1]:
                (to_do if mark[1] == " " else done).append(item)
            elif section is not None:
                section.append(item)
            else:
                sort(item)
        else:
            for sentence in filter(None, _SENTENCE_END.split(line)):
                sentences.append(sentence)
                section = sort(sentence)
    return done, to_do, sentences


def _plain(text: str) -> str:
    return text.replace("’", "'").replace("**", "")
