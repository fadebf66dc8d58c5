"""All that a program may rely on, as one line for each fact. Run it to promise what is new."""

import inspect
import re
import tempfile
from contextlib import closing
from pathlib import Path

import anyio
from msgspec import inspect as types

import memwell
import memwell.gate
from memwell import hook, shim
from memwell.paths import Home
from memwell_cli import parser as memctl
from memwell_daemon import main as memwelld
from memwell_daemon.app import App
from memwell_daemon.core import arguments, settings
from memwell_daemon.tools.registry import OPERATIONS
from memwell_daemon.transport import mcp_server
from memwell_daemon.transport.http import app
from memwell_daemon.transport.http.site import Site

PROMISED = Path(__file__).with_name("surface.txt")


def current():
    parts = (_tools, _resources, _memctl, _other_programs, _settings, _routes, _python)
    return {line for part in parts for line in part()}


def promised():
    return set(PROMISED.read_text().splitlines()) if PROMISED.exists() else set()


def _tools():
    for operation in (each for each in OPERATIONS if each.tool_set != "viewer"):
        lead = f"tool {operation.name}"
        yield f"{lead} is in {operation.tool_set}, for {operation.access}"
        schema = arguments.schema(operation.arguments, frozenset())
        yield f"{lead} requires {sorted(schema.get('required', ()))}"
        for name, about in schema["properties"].items():
            yield f"{lead} takes {name}: {about['type']}"
            yield from (f"{lead} takes {name}={value}" for value in about.get("enum", ()))
        for result in operation.results:
            yield from _fields(f"{lead} gives", types.type_info(result), {})


def _fields(lead, kind, seen):
    """A record that recurs, such as a hit, is spelt out where it first stands."""
    match kind:
        case types.StructType(cls=cls) if cls not in seen:
            seen[cls] = True
            for field in kind.fields:
                path = f"{lead}{' ' if lead.endswith('gives') else '.'}{field.encode_name}"
                yield f"{path}: {_shape(field.type)}"
                yield from _fields(path, field.type, seen)
        case types.UnionType():
            for member in kind.types:
                yield from _fields(lead, member, seen)
        case types.Metadata():
            yield from _fields(lead, kind.type, seen)
        case types.CollectionType():
            yield from _fields(f"{lead}[]", kind.item_type, seen)
        case types.DictType():
            yield from _fields(f"{lead}.*", kind.value_type, seen)


def _shape(kind):
    match kind:
        case types.UnionType():
            return "|".join(dict.fromkeys(map(_shape, kind.types)))
        case types.Metadata():
            return _shape(kind.type)
        case types.CollectionType():
            return f"[{_shape(kind.item_type)}]"
        case types.LiteralType():
            return "str"
    return type(kind).__name__.removesuffix("Type").lower()


def _resources():
    return (f"resource {template}" for template in mcp_server._TEMPLATES.values())


def _memctl():
    root = memctl.command()
    root.list_commands(None)
    return _command("memctl", root)


def _command(path, command):
    shared = {"--help", "--home", "--json", "--url", "--token-file", "--allow-http", "-h"}
    yield f"command {path} requires {[p.opts[0] for p in command.params if p.required]}"
    for parameter in command.params:
        for flag in [*parameter.opts, *parameter.secondary_opts]:
            if flag.startswith("-") and (path == "memctl" or flag not in shared):
                yield f"command {path} {flag}"
        for choice in getattr(parameter.type, "choices", ()):
            yield f"command {path} {parameter.opts[0]}={choice}"
    for name, inner in getattr(command, "commands", {}).items():
        yield from _command(f"{path} {name}", inner)


def _other_programs():
    for parser in shim._parser(), memwelld._parser():
        flags = re.findall(r"--[\w-]+", parser.format_usage())
        yield from (f"command {parser.prog} {flag}" for flag in flags)
    words = [*hook.CLIENTS, *re.findall(r"--[\w-]+", hook.USAGE)]
    yield from (f"command memwell-hook {word}" for word in words)


def _settings():
    for section, struct in settings.SECTIONS.items():
        for key, about in arguments.schema(struct, frozenset())["properties"].items():
            yield f"setting {section}.{key}: {about['type']}"
            yield from (f"setting {section}.{key}={value}" for value in about.get("enum", ()))


def _routes():
    with tempfile.TemporaryDirectory() as folder:
        chosen = settings.Settings(http=settings.Http(port=0, auth="oauth"))
        app = App(Home(folder), chosen)
        services = app.services
        with closing(services.database):
            routes = anyio.run(_routes_of, services)
    for route in (route for route in routes if not route.path.startswith("/ui/")):
        for method in sorted(route.methods or {"ANY"}):
            yield f"route {method} {route.path}"


async def _routes_of(services):
    return app._routes(Site(services, services.settings.http, "http://127.0.0.1:1"))


def _python():
    for module in memwell, memwell.gate:
        for name in module.__all__:
            lead, value = f"python {module.__name__}.{name}", getattr(module, name)
            yield lead
            if inspect.isfunction(value) or inspect.isclass(value):
                yield from _parameters(lead, value)
            if inspect.isclass(value):
                own = {n: member for n, member in vars(value).items() if not n.startswith("_")}
                for attribute in own:
                    yield f"{lead}.{attribute}"
                    if inspect.isroutine(member := getattr(value, attribute)):
                        yield from _parameters(f"{lead}.{attribute}", member)


def _parameters(lead, function):
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # an exception that only has its base's
        return
    named = [each for each in parameters if each.name != "self"]
    for position, each in enumerate(named):
        place = f" at {position}" if each.kind == each.POSITIONAL_OR_KEYWORD else ""
        yield f"{lead} takes {each.name}{place}"
    needed = [each for each in named if each.default is each.empty and "VAR" not in each.kind.name]
    yield f"{lead} requires {[each.name for each in needed]}"


if __name__ == "__main__":
    PROMISED.write_text("".join(f"{line}\n" for line in sorted(promised() | current())))
