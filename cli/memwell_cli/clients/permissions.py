"""Rules that let a client call Memwell's tools without asking. They name each tool.

These are parts, as in `parts.py`, that are added only when the user has agreed to them.
"""

import json
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, ClassVar

from memwell.paths import Home
from memwell_cli import files
from memwell_cli.clients.formats.document import Document
from memwell_cli.clients.formats.keys import Uneditable
from memwell_cli.clients.table import NAME, SAFE_TOOLS, Client, locate

TOOLS = (*SAFE_TOOLS, "forget")


@dataclass(frozen=True)
class AllowList:
    """Claude Code's `permissions.allow`."""

    label: ClassVar = "permissions"
    client: Client
    path: Path

    def add(self, text: str, home: Home) -> str:
        document = Document(text, self.path.suffix)
        for rule in _RULES:
            if rule not in (listed := _listed(document.get(*_ALLOW))):
                document.put((*_ALLOW, len(listed)), rule)
        return document.text

    def remove(self, text: str, original: str | None) -> str:
        """Takes out the rules, but for those that the user had before."""
        document = Document(text, self.path.suffix)
        own = _listed(Document(original or "", self.path.suffix).get(*_ALLOW))
        for index, rule in reversed(list(enumerate(_listed(document.get(*_ALLOW))))):
            if rule in _RULES and rule not in own:
                document.drop((*_ALLOW, index))
                document.prune(_ALLOW, original)
        return document.text

    def is_complete(self, text: str) -> bool:
        listed = _listed(Document(text, self.path.suffix).get(*_ALLOW))
        return all(rule in listed for rule in _RULES)

    def allowed(self) -> list[str]:
        """Lists the tools that run without a prompt, by these rules or the user's own."""
        document = Document(files.text(self.path), self.path.suffix)

        def covers(kind: str, tool: str) -> bool:
            rules = map(str, _listed(document.get("permissions", kind)))
            server = f"mcp__{NAME}"
            return any(rule == server or fnmatchcase(f"{server}__{tool}", rule) for rule in rules)

        is_bypassed = document.get("permissions", "defaultMode") == "bypassPermissions"
        allowed = [tool for tool in TOOLS if is_bypassed or covers("allow", tool)]
        return [tool for tool in allowed if not covers("deny", tool) and not covers("ask", tool)]


_ALLOW = ("permissions", "allow")
_RULES = [f"mcp__{NAME}__{tool}" for tool in SAFE_TOOLS]


@dataclass(frozen=True)
class Policy:
    """A file of Memwell's own for Gemini CLI's policy engine."""

    label: ClassVar = "permissions"
    client: Client
    path: Path

    def add(self, text: str, home: Home) -> str:
        if text.strip() and not text.startswith(_HEADING):
            raise Uneditable("it holds a policy of your own")
        return _POLICY

    def remove(self, text: str, original: str | None) -> str:
        return "" if text.startswith(_HEADING) else text

    def is_complete(self, text: str) -> bool:
        return text == _POLICY

    def allowed(self) -> list[str]:
        """Lists the tools that run without a prompt, by any of the user's policies or by `trust`
        on the server's entry. Of the rules for a tool, the one of highest priority decides.
        """
        settings = locate(self.client.settings[0])
        entry = self.client.shape.section, NAME
        is_trusted = Document(files.text(settings), settings.suffix).get(*entry, "trust") is True
        rules = [
            rule
            for path in sorted(self.path.parent.glob("*.toml"))
            for rule in _listed(Document(files.text(path), path.suffix).get("rule"))
            if isinstance(rule, dict) and isinstance(rule.get("priority"), int)
        ]
        rules.sort(key=lambda rule: -rule["priority"])
        default = "allow" if is_trusted else "ask_user"
        return [
            tool
            for tool in TOOLS
            if next((r.get("decision") for r in rules if _decides(r, tool)), default) == "allow"
        ]


_HEADING = "# `memctl setup` writes this file, and overwrites it.\n"
_POLICY = f"""{_HEADING}[[rule]]
mcpName = "{NAME}"
toolName = {json.dumps(SAFE_TOOLS)}
decision = "allow"
priority = 100
"""


def rules_of(client: Client) -> list[AllowList | Policy]:
    if client.allow_list:
        return [AllowList(client, locate(client.allow_list))]
    return [Policy(client, locate(client.policy))] if client.policy else []


def _decides(rule: dict[str, Any], tool: str) -> bool:
    """Whether a policy's rule is for every call of this tool."""
    if rule.keys() & {"argsPattern", "commandPrefix", "commandRegex", "modes", "toolAnnotations"}:
        return False
    if rule.get("mcpName") not in (NAME, "*", None):
        return False
    name = tool if "mcpName" in rule else f"mcp_{NAME}_{tool}"
    patterns = _listed(names := rule.get("toolName", "*")) or [names]
    return any(fnmatchcase(name, str(pattern)) for pattern in patterns)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
