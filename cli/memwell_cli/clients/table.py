"""The clients, as data.

A path starts at `~` or at a `{folder}` of `FOLDERS`. Of several paths for one file, the first that
exists is used, and else the last. A client that keeps settings in two places has two rows.
"""

import os
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

NAME = "memwell"
# What a user can allow without prompts: the default tools, less the one that erases.
SAFE_TOOLS = (
    *("recall", "remember", "search", "get", "revise", "checkpoint"),
    *("capture", "explore", "link", "fact", "feedback"),
)

# Each is the first choice whose variable is set.
FOLDERS = {
    "config": ("$XDG_CONFIG_HOME", "~/.config"),
    "apps": ("~/Library/Application Support",) if sys.platform == "darwin" else ("{config}",),
    "zed": ("~/.config/zed",) if sys.platform == "darwin" else ("{config}/zed",),
    "flatpak": ("$FLATPAK_XDG_CONFIG_HOME", "~/.var/app/dev.zed.Zed/config"),
    "extensions": ("{apps}/Code/User/globalStorage",),
    "claude": ("$CLAUDE_CONFIG_DIR", "~/.claude"),
    "claude_state": ("$CLAUDE_CONFIG_DIR", "~"),
    "cline": ("$CLINE_DIR", "~/.cline"),
    "cline_data": ("$CLINE_DATA_DIR", "{cline}/data"),
    "cline_file": ("$CLINE_MCP_SETTINGS_PATH", "{cline_data}/settings/cline_mcp_settings.json"),
    "codex": ("$CODEX_HOME", "~/.codex"),
    "continue": ("$CONTINUE_GLOBAL_DIR", "~/.continue"),
    "copilot": ("$COPILOT_HOME", "~/.copilot"),
    "gemini": ("$GEMINI_CLI_HOME/.gemini", "~/.gemini"),
    "goose": ("$GOOSE_PATH_ROOT/config", "{config}/goose"),
    "opencode_file": ("$OPENCODE_CONFIG", "{config}/opencode/opencode.json"),
}


@dataclass(frozen=True)
class Shape:
    """How a client writes down a server. With no `arguments` key, the command is a list."""

    section: str = "mcpServers"
    fixed: dict[str, Any] = field(default_factory=dict)
    command: str = "command"
    arguments: str | None = "args"
    environment: str = "env"


@dataclass(frozen=True)
class Switch:
    """A setting of the client's that turns all hooks off."""

    file: str
    keys: tuple[str, ...]
    off: bool


@dataclass(frozen=True)
class Hooks:
    file: str
    first_events: tuple[str, ...]  # those that the first release set up
    timeout: int  # in the client's own unit
    is_grouped: bool = True
    required: dict[str, Any] = field(default_factory=dict)  # at the top of the file
    later_events: dict[str, str | None] = field(default_factory=dict)  # each with its matcher
    shim_events: tuple[str, ...] = ()  # those whose hook can be a call to the shim instead
    fixed: dict[str, Any] = field(default_factory=lambda: {"type": "command"})  # in each hook
    command_key: str = "command"
    timeout_key: str = "timeout"
    is_event_passed: bool = False  # on the command line, since the client's input lacks it
    switch: Switch | None = None
    trust_file: str | None = None  # where Codex notes the hooks that the user has trusted

    @property
    def events(self) -> tuple[str, ...]:
        return (*self.first_events, *self.later_events)


@dataclass(frozen=True)
class Client:
    name: str
    title: str
    signs: tuple[str, ...]  # it is installed if any of these paths, or programs on PATH, exists
    settings: tuple[str, ...]
    shape: Shape = field(default_factory=Shape)
    arguments: tuple[str, ...] = ()
    hooks: Hooks | None = None
    allow_list: str | None = None  # a file with Claude Code's `permissions`
    policy: str | None = None  # a file for Gemini CLI's policy engine
    permissions_note: str = ""  # where set-up has no rules to write
    instructions: tuple[str, ...] = ()
    front_matter: str = ""
    advice: str = ""


def _or_claudes(own: str) -> tuple[str, ...]:
    """For a client that falls back on CLAUDE.md, which a new file of its own would hide."""
    return own, "~/.claude/CLAUDE.md", own


_STDIO = Shape(fixed={"type": "stdio"})
_OPENCODE = Shape("mcp", {"type": "local", "enabled": True}, "command", None, "environment")
_CLINE = Shape(fixed={"timeout": 60})  # its default is shorter than a cold start
_CLAUDE_EVENTS = ("SessionStart", "UserPromptSubmit", "Stop", "PreCompact", "SessionEnd")
_GEMINI_EVENTS = ("SessionStart", "BeforeAgent", "AfterAgent", "PreCompress", "SessionEnd")
_CURSOR_EVENTS = ("sessionStart", "beforeSubmitPrompt", "stop", "preCompact", "sessionEnd")
_COPILOT_EVENTS = (
    *("sessionStart", "userPromptSubmitted", "postToolUse", "postToolUseFailure"),
    *("agentStop", "preCompact", "sessionEnd"),
)

