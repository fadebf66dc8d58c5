"""Runs `search`, and shows what it found."""

import os
from typing import Any

from memwell.quick.call import call
from memwell.stamp import Stamper
from memwell.wire import FILLERS
from memwell_cli import AUTHOR, output, views
from memwell_cli.output import Result

LIMIT = 10
_FOLDER = ("/", "file://")
PLAIN_FLAGS = {"--json", "--all", "-a"}


def search(query: list[str], include_weak: bool = False, **arguments: Any) -> None:
    arguments |= {"query": " ".join(query), "include_weak": include_weak}
    result = _searched(arguments)
    output.show(result, lambda: _listed(result))
    if not output.as_json:
        for remark in _remarks(result, could_include_weak=bool(query) and not include_weak):
            output.note(remark)


def search_if_plain(arguments: list[str]) -> bool:
    """Runs a command line that needs no parser: `search`, words, and perhaps `PLAIN_FLAGS`."""
    flags = {word for word in arguments if word.startswith("-")}
    words = [word for word in arguments if word not in flags]
    if arguments[:1] != ["search"] or not flags <= PLAIN_FLAGS:
        return False
    output.as_json = "--json" in flags
    search(words[1:], project="*" if flags & {"--all", "-a"} else None, limit=LIMIT)
    return True


def _searched(arguments: dict[str, Any]) -> Result:
    """Asks the quick way, unless the daemon is remote or must be told of a folder or of typing."""
    given = {name: value for name, value in arguments.items() if value is not None}
    needs_stamp = given.get("project", "").startswith(_FOLDER) or any(
        word in str(given) for word in FILLERS
    )
    if not os.environ.get("MEMWELL_URL") and not needs_stamp:
        place = Stamper(None).own_place()
        if result := call(None, AUTHOR, "search", given, place, any_version=False):
            return result
    from memwell_cli import memory

    return memory.call("search", **given)


def _listed(result: Result) -> str:
    found = result["results"]
    linked = [
        hit
        for item in result.get("related", ())
        for hit in (item["memory"], *item.get("later", ()))
    ]
    parts = {
        **(_days(result) if "days" in result else {"": views.hits(found, result["project"])}),
        "Later notes:\n": views.hits(result.get("later", []), result["project"]),
        "Facts:\n": views.facts(result.get("facts", [])),
        "Related:\n": views.hits(linked, result["project"]),
    }
    return "\n\n".join(heading + table for heading, table in parts.items() if table)


def _days(result: Result) -> dict[str, str]:
    """Gives each day's checkpoints and memories, under its heading."""
    by_id, parts = {hit["id"]: hit for hit in result["results"]}, {}
    for day in result["days"]:
        lines = []
        for work in day.get("checkpoints", ()):
            said = [work.get("task"), work.get("summary"), *work.get("completed", ())]
            lines.append(output.one_line(f"{work['agent']}: {'; '.join(filter(None, said))}", 400))
        lines.append(views.hits([by_id[id] for id in day.get("ids", ())], result["project"]))
        parts[f"{day['date']}:\n"] = "\n".join(filter(None, lines))
    return parts


def _remarks(result: Result, could_include_weak: bool) -> list[str]:
    remarks = []
    if not result["results"] and not result.keys() & {"facts", "days"}:
        is_everywhere = result["project"] == "*"
        wider = ["--all"] * (not is_everywhere) + ["--include-weak"] * could_include_weak
        remarks.append(f"Nothing found in {'any project' if is_everywhere else result['project']}.")
        remarks[0] += f" Try {' or '.join(wider)}." if wider else ""
    elif result["results"] and result["confidence"] != "strong":
        remarks.append("These are weak matches.")
    dates = result.get("dates", {})
    if dates.get("phrases"):
        remarks.append(f'Read "{", ".join(dates["phrases"])}" as {", ".join(dates["windows"])}.')
    if dates.get("known_at"):
        remarks.append(f"As known at {output.local_time(dates['known_at'])}.")
    if result.get("next_offset") is not None:
        remarks.append(f"There are more: --offset {result['next_offset']}.")
    return remarks
