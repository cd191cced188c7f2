import pytest

from mayday.memory.address import using


@pytest.fixture
def server(postgres):
    return postgres


@pytest.fixture
def url(server):
    """Of an empty database."""
    server.sql(server.url(), "DROP SCHEMA IF EXISTS mayday, public CASCADE; CREATE SCHEMA public")
    return server.url()


@pytest.fixture(params=["sqlite", "postgres"])
def database(request):
    """Every store that the test opens is on this kind. Gives the URL, if it has one."""
    url = request.getfixturevalue("url") if request.param == "postgres" else None
    with using(url):
        yield url
