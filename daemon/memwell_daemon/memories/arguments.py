"""What a caller can say about a memory. `remember`, `revise` and imported rows share these."""

from typing import Annotated, Any, Literal

import msgspec

from memwell_daemon.core.arguments import about
from memwell_daemon.core.records import KINDS, Origin

MAX_TAGS = 64

Name = Annotated[str, msgspec.Meta(max_length=256)]
Reference = Annotated[str, msgspec.Meta(max_length=2048)]
ProjectName = Annotated[
    str, about("A name or an absolute path; 'global' applies everywhere. Default: this folder's")
]


class FieldArguments(msgspec.Struct, kw_only=True):
    """None leaves a field as it was; an empty value clears it."""

    content: Annotated[Any, about("One self-contained statement, with its reason")] = None
    content_type: Literal["text", "json"] | None = None
    title: Name | None = None
    kind: (
        Annotated[
            str,
            about(f"{', '.join(KINDS[:-2])}, scratch, or your own. Default: inferred"),
        ]
        | None
    ) = None
    tags: Annotated[list[Name], msgspec.Meta(max_length=MAX_TAGS)] | None = None
    importance: Annotated[int, about("1 to 5", ge=1, le=5)] | None = None
    confidence: Annotated[float, about("0 to 1", ge=0, le=1)] | None = None
    origin: Annotated[Origin, about("user if the user said so. Default: agent")] | None = None
    author: Name | None = None
    sources: Annotated[list[Reference], about("URLs, commits", max_length=64)] | None = None
    files: Annotated[list[Reference], about("path or path::symbol", max_length=64)] | None = None
    metadata: Annotated[dict[str, Any], about("A JSON object")] | None = None
    pinned: Annotated[bool, about("Always in the brief")] | None = None
    observed_at: (
        Annotated[str, about("When it was learnt. Times are ISO 8601, or like +30d")] | None
    ) = None
    valid_from: Annotated[str, about("When it became true")] | None = None
    valid_to: str | None = None
    expires_at: Annotated[str, about("When it leaves search, or 'never'")] | None = None
    review_at: Annotated[str, about("When to check it again")] | None = None
    thread: (
        Annotated[str, about("A conversation. This or speaker makes it a turn", max_length=256)]
        | None
    ) = None
    speaker: Name | None = None
    private_to: Annotated[Name, about("The one chat member who may be told")] | None = None
    personal: Annotated[bool, about("true keeps it from the team; false shares it")] | None = None
    expected_revision: (
        Annotated[
            int, about("Fail unless this is the current revision; 0: create only", ge=0, le=2**31)
        ]
        | None
    ) = None

    @property
    def is_credential(self) -> bool:
        return (self.kind or "").strip().lower() == "credential"


class Remember(FieldArguments, kw_only=True):
    content: Annotated[Any, about("One self-contained statement, with its reason")]
    project: ProjectName | None = None
    key: (
        Annotated[
            str,
            about(
                "A stable name for a fact that may change; using it again revises", max_length=256
            ),
        ]
        | None
    ) = None
    session: Name | None = None
    window: Annotated[Name, about("An editor window. Default: yours")] | None = None
    supersedes: Annotated[list[Name], about("Ids that this replaces", max_length=64)] | None = None


class Revise(FieldArguments, kw_only=True):
    id: Name
    merge: Annotated[list[Name], about("Ids of duplicates to fold in", max_length=64)] | None = None
    done: Annotated[bool, about("Marks a bug or todo done")] | None = None
