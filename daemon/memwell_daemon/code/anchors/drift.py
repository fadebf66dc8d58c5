"""Comparing anchors with the files of one worktree, as they are now. Nothing is stored."""

import posixpath
import re
import time
from typing import NamedTuple

import msgspec

from memwell_daemon.code.anchors.table import Anchor, Versions
from memwell_daemon.code.sources import Sources, line_hashes
from memwell_daemon.code.syntax.fingerprints import Outline
from memwell_daemon.code.syntax.grammars import language_of
from memwell_daemon.code.worktrees import Worktree
from memwell_daemon.core.records import CHUNK, Fields
from memwell_daemon.text.references import Reference

PATIENCE_S = 2.0  # that one call spends waiting to learn where missing code went
LIKENESS = 0.6  # the share of its lines that a file keeps, to be the same under another name
MAX_COMPARED = 5000
MAX_NAMESAKES = 20
NAMED_PARTS = 3
OWN_FILE = "file:"  # begins the key of a chunk that comes from the project's own folder
_LEFT_OUT = re.compile(r"\[redacted:[^\[\]]*\]")


class Finding(NamedTuple):
    was: Reference
    now: Reference | None  # None if it is gone
    change: str | None


class Drift(msgspec.Struct):
    findings: list[Finding]

    @property
    def stale(self) -> list[str]:
        """Lists what has changed, which is nothing if the memory still stands."""
        return [f"{_written(now or was)} {change}" for was, now, change in self.findings if change]

    @property
    def moved(self) -> list[str]:
        moves = [(was, now) for was, now, _ in self.findings if now and now != was]
        return [f"{_written(was)} is now {_written(now)}" for was, now in moves]


class Judge:
    def __init__(self, worktree: Worktree, patience_s: float = PATIENCE_S) -> None:
        self._worktree = worktree
        self._started = time.monotonic()
        self._deadline = self._started + patience_s

    def drift(self, versions: Versions) -> Drift:
        """Compares the code with the anchors. A match with any one version means no drift."""
        latest = None
        for version in sorted(versions, reverse=True):
            drift = Drift([self._find(anchor) for anchor in versions[version]])
            if not drift.stale:
                return drift
            latest = latest or drift
        return latest or Drift([])

    def _find(self, anchor: Anchor) -> Finding:
        was, leads = Reference(anchor.path, anchor.symbol), self._worktree.leads
        key = (was, anchor.digest)
        if finding := self._in_file(anchor, anchor.path):
            leads.forget(key)
            return finding
        for _ in range(2):  # it may have moved again since it was last found
            patience_s = self._deadline - time.monotonic()
            if not (path := leads.get(key, lambda: self._lead(anchor), patience_s)):
                break
            if finding := self._in_file(anchor, path):
                return finding
            leads.forget(key)
        return Finding(was, None, "is gone")

    def _in_file(self, anchor: Anchor, path: str) -> Finding | None:
        sources, was = self._worktree.sources, Reference(anchor.path, anchor.symbol)
        if sources.digest(path) == anchor.digest:
            return Finding(was, Reference(path, anchor.symbol), None)
        if not (summary := sources.summary_at(path)):
            return None
        if not anchor.symbol:
            return Finding(was, Reference(path), _file_change(anchor, summary.outline))
        symbols = summary.outline.symbols
        if not (name := anchor.symbol if anchor.symbol in symbols else _renamed(anchor, symbols)):
            return None
        is_same = symbols[name] == anchor.fingerprint
        return Finding(was, Reference(path, name), None if is_same else "changed")

    def _lead(self, anchor: Anchor) -> str | None:
        """The file that now holds what the anchor is to. It needs neither git nor the watcher."""
        worktree = self._worktree
        path = None if worktree.sources.digest(anchor.path) else self._renamed_file(anchor)
        if not anchor.symbol or (path and self._in_file(anchor, path)):
            return path
        namesakes = worktree.declarations.files_with(anchor.symbol, worktree.files(self._started))
        for path in namesakes[:MAX_NAMESAKES]:
            if (finding := self._in_file(anchor, path)) and not finding.change:
                return path
        return None

    def _renamed_file(self, anchor: Anchor) -> str | None:
        name, sort = posixpath.basename(anchor.path), _sort(anchor.path)
        # A rename touches the file, unless it was the folder that was renamed.
        candidates = [
            (not path.endswith(f"/{name}"), abs(size - anchor.size), path)
            for path, (changed_ns, size) in self._worktree.files(self._started).items()
            if anchor.size / 3 <= size <= anchor.size * 3
            and (changed_ns // 10**6 > anchor.made_at - 2000 or path.endswith(f"/{name}"))
            and _sort(path) == sort
        ]
        best, best_share = None, LIKENESS
        for *_, path in sorted(candidates)[:MAX_COMPARED]:
            if not (source := self._worktree.sources.read(path)) or not source.size:
                continue
            if source.digest == anchor.digest:
                return path
            kept = line_hashes(source.text or b"").intersection(anchor.sketch)
            if (share := len(kept) / max(len(anchor.sketch), 1)) > best_share:
                best, best_share = path, share
        return best


def is_chunk_of_own_file(fields: Fields) -> bool:
    return fields.kind == CHUNK and (fields.key or "").startswith(OWN_FILE) and bool(fields.files)


def of_chunk(sources: Sources, fields: Fields) -> Drift:
    file = Reference(fields.files[0])
    if not (source := sources.read(file.path)):
        return Drift([Finding(file, None, "is gone")])
    pieces = _LEFT_OUT.split(str(fields.content))
    text = source.text or b""
    is_there = b"<private" in text or all(piece.encode() in text for piece in pieces)
    return Drift([Finding(file, file, None if is_there else "changed since it was imported")])


def _file_change(anchor: Anchor, outline: Outline) -> str | None:
    if outline.whole == anchor.fingerprint:
        return None
    before, now = anchor.parts, outline.symbols if anchor.parts else {}
    differing = [name for name in before | now if before.get(name) != now.get(name)]
    narrowest = [n for n in differing if not any(m.startswith(f"{n}.") for m in differing[:50])]
    more = ", …" if len(narrowest) > NAMED_PARTS else ""
    return f"changed ({', '.join(narrowest[:NAMED_PARTS])}{more})" if narrowest else "changed"


def _renamed(anchor: Anchor, symbols: dict[str, str]) -> str | None:
    """Small functions are often alike, so a twin that was there all along must not pass for it."""
    alike = [name for name, fingerprint in symbols.items() if fingerprint == anchor.fingerprint]
    return alike[0] if anchor.is_unique and len(alike) == 1 else None


def _sort(path: str) -> str:
    """A file may go from JavaScript to TypeScript, but code does not become prose."""
    return "code" if language_of(path) else posixpath.splitext(path)[1]


def _written(reference: Reference) -> str:
    return "::".join(filter(None, reference))
