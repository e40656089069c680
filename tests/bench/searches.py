#!/usr/bin/env python3
"""What imports and generated queries cost on real reviews: searches.py [queries [POOL...] | credits | large]."""

import csv
import gzip
import itertools
import json
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from harness import DATA_DIRECTORY, Daemon, Server  # noqa: E402
from mock_graph import MockGraph, make_doi  # noqa: E402
from services import OpenAlex  # noqa: E402

POOL_DIRECTORY = DATA_DIRECTORY / "reviews/pools"
TRUTH_JUDGE = {"type": "field", "field": "topic", "equals": "included"}
RUN_COUNT = 3
csv.field_size_limit(sys.maxsize)


def read_pools():
    for path in sorted(POOL_DIRECTORY.glob("*.csv.gz")):
        with gzip.open(path, "rt", newline="") as file:
            yield path.name.removesuffix(".csv.gz"), list(csv.DictReader(file))


class PoolIndex(OpenAlex):
    """Serves a pool's rows as nodes 1 to N. A work's topic is the review's decision, which only the judge reads."""

    def __init__(self, rows):
        numbers = {row["id"]: number for number, row in enumerate(rows, 1)}
        self.includes = [numbers[row["id"]] for row in rows if row["truth"] == "1"]
        links = {
            numbers[row["id"]]: sorted({numbers[cited] for cited in row["references"].split("|") if cited in numbers})
            for row in rows
        }
        papers = {numbers[row["id"]]: {"abstract": row["abstract"], "year": int(row["year"] or 2000)} for row in rows}
        super().__init__(MockGraph(links, {numbers[row["id"]]: row["title"] for row in rows}, papers))

    def make_work(self, node):
        topic = "included" if node in self.includes else "excluded"
        return {**super().make_work(node), "primary_topic": {"display_name": topic}}


def measure_queries(daemon, *names):
    print("pool\trecords\tincludes\tlinks only\twith queries\tsearches")
    recalls = []
    for name, rows in read_pools():
        if name not in names if names else not any(row["references"] for row in rows):
            continue
        index, results = PoolIndex(rows), {False: [], True: []}
        with Server(index) as server:
            for run, generates_queries in itertools.product(range(RUN_COUNT), results):
                session = daemon.start_session(
                    source=index.make_source(server),
                    seeds=[f"W{node}" for node in random.Random(run).sample(index.includes, 3)],
                    judge=TRUTH_JUDGE,
                    generated_queries=generates_queries,
                    budget={"nodes": int(0.6 * len(rows))},
                )
                status = daemon.wait_for_state(session, timeout=1200)
                results[generates_queries].append(status["targets"] / len(index.includes))
                daemon.request_json("DELETE", session)
        without, with_queries = map(statistics.mean, results.values())
        recalls.append((without, with_queries))
        figures = f"{without:.3f}\t{with_queries:.3f}\t{index.search_count / RUN_COUNT:.0f}"
        print(f"{name}\t{len(rows)}\t{len(index.includes)}\t{figures}", flush=True)
    print("mean\t\t\t" + "\t".join(f"{statistics.mean(column):.3f}" for column in zip(*recalls, strict=True)))


def measure_credits(daemon):
    """Imports 3,000 records, and follows the citations of 90 included ones for one round.

    The index has the titles of all pools, and each of its works cites 30 others at random."""
    rng = random.Random(0)
    rows = list({row["title"].lower(): row for _, rows in read_pools() for row in rows}.values())
    imported_nodes = rng.sample(range(1, len(rows) + 1), 3000)
    for node, row in enumerate(rows, 1):
        references = "|".join(str(rng.randint(1, len(rows))) for _ in range(30))
        row |= {"id": str(node), "references": references, "truth": str(int(node in imported_nodes[:90]))}
    index, records = PoolIndex(rows), []
    for node in imported_nodes:
        row = rows[node - 1]
        (identifier,) = rng.choices([{"doi": make_doi(node)}, {"pmid": str(node)}, {}], [60, 30, 10])
        record = {"id": f"r{node}", "title": row["title"], "year": int(row["year"] or 2000), "authors": ["Author, A"]}
        records.append(record | identifier | {"label": "target" if node in index.includes else "other"})
    with Server(index) as server:
        session = daemon.start_session(
            source=index.make_source(server),
            imports=[{"name": "A", "records": records}],
            judge=TRUTH_JUDGE,
            max_depth=1,
            budget={"nodes": 100_000},
        )
        status = daemon.wait_for_state(session, timeout=1200)
    found_count = status["fetched"] - status["imported"]
    print(f"{found_count} records found for {index.credits} credits, with {index.search_count} searches by title")


def measure_large_import(daemon, record_count="100000"):
    """Each record has 200 words, drawn as passages of the pools' abstracts."""
    words = [word for _, rows in read_pools() for row in rows[:1000] for word in row["abstract"].split()]
    rng = random.Random(0)

    def draw_passage(length):
        start = rng.randrange(len(words) - length)
        return " ".join(words[start : start + length])

    def make_record(number):
        title = f"{draw_passage(6)} {draw_passage(6)}"
        text = title + "\n" + " ".join(draw_passage(47) for _ in range(4))
        record = {"id": f"r{number}", "title": title, "text": text, "doi": make_doi(number), "year": 1990 + number % 35}
        return record | {"authors": [draw_passage(1) + ", A.", draw_passage(1) + ", B."]}

    records = list(map(make_record, range(int(record_count))))
    records[0]["label"], records[1]["label"] = "target", "other"
    body = json.dumps({"imports": [{"name": "A", "records": records}], "judge": {"type": "human"}}).encode()
    start = time.monotonic()
    response = daemon.request("POST", "sessions", body, {"Content-Type": "application/json"})
    assert response.status == 201, response.text
    assert daemon.get(f"sessions/{response.json['id']}/review?limit=1")["nodes"]
    seconds = time.monotonic() - start
    process_status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    peak_megabytes = int(process_status.partition("VmHWM:")[2].split()[0]) / 1024
    print(f"{len(body) / 1e6:.0f} MB of JSON: first record after {seconds:.1f} s, peak memory {peak_megabytes:.0f} MB")


BENCHMARKS = {"queries": measure_queries, "credits": measure_credits, "large": measure_large_import}

if __name__ == "__main__":
    for benchmark in sys.argv[1:2] or BENCHMARKS:
        with tempfile.TemporaryDirectory() as directory, Daemon(directory) as running_daemon:
            BENCHMARKS[benchmark](running_daemon, *sys.argv[2:])
