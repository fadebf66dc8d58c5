"""`backup` and `export`: writing the store to a file."""

from pathlib import Path
from typing import Annotated

import anyio
import msgspec

from memwell.errors import MemwellError, invalid
from memwell_daemon.backup import backups, export
from memwell_daemon.backup.backups import BackupFile
from memwell_daemon.backup.export import Format, Written
from memwell_daemon.core.arguments import about
from memwell_daemon.core.records import Notice
from memwell_daemon.projects import projects
from memwell_daemon.runtime import child
from memwell_daemon.store import snapshots
from memwell_daemon.tools import paths
from memwell_daemon.tools.call import Call, following
from memwell_daemon.tools.operation import Operation, counted, with_warnings

MOST_NAMED = 10
_SUFFIXES = {"jsonl": ".jsonl", "markdown": ".md"}


class Backup(msgspec.Struct, kw_only=True):
    path: Annotated[str, about("A file in the home's backups folder. Default: dated")] | None = None


class Export(msgspec.Struct, kw_only=True):
    path: Annotated[str, about("A file in the home's exports folder. Default: dated")] | None = None
    project: Annotated[str, about("Default: all")] | None = None
    format: Annotated[Format, about("Default: jsonl, or markdown for a .md file")] | None = None
    shareable: Annotated[bool, about("Only what a team would get, for another person")] = False


class Exported(msgspec.Struct):
    path: str
    format: Format
    project: str | None
    memories: int
    records: int
    bytes: int
    warnings: list[Notice] = []


async def backup(call: Call, asked: Backup) -> BackupFile:
    home = call.services.home
    dated = snapshots.stamped(backups.folder(home), "backup")
    target = paths.to_write(call, asked.path or str(dated), paths.BACKUPS)

    def take() -> BackupFile:
        if target.is_file() and target.stat().st_size and not snapshots.is_memwells(target):
            message = f"{target} exists, and is not a backup."
            raise MemwellError("conflict", message, "Choose another name, or move it away.", "path")
        if Path(f"{target}-wal").exists():
            message = f"{target} is a database that is in use."
            raise MemwellError("conflict", message, "Choose another name.", "path")
        return backups.take(home, target)

    return await anyio.to_thread.run_sync(take)


async def write_export(call: Call, asked: Export) -> Exported:
    home = call.services.home
    is_markdown = (asked.path or "").lower().endswith((".md", ".markdown"))
    format = asked.format or ("markdown" if is_markdown else "jsonl")
    dated = snapshots.stamped(home.folder / paths.EXPORTS, "export", _SUFFIXES[format])
    target = paths.to_write(call, asked.path or str(dated), paths.EXPORTS)
    is_all = asked.project in (None, "", "*")
    scope = None if is_all else await call.read(lambda db: call.scope(db, asked.project))
    if asked.shareable and format != "jsonl":
        raise invalid("format", "must be jsonl for a shareable export", "Name a .jsonl file.")
    if asked.shareable and scope and projects.GLOBAL in scope.own:
        raise invalid("project", "is global, which stays with its owner", "Name another.")
    written = Written()
    try:
        with snapshots.replacing(target) as aside:
            files = str(home.database), str(target), str(aside)
            request = export.Request(*files, format, scope.own if scope else None, asked.shareable)
            async with following(child.run(export.__name__, [request], Written)) as reports:
                async for written in reports:
                    await call.progress(written.share, f"{written.bytes >> 20} MB")
    except OSError as error:
        raise export.unwritable(str(target), error) from None
    counts = written.memories, written.records, written.bytes
    warnings = [] if asked.format or is_markdown else _misnamed(target)
    warnings += _with_history(written.reworded)
    return Exported(str(target), format, scope.name if scope else None, *counts, warnings)


def _with_history(reworded: list[str]) -> list[Notice]:
    """Warns that a file for another person holds what these notes no longer say."""
    if not (named := reworded[:MOST_NAMED]):
        return []
    message = (
        f"The file holds the earlier wordings of {counted(len(reworded), 'note', 'notes')}: "
        f"{', '.join(named)}{' and more' * (named != reworded)}. Unless a team has a note already, "
        "`memctl edit ID --shared` keeps its history out of the next export."
    )
    return [Notice("earlier_wordings", message, named)]


def _misnamed(target: Path) -> list[Notice]:
    """Warns that a file holds JSON Lines, where its name promises something else."""
    if target.suffix.lower() in ("", ".jsonl", ".ndjson") or target.suffix[1:].isdigit():
        return []
    message = (
        f"{target.name} holds JSON Lines, despite its name. "
        "An export is JSON Lines (.jsonl) or Markdown (.md)."
    )
    return [Notice("export_format", message)]


def _render(file: BackupFile | Exported) -> str:
    said = f"wrote {counted(file.memories or 0, 'memory', 'memories')} to {file.path}"
    return with_warnings(said, file.warnings) if isinstance(file, Exported) else said


BACKUP = Operation(
    name="backup",
    description="Copy the whole database, while agents go on writing.",
    arguments=Backup,
    handler=backup,
    render=_render,
    access="owner",
    tool_set="admin",
    is_idempotent=False,
)
EXPORT = Operation(
    name="export",
    description="Write all history as JSON Lines, which `import` merges, or readable Markdown.",
    arguments=Export,
    handler=write_export,
    limited_by=lambda asked: ("project",),
    render=_render,
    access="owner",
    tool_set="admin",
    is_idempotent=False,
)
