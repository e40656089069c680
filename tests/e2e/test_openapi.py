"""Calls every operation of the OpenAPI file. The harness checks each response, and openapi_test.c the routes."""

import http.client
import re
import subprocess
import sys
from pathlib import Path

import openapi_spec_validator
import pytest

from api_contract import DOCUMENT, OPERATIONS, assert_matches_schema, check_response, find_operation
from graphs import JUDGE, Graph, generate_communities, make_session_request
from harness import TIMEOUT_SECONDS, Daemon, wait_until


class CoverageDaemon(Daemon):
    """Records the operations that have not succeeded yet."""

    def __init__(self, directory):
        super().__init__(directory)
        self.uncalled = {operation["operationId"] for _, _, operation in OPERATIONS}

    def check_response(self, method, path, response):
        check_response(method, path, response)
        if response.status < 400:
            self.uncalled.discard(find_operation(method, path)["operationId"])

    def get_all(self, prefix, paths):
        for path in paths.split():
            assert self.request("GET", prefix + path).status == 200, path


def call_session_operations(daemon, server):
    records = daemon.post("imports", b"title,doi,included\nIslets,10.1000/a,1\n,,1\n")["records"]
    request = make_session_request(server, seeds=["t0", {"id": "t1", "label": "target"}, "gone"], budget={"nodes": 30})
    session = daemon.start_session(**request, keywords=["insulin"], prior_labels=records, known_targets=["t5", "t9"])
    daemon.wait_for_state(session)
    daemon.post(f"{session}/labels", {"node": "t0", "label": "other", "note": "why"})
    daemon.get_all(f"{session}/", "spec steps?after=1&limit=5 next model recall nodes?label=target&q=insulin&limit=2")
    daemon.get_all(f"{session}/", "links node?id=t1 failures?kind=missing network labels spot-check export?format=ris")
    daemon.post(f"{session}/pause")
    daemon.request_json("PATCH", session, {"budget": {"nodes": None}, "stop": {"targets": 99}})
    daemon.post(f"{session}/step", {})
    daemon.post(f"{session}/seeds", {"seeds": ["o3"]})
    daemon.request_json("DELETE", f"{session}/seeds?id=o3")
    daemon.post(f"{session}/resume")
    daemon.wait_for_state(session)
    daemon.post(f"{session}/refresh")
    daemon.get(f"{session}/runs")

    reviewed = daemon.start_session(**make_session_request(server, judge="human"))
    failed = daemon.start_session(**make_session_request(server, seeds=["gone"]))
    daemon.wait_for_state(reviewed, "waiting")
    daemon.wait_for_state(failed, "failed")
    daemon.get_all("", f"{reviewed}/review sessions")
    daemon.request_json("DELETE", failed)

    stream = http.client.HTTPConnection("127.0.0.1", daemon.port, timeout=TIMEOUT_SECONDS)
    stream.request("GET", "/" + daemon.post("tickets", {"path": f"{session}/events"})["url"])
    daemon.check_response("GET", f"{session}/events", stream.getresponse())
    stream.close()
    return session


def call_review_operations(daemon, graph):
    record = {"title": "Islets of the pancreas", "year": 2020, "doi": "10.1000/a", "authors": ["Doe, J."]}
    imports = [{"name": "first", "records": [record | {"id": "a"}]}]
    source = {"type": "graph", "graph": graph}
    session = daemon.start_session(sources=[source], seeds=["t0"], imports=imports, judge="human")
    daemon.post(f"{session}/imports", {"name": "second", "records": [record | {"id": "b"}]})
    daemon.post(f"{session}/queries", {"query": "insulin", "max_results": 5})
    daemon.wait_for_state(session, "waiting")
    daemon.get_all(f"{session}/", "spec seeds yield duplicates node?id=a feed conflicts flow")
    daemon.post(f"{session}/labels/bulk", {"labels": [{"node": "t0", "label": "target"}]})
    reviewer = "reviewers/" + daemon.post("reviewers", {"name": "A"})["id"]
    daemon.post(f"{reviewer}/rotate")
    daemon.request_json("DELETE", reviewer)
    daemon.get("reviewers")
    daemon.post(f"{session}/duplicates", {"records": ["a", "b"], "same": False})


