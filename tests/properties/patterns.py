"""Finds every regular expression in the product, and the repetitive texts that would slow it."""

import ast
import gc
import importlib
import re
import time
from collections import defaultdict
from functools import cache
from itertools import permutations, zip_longest
from pathlib import Path
from re import _constants as op
from re import _parser
from types import FunctionType, ModuleType
from typing import NamedTuple

import memwell
import memwell_cli
import memwell_daemon
from tests.properties.limits import Runaway, cpu_limit

METHODS = {"match", "fullmatch", "search", "sub", "subn", "split", "findall", "finditer"}
CHARACTERS = "a 1\n-A._/中\t\r\"'`*#=:\\<[(!"
MARKS = "\"'`\\<[({*/"  # they open something, or keep it from closing
SCREENING_SIZE = 2000


class Found(NamedTuple):
    name: str
    pattern: re.Pattern
    is_anchored: bool  # it is only ever tried at one place in a text


def in_product():
    texts = {name: path.read_text() for name, path in _modules()}
    sources = {name: ast.parse(text) for name, text in texts.items()}
    uses = defaultdict(set)
    for name, tree in sources.items():
        for variable, method in _uses(tree):
            uses[name if variable.startswith("_") else "", variable].add(method)
    found = {}
    for name, tree in sources.items():
        module, short = importlib.import_module(name), name.partition(".")[2]
        for variable in _assigned(tree):
            methods = uses[name if variable.startswith("_") else "", variable]
            for pattern in _within(vars(module).get(variable)):
                is_anchored = bool(methods) and methods <= {"match", "fullmatch"}
                found.setdefault(pattern, Found(f"{short}.{variable}", pattern, is_anchored))
        inline = _inline(tree, vars(module)) if re.search(r"\bre\.", texts[name]) else ()
        for function, method, pattern in inline:
            is_anchored = method in ("match", "fullmatch")
            found.setdefault(pattern, Found(f"{short}.{function}", pattern, is_anchored))
    return list(found.values())


def pumps(pattern):
    """Pairs of an opening and a piece to repeat after it, for each repetition in the pattern."""
    found = set()
    for before, unit in _repetitions(_parser.parse(pattern.pattern, pattern.flags), ""):
        found |= {(before, unit), ("", before + unit), ("", before), ("", f"{before}{unit}\n")}
    marks = [mark for mark in dict.fromkeys("".join(sorted(map("".join, found)))) if mark in MARKS]
    found |= {(first, second + first) for first, second in permutations(marks[:5], 2)}
    return sorted(pump for pump in found if pump[1])


def pumped(pump, size):
    return pump[0] + pump[1] * (size // len(pump[1])) + "\x01!"


def runaway(found, size, limit_s):
    """A pump on which the pattern takes over `limit_s` at `size`. Only the slowest get that far."""
    candidates = pumps(found.pattern)
    for trial_size, kept in ((SCREENING_SIZE, 6), (SCREENING_SIZE * 4, 1), (size, 0)):
        costs = {}
        for pump in candidates:
            try:
                costs[pump] = _cost(found, pumped(pump, min(size, trial_size)), limit_s)
            except Runaway:
                return pump
        if trial_size >= size:
            break
        candidates = sorted(costs, key=costs.get, reverse=True)[:kept]
    return None


def _cost(found, text, limit_s):
    pattern, started = found.pattern, time.thread_time()
    text = text.encode() if isinstance(pattern.pattern, bytes) else text
    with cpu_limit(limit_s):
        pattern.fullmatch(text) if found.is_anchored else pattern.sub(text[:0], text)
    return time.thread_time() - started


def _modules():
    for package in (memwell, memwell_cli, memwell_daemon):
        folder = Path(package.__file__).parent
        for path in sorted(folder.rglob("*.py")):
            name = ".".join(path.relative_to(folder.parent).with_suffix("").parts)
            if path.stem != "__main__":
                yield name.removesuffix(".__init__"), path


def _assigned(tree):
    for node in tree.body:
        targets = getattr(node, "targets", None) or [getattr(node, "target", None)]
        yield from (n.id for t in targets if t for n in ast.walk(t) if isinstance(n, ast.Name))


def _uses(tree):
    """Each reading of a name, with the attribute that is taken of it."""
    parents = {node: parent for parent in ast.walk(tree) for node in ast.iter_child_nodes(parent)}
    for node, parent in parents.items():
        if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load):
            parent = parents[parent] if isinstance(parent, ast.IfExp) else parent
            yield getattr(node, "id", None) or node.attr, getattr(parent, "attr", None)


def _within(value, depth=5):
    if isinstance(value, re.Pattern):
        yield value
    elif depth and not isinstance(value, type | ModuleType | FunctionType | str):
        for inner in gc.get_referents(value):
            yield from _within(inner, depth - 1)


def _inline(tree, names):
    """Those inside functions, but for any that is built from the function's own values."""
    for function in ast.walk(tree):
        for call in ast.walk(function) if isinstance(function, ast.FunctionDef) else ():
            match call:
                case ast.Call(func=ast.Attribute(value=ast.Name(id="re"), attr=method)) if (
                    method in METHODS or method == "compile"
                ):
                    given = [*call.args[1:], *(keyword.value for keyword in call.keywords)]
                    flags = [ast.unparse(n) for n in given if ast.unparse(n).startswith("re.")]
                    source = f"re.compile({', '.join([ast.unparse(call.args[0]), *flags])})"
                    try:
                        yield function.name, method, eval(source, names)
                    except NameError:
                        continue


def _repetitions(nodes, before):
    for code, value in nodes:
        for inner in _branches(code, value):
            yield from _repetitions(inner, before)
        if _is_repeat(code) and value[1] > 20:
            yield from ((before, unit) for unit in _samples(value[2]))
        before += _samples([(code, value)])[0]


def _branches(code, value):
    if code is op.BRANCH:
        return value[1]
    if code is op.ATOMIC_GROUP:
        return [value]
    is_nested = _is_repeat(code) or code in (op.SUBPATTERN, op.ASSERT, op.ASSERT_NOT)
    return [value[-1]] if is_nested else []


def _is_repeat(code):
    return code in (op.MAX_REPEAT, op.MIN_REPEAT, op.POSSESSIVE_REPEAT)


def _samples(nodes):
    """A few texts that the nodes match, lookarounds aside."""
    choices = [_choices(code, value) for code, value in nodes]
    count = max(map(len, choices), default=1)
    return ["".join(each[index % len(each)] for each in choices) for index in range(count)]


def _choices(code, value):
    if code is op.LITERAL:
        return [chr(value)]
    if code in (op.IN, op.ANY, op.NOT_LITERAL):
        return _characters(code, tuple(value) if code is op.IN else value)
    if _is_repeat(code):
        return [sample * value[0] for sample in _samples(value[2])]
    if code in (op.BRANCH, op.SUBPATTERN, op.ATOMIC_GROUP):
        in_turn = zip_longest(*map(_samples, _branches(code, value)[:6]))
        return [sample for some in in_turn for sample in some if sample is not None][:6]
    return [""]


@cache
def _characters(code, value):
    members = value if code is op.IN else []
    own = [chr(v if c is op.LITERAL else v[0]) for c, v in members if c in (op.LITERAL, op.RANGE)]
    single = re._compiler.compile(_parser.SubPattern(_parser.State(), [(code, value)]))
    return list(dict.fromkeys(filter(single.match, [*CHARACTERS, *own[:3]])))[:6] or [""]
