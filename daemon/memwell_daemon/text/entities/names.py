"""The shapes of files and symbols, and the key under which all spellings of an entity meet."""

import re

from memwell_daemon.text.entities import technologies
from memwell_daemon.text.terms import fold, normalise

_EXTENSIONS = """
py pyi ipynb js jsx mjs cjs ts tsx vue svelte astro rs go java kt kts scala swift c h cc cpp hpp cs
rb erb php ex exs erl hs lua dart zig sh ps1 sql prisma graphql proto html css scss md mdx rst txt
json jsonl yaml yml toml ini cfg conf xml csv lock env tf tfvars gradle properties plist mod nix pdf
xlsx docx pptx png svg log parquet service
"""
_BARE_FILES = """
Dockerfile Makefile Gemfile Procfile Jenkinsfile Justfile Podfile Caddyfile CODEOWNERS README .env
.env.local .env.example .gitignore .dockerignore .npmrc .nvmrc .editorconfig .eslintrc .prettierrc
.bashrc .zshrc
"""
# Many folders hold a file of this name, so its folder is part of its name.
_COMMON_STEMS = """
index __init__ main mod lib page layout route routes utils util helpers types models views urls
tasks client server service handler handlers schema errors base conftest readme
"""

_FILE = re.compile(rf".*[\w\]]\.(?:{'|'.join(_EXTENSIONS.split())})")
_FILE_NAMES = frozenset(_BARE_FILES.split())
_COMMON = frozenset(_COMMON_STEMS.split())
_SEPARATORS = re.compile(r"[\s_.:'’@()`\"-]+")
_QUALIFIER = re.compile(r"\.|::|#")
_QUALIFIED = re.compile(r"[A-Za-z_]\w*(?:(?:\.|::|#)[A-Za-z_]\w*)*", re.ASCII)
_COMPOUND = re.compile(r"[A-Za-z0-9]_+[A-Za-z0-9]|[a-z]{2}\d*[A-Z]\w|[A-Z]{2}[A-Z][a-z]{3}")


def is_file(word: str) -> bool:
    last = word.rpartition("/")[2]
    return last in _FILE_NAMES or (" " not in word and bool(_FILE.fullmatch(last)))


def file_name(path: str) -> str:
    """`src/auth/session.py` and `session.py` are taken for one file."""
    parts = [part for part in path.split("/") if part.strip(".")] or [path]
    return "/".join(parts[-2 if parts[-1].partition(".")[0].lower() in _COMMON else -1 :])


def is_identifier(word: str) -> bool:
    return bool(_QUALIFIED.fullmatch(word))


def is_compound(word: str) -> bool:
    """snake_case or camelCase, which prose does not have."""
    return bool(_COMPOUND.search(word))


def symbol_name(qualified: str) -> str:
    """`Cart.add_item` is `add_item`, but `Cart.add` needs its class."""
    last = _QUALIFIER.split(qualified)[-1]
    return last if is_compound(last) else qualified


def key_of(name: str) -> str:
    """For a name that an entity goes by. "auth service" and `AuthService` have one key."""
    folded = fold(normalise(name))
    return folded if is_file(name) else _SEPARATORS.sub("", folded) or folded


def key_for(asked: str) -> str:
    """For a name as a caller writes it."""
    name = asked.strip().removesuffix("()")
    if technology := technologies.meant(name):
        return key_of(technology)
    if is_file(name):
        return key_of(file_name(name))
    if is_file(name.partition("::")[0]):
        name = name.partition("::")[2]
    name = re.sub(r"^the\s+", "", name, flags=re.I)
    return key_of(symbol_name(name) if is_identifier(name) else name)
