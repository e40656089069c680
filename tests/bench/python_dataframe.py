#!/usr/bin/env python3
"""python_dataframe.py [NODES]: Session.to_dataframe() against pandas.read_json() on the saved export.

Needs the package: pip install ./python
"""

import sys
import tempfile
import time
from pathlib import Path

import pandas
import spoor

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from harness import Daemon, run_cli


def measure_seconds(name, read_table):
    wall_start, cpu_start = time.perf_counter(), time.process_time()
    row_count = len(read_table())
    wall_seconds, cpu_seconds = time.perf_counter() - wall_start, time.process_time() - cpu_start
    print(f"{name}: {row_count} rows in {wall_seconds:.2f} s, {cpu_seconds:.2f} CPU s")
    return wall_seconds, cpu_seconds


def main(directory, node_count=1_000_000):
    graph_directory = directory / "graph"
    run_cli("generate", "scale-free", graph_directory, "--nodes", node_count, "--words", 10, "--links", 2)
    with Daemon(directory) as daemon, spoor.Client(daemon.url, daemon.token) as client:
        session = client.start_session(
            source={"type": "graph", "graph": daemon.upload_graph(graph_directory)},
            seeds=["n0"],
            judge={"type": "field", "field": "class", "equals": "astronomy"},
            strategy="bfs",
            concurrency=64,
            budget={"nodes": None},
        )
        session.watch(show_progress=False)
        export_path = directory / "export.jsonl"
        daemon.run_cli("export", session.id, "-o", export_path)
        peer = measure_seconds("pandas.read_json", lambda: pandas.read_json(export_path, lines=True))
        own = measure_seconds("to_dataframe", session.to_dataframe)
    print(f"ratio: {own[0] / peer[0]:.2f} in wall time, {own[1] / peer[1]:.2f} in the client's CPU time")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch_directory:
        main(Path(scratch_directory), *map(int, sys.argv[1:]))
