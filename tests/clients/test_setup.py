"""`memctl setup`, run on a scratch home folder."""

import json
import shlex
import stat
import sys
import tomllib
from contextlib import closing

import pytest
from ruamel.yaml import YAML

from memwell_cli.clients import survey
from memwell_cli.clients.table import NAMES
from tests.support.sandbox import BIN, eventually
from tests.support.shim import Shim

APPS = "Library/Application Support" if sys.platform == "darwin" else ".config"
SHIM = str(BIN / "memwell-shim")
EVERY_CLIENT = ("--client", ",".join(NAMES))

GEMINI = """\
// my settings
{
    "mcpServers": {
        "other": {"command": "other", "env": {"TOKEN": "hunter2"}} // keep
    },
    "hooks": {
        "SessionStart": [{"hooks": [{"type": "command", "command": "echo 'hi"}]}],
        "AfterAgent": [ ]
    }
}"""


@pytest.fixture(autouse=True)
def no_real_clients(box):
    box.env["PATH"] = str(BIN)


def setup(box, *arguments, status=0, **options):
    done = box.memctl("setup", *arguments, **options)
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done.stdout + done.stderr


def write(box, name, content):
    path = box.user_home / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def read(box, name):
    return json.loads((box.user_home / name).read_text())


def snapshot(box):
    return {
        path: (path.is_symlink(), path.stat().st_mode, path.is_file() and path.read_bytes())
        for path in box.user_home.rglob("*")
    }


def test_every_client_gets_its_own_shape_and_removal_leaves_nothing(box):
    setup(box, *EVERY_CLIENT, "--yes")
    arguments = ["--home", str(box.home.folder)]
    variables = {"MEMWELL_MODEL_DIR": box.env["MEMWELL_MODEL_DIR"]}
    standard = {"command": SHIM, "args": arguments, "env": variables}
    stdio = standard | {"type": "stdio"}
    listed = {"type": "local", "enabled": True, "command": [SHIM, *arguments]}
    roo = "Code/User/globalStorage/rooveterinaryinc.roo-cline/settings/mcp_settings.json"
    for name, section, entry in [
        (".claude.json", "mcpServers", stdio),
        (f"{APPS}/Claude/claude_desktop_config.json", "mcpServers", standard),
        (
            ".cursor/mcp.json",
            "mcpServers",
            stdio | {"args": ["--project", "${workspaceFolder}", *arguments]},
        ),
        (f"{APPS}/Code/User/mcp.json", "servers", stdio),
        (".copilot/mcp-config.json", "mcpServers", standard | {"type": "local", "tools": ["*"]}),
        (".gemini/settings.json", "mcpServers", standard),
        (".gemini/config/mcp_config.json", "mcpServers", standard),
        (".codeium/windsurf/mcp_config.json", "mcpServers", standard),
        (".config/opencode/opencode.json", "mcp", listed | {"environment": variables}),
        (".config/kilo/kilo.jsonc", "mcp", listed | {"environment": variables}),
        (".cline/data/settings/cline_mcp_settings.json", "mcpServers", standard | {"timeout": 60}),
        (f"{APPS}/{roo}", "mcpServers", standard),
        (".config/zed/settings.json", "context_servers", standard),
        (".continue/mcpServers/memwell.json", "mcpServers", standard),
    ]:
        assert read(box, name)[section] == {"memwell": entry}, name
    codex = tomllib.loads((box.user_home / ".codex/config.toml").read_text())
    assert codex["mcp_servers"]["memwell"].items() >= standard.items()
    goose = YAML().load(box.user_home / ".config/goose/config.yaml")["extensions"]["memwell"]
    assert (goose["cmd"], goose["args"], goose["type"]) == (SHIM, arguments, "stdio")

    def hook(client):
        return shlex.join([str(BIN / "memwell-hook"), client, *arguments])

    assert read(box, ".gemini/settings.json")["hooks"]["BeforeAgent"] == [
        {"hooks": [{"type": "command", "command": hook("gemini"), "timeout": 5000}]}
    ]
    cursor = read(box, ".cursor/hooks.json")
    assert cursor["version"] == 1
    assert cursor["hooks"]["stop"] == [{"command": hook("cursor"), "timeout": 5}]
    assert len(read(box, ".claude/settings.json")["hooks"]) == 9
    assert (box.user_home / ".gemini/GEMINI.md").read_text().count("memwell:start") == 1

    before = snapshot(box)
    assert "Already set up" in setup(box, "--yes")
    assert snapshot(box) == before
    setup(box, "--remove", "--yes")
    assert snapshot(box) == {}


