import pytest
from hypothesis import settings

from support import SHARED

settings.register_profile("seeded", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("the folder ../shared, with public samples and reference tables, is absent")
    return SHARED
