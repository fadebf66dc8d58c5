from contextlib import ExitStack, closing
from itertools import count

import pytest

from tests.backup.machines import Machine


@pytest.fixture
def machine(tmp_path):
    """Makes an empty store each time it is called."""
    numbers = count()
    with ExitStack() as stack:
        yield lambda: stack.enter_context(closing(Machine(tmp_path / f"machine{next(numbers)}")))
