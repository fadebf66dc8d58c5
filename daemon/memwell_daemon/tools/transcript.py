"""`transcript`: a piece of an agent's transcript, from a hook on another machine."""

import base64
from functools import partial
from typing import Annotated

import anyio
import msgspec

from memwell.errors import invalid
from memwell_daemon.capture import hooks
from memwell_daemon.capture.hooks import ClientName, ExternalId, Moment
from memwell_daemon.core.arguments import about
from memwell_daemon.projects import projects
from memwell_daemon.store.database import Db
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.operation import Operation

MAX_PIECE_CHARACTERS = 1 << 20


class Piece(msgspec.Struct, kw_only=True):
    client: ClientName
    session: ExternalId
    offset: Annotated[int, msgspec.Meta(ge=0, le=2**53)] = 0
    data: (
        Annotated[str, about("Base 64. Without it, only asks", max_length=MAX_PIECE_CHARACTERS)]
        | None
    ) = None
    changed_at: Annotated[Moment, about("The file's time, with the last piece")] | None = None


class Received(msgspec.Struct):
    wanted: bool  # not if capture is off for the session
    size: int = 0
    digest: str = ""
    stored: bool = False  # its turns are stored, so the sender has no more to do


async def transcript(call: Call, piece: Piece) -> Received:
    """Takes a piece of a remote transcript. One that comes twice is ignored, without a receipt."""
    follower = call.services.capture.follower

    def find(db: Db) -> hooks.Hooked | None:
        session = hooks.session_of(db, call.caller, piece.client, piece.session)
        if not session or not call.caller.machine:
            return None
        call.target(db, projects.by_seq(db, session.project).name)
        return hooks.of(db, session.id)

    row = await call.write(find)
    call.attendance.leave()  # the sender is no agent, and takes no news
    if not (row and (path := follower.uploads.among_them(row.path))):
        return Received(wanted=False)
    stored = False
    if piece.data is not None:
        add = partial(follower.uploads.add, path, piece.offset, _decoded(piece.data))
        if await anyio.to_thread.run_sync(add, piece.changed_at) and piece.changed_at is not None:
            follower.callers[row.session] = call.caller
            await call.write(partial(hooks.request_reading, session=row.session))
            follower.notify()
            stored = await anyio.to_thread.run_sync(follower.wait_for_session, row.session)
    return Received(True, *follower.uploads.held(path), stored)


def _decoded(data: str) -> bytes:
    try:
        return base64.b64decode(data, validate=True)
    except ValueError:
        raise invalid("data", "is not base 64", "Encode the file's bytes so.") from None


TRANSCRIPT = Operation(
    name="transcript",
    description="Take in a piece of the transcript of a session that a remote hook has reported.",
    arguments=Piece,
    handler=transcript,
    render=lambda received: f"{received.size} bytes are held.",
    access="write",
    tool_set="local",
)
