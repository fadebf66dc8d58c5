from contextlib import closing
from unittest import mock

import msgspec
import pytest

from memwell_daemon.patrol import survey
from memwell_daemon.runtime import child
from tests.backup.machines import Machine


def _in_this_process(request):
    parts = []
    with mock.patch.object(child, "emit", parts.append), mock.patch.object(survey, "gc"):
        survey.main(msgspec.to_builtins(request))
    yield from parts


@pytest.fixture
def store(tmp_path, monkeypatch):
    """The real operations, with no daemon and no child process, which take a second each."""
    monkeypatch.setattr(survey, "parts", _in_this_process)
    with closing(Machine(tmp_path / "one")) as machine:
        yield machine
