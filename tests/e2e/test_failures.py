"""Nodes that fail, sources that are down, and the guards on what is fetched."""

import gzip
import os
import time

import pytest

from graphs import Graph, generate_chain, generate_communities, generate_star, get_fetched_ids, make_session_request
from harness import Daemon, Server, wait_until

FAULTS = {
    "5xx": (502, ""),
    "429": (429, ""),
    "garbage": (200, "<html>"),
    "shape": (200, {"neighbors": 3}),
    "hang-up": "disconnect",
}


def get_failures(daemon, session):
    return {failure["id"]: failure["reason"] for failure in daemon.get(session + "/failures")["failures"]}


def test_transient_faults_are_retried_with_backoff_and_charged(daemon, start_server):
    kinds = dict(zip(["t1", "t2", "t3", "t4", "t5"], FAULTS.values(), strict=True))
    server = start_server(Graph(generate_star(8), lambda node, count: count <= 2 and kinds.get(node)))
    status = daemon.wait_for_state(daemon.start_session(**make_session_request(server)))
    assert (status["fetched"], status["failed"]) == (9, 0)
    assert len(server.requests) == 19 and status["spent"]["requests"] in (19, 20, 21)  # a dead connection counts too
    first, second, third = (request.time for request in server.requests if request.path == "/nodes/t1")
    assert second - first >= 0.19 and third - second >= 0.39


@pytest.mark.parametrize("concurrency", [1, 8])
def test_nodes_that_keep_failing_are_listed_with_their_reasons(daemon, start_server, concurrency):
    def inject_fault(node, count):
        if node == "t4":
            time.sleep(1.5)
        return {"t1": FAULTS["5xx"], "t2": FAULTS["garbage"], "t3": (403, "")}.get(node)

    server = start_server(Graph(generate_star(30), inject_fault))
    session = daemon.start_session(
        **make_session_request(
            server,
            concurrency=concurrency,
            source={"type": "node-api", "url": server.url, "timeout_ms": 1000, "retry_seconds": 1},
        )
    )
    status = daemon.wait_for_state(session)
    assert (status["fetched"], status["failed"], status["stop_reason"]) == (27, 4, "exhausted")
    reasons = get_failures(daemon, session)
    assert all(
        words in reasons[node]
        for node, words in {"t1": "HTTP 502", "t2": "not JSON", "t3": "HTTP 403", "t4": "timed out"}.items()
    ), reasons


def test_a_last_node_that_fails_is_told_from_an_outage_and_can_be_tried_again(daemon, start_server):
    graph = Graph(generate_chain(4), lambda node, count: node == "t2" and (500, ""))
    server = start_server(graph)
    source = {"type": "node-api", "url": server.url, "retry_seconds": 1}
    session = daemon.start_session(**make_session_request(server, source=source))
    assert (daemon.wait_for_state(session)["fetched"], list(get_failures(daemon, session))) == (2, ["t2"])
    graph.fault = None
    daemon.post(session + "/resume")
    assert (
        daemon.wait_for_state(session)["fetched"],
        daemon.get(session)["failed"],
        get_failures(daemon, session),
    ) == (4, 0, {})


def test_retry_after_is_honoured_and_shown(daemon, start_server):
    server = start_server(
        Graph(generate_star(3), lambda node, count: (node, count) == ("t0", 1) and (429, "", {"Retry-After": 3}))
    )
    session = daemon.start_session(**make_session_request(server))
    waiting = daemon.wait_for_state(session, "waiting")["waiting"]
    assert waiting["for"] == "quota" and "429" in waiting["reason"] and waiting["until"]
    assert daemon.wait_for_state(session)["fetched"] == 4 and server.requests[1].time - server.requests[0].time >= 2.99


def test_a_missing_seed_is_named(daemon, start_server):
    server = start_server(graph := Graph(generate_star(2)))
    status = daemon.wait_for_state(daemon.start_session(**make_session_request(server, seeds=["nobody", "t0"])))
    assert (status["fetched"], [seed["id"] for seed in status["missing_seeds"]]) == (3, ["nobody"])
    session = daemon.start_session(**make_session_request(server, seeds=["nobody"]))
    status = daemon.wait_for_state(session)
    assert status["state"] == "failed" and '"nobody"' in status["error"]
    graph.neighbors["nobody"] = ["t0"]
    daemon.post(session + "/resume")
    assert (daemon.wait_for_state(session)["fetched"], daemon.get(session)["missing_seeds"]) == (4, [])


