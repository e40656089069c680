import contextlib

import pytest

from api_contract import check_response
from harness import DATA_DIRECTORY, Daemon, Server
from resource_limits import start_limited_daemon

Daemon.check_response = staticmethod(check_response)


@pytest.fixture
def cleanup():
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def daemon(tmp_path):
    with Daemon(tmp_path) as running_daemon:
        yield running_daemon


@pytest.fixture
def limited_daemon(tmp_path):
    """A daemon under the memory and CPU limits of docs/limits.md."""
    with start_limited_daemon(tmp_path) as running_daemon:
        yield running_daemon


@pytest.fixture
def start_server(cleanup):
    """start_server(respond) returns a Server that stops when the test ends."""
    return lambda *arguments, **options: cleanup.enter_context(Server(*arguments, **options))


@pytest.fixture(scope="session")
def data_directory():
    """The directory of external test data. Skips the test if it is absent."""
    if not (DATA_DIRECTORY / "graphs").is_dir():
        pytest.skip(f"no data in {DATA_DIRECTORY}; set SPOOR_DATA")
    return DATA_DIRECTORY
