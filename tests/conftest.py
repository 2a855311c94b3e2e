import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

from support import SHARED

settings.register_profile("seeded", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    """As in a job. The threads of two workers would wait on each other."""
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("the folder ../shared, with public samples and reference tables, is absent")
    return SHARED
