"""`hook`: an agent's event, from `memwell-hook`, and what to put before the agent in return."""

from functools import partial

import anyio
import msgspec

from memwell_daemon.capture import hooked
from memwell_daemon.capture.hooked import Event, Heard
from memwell_daemon.core.caller import Place
from memwell_daemon.importers.transcripts import conversations
from memwell_daemon.projects import projects
from memwell_daemon.search import finding
from memwell_daemon.search.candidates import Candidate
from memwell_daemon.search.confidence import EVERY_WORD
from memwell_daemon.search.finding import Found
from memwell_daemon.search.when import When
from memwell_daemon.sessions import selection
from memwell_daemon.sessions.presence import Process, remote_process
from memwell_daemon.sessions.sessions import Session
from memwell_daemon.store.database import Db
from memwell_daemon.store.filters import Filter
from memwell_daemon.text import budget, distil
from memwell_daemon.text.times import now_ms
from memwell_daemon.tools import recall
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.operation import Operation
from memwell_daemon.tools.replies import hits, staleness

PROMPT_TOKENS = 300
PREVIEW_TOKENS = 80
QUERY_CHARACTERS = 1000
MAX_MATCHES = 3
AS_GOOD = 1.0  # points of the best score


class Injected(msgspec.Struct):
    session: str | None = None
    context: str = ""


async def hook(call: Call, event: Event) -> Injected:
    """It needs no receipt: an event that comes twice changes nothing more."""
    services, follower = call.services, call.services.follower

    def look_around() -> tuple[Place | None, Process | None]:
        if machine := call.caller.machine:
            return call.caller.place, remote_process(machine, event.host)
        follower.drain()  # earlier events come first
        sender = services.roster.presence.shims.get(call.caller.client or "")
        return conversations.place_of(event.folder), sender.host if sender else None

    def write(db: Db) -> Heard | None:
        caller = msgspec.structs.replace(call.caller, author=event.client)
        chosen, uploads = services.settings.hooks, follower.uploads
        heard = hooked.hear(db, services.roster, chosen, event, caller, uploads, pid)
        call.session = None
        if heard:
            follower.callers[heard.session.id] = call.caller
        return heard

    place, pid = await anyio.to_thread.run_sync(look_around)
    call.caller = msgspec.structs.replace(call.caller, project=None, place=place)
    heard = await call.write(write)
    if event.event != "prompt":
        follower.wake()
    if heard and event.event in ("stop", "end") and not call.caller.machine:
        follower.look_again(heard.session.id)
    if not heard or not heard.injects or event.late or event.event not in ("start", "prompt"):
        return Injected(heard.session.id if heard else None)
    session, call.session = heard.session, heard.session
    if heard.owes_brief:
        is_current = await anyio.to_thread.run_sync(follower.wait, session.project)
        context = await call.read(partial(_brief, call=call, session=session))
        if is_current or event.event == "prompt":  # otherwise the first prompt gets a better one
            await call.write(partial(hooked.briefed, session=session.id))
    else:
        context = await call.read(partial(_matches, call=call, session=session, event=event))
    call.session = None  # news waits for a reply that has room for it
    return Injected(session.id, context)


def _brief(db: Db, call: Call, session: Session) -> str:
    asked = recall.Recall(project=projects.by_seq(db, session.project).name)
    return recall.brief(db, call, asked).text


def _matches(db: Db, call: Call, session: Session, event: Event) -> str:
    query = distil.strip_injected(event.prompt).strip()[:QUERY_CHARACTERS]
    if distil.is_chatter(query) or not (asked := When(query)).has_words:
        return ""
    services, name = call.services, projects.by_seq(db, session.project).name
    wanted = Filter(projects=call.scope(db, name).projects, now=now_ms(), not_kinds=selection.NEVER)
    space = services.generations.serving
    found = finding.find(db, asked, wanted, MAX_MATCHES + 1, space, services.postings)
    best = [found.revisions[candidate.seq] for candidate in _sure(found)][:MAX_MATCHES]
    shown = services.roster.attention.shown(db, session.id)
    # What the session stored itself is in its context already.
    new = [r for r in best if r.memory not in shown and r.fields.session != session.id]
    room = PROMPT_TOKENS - budget.tokens(budget.fence("", name))
    as_text = msgspec.structs.replace(call, as_json=False)
    fitted = hits.fit(
        as_text, staleness.hits_of(call, db, new, wanted.now), name, room, PREVIEW_TOKENS
    )
    services.roster.attention.show(db, session.id, {hit.id: hit.revision for hit in fitted})
    return budget.fence("\n".join(hits.line(hit, name) for hit in fitted), name) if fitted else ""


def _sure(found: Found) -> list[Candidate]:
    """`strong` says that some memory answers the prompt, not which. Unasked, that is too little."""
    relevant = [candidate for candidate in found.ranked if candidate.seq in found.relevant]
    if found.confidence != "strong" or not relevant:
        return []
    stands_out, has_words = len(relevant) <= MAX_MATCHES, len(found.question.terms) > 1
    return [
        candidate
        for candidate in relevant
        if (stands_out and candidate.score >= relevant[0].score - AS_GOOD)
        or (has_words and candidate.signals["coverage"] >= EVERY_WORD)
    ]


HOOK = Operation(
    name="hook",
    description="Take in an agent's hook event, and give the context to inject.",
    arguments=Event,
    handler=hook,
    render=lambda injected: injected.context,
    access="write",
    tool_set="local",
)
