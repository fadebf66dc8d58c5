"""`edit`: revising a memory in the user's editor, or by options."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from memwell.client import Result
from memwell.errors import MemwellError
from memwell_cli import inputs, memory, options, output, views

app = typer.Typer()


@app.command()
def edit(
    id: Annotated[str | None, Argument(help="The memory's id.")] = None,
    key: options.Key = None,
    project: options.Project = None,
    source: Annotated[
        str | None, Option("--from", metavar="FILE", help="Take the text from a file; - is stdin.")
    ] = None,
    kind: options.Kind = None,
    title: options.Title = None,
    tags: options.Tags = None,
    importance: options.Importance = None,
    pinned: options.Pinned = None,
    expires_at: options.Expires = None,
    personal: options.Personal = None,
) -> None:
    """Revise a memory in $VISUAL or $EDITOR. With options, change only those fields."""
    before = memory.call("get", ids=id and [id], key=key, project=project)["memories"][0]
    _check_editable(before)
    changes = memory.given(
        {
            "kind": kind,
            "title": title,
            "tags": options.split(tags),
            "importance": importance,
            "pinned": pinned,
            "expires_at": expires_at,
            "personal": personal,
        }
    )
    if source:
        changes |= _new_content(before, inputs.text(source))
    result = _revise(before, changes) if changes else _revise_in_editor(before)
    is_same = result["status"] == "duplicate"
    output.show(result, "Nothing changed." if is_same else views.written(result))


def _check_editable(before: Result) -> None:
    """Before the user has typed anything."""
    if before["state"] == "archived":
        hint = f"Restore it first: `memctl forget --restore {before['id']}`."
        raise MemwellError("conflict", f"{before['id']} is archived.", hint)
    if before["state"] == "superseded":
        message = f"{before['id']} was superseded by {before['superseded_by']}."
        raise MemwellError("conflict", message, "Edit that one instead.")


def _revise(before: Result, changes: dict[str, Any]) -> Result:
    return memory.call("revise", id=before["id"], expected_revision=before["revision"], **changes)


def _new_content(before: Result, text: str) -> dict[str, Any]:
    """Line ends that only the editor added are not part of the change."""
    old = before["content"]
    if isinstance(old, str):
        text = text if "\r\n" in old else text.replace("\r\n", "\n")
        text = text if old.endswith("\n") else text.rstrip("\r\n")
    origin = before["origin"] if text == old else "user"
    return {"content": text, "content_type": before["content_type"], "origin": origin}


def _revise_in_editor(before: Result) -> Result:
    editor = _editor()
    folder = Path(tempfile.mkdtemp(prefix="memctl-edit-"))
    draft = folder / f"{before['id']}.{'json' if before['content_type'] == 'json' else 'md'}"
    original = (views.content(before["content"]).removesuffix("\n") + "\n").encode()
    draft.write_bytes(original)

    def is_edited() -> bool:
        return draft.exists() and draft.read_bytes() != original

    try:
        _run(editor, draft)
        if is_edited():
            result = _revise(before, _new_content(before, inputs.text(str(draft))))
        else:
            result = {name: before[name] for name in ("id", "revision", "project", "kind")}
            result |= {"status": "duplicate", "warnings": []}
    except MemwellError as error:
        if is_edited():
            raise _with_way_back(error, before["id"], draft) from None
        shutil.rmtree(folder)
        raise
    except KeyboardInterrupt:
        output.note(f"Your text is in {draft}.")
        raise
    shutil.rmtree(folder)
    return result


def _with_way_back(error: MemwellError, id: str, draft: Path) -> MemwellError:
    message, hint = error.message, error.hint
    if error.field == "expected_revision":
        message, hint = f"{id} changed while you were editing.", f"See `memctl show {id}`."
    command = f"memctl edit {id} --from {shlex.quote(str(draft))}"
    hint += f" Your text is kept; to store it, run `{command}`."
    return MemwellError(error.code, message, hint, error.field)


def _editor() -> str:
    if chosen := os.environ.get("VISUAL") or os.environ.get("EDITOR"):
        return chosen
    found = next(filter(shutil.which, ("editor", "nano", "vi")), None)
    if not found or not output.is_terminal(sys.stdin):
        hint = "Set EDITOR, or pass the new text with --from FILE."
        raise MemwellError("no_editor", "There is no editor to open.", hint)
    return found


def _run(editor: str, draft: Path) -> None:
    """The setting may hold options, as in `code --wait`. Ctrl-C belongs to the editor."""
    handler = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        status = subprocess.call(["/bin/sh", "-c", f'{editor} "$1"', "memctl", draft])
    finally:
        signal.signal(signal.SIGINT, handler)
    if status:
        message = f"The editor ({editor}) ended with status {status}."
        raise MemwellError("editor_failed", message, "Nothing was changed.")
