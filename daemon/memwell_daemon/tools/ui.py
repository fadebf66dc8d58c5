"""`ui`: a link that lets a browser into the viewer."""

from typing import Annotated
from urllib.parse import urlencode

import msgspec

from memwell_daemon.auth.admission import LINK_MS
from memwell_daemon.core.arguments import about
from memwell_daemon.text.times import iso, now_ms
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.operation import Operation


class Invite(msgspec.Struct, kw_only=True):
    project: Annotated[str, about("The one to show first. Default: all")] | None = None


class Invited(msgspec.Struct):
    url: str
    expires_at: str


async def invite(call: Call, asked: Invite) -> Invited:
    query = ""
    if asked.project:
        scope = await call.read(lambda db: call.scope(db, asked.project))
        query = f"?{urlencode({'project': scope.name})}" if scope.own else ""
    web, now = call.services.web, now_ms()
    # In the fragment, the code stays out of the logs of any proxy.
    url = f"{web.viewer_url()}/ui/#/enter/{web.admission.invite(now)}{query}"
    return Invited(url, iso(now + LINK_MS))


UI = Operation(
    name="ui",
    description="Make a link that opens the viewer, once.",
    arguments=Invite,
    handler=invite,
    render=lambda invited: invited.url,
    access="owner",
    tool_set="local",
    is_idempotent=False,
)
