import pytest

from tests.backup.conftest import machine as machine


@pytest.fixture
def pair(machine):
    return machine(), machine()
