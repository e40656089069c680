#!/usr/bin/env python3
"""OpenAlex credits per target found, against snowballing to the same recall: credits.py [TASK].

A loopback server with OpenAlex's prices serves the task's graph, in which each edge is a citation as it is listed."""

import csv
import gzip
import json
import statistics
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from harness import DATA_DIRECTORY, Daemon, Server  # noqa: E402
from mock_graph import MockGraph  # noqa: E402
from mock_service import ApiCall  # noqa: E402
from services import OpenAlex  # noqa: E402


class ClassifiedOpenAlex(OpenAlex):
    """Gives each work's class as its topic, which only the judge reads."""

    def __init__(self, graph, classes):
        super().__init__(graph, is_minimal=True)
        self.classes = classes

    def make_work(self, node):
        return {**super().make_work(node), "primary_topic": {"display_name": self.classes[node]}}


def load_graph(task):
    def read_rows(name):
        with gzip.open(DATA_DIRECTORY / "graphs" / task["graph"] / f"{name}.csv.gz", "rt") as file:
            return list(csv.DictReader(file))

    nodes = read_rows("nodes")
    node_numbers = {node["id"]: index for index, node in enumerate(nodes, 1)}
    out_links = {index: [] for index in node_numbers.values()}
    for edge in read_rows("edges"):
        out_links[node_numbers[edge["source"]]].append(node_numbers[edge["target"]])
    graph = MockGraph(out_links, {node_numbers[node["id"]]: node["text"] for node in nodes})
    return graph, {node_numbers[node["id"]]: node["class"] for node in nodes}, node_numbers


def list_neighbors(service, name, nodes):
    cursor, found = "*", []
    while cursor:
        query = {"filter": name + ":" + "|".join(f"W{node}" for node in nodes), "per_page": 100, "cursor": cursor}
        page = service.respond(ApiCall("/works", query))[1]
        found += [service.find_node(work["id"]) for work in page["results"]]
        cursor = len(found) < page["meta"]["count"] and page["meta"]["next_cursor"]
    return found


def run_snowball(service, task, seeds, batch, expands_targets_only):
    """Lists the references and citers of one hop before the next. It skips empty lists, and stops in mid-hop."""
    graph, seen, hop = service.graph, set(seeds), seeds
    found = sum(service.classes[seed] == task["class"] for seed in seeds)
    while hop:
        reached = []
        for start in range(0, len(hop), batch):
            for name, links in ("cited_by", graph.out_links), ("cites", graph.in_links):
                nodes_with_links = [node for node in hop[start : start + batch] if links[node]]
                for node in list_neighbors(service, name, nodes_with_links) if nodes_with_links else []:
                    if node not in seen:
                        seen.add(node)
                        is_target = service.classes[node] == task["class"]
                        found += is_target
                        reached += [node] * (is_target or not expands_targets_only)
                        if found == task["stop_at"]:
                            return found, len(seen)
        hop = reached
    return found, len(seen)


def run_spoor(service, task, seeds, options=None, **request):
    with tempfile.TemporaryDirectory() as directory, Daemon(directory) as daemon, Server(service) as server:
        status = daemon.wait_for_state(
            daemon.start_session(
                source={"type": "openalex", "url": server.url, **(options or {})},
                seeds=[f"W{seed}" for seed in seeds],
                judge={"type": "field", "field": "topic", "equals": task["class"]},
                random_seed=1,
                budget={"nodes": len(service.classes)},
                stop={"targets": task["stop_at"]},
                **request,
            ),
            timeout=900,
        )
    assert status["spent"]["credits"] == service.credits, status
    return status["targets"], status["fetched"]


METHODS = {
    "Spoor, defaults": run_spoor,
    "Spoor, expand: targets": lambda *arguments: run_spoor(*arguments, expand="targets"),
    "Spoor, expand: targets, free_previews": lambda *arguments: run_spoor(
        *arguments, {"free_previews": True}, expand="targets"
    ),
    "snowball, a paper a request, all papers": lambda *arguments: run_snowball(*arguments, 1, False),
    "snowball, a paper a request, targets only": lambda *arguments: run_snowball(*arguments, 1, True),
    "snowball, 100 papers a request, all papers": lambda *arguments: run_snowball(*arguments, 100, False),
    "snowball, 100 papers a request, targets only": lambda *arguments: run_snowball(*arguments, 100, True),
}


def main(name="dblp-c2"):
    task = next(task for task in json.loads((DATA_DIRECTORY / "bench/tasks.json").read_text()) if task["name"] == name)
    graph, classes, node_numbers = load_graph(task)
    print("method\ttargets\tpapers judged\tcredits\tcredits per target")
    for method, run in METHODS.items():
        results = []
        for seeds in task["seeds"]:
            service = ClassifiedOpenAlex(graph, classes)
            results.append((*run(service, task, [node_numbers[seed] for seed in seeds]), service.credits))
        targets, judged, credits = map(statistics.mean, zip(*results, strict=True))
        print(f"{method}\t{targets:.0f}\t{judged:.0f}\t{credits:.1f}\t{credits / targets:.4f}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
