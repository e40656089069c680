"""A crash or a restart loses no step and exceeds no budget."""

import random
import subprocess
import threading
import time

import pytest

from graphs import Graph, generate_communities, generate_star, get_fetched_ids, make_session_request
from harness import TIMEOUT_SECONDS, wait_until
from mock_graph import MockGraph
from services import OpenAlex
from source_support import OTTER_JUDGE


@pytest.mark.parametrize("concurrency", [1, 16])
def test_kills_lose_no_step_and_at_most_one_reservation(daemon, start_server, concurrency):
    budget, max_reservation, rng = 600, 24, random.Random(concurrency)
    server = start_server(Graph(generate_communities(300, 700), lambda node, count: time.sleep(0.002 * concurrency)))
    session = daemon.start_session(**make_session_request(server, concurrency=concurrency, budget={"requests": budget}))
    kill_count = 0
    while kill_count < 6 and daemon.get(session)["state"] == "running":
        time.sleep(rng.uniform(0, 0.1))
        committed_steps = daemon.get_steps(session)
        daemon.kill()
        daemon.restart()
        kill_count += 1
        assert daemon.get_steps(session)[: len(committed_steps)] == committed_steps
    status = daemon.wait_for_state(session)
    assert kill_count and (status["stop_reason"], status["spent"]["requests"]) == ("budget", budget)
    assert budget - max_reservation * kill_count <= status["fetched"] <= len(server.requests) <= budget
    assert len(set(get_fetched_ids(daemon, session))) == status["fetched"]


def test_a_clean_stop_loses_no_request(daemon, start_server):
    graph = Graph(generate_communities(), lambda node, count: time.sleep(0.05))
    session = daemon.start_session(**make_session_request(start_server(graph), concurrency=8))
    wait_until(lambda: daemon.get(session)["fetched"] > 10)
    daemon.stop()
    assert daemon.process.returncode == 0
    daemon.restart()
    status = daemon.wait_for_state(session)
    assert (status["fetched"], status["spent"]["requests"], set(graph.request_counts.values())) == (200, 200, {1})


def test_a_stop_does_not_wait_for_a_server_that_hangs(daemon, start_server):
    server = start_server(lambda request: time.sleep(8))
    session = daemon.start_session(**make_session_request(server))
    wait_until(lambda: server.requests)
    daemon.stop()
    assert daemon.process.returncode == 0
    daemon.restart()
    wait_until(lambda: len(server.requests) == 2)
    assert daemon.get(session)["failed"] == 0
    daemon.request_json("DELETE", session)  # nor for one of a session that is gone


def test_a_restart_keeps_the_frontier_the_labels_and_the_state(daemon, start_server):
    server = start_server(Graph(generate_communities()))
    session = daemon.start_session(
        **make_session_request(
            server,
            budget={"nodes": 40},
            max_depth=4,
            expand="targets",
            seeds=["t0", "nobody"],
            known_targets=["t5", "t50"],
            prior_labels=[{"id": "t9", "label": "other"}],
        )
    )
    daemon.wait_for_state(session)
    daemon.post(
        session + "/labels", {"node": get_fetched_ids(daemon, session)[3], "label": "other", "note": "off topic"}
    )
    daemon.post(session + "/pause")

    def read_session():
        status = daemon.post(session + "/pause")
        return (
            {key: status[key] for key in status if key not in ("updated", "forecast")},
            daemon.get_steps(session),
            {node["id"] for node in daemon.get(session + "/next?limit=1000")["nodes"]},
            daemon.get(session + "/labels"),
            daemon.get(session + "/recall"),
        )

    before = read_session()
    daemon.kill()
    daemon.restart()
    assert read_session() == before


def test_a_second_daemon_on_the_same_state_is_refused(daemon):
    second = subprocess.run(list(map(str, daemon.command)), capture_output=True, text=True, timeout=60)
    assert second.returncode == 1 and "another spoord" in second.stderr
    assert daemon.get("sessions") == {"sessions": []}


def test_a_restart_continues_a_paged_list(daemon, start_server):
    service = OpenAlex(MockGraph.from_links({node: [1] for node in range(2, 702)}), is_minimal=True)
    service.faults = lambda call: service.is_list(call) and service.credits >= 4 and "unavailable"
    server = start_server(service)
    session = daemon.start_session(source=service.make_source(server), seeds=["W1"], judge=OTTER_JUDGE, strategy="bfs")
    daemon.wait_for_status(session, lambda status: status["retrying"] and status["seen"] == 401)
    daemon.kill()
    service.faults = {}
    daemon.restart()
    status = daemon.wait_for_state(session)
    assert (status["fetched"], status["stop_reason"], service.credits) == (701, "exhausted", 7)


def test_a_crash_forfeits_only_the_requests_that_could_have_been_sent(daemon, start_server):
    release = threading.Event()
    graph = Graph(generate_star(50), lambda node, count: node != "t0" and release.wait(TIMEOUT_SECONDS) and None)
    server = start_server(graph)
    session = daemon.start_session(**make_session_request(server, concurrency=4, budget={"requests": 100}))
    wait_until(lambda: len(server.requests) == 5)
    daemon.kill()
    release.set()
    daemon.restart()
    status = daemon.wait_for_state(session)
    assert (status["fetched"], status["spent"]["requests"], len(server.requests)) == (51, 55, 55)
