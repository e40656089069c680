"""Later runs of a finished session, and schedules."""

import csv
import datetime
import io
import json
import random
import threading

import pytest

from faults import FaultyDaemon, build_shim
from graphs import Graph, generate_chain, generate_star, make_session_request
from harness import TIMEOUT_SECONDS, wait_until
from mock_graph import MockGraph
from services import ACCOUNT_SERVICES, PAPER_SERVICES, OpenAlex

OTTER_JUDGE = {"type": "regex", "pattern": "otter"}
THIS_YEAR = datetime.date.today().year


def refresh_session(daemon, session):
    run = daemon.post(f"{session}/refresh")["run"]
    status = daemon.wait_for_state(session)
    assert (status["state"], status["run"]) == ("finished", run)
    return status


def get_counts(status):
    return [status["run_summary"][key] for key in ("fetched", "targets", "checked", "changed", "gone", "unchecked")]


def export_changes(daemon, session, run, query=""):
    lines = daemon.request("GET", f"{session}/export?format=jsonl&since_run={run}{query}").text.splitlines()
    return {node["id"]: node["change"] for node in map(json.loads, lines)}


def add_link(graph, source, target):
    graph.neighbors[source].append(target)
    graph.neighbors[target].append(source)


def test_refresh_finds_new_changed_and_gone_nodes(daemon, start_server):
    gone = set()
    graph = Graph(generate_chain(6), fault=lambda node, count: node in gone and (404, ""), texts={"t4": "otter"})
    session = daemon.start_session(**make_session_request(start_server(graph), judge=OTTER_JUDGE))
    first = daemon.wait_for_state(session)
    assert (first["run"], first["run_summary"], first["targets"]) == (1, None, 1)
    daemon.post(f"{session}/labels", {"node": "t3", "label": "other"})

    graph.texts |= {"t1": "an otter arrives", "t3": "otter", "t6": "otter"}
    add_link(graph, "t5", "t6")
    gone.add("t2")
    status = refresh_session(daemon, session)
    assert get_counts(status) == [1, 1, 6, 2, 1, 0]
    assert (status["fetched"], status["targets"], status["spent"]["requests"]) == (7, 3, 7)
    changes = {"t1": "changed", "t2": "gone", "t3": "changed", "t6": "new"}
    assert export_changes(daemon, session, 2) == changes
    rows = csv.DictReader(io.StringIO(daemon.request("GET", f"{session}/export?since_run=2&label=target").text))
    assert {row["id"]: row["change"] for row in rows} == {"t1": "changed", "t6": "new"}
    assert {node["id"]: node["change"] for node in daemon.get(f"{session}/nodes?since_run=2")["nodes"]} == changes
    assert [node["id"] for node in daemon.get(f"{session}/nodes?q=arrives&since_run=2")["nodes"]] == ["t1"]

    daemon.kill()
    daemon.restart()
    gone.clear()
    assert get_counts(refresh_session(daemon, session)) == [0, 0, 7, 1, 0, 0]
    assert export_changes(daemon, session, 3) == {"t2": "changed"}
    assert export_changes(daemon, session, 2) == changes | {"t2": "changed"}
    assert set(export_changes(daemon, session, 1).values()) == {"new"} and export_changes(daemon, session, 4) == {}
    assert daemon.get(session)["failed"] == 0
    runs = daemon.get(f"{session}/runs")["runs"]
    assert [(run["run"], run["fetched"], run["spent"]["requests"]) for run in runs] == [(1, 6, 6), (2, 1, 7), (3, 0, 7)]
    assert runs[0]["started"] == first["created"] and runs[1] == status["run_summary"]


def test_only_a_finished_session_is_refreshed(daemon, start_server):
    session = daemon.start_session(**make_session_request(start_server(Graph(generate_chain(2))), paused=True))
    assert "paused" in daemon.assert_rejected("POST", f"{session}/refresh", status=409)


@pytest.mark.parametrize(
    "limits, new_count, stop_reason",
    [
        ({"budget": {"nodes": 5}}, 5, "budget"),
        ({"budget": {"requests": 5}}, 0, "budget"),
        ({"stop": {"targets": 5}}, 5, "targets"),
    ],
)
def test_each_run_has_its_own_budget(daemon, start_server, limits, new_count, stop_reason):
    server = start_server(Graph(generate_chain(30)))
    session = daemon.start_session(**make_session_request(server, concurrency=1, **limits))
    assert daemon.wait_for_state(session)["fetched"] == 5
    status = refresh_session(daemon, session)
    assert (status["fetched"], status["stop_reason"]) == (5 + new_count, stop_reason)
    assert status["spent"]["requests"] == len(server.requests) - 5 == 5 + new_count


def test_run_continues_after_a_kill_and_resume_retries_failed_checks(daemon, start_server):
    graph, unblock = Graph(generate_star(39)), threading.Event()
    request = make_session_request(start_server(graph), concurrency=1)
    request["source"]["retry_seconds"] = 1
    daemon.wait_for_state(session := daemon.start_session(**request))
    graph.fault = lambda node, count: (
        (403, "") if node == "t30" else node == "t20" and not unblock.wait(TIMEOUT_SECONDS)
    )
    daemon.post(f"{session}/refresh")
    wait_until(lambda: daemon.get(session)["run_summary"]["checked"] == 20)
    daemon.kill()
    unblock.set()
    daemon.restart()
    status = daemon.wait_for_state(session)
    assert (status["run"], status["run_summary"]["checked"], status["failed"]) == (2, 39, 1)
    assert {node for node, count in graph.request_counts.items() if count != 2} <= {"t20", "t30"}
    graph.fault = None
    daemon.post(f"{session}/resume")
    status = daemon.wait_for_state(session)
    assert (status["run_summary"]["checked"], status["failed"]) == (40, 0)


