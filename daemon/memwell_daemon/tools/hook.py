"""`hook`: an agent's event, from `memwell-hook`, and what to put before the agent in return."""

from functools import partial

import anyio
import msgspec

from memwell_daemon.capture import hooks
from memwell_daemon.capture.hooks import Event, Heard
from memwell_daemon.core.caller import Place
from memwell_daemon.importers.transcripts import conversations
from memwell_daemon.projects import projects
from memwell_daemon.sessions import prompts
from memwell_daemon.sessions.presence import Process, remote_process
from memwell_daemon.store.database import Db
from memwell_daemon.tools import recall
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.operation import Operation


class Injected(msgspec.Struct):
    session: str | None = None
    context: str = ""


async def hook(call: Call, event: Event) -> Injected:
    """Takes in an event, and gives the context to inject. One sent twice changes nothing more."""
    services, follower = call.services, call.services.capture.follower

    def look_around() -> tuple[Place | None, Process | None]:
        if machine := call.caller.machine:
            return call.caller.place, remote_process(machine, event.host)
        follower.drain()  # earlier events come first
        sender = services.roster.presence.shims.get(call.caller.client or "")
        return conversations.place_of(event.folder), sender.host if sender else None

    def write(db: Db) -> Heard | None:
        author = msgspec.structs.replace(caller, author=event.client)
        chosen, uploads = services.settings.hooks, follower.uploads
        heard = hooks.hear(db, services.roster, chosen, event, author, uploads, pid)
        if heard:
            follower.callers[heard.session.id] = caller
        return heard

    def read(db: Db) -> str:
        agents_call.attendance.join(db, session)
        project = projects.by_seq(db, session.project).name
        if owes_brief:
            return recall.briefed(db, agents_call, recall.Recall(project=project)).text
        scope, attention = agents_call.scope(db, project), services.roster.attention
        return prompts.context(
            db, call.services.searcher, attention, caller, scope, session.id, event.prompt
        )

    # The work is done in a call of the agent's. The hook's own has no session, and so gets no news.
    place, pid = await anyio.to_thread.run_sync(look_around)
    caller = msgspec.structs.replace(call.caller, project=None, place=place)
    agents_call = msgspec.structs.replace(call, caller=caller)
    heard = await agents_call.write(write)
    if event.event != "prompt":
        follower.notify()
    if heard and event.event in ("stop", "end") and not caller.machine:
        follower.look_again(heard.session.id)
    if not heard or not heard.injects or event.late or event.event not in ("start", "prompt"):
        return Injected(heard.session.id if heard else None)
    session, owes_brief = heard.session, heard.owes_brief
    is_current = owes_brief and await anyio.to_thread.run_sync(follower.wait, session.project)
    context = await agents_call.read(read, first=services.searcher.catch_up)
    if owes_brief and (is_current or event.event == "prompt"):  # else a prompt gets a better one
        await agents_call.write(partial(hooks.briefed, session=session.id))
    return Injected(session.id, context)


HOOK = Operation(
    name="hook",
    description="Take in an agent's hook event, and give the context to inject.",
    arguments=Event,
    handler=hook,
    render=lambda injected: injected.context,
    access="write",
    tool_set="local",
)