CLIENTS = (
    Client(
        "claude-code",
        "Claude Code",
        signs=("{claude}", "{claude_state}/.claude.json", "claude"),
        settings=("{claude_state}/.claude.json",),
        shape=_STDIO,
        hooks=Hooks(
            "{claude}/settings.json",
            _CLAUDE_EVENTS,
            timeout=5,
            later_events={
                "PreToolUse": f"mcp__{NAME}__checkpoint",  # tells a subagent's from its parent's
                "PostToolUse": "Read|Edit|Write|MultiEdit|NotebookEdit|Bash",
                "PostToolUseFailure": "Bash",
                "SubagentStart": None,
            },
            shim_events=("PostToolUse", "PostToolUseFailure"),
            switch=Switch("{claude}/settings.json", ("disableAllHooks",), off=True),
        ),
        allow_list="{claude}/settings.json",
        instructions=("{claude}/CLAUDE.md",),
    ),
    Client(
        "claude-desktop",
        "Claude Desktop",
        signs=("{apps}/Claude",),
        settings=("{apps}/Claude/claude_desktop_config.json",),
    ),
    Client(
        "cursor",
        "Cursor",
        signs=("~/.cursor", "cursor", "cursor-agent"),
        settings=("~/.cursor/mcp.json",),
        shape=_STDIO,
        arguments=("--project", "${workspaceFolder}"),  # it often starts servers in the home folder
        hooks=Hooks("~/.cursor/hooks.json", _CURSOR_EVENTS, 5, False, {"version": 1}, fixed={}),
    ),
    Client(
        "vscode",
        "VS Code",
        signs=("{apps}/Code/User", "code"),
        settings=("{apps}/Code/User/mcp.json",),
        shape=Shape("servers", {"type": "stdio"}),
        instructions=("~/.copilot/instructions/memwell.instructions.md",),
        front_matter='---\napplyTo: "**"\n---\n',
    ),
    Client(
        "copilot",
        "Copilot CLI",
        signs=("{copilot}", "copilot"),
        settings=("{copilot}/mcp-config.json",),
        shape=Shape(fixed={"type": "local", "tools": ["*"]}),
        hooks=Hooks(
            "{copilot}/hooks/memwell.json",
            (),
            timeout=5,
            is_grouped=False,
            required={"version": 1},
            later_events=dict.fromkeys(_COPILOT_EVENTS),
            command_key="bash",
            timeout_key="timeoutSec",
            is_event_passed=True,
            switch=Switch("{copilot}/settings.json", ("disableAllHooks",), off=True),
        ),
        permissions_note="Copilot CLI asks before a tool that writes. "
        f"Give a headless run `--allow-tool {NAME} --deny-tool '{NAME}(forget)'`.",
        instructions=("{copilot}/copilot-instructions.md",),
    ),
    Client(
        "codex",
        "Codex",
        signs=("{codex}", "codex"),
        settings=("{codex}/config.toml",),
        shape=Shape("mcp_servers", {"startup_timeout_sec": 30}),
        hooks=Hooks(
            "{codex}/hooks.json",
            _CLAUDE_EVENTS,
            timeout=3,  # SessionEnd's most
            later_events={"PostToolUse": None, "SubagentStart": None},
            switch=Switch("{codex}/config.toml", ("features", "hooks"), off=False),
            trust_file="{codex}/config.toml",
        ),
        instructions=("{codex}/AGENTS.override.md", "{codex}/AGENTS.md"),
        advice="Codex skips new hooks until you trust them with /hooks.",
    ),
    Client(
        "gemini",
        "Gemini CLI",
        signs=("{gemini}", "gemini"),
        settings=("{gemini}/settings.json",),
        hooks=Hooks(
            "{gemini}/settings.json",
            _GEMINI_EVENTS,
            timeout=5000,
            later_events={"AfterTool": None},
            switch=Switch("{gemini}/settings.json", ("hooksConfig", "enabled"), off=False),
        ),
        policy="{gemini}/policies/memwell.toml",
        instructions=("{gemini}/GEMINI.md",),
        advice="Gemini CLI starts MCP servers only in folders that you trust.",
    ),
    Client(
        "antigravity",
        "Antigravity",
        signs=("~/.gemini/config", "~/.gemini/antigravity", "antigravity"),
        settings=(
            "~/.gemini/config/mcp_config.json",
            "~/.gemini/antigravity/mcp_config.json",
            "~/.gemini/config/mcp_config.json",
        ),
        instructions=("~/.gemini/GEMINI.md",),
    ),
    Client(
        "windsurf",
        "Windsurf",
        signs=("~/.codeium/windsurf", "windsurf"),
        settings=("~/.codeium/windsurf/mcp_config.json",),
        instructions=("~/.codeium/windsurf/memories/global_rules.md",),
    ),
    Client(
        "windsurf",
        "Windsurf (Devin Local)",
        signs=("~/.config/devin",),
        settings=("~/.config/devin/mcp_config.json",),
        instructions=("~/.config/devin/AGENTS.md",),
    ),
    Client(
        "opencode",
        "OpenCode",
        signs=("{config}/opencode", "opencode"),
        settings=("{opencode_file}", "{config}/opencode/opencode.jsonc", "{opencode_file}"),
        shape=_OPENCODE,
        permissions_note="OpenCode by default runs every tool without asking, `forget` too.",
        instructions=_or_claudes("{config}/opencode/AGENTS.md"),
    ),
    Client(
        "cline",
        "Cline",
        signs=("{cline}", "{cline_data}", "{cline_file}", "cline"),
        settings=("{cline_file}",),
        shape=_CLINE,
        instructions=("~/Documents/Cline/Rules/memwell.md",),
    ),
    Client(
        "cline",
        "Cline (older extension)",
        signs=("{extensions}/saoudrizwan.claude-dev",),
        settings=("{extensions}/saoudrizwan.claude-dev/settings/cline_mcp_settings.json",),
        shape=_CLINE,
        instructions=("~/Documents/Cline/Rules/memwell.md",),
    ),
    Client(
        "roo",
        "Roo Code",
        signs=("{extensions}/rooveterinaryinc.roo-cline",),
        settings=("{extensions}/rooveterinaryinc.roo-cline/settings/mcp_settings.json",),
        instructions=("~/.roo/rules/memwell.md",),
    ),
    Client(
        "kilo",
        "Kilo Code",
        signs=("{config}/kilo",),
        settings=("{config}/kilo/kilo.json", "{config}/kilo/kilo.jsonc"),
        shape=_OPENCODE,
        instructions=_or_claudes("{config}/kilo/AGENTS.md"),
    ),
    Client(
        "kilo",
        "Kilo Code (older extension)",
        signs=("{extensions}/kilocode.kilo-code/settings",),
        settings=("{extensions}/kilocode.kilo-code/settings/mcp_settings.json",),
    ),
    Client(
        "zed",
        "Zed",
        signs=("{zed}",),
        settings=("{zed}/settings.json",),
        shape=Shape("context_servers"),
        instructions=("{zed}/AGENTS.md",),
    ),
    Client(
        "zed",
        "Zed (Flatpak)",
        signs=("{flatpak}/zed",),
        settings=("{flatpak}/zed/settings.json",),
        shape=Shape("context_servers"),
        instructions=("{flatpak}/zed/AGENTS.md",),
    ),
    Client(
        "goose",
        "Goose",
        signs=("{goose}",),
        settings=("{goose}/config.yaml",),
        shape=Shape(
            "extensions",
            {"name": NAME, "type": "stdio", "enabled": True, "timeout": 300},
            command="cmd",
            environment="envs",
        ),
        instructions=("{goose}/.goosehints",),
    ),
    Client(
        "continue",
        "Continue",
        signs=("{continue}",),
        settings=("{continue}/mcpServers/memwell.json",),
        instructions=("{continue}/rules/memwell.md",),
        advice="Continue's `cn` command reads only config.yaml: add the server there by hand.",
    ),
)

NAMES = tuple(dict.fromkeys(client.name for client in CLIENTS))


def locate(path: str) -> Path:
    start, _, rest = path.partition("/")
    if start.startswith("{"):
        choices = FOLDERS[start.strip("{}")]
        return locate(next(choice for choice in choices if _is_set(choice))) / rest
    folder = os.environ[start[1:]] if start.startswith("$") else start
    return Path(folder).expanduser().absolute() / rest


def moved_folders() -> dict[str, str]:
    """Returns the variables of `FOLDERS` that are set."""
    starts = (choice.partition("/")[0] for choices in FOLDERS.values() for choice in choices)
    return {
        start[1:]: os.environ[start[1:]] for start in starts if start[0] == "$" and _is_set(start)
    }


def _is_set(path: str) -> bool:
    return not path.startswith("$") or bool(os.environ.get(path[1:].partition("/")[0]))
