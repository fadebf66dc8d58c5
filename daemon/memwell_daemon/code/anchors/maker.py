"""From what a memory names to its anchors."""

import time

import msgspec

from memwell_daemon.code.anchors.table import Anchor
from memwell_daemon.code.sources import Source
from memwell_daemon.code.worktrees import Worktree
from memwell_daemon.text.references import Named, Reference
from memwell_daemon.text.times import now_ms

MAX_PARTS = 200
MAX_NAMESAKES = 6  # a name that more files may define is too common to mean one of them


class Maker:
    """Reads the named files at once, so that an edit just after the write is not missed."""

    def __init__(self, worktree: Worktree, named: Named) -> None:
        self._worktree, self._named = worktree, named
        self._started, self._made_at = time.monotonic(), now_ms()
        self._read: dict[str, tuple[Source, list[str]]] = {}  # with the symbols named in each
        self._unfound = [reference for reference in named.files if not self._add(reference)]

    def provisional(self) -> list[Anchor]:
        return [self._bare(source) for source, _ in self._read.values()]

    def is_quick(self) -> bool:
        """Tells whether `anchors` has nothing to parse, and nothing to look for."""
        cached = self._worktree.sources.cached
        is_parsed = all(cached(source.path, source.digest) for source, _ in self._read.values())
        return is_parsed and not self._unfound and not self._undefined()

    def anchors(self) -> list[Anchor]:
        for path, symbol in self._unfound:  # named from a subfolder, or by its name alone
            files = self._worktree.files(self._started, can_wait=True)
            if len(found := [file for file in files if file.endswith(f"/{path}")]) == 1:
                self._add(Reference(found[0], symbol))
        anchors = [anchor for read in self._read.values() for anchor in self._in_file(*read)]
        return anchors + [a for symbol in self._undefined() for a in self._anywhere(symbol)]

    def _add(self, reference: Reference) -> bool:
        if not (source := self._worktree.sources.read(reference.path)):
            return False
        _, symbols = self._read.setdefault(source.path, (source, []))
        symbols += [reference.symbol] if reference.symbol else []
        return True

    def _undefined(self) -> list[str]:
        """The symbols that none of the named files defines."""
        return [
            symbol
            for symbol in self._named.symbols
            if not any(self._matches(source, symbol) for source, _ in self._read.values())
        ]

    def _in_file(self, source: Source, stated: list[str]) -> list[Anchor]:
        """A memory that names some of a file's symbols is about those alone."""
        words = [*stated, *self._named.symbols, *self._named.hints]
        names = {name: None for word in words for name in self._matches(source, word)}
        # "`Cart.total` of the `Cart` class" does not depend on Cart's other methods.
        narrowest = [n for n in names if not any(other.startswith(f"{n}.") for other in names)]
        return [self._anchor(source, name) for name in narrowest] or [self._anchor(source, None)]

    def _anywhere(self, symbol: str) -> list[Anchor]:
        worktree = self._worktree
        files = worktree.files(self._started, can_wait=True)
        paths = worktree.declarations.files_with(symbol, files)
        if len(paths) > MAX_NAMESAKES:
            return []
        sources = filter(None, map(worktree.sources.read, paths))
        found = [(source, name) for source in sources for name in self._matches(source, symbol)]
        return [self._anchor(*found[0])] if len(found) == 1 else []

    def _matches(self, source: Source, word: str) -> list[str]:
        symbols = self._worktree.sources.summary(source).outline.symbols
        module = source.path.rpartition("/")[2].partition(".")[0]
        word = f".{word}".rpartition(f".{module}.")[2].lstrip(".")  # `shop.cart.total`
        return [word] if word in symbols else [n for n in symbols if n.endswith(f".{word}")]

    def _bare(self, source: Source) -> Anchor:
        root = str(self._worktree.root)
        return Anchor(source.path, None, source.digest, source.size, self._made_at, root=root)

    def _anchor(self, source: Source, symbol: str | None) -> Anchor:
        (whole, symbols), sketch = self._worktree.sources.summary(source)
        anchor = msgspec.structs.replace(self._bare(source), symbol=symbol, sketch=sketch)
        if symbol:
            anchor.fingerprint = symbols[symbol]
            anchor.is_unique = list(symbols.values()).count(symbols[symbol]) == 1
        else:
            anchor.fingerprint = whole
            anchor.parts = symbols if len(symbols) <= MAX_PARTS else {}
        return anchor