def call_source_operations(daemon, server, graph):
    daemon.post("judges/trial", {"judge": {"type": "llm", "criteria": "Otters.", "url": server.url, "model": "tiny"}})
    definition = daemon.get("sources/openalex")["definition"]
    daemon.post("sources", {"definition": re.sub(r"(?m)^name = .*", "name = mine", definition, count=1)})
    daemon.get_all("", "sources sources/website")
    daemon.request_json("DELETE", "sources/mine")
    source = {"type": "node-api", "url": server.url}
    assert daemon.post("sources/search", {"source": {"type": "graph", "graph": graph}, "query": "insulin"})["nodes"]
    for dry_run in (False, True):
        daemon.post("sources/resolve", {"source": source, "seeds": ["t0", "gone"], "dry_run": dry_run})
    for node in ("t0", "gone"):
        daemon.post("sources/test", {"source": source, "id": node})


def run_job(daemon, collection, request):
    job = f"{collection}/{daemon.post(collection, request)['id']}"
    wait_until(lambda: daemon.get(job)["state"] not in ("queued", "running"))
    daemon.get_all("", f"{collection} {job}/csv")
    return job


def call_analysis_operations(daemon, session, graph):
    daemon.get("analyses/methods")
    for method in ("hits", "harmonic", "lexrank", "mcl"):
        analysis = run_job(daemon, "analyses", {"method": method, "session": session.split("/")[1]})
        daemon.get(f"{analysis}/rows?limit=3")
        daemon.post(f"{analysis}/lookup", {"ids": ["t0", "gone"]})
    comparison = run_job(daemon, "comparisons", {"graph": graph, "class": "in", "runs": 2, "strategies": ["bfs"]})
    for job in (analysis, comparison):
        daemon.post(f"{job}/cancel")
        daemon.request_json("DELETE", job)


def test_every_operation_matches_its_description(tmp_path, start_server):
    edges = generate_communities(20, 30)
    network = Graph(edges)
    server = start_server(network)
    rows = [f"{node},{'in' if node[0] == 't' else 'out'},{network.get_text(node)}\n" for node in network.neighbors]
    upload = {"nodes": "id,class,text\n" + "".join(rows), "edges": "".join(f"{a},{b}\n" for a, b in edges)}
    with CoverageDaemon(tmp_path) as daemon:
        graph = daemon.post("graphs", upload)["id"]
        daemon.wait_for_state(daemon.start_session(source={"type": "graph", "graph": graph}, seeds=["t0"], judge=JUDGE))
        call_analysis_operations(daemon, call_session_operations(daemon, server), graph)
        call_review_operations(daemon, graph)
        call_source_operations(daemon, server, graph)
        daemon.post("graphs/preview", upload)
        daemon.request_json("DELETE", "graphs/" + daemon.post("graphs?name=bare", b"a,b\n")["id"])
        daemon.request_json("PATCH", "settings", {"contact": "me@example.org", "secrets": {"a": "b", "c": None}})
        daemon.post("tokens/read/rotate")
        daemon.post("/mcp", {"jsonrpc": "2.0", "id": 1, "method": "ping"})
        daemon.get_all("", f"graphs graphs/{graph} strategies whoami settings workers tokens/read backup openapi.json")
        daemon.get_all("", "/metrics /healthz / /app.js")
        assert not daemon.uncalled


def test_daemon_serves_valid_document(daemon):
    assert daemon.get("openapi.json") == DOCUMENT
    openapi_spec_validator.validate(DOCUMENT)


def test_response_check_detects_deviations(daemon, start_server):
    status = daemon.post("sessions", make_session_request(start_server(Graph([])), paused=True))
    incomplete = {key: value for key, value in status.items() if key != "spent"}
    for deviant in ({**status, "new": 1}, {**status, "state": "asleep"}, {**status, "fetched": None}, incomplete):
        with pytest.raises(AssertionError, match="openapi"):
            assert_matches_schema(deviant, {"$ref": "#/components/schemas/Status"})


@pytest.mark.slow
def test_schemathesis_finds_no_deviation(tmp_path):
    isolation = ["unshare", "--map-root-user", "--net"]
    if subprocess.run([*isolation, "true"], check=False).returncode:
        pytest.skip("generated requests need a network namespace, which this kernel refuses")
    command = [*isolation, sys.executable, Path(__file__).with_name("run_schemathesis.py"), tmp_path]
    result = subprocess.run(command, capture_output=True, text=True, timeout=5 * TIMEOUT_SECONDS, check=False)
    assert result.returncode == 0, result.stdout[-20000:] + result.stderr
