#!/usr/bin/env python3
"""A database written by a released build, with that build's API responses, for test_migration.py.

To record the fixture of a new database format: SPOOR_BUILD=RELEASED_BUILD tests/e2e/migration_fixture.py

Sessions store their URLs, so all of them use host names under .test, and one loopback proxy serves those hosts.
"""

import collections
import contextlib
import gzip
import http.client
import io
import json
import sqlite3
import tempfile
import threading
from pathlib import Path
from urllib.parse import parse_qsl, quote, urlsplit

from graphs import JUDGE, Graph, generate_communities
from harness import TIMEOUT_SECONDS, Daemon, Server, wait_until
from simulated_reviewer import SimulatedReviewer

FIXTURE_DIRECTORY = Path(__file__).with_name("databases")
EDGES = generate_communities(16, 24)
NODES = sorted({node for edge in EDGES for node in edge})
TARGETS = {node for node in NODES if node.startswith("t")}
PAPER_METADATA = {"title": "Insulin secretion of islets in vitro", "year": 2020, "authors": ["Doe, J."]}
# t1 and t2 share a DOI, t3 and t4 a title and a year, and o2 has the DOI of a prior label.
ATTRIBUTES = {
    "t1": {"doi": "10.5555/a", "url": "http://site.test/t1"},
    "t2": {"doi": "https://doi.org/10.5555/A"},
    "t3": PAPER_METADATA,
    "t4": PAPER_METADATA,
    "o2": {"doi": "10.5555/prior"},
}
DEFINITION = """\
[source]
name = people
url = http://people.test
limits = 1000/s

[option tenant]
type = text

[node]
path = /{tenant}/people/{id}
id = $.id
text = $.bio
attr.class = $.class
skip = $.opted_out
hidden = $.private

[out]
path = /{tenant}/people/{id}/follows
items = $.follows
id = $.id
text = $.bio
next = $.next
cursor = after
"""
PAGE_SIZE = 3
# The sessions that are running when the daemon is killed, and how many responses each gets until then.
INTERRUPTED_AFTER = {"killed": 12, "killed-in-list": 11}


class MockHosts:
    """An HTTP proxy that answers for every host. While is_blocked(session_name, url) is true, requests hang."""

    def __init__(self):
        self.graph = Graph(EDGES, attrs=ATTRIBUTES)
        self.is_blocked = lambda session_name, url: False
        self.unblocked = threading.Event()
        self.blocked_counts = collections.Counter()
        self.served_paths = collections.defaultdict(list)
        self.has_valid_credentials = False

    def __call__(self, request):
        url = urlsplit(request.path)
        host = url.hostname.removesuffix(".test")
        session_name = url.path.split("/")[1] if host == "people" else host
        if self.is_blocked(session_name, url):
            self.blocked_counts[session_name] += 1
            self.unblocked.wait(TIMEOUT_SECONDS)
        self.served_paths[session_name].append(url.path + (url.query and "?" + url.query))
        match host:
            case "judge":
                return 200, {"probability": 0.9 if json.loads(request.body)["id"] in TARGETS else 0.1}
            case "site":
                return self.get_page(url.path)
            case "people":
                return self.get_account(url)
            case "denied" if not self.has_valid_credentials:
                return 401, ""
            case "field" if url.path == "/nodes/forbidden":
                return 400, ""
        request.path = url.path
        return self.graph(request)

    def get_account(self, url):
        node, *list_name = url.path.split("/")[3:]
        if not list_name:
            account = {"id": node, "bio": self.graph.get_text(node), "class": "in" if node in TARGETS else "out"}
            return 200, {**account, "opted_out": node == "t2", "private": node == "t3"}
        neighbors = [{"id": other, "bio": self.graph.get_text(other)} for other in self.graph.neighbors[node]]
        end = int(dict(parse_qsl(url.query)).get("after", 0)) + PAGE_SIZE
        return 200, {"follows": neighbors[end - PAGE_SIZE : end], "next": end if end < len(neighbors) else None}

    def get_page(self, path):
        node = path.removeprefix("/").replace("copy", "t0")
        if path == "/robots.txt":
            return 200, "User-agent: *\nDisallow: /private\n"
        if path == "/moved":
            return 301, "", {"Location": "/t1"}
        if path == "/paper":
            return 200, b"\0", {"Content-Type": "application/zip"}
        if node not in NODES:
            return 404, ""
        links = [f"/{other}" for other in self.graph.neighbors[node]]
        links += ["/private", "http://elsewhere.test/"] if node == "t0" else []
        anchors = "".join(f'<li><a href="{link}">{self.graph.get_text(link[1:])}</a>' for link in links)
        topic = "Langerhans – früh" if node in TARGETS else "Wall Street"
        html = f"<!doctype html><html lang=en><title>Page {node}</title><p>{topic} {node}</p><ul>{anchors}</ul>"
        return 200, html, {"Content-Type": "text/html; charset=utf-8"}


