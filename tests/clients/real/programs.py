"""The real clients, each in a scratch home, with a made-up key and the scripted model."""

import json
import os
import platform
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress

import pytest

from memwell_cli.clients.table import CLIENTS
from tests.clients.real.app_server import AppServer
from tests.clients.real.model import Model, Use
from tests.support.agents import PATIENT_HOOKS
from tests.support.node import node_modules
from tests.support.sandbox import PATIENCE_S

SYSTEM = f"{sys.platform}-{'x64' if platform.machine() == 'x86_64' else 'arm64'}"
NODE = shutil.which("node")  # before the tests change PATH


def installed(package, name):
    """Returns the node_modules that hold a package, or skips the test."""
    try:
        return node_modules((package,), f"clients/{name}")
    except subprocess.SubprocessError:
        pytest.skip(f"npm could not install {package}")


class Program:
    """A user who has started this client once, and trusts the repository that they work in."""

    name: str  # as `memctl setup` knows it
    package: str
    command: str  # in node_modules; install scripts are not run, so some have no link in .bin
    headless: tuple[str, ...] = ("-p",)
    may_run: tuple[str, ...] = ()  # the options that allow shell commands
    resumes: tuple[str, ...] = ("--continue",)  # after the prompt: go on with the last session
    may_remember: tuple[str, ...] = ()  # those that it needs beside Memwell's set-up

    def __init__(self, box):
        self.path = installed(self.package, self.name) / self.command
        self.box, self.model, self.folder = box, Model(), box.repository("shop").resolve()
        self.memory = box.client(self.folder)
        proxies = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"), self.model.url)
        self.env = {
            "HOME": str(box.user_home),
            "PATH": f"{os.path.dirname(NODE)}{os.pathsep}{os.defpath}",
            "TMPDIR": str(box.folder),
            "SHELL": "/bin/bash",
            "NO_COLOR": "1",
            "NO_PROXY": "127.0.0.1",
            **PATIENT_HOOKS,
            **proxies,
            **self.configure(),
        }

    def configure(self):
        """Writes the client's settings, and returns its variables."""
        raise NotImplementedError

    def calls(self, tool, **arguments):
        """The step by which the model calls one of Memwell's tools."""
        return Use(tool, arguments)

    def set_up(self, *options):
        """Sets up Claude Code too, since other clients read some of its files."""
        done = self.box.memctl("setup", "--client", f"{self.name},claude-code", "--yes", *options)
        assert done.returncode == 0, done.stderr

    def turn(self, prompt, *steps, options=()):
        """Runs one headless turn, and returns the requests that reached the model for it."""
        self.model.requests.clear()
        self.model.scripts[prompt] = list(steps)
        printed = self.run(*self.headless, prompt, *options)
        assert not self.model.scripts.pop(prompt), printed
        return self.model.heard(prompt)

    def resumed(self, prompt, *steps):
        return self.turn(prompt, *steps, options=self.resumes)

    def run(self, *arguments):
        # A file, not a pipe: a client may leave a child behind that holds it open.
        with tempfile.TemporaryFile("w+") as out:
            with self.started(*arguments, stdin=subprocess.DEVNULL, stdout=out, stderr=out) as run:
                status = run.wait(PATIENCE_S * 2)
            out.seek(0)
            assert status == 0, out.read()
            return out.read()

    @contextmanager
    def started(self, *arguments, **streams):
        """At the end, whatever the client has left in its process group is ended too."""
        options = {"cwd": self.folder, "env": self.env, "start_new_session": True, "text": True}
        with subprocess.Popen([self.path, *arguments], **options, **streams) as process:
            try:
                yield process
            finally:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)

    def write(self, name, content):
        (path := self.box.user_home / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))

    def diagnosis(self):
        """What `doctor` says of this client, as levels and messages."""
        findings = json.loads(self.box.memctl("--json", "doctor").stdout)["findings"]
        titles = {client.title for client in CLIENTS if client.name == self.name}
        return [
            (found["level"], found["message"]) for found in findings if found["check"] in titles
        ]

    def close(self):
        self.model.close()


def each(*programs):
    """Runs a test with each of these as its `program`."""
    ids = [program.name for program in programs]
    return pytest.mark.parametrize("program", programs, ids=ids, indirect=True)


