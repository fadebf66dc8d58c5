"""A daemon takes a second or two to start, so tests share one unless they need their own."""

import os
from contextlib import closing

import pytest

from memwell_daemon.sessions.presence import LEASE
from tests.support.sandbox import Sandbox


@pytest.fixture(scope="session", autouse=True)
def scratch_environment(tmp_path_factory):
    """Code that runs in the tests' own process cannot reach the real home either."""
    folder = tmp_path_factory.mktemp("process")
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("MEMWELL_", "XDG_", "CLAUDE_", "CODEX_", "GEMINI_", "CURSOR_")):
                patch.delenv(name)
        patch.setenv("HOME", str(folder))
        patch.setenv("MEMWELL_HOME", str(folder / "memwell"))
        yield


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
