"""pyproject.toml names what the code imports, so nothing relies on another package's choices."""

import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
SHIPPED = [*PROJECT["dependencies"], *PROJECT["optional-dependencies"]["postgres"]]
OWN = {"memwell", "memwell_daemon", "memwell_cli", "tests", "bench"}
IMPORT = re.compile(r"^ *(?:import (\w+)[\w.]*(?: as \w+)?$|from (\w+)[\w.]* import )", re.M)


def names(requirements):
    return {re.sub("[_.]", "-", re.match(r"[\w.-]+", line)[0].lower()) for line in requirements}


@pytest.fixture(scope="module")
def imported():
    providers = packages_distributions()

    def packages(*folders):
        texts = (path.read_text() for folder in folders for path in (ROOT / folder).rglob("*.py"))
        modules = {"".join(found) for text in texts for found in IMPORT.findall(text)}
        foreign = modules - OWN - sys.stdlib_module_names
        return names(providers.get(module, [module])[0] for module in foreign)

    return packages


def test_the_dependencies_are_exactly_what_is_imported(imported):
    declared = names(SHIPPED)
    grammars = {name for name in declared if name.startswith("tree-sitter-")}  # loaded by name
    assert imported("shim", "daemon", "cli") == declared - grammars


def test_what_the_tests_import_is_declared(imported):
    declared = names([*SHIPPED, *PROJECT["optional-dependencies"]["dev"]])
    assert imported("tests") - declared == set()
