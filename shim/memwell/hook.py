"""`memwell-hook CLIENT`: passes an agent's event to the daemon, and prints what to inject.

An agent waits for its hook, and takes some exit codes as an order to block. So whatever goes
wrong, this ends in time and with 0. Its usual way imports next to nothing: see `quick`.
"""

import _signal as signal  # type: ignore[import-not-found]
import os
import sys
import time

from memwell import tool_calls
from memwell.errors import MemwellError
from memwell.quick import json
from memwell.quick.call import call
from memwell.tool_calls import text
from memwell.version import __version__

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from memwell.client import Client
    from memwell.paths import Home
    from memwell.remote.address import Address

EXTRACTING = "MEMWELL_EXTRACTING"  # set for an agent that the daemon runs, whose hooks do nothing
CLIENTS = ("claude-code", "codex", "gemini", "cursor", "copilot")
EVENTS = {
    "sessionstart": "start",
    **dict.fromkeys(("userpromptsubmit", "userpromptsubmitted"), "prompt"),
    **dict.fromkeys(("beforeagent", "beforesubmitprompt"), "prompt"),
    **dict.fromkeys(("posttooluse", "posttoolusefailure", "aftertool"), "action"),
    "pretooluse": "call",
    "subagentstart": "start",
    **dict.fromkeys(("stop", "afteragent", "agentstop"), "stop"),
    **dict.fromkeys(("precompact", "precompress"), "compact"),
    "sessionend": "end",
}
PATIENCE_S = 1.6
SHORT_PATIENCE_S = 0.6  # at an action, and at the end, for which Codex allows a second
SPOOLING_S = 1.0  # to keep an event that could not be delivered, on a machine that is busy
UUID_LENGTH = 36
PROMPT_CHARACTERS = 20_000
NOTIFICATION = "<task-notification>"  # Claude Code submits a subagent's report as a prompt
USAGE = f"""usage: memwell-hook {{{",".join(CLIENTS)}}} [--event NAME]
                    [--home DIR] [--version] [--url URL [--token-file FILE] [--allow-http]]

Reads an agent's hook event on stdin. `memctl setup` installs it."""

Json = dict[str, "Any"]


class _Late(BaseException):
    """Not an Exception, so that nothing on the way up takes it for a reason to try again."""


def main() -> None:
    for number in (signal.SIGALRM, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, _give_up)
    signal.setitimer(signal.ITIMER_REAL, PATIENCE_S)
    try:
        os.write(1, _run(sys.argv[1:]).encode())
    finally:
        os._exit(0)


def _run(arguments: list[str]) -> str:
    if "--version" in arguments:
        return f"memwell-hook {__version__}\n"
    if {"-h", "--help"} & set(arguments):
        return f"{USAGE}\n"
    if not (client := next((name for name in arguments if name in CLIENTS), None)):
        print(USAGE, file=sys.stderr, flush=True)
        return ""
    if os.environ.get(EXTRACTING):
        return ""
    name, context = _option("--event", arguments) or "", ""
    try:
        given = dict(json.loads(sys.stdin.buffer.read().decode("utf-8-sig", "replace")))
        name = text(given.get("hook_event_name") or given.get("hookEventName")) or name
        if not (sender := _sender(client, given)):
            return ""
        client = sender
        if event := _event(client, name.lower(), given):
            if event["event"] == "end" or _is_passing(event):
                signal.setitimer(signal.ITIMER_REAL, SHORT_PATIENCE_S)
            home, prompt = _option("--home", arguments), text(given.get("prompt"))
            words = prompt[:PROMPT_CHARACTERS] if event["event"] == "prompt" else None
            if prompt.startswith(NOTIFICATION):
                words = None
            if _is_passing(event):
                context = _ask(arguments, event)
            elif url := _url(arguments):
                context = _deliver_remotely(home, url, arguments, event, words)
            else:
                context = _deliver(home, event, words)
    except (Exception, _Late) as error:
        reason = error if isinstance(error, MemwellError) else type(error).__name__
        print(f"memwell-hook: nothing was done ({reason})", file=sys.stderr, flush=True)
    return _reply(client, name, context)


