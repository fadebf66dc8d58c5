"""Settings: `config.toml`, with MEMWELL_<SECTION>_<KEY> in the environment taking precedence."""

import json
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from memwell.errors import MemwellError
from memwell.gate import policy
from memwell_daemon.core import arguments
from memwell_daemon.core.arguments import about
from memwell_daemon.core.files import write_atomically

Mode = Literal["fast", "auto", "quality"]


class Daemon(msgspec.Struct, frozen=True):
    readers: Annotated[int, about("Threads that read the database", ge=1, le=32)] = 3
    max_connections: Annotated[int, about("Clients at once", ge=1, le=4096)] = 512


class Http(msgspec.Struct, frozen=True):
    port: Annotated[int, about("Unset: no HTTP; 0: any free port", ge=0, le=65535)] | None = None
    host: Annotated[str, about("The address to listen on", min_length=1)] = "127.0.0.1"
    auth: Annotated[Literal["bearer", "oauth", "none"], about("How callers sign in")] = "bearer"
    public_url: Annotated[
        str,
        about("The URL that clients use, with no path", pattern=r"^(https?://[\w.:\[\]-]+/?)?$"),
    ] = ""
    allowed_hosts: Annotated[list[str], about("Other names that clients may use")] = []
    allowed_origins: Annotated[list[str], about("Sites whose pages may call")] = []
    tls_cert: Annotated[str, about("A PEM file with the certificate and its chain")] = ""
    tls_key: Annotated[str, about("A PEM file with its key")] = ""
    behind_proxy: Annotated[bool, about("A TLS proxy or container boundary is in front")] = False
    rate_limit: Annotated[int, about("Requests a second for each caller", ge=1, le=10**6)] = 50


class OAuth(msgspec.Struct, frozen=True):
    issuer: Annotated[str, about("Your identity provider; empty: the built-in sign-in")] = ""
    jwks_url: Annotated[str, about("Its keys; empty: discovered from the issuer")] = ""
    audience: Annotated[list[str], about("What `aud` may be; empty: this server's URL")] = []
    grants_claim: Annotated[str, about("Holds PROJECT=LEVEL", min_length=1)] = "memwell_grants"
    name_claim: Annotated[str, about("Names the author of writes", min_length=1)] = "sub"
    scopes: Annotated[list[str], about("What clients should ask the provider for")] = []


class Log(msgspec.Struct, frozen=True):
    level: Annotated[Literal["debug", "info", "warning", "error"], about("Least level")] = "info"
    max_kb: Annotated[int, about("Size at which the log is rotated", ge=1, le=10**6)] = 2048
    keep: Annotated[int, about("Rotated logs to keep", ge=1, le=100)] = 3


class Models(msgspec.Struct, frozen=True):
    embedding: Annotated[str, about("default, larger, multilingual, off, a model or a folder")] = (
        "default"
    )
    reranker: Annotated[str, about("default, off, a model or a folder")] = "default"
    download: Annotated[bool, about("Fetch a missing model")] = True
    device: Annotated[Literal["auto", "cpu"], about("auto uses CUDA where it works")] = "auto"
    workers: Annotated[int, about("Model runs at once; 0: the cores, up to 4", ge=0, le=64)] = 0
    reranker_idle_s: Annotated[int, about("Unload the reranker after", ge=1, le=10**6)] = 300


class Search(msgspec.Struct, frozen=True):
    mode: Annotated[Mode, about("The mode of a search that names none")] = "auto"
    rerank_ms: Annotated[int, about("Time that auto may spend reranking", ge=0, le=10**4)] = 0


class Hooks(msgspec.Struct, frozen=True):
    capture: Annotated[bool, about("Store agents' transcripts, and checkpoints from them")] = True
    inject: Annotated[bool, about("Give agents the brief, and all else that hooks recall")] = True
    at_files: Annotated[bool, about("Give a file's notes when it is first read or edited")] = True
    at_failures: Annotated[bool, about("Give what fixed a command that fails again")] = True
    at_subagents: Annotated[bool, about("Give a subagent the hard rules")] = True
    past_exchanges: Annotated[bool, about("Give a prompt the outcome of an earlier one")] = True
    suggest_remember: Annotated[bool, about("Suggest `remember` after a correction")] = True
    follow: Annotated[bool, about("Follow rule files, and agents' own notes")] = True
    capture_except: Annotated[list[str], about("Projects or folders without capture")] = []
    inject_except: Annotated[list[str], about("Projects or folders without injection")] = []


class Extractor(msgspec.Struct, frozen=True):
    url: Annotated[
        str, about("An OpenAI-compatible base URL; empty: off", pattern=r"^(https?://\S+)?$")
    ] = ""
    model: Annotated[str, about("The model to ask for")] = ""
    key_file: Annotated[str, about("A file that holds the API key, if one is needed")] = ""
    daily_requests: Annotated[int, about("Most requests in a day", ge=0, le=10**6)] = 100
    timeout_s: Annotated[int, about("Time to wait for an answer", ge=1, le=600)] = 30
    command: Annotated[
        str, about("An agent to read finished sessions, such as claude -p; empty: off")
    ] = ""
    daily_runs: Annotated[int, about("Most runs of the command in a day", ge=0, le=10**4)] = 10
    idle_s: Annotated[int, about("Time from a session's end to its run", ge=0, le=86_400)] = 600
    command_timeout_s: Annotated[int, about("Time that a run may take", ge=1, le=3600)] = 180


class Watch(msgspec.Struct, frozen=True):
    enabled: Annotated[bool, about("Watch the folders of connected clients for saves")] = True
    max_folders: Annotated[int, about("Most watches to ask the system for", ge=0, le=10**6)] = 8000
    poll_s: Annotated[int, about("Past that, look for saves this often", ge=1, le=3600)] = 15