@pytest.mark.parametrize(
    "edges,concurrency",
    [(generate_communities(), 1), (generate_communities(), 16), (generate_chain(40), 1)],
    ids=["one at a time", "sixteen", "a frontier of one"],
)
def test_an_outage_makes_the_session_wait_and_costs_no_node(daemon, start_server, edges, concurrency):
    graph = Graph(edges, lambda node, count: graph.request_counts.total() > 20 and (503, ""))
    session = daemon.start_session(**make_session_request(start_server(graph), concurrency=concurrency))
    waiting = daemon.wait_for_state(session, "waiting")["waiting"]
    assert waiting["for"] == "source" and "503" in waiting["reason"]
    time.sleep(2)
    assert daemon.get(session)["state"] == "waiting" and graph.request_counts.total() <= 20 + 2 * concurrency + 12
    graph.fault = None
    status = daemon.wait_for_state(session)
    assert (status["fetched"], status["failed"]) == (len(graph.neighbors), 0)


def test_a_source_that_is_not_there_yet_costs_no_request(daemon, start_server):
    with Server(None) as gone:
        pass
    session = daemon.start_session(**make_session_request(gone, budget={"requests": 4}))
    assert daemon.wait_for_state(session, "waiting")["waiting"]["for"] == "source"
    time.sleep(1)
    start_server(Graph(generate_star(3)), port=gone.port)
    assert daemon.wait_for_state(session)["fetched"] == 4


def test_huge_and_inflating_bodies_fail_one_fetch(daemon, start_server):
    bomb = (200, gzip.compress(b" " * (65 << 20), 1), {"Content-Encoding": "gzip"})
    loop = (302, "", {"Location": "t2"})
    faults = {"t1": bomb, "t2": loop, "t3": (302, "", {"Location": "file:///etc/hostname"})}
    session = daemon.start_session(
        **make_session_request(start_server(Graph(generate_star(4), lambda node, count: faults.get(node))))
    )
    assert daemon.wait_for_state(session)["fetched"] == 2
    reasons = get_failures(daemon, session)
    assert "too large" in reasons["t1"] and "10 redirects" in reasons["t2"] and "http(s)" in reasons["t3"]


def test_a_pattern_that_backtracks_fails_one_fetch(daemon, start_server):
    server = start_server(Graph(generate_star(2), texts={"t1": "a" * 5000 + "!"}))
    session = daemon.start_session(**make_session_request(server, judge={"type": "regex", "pattern": "(a+)+$"}))
    assert daemon.wait_for_state(session)["fetched"] == 2 and "backtracks" in get_failures(daemon, session)["t1"]


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433", "[::ffff:127.0.0.1]"])
def test_loopback_is_refused_by_default_however_it_is_written(tmp_path, start_server, host):
    server = start_server(Graph(generate_star(2)))
    with Daemon(tmp_path, allow=None) as daemon:
        source = {"type": "node-api", "url": f"http://{host}:{server.port}"}
        status = daemon.wait_for_state(daemon.start_session(**make_session_request(server, source=source)))
    assert status["state"] == "failed" and "--allow-private" in status["error"] and not server.requests


def test_a_redirect_is_checked_too_and_no_proxy_is_taken_from_the_environment(tmp_path, start_server):
    inner = start_server(Graph(generate_star(2)))
    outer = start_server(
        Graph(generate_star(2), lambda node, count: node == "t1" and (302, "", {"Location": inner.url + "/nodes/t1"}))
    )
    with Daemon(tmp_path, allow=f"127.0.0.1:{outer.port}", env={**os.environ, "http_proxy": inner.url}) as daemon:
        session = daemon.start_session(**make_session_request(outer))
        wait_until(lambda: daemon.get(session)["state"] == "finished")
        assert (
            get_fetched_ids(daemon, session) == ["t0", "t2"]
            and "private address" in get_failures(daemon, session)["t1"]
        )
    assert not inner.requests


