#!/usr/bin/env python3
"""The website figures: websites.py recall [TASKS.json] | speed | markdown | extract | refresh | hosts | hostile.

nginx serves documentation sites from Debian's packages on loopback; each task names its package."""

import argparse
import json
import math
import random
import runpy
import shutil
import statistics
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from harness import BUILD_DIRECTORY, DATA_DIRECTORY, Daemon  # noqa: E402
from nginx import find_free_port, run_nginx, serve_directory  # noqa: E402
from scrapy_run import PEER_PYTHON, measure_command, run_scrapy  # noqa: E402

JAVADOC = "/usr/share/doc/openjdk-17-jre-headless/api"
HOST_COUNT, HOST_SECONDS, PAGE_MAX_BYTES = 200, 30, 16 << 20


def wait_until_finished(daemon, session):
    """Polls rarely, since the daemon's CPU time is being measured."""
    while (status := daemon.get(session))["state"] not in ("finished", "failed"):
        time.sleep(0.25)
    return status


def measure_recall(options, directory):
    tasks = [task for task in json.loads(options.tasks.read_text()) if options.only in task["name"]]
    recalls = []
    print("task\ttargets\tbudget\tfound\trecall")
    with Daemon(directory) as daemon:
        for task in tasks:
            if not Path(task["root"]).is_dir():
                sys.exit(f"{task['name']} needs the package {task['package']}")
            with serve_directory(task["root"]) as (port, _):
                status = wait_until_finished(
                    daemon,
                    daemon.start_session(
                        source={"type": "website", "per_host": {"delay_ms": 0}, "content": "body"},
                        concurrency=1,
                        strategy=options.strategy,
                        seeds=[f"http://127.0.0.1:{port}{seed}" for seed in task["seeds"]],
                        keywords=task["keywords"],
                        judge={"type": "regex", "pattern": task["pattern"], "min_matches": task["min_matches"]},
                        budget={"nodes": task["budget"]},
                    ),
                )
            recalls.append(status["targets"] / task["targets"])
            print(task["name"], task["targets"], task["budget"], status["targets"], f"{recalls[-1]:.2f}", sep="\t")
    print(f"mean recall {statistics.mean(recalls):.3f}")


def start_crawl(daemon, url, content="main", node_budget=100000, strategy="guided"):
    return daemon.start_session(
        source={"type": "website", "per_host": {"delay_ms": 0, "concurrency": 16}, "content": content},
        seeds=[url],
        strategy=strategy,
        keywords=["thread", "concurrent"],
        judge={"type": "regex", "pattern": r"\bthreads?\b", "min_matches": 3},
        budget={"nodes": node_budget},
    )


def run_spoor(url, directory, *arguments, **options):
    """Returns its pages, CPU seconds and peak MiB."""
    with Daemon(directory) as daemon:
        status = wait_until_finished(daemon, start_crawl(daemon, url, *arguments, **options))
        return status["fetched"], daemon.get_cpu_seconds(), daemon.get_memory_mb()


def run_peer(*arguments, **options):
    """Returns its lines of output, CPU seconds and peak MiB."""
    output, _, peak_mib = measure_command(
        [PEER_PYTHON, "-B", Path(__file__).with_name("website_peers.py"), *arguments], **options
    )
    *lines, cpu_seconds = output.split("\n")[:-1]
    return lines, float(cpu_seconds), peak_mib


def print_speeds(results):
    """`results` has the pages, CPU seconds and peak MiB of each tool."""
    print("tool\tpages\tcpu_s\tpages_per_cpu_s\tpeak_mib\tspoor_speedup")
    spoor_speed = results["spoor"][0] / results["spoor"][1]
    for name, (page_count, seconds, peak_mib) in results.items():
        speed = page_count / seconds
        print(f"{name}\t{page_count}\t{seconds:.2f}\t{speed:.0f}\t{peak_mib:.0f}\t{spoor_speed / speed:.1f}")


def measure_speed(options, directory):
    with serve_directory(options.root) as (port, _):
        url = f"http://127.0.0.1:{port}/index.html"
        print_speeds({"spoor": run_spoor(url, directory, options.content), "scrapy": run_scrapy(url)})


