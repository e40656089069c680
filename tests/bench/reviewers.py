#!/usr/bin/env python3
"""reviewers.py [RECORDS [REVIEWERS [DECISIONS]]]: the time from a decision to the next record, for a team at work.

Each record needs two reviewers. Each reviewer takes one to two seconds per record, which is faster than anybody reads.
"""

import concurrent.futures
import itertools
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from harness import Daemon
from team_support import decide, invite_reviewer, list_queue, make_record


def make_records(record_count):
    rng = random.Random(1)
    words = [f"word{number}" for number in range(20000)]
    cumulative_weights = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))
    for number in range(record_count):
        record = make_record(number)
        yield record | {"text": " ".join([record["text"], *rng.choices(words, cum_weights=cumulative_weights, k=200)])}


def screen_records(reviewer, session, decision_count):
    """Returns the latency of each decision in seconds, up to the arrival of the next record."""
    latencies, node = [], list_queue(reviewer, session)[0]
    for _ in range(decision_count):
        time.sleep(random.uniform(1, 2))
        start = time.perf_counter()
        decide(reviewer, session, node, "target" if int(node[1:]) % 3 == 0 and random.random() < 0.7 else "other")
        node = list_queue(reviewer, session)[0]
        latencies.append(time.perf_counter() - start)
    return latencies


def main(directory, record_count=50000, reviewer_count=10, decision_count=40):
    with Daemon(directory) as daemon, concurrent.futures.ThreadPoolExecutor(reviewer_count) as pool:
        imports = [{"records": list(make_records(record_count))}]
        session = daemon.start_session(imports=imports, judge={"type": "human", "reviewers_per_record": 2})
        daemon.wait_for_state(session, "waiting")
        reviewers = [invite_reviewer(daemon, f"Reviewer {number}") for number in range(reviewer_count)]
        cpu_start = daemon.get_cpu_seconds()
        results = pool.map(lambda reviewer: screen_records(reviewer, session, decision_count), reviewers)
        latencies = [1000 * latency for result in results for latency in result]
        cpu_ms = 1000 * (daemon.get_cpu_seconds() - cpu_start) / len(latencies)
    percentiles = statistics.quantiles(latencies, n=100)
    print(f"median {percentiles[49]:.0f} ms, p95 {percentiles[94]:.0f} ms; {cpu_ms:.1f} ms of CPU per decision")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch_directory:
        main(scratch_directory, *map(int, sys.argv[1:]))
