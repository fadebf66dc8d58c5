"""What holds now, as Markdown for people to read. It is not meant to be imported."""

import json
import re
from collections.abc import Iterator

from memwell_daemon.core.records import CHUNK, EXPORT_TITLE, Project, Revision
from memwell_daemon.graph import facts, links
from memwell_daemon.projects import projects
from memwell_daemon.sessions import checkpoints, instructions
from memwell_daemon.store import revisions
from memwell_daemon.store.database import Db
from memwell_daemon.text.times import from_ms, now_ms

_MARKUP = re.compile(r"[\\`*_\[\]<>#&|~]")
_PLAIN = re.compile(r"[^\W\d][^\n<\[\\]*")
_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f]")


def pages(db: Db, chosen: list[int] | None) -> Iterator[tuple[str, bool]]:
    """Yields the text in pieces, each with whether it is a memory."""
    now = now_ms()
    yield f"{EXPORT_TITLE}\n\nActive memories on {_day(now)}, without imported code.\n", False
    for project in sorted(projects.select(db), key=lambda project: project.name.casefold()):
        if chosen is None or project.seq in chosen:
            for text, is_memory in _of_project(db, project, now):
                yield _CONTROL.sub("\ufffd", text.replace("\r\n", "\n")), is_memory


def _of_project(db: Db, project: Project, now: int) -> Iterator[tuple[str, bool]]:
    yield f"\n## {_inline(project.name)}\n", False
    if project.description:
        yield f"\n{_inline(project.description)}\n", False
    yield (
        _list("Standing instructions", [i.text for i in instructions.of(db, [project.seq])]),
        False,
    )
    yield _list("Latest checkpoint", _checkpoint(db, project)), False
    held = facts.find(db, facts.Wanted([project.seq], now), -1)
    said = [f"{fact.subject} {fact.predicate.replace('_', ' ')} {fact.object}" for fact in held]
    yield _list("Dated facts", said), False
    query = """SELECT seq FROM revisions WHERE project = ? AND replaced_at IS NULL
        AND state = 'active' AND coalesce(expires_at > ?, 1) AND kind != ?
        ORDER BY kind = 'turn', kind, thread, observed_at, position"""
    section = None
    for (seq,) in db.execute(query, (project.seq, now, CHUNK)):
        [revision] = revisions.by_seq(db, [seq])
        fields = revision.fields
        heading = f"Conversation {fields.thread or ''}" if fields.kind == "turn" else fields.kind
        if heading != section:
            yield f"\n### {_inline(section := heading)}\n", False
        yield _memory(db, revision), True


def _memory(db: Db, revision: Revision) -> str:
    fields = revision.fields
    linked = links.select(db, "source = ? AND ended_at IS NULL", revision.memory)
    details = [
        _day(revision.observed_at),
        f"text of {fields.from_file}" if fields.is_followed else fields.speaker or revision.author,
        revision.person and f"by teammate {revision.person}",
        "pinned" if fields.pinned else "",
        fields.private_to and f"private to {fields.private_to}",
        fields.key and f"key {fields.key}",
        *fields.tags,
        *fields.files,
        *fields.sources,
        *(f"{link.relation} {link.target}" for link in linked),
    ]
    heading = f"#### {_inline(fields.title)} ({revision.memory})" if fields.title else ""
    about = " · ".join(_inline(detail) for detail in details if detail)
    return f"\n{heading or f'#### {revision.memory}'}\n\n{_block(fields.content)}\n\n*{about}*\n"


def _block(content: object) -> str:
    """Fenced, unless it is a line that can neither open a block nor fetch or run anything."""
    if isinstance(content, str) and _PLAIN.fullmatch(content.strip()) and "\r" not in content:
        return content.strip()
    is_text = isinstance(content, str)
    text = str(content) if is_text else json.dumps(content, ensure_ascii=False, indent=2)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{'' if is_text else 'json'}\n{text}\n{fence}"


def _checkpoint(db: Db, project: Project) -> list[str]:
    if not (checkpoint := checkpoints.latest(db, [project.seq])):
        return []
    said = (
        (name, getattr(checkpoint.progress, name)) for name in checkpoint.progress.__struct_fields__
    )
    return [
        f"{name.replace('_', ' ')}: {value if isinstance(value, str) else '; '.join(value)}"
        for name, value in said
        if value
    ]


def _list(heading: str, items: list[str]) -> str:
    return f"\n### {heading}\n\n" + "".join(f"- {_inline(i)}\n" for i in items) if items else ""


def _inline(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def _day(ms: int) -> str:
    return from_ms(ms).date().isoformat()