@contextlib.contextmanager
def start_daemon(directory, hosts):
    with Server(hosts) as proxy:
        config_path = Path(directory) / "spoord.conf"
        config_path.write_text(f"[daemon]\nproxy = {proxy.url}\n")
        with Daemon(directory, "--config", config_path) as daemon:
            try:
                yield daemon
            finally:
                hosts.unblocked.set()


def unpack_database(fixture_path, state_directory):
    """Returns the path of the unpacked database."""
    state_directory.mkdir()
    database_path = state_directory / "spoor.db"
    database_path.write_bytes(gzip.decompress(fixture_path.read_bytes()))
    return database_path


def start_session(daemon, name, *states, **overrides):
    """Starts a session on its own host, and waits for one of `states` (default: finished or failed)."""
    source = {"type": "node-api", "url": f"http://{name}.test"}
    request = {"name": name, "source": source, "seeds": ["t0"], "judge": JUDGE, "budget": {"nodes": 12}, **overrides}
    session = daemon.start_session(**request)
    daemon.wait_for_state(session, *states)
    return session


def add_automatic_sessions(daemon):
    session = start_session(
        daemon,
        "field",
        seeds=["t0", "t1", "t3", "gone", {"id": "o0", "label": "other"}, "forbidden", {"id": "t7", "label": "target"}],
        prior_labels=[
            {"id": "o5", "text": "market price", "label": "other"},
            {"doi": "10.5555/prior", "title": "Prices of the market", "year": 1999, "label": "other"},
            {"text": "insulin of the islet", "label": "target"},
        ],
        known_targets=["t9", "t12", {"doi": "10.5555/a"}],
        keywords=["insulin"],
        description="Inselzellen – früh",
        features=["year"],
    )
    for node, label in zip(
        daemon.get(f"{session}/spot-check?limit=3")["nodes"], ["target", "other", "target"], strict=True
    ):
        daemon.post(f"{session}/labels", {"node": node["id"], "label": label})
    for label, note in ("other", "first thought"), ("target", 'second, "quoted"\nthought'):
        daemon.post(f"{session}/labels", {"node": "t0", "label": label, "note": note})
    for label in "other", None:
        daemon.post(f"{session}/labels", {"node": "t3", "label": label})

    regex = {"type": "regex", "pattern": "insulin"}
    start_session(daemon, "regex", judge=regex, strategy="ssnet", total_targets=14, expand="targets", max_depth=3)
    start_session(daemon, "webhook", judge={"type": "webhook", "url": "http://judge.test/"}, strategy="random-walk")
    start_session(daemon, "denied")
    start_session(daemon, "paused", "paused", paused=True, strategy={"type": "forest-fire", "burn": 0.5})
    session = start_session(daemon, "external", "waiting", strategy="external")
    daemon.post(f"{session}/step")


def add_reviewed_sessions(daemon):
    session = start_session(daemon, "human", "waiting", judge={"type": "human"})
    reviewer = SimulatedReviewer(daemon, session, TARGETS)
    for _ in range(5):
        assert reviewer.review_next()
        daemon.wait_for_state(session, "waiting")
    skipped = daemon.get(f"{session}/review?limit=1")["nodes"][0]["id"]
    daemon.post(f"{session}/labels", {"node": skipped, "label": "skip", "note": "needs the full text"})
    daemon.wait_for_state(session, "waiting")

    session = start_session(daemon, "model", judge={"type": "model"}, keywords=["insulin"], seeds=["t0", "o0"])
    reviewer = SimulatedReviewer(daemon, session, TARGETS)
    assert reviewer.review_next()
    reviewer.set_label("o0", "other")
    reviewer.set_label("t0", "target")


