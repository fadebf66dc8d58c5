"""Works out where a session stands from its transcript, for the agent that picks it up."""

import msgspec

from memwell_daemon.importers.rows import Handover
from memwell_daemon.importers.transcripts import conversations, reports, requests
from memwell_daemon.importers.transcripts.events import SAID, Command, Edit, Event, Plan, Step, Turn
from memwell_daemon.importers.transcripts.exchanges import relative
from memwell_daemon.importers.transcripts.reports import ITEM_LENGTH, Report, items
from memwell_daemon.importers.transcripts.wording import cut, is_filler, topics

MAX_ITEMS = 12
MAX_FILES = 20
STALE_AFTER = 3  # prompts, after which an untouched plan or list of next steps is out of date
DRIFT_AFTER = 3  # exchanges in a row about something else, after which the goal is not enough
ON_TOPIC = 0.3  # the share of the goal's words that an exchange about it has


class _Exchange(msgspec.Struct):
    """The latest prompt, and what has come of it."""

    id: str = ""
    prompt: str = ""
    is_offer: bool = False  # the prompt is the agent's own offer, which the user has accepted
    reply: Report | None = None  # the latest
    is_open: bool = False
    is_thanked: bool = False  # and nothing has been done since
    is_planned: bool = False
    has_edits: bool = False


class _Work(msgspec.Struct):
    """What is known about one goal."""

    goal: str = ""
    subject: str = ""  # in the agent's words, for a goal that does not name it
    is_resumed: bool = False  # so that its goal is an earlier session's
    has_edits: bool = False
    drift: int = 0  # exchanges in a row that were about something else
    lately: str = ""  # the latest prompt that opened a subject and led to edits
    summary: str = ""
    summary_answers: str = ""  # the question, if the summary is only an answer
    completed: list[str] = []
    steps: list[Step] = []
    to_do: list[str] = []
    age: int = 0  # of `steps` and `to_do`, in prompts


