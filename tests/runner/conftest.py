import pytest

from mayday.runner.pool import Pool


@pytest.fixture(scope="session")
def pool():
    """One worker, so that each run meets whatever the run before it left behind."""
    with Pool(1) as shared:
        yield shared