class Lint(msgspec.Struct, frozen=True):
    delay_ms: Annotated[int, about("Quiet time after a save", ge=0, le=10**6)] = 1000
    timeout_s: Annotated[int, about("Time that a linter may take", ge=1, le=3600)] = 120


class Secrets(msgspec.Struct, frozen=True):
    keep_credentials: Annotated[bool, about("Let `get` return a kind=credential's value")] = False


class Backup(msgspec.Struct, frozen=True):
    keep: Annotated[int, about("Daily backups to keep; 0: take none", ge=0, le=1000)] = 7


class Gate(msgspec.Struct, frozen=True):
    """What is left unset is the profile's."""

    profile: Annotated[policy.Profile, about("Gives the defaults of the others")] = "both"
    judge: Annotated[Literal["caller", "endpoint"], about("endpoint: extractor.url")] = "caller"
    enabled: policy.Enabled | None = None
    names: policy.Names | None = None
    daily_cap: policy.DailyCap | None = None
    interval_s: policy.Interval | None = None
    same_topic_s: policy.SameTopic | None = None
    throttle_s: policy.Throttle | None = None
    judge_decides: policy.JudgeDecides | None = None
    eagerness: policy.Eagerness | None = None
    odds: policy.Odds | None = None
    minds_share: policy.MindsShare | None = None
    reply_chars: policy.ReplyChars | None = None


class Patrol(msgspec.Struct, frozen=True):
    enabled: Annotated[bool, about("Patrol and compact once a day, when idle")] = True
    idle_s: Annotated[int, about("Time without a call that counts as idle", ge=1, le=10**6)] = 600
    condense_days: Annotated[int, about("Unused days before a capsule", ge=1, le=10**5)] = 60
    decay_days: Annotated[int, about("Unused days for each step of decay", ge=1, le=10**5)] = 90


class Settings(msgspec.Struct, frozen=True):
    daemon: Daemon = Daemon()
    http: Http = Http()
    oauth: OAuth = OAuth()
    log: Log = Log()
    models: Models = Models()
    search: Search = Search()
    secrets: Secrets = Secrets()
    watch: Watch = Watch()
    lint: Lint = Lint()
    hooks: Hooks = Hooks()
    extractor: Extractor = Extractor()
    gate: Gate = Gate()
    backup: Backup = Backup()
    patrol: Patrol = Patrol()


class Setting(msgspec.Struct):
    name: str
    value: Any
    source: Literal["default", "file", "environment"]
    description: str | None


SECTIONS: dict[str, type[msgspec.Struct]] = {
    field.name: field.type for field in msgspec.structs.fields(Settings)
}


def load(path: Path, environ: Mapping[str, str] = os.environ) -> Settings:
    return _validate(_parse(path, _read(path)), environ, path)


def describe(path: Path) -> list[Setting]:
    settings, in_file = load(path), _parse(path, _read(path))
    described = []
    for section, struct in SECTIONS.items():
        for key, argument in arguments.arguments_of(struct).items():
            setting = Setting(f"{section}.{key}", None, "default", argument.description)
            setting.value = getattr(getattr(settings, section), key)
            if os.environ.get(variable(setting.name)):
                setting.source = "environment"
            elif key in in_file.get(section, {}):
                setting.source = "file"
            described.append(setting)
    return described


def save(path: Path, name: str, value: str) -> None:
    """Sets `section.key` in the file, keeping its comments and its order."""
    import tomlkit

    section, _, key = name.partition(".")
    checked = _validate({section: {key: value}}, {}, path)
    text = _read(path)
    _check_sections(_parse(path, text), path)
    document = tomlkit.parse(text)
    table = document.setdefault(section, tomlkit.table())
    if (chosen := getattr(getattr(checked, section), key)) is None:
        table.pop(key, None)
    else:
        table[key] = chosen
    write_atomically(path, tomlkit.dumps(document).encode())


def variable(name: str) -> str:
    return "MEMWELL_" + name.replace(".", "_").upper()


def _validate(in_file: dict[str, Any], environ: Mapping[str, str], path: Path) -> Settings:
    _check_sections(in_file, path)
    sections: dict[str, Any] = {}
    for section, struct in SECTIONS.items():
        variables = {key: variable(f"{section}.{key}") for key in struct.__struct_fields__}
        overrides = {key: environ[name] for key, name in variables.items() if environ.get(name)}
        try:
            sections[section] = arguments.parse(struct, in_file.get(section, {}) | overrides)
        except MemwellError as error:
            key = error.field or ""
            name, source = f"{section}.{key}", variables[key] if key in overrides else path
            message = error.message.replace(f"`{key}`", f"The setting `{name}` (in {source})")
            hint = "Correct it, or remove it for the default." if key in variables else error.hint
            raise MemwellError("bad_setting", message, hint, name) from None
    return Settings(**sections)


def _check_sections(in_file: dict[str, Any], path: Path) -> None:
    for name, section in in_file.items():
        if name not in SECTIONS or not isinstance(section, dict):
            message = f"`{name}` (in {path}) is not a section of the settings."
            raise MemwellError("bad_setting", message, f"Use: {', '.join(SECTIONS)}.", name)


def _parse(path: Path, text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        message = f"{path} is not valid TOML: {error}."
        raise MemwellError("bad_setting", message, "Correct that line.") from None


def _read(path: Path) -> str:
    try:
        data = path.read_bytes()
        return data.decode(json.detect_encoding(data))
    except FileNotFoundError:
        return ""
    except (OSError, UnicodeDecodeError) as error:
        message = f"{path} cannot be read: {error}."
        raise MemwellError("bad_setting", message, "Save it as readable UTF-8.") from None
