"""The linters: which to run for the saved files, and how to read what they print."""

import os
import re
import shlex
import shutil
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from memwell_daemon.core.records import digest

MAX_FILES_A_RUN = 500
FILES = "{files}"

_TYPED = (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs")
_PLACE = r"(?P<path>[^\s:][^:\n]*):(?P<line>\d+)(?::\d+)?"
_PLAIN = re.compile(rf"^{_PLACE}:? +(?!note:|warning:)(?P<message>.+)", re.M)
_CARGO = re.compile(rf"^{_PLACE}: (?P<message>error\b.+)", re.M)
_TSC = re.compile(r"^(?P<path>\S.*?)\((?P<line>\d+),\d+\): error (?P<message>.+(?:\n .+)*)", re.M)
_SVELTE = re.compile(r'^\d+ ERROR "(?P<path>[^"\n]+)" (?P<line>\d+):\d+ "(?P<message>.*)"$', re.M)
_REFERENCES = re.compile(r'"path"\s*:\s*"([^"]+)"')
_HAS_NO_FILES = re.compile(r'"files"\s*:\s*\[\s*\]')


class Error(NamedTuple):
    path: str  # as the linter wrote it
    line: int
    message: str


class Job(NamedTuple):
    linter: str
    folder: Path  # where it runs
    command: list[str]
    read: Callable[[str], list[Error]]
    unit: str = ""  # what it checks, where a project has several
    covers: Collection[str] | None = None  # None: every file of its unit
    obstacle: str | None = None  # why it cannot run


class Planner(NamedTuple):
    root: Path
    cache: Path
    search_path: str

    def jobs(self, saved: Collection[str], command: str | None) -> Iterator[Job]:
        """Yields the runs that the saved files call for: of `command`, or of built-in linters."""
        if command:
            yield from self._configured(shlex.split(command), sorted(saved))
            return
        yield from self._ruff(sorted(path for path in saved if path.endswith((".py", ".pyi"))))
        for folder in self._nearest(saved, (*_TYPED, ".svelte", "tsconfig.json"), "package.json"):
            yield from self._svelte_check(folder)
        for folder in self._nearest(saved, (*_TYPED, "tsconfig.json"), "tsconfig.json"):
            yield from self._tsc(folder)
        for folder in self._nearest(
            saved, (".rs", "Cargo.toml", "Cargo.lock"), "Cargo.lock", "Cargo.toml"
        ):
            yield from self._cargo(folder)

    def _configured(self, words: list[str], saved: list[str]) -> Iterator[Job]:
        program = self._program(words[0], self.root)
        job = Job(Path(program).name, self.root, [program, *words[1:]], _reader(_PLAIN))
        yield from self._for_files(job, saved) if FILES in words else [job]

    def _ruff(self, saved: list[str]) -> Iterator[Job]:
        if saved:
            ruff = self._program("ruff", self.root)
            # A project's own settings may ask for fixes, which would rewrite its files.
            options = ["--no-fix", "--no-fix-only", "--no-cache", "--force-exclude"]
            command = [ruff, "check", *options, "--output-format=json-lines", "--quiet", FILES]
            yield from self._for_files(Job("ruff", self.root, command, _read_ruff), saved)

    def _tsc(self, folder: Path) -> Iterator[Job]:
        if self._is_svelte(folder):  # svelte-check does what tsc does, and more
            return
        tsc = self._program("tsc", folder)
        text = (folder / "tsconfig.json").read_text(errors="replace")
        # A configuration that only refers to others checks nothing by itself.
        referred = _REFERENCES.findall(text) if _HAS_NO_FILES.search(text) else []
        for config in referred or ["tsconfig.json"]:
            unit = os.path.relpath(folder / config, self.root)
            state = self.cache / f"{digest(unit.encode()).hex()}.tsbuildinfo"
            options = ["--noEmit", "--pretty", "false", "--incremental", "--tsBuildInfoFile"]
            command = [tsc, "--project", str(folder / config), *options, str(state)]
            yield Job("tsc", folder, command, _reader(_TSC), unit)

    def _svelte_check(self, folder: Path) -> Iterator[Job]:
        if self._is_svelte(folder):
            program = self._program("svelte-check", folder)
            command = [program, "--output", "machine", "--threshold", "error"]
            yield Job("svelte-check", folder, command, _reader(_SVELTE), self._unit(folder))

    def _cargo(self, folder: Path) -> Iterator[Job]:
        options = ["--workspace", "--locked", "--offline", "--quiet", "--message-format=short"]
        command = [self._program("cargo", folder), "check", *options]
        job = Job("cargo", folder, command, _reader(_CARGO), self._unit(folder))
        if not (folder / "Cargo.lock").exists():
            job = job._replace(obstacle="would have to write Cargo.lock. Build once yourself.")
        yield job

    def _for_files(self, job: Job, saved: list[str]) -> Iterator[Job]:
        """A deleted file is covered without being checked, which closes its errors."""
        at = job.command.index(FILES)
        for start in range(0, len(saved), MAX_FILES_A_RUN):
            some = saved[start : start + MAX_FILES_A_RUN]
            files = [f"./{path}" for path in some if (self.root / path).is_file()]
            command = [*job.command[:at], *files, *job.command[at + 1 :]] if files else []
            yield job._replace(command=command, covers=set(some))

    def _is_svelte(self, folder: Path) -> bool:
        manifest = folder / "package.json"
        return manifest.is_file() and b'"svelte-check"' in manifest.read_bytes()

    def _nearest(self, saved: Collection[str], suffixes: tuple[str, ...], *marks: str) -> set[Path]:
        """For each saved file of these sorts, the closest folder with a mark, the first if any."""
        starts = {(self.root / path).parent for path in saved if path.endswith(suffixes)}
        marked = (
            next((f for mark in marks for f in self._upward(start) if (f / mark).is_file()), None)
            for start in starts
        )
        return set(filter(None, marked))

    def _program(self, name: str, folder: Path) -> str:
        """The project's own version, if it has one. One that is not found fails to start."""
        if "/" in name:
            return str(self.root / os.path.expanduser(name))
        places = ("node_modules/.bin", ".venv/bin", "venv/bin")
        own = [str(above / place) for above in self._upward(folder) for place in places]
        return shutil.which(name, path=os.pathsep.join([*own, self.search_path])) or name

    def _upward(self, folder: Path) -> list[Path]:
        return [above for above in (folder, *folder.parents) if above.is_relative_to(self.root)]

    def _unit(self, folder: Path) -> str:
        return str(folder.relative_to(self.root))


def _reader(pattern: re.Pattern[str]) -> Callable[[str], list[Error]]:
    def read(output: str) -> list[Error]:
        return [Error(m["path"], int(m["line"]), m["message"]) for m in pattern.finditer(output)]

    return read


class _RuffError(msgspec.Struct):
    filename: str
    message: str
    location: dict[str, int]
    code: str | None = None


def _read_ruff(output: str) -> list[Error]:
    lines = (line for line in output.split("\n") if line.startswith("{") and line.endswith("}"))
    found = (msgspec.json.decode(line, type=_RuffError) for line in lines)
    return [Error(e.filename, e.location["row"], f"{e.code or 'error'} {e.message}") for e in found]
