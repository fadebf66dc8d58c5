"""What the hook passes on of an agent's tool call: its files, its command, and any error."""

import os

from memwell.quick import json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MAX_FILES = 20
COMMAND_CHARACTERS = 4000
ERROR_CHARACTERS = 6000  # half from its start, and half from its end

# Claude Code and Codex, Gemini CLI, Copilot CLI, VS Code.
_SHELLS = {"bash", "shell", "shell_command", "exec_command", "run_shell_command", "run_in_terminal"}
_FILE_TOOLS = {
    *("read", "edit", "write", "multiedit", "notebookedit", "apply_patch"),
    *("read_file", "write_file", "replace"),
    *("view", "create", "str_replace_editor"),
    *("create_file", "replace_string_in_file"),
}
_PATH_KEYS = ("file_path", "notebook_path", "absolute_path", "path", "filePath")
_PATCHED = ("*** Add File: ", "*** Update File: ", "*** Delete File: ")
_ENDED = r"(?:process |shellId.{0,80})?(?:exited|completed) with(?: exit)? code"
_STATUS = rf"(?im)^[^\w\n]*(?:exit code|{_ENDED}):? (-?\d+)"


def action(client: str, given: "dict[str, Any]", has_failed: bool) -> "dict[str, Any] | None":
    """Describes a finished call, or returns None if nothing could be recalled for it."""
    tool = str(given.get("tool_name") or given.get("toolName")).lower()
    if given.get("is_interrupt") or not (tool in _SHELLS or tool in _FILE_TOOLS):
        return None
    arguments = _fields(given.get("tool_input") or given.get("toolArgs"))
    command = _joined(arguments.get("command") or arguments.get("cmd") or arguments.get("input"))
    below = text(arguments.get("workdir") or arguments.get("dir_path"))
    folder = os.path.realpath(os.path.join(text(given.get("cwd")), below))
    named = [text(arguments.get(key)) for key in _PATH_KEYS] + _patched(command)
    files = [os.path.realpath(os.path.join(folder, name.strip())) for name in named if name]
    found: dict[str, Any] = {"folder": folder, "files": files[:MAX_FILES]}
    if tool not in _SHELLS:
        return found if files and not has_failed else None
    result = given.get("tool_response") or given.get("toolResult") or given.get("tool_result")
    output = _output(given.get("error")) or _output(result)
    if len(output) > ERROR_CHARACTERS:
        output = f"{output[: ERROR_CHARACTERS // 2]}\n{output[-ERROR_CHARACTERS // 2 :]}"
    if not has_failed and client != "claude-code":
        # Codex may give no status. Then only a known error in the output shows a failure.
        status = _status(output)
        has_failed = status != "0" if status else client == "codex"
    return found | {"command": command[:COMMAND_CHARACTERS], "error": output if has_failed else ""}


def text(value: object) -> str:
    """Gives a string without what cannot be stored or name a file."""
    given = value if isinstance(value, str) else ""
    return given.encode(errors="replace").decode().replace("\0", "")


def _patched(command: str) -> list[str]:
    return [line.partition(": ")[2] for line in command.split("\n") if line.startswith(_PATCHED)]


def _status(output: str) -> str | None:
    if not any(sign in output.lower() for sign in ("exit code", "with code")):
        return None
    import re  # which takes longer than all the rest of a hook

    found = re.search(_STATUS, output)
    return found[1] if found else None


def _fields(value: object) -> "dict[str, Any]":
    """Copilot CLI may give the arguments as JSON in a string, and a patch as it stands."""
    if isinstance(value, str):
        value = json.loads(value) if value.startswith("{") else {"input": value}
    return value if isinstance(value, dict) else {}


def _joined(command: object) -> str:
    if not isinstance(command, list):
        return text(command)
    words = [text(word) for word in command]
    return words[2] if len(words) == 3 and words[1] in ("-c", "-lc") else " ".join(words)


def _output(result: object) -> str:
    if not isinstance(result, dict):
        return text(result)
    keys = ("llmContent", "textResultForLlm", "text_result_for_llm", "output", "message")
    return next(filter(None, (text(result.get(key)) for key in keys)), "")
