#!/usr/bin/env python3
"""The daemon's speed and size with `guided`: daemon.py [throughput] [large] [latency]."""

import http.client
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from harness import DATA_DIRECTORY, Daemon, GraphServer, run_cli, wait_until  # noqa: E402
from scrapy_run import run_scrapy  # noqa: E402


def start_crawl(daemon, url, seeds, name, **spec):
    return daemon.start_session(
        **{
            "source": {"type": "node-api", "url": url},
            "seeds": seeds,
            "concurrency": 16,
            "judge": {"type": "field", "field": "class", "equals": name},
            "budget": {"nodes": None},
            **spec,
        }
    )


def measure_throughput(directory):
    """Nodes per CPU second over the node API, against Scrapy."""
    for graph, seed, name in [("dblp", "502551", "c2"), ("pubmed", "17717015", "Diabetes_Experimental")]:
        with (
            GraphServer(DATA_DIRECTORY / "graphs" / graph, directory / "serve.log") as server,
            Daemon(directory / graph) as daemon,
        ):
            session = start_crawl(daemon, server.url, [seed], name)
            while (status := daemon.get(session))["state"] == "running":
                time.sleep(0.5)
            rate = status["fetched"] / daemon.get_cpu_seconds()
            pages, seconds, _ = run_scrapy(f"{server.url}/nodes/{seed}")
            peer = pages / seconds
            print(
                f"{graph}: {status['fetched']} nodes, {rate:.0f} per CPU second; Scrapy {peer:.0f};",
                f"{rate / peer:.1f} times",
            )


def measure_large(directory):
    """Memory and restart with 1,000,000 nodes seen and 5,000,000 edges."""
    run_cli("generate", "scale-free", directory / "graph", "--nodes", 1100000, "--words", 50, "--links", 10)
    with GraphServer(directory / "graph", directory / "serve.log") as server, Daemon(directory / "large") as daemon:
        started = time.monotonic()
        session = start_crawl(daemon, server.url, ["n5"], "astronomy")
        while (status := daemon.get(session))["seen"] < 1000000 or count_edges(daemon) < 5000000:
            assert status["state"] == "running"
            time.sleep(2)
        status, wall, cpu = daemon.get(session), time.monotonic() - started, daemon.get_cpu_seconds()
        print(
            f"{status['seen']} seen, {count_edges(daemon)} edges, {status['fetched']} fetched: {wall:.0f} s,",
            f"{cpu:.0f} CPU s, peak {daemon.get_memory_mb():.0f} MB",
        )
        daemon.kill()
        started = time.monotonic()
        daemon.restart()
        stored = daemon.get(session)["fetched"]
        wait_until(lambda: daemon.get(session)["fetched"] > stored)
        restart_wall, restart_cpu = time.monotonic() - started, daemon.get_cpu_seconds()
        print(
            f"restart: {restart_wall:.1f} s, 1/{wall / restart_wall:.0f} of the crawl; {restart_cpu:.1f} CPU s,",
            f"1/{cpu / restart_cpu:.0f}; peak {daemon.get_memory_mb():.0f} MB",
        )


def count_edges(daemon):
    """A stored link takes five bytes."""
    return int(
        subprocess.run(
            ["sqlite3", "-readonly", daemon.state_directory / "spoor.db", "SELECT total(length(links)) / 5 FROM links"],
            check=True,
            capture_output=True,
            text=True,
        ).stdout.split(".")[0]
    )


def measure_latency(directory):
    """Latency of a session's status and of /next while four sessions crawl flat out."""
    run_cli("generate", "scale-free", directory / "medium", "--nodes", 400000)
    with GraphServer(directory / "medium", directory / "serve.log") as server, Daemon(directory / "latency") as daemon:
        sessions = [start_crawl(daemon, server.url, ["n5"], "astronomy", random_seed=seed) for seed in range(4)]
        connection = http.client.HTTPConnection("127.0.0.1", daemon.port)
        for path in ("", "/next"):
            times = []
            for count in range(1000):
                started = time.perf_counter()
                connection.request(
                    "GET", f"/api/v1/{sessions[count % 4]}{path}", headers={"Authorization": "Bearer " + daemon.token}
                )
                connection.getresponse().read()
                times.append(1000 * (time.perf_counter() - started))
                time.sleep(0.003)
            times.sort()
            print(
                f"{path or 'status'}: median {times[len(times) // 2]:.1f} ms,",
                f"p99 {times[len(times) * 99 // 100]:.1f} ms",
            )
        assert all(daemon.get(session)["state"] == "running" for session in sessions)


if __name__ == "__main__":
    for benchmark in (measure_throughput, measure_large, measure_latency):
        if benchmark.__name__.removeprefix("measure_") in sys.argv or len(sys.argv) == 1:
            with tempfile.TemporaryDirectory() as directory:
                benchmark(Path(directory))
