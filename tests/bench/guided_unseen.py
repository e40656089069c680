#!/usr/bin/env python3
"""The default strategy against the best baseline, on tasks that it was not fitted to: guided_unseen.py [TASK].

They are the classes of the two held-back graphs, and generated graphs of other kinds."""

import collections
import csv
import gzip
import itertools
import json
import math
import random
import statistics
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from harness import DATA_DIRECTORY, run_cli  # noqa: E402

BASELINES = ["mod", "pagerank", "usnet", "active-search", "text"]
HELD_BACK = ["amazon-photo", "dblp"]
MAX_TARGETS, RUNS = 2000, 2
ORDINARY = {"share": 0.08, "homophily": 0.6, "topical": 0.15, "words": 25, "parts": 1, "shift": 0}
KINDS = {
    "ordinary": {},
    "heterophilous": {"shift": 1},
    "random-links": {"homophily": 0},
    "weak-text": {"topical": 0.03},
    "no-text": {"words": 0},
    "rare-class": {"share": 0.015},
    "separate-communities": {"parts": 5, "homophily": 0.75},
}


def generate_graph(directory, share, homophily, topical, words, parts, shift, nodes=4000, links=4):
    """Ten classes with hubs.

    A link stays in its community, or with `shift` goes to the next class's, with probability `homophily`."""
    rng = random.Random(directory.name)
    classes = [0 if rng.random() < share else rng.randrange(1, 10) for _ in range(nodes)]
    communities = [(kind, rng.randrange(parts)) for kind in classes]
    endpoints = collections.defaultdict(list)
    for node, community in enumerate(communities):
        endpoints[community] += [node] * min(100, int(rng.paretovariate(1.5)))
    all_ends = list(itertools.chain(*endpoints.values()))
    topics = [rng.sample(range(2000), 80) for _ in range(10)]

    def draw_word(kind):
        return rng.choice(topics[kind]) if rng.random() < topical else int(2000 ** rng.random())

    directory.mkdir()
    (directory / "nodes.csv").write_text(
        "id,class,text\n"
        + "".join(
            f"{node},c{kind},{' '.join(f'w{draw_word(kind)}' for _ in range(words))}\n"
            for node, kind in enumerate(classes)
        )
    )
    (directory / "edges.csv").write_text(
        "source,target\n"
        + "".join(
            f"{node},{rng.choice(endpoints[(kind + shift) % 10, part] if rng.random() < homophily else all_ends)}\n"
            for node, (kind, part) in enumerate(communities)
            for _ in range(links)
        )
    )


def read_table(directory, name):
    path = next(directory.glob(name + ".csv*"))
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", newline="") as file:
        return list(csv.DictReader(file))


def make_tasks(directory, only=None):
    """Seeds are two linked targets and a non-target beside them, in the component of the best-linked node."""
    classes = {row["id"]: row["class"] for row in read_table(directory, "nodes")}
    neighbors = collections.defaultdict(list)
    for row in read_table(directory, "edges"):
        neighbors[row["source"]].append(row["target"])
        neighbors[row["target"]].append(row["source"])
    reached = edge = {max(neighbors, key=lambda node: len(neighbors[node]))}
    while edge := {other for node in edge for other in neighbors[node]} - reached:
        reached = reached | edge
    for name in only or sorted(set(classes.values())):
        targets = sorted(node for node in reached if classes[node] == name)
        if len(targets) > MAX_TARGETS:
            continue
        rng = random.Random(name)
        rng.shuffle(targets)
        seed_triples = (
            [
                node,
                *(
                    next(
                        (other for other in neighbors[node] if other != node and (classes[other] == name) == same), None
                    )
                    for same in (True, False)
                ),
            ]
            for node in targets
        )
        yield {
            "name": f"{directory.name}/{name}",
            "graph": directory.name,
            "class": name,
            "stop_at": math.ceil(0.75 * len(targets)),
            "seeds": list(itertools.islice(filter(all, seed_triples), RUNS)),
        }


def main():
    with tempfile.TemporaryDirectory() as directory:
        graphs, tasks = Path(directory), []
        for name in HELD_BACK:
            (graphs / name).symlink_to((DATA_DIRECTORY / "graphs" / name).resolve())
            tasks += make_tasks(graphs / name)
        for name, changes in KINDS.items():
            generate_graph(graphs / name, **{**ORDINARY, **changes})
            tasks += make_tasks(graphs / name, ["c0"])
        (graphs / "tasks.json").write_text(json.dumps(tasks))
        output = run_cli(
            "bench",
            graphs / "tasks.json",
            graphs,
            "--strategies",
            ",".join([*BASELINES, "guided"]),
            "--only",
            "".join(sys.argv[1:]),
            timeout=None,
        ).stdout

    misses, ratios = collections.defaultdict(dict), collections.defaultdict(list)
    for row in csv.DictReader(output.splitlines(), delimiter="\t"):
        misses[row["task"], row["mode"]][row["strategy"]] = float(row["misses"])
    print("task\tmode\tguided\tbest_rival\tits_misses\tratio")
    for (task, mode), by_strategy in misses.items():
        best = min(BASELINES, key=by_strategy.get)
        ratio = by_strategy["guided"] / by_strategy[best]
        ratios["held back" if task.split("/")[0] in HELD_BACK else "generated", mode].append(ratio)
        print(task, mode, by_strategy["guided"], best, by_strategy[best], f"{ratio:.2f}", sep="\t")
    for (group, mode), values in ratios.items():
        print(f"{group}, {mode}: {statistics.geometric_mean(values):.2f}, worst {max(values):.2f}")


if __name__ == "__main__":
    main()
