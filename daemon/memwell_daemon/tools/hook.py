"""`hook`: an agent's event, from `memwell-hook`, and what to put before the agent in return."""

import asyncio
from functools import partial

import anyio
import msgspec

from memwell.errors import MemwellError
from memwell_daemon.capture import hooks
from memwell_daemon.capture.hooks import Action, Event, Heard
from memwell_daemon.core.caller import Caller, Place
from memwell_daemon.core.settings import Hooks
from memwell_daemon.importers.transcripts import conversations
from memwell_daemon.projects import projects
from memwell_daemon.projects.permits import Permits
from memwell_daemon.projects.scope import name_to_write_to
from memwell_daemon.sessions import file_notes, prompts, resumption, sessions
from memwell_daemon.sessions.actions import Recaller
from memwell_daemon.sessions.injections import Moment
from memwell_daemon.sessions.presence import Process, remote_process
from memwell_daemon.store.database import Db
from memwell_daemon.text import budget, shell
from memwell_daemon.tools import recall
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.operation import Operation

_SEE_GRANTS = "On the daemon's machine, `memctl token list` shows each token's grants."


class Injected(msgspec.Struct):
    session: str | None = None
    context: str = ""


async def hook(call: Call, event: Event) -> Injected:
    """Takes in an event, and gives the context to inject. One sent twice changes nothing more."""
    chosen = hooks.switched(call.services.settings.hooks, event)
    if event.subagent or event.event in ("action", "call"):
        return await call.read(partial(_in_passing, call=call, chosen=chosen, event=event))
    # Copilot CLI runs the hooks of a start and of its first prompt at the same time.
    session = event.client, sessions.external_id(call.caller, event.session)
    async with call.services.hook_locks.setdefault(session, asyncio.Lock()):
        return await _in_turn(call, chosen, event)


