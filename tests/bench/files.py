#!/usr/bin/env python3
"""Measures reading a graph and exporting a session: files.py read|export [NODES]."""

import csv
import http.client
import itertools
import random
import resource
import sys
import tempfile
import threading
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from harness import Daemon, GraphServer

HUB_DEGREE = 20
EXPORTS = (
    ["format=csv", "format=csv&nodes=frontier"]
    + [f"format={name}&nodes=all" for name in ("jsonl", "ris", "bibtex", "graphml", "graph")]
    + ["format=report"]
)


def write_graph(directory, count, edges):
    rng, words = random.Random(1), [f"word{number}" for number in range(5000)]
    with open(directory / "nodes.csv", "w") as file:
        file.write("id,class,text\n")
        file.writelines(f"W{node},c{node % 5},{' '.join(rng.choices(words, k=10))}\n" for node in range(count))
    with open(directory / "edges.csv", "w") as file:
        file.write("source,target\n")
        file.writelines(f"W{source},W{target}\n" for source, target in edges)


def measure_reading(directory, count=2_000_000):
    """The peer does less: it numbers the ids with Python's csv module and a dict, and builds no adjacency lists."""
    rng = random.Random(2)
    write_graph(directory, count, ((edge // 5, rng.randrange(count)) for edge in range(5 * count)))
    with GraphServer(directory, directory / "log") as server:
        spoor_seconds, memory = server.get_cpu_seconds(), server.get_memory_mb()
    start = time.process_time()
    with open(directory / "nodes.csv") as nodes, open(directory / "edges.csv") as edges:
        numbers = {row[0]: number for number, row in enumerate(csv.reader(nodes))}
        ends = [numbers.get(end) for row in csv.reader(edges) for end in row]
    peer_seconds = time.process_time() - start
    print(
        f"{count} nodes, {len(ends) // 2 - 1} edges: {spoor_seconds:.1f} CPU s and {memory:.0f} MB; "
        f"Python {peer_seconds:.1f} s and {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB; "
        f"{peer_seconds / spoor_seconds:.1f} times"
    )


def download_export(daemon, path):
    connection = http.client.HTTPConnection("127.0.0.1", daemon.port)
    connection.request("GET", "/api/v1/" + path, headers={"Authorization": "Bearer " + daemon.token})
    reply = connection.getresponse()
    assert reply.status == 200, reply.read()
    return sum(map(len, iter(lambda: reply.read(1 << 20), b"")))


def measure_interference(daemon, session, name, action):
    """Prints what an action does to the daemon's memory, and to the step rate of the session that it reads."""
    finished, changes = threading.Event(), [(time.monotonic(), daemon.get(session)["fetched"])]

    def record_steps():
        while not finished.wait(0.02):
            if (fetched := daemon.get(session)["fetched"]) != changes[-1][1]:
                changes.append((time.monotonic(), fetched))

    Path(f"/proc/{daemon.process.pid}/clear_refs").write_text("5")  # resets the peak
    memory, cpu = daemon.get_memory_mb("VmRSS"), daemon.get_cpu_seconds()
    watcher = threading.Thread(target=record_steps)
    watcher.start()
    size = action() or 0
    finished.set()
    watcher.join()
    changes.append((time.monotonic(), daemon.get(session)["fetched"]))
    pause = max(later[0] - earlier[0] for earlier, later in itertools.pairwise(changes))
    step_rate = (changes[-1][1] - changes[0][1]) / (changes[-1][0] - changes[0][0])
    print(
        f"{name:30} {size / 1e6:5.0f} MB, {daemon.get_cpu_seconds() - cpu:4.1f} CPU s, memory "
        f"{daemon.get_memory_mb() - memory:+5.1f} MB, {step_rate:3.0f} steps/s, longest pause {1000 * pause:4.0f} ms",
        flush=True,
    )


def measure_exports(directory, count=1_000_000):
    """A tree, crawled until all of it is seen; then the crawl goes on, one fetch every 10 ms, under each export."""
    hub_count = count // HUB_DEGREE
    write_graph(directory, count, ((1 + node % hub_count if node > hub_count else 0, node) for node in range(1, count)))
    with Daemon(directory) as daemon:
        session = daemon.start_session(
            source={"type": "graph", "graph": daemon.upload_graph(directory), "latency_ms": 10},
            seeds=["W0"],
            judge={"type": "field", "field": "class", "equals": "c0"},
            strategy="bfs",
            concurrency=64,
            budget={"nodes": hub_count + 500},
        )
        status = daemon.wait_for_state(session, timeout=900)
        print(f"{status['seen']} nodes seen, {status['fetched']} fetched")
        daemon.request_json("PATCH", session, {"budget": {"nodes": count}, "concurrency": 1})
        measure_interference(daemon, session, "no export", lambda: time.sleep(5))
        for query in EXPORTS:
            measure_interference(
                daemon, session, query, lambda query=query: download_export(daemon, f"{session}/export?{query}")
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        {"read": measure_reading, "export": measure_exports}[sys.argv[1]](Path(directory), *map(int, sys.argv[2:]))
