#!/usr/bin/env python3
"""The daemon under load: service.py soak [MINUTES] | fairness [SESSIONS] | million [NODES] | search [NODES]."""

import contextlib
import itertools
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import urlencode

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from harness import Daemon, GraphServer, run_cli  # noqa: E402

JUDGE = {"type": "field", "field": "class", "equals": "astronomy"}
SOAK_PAUSE_SECONDS = 1.0


def generate_graph(directory, nodes, *options):
    run_cli("generate", "scale-free", directory / "graph", "--nodes", nodes, *options)
    return directory / "graph"


def read_seeds(graph, count=3):
    with open(graph / "nodes.csv") as table:
        return [line.split(",")[0] for line in table if ",astronomy" in line][-count:]


def get_disk_mb(daemon):
    return sum(path.stat().st_size for path in daemon.state_directory.glob("spoor.db*")) / 1e6


def exercise_session(daemon, spec, waits_for_finish):
    session = daemon.start_session(**spec)
    if waits_for_finish:
        daemon.wait_for_state(session)
        daemon.post(f"{session}/labels", {"node": spec["seeds"][0], "label": "other"})
    for view in ("nodes", "next", "network", "recall", "model"):
        daemon.get(f"{session}/{view}")
    daemon.request("GET", f"{session}/export")
    daemon.request_json("DELETE", session)


def measure_soak(daemon, serve_graph, minutes=30):
    """One session after another, over HTTP and from an upload; every third is deleted while it runs."""
    graph = generate_graph(daemon.directory, 5000)
    server, seeds = serve_graph(graph), read_seeds(graph)
    sources = [{"type": "node-api", "url": server.url}, {"type": "graph", "graph": daemon.upload_graph(graph)}]
    strategies = [
        entry["name"]
        for entry in daemon.get("strategies")["strategies"]
        if entry["name"] in ("guided", "bfs", "ssnet", "text", "degree")
    ]
    configurations = itertools.cycle(itertools.product(strategies, sources, (1, 8)))
    print("minute sessions memory_mb descriptors threads disk_mb cpu_s")
    start, count = time.monotonic(), 0
    for minute in range(1, minutes + 1):
        while time.monotonic() < start + 60 * minute:
            strategy, source, concurrency = next(configurations)
            count += 1
            exercise_session(
                daemon,
                {
                    "source": source,
                    "seeds": seeds,
                    "judge": JUDGE,
                    "strategy": strategy,
                    "concurrency": concurrency,
                    "budget": {"nodes": 200},
                },
                count % 3,
            )
            time.sleep(SOAK_PAUSE_SECONDS)
        resource_counts = [len(os.listdir(f"/proc/{daemon.process.pid}/{kind}")) for kind in ("fd", "task")]
        print(
            minute,
            count,
            f"{daemon.get_memory_mb('VmRSS'):.1f}",
            *resource_counts,
            f"{get_disk_mb(daemon):.1f}",
            daemon.get_cpu_seconds(),
            flush=True,
        )


def measure_fairness(daemon, serve_graph, count=100):
    """Equal sessions on one server, as fast as they go; the progress of each between two moments."""
    graph = generate_graph(daemon.directory, 20000)
    spec = {
        "source": {"type": "node-api", "url": serve_graph(graph).url},
        "seeds": read_seeds(graph),
        "judge": JUDGE,
        "budget": {"nodes": 20000},
        "paused": True,
    }
    for session in [daemon.start_session(**spec) for _ in range(count)]:
        daemon.post(f"{session}/resume")

    def get_fetched_counts():
        return [status["fetched"] for status in daemon.get("sessions")["sessions"]]

    before, latencies = get_fetched_counts(), []
    while sum(after := get_fetched_counts()) - sum(before) < 500 * count:
        start = time.monotonic()
        daemon.get("sessions/1/next")
        latencies.append(1000 * (time.monotonic() - start))
        time.sleep(0.2)
    fetch_counts = [late - early for early, late in zip(before, after, strict=True)]
    print(
        f"{count} sessions fetched {min(fetch_counts)} to {max(fetch_counts)} nodes each "
        f"(median {statistics.median(fetch_counts):.0f}); "
        f"Jain's index {sum(fetch_counts) ** 2 / count / sum(fetch_count**2 for fetch_count in fetch_counts):.4f}; "
        f"/next took a median {statistics.median(latencies):.0f} ms, at worst {max(latencies):.0f} ms; "
        f"{daemon.get_memory_mb():.0f} MB"
    )


def measure_million(daemon, serve_graph, nodes=1_000_000):
    """The daemon's CPU time for each tenth of a crawl, with the default strategy, of a graph half as large again."""
    graph = generate_graph(daemon.directory, nodes * 3 // 2)
    source = {"type": "node-api", "url": serve_graph(graph).url}
    session = daemon.start_session(source=source, seeds=read_seeds(graph), judge=JUDGE, concurrency=16, paused=True)
    print("fetched cpu_s memory_mb disk_mb")
    costs = []
    for tenth in range(1, 11):
        before = daemon.get_cpu_seconds()
        daemon.request_json("PATCH", session, {"budget": {"nodes": nodes * tenth // 10}})
        daemon.post(f"{session}/resume")
        while (status := daemon.get(session))["state"] == "running":
            time.sleep(0.5)
        costs.append(daemon.get_cpu_seconds() - before)
        print(status["fetched"], f"{costs[-1]:.1f} {daemon.get_memory_mb():.0f} {get_disk_mb(daemon):.0f}", flush=True)
    print(f"last tenth / first tenth: {costs[-1] / costs[0]:.2f}")


def measure_search(daemon, serve_graph, nodes=100_000):
    """The daemon's CPU time for one search of a session's records, each of 200 words."""
    graph = generate_graph(daemon.directory, nodes, "--words", 200, "--links", 2)
    source = {"type": "node-api", "url": serve_graph(graph).url}
    request = {"source": source, "seeds": read_seeds(graph), "judge": JUDGE, "strategy": "bfs", "concurrency": 16}
    session = daemon.start_session(**request, budget={"nodes": None})
    print(f"{daemon.wait_for_state(session, timeout=3600)['fetched']} records in {daemon.get_cpu_seconds():.1f} CPU s")
    for query in (
        "galaxy",
        "zymurgy",
        "thermostat",
        "galaxy zymurgy",
        '"galaxy galaxy galaxy galaxy galaxy"',
        "écologie",
    ):
        for sort in ({}, {"sort": "match"}):
            before = daemon.get_cpu_seconds()
            for _ in range(10):
                count = len(daemon.get(f"{session}/nodes?" + urlencode({"q": query, **sort}))["nodes"])
            print(f"{query} {sort or ''}: {count} listed, {100 * (daemon.get_cpu_seconds() - before):.0f} ms")


def main(name, *numbers):
    with contextlib.ExitStack() as stack:
        daemon = stack.enter_context(Daemon(stack.enter_context(tempfile.TemporaryDirectory())))

        def serve_graph(graph):
            return stack.enter_context(GraphServer(graph, daemon.directory / "serve.log"))

        {"soak": measure_soak, "fairness": measure_fairness, "million": measure_million, "search": measure_search}[
            name
        ](daemon, serve_graph, *map(int, numbers))


if __name__ == "__main__":
    main(*sys.argv[1:])
