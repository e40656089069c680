"""Handlers that wait hold no thread, and concurrent calls on one session stay consistent."""

import concurrent.futures
import json
import random
import threading

from faults import ThreadCountMonitor, format_request_head, open_raw_client
from graphs import Graph, generate_chain, generate_communities, get_fetched_ids, make_session_request
from harness import TIMEOUT_SECONDS, Daemon, wait_until


def send_post(daemon, cleanup, path, body):
    text = json.dumps(body)
    head = format_request_head(daemon, f"POST {path}", f"Content-Length: {len(text)}\r\n")
    return open_raw_client(daemon, cleanup, head + text)


def test_waiting_handlers_hold_no_thread(daemon, start_server, cleanup):
    texts = {f"t{i}": f"word{i} " * 30000 for i in range(50)}
    server = start_server(Graph(generate_chain(50), texts=texts))
    daemon.wait_for_state(large_session := daemon.start_session(**make_session_request(server, strategy="bfs")))
    unblock = threading.Event()
    cleanup.callback(unblock.set)
    graph = Graph(generate_chain(3), fault=lambda node, count: node == "t1" and not unblock.wait(TIMEOUT_SECONDS))
    request = make_session_request(start_server(graph), strategy="external")
    request["source"]["per_host"] = {"concurrency": 100}

    with ThreadCountMonitor(daemon):
        sessions = [daemon.start_session(**request) for _ in range(30)]
        waiting_clients = [send_post(daemon, cleanup, f"{session}/step", {"node": "t1"}) for session in sessions]
        lookup = {"source": request["source"], "id": "t1"}
        waiting_clients += [send_post(daemon, cleanup, "sources/test", lookup) for _ in range(4)]
        for route in [f"GET {large_session}/export?format=jsonl"] * 16 + [f"GET {sessions[0]}/events"] * 100:
            open_raw_client(daemon, cleanup, format_request_head(daemon, route))
        wait_until(lambda: "spoor_api_streams 116" in daemon.request("GET", "/metrics").text)
        wait_until(lambda: graph.request_counts["t1"] == 34)

        other = daemon.start_session(**make_session_request(start_server(Graph(generate_communities()))))
        assert daemon.wait_for_state(other)["fetched"] == 200
        assert daemon.post(f"{sessions[0]}/labels", {"node": "t0", "label": "other"})["targets"] == 0
        unblock.set()
        assert {client.recv(12) for client in waiting_clients} == {b"HTTP/1.1 200"}
    daemon.stop()


def test_demo_keeps_thread_limit(tmp_path):
    with Daemon(tmp_path, "--demo") as daemon, ThreadCountMonitor(daemon):
        daemon.request_json("PATCH", "sessions/1", {"concurrency": 64})
        wait_until(lambda: daemon.get("sessions/1")["fetched"] > 100)


def test_concurrent_calls_during_crawl_and_deletion(daemon, start_server):
    server = start_server(Graph(generate_communities(150, 350)))
    session, deleted_session = (daemon.start_session(**make_session_request(server, concurrency=8)) for _ in range(2))
    views = ["", "/next", "/nodes?q=insulin", "/network", "/recall", "/model", "/review", "/export", "/node?id=t0"]
    calls = [("GET", view, None) for view in views] + [
        ("POST", "/pause", None),
        ("POST", "/resume", None),
        ("POST", "/seeds", {"seeds": ["o1"]}),
        ("PATCH", "", {"concurrency": 4}),
    ]

    def send_calls(seed):
        rng = random.Random(seed)
        for index in range(25):
            if (seed, index) == (0, 12):
                daemon.request_json("DELETE", deleted_session)
            method, route, body = rng.choice(calls)
            assert daemon.request(method, session + route, body).status == 200
            assert daemon.request(method, deleted_session + route, body).status in (200, 404)

    with concurrent.futures.ThreadPoolExecutor(8) as executor:
        list(executor.map(send_calls, range(8)))
    daemon.post(f"{session}/resume")
    daemon.wait_for_state(session)
    fetched = get_fetched_ids(daemon, session)
    assert len(fetched) == len(set(fetched)) == 500
    assert [status["id"] for status in daemon.get("sessions")["sessions"]] == ["1"]


def test_shutdown_answers_a_waiting_step(daemon, start_server, cleanup):
    graph = Graph(generate_chain(3), fault=lambda node, count: node == "t1" and (429, "", {"Retry-After": "3600"}))
    session = daemon.start_session(**make_session_request(start_server(graph), strategy="external"))
    client = send_post(daemon, cleanup, f"{session}/step", {"node": "t1"})
    wait_until(lambda: graph.request_counts["t1"])
    daemon.stop()
    assert client.recv(12) == b"HTTP/1.1 503"
