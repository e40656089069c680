#!/usr/bin/env python3
"""F1 of the model judge among the fetched nodes of a crawl, through the daemon, with a simulated reviewer.

Columns: F1 from keywords alone and from a description alone; F1 after 40 answers, with keywords (over all nodes, and
over the unanswered ones) and without; the largest change in F1 that one wrong answer makes, before and after the 40;
the spot check's precision after 30 more answers, and the true precision of the judge's remaining targets.
"""

import argparse
import csv
import functools
import gzip
import random
import re
import statistics
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from harness import DATA_DIRECTORY, TIMEOUT_SECONDS, Daemon  # noqa: E402
from simulated_reviewer import SimulatedReviewer  # noqa: E402

NODE_BUDGET = 400
ANSWER_COUNT = 40
SPOT_CHECK_SIZE = 30


@functools.cache
def read_classes(graph):
    with gzip.open(DATA_DIRECTORY / graph / "nodes.csv.gz", "rt", newline="") as file:
        return {row["id"]: row["class"].split("|") for row in csv.DictReader(file)}


def get_f1(reviewer, exclude_reviewed=False):
    return statistics.harmonic_mean(reviewer.get_precision_and_recall(exclude_reviewed))


def run_crawl(daemon, targets, request, answer_count, timeout=TIMEOUT_SECONDS, **hints):
    judge = {"type": "model", "ask_share": 0.1 if answer_count else 0}
    reviewer = SimulatedReviewer(daemon, daemon.start_session(**request, **hints, judge=judge), targets)
    while True:
        state = daemon.wait_for_state(reviewer.session, "waiting", "finished", "failed", timeout=timeout)["state"]
        if not (len(reviewer.reviewed_ids) < answer_count and reviewer.review_next()):
            assert state == "finished", state
            return reviewer


def measure_wrong_answers(reviewer, rng):
    """Mislabels a random target and a random non-target, one at a time. Returns the larger change in F1."""
    baseline, changes = get_f1(reviewer), []
    nodes = [step["node"] for step in reviewer.daemon.get_steps(reviewer.session)]
    for is_target in (True, False):
        node = rng.choice([n for n in nodes if (n in reviewer.targets) == is_target and n not in reviewer.reviewed_ids])
        reviewer.set_label(node, "other" if is_target else "target")
        changes.append(abs(get_f1(reviewer) - baseline))
        reviewer.set_label(node, None)
    return max(changes)


def measure_spot_check(reviewer):
    path = reviewer.session + "/spot-check?limit=1"
    for _ in range(SPOT_CHECK_SIZE):
        for node in reviewer.daemon.get(path)["nodes"]:
            reviewer.set_label(node["id"], "target" if node["id"] in reviewer.targets else "other")
            reviewer.reviewed_ids.add(node["id"])
    return reviewer.daemon.get(path)["precision"], reviewer.get_precision_and_recall(exclude_reviewed=True)[0]


def measure_task(daemon, graph_id, task, arguments):
    targets = {node for node, classes in read_classes(task["graph"]).items() if task["class"] in classes}
    rng = random.Random(arguments.seed)
    request = {
        "source": {"type": "graph", "graph": graph_id, "blind": arguments.blind},
        "seeds": rng.sample(sorted(targets), 3),
        "budget": {"nodes": NODE_BUDGET},
    }
    crawl = functools.partial(run_crawl, daemon, targets, request)
    untrained, trained = (crawl(count, keywords=task["keywords"].split()) for count in (0, ANSWER_COUNT))
    row = {"keywords": get_f1(untrained), "answers": get_f1(trained), "unanswered": get_f1(trained, True)}
    if not arguments.quick:
        row["description"] = get_f1(crawl(0, description=task["description"]))
        row["answers_only"] = get_f1(crawl(ANSWER_COUNT))
        row["wrong_first"] = measure_wrong_answers(untrained, rng)
        row["wrong_last"] = measure_wrong_answers(trained, rng)
        row["spot_check"], row["precision"] = measure_spot_check(untrained)
    return row


def print_row(name, values):
    print(name[-40:].ljust(40), *("-" if value is None else f"{value:.3f}" for value in values), sep="\t", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="selects each crawl's three seeds")
    parser.add_argument("--match", default="", help="a regular expression for the set, graph or class")
    parser.add_argument("--blind", action="store_true", help="crawl without previews")
    parser.add_argument("--quick", action="store_true", help="only the crawls with keywords")
    arguments = parser.parse_args()
    with open(Path(__file__).with_name("model_judge_tasks.tsv"), newline="") as file:
        tasks = list(csv.DictReader(file, delimiter="\t"))
    tasks = [
        task for task in tasks if re.search(arguments.match, " ".join(task[key] for key in ("set", "graph", "class")))
    ]

    groups = {}
    with tempfile.TemporaryDirectory() as directory, Daemon(directory) as daemon:
        upload_graph = functools.cache(lambda graph: daemon.upload_graph(DATA_DIRECTORY / graph))
        for task in tasks:
            row = measure_task(daemon, upload_graph(task["graph"]), task, arguments)
            if not groups:
                print("class".ljust(40), *row, sep="\t")
            print_row(task["class"], row.values())
            for group in (f"mean, {task['set']}, {Path(task['graph']).name}", "mean, overall"):
                groups.setdefault(group, []).append(row.values())
    for group, rows in sorted(groups.items()):
        print_row(
            group,
            (statistics.mean(value for value in column if value is not None) for column in zip(*rows, strict=True)),
        )


if __name__ == "__main__":
    main()
