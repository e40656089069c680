#!/usr/bin/env python3
"""The figures of remote workers: workers.py cpu [--strategy NAME] [--rounds N] | scaling."""

import argparse
import contextlib
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from cluster import Cluster  # noqa: E402
from harness import Daemon, Server  # noqa: E402
from nginx import serve_directory  # noqa: E402
from sites import make_page, make_word  # noqa: E402
from websites import JAVADOC, wait_until_finished  # noqa: E402

SLOW_HOSTS, SLOW_SECONDS, CONNECTIONS, WARM_UP_SECONDS, MEASURED_SECONDS = 32, 0.2, 4, 3, 10


def crawl_site(daemon, url, strategy):
    """Returns the pages fetched."""
    return wait_until_finished(
        daemon,
        daemon.start_session(
            source={"type": "website", "per_host": {"delay_ms": 0, "concurrency": 16}},
            seeds=[url],
            strategy=strategy,
            keywords=["thread", "concurrent"],
            judge={"type": "regex", "pattern": r"\bthreads?\b", "min_matches": 3},
            budget={"nodes": 100000},
        ),
    )["fetched"]


def measure_cpu(options, directory):
    shares = []

    def print_usage(name, program, pages):
        print(
            name, pages, f"{program.get_cpu_seconds() / pages * 1000:.3f}", f"{program.get_memory_mb():.0f}", sep="\t"
        )
        return program.get_cpu_seconds() / pages

    print("process\tpages\tcpu_ms_per_page\tpeak_mib")
    for round_number in range(options.rounds):
        with serve_directory(options.root) as (port, _), contextlib.ExitStack() as cleanup:
            url = f"http://127.0.0.1:{port}/index.html"
            with Daemon(directory / f"local{round_number}") as daemon:
                local_cpu = print_usage("daemon alone", daemon, crawl_site(daemon, url, options.strategy))
            cluster = Cluster(directory / f"cluster{round_number}", cleanup)
            workers = [cluster.add_worker(), cluster.add_worker()]
            pages = crawl_site(cluster.daemon, url, options.strategy)
            shares.append(print_usage("daemon with workers", cluster.daemon, pages) / local_cpu)
            for worker in workers:
                print_usage("worker", worker, cluster.get_workers()[worker.id]["jobs"])
            print_usage("nats-server", cluster.nats, pages)
    print(f"the daemon's CPU per page with workers is {statistics.median(shares):.1%} of that without")


def respond_slowly(request):
    if request.path == "/robots.txt":
        return 404, ""
    time.sleep(SLOW_SECONDS)
    return make_page(
        f"{make_word(request.server.server_port)} {make_word(int(request.path[1:]))}", *(f"/{to}" for to in range(60))
    )


def measure_rate(directory, connection_limits):
    with contextlib.ExitStack() as cleanup:
        hosts = [cleanup.enter_context(Server(respond_slowly, f"127.0.0.{number + 1}")) for number in range(SLOW_HOSTS)]
        cluster = Cluster(directory, cleanup)
        for connection_limit in connection_limits:
            cluster.add_worker("--connections", connection_limit)
        session = cluster.daemon.start_session(
            source={"type": "website", "per_host": {"delay_ms": 0}},
            seeds=[host.url + "/0" for host in hosts],
            judge={"type": "regex", "pattern": "wb"},
            concurrency=SLOW_HOSTS,
            budget={"nodes": 100000},
        )
        samples = []
        for seconds in WARM_UP_SECONDS, MEASURED_SECONDS:
            time.sleep(seconds)
            samples.append((cluster.daemon.get(session)["fetched"], time.monotonic()))
        return (samples[1][0] - samples[0][0]) / (samples[1][1] - samples[0][1])


def measure_scaling(options, directory):
    print("connections_of_each_worker\tpages_per_s\ttimes_one_worker\tshare_of_the_most_possible")
    rates = []
    for connection_limits in [CONNECTIONS], [CONNECTIONS] * 4, [1, 3, 12]:
        rates.append(measure_rate(directory / str(len(rates)), connection_limits))
        print(
            connection_limits,
            f"{rates[-1]:.1f}",
            f"{rates[-1] / rates[0]:.2f}",
            f"{rates[-1] * SLOW_SECONDS / sum(connection_limits):.0%}",
            sep="\t",
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figure", choices=["cpu", "scaling"])
    parser.add_argument("--strategy", default="guided")
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--root", default=JAVADOC, help="the site for cpu")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        {"cpu": measure_cpu, "scaling": measure_scaling}[options.figure](options, Path(directory))


if __name__ == "__main__":
    main()
