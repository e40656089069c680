#!/usr/bin/env python3
"""What embeddings add, through the daemon. Each pair of columns is without and with them.

first: the targets in the first 100 fetches from a one-sentence description and one seed, with true labels.
judge: the model judge's F1 among 400 fetches from that description and three seeds, without a reviewer.
pools: the loss and the misses at 95% recall in the runs of asreview.tsv.
The classes and descriptions are those of model_judge_tasks.tsv.
"""

import argparse
import collections
import csv
import functools
import gzip
import json
import math
import random
import statistics
import tempfile
import urllib.request
from pathlib import Path
from urllib.parse import quote

from model_judge import DATA_DIRECTORY, NODE_BUDGET, Daemon, get_f1, print_row, read_classes, run_crawl

from harness import Server, wait_until  # isort: skip

REVIEWS = DATA_DIRECTORY / "reviews"
FETCH_COUNT = 100
SEED_SET_COUNT = 3
TIMEOUT_SECONDS = 3600


class EmbeddingCache:
    """A Server's `respond` that passes each text to the real server once, since the sessions share most texts."""

    def __init__(self, url):
        self.url, self.items = url, {}

    def __call__(self, request):
        body = json.loads(request.body)
        if missing := [text for text in body["input"] if text not in self.items]:
            data, headers = json.dumps(body | {"input": missing}).encode(), {"Content-Type": "application/json"}
            with urllib.request.urlopen(urllib.request.Request(self.url + "/embeddings", data, headers)) as response:
                for item in json.load(response)["data"]:
                    self.items[missing[item["index"]]] = json.dumps({"embedding": item["embedding"]})
        return 200, '{"data": [' + ",".join(self.items[text] for text in body["input"]) + "]}"


def count_first_targets(daemon, request, targets, class_name):
    request = request | {"seeds": request["seeds"][:1], "budget": {"nodes": FETCH_COUNT}}
    session = daemon.start_session(**request, judge={"type": "field", "field": "class", "equals": class_name})
    target_count = daemon.wait_for_state(session, "finished", timeout=TIMEOUT_SECONDS)["targets"]
    daemon.request_json("DELETE", session)
    return target_count


def measure_judge(daemon, request, targets, class_name):
    reviewer = run_crawl(daemon, targets, request | {"budget": {"nodes": NODE_BUDGET}}, 0, timeout=TIMEOUT_SECONDS)
    score = get_f1(reviewer)
    daemon.request_json("DELETE", reviewer.session)
    return score


def measure_classes(daemon, measure, variants, arguments):
    upload_graph = functools.cache(lambda graph: daemon.upload_graph(DATA_DIRECTORY / graph))
    with open(Path(__file__).with_name("model_judge_tasks.tsv"), newline="") as file:
        tasks = list(csv.DictReader(file, delimiter="\t"))
    groups = collections.defaultdict(list)
    for task in tasks:
        targets = {node for node, classes in read_classes(task["graph"]).items() if task["class"] in classes}
        source = {"type": "graph", "graph": upload_graph(task["graph"]), "blind": arguments.blind}
        requests = [
            {
                "source": source,
                "description": task["description"],
                "seeds": random.Random(seed).sample(sorted(targets), 3),
            }
            for seed in range(arguments.seed, arguments.seed + SEED_SET_COUNT)
        ]
        row = [
            statistics.mean(measure(daemon, request | variant, targets, task["class"]) for request in requests)
            for variant in variants
        ]
        print_row(task["class"], row)
        for group in (f"mean, {Path(task['graph']).name}", "mean, overall"):
            groups[group].append(row)
    for group, rows in sorted(groups.items()):
        print_row(group, map(statistics.mean, zip(*rows, strict=True)))


def make_record(row, run):
    return {
        "id": row["id"],
        "title": row["title"],
        "text": f"{row['title']}\n{row['abstract']}",
        "year": int(row["year"]) if row["year"] else None,
        "authors": [name.strip() for name in row["authors"].split(";") if name.strip()],
        "references": row["references"].split("|") if row["references"] else [],
        "label": {run["included_prior"]: "target", run["excluded_prior"]: "other"}.get(row["id"]),
    }


def screen_pool(daemon, rows, run, variant):
    """Returns the loss and misses_95. A record that is merged into another counts as read with it."""
    imports = [{"records": [make_record(row, run) for row in rows]}]
    session = daemon.start_session(imports=imports, judge="human", random_seed=int(run["run"]), **variant)
    wait_until(lambda: daemon.get(session)["to_review"], "the first record", TIMEOUT_SECONDS)
    nodes = {row["id"]: daemon.get(f"{session}/node?id={quote(row['id'])}")["id"] for row in rows}
    priors, truths = (run["included_prior"], run["excluded_prior"]), collections.defaultdict(list)
    for row in rows:
        if row["id"] not in priors:
            truths[nodes[row["id"]]].append(row["truth"] == "1")
    include_count = sum(map(sum, truths.values()))
    order = [is_included for prior in priors for is_included in truths[nodes[prior]]]
    while sum(order) < include_count:
        node = wait_until(lambda: daemon.get(session + "/review?limit=1")["nodes"], "the next record")[0]["id"]
        daemon.post(session + "/labels", {"node": node, "label": "target" if any(truths[node]) else "other"})
        order += truths[node]
    daemon.request_json("DELETE", session)
    positions = [position for position, is_included in enumerate(order) if is_included]
    misses = [position - index for index, position in enumerate(positions)]
    loss = statistics.mean(misses) / (len(rows) - 2 - include_count)
    return loss, misses[math.ceil(0.95 * include_count - 1e-9) - 1]


def measure_pools(daemon, variants):
    csv.field_size_limit(1 << 30)
    runs_by_pool, ratios = collections.defaultdict(list), collections.defaultdict(list)
    for run in csv.DictReader((REVIEWS / "asreview.tsv").read_text().splitlines(), delimiter="\t"):
        runs_by_pool[run["pool"]].append(run)
    for pool, runs in runs_by_pool.items():
        with gzip.open(REVIEWS / "pools" / f"{pool}.csv.gz", "rt", newline="") as file:
            rows = list(csv.DictReader(file))
        results = [[screen_pool(daemon, rows, run, variant) for run in runs] for variant in variants]
        losses, misses = ([statistics.mean(run[column] for run in result) for result in results] for column in (0, 1))
        print_row(pool, losses + misses)
        kind = "linked" if any(row["references"] for row in rows) else "text"
        ratios[kind].append((losses[1] / losses[0], (misses[1] + 1) / (misses[0] + 1)))
    for kind, rows in ratios.items():
        print_row(f"{kind} pools: with against without", map(statistics.geometric_mean, zip(*rows, strict=True)))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("benchmark", choices=["first", "judge", "pools"])
    parser.add_argument("url", help="the base URL of an OpenAI-compatible server on loopback")
    parser.add_argument("model")
    parser.add_argument("--blind", action="store_true", help="crawl without previews")
    parser.add_argument("--seed", type=int, default=11, help="selects the crawls' seeds")
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as directory,
        Daemon(directory) as daemon,
        Server(EmbeddingCache(arguments.url)) as cache,
    ):
        variants = {}, {"embeddings": {"url": cache.url, "model": arguments.model}}
        if arguments.benchmark == "pools":
            measure_pools(daemon, variants)
        else:
            measure_classes(
                daemon, count_first_targets if arguments.benchmark == "first" else measure_judge, variants, arguments
            )


if __name__ == "__main__":
    main()
