"""Generates small graph directories, and runs `spoor analyze`, `sample` and `compare` on them."""

import csv
import io
import json
import random

import networkx

from harness import run_cli, wait_until


def write_graph(directory, graph):
    """Writes a networkx graph, with its nodes' attributes, as a graph directory."""
    directory.mkdir(parents=True, exist_ok=True)
    columns = sorted({key for _, attributes in graph.nodes(data=True) for key in attributes})
    with open(directory / "nodes.csv", "w", newline="") as file:
        rows = [[node, *(attributes.get(key, "") for key in columns)] for node, attributes in graph.nodes(data=True)]
        csv.writer(file).writerows([["id", *columns], *rows])
    with open(directory / "edges.csv", "w", newline="") as file:
        csv.writer(file).writerows([["source", "target"], *graph.edges()])
    return directory


def parse_csv(text):
    return list(csv.DictReader(io.StringIO(text)))


def run_csv(*arguments):
    return parse_csv(run_cli(*arguments).stdout)


def run_json(*arguments, **options):
    return json.loads(run_cli(*arguments, "--json", **options).stdout)


def wait_for_job(daemon, path):
    return wait_until(lambda: (job := daemon.get(path))["state"] not in ("queued", "running") and job)


def compute_scores(*arguments, column="score"):
    """Returns `column` by node, for a graph whose ids are integers."""
    return {int(row["id"]): float(row[column]) for row in run_csv("analyze", *arguments)}


def assert_command_fails(*arguments):
    result = run_cli(*arguments, check=False)
    assert result.returncode == 1 and not result.stdout
    return result.stderr


def generate_irregular_graph(seed, size=150):
    """A directed graph with hubs, leaves, a chain, small components and isolated nodes, in random order."""
    rng = random.Random(seed)
    graph = networkx.DiGraph()
    graph.add_nodes_from(rng.sample(range(size + 30), size + 30))
    for node in range(1, size):
        for _ in range(rng.choice([1, 1, 2, 4])):
            neighbor = int(node * rng.random() ** 2)
            graph.add_edge(*rng.choice([(node, neighbor), (neighbor, node)]))
    networkx.add_path(graph, [3, *range(size, size + 12)])
    networkx.add_cycle(graph, range(size + 12, size + 18))
    networkx.add_star(graph, range(size + 18, size + 24))
    graph.add_edge(size + 24, size + 25)
    return graph


TOPICS = {
    "bees": "hive honey pollen queen nectar swarm wax drone".split(),
    "ships": "hull mast anchor sail rudder keel harbour cargo".split(),
    "stars": "orbit nebula comet galaxy quasar planet eclipse pulsar".split(),
    "bread": "yeast dough flour crust oven rye loaf starter".split(),
}


def generate_topic_graph(seed, size=40):
    """Four topics, each with its own words and with most links inside it."""
    rng = random.Random(seed)
    groups = networkx.planted_partition_graph(len(TOPICS), size, 12 / size, 0.15 / size, seed=seed)
    graph = networkx.Graph()
    filler = [f"filler{number}" for number in range(40)]
    for node in groups:
        topic = list(TOPICS)[node // size]
        sentences = [
            " ".join(["The", *rng.sample(TOPICS[topic], 3), "of", *rng.sample(filler, 2)]) + "." for _ in range(2)
        ]
        graph.add_node(node, text=" ".join(sentences), **{"class": topic})
    graph.add_edges_from(groups.edges)
    return graph
