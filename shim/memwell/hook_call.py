"""Claude Code's hook at a tool call, as a call to the shim, so that it needs no process.

The call is of no listed tool, so no model can make it. Claude Code fills in `INPUT`, all as text.
"""

import os
import sys
import threading
from queue import Empty, SimpleQueue

from memwell import hook, wire

_OF_THE_TOOL = ("command", "file_path", "notebook_path")
_OF_THE_EVENT = ("hook_event_name", "session_id", "agent_id", "cwd", "tool_name")
INPUT = {
    **{name: f"${{{name}}}" for name in (*_OF_THE_EVENT, "error", "is_interrupt")},
    **{name: f"${{tool_input.{name}}}" for name in _OF_THE_TOOL},
}


def answer(arguments: list[str], sent: object) -> str:
    """Gives in time what `memwell-hook claude-code ARGUMENTS` would print, or else nothing."""
    if not isinstance(sent, dict) or os.environ.get(hook.EXTRACTING):
        return ""
    given: wire.Message = sent | {
        "tool_input": {name: sent.get(name) for name in _OF_THE_TOOL},
        "is_interrupt": sent.get("is_interrupt") == "true",
    }
    answers: SimpleQueue[str] = SimpleQueue()

    def ask() -> None:
        try:
            answers.put(hook.at_action("claude-code", given, arguments))
        except Exception as error:  # as for the process, no failure may reach the agent
            print(f"memwell-shim: a hook did nothing ({type(error).__name__})", file=sys.stderr)
            answers.put("")

    threading.Thread(target=ask, daemon=True).start()
    try:
        return answers.get(timeout=hook.SHORT_PATIENCE_S)
    except Empty:
        return ""
