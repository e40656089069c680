#!/usr/bin/env python3
"""The speed of screening: reviews.py asreview PEER_PYTHON [POOL...] | latency [RECORD_COUNT].

asreview: the first run of some pools in `spoor bench` and in the package asreview, which PEER_PYTHON must have.
latency: the daemon's time to the first record, and from a decision to the next, in a large generated pool."""

import csv
import itertools
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from harness import DATA_DIRECTORY, Daemon, run_cli, wait_until  # noqa: E402

REVIEWS = DATA_DIRECTORY / "reviews"
DEFAULT_POOLS = ["Cohen_2006_NSAIDS", "Sep_2021", "CLEF2017_CD008691"]
DECISION_COUNT = 200
# Prints the loss, the misses at 95% recall, and the CPU seconds after the imports.
PEER_PROGRAM = """
import json, math, sys, time, warnings
import asreview, pandas
from asreview.models.models import get_ai_config
warnings.simplefilter("ignore")
started = time.process_time()
pool = pandas.read_csv(sys.argv[1]).fillna("")
cycle = asreview.ActiveLearningCycle.from_meta(get_ai_config("elas_u4")["value"])
simulation = asreview.Simulate(pool[["title", "abstract"]], pool.truth, [cycle], print_progress=False)
simulation.label([int(pool.index[pool.id == prior][0]) for prior in sys.argv[2:]])
simulation.review()
labels = [int(label) for label in simulation._results.label[2:]]
misses = [index - sum(labels[:index]) for index, label in enumerate(labels) if label]
loss = sum(misses) / (len(misses) * (len(pool) - 2 - len(misses)))
print(json.dumps([loss, misses[math.ceil(0.95 * len(misses) - 1e-9) - 1], time.process_time() - started]))
"""


def get_child_seconds():
    times = os.times()
    return times.children_user + times.children_system


def compare_with_asreview(peer_python, *pools):
    runs = list(csv.DictReader((REVIEWS / "asreview.tsv").read_text().splitlines(), delimiter="\t"))
    ratios = []
    print("pool\ttable_loss\ttable_misses\tasreview_loss\tasreview_misses\tasreview_cpu_s\tspoor_cpu_s\tratio")
    for pool in pools or DEFAULT_POOLS:
        run = next(run for run in runs if run["pool"] == pool)
        arguments = REVIEWS / "pools" / f"{pool}.csv.gz", run["included_prior"], run["excluded_prior"]
        peer = subprocess.run([peer_python, "-c", PEER_PROGRAM, *arguments], stdout=subprocess.PIPE, check=True)
        loss, misses, peer_seconds = json.loads(peer.stdout)
        started = get_child_seconds()
        run_cli("bench", REVIEWS / "asreview.tsv", REVIEWS / "pools", "--only", pool, "--runs", 1, timeout=None)
        seconds = get_child_seconds() - started
        ratios.append(peer_seconds / seconds)
        figures = f"{loss:.5f}", misses, f"{peer_seconds:.2f}", f"{seconds:.2f}", f"{ratios[-1]:.1f}"
        print(pool, run["loss"], run["misses_95"], *figures, sep="\t", flush=True)
    print(f"{statistics.geometric_mean(ratios):.1f} times less CPU")


def generate_records(count):
    """Texts of 200 words with Zipf's distribution. Every hundredth is on the topic."""
    rng = random.Random(1)
    words = [f"w{index}" for index in range(50000)]
    cumulative_weights = list(itertools.accumulate(1 / (index + 1) for index in range(len(words))))
    for index in range(count):
        text = rng.choices(words, cum_weights=cumulative_weights, k=200)
        if index % 100 == 0:
            text[20:25] = rng.choices(words[1000:1020], k=5)
        title = " ".join(text[:10])
        label = {0: "target", 1: "other"}.get(index)
        yield {"id": f"r{index}", "title": title, "text": f"{title}\n{' '.join(text[10:])}", "label": label}


def measure_latency(record_count="100000"):
    imports = [{"name": "pool", "records": list(generate_records(int(record_count)))}]
    with tempfile.TemporaryDirectory() as directory, Daemon(directory) as daemon:
        started = time.monotonic()
        session = daemon.start_session(imports=imports, judge={"type": "human"})

        def get_next_record():
            return daemon.get(f"{session}/review?limit=1")["nodes"]

        records = wait_until(get_next_record, "the first record", 600)
        print(
            f"first record: {time.monotonic() - started:.1f} s, {daemon.get_cpu_seconds():.1f} CPU s,",
            f"peak {daemon.get_memory_mb():.0f} MB",
            flush=True,
        )
        milliseconds, started_cpu = [], daemon.get_cpu_seconds()
        for _ in range(DECISION_COUNT):
            started, node = time.monotonic(), records[0]["id"]
            label = "other" if int(node[1:]) % 100 else "target"
            daemon.post(f"{session}/labels", {"node": node, "label": label})
            while not (records := get_next_record()):
                assert time.monotonic() - started < 60
            milliseconds.append(1000 * (time.monotonic() - started))
        print(
            f"decision to next record: median {statistics.median(milliseconds):.0f} ms,",
            f"p95 {statistics.quantiles(milliseconds, n=20)[-1]:.0f} ms,",
            f"mean CPU {1000 * (daemon.get_cpu_seconds() - started_cpu) / DECISION_COUNT:.0f} ms;",
            f"{daemon.get(session)['targets']} targets, peak {daemon.get_memory_mb():.0f} MB",
        )


if __name__ == "__main__":
    commands = {"asreview": compare_with_asreview, "latency": measure_latency}
    if len(sys.argv) < 2 or sys.argv[1] not in commands:
        sys.exit(__doc__)
    commands[sys.argv[1]](*sys.argv[2:])
