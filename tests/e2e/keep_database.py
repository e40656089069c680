#!/usr/bin/env python3
"""At each release: writes a database, and some of what the API says of it, for all later versions to be tested on."""

import gzip
import json
import tempfile
from pathlib import Path

from graphs import JUDGE, Graph, generate_communities
from harness import Daemon

STEADY = ("name", "state", "fetched", "targets", "spent", "budget", "created", "steps", "labels", "nodes", "edges")


def fill(daemon):
    edges = generate_communities(20, 40)
    graph = Graph(edges)
    nodes = "".join(f"{node},{'in' if node[0] == 't' else 'out'},{graph.get_text(node)}\n" for node in graph.neighbors)
    daemon.post("graphs", {"nodes": "id,class,text\n" + nodes, "edges": "".join(f"{a},{b}\n" for a, b in edges)})
    common = {"source": {"type": "graph", "graph": "1"}, "seeds": ["t0", "t1", "gone"], "budget": {"nodes": 25}}
    daemon.wait_for_state(daemon.start_session(**common, name="Inselzellen – früh", judge=JUDGE))
    daemon.post("sessions/1/labels", {"node": "t0", "label": "target", "note": "checked"})
    daemon.wait_for_state(
        daemon.start_session(
            **common,
            judge="human",
            known_targets=["t9"],
            prior_labels=[{"id": "o3", "text": "market", "label": "other"}],
        ),
        "waiting",
    )
    daemon.post("sessions/2/labels", {"node": "t0", "label": "target"})
    daemon.post("sessions/2/pause")


def main():
    with tempfile.TemporaryDirectory() as directory:
        with Daemon(directory) as daemon:
            fill(daemon)
            paths = ["graphs/1", *(f"sessions/{id}{view}" for id in (1, 2) for view in ("", "/steps", "/labels"))]
            responses = {
                path: {key: value for key, value in daemon.get(path).items() if key in STEADY} for path in paths
            }
            stem = Path(__file__).with_name("databases") / daemon.get("whoami")["version"]
        Path(f"{stem}.db.gz").write_bytes(gzip.compress((daemon.state_directory / "spoor.db").read_bytes(), mtime=0))
    Path(f"{stem}.json").write_text(json.dumps(responses) + "\n")


if __name__ == "__main__":
    main()