def measure_markdown(options, directory):
    """Both crawl breadth first, so that they read nearly the same pages."""
    with serve_directory(options.root) as (port, _):
        url = f"http://127.0.0.1:{port}/index.html"
        environment = {"CRAWL4_AI_BASE_DIRECTORY": str(directory), "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
        lines, *usage = run_peer("crawl4ai", url, str(options.pages), env=environment)
        spoor = run_spoor(url, directory, node_budget=options.pages, strategy="bfs")
        print_speeds({"spoor": spoor, "crawl4ai": (int(lines[-1]), *usage)})


def measure_extract(options, directory):
    """Spoor's model was fitted to these pages: train_content_model.py gives its cross-validated F1."""
    scorer = runpy.run_path(DATA_DIRECTORY / "bench/score_pages.py")
    pages = scorer["read_pages"](DATA_DIRECTORY / "pages/wcxb-dev.jsonl.xz")
    pages = random.Random(1).sample(pages, min(options.pages, len(pages)))
    paths = [directory / f"{index}.html" for index in range(len(pages))]
    for path, page in zip(paths, pages, strict=True):
        # The pages are stored decoded, so a byte order mark overrides the charset that they declare.
        path.write_text(page.pop("html"), "utf-8-sig", "replace")
    output, *usage = measure_command([BUILD_DIRECTORY / "spoor", "extract", *paths])
    results = {"spoor": (output.split("\n")[:-1], *usage)}
    results |= {name: run_peer(name, *paths) for name in ("trafilatura", "resiliparse")}
    # A child's peak memory would include the pages that this process has read.
    print_speeds({name: (len(lines), seconds, math.nan) for name, (lines, seconds, _) in results.items()})
    for name, (lines, *_) in results.items():
        scores = scorer["score_pages"](
            pages, {page["id"]: json.loads(line) for page, line in zip(pages, lines, strict=True)}
        )
        print(name, *(f"{key} {score:.3f}" for key, score in scores.items()), sep="\t")


def measure_refresh(options, directory):
    """Crawls a copy of the site, changes the main content of 2% of its pages, and refreshes the session."""
    root = shutil.copytree(options.root, directory / "site", ignore_dangling_symlinks=True)
    port = find_free_port()
    server = f"server {{ listen 127.0.0.1:{port}; root {root}; }}"
    with run_nginx(server, port, "$bytes_sent") as log, Daemon(directory) as daemon:
        session = start_crawl(daemon, f"http://127.0.0.1:{port}/index.html")

        def measure_run():
            wait_until_finished(daemon, session)
            return sum(map(int, log.read_text().split())), daemon.get_cpu_seconds()

        first_bytes, first_seconds = measure_run()
        paths = sorted(root.rglob("*.html"))[::50]
        for path in paths:
            path.write_text(path.read_text().replace("</title>", " 2</title>").replace("</h1>", " 2</h1>"))
        daemon.post(f"{session}/refresh")
        total_bytes, total_seconds = measure_run()
        print(f"{len(paths)} pages changed:", daemon.get(f"{session}/runs")["runs"][-1])
    print(f"{total_bytes / first_bytes - 1:.1%} of the bytes, {total_seconds / first_seconds - 1:.1%} of the CPU time")


def measure_hosts(options, directory):
    """Each host is a site of its own, so that none is merged with another as a copy."""
    addresses = [f"127.0.0.{number + 1}" for number in range(HOST_COUNT)]
    names = [f"{number}.html" for number in range(2 * HOST_SECONDS)]
    for address in addresses:
        (directory / address).mkdir()
        for name in names:
            (directory / address / name).write_text(
                f"{address} {name}" + "".join(f"<a href={to}>a</a>" for to in names)
            )
    with serve_directory(f"{directory}/$server_addr", addresses) as (port, log), Daemon(directory) as daemon:
        daemon.start_session(
            source="website",
            seeds=[f"http://{address}:{port}/0.html" for address in addresses],
            judge={"type": "regex", "pattern": "7"},
            budget={"nodes": 100000},
        )
        time.sleep(HOST_SECONDS + 1)
        lines = [line.split() for line in log.read_text().splitlines()]
    times = {address: [] for address in addresses}
    for timestamp, address in lines:
        times[address].append(float(timestamp))
    intervals = [later - earlier for host_times in times.values() for earlier, later in pairwise(host_times)]
    print(
        f"{len(lines)} requests to {HOST_COUNT} hosts; {1 / statistics.mean(intervals):.1%} of the allowed rate; "
        f"shortest gap {min(intervals):.3f} s; fewest requests to one host {min(map(len, times.values()))}"
    )


def measure_hostile(options, directory):
    """The cost of one page of the largest size, built to be slow."""

    def fill_page(markup, start=b""):
        return start + markup * ((PAGE_MAX_BYTES - len(start)) // len(markup))

    pages = {
        "nesting": lambda: fill_page(b"<div>"),
        "unmatched": lambda: fill_page(b"</p>", b"<b>" * 4000),
        "attributes": lambda: b"<a " + b"".join(b"a%d=1 " % i for i in range(PAGE_MAX_BYTES // 12)),
        "comments": lambda: fill_page(b"<script><!--</script>"),
        "references": lambda: fill_page(b"&#150;&notaname"),
        "queries": lambda: fill_page(b"<a href=''>", b"<base href='?" + b"b=&a=&" * 300 + b"'>"),
        "links": lambda: b"".join(b"<a href=p%d>link to page %d</a>" % (i, i) for i in range(200000)),
        "paragraphs": lambda: b"".join(b"<p>%d" % i for i in range(499000)),
        "lists": lambda: b"<blockquote><ol><li>" * 170 + b"x<br><br>" * 990000,
        "words": lambda: random.Random(1).randbytes(PAGE_MAX_BYTES // 3).hex(" ", 4).encode(),
        "noise": lambda: random.Random(1).randbytes(PAGE_MAX_BYTES),
    }
    print("page\tcpu_s\tpeak_mib")
    with serve_directory(directory) as (port, _):
        for name in (name for name in pages if options.only in name):
            (directory / "index.html").write_bytes(pages[name]())
            with Daemon(directory / name) as daemon:
                wait_until_finished(
                    daemon,
                    daemon.start_session(
                        source="website",
                        seeds=[f"http://127.0.0.1:{port}/"],
                        judge={"type": "regex", "pattern": "otter"},
                        budget={"nodes": 1},
                    ),
                )
                print(name, f"{daemon.get_cpu_seconds():.2f}", f"{daemon.get_memory_mb():.0f}", sep="\t")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figure", choices=["recall", "speed", "markdown", "extract", "refresh", "hosts", "hostile"])
    parser.add_argument("tasks", nargs="?", type=Path, default=DATA_DIRECTORY / "bench/web-tasks.json")
    parser.add_argument("--only", default="")
    parser.add_argument("--strategy", default="guided")
    parser.add_argument("--root", default=JAVADOC, help="the site for speed")
    parser.add_argument("--content", default="main", help="for speed: main or body")
    parser.add_argument("--pages", type=int, default=2000, help="the most pages for markdown and extract")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        globals()["measure_" + options.figure](options, Path(directory))


if __name__ == "__main__":
    main()