class ClaudeCode(Program):
    name, package = "claude-code", "@anthropic-ai/claude-code@2.1.358"
    command = f"@anthropic-ai/claude-code-{SYSTEM}/claude"
    headless = ("--permission-mode", "default", "-p")
    may_run = ("--allowedTools", "Bash")

    def configure(self):
        projects = {str(self.folder): {"hasTrustDialogAccepted": True}}
        self.write(".claude.json", {"hasCompletedOnboarding": True, "projects": projects})
        return {
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": "made-up",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
        }

    def calls(self, tool, **arguments):
        return Use(f"mcp__memwell__{tool}", arguments)

    def reads(self, name):
        return Use("Read", {"file_path": str(self.folder / name)})

    def runs(self, command):
        return Use("Bash", {"command": command})

    def delegates(self, task):
        about = {"description": "Audit", "subagent_type": "general-purpose"}
        return [Use("Agent", {"prompt": task, **about})]


class Codex(Program):
    name, package, command = "codex", "@openai/codex@0.177.3", ".bin/codex"
    headless = ("exec",)
    may_run = ("--sandbox", "danger-full-access")  # its sandbox needs more than a container gives

    def configure(self):
        settings = f"""\
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false

[model_providers.scripted]
name = "scripted"
base_url = "{self.model.url}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"

[projects."{self.folder}"]
trust_level = "trusted"
"""
        self.write(".codex/config.toml", settings)
        return {"SCRIPTED_KEY": "made-up"}

    def calls(self, tool, **arguments):
        return self._script(f"mcp__memwell__{tool}", arguments)

    def reads(self, name):
        return self.runs(f"cat {name}")

    def runs(self, command):
        return self._script("exec_command", {"cmd": command})

    def delegates(self, task):
        spawn = Use("spawn_agent", {"task_name": "audit", "message": task, "fork_turns": "none"})
        return [spawn, Use("wait_agent", {"timeout_ms": PATIENCE_S * 1000})]

    def set_up(self, *options, trusts_hooks=True):
        super().set_up(*options)
        if trusts_hooks:
            with self.app_server() as server:
                server.trust_hooks()

    @contextmanager
    def app_server(self):
        with self.started("app-server", stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            yield AppServer(process, self.folder)

    def resumed(self, prompt, *steps):
        self.headless = ("exec", "resume", "--last")
        return self.turn(prompt, *steps)

    def _script(self, tool, arguments):
        return Use("exec", f"text(await tools.{tool}({json.dumps(arguments)}))")


class Gemini(Program):
    name, package, command = "gemini", "@google/gemini-cli@0.72.0", ".bin/gemini"
    may_run = ("--allowed-tools", "run_shell_command")
    resumes = ("--resume", "latest")

    def configure(self):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "model": {"name": "gemini-2.5-pro"},
        }
        self.write(".gemini/settings.json", settings)
        self.write(".gemini/trustedFolders.json", {str(self.folder): "TRUST_FOLDER"})
        return {
            "GOOGLE_GEMINI_BASE_URL": self.model.url,
            "GEMINI_API_KEY": "made-up",
            "GEMINI_CLI_NO_RELAUNCH": "1",  # it would load itself twice
        }

    def calls(self, tool, **arguments):
        return Use(f"mcp_memwell_{tool}", arguments)

    def reads(self, name):
        return Use("read_file", {"file_path": name})

    def runs(self, command):
        return Use("run_shell_command", {"command": command})


class OpenCode(Program):
    name, package = "opencode", "opencode-ai@1.19.5"
    command = f"opencode-{SYSTEM}/bin/opencode"
    headless = ("run",)

    def configure(self):
        options = {"baseURL": f"{self.model.url}/v1", "apiKey": "made-up"}
        provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"m": {}}}
        settings = {"model": "scripted/m", "provider": {"scripted": provider}}
        self.write(".config/opencode/opencode.json", settings)
        off = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS")
        return {"npm_config_offline": "true"} | {f"OPENCODE_DISABLE_{name}": "1" for name in off}


class Copilot(Program):
    name, package, command = "copilot", "@github/copilot@1.0.102", ".bin/copilot"
    may_run = ("--allow-tool", "shell")
    may_remember = ("--allow-tool", "memwell", "--deny-tool", "memwell(forget)")

    def configure(self):
        return {
            "COPILOT_PROVIDER_BASE_URL": f"{self.model.url}/v1",
            "COPILOT_MODEL": "scripted",
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
        }

    def reads(self, name):
        return Use("view", {"path": str(self.folder / name)})

    def runs(self, command):
        return Use("bash", {"command": command, "description": "Run it"})