class ProgressTracker(msgspec.Struct):
    """Sees a transcript's events in order, and holds only the little that a checkpoint needs."""

    work: _Work = msgspec.field(default_factory=_Work)
    exchange: _Exchange = msgspec.field(default_factory=_Exchange)
    credited: set[str] = set()  # steps that were finished earlier, which some clients keep listing
    files: list[str] = []
    folder: str | None = None
    title: str | None = None
    sources: dict[str, list[str]] = {}  # for each text that it holds, its turn's identities

    def see(self, event: Event) -> None:
        """Takes the transcript's next event into account."""
        match event:
            case Turn():
                self.folder, self.title = event.conversation.folder, event.conversation.title
                if event.role == "user":
                    self._see_prompt(event)
                else:
                    self._see_reply(reports.read(event.text))
                self._note_sources(event)
            case Plan():
                self._see_plan(event.steps)
            case Edit():
                self._see_edit(relative(event.path, self.folder))
            case Command():
                self.exchange.is_open = True

    def handover(self) -> Handover | None:
        """Returns where the work stands, for the agent that picks it up."""
        work, exchange, reply = self.work, self.exchange, self.exchange.reply or Report()
        completed = items([*work.completed, *self._achieved()])[-MAX_ITEMS:]
        if not any((work.goal, work.steps, completed, work.to_do, self.files)):
            return None
        steps = [step.text for step in work.steps if step.status != "completed"]
        active = next((step.text for step in work.steps if step.status == "in_progress"), "")
        prompt = f"Agreed to: {exchange.prompt}" if exchange.is_offer else exchange.prompt
        waiting = prompt if exchange.is_open and not (exchange.is_planned and steps) else ""
        question = f"Ask the user: {reply.question}" if reply.question and not waiting else ""
        pending = items(steps or [waiting, *work.to_do])[:MAX_ITEMS]
        intent = reply.intent if waiting else ""
        next_actions = [waiting, active] if steps else [intent, waiting]
        next_actions += [*work.to_do[:1], question] if not steps else [question]
        asked = (
            work.summary_answers and f" (In answer to: {cut(work.summary_answers, ITEM_LENGTH)})"
        )
        return Handover(
            goal=self._goal(),
            lately=work.lately if work.drift >= DRIFT_AFTER else "",
            task=waiting or active,
            summary=work.summary + asked,
            completed=completed,
            pending=pending,
            next_action=next(filter(None, [*next_actions, *pending]), ""),
            files=list(self.files),
            stage=f"{exchange.id}/{active}",
            sources=self.sources,
        )

    def _goal(self) -> str:
        work = self.work
        if not work.goal or requests.stands_alone(work.goal):
            return work.goal
        if subject := self.title or work.subject:
            says_some = topics(work.goal) or len(work.goal.split()) > 4
            return f"{work.goal.rstrip(' .:')} — {subject}" if says_some else subject
        return work.goal

    def _achieved(self) -> list[str]:
        """Gives what the latest exchange has done: its plan's steps, or else its outcome."""
        exchange, reply = self.exchange, self.exchange.reply or Report()
        if steps := [step.text for step in self.work.steps if step.status == "completed"]:
            return steps
        has_worked = not exchange.is_open and (exchange.has_edits or reply.claims_work)
        return reply.ticked or ([reply.outcome] if has_worked and reply.outcome else [])

    def _see_prompt(self, turn: Turn) -> None:
        work, before = self.work, self.exchange
        prompt, offer = requests.gist(turn.text), before.reply.question if before.reply else ""
        if not prompt or (turn.id.endswith(SAID) and turn.text.startswith(">")):
            return  # an answer lets the agent go on with what it was doing
        goes_on = before.is_open or (offer and requests.agrees(prompt))
        before.is_thanked = requests.only_thanks(prompt) and not goes_on
        if before.is_thanked:
            return
        if requests.resumes(prompt):
            work.is_resumed = not work.goal
            return
        if is_offer := is_filler(prompt) and bool(offer) and requests.agrees(prompt):
            prompt = offer
        elif is_filler(prompt) and not (offer and work.goal):
            if work.goal or "fix" not in prompt.lower():
                return
        elif is_filler(prompt):
            prompt = f"{offer} Answer: {prompt}"
        is_new = requests.is_plan(turn.text) or (not is_offer and self._is_new_work(prompt))
        self._close_exchange()
        if is_new and prompt != work.goal:
            self.work = work = _Work()
        if not work.goal and not work.is_resumed:
            work.goal = prompt
        self.exchange = _Exchange(turn.id, prompt, is_offer, is_open=True)

    def _is_new_work(self, prompt: str) -> bool:
        work = self.work
        if requests.changes_subject(prompt):
            return True
        if any(step.status != "completed" for step in work.steps):
            return False
        is_vague = bool(work.goal) and not requests.stands_alone(work.goal)
        if is_vague and not work.has_edits and not work.completed:
            return requests.stands_alone(prompt) and not (
                work.subject and requests.only_asks(prompt)
            )
        was_question = requests.only_asks(work.goal) and not work.has_edits
        is_finished = bool(work.steps) and (self.exchange.is_planned or not self.exchange.is_open)
        return (is_vague or was_question or is_finished) and requests.is_new_work(prompt)

    def _close_exchange(self) -> None:
        work, exchange = self.work, self.exchange
        work.completed = items([*work.completed, *self._achieved()])[-MAX_ITEMS:]
        self.credited |= {step.text for step in work.steps if step.status == "completed"}
        work.steps = [step for step in work.steps if step.status != "completed"]
        work.age += 1
        if work.age > STALE_AFTER:
            work.steps, work.to_do = [], []
        if not (exchange.reply and work.goal):
            return
        wanted = topics(f"{work.goal} {work.subject}")
        said = topics(f"{exchange.prompt} {exchange.reply.summary}")
        if len(wanted & said) >= min(3, ON_TOPIC * len(wanted)):
            work.drift = 0
        elif not exchange.is_offer and requests.stands_alone(exchange.prompt):
            work.drift += 1

    def _see_edit(self, path: str) -> None:
        work, exchange = self.work, self.exchange
        self.files = [*(file for file in self.files if file != path), path][-MAX_FILES:]
        if not (exchange.has_edits or exchange.is_offer) and requests.opens_a_subject(
            exchange.prompt
        ):
            work.lately = "" if exchange.prompt == work.goal else exchange.prompt
        exchange.is_open = exchange.has_edits = work.has_edits = True

    def _see_plan(self, steps: list[Step]) -> None:
        short = [Step(cut(step.text, reports.LENGTH), step.status) for step in steps]
        self.credited &= {step.text for step in short if step.status == "completed"}
        work = self.work
        work.steps = [step for step in short if step.text not in self.credited]
        work.to_do, work.age, self.exchange.is_planned = [], 0, True

    def _see_reply(self, reply: Report) -> None:
        work, exchange = self.work, self.exchange
        if exchange.is_thanked and not (exchange.is_open or reply.is_interim):
            work.to_do = reply.to_do[:MAX_ITEMS] or work.to_do
            return  # "You're welcome" must not take the place of the outcome
        exchange.reply, exchange.is_open, exchange.is_thanked = reply, reply.is_interim, False
        if reply.outcome or (reply.summary and not reply.is_interim):
            is_answer = not (reply.is_interim or reply.claims_work or exchange.has_edits)
            work.summary = reply.summary
            work.summary_answers = (
                exchange.prompt if is_answer and exchange.prompt != work.goal else ""
            )
        if exchange.prompt == work.goal and not requests.stands_alone(work.goal):
            work.subject = reply.outcome or work.subject
        if reply.is_interim:
            return
        if reply.to_do:
            work.to_do, work.age = reply.to_do[:MAX_ITEMS], 0
        elif reply.claims_all:  # agents often forget to tick off their last step
            work.to_do = []
            work.steps = [
                Step(s.text, "completed") if s.status == "in_progress" else s for s in work.steps
            ]
        elif reply.claims_work:
            work.to_do = [item for item in work.to_do if not _is_among(item, reply.summary)]

    def _note_sources(self, turn: Turn) -> None:
        work, reply = self.work, self.exchange.reply or Report()
        texts = [work.goal, work.subject, work.lately, work.summary, work.summary_answers]
        texts += [self.exchange.prompt, reply.outcome, reply.question, reply.intent]
        texts += [*work.completed, *work.to_do, *reply.ticked]
        chunks = range(len(list(conversations.chunks(turn.text))))
        own = [conversations.identity_of(turn, chunk) for chunk in chunks]
        self.sources = {text: self.sources.get(text, own) for text in texts if text}


def _is_among(item: str, done: str) -> bool:
    """Tells whether a report of work done has most of the item's words, however inflected."""
    wanted, said = ({word[:3] for word in topics(text)} for text in (item, done))
    return len(wanted & said) > 0.6 * len(wanted)
