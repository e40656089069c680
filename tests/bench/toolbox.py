#!/usr/bin/env python3
"""Benchmarks the analyses: toolbox.py peers|all|million|quality [GRAPH...]. Times are CPU seconds."""

import csv
import gzip
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = "1"  # igraph's idle threads spin, which would count against it
import igraph  # noqa: E402

SOURCE_DIRECTORY = Path(__file__).resolve().parents[2]
SPOOR = SOURCE_DIRECTORY / os.environ.get("SPOOR_BUILD", "build") / "spoor"
GRAPHS = Path(os.environ.get("SPOOR_DATA", SOURCE_DIRECTORY.parent / "shared")) / "graphs"


def measure_process(*command):
    """Returns output, CPU seconds and peak MB. GNU time is the parent, since a child inherits its parent's peak."""
    result = subprocess.run(["time", "-f", "%U %S %M", *map(str, command)], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    user, system, peak = map(float, result.stderr.split()[-3:])
    return result.stdout, user + system, peak / 1024


def run_analysis(*arguments):
    return json.loads(measure_process(SPOOR, "analyze", *arguments, "--json")[0])


def read_table(name, table):
    with gzip.open(GRAPHS / name / f"{table}.csv.gz", "rt", newline="") as file:
        return list(csv.DictReader(file))


def time_call(function):
    start = time.process_time()
    function()
    return time.process_time() - start


def compare_with_peers(name):
    """Ranks are timed without reading the graph, on both sides; mcl is timed as a whole process, on both sides."""
    edges = [(edge["source"], edge["target"]) for edge in read_table(name, "edges")]
    graph = igraph.Graph.TupleList(edges).simplify()
    for method, repeats in ("pagerank", 9), ("closeness", 1), ("betweenness", 1):
        own_seconds = min(run_analysis(method, GRAPHS / name)["cpu_seconds"] for _ in range(repeats))
        peer_seconds = min(time_call(getattr(graph, method)) for _ in range(repeats))
        ratio = peer_seconds / own_seconds
        print(f"{name} {method}: {own_seconds:.3g} s, igraph {peer_seconds:.3g} s, {ratio:.1f} times", flush=True)
    with tempfile.NamedTemporaryFile("w") as file:
        file.writelines(f"{source}\t{target}\n" for source, target in edges)
        file.flush()
        lines, peer_seconds, _ = measure_process("mcl", file.name, "--abc", "-o", "-")
    table, own_seconds, _ = measure_process(SPOOR, "analyze", "mcl", GRAPHS / name)
    clusters = {row["id"]: int(row["cluster"]) for row in csv.DictReader(table.splitlines())}
    pairs = [(cluster, clusters[node]) for cluster, line in enumerate(lines.splitlines()) for node in line.split()]
    agreement = igraph.compare_communities(*map(list, zip(*pairs, strict=True)), "adjusted_rand")
    print(
        f"{name} mcl: {own_seconds:.3g} s, mcl {peer_seconds:.3g} s, {peer_seconds / own_seconds:.1f} times,",
        f"adjusted Rand index {agreement:.4f}",
    )


def time_methods(name, directory, runs):
    for method, *options in runs:
        output, seconds, peak = measure_process(SPOOR, "analyze", method, directory, *options, "--json")
        result = json.loads(output)
        print(
            f"{name} {method}: {seconds:.1f} s ({result['cpu_seconds']:.2f} s without reading), {peak:.0f} MB,",
            "exact" if result["exact"] else "approximate",
            flush=True,
        )


def time_all_methods(name):
    first = read_table(name, "nodes")[0]
    node, class_name = ["--node", first["id"]], first["class"]
    time_methods(
        name,
        GRAPHS / name,
        [
            ["pagerank"],
            ["hits"],
            ["betweenness"],
            ["closeness"],
            ["hitting-time", *node],
            ["commute-time", *node],
            ["return-time", *node],
            ["recommend", *node, "--type", class_name],
            ["suggest", "--class", class_name],
            ["mcl"],
            ["commute-kmeans"],
            ["language-model"],
            ["harmonic", "--hide", 0.95],
            ["markov-walk", "--hide", 0.95],
            ["lexrank"],
        ],
    )


def time_million_nodes(name):
    """Hubs make walks mix fast; a ring with few shortcuts makes them mix slowly, which is harder for the solver."""
    random.seed(1)
    size = 1000000
    graph = igraph.Graph.Barabasi(size, 5) if name == "hubs" else igraph.Graph.Watts_Strogatz(1, size, 5, 0.01)
    with tempfile.TemporaryDirectory() as directory:
        with open(f"{directory}/nodes.csv", "w") as file:
            file.write("id,class\n")
            file.writelines(f"{node},c{4 * node // size}\n" for node in random.sample(range(size), size))
        with open(f"{directory}/edges.csv", "w") as file:
            file.write("source,target\n")
            file.writelines(f"{source},{target}\n" for source, target in graph.get_edgelist())
        time_methods(
            name, directory, [["pagerank"], ["hitting-time", "--node", size // 2], ["harmonic", "--hide", 0.99]]
        )


def measure_quality(name):
    classes = len({node["class"] for node in read_table(name, "nodes")})
    for method, *options in (
        ["mcl"],
        ["mcl", "--inflation", 1.3],
        ["commute-kmeans", "--clusters", classes],
        ["language-model", "--clusters", classes],
        ["harmonic", "--hide", 0.95],
        ["harmonic", "--hide", 0.95, "--balance"],
        ["markov-walk", "--hide", 0.95],
        ["harmonic", "--hide", 0.5],
        ["markov-walk", "--hide", 0.5],
    ):
        seeds = [[]] if method == "mcl" else [["--random-seed", seed] for seed in (1, 2, 3)]
        runs = [run_analysis(method, GRAPHS / name, *options, *seed)["figures"] for seed in seeds]
        means = {key: round(statistics.mean(run[key] for run in runs), 3) for key in runs[0]}
        print(name, method, *options, means, flush=True)


if __name__ == "__main__":
    parts = {
        "peers": (compare_with_peers, ["dblp", "facebook"]),
        "all": (time_all_methods, ["dblp", "facebook"]),
        "million": (time_million_nodes, ["hubs", "ring"]),
        "quality": (measure_quality, ["cora", "dblp"]),
    }
    if len(sys.argv) < 2 or sys.argv[1] not in parts:
        sys.exit(__doc__)
    part, names = parts[sys.argv[1]]
    for graph_name in sys.argv[2:] or names:
        part(graph_name)
