#!/usr/bin/env python3
"""The crawls of test_regression.py. Run this file to record their results again after a deliberate change.

Usage: [SPOOR_BUILD=DIRECTORY] tests/e2e/regression_baselines.py [STRATEGY...]
"""

import contextlib
import csv
import json
import sys
import tempfile
from pathlib import Path

from harness import DATA_DIRECTORY, Daemon, GraphServer, Server, run_cli

FETCH_ORDERS_PATH = Path(__file__).with_name("baselines") / "fetch_orders.json"
GUIDED_MISSES_PATH = FETCH_ORDERS_PATH.with_name("guided_misses.tsv")
NODE_BUDGET = 80


def generate_graph(directory, name, *options):
    run_cli("generate", name, directory / name, "--seed", 1, *options)
    return directory / name


def make_website(graph_directory):
    """Returns a Server's `respond` with a page for each node. A link's anchor text is the title of its page."""
    with open(graph_directory / "nodes.csv") as nodes_file, open(graph_directory / "edges.csv") as edges_file:
        nodes = {row["id"]: row for row in csv.DictReader(nodes_file)}
        edges = [(row["source"], row["target"]) for row in csv.DictReader(edges_file)]
    pages = {
        "/" + node: f"<title>{row['title']}</title><p>{row['text']} {row['class']}</p>" for node, row in nodes.items()
    }
    for source, target in edges + [edge[::-1] for edge in edges]:
        pages["/" + source] += f'<li><a href="/{target}">{nodes[target]["title"]}</a>'
    return lambda request: (
        (200, pages[request.path], {"Content-Type": "text/html"}) if request.path in pages else (404, "")
    )


@contextlib.contextmanager
def start_crawler(directory):
    """Yields crawl(strategy), which returns that strategy's fetch order and target count in each scenario."""
    paper_graph = generate_graph(directory, "P100-N300", "--words", 20)
    scale_free_graph = generate_graph(directory, "scale-free", "--nodes", 800)
    with (
        Daemon(directory) as daemon,
        GraphServer(scale_free_graph, directory / "serve.log") as api,
        Server(make_website(scale_free_graph)) as website,
    ):
        medicine = {"seeds": ["n1", "n700"], "judge": {"type": "field", "field": "class", "equals": "medicine"}}
        scenarios = {
            "graph": {
                "source": {"type": "graph", "graph": daemon.upload_graph(paper_graph)},
                "seeds": ["n0", "n1", "n200"],
                "judge": {"type": "field", "field": "class", "equals": "positive"},
            },
            "node-api": {"source": {"type": "node-api", "url": api.url}, **medicine},
            "node-api-blind": {"source": {"type": "node-api", "url": api.url, "blind": True}, **medicine},
            "website": {
                "source": {"type": "website", "content": "body", "per_host": {"delay_ms": 0}},
                "seeds": [f"{website.url}/{seed}" for seed in medicine["seeds"]],
                "judge": {"type": "regex", "pattern": "medicine"},
            },
        }

        def crawl(strategy):
            common = {"strategy": strategy, "budget": {"nodes": NODE_BUDGET}, "concurrency": 1, "random_seed": 1}
            sessions = {name: daemon.start_session(**request, **common) for name, request in scenarios.items()}
            results = {}
            for name, session in sessions.items():
                target_count = daemon.wait_for_state(session)["targets"]
                order = " ".join(step["node"].rpartition("/")[2] for step in daemon.get_steps(session))
                results[name] = {"targets": target_count, "order": order}
            return results

        yield crawl


def load_fetch_orders():
    return json.loads(FETCH_ORDERS_PATH.read_text())


def parse_tsv(text):
    return list(csv.DictReader((line for line in text.splitlines() if not line.startswith("#")), delimiter="\t"))


def run_guided_benchmark(tasks_path, modes):
    output = run_cli("bench", tasks_path, DATA_DIRECTORY / "graphs", "--strategies", "guided", "--modes", modes)
    return parse_tsv(output.stdout)


def main(*strategies):
    fetch_orders = load_fetch_orders()
    strategies = strategies or list(fetch_orders)
    with tempfile.TemporaryDirectory() as directory, start_crawler(Path(directory)) as crawl:
        fetch_orders |= {strategy: crawl(strategy) for strategy in strategies}
    FETCH_ORDERS_PATH.write_text(json.dumps(fetch_orders, indent=1) + "\n")
    if "guided" in strategies:
        rows = run_guided_benchmark(DATA_DIRECTORY / "bench/tasks.json", "preview,blind")
        lines = [f"{row['task']}\t{row['mode']}\t{row['misses']}\n" for row in rows]
        GUIDED_MISSES_PATH.write_text("".join(["task\tmode\tmisses\n", *lines]))


if __name__ == "__main__":
    main(*sys.argv[1:])
