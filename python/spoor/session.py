import io
import itertools
import json
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Literal, Unpack, cast
from urllib.parse import quote

from tqdm.auto import tqdm

from spoor import models
from spoor.connection import Connection, SpoorError

if TYPE_CHECKING:
    import networkx
    import pandas

type JudgeFunction = Callable[[models.Node], bool]
"""Returns whether a node is a target."""
type LabelFilter = Literal["target", "other", "none"] | None
type NodeSelection = Literal["fetched", "frontier", "all"]

STOPPED_STATES = ("finished", "failed", "paused")
# Parsing many lines in one call is about twice as fast as parsing each.
LINES_PER_BATCH = 1000


class Session:
    """A session of the daemon. Methods that change it return its new status."""

    def __init__(self, connection: Connection, session_id: str, judge: JudgeFunction | None = None) -> None:
        self.id = session_id
        self._connection, self._judge = connection, judge
        self._path = "sessions/" + quote(session_id, safe="")

    def __repr__(self) -> str:
        return f"<Session {self.id} at {self._connection.url}>"

    def _request_status(self, method: str, suffix: str = "", body: Any = None) -> models.Status:
        return cast(models.Status, self._connection.request_json(method, self._path + suffix, body))

    def get_status(self) -> models.Status:
        return self._request_status("GET")

    def update(self, **change: Unpack[models.SessionChange]) -> models.Status:
        """Changes the budget, the stop rules or another setting. A finished session continues if it can."""
        return self._request_status("PATCH", body=change)

    def pause(self) -> models.Status:
        return self._request_status("POST", "/pause")

    def resume(self) -> models.Status:
        return self._request_status("POST", "/resume")

    def refresh(self) -> models.Status:
        """Starts the next run of a finished session."""
        return self._request_status("POST", "/refresh")

    def delete(self) -> None:
        self._connection.request_json("DELETE", self._path)

    def add_seeds(self, seeds: models.Seeds) -> models.Status:
        return self._request_status("POST", "/seeds", {"seeds": seeds})

    def add_import(self, records: models.Import) -> models.Status:
        return self._request_status("POST", "/imports", records)

    def add_query(self, query: str, source: str | None = None, max_results: int | None = None) -> models.Status:
        return self._request_status("POST", "/queries", {"query": query, "source": source, "max_results": max_results})

    def set_label(self, node_id: str, label: models.DecisionLabel, note: str | None = None) -> models.Status:
        """Records a decision; None withdraws it. The node keeps its note unless `note` is given."""
        decision = {"node": node_id, "label": label} | ({} if note is None else {"note": note})
        return self._request_status("POST", "/labels", decision)

    def set_labels(self, labels: Mapping[str, models.DecisionLabel]) -> models.Status:
        """Records the decisions of many nodes, by id: all of them, or none if one is invalid."""
        decisions = [{"node": node_id, "label": label} for node_id, label in labels.items()]
        return self._request_status("POST", "/labels/bulk", {"labels": decisions})

    def get_node(self, node_id: str) -> models.NodeDetail:
        return cast(models.NodeDetail, self._connection.request_json("GET", self._path + "/node", id=node_id))

    def get_review_queue(self, limit: int = 20) -> list[models.Node]:
        """Returns the nodes that wait for a decision, best first."""
        queue: models.ReviewQueue = self._connection.request_json("GET", self._path + "/review", limit=limit)
        return queue["nodes"]

    def _iterate_stream(self, **query: Any) -> Iterator[tuple[str, Any]]:
        """Yields the name and the data of each Server-Sent Event."""
        name = ""
        for line in self._connection.iterate_lines(self._path + "/events", **query):
            field, _, value = line.decode().partition(": ")
            if field == "event":
                name = value
            elif field == "data":
                yield name, json.loads(value)
        raise SpoorError(f"the daemon closed the event stream of session {self.id}")

    def iterate_events(self, after: int = 0) -> Iterator[models.Event]:
        """Yields the events that follow the id `after`, until the session is finished, failed or paused."""
        final_id = None
        for name, data in self._iterate_stream(after=after):
            if name == "status":
                final_id = data["last_event"] if data["state"] in STOPPED_STATES else None
            else:
                after = data["id"]
                yield data
            if final_id is not None and after >= final_id:
                return

    def _iterate_statuses(self) -> Iterator[models.Status]:
        """Yields each new status. With a judge function, it also decides the nodes that wait."""
        while True:
            for _, status in self._iterate_stream(only="status"):
                yield status
                if self._judge and status["to_review"]:
                    break
            # The stream is opened again afterwards, because the statuses that it holds are then outdated.
            while self._judge and (queue := self.get_review_queue(limit=1)):
                yield self.set_label(queue[0]["id"], "target" if self._judge(queue[0]) else "other")

    def watch(self, show_progress: bool = True) -> models.Status:
        """Waits until the session is finished or paused, and returns its status. Raises SpoorError if it fails."""
        with tqdm(desc=f"session {self.id}", unit=" nodes", disable=not show_progress) as progress_bar:
            for status in self._iterate_statuses():
                progress_bar.total = None if status.get("imported") else status["budget"]["nodes"]
                progress_bar.set_postfix(targets=status["targets"], state=status["state"], refresh=False)
                progress_bar.update((status.get("run_summary") or status)["fetched"] - progress_bar.n)
                has_undecided_nodes = self._judge and status["to_review"] and status["state"] == "finished"
                if status["state"] in STOPPED_STATES and not has_undecided_nodes:
                    break
        if status["state"] == "failed":
            raise SpoorError(f"session {self.id} failed: {status['error']}")
        return status

    def iterate_nodes(
        self, nodes: NodeSelection = "fetched", label: LabelFilter = None, since_run: int | None = None
    ) -> Iterator[dict[str, Any]]:
        """Yields the nodes with their whole text, as the JSON Lines export has them."""
        lines = self._connection.iterate_lines(
            self._path + "/export", format="jsonl", nodes=nodes, label=label, since_run=since_run
        )
        for batch in itertools.batched(lines, LINES_PER_BATCH, strict=False):
            yield from json.loads(b"[" + b",".join(batch) + b"]")

    def to_dataframe(
        self, nodes: NodeSelection = "fetched", label: LabelFilter = None, since_run: int | None = None
    ) -> pandas.DataFrame:
        """Returns a row for each node, with a column for each attribute. If its name is taken, that is source_NAME."""
        import pandas

        rows = list(self.iterate_nodes(nodes, label, since_run))
        attributes = pandas.DataFrame([row.pop("attrs") or {} for row in rows])
        table = pandas.DataFrame(rows) if rows else pandas.DataFrame(columns=["id", "label", "step", "score", "text"])
        return table.join(attributes.rename(columns=lambda name: f"source_{name}" if name in table else name))

    def to_networkx(self, nodes: NodeSelection = "fetched", label: LabelFilter = None) -> networkx.DiGraph[str]:
        """Returns the nodes with their attributes, and the links among them."""
        import networkx

        query = {"format": "graphml", "nodes": nodes, "label": label}
        response = self._connection.send_request("GET", self._path + "/export", params=query)
        return cast("networkx.DiGraph[str]", networkx.read_graphml(io.BytesIO(response.content)))
