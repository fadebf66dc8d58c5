"""`graph`, `timeline`, `stats` and `link`: how memories connect."""

from typing import Annotated

import typer
from typer import Argument, Option

from memwell.client import Result
from memwell.errors import MemwellError
from memwell_cli import memory, options, output, views
from memwell_cli.options import Limit, Offset, note_more

Id = Annotated[str | None, Argument(help="A memory's id.")]
Entity = Annotated[
    str | None, Option("--entity", "-e", help="Or a technology, file, symbol, component or person.")
]

app = typer.Typer()


@app.command()
def graph(
    id: Id = None,
    entity: Entity = None,
    depth: Annotated[int | None, Option(help="Steps to go, up to 5. Default: 2.")] = None,
    relation: Annotated[list[str] | None, Option(help="Follow only this; repeatable.")] = None,
    direction: Annotated[str | None, Option(help="out, in or both.")] = None,
    valid_at: Annotated[str | None, Option(help="The links and facts that held then.")] = None,
    known_at: Annotated[str | None, Option(help="As it was recorded then.")] = None,
    limit: Limit = None,
    offset: Offset = None,
    project: options.Project = None,
) -> None:
    """Show what is connected to a memory or an entity."""
    _require_start(id, entity)
    result = memory.call(
        "explore",
        view="graph",
        id=id,
        entity=entity,
        depth=depth,
        relations=relation,
        direction=direction,
        valid_at=valid_at,
        known_at=known_at,
        limit=limit,
        offset=offset,
        project=project,
    )
    output.show(result, lambda: _tree(result))
    note_more(result)


@app.command()
def timeline(
    id: Id = None,
    entity: Entity = None,
    limit: Limit = None,
    offset: Offset = None,
    project: options.Project = None,
) -> None:
    """Show what has happened to a memory or an entity."""
    _require_start(id, entity)
    page = {"limit": limit, "offset": offset}
    result = memory.call("explore", view="timeline", id=id, entity=entity, project=project, **page)
    rows = (
        [
            output.local_time(event["at"]),
            event["id"],
            event["event"],
            output.one_line(event["text"]),
        ]
        for event in result["events"]
    )
    output.show(result, lambda: output.table(["WHEN", "ID", "EVENT", "WHAT"], rows))
    note_more(result)


@app.command()
def stats(project: options.Project = None) -> None:
    """Count a project's memories, links, facts and entities."""
    result = memory.call("explore", view="stats", project=project)
    groups = {name: result[name] for name in ("memories", "kinds", "links", "facts")}
    lines = {
        heading: ", ".join(f"{name} {count:,}" for name, count in counts.items())
        for heading, counts in (groups | result["top_entities"]).items()
    }
    summary = {"project": result["project"], **lines, "to review": result["to_review"] or None}
    output.show(result, output.details(summary))


@app.command()
def link(
    source: Annotated[str, Argument(help="A memory's id.")],
    relation: Annotated[str, Argument(help="Such as resolves, supersedes or distinct.")],
    target: Annotated[str, Argument(help="Another memory's id.")],
    end: Annotated[bool, Option("--end", help="End the link instead.")] = False,
    confidence: Annotated[float | None, Option(help="0 to 1.")] = None,
    valid_from: Annotated[str | None, Option(help="When it began to hold.")] = None,
    valid_to: Annotated[str | None, Option(help="When it stopped.")] = None,
    source_revision: Annotated[int | None, Option(help="Fail unless the source is at it.")] = None,
    target_revision: Annotated[int | None, Option(help="Fail unless the target is at it.")] = None,
) -> None:
    """Link two memories."""
    result = memory.call(
        "link",
        source=source,
        relation=relation,
        target=target,
        action="end" if end else "add",
        confidence=confidence,
        valid_from=valid_from,
        valid_to=valid_to,
        source_revision=source_revision,
        target_revision=target_revision,
    )
    verb = {"created": "Linked", "ended": "Ended", "unchanged": "Unchanged"}[result["status"]]
    output.show(result, f"{verb}: {result['source']} {result['relation']} {result['target']}.")


def _require_start(id: str | None, entity: str | None) -> None:
    if not id and not entity:
        hint = "Pass a memory's id, or --entity NAME; `memctl stats` lists the main ones."
        raise MemwellError("usage", "Nothing says where to start.", hint)


def _tree(result: Result) -> str:
    """Each node under the one that it was reached from."""
    lines = [_summary(result["start"])]
    if named := result.get("entities"):
        lines.append(f"names: {', '.join(entity['name'] for entity in named)}")
    lines += [
        f"source of: {fact['subject']} {fact['predicate']} {fact['object']}"
        for fact in result.get("facts", ())
    ]
    order = {_route(node): index for index, node in enumerate(result["nodes"])}

    def place(node: Result) -> list[int]:
        route = _route(node)
        return [order.get(route[: depth + 1], -1) for depth in range(len(route))]

    for node in sorted(result["nodes"], key=place):
        step = node["path"][-1]
        is_outward = step["target"] == node["id"]
        label = step["relation"]
        label += f" (inferred from {step['inferred_from']})" if "inferred_from" in step else ""
        lead = "  " * node["depth"]
        if place(node)[-2:-1] == [-1]:  # its parent is on an earlier page
            lead += f"{step['source' if is_outward else 'target']} "
        lines.append(f"{lead}{f'-{label}->' if is_outward else f'<-{label}-'} {_summary(node)}")
    return "\n".join(lines)


def _route(node: Result) -> tuple[tuple[str, str], ...]:
    return tuple((step["source"], step["target"]) for step in node["path"])


def _summary(node: Result) -> str:
    if hit := node.get("memory"):
        return f"{hit['id']} [{hit['kind']}] {views.summary(hit)}"
    return str(node["id"])