@pytest.mark.parametrize(
    "saved",
    [GEMINI.encode(), GEMINI.replace("\n", "\r\n").encode("utf-8-sig"), GEMINI.encode("utf-16")],
    ids=["plain", "bom-crlf", "utf-16"],
)
def test_a_linked_file_with_comments_comes_back_to_the_byte(box, saved):
    real = write(box, "dotfiles/gemini.json", saved)
    real.chmod(0o640)
    write(box, ".gemini/GEMINI.md", b"Caf\xe9, no last newline")
    (link := box.user_home / ".gemini/settings.json").symlink_to(real)
    before = snapshot(box)

    setup(box, "--yes")
    assert link.is_symlink()
    assert stat.S_IMODE(real.stat().st_mode) == 0o640
    assert saved in [backup.read_bytes() for backup in (box.home.folder / "setup").iterdir()]
    once = snapshot(box)
    assert once != before
    setup(box, "--yes")
    assert snapshot(box) == once

    setup(box, "--remove", "--yes")
    assert snapshot(box) == before


def test_removal_keeps_what_the_user_changed_since(box):
    path = write(box, ".claude/settings.json", '{\n  "model": "a"\n}\n')
    setup(box, "--yes")
    changed = json.loads(path.read_text()) | {"model": "b"}
    mine = {"type": "command", "command": "say memwell-hook"}
    changed["hooks"]["Stop"][0]["hooks"].append(mine)
    path.write_text(json.dumps(changed, indent=2))
    state = write(box, ".claude.json", json.dumps(read(box, ".claude.json") | {"starts": 3}))
    rules = box.user_home / ".claude/CLAUDE.md"
    rules.write_text(f"Mine\n\n{rules.read_text()}")

    setup(box, "--remove", "--yes")
    assert json.loads(path.read_text()) == {"model": "b", "hooks": {"Stop": [{"hooks": [mine]}]}}
    assert json.loads(state.read_text()) == {"starts": 3}
    assert rules.read_text() == "Mine\n"


def test_nothing_changes_without_a_yes_and_the_preview_shows_no_neighbours(box):
    write(
        box,
        ".gemini/settings.json",
        GEMINI.replace('"other": {', '"other": {\n').replace('"}} ', '"}\n} '),
    )
    before = snapshot(box)
    preview = setup(box, "--dry-run")
    assert SHIM in preview
    assert "hunter2" not in preview
    unasked = setup(box, status=1)
    assert "~/.gemini/GEMINI.md" in unasked
    assert "--yes" in unasked
    assert "[mcp_servers.memwell]" in setup(box, "--print", "--client", "Codex")
    assert "Use: claude-code" in setup(box, "--client", "emacs", status=1)
    assert snapshot(box) == before


def test_files_that_cannot_be_edited_are_left_and_the_rest_are_done(box):
    left = [
        write(box, ".cursor/mcp.json", '{"mcpServers": {'),
        write(box, ".codex/config.toml", '[mcp_servers.memwell]\nurl = "http://localhost/mcp"\n'),
        write(box, ".config/zed/settings.json", "{}"),
    ]
    left[2].chmod(0o444)
    (box.user_home / ".codex/hooks.json").mkdir()
    write(box, ".claude.json", "")
    before = [path.read_bytes() for path in left]

    said = setup(box, "--yes", status=1)
    for cause in ("not valid JSON", "entry of your own", "read-only", "Is a directory"):
        assert cause in said
    assert "memwell" in read(box, ".claude.json")["mcpServers"]
    setup(box, "--remove", "--yes", status=1)
    assert [path.read_bytes() for path in left] == before


def test_a_moved_command_is_mended_and_the_users_options_stay(box):
    entry = {"command": "/gone/memwell-shim", "args": ["--home=/old", "--tools", "admin"]}
    entry["env"] = {"A": "1"}
    write(box, ".cursor/mcp.json", json.dumps({"mcpServers": {"memwell": entry}}))
    hooks = {"stop": [{"command": "/gone/memwell-hook cursor", "timeout": 9}]}
    write(box, ".cursor/hooks.json", json.dumps({"version": 1, "hooks": hooks}))

    setup(box, "--yes")
    mended = read(box, ".cursor/mcp.json")["mcpServers"]["memwell"]
    assert (mended["command"], mended["env"]["A"]) == (SHIM, "1")
    assert mended["args"] == ["--tools", "admin", "--home", str(box.home.folder)]
    [hook] = read(box, ".cursor/hooks.json")["hooks"]["stop"]
    assert (hook["timeout"], shlex.split(hook["command"])[0]) == (9, str(BIN / "memwell-hook"))


def test_one_clients_files_are_no_sign_of_another(box):
    (box.user_home / APPS / "Code/User").mkdir(parents=True)
    setup(box, "--yes")
    assert (box.user_home / ".copilot/instructions").is_dir()
    assert setup(box, "--yes").strip() == "Already set up: VS Code."


