#!/usr/bin/env python3
"""Measures the dashboard in headless Chromium: dashboard.py pages|review|network."""

import random
import statistics
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from browser import run_scenario  # noqa: E402
from harness import Daemon, GraphServer, Server, run_cli  # noqa: E402

LINKS_PER_NODE = 200
WORDS = [f"word{number}" for number in range(5000)]


def format_distribution(times):
    p95 = statistics.quantiles(times, n=20)[-1]
    return f"median {statistics.median(times):.0f} ms, 95% within {p95:.0f} ms, worst {max(times):.0f} ms"


def serve_tree_node(request):
    """Serves an infinite tree in which every node has LINKS_PER_NODE children."""
    node = int(request.path.rsplit("/", 1)[1])
    rng = random.Random(node)
    children = [rng.getrandbits(48) for _ in range(LINKS_PER_NODE)]
    return 200, {
        "id": node,
        "text": " ".join(rng.choices(WORDS, k=150)),
        "attrs": {"class": rng.choice("AB")},
        "neighbors": [{"id": child, "text": " ".join(rng.choices(WORDS, k=6))} for child in children],
    }


def measure_pages(daemon):
    with Server(serve_tree_node) as server:
        session = daemon.start_session(
            source={"type": "node-api", "url": server.url},
            seeds=["1"],
            concurrency=4,
            judge={"type": "field", "field": "class", "equals": "A"},
            budget={"nodes": 1_000_000 // LINKS_PER_NODE},
        )
        status = daemon.wait_for_state(session, timeout=1800)
    print(f"{status['seen']:,} nodes seen, {status['fetched']:,} fetched")
    start_cpu_seconds = daemon.get_cpu_seconds()
    for name, time in run_scenario("benchmark-pages", daemon, session=session, absentText="no such words").items():
        print(f"{name:24}{time:6.0f} ms")
    print(f"the daemon's CPU for all of them: {(daemon.get_cpu_seconds() - start_cpu_seconds) * 1000:.0f} ms")


def start_graph_server(daemon):
    run_cli("generate", "scale-free", daemon.directory / "graph")
    return GraphServer(daemon.directory / "graph", daemon.directory / "serve.log", "--latency-ms", "0")


def measure_review(daemon):
    with start_graph_server(daemon) as server:
        session = daemon.start_session(
            source={"type": "node-api", "url": server.url}, seeds=["n0"], judge={"type": "human"}
        )
        times = run_scenario("benchmark-review", daemon, session=session, recordCount=200, readingMs=250)
        print("key to next record:", format_distribution(times))


def measure_network(daemon):
    with start_graph_server(daemon) as server:
        session = daemon.start_session(
            source={"type": "node-api", "url": server.url},
            seeds=["n0"],
            strategy="bfs",
            judge={"type": "field", "field": "class", "equals": "computing"},
            budget={"nodes": 5000},
            concurrency=8,
        )
        daemon.wait_for_state(session)
    network = daemon.get(session + "/network?limit=5000")
    print(f"{len(network['nodes']):,} nodes, {len(network['edges']):,} edges; time between frames:")
    for name, intervals in run_scenario("benchmark-network", daemon, session=session).items():
        print(f"{name:28}{format_distribution(intervals)}, over {sum(intervals) / 1000:.1f} s")


if __name__ == "__main__":
    benchmarks = {"pages": measure_pages, "review": measure_review, "network": measure_network}
    run_benchmark = benchmarks.get(" ".join(sys.argv[1:])) or sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as directory, Daemon(directory) as running_daemon:
        run_benchmark(running_daemon)
