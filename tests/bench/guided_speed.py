#!/usr/bin/env python3
"""The default strategy's CPU time: guided_speed.py reference|scale.

reference: the whole of `spoor bench` against the NumPy reference, on the first run of pubmed-experimental.
scale: a step on a generated graph of 2,000,000 nodes against one of 200,000, until a twentieth of each is found."""

import csv
import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from harness import BUILD_DIRECTORY, DATA_DIRECTORY, run_cli  # noqa: E402


def run_bench(program, task, graphs, directory):
    """The result's row, and the CPU seconds of the whole program."""
    (directory / "tasks.json").write_text(json.dumps([task]))
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    output = subprocess.run(
        [*program, directory / "tasks.json", graphs, "--strategies", "guided", "--modes", "preview"],
        check=True,
        stdout=subprocess.PIPE,
        text=True,
    ).stdout
    seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    return next(csv.DictReader(output.splitlines(), delimiter="\t")), seconds


def measure_reference(directory):
    tasks = json.loads((DATA_DIRECTORY / "bench" / "tasks.json").read_text())
    task = next({**task, "seeds": task["seeds"][:1]} for task in tasks if task["name"] == "pubmed-experimental")
    spoor_row, spoor_seconds = run_bench(
        [BUILD_DIRECTORY / "spoor", "bench"], task, DATA_DIRECTORY / "graphs", directory
    )
    reference_row, reference_seconds = run_bench(
        [sys.executable, DATA_DIRECTORY / "bench" / "reference.py"], task, DATA_DIRECTORY / "graphs", directory
    )
    speeds = float(spoor_row["steps_per_cpu_s"]), float(reference_row["steps_per_cpu_s"])
    print(f"steps per CPU second: {speeds[0]:.0f} against {speeds[1]:.0f}, {speeds[0] / speeds[1]:.0f} times as many")
    print(
        f"with loading: {spoor_seconds:.2f} s against {reference_seconds:.1f} s,",
        f"{reference_seconds / spoor_seconds:.0f} times as fast",
    )


def measure_scale(directory):
    times = []
    for nodes in 200_000, 2_000_000:
        run_cli("generate", "scale-free", directory / str(nodes), "--nodes", nodes, timeout=None)
        task = {"name": "scale", "graph": str(nodes), "class": "computing", "stop_at": nodes // 20, "seeds": [["n0"]]}
        row, _ = run_bench([BUILD_DIRECTORY / "spoor", "bench"], task, directory, directory)
        times.append(1e6 / float(row["steps_per_cpu_s"]))
        print(f"{nodes} nodes: {task['stop_at'] + float(row['misses']):.0f} steps of {times[-1]:.0f} us", flush=True)
    print(f"{times[1] / times[0]:.2f} times as long")


if __name__ == "__main__":
    if sys.argv[1:] not in (["reference"], ["scale"]):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as directory:
        {"reference": measure_reference, "scale": measure_scale}[sys.argv[1]](Path(directory))
