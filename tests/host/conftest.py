import pytest

from support.hosting import Processes


@pytest.fixture
def processes(isolated):
    started = Processes()
    yield started
    started.end()
