"""What a memory is, and the small records that travel with it."""

import base64
import hashlib
import os
import re
from typing import Any, Literal

import msgspec

KINDS = (
    "fact",
    "preference",
    "decision",
    "architecture",
    "pattern",
    "snippet",
    "bug",
    "problem",
    "todo",
    "intent",
    "milestone",
    "note",
    "credential",
    "turn",
)
CHUNK = "chunk"  # the kind of imported code, documents and commits
EXCHANGE = "exchange"  # the kind of a request in a conversation, with how it ended
CONVERSATION = ("turn", EXCHANGE)  # the kinds that record a conversation, and are no notes
CAPSULE = "capsule"  # the kind of a summary that patrol has made of old memories
PATROL = "patrol"  # the author of what patrol changes
MEMWELL = "memwell"  # the author of what follows by rule: an expiry, or a clash that is settled
JOINED = "(joined)"  # the author of the first record of a project that is another person's
GLOBAL_ID = "global"  # the id and the name of the project that applies everywhere
CONDENSES = "condenses"  # the relation of a capsule to each of its originals
CAPTURED_FROM = "captured_from"  # the relation of a statement or an exchange to a turn it quotes
MAX_BYTES = 1 << 20  # of a memory's content, and of its metadata
KIND = re.compile(r"[^\W\d_][\w-]{0,39}")
EXPORT_TITLE = "# Memwell export"  # the first line of an export as Markdown
TO_BE_DONE = ("bug", "problem", "todo")
SCRATCH = "scratch"  # passes for a kind, but is never stored as a memory
ROLES = ("user", "assistant")
ID = re.compile(r"[a-z2-7]{13}")

Origin = Literal["user", "agent"]
State = Literal["active", "archived", "superseded", "expired"]


class Fields(msgspec.Struct, omit_defaults=True, kw_only=True):
    """The stored format of all that one revision says. Times are epoch ms.

    A field at its default is left out, so no default may ever change.
    """

    content: Any
    project: str = ""
    key: str | None = None
    title: str | None = None
    kind: str = "note"
    tags: list[str] = []
    importance: int = 3
    confidence: float | None = None
    origin: Origin = "agent"
    sources: list[str] = []
    files: list[str] = []
    metadata: dict[str, Any] = {}
    pinned: bool = False
    observed_at: int | None = None
    valid_from: int | None = None
    valid_to: int | None = None
    expires_at: int | None = None
    may_expire: bool = False  # this bug, todo or intent is meant to end; format 1 does not say
    review_at: int | None = None
    thread: str | None = None
    speaker: str | None = None
    private_to: str | None = None  # a member of a chat
    session: str | None = None
    window: str | None = None
    branch: str | None = None
    folder: str | None = None  # where its writer worked, from the root of the checkout
    from_file: str | None = None  # the rule or note file whose text this is
    is_captured: bool = False  # rules or the extractor picked it out of a longer text
    personal: bool | None = None  # whether a team is kept from it, where that has been chosen
    shared_from: int | None = None  # the number of the revision at which a team's history begins

    @property
    def is_followed(self) -> bool:
        """Tells whether it is the text of a rule or note file, and so comes and goes with it."""
        return self.from_file is not None

    @property
    def is_shareable(self) -> bool:
        """Tells whether the team gets it, if its project is shared."""
        if self.private_to or self.kind in (*CONVERSATION, "credential"):
            return False
        if self.personal is not None:
            return not self.personal
        return not (self.kind in ("preference", CHUNK) or self.is_followed)

    def observed(self, otherwise: int) -> int:
        return otherwise if self.observed_at is None else self.observed_at

    def is_open_to(self, member: str | None) -> bool:
        return self.private_to in (None, member)

    @property
    def named_speaker(self) -> str | None:
        return None if (self.speaker or "").lower() in ROLES else self.speaker


class Revision(msgspec.Struct):
    """One revision of a memory, with the memory's state."""

    seq: int
    memory: str
    number: int
    project: int
    state: State
    superseded_by: str | None
    author: str
    recorded_at: int
    observed_at: int  # as stated, or else when this content was first recorded
    fields: Fields
    has_guessed_expiry: bool = False  # which awaits review, and has no effect
    person: str | None = None  # the teammate who wrote its content, if this user did not
    origin_by: str | None = None  # the teammate who gave it its origin

    @property
    def is_users_word(self) -> bool:
        """Tells whether this user said it. A teammate's `origin` speaks of the teammate."""
        return self.fields.origin == "user" and not (self.person or self.origin_by)

    def state_at(self, now: int) -> State:
        expires_at = None if self.has_guessed_expiry else self.fields.expires_at
        is_expired = self.state == "active" and expires_at is not None and expires_at <= now
        return "expired" if is_expired else self.state


class Project(msgspec.Struct):
    seq: int
    id: str
    name: str
    description: str
    aliases: list[str]
    archived: bool


class Notice(msgspec.Struct, omit_defaults=True):
    """A warning in a reply. It names ids and never quotes a memory, so it can be kept."""

    code: str
    message: str
    ids: list[str] = []


def attributed(origin: Origin, person: str | None) -> str:
    """Names whose word something is: the user's, an agent's, or a teammate's."""
    return f"teammate {person}" if person else origin


def new_id() -> str:
    return _as_id(os.urandom(8))


def derived_id(*source: str) -> str:
    """Gives the same id for the same source, so that importing it again adds nothing."""
    return _as_id(hashlib.blake2b("\0".join(source).encode(), digest_size=8).digest())


def digest(data: bytes) -> bytes:
    return hashlib.blake2b(data, digest_size=12).digest()


def content_digest(content: Any) -> bytes:
    """Tells contents apart, ignoring the order of keys and the space around a text."""
    bare = content.strip() if isinstance(content, str) else content
    return digest(msgspec.json.encode(bare, order="sorted"))


def _as_id(bits: bytes) -> str:
    return base64.b32encode(bits).decode()[:13].lower()
