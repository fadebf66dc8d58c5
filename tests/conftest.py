"""Daemons, commands and shims run in this process, unless the process is a test's subject."""

import os
import shutil
import sys
from contextlib import closing

import pytest

from bench import browser
from memwell_daemon.capture import follower, notes
from memwell_daemon.main import SWITCH_INTERVAL_S
from memwell_daemon.sessions.presence import LEASE
from tests.support import in_process, postgres
from tests.support.sandbox import MODELS, Sandbox, running

# The kinds of test that `make test` leaves to `make test-all`.
EXTRAS = {
    "browser": "it drives Chromium",
    "npm": "it runs a linter from npm",
    "client": "it runs a real client from npm",
    "cargo": "it runs Rust's linter",
    "soak": "it keeps a daemon under load",
    "kill": "it kills a daemon again and again",
    "postgres": "it runs PostgreSQL",
    "install": "it installs Memwell",
}
MARKERS = EXTRAS | {
    "extra": f"it is marked {', '.join(EXTRAS)}",
    "daemon_process": "its daemons and their helpers are real processes",
}
# Any one of these programs will do.
NEEDED = {"browser": browser.NAMES, "npm": ["npm"], "client": ["npm"], "cargo": ["cargo"]}
# These start first, so that no worker is left with one of them when the others have ended.
LONGEST = (
    "tests/manual/test_examples.py",
    "tests/search/test_large_store.py",
    "tests/search/test_meaning.py",
    "tests/properties/",
    "tests/faults/",
    "tests/code/",
    "tests/service/",
)


def pytest_configure(config):
    for name, meaning in MARKERS.items():
        config.addinivalue_line("markers", f"{name}: {meaning}")


def pytest_itemcollected(item):
    if "browser" in item.fixturenames:
        item.add_marker("browser")
    if "postgres" in item.fixturenames:
        item.add_marker("postgres")
        if not postgres.program("initdb"):
            item.add_marker(pytest.mark.skip(reason="it needs PostgreSQL's initdb"))
    for name in filter(item.get_closest_marker, EXTRAS):
        item.add_marker("extra")
        if name in NEEDED and not any(map(shutil.which, NEEDED[name])):
            item.add_marker(pytest.mark.skip(reason=f"it needs {' or '.join(NEEDED[name][:2])}"))


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: not item.nodeid.startswith(LONGEST))


@pytest.fixture(scope="session", autouse=True)
def scratch_environment(tmp_path_factory):
    """Code that runs in the tests' own process cannot reach the real home either."""
    folder = tmp_path_factory.mktemp("process")
    theirs = ("MEMWELL_", "XDG_", "CLAUDE_", "CODEX_", "GEMINI_", "CURSOR_")
    env = {name: value for name, value in os.environ.items() if not name.startswith(theirs)}
    env |= {"HOME": str(folder), "MEMWELL_HOME": str(folder / "memwell")}
    env |= {"MEMWELL_MODEL_DIR": MODELS, "TZ": "UTC"}
    sys.setswitchinterval(SWITCH_INTERVAL_S)
    with in_process.environment(env), running(in_this_process=True):
        yield env


@pytest.fixture(autouse=True)
def daemon_process_if_marked(request, scratch_environment, sharing):
    in_process.adopt(scratch_environment)
    if not request.node.get_closest_marker("daemon_process"):
        yield
        in_process.adopt(scratch_environment)
        return
    used = [value for value in request.node.funcargs.values() if isinstance(value, Sandbox)]
    with running(in_this_process=False):
        for sandbox in used:
            sandbox.move_to_a_process()
        yield
    for sandbox in filter(sharing.__contains__, used):
        sandbox.restart()


@pytest.fixture
def box(tmp_path):
    """An empty home of the test's own, with no daemon running yet."""
    with closing(Sandbox(tmp_path)) as sandbox:
        yield sandbox


@pytest.fixture(scope="session")
def sharing():
    """The shared sandboxes that have been started."""
    return []


@pytest.fixture(scope="session")
def shared(tmp_path_factory, sharing):
    """A running daemon without models. Keep to a project of your own, and out of `global`."""
    with closing(Sandbox(tmp_path_factory.mktemp("shared"))) as sandbox:
        sandbox.start()
        sharing.append(sandbox)
        yield sandbox


@pytest.fixture(scope="session")
def shared_with_models(tmp_path_factory, sharing):
    """As `shared`, with the real default models."""
    folder = tmp_path_factory.mktemp("models")
    with closing(Sandbox(folder, models_embedding=None, models_reranker=None)) as sandbox:
        sandbox.wait()
        sharing.append(sandbox)
        yield sandbox


@pytest.fixture(scope="module", autouse=True)
def no_hook_outlives_its_tests(sharing):
    """To a daemon, pytest is one agent: a later shim would join the session of an earlier hook."""
    yield
    for sandbox in sharing:
        sandbox.query("DELETE FROM holds WHERE client = ?", LEASE)


@pytest.fixture
def patient(monkeypatch):
    """A brief waits for the files and transcripts that are being read, however busy the machine."""
    for reader in (follower, notes):
        monkeypatch.setattr(reader, "PATIENCE_S", 30)


@pytest.fixture
def project():
    """A name that no other test uses, or comes close to."""
    return f"p{os.urandom(8).hex()}"


@pytest.fixture
def memory(shared, project):
    shared.wait()  # behind another test's import, a write's entities would come late
    with shared.client(project) as client:
        yield client


@pytest.fixture
def semantic(shared_with_models, project):
    with shared_with_models.client(project) as client:
        yield client


@pytest.fixture
def agent(shared, project):
    """A shim that answers in text, as an editor's does."""
    shared.wait()
    with closing(shared.shim("--project", project)) as shim:
        yield shim