def add_source_sessions(daemon):
    graph = Graph(EDGES)
    rows = "".join(f"{node},{'in' if node in TARGETS else 'out'},{graph.get_text(node)}\n" for node in NODES)
    edges = "".join(f"{source},{target}\n" for source, target in EDGES)
    graph_id = daemon.post("graphs?name=communities", {"nodes": "id,class,text\n" + rows, "edges": edges})["id"]
    start_session(daemon, "graph", source={"type": "graph", "graph": graph_id})

    daemon.post("sources", {"definition": DEFINITION})
    source = {"type": "people", "tenant": "definition", "max_pages": 2}
    start_session(daemon, "definition", source=source, seeds=["t0", "t2", "t3"])

    start_session(
        daemon,
        "site",
        source={"type": "website", "keep_replies": True, "per_host": {"delay_ms": 0}},
        seeds=[f"http://site.test/{path}" for path in ("t0", "moved", "copy", "paper", "gone")],
        judge={"type": "regex", "keywords": ["langerhans"]},
        concurrency=1,
    )


def add_interrupted_sessions(daemon, hosts):
    """Returns once both sessions hang in a request; the second hangs between two pages of a list."""

    def is_blocked(session_name, url):
        is_past_limit = len(hosts.served_paths[session_name]) >= INTERRUPTED_AFTER[session_name]
        return is_past_limit and (session_name == "killed" or "after=" in url.query)

    hosts.is_blocked = is_blocked
    budget = {"nodes": 1000, "requests": 5000}
    start_session(daemon, "killed", "running", budget=budget, concurrency=4)
    start_session(
        daemon, "killed-in-list", "running", budget=budget, source={"type": "people", "tenant": "killed-in-list"}
    )
    wait_until(lambda: hosts.blocked_counts == {"killed": 4, "killed-in-list": 1}, "both sessions to hang")
    # This commits the crawls so far, and leaves a session id that must not be reused.
    daemon.request_json("DELETE", start_session(daemon, "deleted", "paused", paused=True))


def omit_keys(mapping, *keys):
    return {key: value for key, value in mapping.items() if key not in keys}


def index_nodes(nodes):
    """For lists that are ranked by the model, which later versions are free to change."""
    return {node["id"]: omit_keys(node, "score", "chance", "reasons") for node in nodes}


def read_events(daemon, session, last_event):
    connection = http.client.HTTPConnection("127.0.0.1", daemon.port, timeout=TIMEOUT_SECONDS)
    connection.request("GET", f"/api/v1/{session}/events?after=0", headers={"Authorization": "Bearer " + daemon.token})
    with contextlib.closing(connection), connection.getresponse() as stream:
        events, fields = [], {}
        while len(events) < last_event:
            if line := stream.readline().decode().rstrip():
                name, _, value = line.partition(": ")
                fields[name] = value
                continue
            if "id" in fields:
                events.append({**fields, "data": json.loads(fields["data"])})
            fields = {}
    return events


def read_warc_responses(archive):
    """Returns the URI, date and content of each response record."""
    stream, responses = io.BytesIO(archive), []
    while stream.readline():
        headers = dict(line.decode().rstrip().split(": ", 1) for line in iter(stream.readline, b"\r\n"))
        content = stream.read(int(headers["Content-Length"]) + 4).decode()
        if headers["WARC-Type"] == "response":
            responses.append([headers["WARC-Target-URI"], headers["WARC-Date"], content])
    return responses


def read_session(daemon, status):
    session = "sessions/" + status["id"]
    views = ["spec", "steps?limit=1000", "nodes?limit=1000", "labels?limit=1000", "failures", "recall", "links"]
    responses = {view: daemon.get(f"{session}/{view}") for view in [*views, "spot-check"]}
    # Requests in flight count as spent in some versions and not in others.
    responses["status"] = omit_keys(status, "updated", "forecast", *["spent"] * (status["name"] in INTERRUPTED_AFTER))
    responses["events"] = read_events(daemon, session, status["last_event"])
    responses["frontier"] = index_nodes(daemon.get(f"{session}/next?limit=1000")["nodes"])
    review = daemon.get(f"{session}/review?limit=100")
    responses["review"] = {"nodes": index_nodes(review["nodes"]), "skipped": review["skipped"]}

    network = daemon.get(f"{session}/network?limit=5000")
    ids = [node["id"] for node in network["nodes"]]
    responses["edges"] = sorted(sorted([ids[source], ids[target]]) for source, target in network["edges"])
    ids += [event["data"]["node"] for event in responses["events"] if event["event"] == "merge"]
    responses["details"] = {
        node: omit_keys(daemon.get(f"{session}/node?id={quote(node)}"), "score", "chance", "reasons") for node in ids
    }

    lines = daemon.request("GET", f"{session}/export?format=jsonl&nodes=all").text.splitlines()
    responses["export"] = index_nodes(map(json.loads, lines))
    if status["source"] == "website":
        responses["warc"] = read_warc_responses(daemon.request("GET", f"{session}/export?format=warc").body)
    if status["strategy"] == "random-walk":
        responses["walk"] = daemon.get(f"{session}/model")["walk"]
    return responses


