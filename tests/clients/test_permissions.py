"""Permission rules, an earlier version's set-up, and what `doctor` says of both."""

import json
import shlex
import tomllib

import pytest

from memwell_cli.clients import survey
from memwell_cli.clients.table import SAFE_TOOLS
from memwell_cli.doctor import machine
from memwell_daemon.tools import registry
from tests.clients.test_setup import read, setup, snapshot, write
from tests.support import in_process
from tests.support.sandbox import BIN

CLAUDE, POLICY = ".claude/settings.json", ".gemini/policies/memwell.toml"
RULES = [f"mcp__memwell__{tool}" for tool in SAFE_TOOLS]
BOTH = ("--client", "claude-code,gemini")


@pytest.fixture(autouse=True)
def no_real_clients(box):
    box.env["PATH"] = str(BIN)


def diagnosis(box):
    in_process.adopt(box.env)
    return [(found.level, f"{found.message} {found.fix}") for found in machine.clients(box.home)]


def change(box, name, **settings):
    write(box, name, json.dumps(read(box, name) | settings, indent=2))


def test_the_safe_tools_are_the_default_ones_that_erase_nothing():
    offered = registry.offered((), read_only=False).values()
    assert set(SAFE_TOOLS) == {tool.name for tool in offered if not tool.is_destructive}


@pytest.mark.parametrize(
    "settings",
    ["{ }", '{"permissions": {"allow": [ ]}}', '{"permissions":{"allow":["mcp__memwell__get"]}}'],
)
def test_only_its_own_flag_allows_tools_and_removal_is_to_the_byte(box, settings):
    write(box, CLAUDE, settings)
    before = snapshot(box)
    assert "--allow-tools" in setup(box, *BOTH, "--yes")
    assert RULES[0] not in (box.user_home / CLAUDE).read_text()
    assert not (box.user_home / POLICY).exists()

    setup(box, *BOTH, "--yes", "--allow-tools")
    assert sorted(read(box, CLAUDE)["permissions"]["allow"]) == sorted(RULES)
    [rule] = tomllib.loads((box.user_home / POLICY).read_text())["rule"]
    assert rule["toolName"] == list(SAFE_TOOLS)
    allowed = snapshot(box)
    assert setup(box, "--yes").strip() == "Already set up: Claude Code, Gemini CLI."
    assert snapshot(box) == allowed

    setup(box, "--remove", "--yes")
    assert snapshot(box) == before


@pytest.mark.parametrize(
    ("typed", "is_allowed"), [("y\ny\n", True), ("y\nn\n", False), ("y\n", False)]
)
def test_a_terminal_is_asked(box, typed, is_allowed):
    said = setup(box, *BOTH, input=typed, is_typed=True)
    assert "`forget` would still ask" in said
    assert "hooks" in read(box, CLAUDE)
    assert ("permissions" in read(box, CLAUDE)) == (box.user_home / POLICY).exists() == is_allowed
    assert ("Allow them" in setup(box, input="y\n", is_typed=True)) != is_allowed
    assert read(box, CLAUDE)["permissions"]["allow"] == RULES


def test_the_rules_can_be_taken_back_alone(box):
    write(box, CLAUDE, json.dumps({"permissions": {"allow": [RULES[0]]}}))
    before = snapshot(box)
    setup(box, *BOTH, "--yes", "--allow-tools")
    change(box, CLAUDE, permissions={"allow": [*RULES, "Bash(ls)"]})
    setup(box, "--yes", "--no-allow-tools")
    assert read(box, CLAUDE)["permissions"] == {"allow": [RULES[0], "Bash(ls)"]}
    assert "Stop" in read(box, CLAUDE)["hooks"]
    assert not (box.user_home / POLICY).parent.exists()
    assert "--no-allow-tools alone" in setup(box, "--remove", "--no-allow-tools", status=1)
    setup(box, "--remove", "--yes")
    assert snapshot(box).keys() == before.keys()


def test_a_policy_of_the_users_own_is_left(box):
    policy = write(box, POLICY, own := '[[rule]]\nmcpName = "memwell"\ndecision = "deny"\n')
    assert "policy of your own" in setup(box, "--yes", "--allow-tools", status=1)
    setup(box, "--remove", "--yes")
    assert policy.read_text() == own


@pytest.mark.parametrize(
    ("permissions", "level", "words"),
    [
        ({}, "warning", "--allow-tools"),
        ({"allow": RULES}, "ok", "all but `forget`"),
        ({"allow": ["mcp__memwell"]}, "ok", "`forget` too"),
        ({"allow": ["mcp__memwell__*"], "ask": ["mcp__memwell__forget"]}, "ok", "all but"),
        ({"allow": RULES, "deny": [RULES[1]]}, "warning", "call remember without"),
        ({"allow": "everything"}, "warning", "Memwell's tools"),
    ],
)
def test_doctor_reads_claude_codes_rules(box, permissions, level, words):
    setup(box, "--client", "claude-code", "--yes")
    change(box, CLAUDE, permissions=permissions)
    [(found, message)] = diagnosis(box)
    assert found == level and words in message


def test_doctor_reads_geminis_policies(box):
    setup(box, "--client", "gemini", "--yes")
    assert diagnosis(box)[0][0] == "warning"
    setup(box, "--yes", "--allow-tools")
    assert "all but `forget`" in diagnosis(box)[0][1]
    entry = read(box, ".gemini/settings.json")["mcpServers"]["memwell"]
    change(box, ".gemini/settings.json", mcpServers={"memwell": entry | {"trust": True}})
    assert "`forget` too" in diagnosis(box)[0][1]
    rule = '[[rule]]\ntoolName = "mcp_memwell_fact"\ndecision = "deny"\npriority = 200\n'
    write(box, ".gemini/policies/mine.toml", rule)
    assert "call fact without" in diagnosis(box)[0][1]
    write(box, ".gemini/policies/mine.toml", "[")
    assert "not valid TOML" in diagnosis(box)[0][1]


def test_doctor_tells_of_hooks_that_do_not_run(box):
    setup(box, "--client", "claude-code,codex", "--yes", "--allow-tools")
    change(box, CLAUDE, disableAllHooks=True)
    claude, codex = diagnosis(box)
    assert claude[0] == "warning" and "disableAllHooks" in claude[1]
    assert codex[0] == "warning" and "/hooks" in codex[1]


def test_an_earlier_set_up_is_noticed_and_gains_the_new_hooks(box):
    write(box, CLAUDE, "{ }")
    before = snapshot(box)
    setup(box, "--client", "claude-code,copilot,cursor", "--yes", "--allow-tools")
    first = dict(list(read(box, CLAUDE)["hooks"].items())[:5])
    for [group] in first.values():
        group["hooks"][0]["command"] += " --url https://memory.example"
    change(box, CLAUDE, hooks=first)
    (box.user_home / ".copilot/hooks/memwell.json").unlink()

    assert ["earlier version" in message for _, message in diagnosis(box)] == [True, False, True]
    assert survey.outdated(box.home) == ["claude-code", "copilot"]
    setup(box, "--yes")
    assert survey.outdated(box.home) == []
    [group] = read(box, CLAUDE)["hooks"]["PostToolUseFailure"]
    assert group["matcher"] == "Bash"
    assert "--url https://memory.example" in group["hooks"][0]["command"]
    for event, [hook] in read(box, ".copilot/hooks/memwell.json")["hooks"].items():
        assert shlex.split(hook["bash"])[1:-2] == ["copilot", "--event", event]
    setup(box, "--remove", "--yes")
    assert snapshot(box) == before
