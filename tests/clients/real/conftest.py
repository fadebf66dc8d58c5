from contextlib import closing

import pytest


@pytest.fixture
def program(request, box, patient):
    """The client whose class the test is parametrised with."""
    with closing(request.param(box)) as program:
        yield program
