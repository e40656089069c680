import warnings
from pathlib import Path
from typing import Self, Unpack, cast

from spoor import models
from spoor.connection import Connection, StrPath
from spoor.session import JudgeFunction, Session


class Client(Connection):
    """A connection to a daemon. Without arguments it finds the local one, as the command line does."""

    def start_session(
        self, *, judge: models.JudgeSpec | JudgeFunction, **options: Unpack[models.SessionOptions]
    ) -> Session:
        """Starts a session. The keyword arguments are the keys of a session request.

        If `judge` is a function, Session.watch() calls it with each fetched node, and records its decisions.
        """
        request = {**options, "judge": "human" if callable(judge) else judge}
        return self.get_session(
            self.request_json("POST", "sessions", request)["id"], judge if callable(judge) else None
        )

    def get_session(self, session_id: str | int, judge: JudgeFunction | None = None) -> Session:
        """Returns an existing session. Pass `judge` again to continue one that a function judges."""
        return Session(self, str(session_id), judge)

    def list_sessions(self) -> list[models.Status]:
        return cast(models.SessionList, self.request_json("GET", "sessions"))["sessions"]

    def read_references(self, path: StrPath) -> models.Import:
        """Reads a reference file, for `imports`. Its "records" also serve as seeds, prior labels or known targets."""
        result = self.send_request("POST", "imports", data=Path(path).read_bytes()).json()
        for problem in result["problems"]:
            warnings.warn(f"{path}, line {problem['line']}: {problem['reason']}", stacklevel=2)
        return {"name": Path(path).name, "records": result["records"]}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