def test_a_ban_costs_no_more_than_two_nodes_but_forbidden_nodes_do_not_stop_the_crawl(daemon, start_server):
    graph = Graph(generate_star(60), lambda node, count: graph.request_counts.total() > 10 and (403, ""))
    session = daemon.start_session(**make_session_request(start_server(graph)))
    assert "403" in daemon.wait_for_state(session, "waiting")["waiting"]["reason"]
    wait_until(lambda: graph.request_counts.total() > 14)
    graph.fault = None
    assert (daemon.wait_for_state(session)["fetched"], daemon.get(session)["failed"]) == (59, 2)

    graph = Graph(generate_star(8), lambda node, count: node not in ("t0", "t8") and (403, ""))
    session = daemon.start_session(**make_session_request(start_server(graph), seeds=[f"t{i}" for i in range(9)]))
    assert (daemon.wait_for_state(session)["fetched"], daemon.get(session)["failed"]) == (2, 7)


def test_a_restart_without_the_allowance_costs_no_node(daemon, start_server):
    session = daemon.start_session(**make_session_request(start_server(Graph(generate_star(20))), budget={"nodes": 3}))
    daemon.wait_for_state(session)
    allowed = daemon.command
    for daemon.command, outcome in [(allowed[:-2], ("failed", 3, 0)), (allowed, ("finished", 21, 0))]:
        daemon.stop()
        daemon.restart()
        daemon.request_json("PATCH", session, {"budget": {"nodes": 100}})
        daemon.post(session + "/resume")
        assert tuple(daemon.wait_for_state(session)[key] for key in ("state", "fetched", "failed")) == outcome


@pytest.mark.parametrize("mistake", [(422, ""), (200, {"label": "relevant"})])
def test_a_webhook_that_never_works_does_not_spend_the_budget(daemon, start_server, mistake):
    answers = [mistake]
    judge = {"type": "webhook", "url": start_server(lambda request: answers[-1]).url}
    session = daemon.start_session(**make_session_request(start_server(Graph(generate_star(20))), judge=judge))
    status = daemon.wait_for_state(session)
    assert status["state"] == "failed" and status["fetched"] == 1
    answers.append((200, {"label": "target"}))
    daemon.post(session + "/resume")
    assert daemon.wait_for_state(session)["targets"] == 21


def test_a_stop_does_not_lose_the_last_label(daemon, start_server):
    judge = start_server(lambda request: (time.sleep(6 * (len(judge.requests) == 2)), (200, {"label": "target"}))[1])
    session = daemon.start_session(
        **make_session_request(
            start_server(Graph(generate_star(5))), judge={"type": "webhook", "url": judge.url}, budget={"nodes": 2}
        )
    )
    wait_until(lambda: len(judge.requests) == 2)
    daemon.stop()
    daemon.restart()
    assert daemon.wait_for_state(session)["targets"] == 2


def test_a_budget_spent_in_an_outage_can_be_raised(daemon, start_server):
    graph = Graph(generate_star(20), lambda node, count: graph.request_counts.total() > 1 and (503, ""))
    session = daemon.start_session(**make_session_request(start_server(graph), budget={"requests": 9}))
    assert daemon.wait_for_state(session)["stop_reason"] == "budget"
    graph.fault = None
    daemon.request_json("PATCH", session, {"budget": {"requests": 1000}})
    assert daemon.wait_for_state(session)["fetched"] == 21


def test_a_host_that_goes_down_leaves_its_share_of_the_budget_to_others(daemon, start_server):
    def respond(request):
        links = "".join(f'<a href="/p{i}">insulin</a>' for i in range(60))
        return 200, f"<p>{request.headers['Host']} {request.path} insulin</p>{links}", {"Content-Type": "text/html"}

    steady = start_server(respond)
    failing = start_server(lambda request: (503, "") if len(failing.requests) > 2 else respond(request))
    session = daemon.start_session(
        source={"type": "website", "per_host": {"delay_ms": 50}},
        seeds=[steady.url, failing.url],
        judge={"type": "regex", "pattern": "insulin"},
        budget={"nodes": 30},
    )
    assert daemon.wait_for_state(session)["fetched"] == 30