def start_mock_crawl(daemon, start_server, service, seeds, source_options=None, **request):
    source = service.make_source(start_server(service), **source_options or {})
    session = daemon.start_session(source=source, seeds=list(map(service.get_id, seeds)), judge=OTTER_JUDGE, **request)
    assert daemon.wait_for_state(session)["stop_reason"] == "exhausted"
    return session


@pytest.mark.parametrize("service_class", [s for s in PAPER_SERVICES + ACCOUNT_SERVICES if s.name != "crossref"])
def test_refresh_reads_the_lists_of_targets_again(daemon, start_server, service_class):
    links = {3: [1], 6: [3], 7: [3]}
    service = service_class(MockGraph.from_links(links))
    session = start_mock_crawl(daemon, start_server, service, [3], {"direction": "both"}, expand="targets")
    service.graph = MockGraph.from_links(links | {9: [6], 10: [9], 11: [7]})
    status = refresh_session(daemon, session)
    assert export_changes(daemon, session, 2) == {service.get_id(9): "new", service.get_id(10): "new"}
    assert (get_counts(status), status["stop_reason"]) == ([2, 1, 2, 0, 0, 0], "exhausted")


def test_review_is_refreshed_for_few_credits(daemon, start_server):
    """100 included papers with 50 citers each; every one gains a citer, and one is retracted."""
    included, rng = range(3, 301, 3), random.Random(1)
    links = {node: sorted(rng.sample(included, 5)) for node in range(301, 1301)}

    def make_graph(links, papers):
        texts = {node: f"{'Otters' if node in included else 'Bricks'} of kind {node}" for node in [*included, *links]}
        return MockGraph({node: [] for node in included} | links, texts, papers)

    service = OpenAlex(make_graph(links, {}))
    session = start_mock_crawl(daemon, start_server, service, included, budget={"nodes": None}, strategy="bfs")
    new_links = {2000 + index: list(included[index::20]) for index in range(20)}
    papers = {node: {"year": THIS_YEAR} for node in new_links} | {6: {"is_retracted": True}}
    service.graph, service.credits = make_graph(links | new_links, papers), 0
    status = refresh_session(daemon, session)
    assert export_changes(daemon, session, 2) == {f"W{node}": "new" for node in new_links} | {"W6": "changed"}
    assert status["spent"]["credits"] == service.credits == 2
    assert daemon.get(f"{session}/node?id=W6")["attrs"]["retracted"]


def test_queries_run_again_and_only_new_records_are_screened(daemon, start_server):
    texts = {1: "Otter diet", 2: "Otter dens"}
    service = OpenAlex(MockGraph({1: [], 2: []}, texts))
    server = start_server(service)
    session = daemon.start_session(source=service.make_source(server), queries=[{"query": "otter"}], judge="human")

    def screen_records():
        ids = []
        while daemon.wait_for_state(session, "waiting", "finished")["state"] == "waiting":
            for node in daemon.get(f"{session}/review")["nodes"]:
                daemon.post(f"{session}/labels", {"node": node["id"], "label": "other"})
                ids.append(node["id"])
        return sorted(ids)

    assert screen_records() == ["W1", "W2"]
    papers = {2: {"year": THIS_YEAR}, 3: {"year": THIS_YEAR}}
    service.graph = MockGraph({1: [], 2: [], 3: []}, texts | {3: "Otter pups"}, papers)
    for expected_ids in ["W3"], []:
        daemon.post(f"{session}/refresh")
        assert screen_records() == expected_ids
    assert ["from_publication_date" in request.path for request in server.requests] == [False, True, True]
    hits = [origin["hits"] for origin in daemon.get(f"{session}/yield")["origins"] if origin["kind"] == "query"]
    assert hits == [2, 2, 2]


def test_schedule_catches_up_once_after_downtime(tmp_path, start_server):
    graph, receiver = Graph(generate_chain(2)), start_server(lambda request: (200, ""))
    request = make_session_request(start_server(graph), schedule={"every_hours": 24}, notify={"url": receiver.url})
    with FaultyDaemon(tmp_path, build_shim(tmp_path)) as daemon:
        status = daemon.wait_for_state(session := daemon.start_session(**request))
        created, next_run = (datetime.datetime.fromisoformat(status[key]) for key in ("created", "next_run"))
        assert next_run - created == datetime.timedelta(hours=24)
        wait_until(lambda: receiver.requests)
        daemon.stop()
        daemon.inject_faults(clock_offset_seconds=10 * 86400)
        daemon.restart()
        wait_until(lambda: len(receiver.requests) == 2)
        status = daemon.get(session)
        assert (status["run"], status["state"], graph.request_counts["t1"]) == (2, "finished", 2)
        assert datetime.datetime.fromisoformat(status["next_run"]) - created >= datetime.timedelta(days=11)

        daemon.request_json("PATCH", session, {"schedule": {"every_hours": 0.0001}})
        wait_until(lambda: daemon.get(session)["run"] >= 4)
        daemon.request_json("PATCH", session, {"schedule": None})
        assert daemon.wait_for_state(session)["next_run"] is None