# These map node ids to nodes, so an added key is a difference.
NODE_MAPS = ("frontier", "review.nodes", "details", "export")


def find_differences(expected, actual, path=""):
    """Yields a line for each value of `expected` that `actual` lacks or has changed. Objects may have gained keys."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        if path.endswith(NODE_MAPS) and (added := actual.keys() - expected.keys()):
            yield f"{path}: unexpected nodes {sorted(added)}"
        for key, value in expected.items():
            yield from find_differences(value, actual.get(key, "<missing>"), f"{path}.{key}")
    elif isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        for index, pair in enumerate(zip(expected, actual, strict=True)):
            yield from find_differences(*pair, f"{path}[{index}]")
    elif expected != actual:
        yield f"{path}: expected {expected!r}, got {actual!r}"[:400]


def read_database(daemon):
    """Returns all that the API shows of the stored data, with the sessions by name."""
    return {
        "sessions": {status["name"]: read_session(daemon, status) for status in daemon.get("sessions")["sessions"]},
        "graphs": [daemon.get("graphs/" + graph["id"]) for graph in daemon.get("graphs")["graphs"]],
        "definition": daemon.get("sources/people")["definition"],
    }


def finish_session(daemon, status):
    """Lifts the node budget and crawls to the end, with a reviewer where one is needed. Returns the final counts."""
    session = "sessions/" + status["id"]
    changes = {"strategy": "bfs"} if status["strategy"] == "external" else {}
    daemon.request_json("PATCH", session, {"budget": {"nodes": 1000}, **changes})
    if status["state"] in ("paused", "failed"):
        daemon.post(f"{session}/resume")
    if status["judge"] in ("human", "model"):
        SimulatedReviewer(daemon, session, TARGETS).review_all()
    status = daemon.wait_for_state(session)
    return {key: status[key] for key in ("state", "stop_reason", "fetched", "frontier", "duplicates", "failed")}


@contextlib.contextmanager
def open_fixture(directory, fixture_path):
    """Yields a daemon on a copy of the fixture, and its MockHosts. Requests hang until `unblocked` is set."""
    unpack_database(fixture_path, Path(directory) / "state")
    hosts = MockHosts()
    hosts.has_valid_credentials = True
    hosts.is_blocked = lambda session_name, url: True
    with start_daemon(directory, hosts) as daemon:
        yield daemon, hosts


def record_database(directory):
    """Returns the path of the new fixture."""
    hosts = MockHosts()
    with start_daemon(directory, hosts) as daemon:
        add_automatic_sessions(daemon)
        add_reviewed_sessions(daemon)
        add_source_sessions(daemon)
        add_interrupted_sessions(daemon, hosts)
        daemon.kill()
    database_path = daemon.state_directory / "spoor.db"
    # Closing the connection moves the write-ahead log into the file.
    with contextlib.closing(sqlite3.connect(database_path)) as database:
        (version,) = database.execute("PRAGMA user_version").fetchone()
    fixture_path = FIXTURE_DIRECTORY / f"format-{version}.sqlite.gz"
    fixture_path.write_bytes(gzip.compress(database_path.read_bytes(), mtime=0))
    return fixture_path


def get_responses_path(fixture_path):
    return fixture_path.with_name(fixture_path.name.replace(".sqlite", ".json"))


def main():
    with tempfile.TemporaryDirectory() as first_directory, tempfile.TemporaryDirectory() as second_directory:
        fixture_path = record_database(first_directory)
        with open_fixture(second_directory, fixture_path) as (daemon, hosts):
            contents = read_database(daemon)
            hosts.unblocked.set()
            counts = {status["name"]: finish_session(daemon, status) for status in daemon.get("sessions")["sessions"]}
    recorded = json.dumps({"contents": contents, "final_counts": counts}, indent=1)
    get_responses_path(fixture_path).write_bytes(gzip.compress(recorded.encode(), mtime=0))


if __name__ == "__main__":
    main()
