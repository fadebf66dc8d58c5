"""`review`, `feedback`, `merge` and `unmerge`: keeping memories true and few."""

from typing import Annotated

import typer
from typer import Argument, Option

from memwell.client import Result
from memwell_cli import memory, options, output
from memwell_cli.options import Limit, Offset, note_more

SIGNALS = "verified, incorrect, stale, contradicted, helpful or not_helpful."

app = typer.Typer()


@app.command()
def review(limit: Limit = None, offset: Offset = None, project: options.Project = None) -> None:
    """List what is doubted, overdue, stale or in conflict."""
    result = memory.call("explore", view="review", limit=limit, offset=offset, project=project)
    output.show(result, lambda: _listed(result))
    note_more(result)


@app.command()
def feedback(
    id: Annotated[str, Argument(help="The memory's id.")],
    signal: Annotated[str, Argument(help=SIGNALS)],
    note: Annotated[str | None, Option(help="Your reasons.")] = None,
    query: Annotated[str | None, Option(help="For helpful and not_helpful.")] = None,
    revision: Annotated[int | None, Option(help="Default: the current one.")] = None,
) -> None:
    """Say whether a memory is true. No agent can overrule you."""
    remarks = {"note": note, "query": query, "revision": revision}
    result = memory.call("feedback", id=id, signal=signal, **remarks)
    output.show(
        result, f"Marked {result['id']} (revision {result['revision']}) {result['signal']}."
    )


@app.command()
def merge(
    canonical: Annotated[str, Argument(help="The id of the memory that stays.")],
    duplicates: Annotated[list[str], Argument(help="The ids of its duplicates.")],
) -> None:
    """Merge duplicates into one memory, which gets their links."""
    result = memory.call("revise", id=canonical, merge=duplicates)
    merged = ", ".join(result.get("merged", ()))
    output.show(result, f"Merged {merged} into {result['id']}." if merged else "Already merged.")


@app.command()
def unmerge(
    ids: Annotated[list[str], Argument(help="Duplicates, or the memory that they went into.")],
) -> None:
    """Undo a merge."""
    result = memory.call("unmerge", ids=ids)
    output.show(result, f"Unmerged {', '.join(result['ids'])}.")


def _listed(result: Result) -> str:
    if not result["items"]:
        return f"Nothing to review in {result['project']}."
    rows = (
        [
            item["id"],
            ", ".join(item["reasons"]),
            "\n".join(map(output.one_line, (item["memory"]["text"], item["detail"]))),
        ]
        for item in result["items"]
    )
    return output.table(["ID", "WHY", "MEMORY"], rows)
