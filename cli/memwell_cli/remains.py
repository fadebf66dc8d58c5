"""What still holds erased words, and erasing from the backups."""

import shlex
import sys

from memwell.client import Result
from memwell_cli import memory, output

ERASE_BACKUPS = "memctl backup --erase"


def report(result: Result, done: str, may_ask: bool) -> None:
    """Says what is erased, offers to erase it from the backups, and names what is left."""
    said = [done, *offer_backups(result, is_wanted=False, may_ask=may_ask)]
    output.show(result, "\n".join(said + lines(result)))


def lines(result: Result) -> list[str]:
    """Names each holder, and ends the line with the command that removes it."""
    said = []
    for holder in result.get("remaining", []):
        what = "; ".join(filter(None, [f"{holder['sort']} {holder['name']}", holder.get("note")]))
        if holder["sort"] == "memory":
            said.append(f"The same words remain: {holder['command']}")
        elif "command" in holder:
            said.append(f"Still there ({what}): {holder['command']}")
        else:
            said.append(f"Still there ({what}).")
    return said


def offer_backups(result: Result, is_wanted: bool, may_ask: bool) -> list[str]:
    """Erases from the backups too if the user says so, and takes those off the result's list."""
    remaining = result.get("remaining", [])
    count = sum(holder.get("command") == ERASE_BACKUPS for holder in remaining)
    if count and not is_wanted and may_ask and output.is_terminal(sys.stdin):
        is_wanted = output.agrees(f"Erase from {output.counted(count, 'backup', 'backups')} too?")
    if not (count and is_wanted):
        return []
    result["backups"] = memory.call("erase_copies", backups=True)["backups"]
    result["remaining"] = [
        holder for holder in remaining if holder["name"] not in result["backups"]
    ]
    return [f"Erased from {path}." for path in result["backups"]]


def erase_backups() -> None:
    result = memory.call("erase_copies", backups=True)
    said = [f"Erased from {path}." for path in result["backups"]]
    said += [f"Left, as {s['why']}: rm {shlex.quote(s['path'])}" for s in result["skipped"]]
    output.show(result, "\n".join(said) or "No backup holds what is erased.")
