"""The core's rows of docs/limits.md: each at its value and just past it, under a cap on memory and CPU time."""

import contextlib
import http.client
import json
import resource
import socket
import sqlite3
import time
from datetime import datetime

import pytest

from graphs import JUDGE, Graph, generate_chain, make_session_request
from harness import TIMEOUT_SECONDS, wait_until
from resource_limits import KIB, MIB, start_limited_daemon

UNUSED_URL = "http://127.0.0.1:9"  # for sessions that stay paused


@pytest.fixture(scope="module")
def shared_daemon(tmp_path_factory):
    with start_limited_daemon(tmp_path_factory.mktemp("limits")) as daemon:
        yield daemon


def make_paused_request(**spec):
    return {"source": {"type": "node-api", "url": UNUSED_URL}, "seeds": ["a"], "judge": JUDGE, "paused": True, **spec}


def make_source(**options):
    return {"source": {"type": "node-api", "url": UNUSED_URL, **options}}


def make_words(count):
    return [f"w{number}" for number in range(count)]


def make_slow_param(*values, **options):
    return pytest.param(*values, marks=pytest.mark.slow, **options)


def make_case(name, limit, make_value, make_param=pytest.param):
    return make_param(limit, make_value, id=name)


def assert_limit_is_named(detail, limit):
    assert str(limit) in detail.replace(",", ""), detail


@pytest.mark.parametrize(
    "limit, make_value",
    [
        make_case("name", 500, lambda n: {"name": "x" * n}),
        make_case("description", 100_000, lambda n: {"description": "x" * n}),
        make_case("keywords", 1000, lambda n: {"keywords": make_words(n)}),
        make_case("keyword", 200, lambda n: {"keywords": ["x" * n]}),
        make_case("features", 32, lambda n: {"features": make_words(n)}),
        make_case("id", 4096, lambda n: {"seeds": ["x" * n]}),
        make_case("prior text", MIB, lambda n: {"prior_labels": [{"id": "p", "label": "other", "text": "x" * n}]}),
        make_case("concurrency", 1024, lambda n: {"concurrency": n}),
        make_case("budget", 10**12, lambda n: {"budget": {"nodes": n}}),
        make_case("url", 4096, lambda n: make_source(url=(UNUSED_URL + "/").ljust(n, "x"))),
        make_case("delay", 3_600_000, lambda n: make_source(per_host={"delay_ms": n})),
        make_case("host concurrency", 1024, lambda n: make_source(per_host={"concurrency": n})),
        make_case("timeout", 600_000, lambda n: make_source(timeout_ms=n)),
        make_case("pattern", 16384, lambda n: {"judge": {"type": "regex", "pattern": "x" * n}}),
        make_case("judge's keywords", 200, lambda n: {"judge": {"type": "regex", "keywords": make_words(n)}}),
        make_case(
            "imports",
            1000,
            lambda n: {"imports": [{"name": name, "records": [{"id": name}]} for name in make_words(n)]},
        ),
        make_case("seeds", 100_000, lambda n: {"seeds": make_words(n)}, make_slow_param),
        make_case("known targets", 100_000, lambda n: {"known_targets": make_words(n)}, make_slow_param),
        make_case(
            "prior labels",
            500_000,
            lambda n: {"prior_labels": [{"id": id, "label": "other"} for id in make_words(n)]},
            make_slow_param,
        ),
    ],
)
def test_session_request_limits(shared_daemon, limit, make_value):
    assert_limit_is_named(
        shared_daemon.assert_rejected("POST", "sessions", make_paused_request(**make_value(limit + 1))), limit
    )
    shared_daemon.request_json("DELETE", shared_daemon.start_session(**make_paused_request(**make_value(limit))))


@pytest.mark.parametrize(
    "limit, make_value",
    [
        make_case("contact", 200, lambda n: {"contact": "a@".ljust(n, "x")}),
        make_case("secret", 4096, lambda n: {"secrets": {"w0": "x" * n}}),
        make_case("secrets", 200, lambda n: {"secrets": dict.fromkeys(make_words(n), "x")}),
    ],
)
def test_settings_limits(shared_daemon, limit, make_value):
    response = shared_daemon.request("PATCH", "settings", make_value(limit + 1))
    assert response.status in (400, 413)
    assert_limit_is_named(response.json["detail"], limit)
    shared_daemon.request_json("PATCH", "settings", make_value(limit))


def test_json_nesting_limit(shared_daemon):
    assert "object" in shared_daemon.assert_rejected("POST", "sessions", b"[" * 2048 + b"]" * 2048)
    assert "depth" in shared_daemon.assert_rejected("POST", "sessions", b"[" * 2049 + b"]" * 2049)


