"""Finds the daemon, and sends requests to it."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import requests

DEFAULT_URL = "http://127.0.0.1:7767"
CONNECT_TIMEOUT_SECONDS = 10
CHUNK_BYTES = 1 << 20

type StrPath = str | os.PathLike[str]


class SpoorError(Exception):
    """A failed request or session. `status_code` is the HTTP status, or None if there is none."""

    def __init__(self, message: str, status_code: int | None = None) -> None:
        super().__init__(message)
        self.status_code = status_code


def get_default_state_directory() -> Path:
    state_home = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state"
    return Path(os.environ.get("SPOOR_STATE") or Path(state_home, "spoor"))


def read_setting(variable: str, path: Path) -> str | None:
    try:
        return os.environ.get(variable) or path.read_text().strip()
    except OSError:
        return None


class Connection:
    def __init__(self, url: str | None = None, token: str | None = None, state_directory: StrPath | None = None):
        directory = Path(state_directory or get_default_state_directory())
        self.url = (url or read_setting("SPOOR_URL", directory / "url") or DEFAULT_URL).rstrip("/")
        if not (token := token or read_setting("SPOOR_TOKEN", directory / "token")):
            advice = "start spoord, pass state_directory, or set SPOOR_TOKEN"
            raise SpoorError(f"cannot read the token in {directory / 'token'}; {advice}")
        self._http = requests.Session()
        self._http.headers["Authorization"] = f"Bearer {token}"
        # A proxy from the environment would receive the token.
        self._http.trust_env = False

    def send_request(self, method: str, path: str, **options: Any) -> requests.Response:
        """Sends a request to a path under /api/v1/. `options` are those of the requests library."""
        try:
            timeout = (CONNECT_TIMEOUT_SECONDS, None)
            response = self._http.request(method, f"{self.url}/api/v1/{path}", timeout=timeout, **options)
        except requests.ConnectionError as error:
            raise SpoorError(f"cannot reach spoord at {self.url}") from error
        if response.ok:
            return response
        if response.headers.get("Content-Type") == "application/problem+json":
            raise SpoorError(response.json()["detail"], response.status_code)
        raise SpoorError(f"{self.url} answered HTTP {response.status_code}", response.status_code)

    def request_json(self, method: str, path: str, body: Any = None, **query: Any) -> Any:
        """Returns the JSON response, or None if it is empty. Query parameters that are None are omitted."""
        response = self.send_request(method, path, json=body, params=query)
        return response.json() if response.content else None

    def iterate_lines(self, path: str, **query: Any) -> Iterator[bytes]:
        """Yields the lines of a streamed response as they arrive, without empty ones."""
        with self.send_request("GET", path, params=query, stream=True) as response:
            try:
                yield from filter(None, response.iter_lines(CHUNK_BYTES, delimiter=b"\n"))
            except requests.RequestException as error:
                raise SpoorError(f"the response of {self.url} was interrupted") from error

    def close(self) -> None:
        self._http.close()