@pytest.mark.parametrize("client", ["opencode", "kilo"])
def test_shared_instructions_stay_while_a_client_needs_them(box, client):
    rules = write(box, ".claude/CLAUDE.md", "Mine\n")
    setup(box, "-c", "claude-code", "-c", client, "--yes")
    assert not (box.user_home / f".config/{client}/AGENTS.md").exists()
    setup(box, "-c", "claude-code", "--remove", "--yes")
    assert "memwell" in rules.read_text()
    setup(box, "-c", client, "--remove", "--yes")
    assert rules.read_text() == "Mine\n"


def test_the_clients_own_variables_move_its_files(box):
    write(box, "work/AGENTS.override.md", "")
    moved = {"CODEX_HOME": str(box.user_home / "work"), "MEMWELL_HOME": "", "MEMWELL_MODEL_DIR": ""}
    setup(box, "--yes", env=moved)
    entry = tomllib.loads((box.user_home / "work/config.toml").read_text())["mcp_servers"][
        "memwell"
    ]
    assert (entry["args"], entry["env"]) == ([], {})
    assert "recall" in (box.user_home / "work/AGENTS.override.md").read_text()


def test_the_entry_reaches_this_home_with_no_environment(box, shared, project):
    (links := box.folder / "my bin").mkdir()
    for name in ("memctl", "memwell-shim"):
        (links / name).symlink_to(BIN / name)
    box.run(links / "memctl", "setup", "-c", "claude-code", "-y", "--home", shared.home.folder)
    entry = read(box, ".claude.json")["mcpServers"]["memwell"]
    assert entry["command"] == str(links / "memwell-shim")
    command = [entry["command"], *entry["args"]]
    with closing(Shim(command, box.user_home, {"HOME": str(box.user_home)})) as shim:
        shim.text("remember", content="Set up in a minute", project=project)
    assert shared.client(project).search("minute")["results"]


def test_the_survey_tells_each_parts_state(box, monkeypatch):
    setup(box, "-c", "claude-code,cursor,codex,zed", "--yes")
    for name in ("HOME", "PATH"):
        monkeypatch.setenv(name, box.env[name])
    cursor, zed = box.user_home / ".cursor/mcp.json", box.user_home / ".config/zed/settings.json"
    cursor.write_text(cursor.read_text().replace(SHIM, "/gone/memwell-shim"))
    zed.write_text(zed.read_text().replace(str(box.home.folder), "/elsewhere"))
    write(box, ".codex/config.toml", "[")
    write(box, ".claude/settings.json", "{}")

    states = {(found.client, found.part): found.state for found in survey.findings(box.home)}
    assert {part: state for part, state in states.items() if state != "ok"} == {
        ("claude-code", "hooks"): "missing",
        ("cursor", "entry"): "broken",
        ("codex", "entry"): "unreadable",
        ("zed", "entry"): "other_home",
    }
    assert len(states) == 10


def test_the_hook_that_is_written_runs_in_a_shell(box, shared):
    folder = shared.repository("hooked")
    shared.client(folder).remember("Always run the linter first", kind="preference")
    setup(box, "-c", "claude-code", "-y", "--home", shared.home.folder)
    [hook] = read(box, ".claude/settings.json")["hooks"]["SessionStart"][0]["hooks"]
    event = {"hook_event_name": "SessionStart", "session_id": "set-up", "cwd": str(folder)}

    def context():
        return box.run("/bin/sh", "-c", hook["command"], input=json.dumps(event)).stdout

    eventually(lambda: "linter" in context())  # on a busy machine a hook gives up, by design


def test_a_profile_is_set_kept_changed_and_taken_away(box):
    path = box.user_home / ".cursor" / "mcp.json"

    def after(*arguments):
        setup(box, "--client", "cursor", "--yes", *arguments)
        words = json.loads(path.read_text())["mcpServers"]["memwell"]["args"]
        assert words[:2] == ["--project", "${workspaceFolder}"]
        return words[2 : words.index("--home")]

    assert after("--profile", "project") == after() == ["--profile", "project"]
    assert after("--profile", "both") == ["--profile", "both"]
    assert after("--profile", "none") == []
    setup(box, "--remove", "--yes")
    assert not path.exists()


def test_zed_from_flatpak_is_set_up_in_its_own_folder(box):
    settings = write(box, ".var/app/dev.zed.Zed/config/zed/settings.json", "{}")
    setup(box, "--yes")
    assert "memwell" in json.loads(settings.read_text())["context_servers"]
    assert not (box.user_home / ".config").exists()
