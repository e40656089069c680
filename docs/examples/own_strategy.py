#!/usr/bin/env python3
"""Compares a strategy of your own with Spoor's, on an uploaded graph: own_strategy.py URL GRAPH_ID CLASS <TOKEN"""

import collections
import json
import statistics
import sys
import time
import urllib.request
from typing import Any

URL, GRAPH, CLASS = sys.argv[1:]
TOKEN = sys.stdin.read().strip()
FETCH_COUNT = 50
OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))  # never send the token to a proxy


def call_api(path: str, body: Any = None, method: str | None = None) -> Any:
    request = urllib.request.Request(
        f"{URL}/api/v1/{path}",
        None if body is None else json.dumps(body).encode(),
        {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"},
        method=method,
    )
    with OPENER.open(request) as response:
        return json.loads(response.read() or "null")


def measure_own_recall(seeds: list[str]) -> float:
    """The strategy: each fetched node votes on its neighbors, +1 if it is a target and -0.5 if not."""
    request = {
        "source": {"type": "graph", "graph": GRAPH},
        "seeds": seeds,
        "strategy": "external",
        "paused": True,
        "judge": {"type": "field", "field": "class", "equals": CLASS},
        "budget": {"nodes": FETCH_COUNT},
    }
    session = "sessions/" + call_api("sessions", request)["id"]
    votes: dict[str, float] = collections.defaultdict(float, dict.fromkeys(seeds, float("inf")))
    for _ in range(FETCH_COUNT):
        if not votes:
            break
        best = max(votes, key=votes.__getitem__)
        del votes[best]
        step = call_api(f"{session}/step", {"node": best})
        for neighbor in step["neighbors"]:
            if neighbor["state"] == "frontier":
                votes[neighbor["id"]] += 1 if step["label"] == "target" else -0.5
    recall: float = call_api(session)["recall"]
    call_api(session, method="DELETE")
    return recall


job = call_api(
    "comparisons",
    {
        "graph": GRAPH,
        "class": CLASS,
        "strategies": ["guided", "bfs"],
        "runs": 3,
        "nodes": FETCH_COUNT,
        "centrality": False,
    },
)
while job["state"] in ("queued", "running"):
    time.sleep(0.1)
    job = call_api(f"comparisons/{job['id']}")
if job["state"] != "finished":
    sys.exit(job["error"])
for strategy in job["result"]["strategies"]:
    print(strategy["name"], f"{strategy['recall']['mean'][-1]:.3f}")
print("mine", f"{statistics.mean(map(measure_own_recall, job['result']['seeds'])):.3f}")
