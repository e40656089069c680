#!/usr/bin/env python3
"""How often the default strategy's forecast covers the targets of the next 100 steps, until a run's last target.

graphs and topics: each task's first seed set is crawled through the daemon.
pools: reads the files that `spoor bench --orders DIRECTORY` has written.
"""

import argparse
import csv
import functools
import itertools
import json
import statistics
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from harness import DATA_DIRECTORY, Daemon  # noqa: E402

# The tasks, the directory of their graphs, and the modes.
SUITES = {
    "graphs": ("bench/tasks.json", "graphs", ("preview", "blind")),
    "topics": ("bench/topics/tasks.json", "bench/topics", ("preview",)),
}


def check_forecast(next_hits, expected, low, high):
    """Whether the interval covers the outcome, the error, and the interval's width."""
    actual = sum(next_hits[:100])
    return low <= actual <= high, abs(expected - actual), high - low


def check_crawl(daemon, graph, task, blind):
    session = daemon.start_session(
        source={"type": "graph", "graph": graph, "blind": blind},
        seeds=task["seeds"][0],
        judge={"type": "field", "field": "class", "equals": task["class"]},
        budget={"nodes": 25},
    )

    def fetch_until(budget):
        daemon.request_json("PATCH", session, {"budget": {"nodes": budget}})
        return daemon.wait_for_status(
            session, lambda status: (status["fetched"], status["state"]) == (budget, "finished")
        )

    forecasts, fetched = {}, 25
    while (status := fetch_until(fetched))["targets"] < task["stop_at"]:
        forecasts[fetched] = status["forecast"]
        fetched += 25 if fetched < 200 else 100
    fetch_until(fetched + 100)
    hits = [step["label"] == "target" for step in daemon.get_steps(session)]
    daemon.request_json("DELETE", session)
    return [check_forecast(hits[step:], each["next_100"], *each["interval"]) for step, each in forecasts.items()]


def check_order(path):
    rows = list(csv.DictReader(path.read_text().splitlines(), delimiter="\t"))
    hits = [row["truth"] == "1" for row in rows]
    return [
        check_forecast(hits[step:], *(float(row[column]) for column in ("next_100", "low", "high")))
        for step, row in enumerate(rows)
        if row["next_100"] and any(hits[step:])
    ]


def print_checks(name, checks_by_run):
    checks = list(itertools.chain(*checks_by_run))
    covered, error, width = map(statistics.mean, zip(*checks, strict=True))
    covered_by_run = statistics.mean(statistics.mean(check[0] for check in run) for run in checks_by_run if run)
    print(f"{name}\t{len(checks)}\t{covered:.2f}\t{covered_by_run:.2f}\t{error:.1f}\t{width:.1f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suite", choices=[*SUITES, "pools"])
    parser.add_argument("directory", nargs="?", type=Path, default=Path("orders"))
    arguments = parser.parse_args()
    print("mode\tforecasts\tcovered\tmean_over_runs\tmean_error\tmean_width")
    if arguments.suite == "pools":
        print_checks("pools", [check_order(path) for path in arguments.directory.glob("*.guided.*.tsv")])
        return
    task_path, graph_directory, modes = SUITES[arguments.suite]
    tasks = json.loads((DATA_DIRECTORY / task_path).read_text())
    with tempfile.TemporaryDirectory() as directory, Daemon(directory) as daemon:
        upload_graph = functools.cache(lambda graph: daemon.upload_graph(DATA_DIRECTORY / graph_directory / graph))
        for mode in modes:
            print_checks(
                mode, [check_crawl(daemon, upload_graph(task["graph"]), task, mode == "blind") for task in tasks]
            )


if __name__ == "__main__":
    main()
