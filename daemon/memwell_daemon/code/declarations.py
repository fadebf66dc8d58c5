"""Which files may define a name. A pattern is enough for that, and far quicker than parsing."""

import re
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path

from memwell_daemon.code import sources
from memwell_daemon.code.syntax import grammars
from memwell_daemon.code.tree import Version
from memwell_daemon.runtime import child

MOST_IN_PROCESS = 50  # files; more are read by a child

_KEYWORDS = """def class fn func fun function struct enum trait interface type typealias const let
    var val static object protocol record mod actor namespace"""
_DECLARED = re.compile(
    rf"\b(?:{'|'.join(_KEYWORDS.split())})[ *]+(?:\([^)\n]{{0,80}}\) *)?(?=([\w$]+))"
    r"|^[ \t]{0,4}([\w$]+) *[:=]"  # a constant
    # A method with no keyword, as in Java and JavaScript.
    r"|^[ \t]*(?:[\w<>\[\],.?@]+ ){0,8}([\w$]+)(?:<[^(\n]{0,80})?\((?:$|[^;\n]{0,300}\{)".encode(),
    re.M,
)


class Declarations:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._files: Mapping[str, Version] = {}
        self._names: dict[str, str] = {}  # by path, with a space on each side of each
        self._lock = threading.Lock()

    def files_with(self, symbol: str, files: Mapping[str, Version]) -> list[str]:
        needle = f" {symbol.rpartition('.')[2]} "
        with self._lock:
            if files is not self._files:
                self._update(files)
            return [path for path, names in self._names.items() if needle in names]

    def _update(self, files: Mapping[str, Version]) -> None:
        names = {p: known for p, known in self._names.items() if files.get(p) == self._files[p]}
        new = [path for path in files if path not in names and grammars.language_of(path)]
        if len(new) > MOST_IN_PROCESS:
            names.update(child.run(__name__, [str(self._root), new], tuple[str, str]))
        else:
            names.update(_scan(self._root, new))
        self._files, self._names = files, names


def _scan(root: Path, paths: list[str]) -> Iterator[tuple[str, str]]:
    for path in paths:
        source = sources.read(root, path)
        found = _DECLARED.findall(source.text) if source and source.text else []
        yield path, f" {b' '.join({b''.join(groups) for groups in found}).decode()} "


def main(root: str, paths: list[str]) -> None:
    for scanned in _scan(Path(root), paths):
        child.emit(scanned)


if __name__ == "__main__":
    child.serve(main)