def send_request_head(daemon, cleanup, route, size, extra_headers="Expect: 100-continue\r\n"):
    """Sends only the head of a request."""
    method, path = route.split()
    client = cleanup.enter_context(socket.create_connection(("127.0.0.1", daemon.port), TIMEOUT_SECONDS))
    client.sendall(
        f"{method} /api/v1/{path} HTTP/1.1\r\nHost: h\r\nAuthorization: Bearer {daemon.token}\r\n"
        f"Content-Length: {size}\r\n{extra_headers}\r\n".encode()
    )
    return client


def read_status_code(client):
    return int(client.recv(12, socket.MSG_WAITALL)[9:])


@pytest.mark.parametrize(
    "route, body, limit",
    [
        ("PATCH {}", {}, MIB),
        make_slow_param("POST {}/seeds", {"seeds": ["b"]}, 64 * MIB),
        make_slow_param("POST sessions", make_paused_request(), 256 * MIB),
    ],
)
def test_body_size_limits(shared_daemon, cleanup, route, body, limit):
    route = route.format(shared_daemon.start_session(**make_paused_request()))
    assert read_status_code(send_request_head(shared_daemon, cleanup, route, limit + 1)) == 413
    shared_daemon.request_json(*route.split(), json.dumps(body).encode().ljust(limit))


@pytest.mark.slow
def test_upload_size_limits(limited_daemon, cleanup):
    assert read_status_code(send_request_head(limited_daemon, cleanup, "POST graphs", 1024 * MIB + 1)) == 413
    for _ in range(2):
        client = send_request_head(limited_daemon, cleanup, "POST graphs", 1024 * MIB)
        assert read_status_code(client) == 100
        for _ in range(1023):
            client.sendall(bytes(MIB))
    limited_daemon.post("graphs", b"a,b\n")
    send_request_head(limited_daemon, cleanup, "POST graphs", 9 * MIB, "").sendall(bytes(8 * MIB))
    send_request_head(limited_daemon, cleanup, "POST graphs", 9 * MIB, "").sendall(bytes(8 * MIB))
    wait_until(lambda: limited_daemon.request("POST", "graphs", b"a,b\n".ljust(4 * MIB, b"\n")).status == 503)


def test_header_size_limit(shared_daemon):
    assert shared_daemon.request("GET", "whoami", headers={"X": "x" * 60 * KIB}).status == 200
    assert shared_daemon.request("GET", "whoami", headers={"X": "x" * 64 * KIB}).status == 431


@pytest.mark.slow
def test_idle_connection_timeout(shared_daemon):
    start = time.monotonic()
    with socket.create_connection(("127.0.0.1", shared_daemon.port), TIMEOUT_SECONDS) as client:
        assert client.recv(1) == b"" and time.monotonic() - start > 29


def test_ticket_rate_limit(limited_daemon):
    connection = http.client.HTTPConnection("127.0.0.1", limited_daemon.port, timeout=TIMEOUT_SECONDS)
    statuses = []
    for _ in range(1001):
        connection.request(
            "POST", "/api/v1/tickets", b'{"path": "whoami"}', {"Authorization": "Bearer " + limited_daemon.token}
        )
        statuses.append((response := connection.getresponse()).status)
        response.read()
    assert statuses == [201] * 1000 + [503]


def raise_descriptor_limit(count):
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if hard < 2 * count:
        pytest.skip(f"needs {2 * count} descriptors")
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 2 * count), hard))


@pytest.mark.slow
def test_event_stream_and_connection_limits(limited_daemon, cleanup):
    raise_descriptor_limit(4000)
    route = f"GET {limited_daemon.start_session(**make_paused_request())}/events"
    assert [read_status_code(send_request_head(limited_daemon, cleanup, route, 0, "")) for _ in range(1001)] == [
        200
    ] * 1000 + [503]
    idle_clients = [
        cleanup.enter_context(socket.create_connection(("127.0.0.1", limited_daemon.port), TIMEOUT_SECONDS))
        for _ in range(3001)
    ]
    metrics = limited_daemon.request("GET", "/metrics").text
    # An evicted connection closes asynchronously, so a burst can evict a few more than necessary.
    assert 3990 <= int(metrics.partition("\nspoor_api_connections ")[2].split()[0]) <= 4000
    assert idle_clients[0].recv(1) == b""


@pytest.mark.slow
def test_download_limit(limited_daemon, start_server, cleanup):
    graph = Graph(generate_chain(20), texts={f"t{i}": "x" * MIB for i in range(20)})
    limited_daemon.wait_for_state(
        session := limited_daemon.start_session(**make_session_request(start_server(graph), strategy="bfs"))
    )
    route = f"GET {session}/export?format=jsonl"
    assert [read_status_code(send_request_head(limited_daemon, cleanup, route, 0, "")) for _ in range(17)] == [
        200
    ] * 16 + [503]