def at_action(client: str, given: Json, arguments: list[str]) -> str:
    """Gives what the hook prints after a tool call, for a caller that keeps the time itself."""
    name = text(given.get("hook_event_name"))
    event = _event(client, name.lower(), given)
    return _reply(client, name, _ask(arguments, event)) if event and "action" in event else ""


def _sender(client: str, given: Json) -> str | None:
    """Names the client that is really calling, or None if it also runs a hook of its own."""
    if client == "claude-code" and "cursor_version" in given:
        return None if _is_installed_in("~/.cursor/hooks.json") else "cursor"
    # VS Code runs Claude Code's hooks and Copilot CLI's. Claude Code sends no timestamp.
    if client == "claude-code" and "timestamp" in given:
        return None if _is_installed_in(f"{_copilot_home()}/hooks/memwell.json") else "vscode"
    is_vscode = "copilot-chat" in text(given.get("transcript_path"))
    return "vscode" if client == "copilot" and is_vscode else client


def _event(client: str, name: str, given: Json) -> Json | None:
    moment = EVENTS.get(name)
    ids = (given.get(key) for key in ("conversation_id", "session_id", "sessionId"))
    if not moment or not (session := text(next(filter(None, ids), None))[:200]):
        return None
    # Gemini CLI announces a compression before every request, and only then sees if one is due.
    if client == "gemini" and moment == "compact" and given.get("trigger") != "manual":
        return None
    event: Json = {
        "client": client,
        "event": moment,
        "session": session,
        "folder": os.path.abspath(_folder(client, given)),
        "at": time.time_ns() // 1_000_000,
    }
    transcript = _transcript(client, session, given)
    if subagent := _subagent(client, session, transcript, given):
        event["subagent"] = subagent
    if moment == "action":
        action = tool_calls.action(client, given, has_failed=name.endswith("failure"))
        return action and event | {"action": action}
    if moment == "call":
        return event | {"call": text(given.get("tool_use_id"))[:200]} if subagent else None
    if subagent or name == "subagentstart":  # its transcript is not the session's
        return event if subagent and moment in ("start", "compact") else None
    # The others leave the brief out of the history that they resume.
    if client in ("claude-code", "codex") and given.get("source") in ("resume", "fork"):
        event["source"] = given["source"]
    return event | {"transcript": transcript and os.path.abspath(os.path.expanduser(transcript))}


def _is_passing(event: Json) -> bool:
    """Tells whether the event only matters now, so that it starts no daemon and is not kept."""
    return "action" in event or "subagent" in event


def _transcript(client: str, session: str, given: Json) -> str:
    if client == "vscode":
        return ""  # Memwell has no reader for those
    path = text(given.get("transcript_path") or given.get("transcriptPath"))
    if client == "copilot" and not path:
        return f"{_copilot_home()}/session-state/{os.path.basename(session)}/events.jsonl"
    return path


def _subagent(client: str, session: str, transcript: str, given: Json) -> str:
    if agent := text(given.get("agent_id")):
        return agent[:200]
    # Codex names a transcript after its thread, and a subagent's thread is not the session's.
    name = os.path.basename(transcript).partition(".jsonl")[0]
    is_another = client == "codex" and name.startswith("rollout-") and session not in name
    return name[-UUID_LENGTH:] if is_another and len(session) == UUID_LENGTH else ""


def _folder(client: str, given: Json) -> str:
    if client == "cursor":  # which runs its hooks in ~/.cursor
        root = next(iter(given.get("workspace_roots") or ()), None)
        return text(root or os.environ.get("CURSOR_PROJECT_DIR") or given.get("cwd")) or "/"
    # Claude Code's `cwd` follows the agent's shell.
    opened = os.environ.get("CLAUDE_PROJECT_DIR") if client == "claude-code" else None
    return text(opened or given.get("cwd")) or os.getcwd()


def _url(arguments: list[str]) -> str | None:
    return _option("--url", arguments) or os.environ.get("MEMWELL_URL")