async def _in_turn(call: Call, chosen: Hooks, event: Event) -> Injected:
    """Records and answers an event of the session itself, while no other one of it is under way."""
    services, follower = call.services, call.services.capture.follower
    attention = services.roster.attention

    def look_around() -> tuple[Caller, Process | None, Heard | None]:
        pid: Process | None
        if machine := call.caller.machine:
            place, pid = call.caller.place, remote_process(machine, event.host)
        else:
            follower.drain()  # earlier events come first
            sender = services.roster.presence.shims.get(call.caller.client or "")
            place, pid = conversations.place_of(event.folder), sender.host if sender else None
        caller = msgspec.structs.replace(call.caller, project=None, place=place)
        with services.database.reading() as db:
            return caller, pid, hooks.foresee(db, chosen, event, caller)

    def write(db: Db) -> Heard | None:
        author = msgspec.structs.replace(caller, author=event.client)
        heard = hooks.hear(db, services.roster, chosen, event, author, follower.uploads, pid)
        if heard:
            follower.callers[heard.session.id] = caller
        return heard

    def recalled(db: Db) -> tuple[Moment, str]:
        agents_call.attendance.join(db, session)
        project = projects.by_seq(db, session.project).name
        if owes_brief:
            asked, held = recall.Recall(project=project), attention.shown(db, session.id)
            return "brief", recall.briefed(db, agents_call, asked, held=held).text
        scope = agents_call.scope(db, project)
        if away_since is not None:
            news = agents_call.attendance.take_news(db, resumption.TOKENS // 2)
            is_fork = event.source == "fork"
            return "resume", resumption.context(
                db, attention, scope, session, caller.place, away_since, news, is_fork=is_fork
            )
        return "prompt", prompts.context(
            db, services.searcher, attention, caller, scope, session.id, event.prompt, chosen
        )

    def read(db: Db) -> str:
        attention.note_prompt(db, session.id, file_notes.subject(event.prompt))
        moment, text = recalled(db)
        if text:
            attention.note_text(db, session.id, moment, text, is_subagent=False)
        return text

    # The work is done in a call of the agent's. The hook's own has no session, and so gets no news.
    caller, pid, foreseen = await call.in_thread(look_around)
    agents_call = msgspec.structs.replace(call, caller=caller)
    if caller.identity.is_confined and await agents_call.read(partial(_only_reads, caller=caller)):
        return await agents_call.read(
            partial(_for_a_reader, call=agents_call, chosen=chosen, event=event)
        )
    if not call.may_write:
        raise MemwellError("forbidden", "You lack access to this folder's project.", _SEE_GRANTS)
    if event.client == "claude-code" and not caller.machine:
        services.capture.notes.hear_of(event.transcript)
    heard = foreseen or await agents_call.write(write)
    if event.event != "prompt":
        follower.notify()
    if heard and event.event in ("stop", "end") and not caller.machine:
        follower.look_again(heard.session.id)
    if not heard or not heard.injects or event.late or event.event not in ("start", "prompt"):
        return Injected(heard.session.id if heard else None)
    session, _, owes_brief, away_since = heard
    if owes_brief or away_since is not None:
        async with anyio.create_task_group() as waits:  # a hook has little more than a second
            waits.start_soon(recall.await_news, call)
            await anyio.to_thread.run_sync(services.capture.notes.catch_up)
    is_current = owes_brief and await anyio.to_thread.run_sync(follower.wait, session.project)
    try:
        context = await agents_call.read(read, first=services.searcher.catch_up)
    finally:
        if foreseen:  # it only renews the session's lease, so the agent need not wait for the disk
            services.database.write_if_room(write)
    if owes_brief and (is_current or event.event == "prompt"):  # else a prompt gets a better one
        await agents_call.write(partial(hooks.briefed, session=session.id))
    return Injected(session.id, _as_taken_by(event.client, context))


def _only_reads(db: Db, caller: Caller) -> bool:
    """Tells whether the caller may read its folder's project, and not write there."""
    permits, name = Permits(db, caller.identity), name_to_write_to(db, caller)
    if project := permits.find(name):
        return not permits.allows(project.seq, "write")
    return permits.allows_name(name, "read") and not permits.allows_name(name, "write")


def _for_a_reader(db: Db, call: Call, chosen: Hooks, event: Event) -> Injected:
    """Gives the brief at a start. Nothing is recorded, so there is no session to follow."""
    is_fresh = event.event == "start" and not (event.late or event.source)
    if not is_fresh or not hooks.may_inject(db, chosen, event, call.caller):
        return Injected()
    text = recall.briefed(db, call, recall.Recall()).text
    return Injected(None, _as_taken_by(event.client, text))


def _in_passing(db: Db, call: Call, chosen: Hooks, event: Event) -> Injected:
    """Answers an action or a subagent's event. It only reads, since an agent has many of those."""
    services, caller, roster = call.services, call.caller, call.services.roster
    if event.event == "call":
        if event.subagent and event.call:
            roster.subagents.expect(caller, event.call)
        return Injected()
    if not (session := hooks.session_of(db, caller, event.client, event.session)):
        return Injected()
    place = caller.place if caller.machine else conversations.place_of(event.folder)
    caller = msgspec.structs.replace(caller, project=None, place=place)
    if event.event == "compact":
        roster.subagents.compact(session.id, event.subagent)
    if event.event not in ("start", "action") or not hooks.may_inject(db, chosen, event, caller):
        return Injected(session.id)
    project = projects.by_seq(db, session.project).name
    scope = msgspec.structs.replace(call, caller=caller).scope(db, project)
    recaller = Recaller(db, services.searcher, roster, caller, scope, session, event.subagent)
    text = recaller.rules() if event.subagent and chosen.at_subagents else ""
    if action := event.action:
        if not text and chosen.at_failures and action.error:
            text = recaller.remedy(action.command, action.error)
        if not text and chosen.at_files:
            text = recaller.notes(_files(action, place))
    return Injected(session.id, _as_taken_by(event.client, text))


def _files(action: Action, place: Place | None) -> list[str]:
    """Lists the project's files that an action read or edited, by their paths from its root."""
    if not place:
        return []
    paths = [*action.files, *shell.files_opened(action.command, action.folder)]
    # The agent may have moved on into another worktree of the same repository.
    here = place if place.machine or not paths else conversations.place_of(action.folder)
    root = here.root if here and here.git_dir and here.git_dir == place.git_dir else place.root
    return [path.removeprefix(f"{root}/") for path in paths if path.startswith(f"{root}/")]


def _as_taken_by(client: str, context: str) -> str:
    """Gemini CLI escapes angle brackets, after which a fence looks like one quoted in a note."""
    return budget.in_square_brackets(context) if client == "gemini" else context


HOOK = Operation(
    name="hook",
    description="Take in an agent's hook event, and give the context to inject.",
    arguments=Event,
    handler=hook,
    render=lambda injected: injected.context,
    access="write",
    only_reads=lambda event: True,  # the handler records an event only where its caller may write
    tool_set="local",
)