@pytest.mark.slow
def test_session_count_limit(limited_daemon):
    limited_daemon.start_session(**make_paused_request())
    limited_daemon.stop()
    with contextlib.closing(sqlite3.connect(limited_daemon.state_directory / "spoor.db")) as database, database:
        copies = [(number,) for number in range(2, 10_000)]
        database.executemany("INSERT INTO sessions SELECT ?, spec FROM sessions WHERE id = 1", copies)
        database.executemany("INSERT INTO progress SELECT ?, 0, 0, status, 0 FROM progress WHERE session = 1", copies)
    limited_daemon.restart()
    limited_daemon.start_session(**make_paused_request())
    assert_limit_is_named(limited_daemon.assert_rejected("POST", "sessions", make_paused_request(), 409), 10_000)
    assert len(limited_daemon.get("sessions")["sessions"]) == 10_000


def crawl_one_neighbor(daemon, start_server, response):
    """Crawls a seed whose one neighbor, b, gets `response`. Returns the session and its failures' reasons."""

    def respond(request):
        return response if request.path == "/nodes/b" else (200, {"id": "t0", "neighbors": ["b"]})

    session = daemon.start_session(**make_session_request(start_server(respond), strategy="bfs", budget={"nodes": 2}))
    daemon.wait_for_state(session)
    return session, [failure["reason"] for failure in daemon.get(f"{session}/failures")["failures"]]


def make_response_with_headers(size):
    return 200, {"id": "b"}, {f"X{number}": "x" * 1018 for number in range(size // KIB)}


@pytest.mark.parametrize(
    "make_valid, make_oversized, cause",
    [
        pytest.param(
            lambda: make_response_with_headers(254 * KIB),
            lambda: make_response_with_headers(257 * KIB),
            "too large",
            id="headers",
        ),
        pytest.param(
            lambda: (200, {"id": "b", "neighbors": ["x" * 4096]}),
            lambda: (200, {"id": "b", "neighbors": ["x" * 4097]}),
            "4096",
            id="id",
        ),
        make_slow_param(
            lambda: (200, b'{"id": "b"}'.ljust(64 * MIB)),
            lambda: (200, b'{"id": "b"}'.ljust(64 * MIB + 1)),
            "too large",
            id="body",
        ),
        make_slow_param(
            lambda: (200, {"id": "b", "neighbors": make_words(1_000_000)}),
            lambda: (200, {"id": "b", "neighbors": make_words(1_000_001)}),
            "1000000 links",
            id="links",
        ),
    ],
)
def test_response_size_limits(limited_daemon, start_server, make_valid, make_oversized, cause):
    assert crawl_one_neighbor(limited_daemon, start_server, make_valid())[1] == []
    (reason,) = crawl_one_neighbor(limited_daemon, start_server, make_oversized())[1]
    assert cause in reason.replace(",", "")


@pytest.mark.parametrize("requested_days, expected_days", [(6, 6), (8, 7)])
def test_retry_after_limit(shared_daemon, start_server, requested_days, expected_days):
    session = shared_daemon.start_session(
        **make_session_request(start_server(lambda request: (429, "", {"Retry-After": requested_days * 86400})))
    )
    until = datetime.fromisoformat(shared_daemon.wait_for_state(session, "waiting")["waiting"]["until"])
    assert (until.timestamp() - time.time()) / 86400 == pytest.approx(expected_days, abs=0.01)


def test_pattern_backtracking_limit(shared_daemon, start_server):
    server = start_server(Graph(generate_chain(2), texts={"t0": "aaaa", "t1": "a" * 100 + "!"}))
    session = shared_daemon.start_session(
        **make_session_request(server, judge={"type": "regex", "pattern": "^(a|aa)+$"})
    )
    status = shared_daemon.wait_for_state(session)
    assert (status["targets"], status["others"], status["failed"]) == (1, 0, 1)


def test_text_and_note_size_limits(shared_daemon, start_server):
    for size in (MIB, MIB + 1):
        session, _ = crawl_one_neighbor(shared_daemon, start_server, (200, {"id": "b", "text": "x" * size}))
        assert len(shared_daemon.get(f"{session}/node?id=b")["text"]) == MIB
    label = {"node": "b", "label": "other"}
    shared_daemon.post(f"{session}/labels", {**label, "note": "x" * 10_000})
    assert_limit_is_named(
        shared_daemon.assert_rejected("POST", f"{session}/labels", {**label, "note": "x" * 10_001}), 10_000
    )


def test_page_size_limits(shared_daemon):
    session = shared_daemon.start_session(**make_paused_request(seeds=make_words(1001)))
    assert [len(shared_daemon.get(f"{session}/next?limit={limit}")["nodes"]) for limit in (1000, 1001)] == [1000, 1000]
    shared_daemon.get(f"{session}/network?limit=5000")
    assert_limit_is_named(shared_daemon.assert_rejected("GET", f"{session}/network?limit=5001"), 5000)