def _ask(arguments: list[str], event: Json) -> str:
    home = _option("--home", arguments)
    if url := _url(arguments):
        from memwell.remote.hook import ask

        return ask(_home(home), _address(url, arguments), event)
    if answer := call(home, event["client"], "hook", event):
        return str(answer["context"])
    with _client(home, event, start=False) as client:
        try:
            return str(client.call("hook", event)["context"])
        except MemwellError as error:
            if error.code != "not_running":
                raise
    return ""


def _home(folder: str | None) -> "Home":
    from memwell.paths import Home

    return Home(folder)


def _client(home: str | None, event: Json, start: bool) -> "Client":
    from memwell.client import Client

    # "/" is no project, which spares this process running git: the daemon has that cached.
    return Client("/", home=_home(home).folder, name=event["client"], start=start)


def _address(url: str, arguments: list[str]) -> "Address":
    from memwell.remote.address import Address

    token_file, allow_http = _option("--token-file", arguments), "--allow-http" in arguments
    return Address(url, token_file=token_file, allow_http=allow_http)


def _deliver(home: str | None, event: Json, words: str | None) -> str:
    moment, told = event["event"], {**event, "prompt": words}
    try:
        # A start goes the full way, which replaces a daemon that is out of date.
        if moment == "start" or not (answer := call(home, event["client"], "hook", told)):
            with _client(home, event, start=moment in ("start", "prompt")) as client:
                answer = client.call("hook", told)
        signal.setitimer(signal.ITIMER_REAL, 0)
        return str(answer["context"])
    except (Exception, _Late) as error:
        signal.setitimer(signal.ITIMER_REAL, SPOOLING_S)
        from memwell import spool

        spool.add(_home(home), event)
        return _postponed(error)


def _deliver_remotely(
    home: str | None, url: str, arguments: list[str], event: Json, words: str | None
) -> str:
    left_s, _ = signal.setitimer(signal.ITIMER_REAL, PATIENCE_S)
    due = time.monotonic() + left_s  # running out before the event is noted would lose it
    from contextlib import suppress

    from memwell.remote.hook import Delivery

    delivery = Delivery(_home(home), _address(url, arguments), event)
    try:
        signal.setitimer(signal.ITIMER_REAL, max(due - time.monotonic(), 0.001))
        context = delivery.deliver(words)
    except (Exception, _Late) as error:
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        if not delivery.postpone(error):
            raise
        return _postponed(error)
    signal.setitimer(signal.ITIMER_REAL, max(due - time.monotonic(), 0.2))
    with suppress(OSError, _Late):
        delivery.follow_up()
    signal.setitimer(signal.ITIMER_REAL, 0)
    return context


def _postponed(error: BaseException) -> str:
    reason = error if isinstance(error, MemwellError) else "The daemon did not answer in time."
    print(f"memwell-hook: the event will be handled later. {reason}", file=sys.stderr, flush=True)
    return ""


def _reply(client: str, event_name: str, context: str) -> str:
    reply: Json = {}
    if client == "cursor":
        reply = {"continue": True} if EVENTS.get(event_name.lower()) == "prompt" else {}
        reply |= {"additional_context": context} if context else {}
    elif context and client == "copilot":
        reply = {"additionalContext": context}
    elif context:
        reply = {"hookSpecificOutput": {"hookEventName": event_name, "additionalContext": context}}
    return json.dumps(reply) + "\n" if reply or client in ("gemini", "cursor") else ""


def _option(wanted: str, arguments: list[str]) -> str | None:
    for argument, following in zip(arguments, [*arguments[1:], None], strict=False):
        name, _, value = argument.partition("=")
        if name == wanted:
            return value or following
    return None


def _is_installed_in(settings: str) -> bool:
    try:
        with open(os.path.expanduser(settings), "rb") as file:
            return b"memwell-hook" in file.read()
    except OSError:
        return False


def _copilot_home() -> str:
    return os.environ.get("COPILOT_HOME") or "~/.copilot"


def _give_up(*_: object) -> None:
    raise _Late
