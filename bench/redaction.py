"""How many secrets get through redaction, and how many innocent lines it changes, in real files.

Authors of examples mark where a secret goes with a stand-in such as `<your-api-key>` or
`mysecretpassword`. Each gets a random value, which must be gone afterwards. The innocent lines are
those that have a word such as "token" or "key". `--show` prints each miss and each changed line;
read them, since some lines do hold a secret, and some stand-ins stand for something else.
"""

import re
import string
from collections.abc import Iterator
from pathlib import Path
from random import Random

from bench.harness import milliseconds
from bench.report import Report, parser
from memwell_daemon.text.redaction import redact

SUFFIXES = ".py .pm .pod .js .ts .md .rst .txt .yml .yaml .toml .json .xml .conf .cfg .ini .sh"
AROUND = 3  # lines that are given before and after each line
PER_FILE = 2
_THING = r"(?:pass(?:word|wd|phrase)|secret|token|(?:api|access|secret)[ _-]?key)"
STAND_IN = re.compile(
    rf"""<(?:your|my)[\w\ -]{{0,30}}{_THING}>
    |(?<![\w<$.{{/-])(?:your[_-](?:[a-z]+[_-]){{0,3}}{_THING}
    (?:[_-]here)?|my-?(?:secret|super|secure)-?{_THING}|my-?password|changeme|hunter2|s3cr[e3]t
    |p[a@]ssw0rd!?|(?:password|secret)123!?|supersecret|topsecret|sk-1234|wJalr[\w/]{{30,40}})(?![\w(=-])""",
    re.X | re.I,
)
TELLING = re.compile(r"passw|secret|token|credential|auth|key|cookie|\bpin\b|\bpwd?\b", re.I)
ALPHABETS = [
    (string.ascii_letters + string.digits, 16),
    (string.ascii_letters + string.digits, 32),
    (string.ascii_letters + string.digits + "+/", 40),
    (string.ascii_lowercase + string.digits, 20),
    ("0123456789abcdef", 32),
]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("folders", nargs="+", type=Path)
    arguments.add_argument("--lines", type=int, default=2000, help="how many innocent ones")
    arguments.add_argument("--show", action="store_true")
    options = arguments.parse_args()
    report, random = Report(options), Random(1)
    marked: dict[str, tuple[str, str, str]] = {}
    innocent: dict[str, tuple[str, str, str]] = {}
    for lines in files(options.folders):
        telling = [n for n, line in enumerate(lines) if len(line) < 300 and TELLING.search(line)]
        near = {m for n in telling for m in (n, n + 1) if m < len(lines) and len(lines[m]) < 300}
        with_stand_in = [n for n in sorted(near) if STAND_IN.search(lines[n])]
        for numbers, kept in (
            (with_stand_in, marked),
            (sorted({*telling} - {*with_stand_in}), innocent),
        ):
            for n in random.sample(numbers, min(PER_FILE, len(numbers))):
                before, after = lines[max(0, n - AROUND) : n], lines[n + 1 : n + 1 + AROUND]
                kept[lines[n].strip()] = ("".join(before), lines[n], "".join(after))

    missed = 0
    for before, line, after in marked.values():
        alphabet, length = random.choice(ALPHABETS)
        secret = "".join(random.choices(alphabet, k=length))
        line = STAND_IN.sub(secret, line, count=1)
        if secret in redact(before + line + after)[0]:
            missed += 1
            show(options.show, "missed", line)
    report.add("secrets.lines", len(marked))
    report.add("secrets.missed", missed)

    sample = random.sample(list(innocent.values()), min(options.lines, len(innocent)))
    changed = [
        line for before, line, after in sample if line not in redact(before + line + after)[0]
    ]
    for line in changed:
        show(options.show, "changed", line)
    report.add("innocent.lines", len(sample))
    report.add("innocent.changed", len(changed))
    whole = "".join(part for passage in sample for part in passage)
    report.add("innocent.ms_per_kb", milliseconds(redact, whole) / len(whole) * 1000)
    report.finish()


def files(folders: list[Path]) -> Iterator[list[str]]:
    for folder in folders:
        for path in sorted(folder.rglob("*")):
            if path.suffix in SUFFIXES.split() and path.is_file() and path.stat().st_size < 300_000:
                yield path.read_text(errors="replace").splitlines(keepends=True)


def show(is_wanted: bool, what: str, line: str) -> None:
    if is_wanted:
        print(f"{what}: {line.strip()}")


if __name__ == "__main__":
    main()
