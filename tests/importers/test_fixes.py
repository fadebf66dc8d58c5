"""Which commands count as fixed, and which errors as the same."""

import pytest

from memwell_daemon.importers.transcripts.events import Command, Conversation, Edit, Turn
from memwell_daemon.importers.transcripts.fixes import Fixes
from memwell_daemon.text import failures, shell

NO_MODULE = "ModuleNotFoundError: No module named 'yaml'"
FAILED = Command("pytest -q", f"Traceback (most recent call last):\n  import yaml\n{NO_MODULE}")
TEST_FAILED = Command(
    "pytest -q", "FAILED tests/test_cart.py::test_total - assert 3 == 4\n1 failed"
)
PASSED, EDIT = Command("pytest -q"), Edit("src/cart.py")
CAUSE = "The total is off because the discount is taken twice."


def says(text):
    return Turn(Conversation("codex", "c"), "t", "assistant", text)


def remedies(*events):
    fixes = Fixes()
    for event in events:
        fixes.see(event)
    return [fix.remedy for fix in fixes.found]


@pytest.mark.parametrize(
    ("events", "remedy"),
    [
        ([FAILED, Command("uv run pytest -q")], "Ran `uv run pytest -q` instead."),
        (
            [FAILED, Command("ls"), Command("git status"), Command("uv sync"), PASSED],
            "Ran `uv sync`, and then the same command.",
        ),
        (
            [Command("npm install", "npm ERR! Unsupported URL Type"), Command("pnpm install")],
            "Ran `pnpm install` instead.",
        ),
        ([TEST_FAILED, says(f"Let me see. {CAUSE}"), EDIT, PASSED], f"{CAUSE} (Edited cart.py.)"),
        ([TEST_FAILED, EDIT, PASSED, says(f"Done. {CAUSE}")], f"{CAUSE} (Edited cart.py.)"),
        (
            [FAILED, Command("pip install toml"), FAILED, Command("pip install pyyaml"), PASSED],
            "Ran `pip install pyyaml`, and then the same command.",
        ),
    ],
)
def test_a_fix_says_what_made_the_difference(events, remedy):
    assert remedies(*events) == [remedy]


@pytest.mark.parametrize(
    "events",
    [
        pytest.param([FAILED, PASSED], id="flaky"),
        pytest.param(
            [Command("git push", "error: failed to push some refs"), Command("git push --force")],
            id="forced",
        ),
        pytest.param([TEST_FAILED, says("Let me fix it."), EDIT, PASSED], id="unexplained"),
        pytest.param([TEST_FAILED, Command("pytest -q -k other")], id="left out"),
        pytest.param([FAILED, Command("uv sync"), Command("pytest -q | tail")], id="masked"),
        pytest.param([FAILED, Command("uv sync"), Command("ruff check")], id="another command"),
        pytest.param([Command("cat a", "cat: a: No such file"), Command("cat b")], id="a look"),
        pytest.param([FAILED, *[Command(f"touch {n}") for n in range(9)], PASSED], id="too late"),
    ],
)
def test_what_proves_nothing_is_no_fix(events):
    assert remedies(*events) == []


@pytest.mark.parametrize(
    "line",
    [
        f"E   {NO_MODULE}",
        "src/a.go:12:3: declared and not used: repo",
        "src/a.ts(4,1): error TS2304: Cannot find name 'shop'.",
        "--- FAIL: TestCart (0.40s)",
        "error[E0382]: borrow of moved value: `cart`",
        "fatal: unrecognized argument: --no-stat",
        "bash: line 1: pnpm: command not found",
    ],
)
def test_the_telling_line_is_found_among_noise(line):
    output = f"[test] $ run all\nif err != nil {{\n\x1b[31m{line}\x1b[0m\n[test] ERROR task failed"
    assert failures.telling_line(output) == line


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("a.go:12:3: value is not checked", "b/c.go:7:1: value is not checked", True),
        ("--- FAIL: TestCart (0.40s)", "--- FAIL: TestCart (1.20s)", True),
        ("cannot open /home/a/x/.env", "cannot open /Users/b/.env", True),
        (NO_MODULE, NO_MODULE.replace("yaml", "toml"), False),
        ("gh: request failed (HTTP 404)", "gh: request failed (HTTP 403)", False),
    ],
)
def test_an_error_is_known_in_another_run(one, other, is_same):
    assert (failures.gist(one) == failures.gist(other)) == is_same


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("sed -n '1,80p' src/a.py && nl -ba b.py | head -20", ["/p/src/a.py", "/p/b.py"]),
        ("cd src; cat ../Makefile 2>&1", ["/p/Makefile"]),
        ("cat > a.py <<'EOF'\ncat b.py\nEOF", ["/p/a.py"]),
        ("rg total a.py; echo 'cat b.py'; cat 'unclosed", []),
    ],
)
def test_the_files_that_a_command_opens(command, files):
    assert shell.files_opened(command, "/p") == files
