"""Under disk, clock and resource faults, no acknowledged change is lost and the status names the cause."""

import contextlib
import gzip
import json
import os
import random
import resource
import signal
import sqlite3
import subprocess
import threading
import time
from pathlib import Path

import pytest

from faults import DurabilityChecker, FaultyDaemon, build_shim, check_database, format_request_head, open_raw_client
from graphs import Graph, generate_chain, generate_communities, get_fetched_ids, make_session_request
from harness import BUILD_DIRECTORY, TIMEOUT_SECONDS, Daemon, wait_until
from migration_fixture import find_differences

KILL_COUNT = int(os.environ.get("SPOOR_KILLS", 20))
SECONDS_PER_DAY = 86400


@pytest.fixture(scope="session")
def shim(tmp_path_factory):
    return build_shim(tmp_path_factory.mktemp("shim"))


@pytest.fixture
def faulty_daemon(tmp_path, shim):
    with FaultyDaemon(tmp_path, shim) as running:
        yield running


def crash_repeatedly(daemon, start_server, crash_count, damage=lambda rng: None):
    rng = random.Random(1)
    checker = DurabilityChecker(daemon, start_server, rng)
    for _ in range(crash_count):
        for _ in range(2):
            checker.run_random_action()
        killer = threading.Timer(rng.uniform(0, 0.06), daemon.kill)
        killer.start()
        while checker.run_random_action():
            pass
        killer.join()
        assert daemon.process.returncode == -signal.SIGKILL, daemon.log
        damage(rng)
        if rng.random() < 0.2:  # again, while it recovers
            with subprocess.Popen(
                daemon.command, stdout=subprocess.DEVNULL, env={**os.environ, **daemon.options.get("env", {})}
            ) as starting:
                time.sleep(rng.uniform(0, 0.06))
                starting.kill()
        daemon.restart()
        checker.verify_state()
    assert checker.action_counts["labels"]
    print(f"{crash_count} crashes, {checker.session_count} sessions, {dict(checker.action_counts)}")
    daemon.stop()
    check_database(daemon.state_directory / "spoor.db")


def test_random_kills_lose_nothing(daemon, start_server):
    crash_repeatedly(daemon, start_server, KILL_COUNT)


def test_power_loss_keeps_acknowledged_writes(tmp_path, shim, start_server):
    with FaultyDaemon(tmp_path, shim, keep_synced=1) as daemon:
        crash_repeatedly(daemon, start_server, KILL_COUNT // 2, daemon.lose_unsynced_writes)


@pytest.mark.parametrize("fault", ["write_errors", "sync_errors", "read_errors"])
def test_transient_disk_errors_lose_nothing(faulty_daemon, start_server, fault):
    checker = DurabilityChecker(faulty_daemon, start_server, random.Random(2))
    checker.run_random_action()
    faulty_daemon.inject_faults(**{fault: 5})
    answers = []
    wait_until(lambda: answers.append(checker.run_random_action()) or (answers.count(False) >= 3 and len(answers) > 15))
    faulty_daemon.inject_faults(**{fault: 0})
    wait_until(lambda: "spoor_store_failing 0" in faulty_daemon.request("GET", "/metrics").text)
    checker.verify_state()
    faulty_daemon.kill()
    faulty_daemon.restart()
    checker.verify_state()
    check_database(faulty_daemon.state_directory / "spoor.db")


def set_resource_limit(daemon, kind, value=None):
    hard = resource.prlimit(daemon.process.pid, kind)[1]
    resource.prlimit(daemon.process.pid, kind, (hard if value is None else value, hard))


def start_blocked_crawl(daemon, start_server, **spec):
    """A session on 200 nodes that blocks at its first request until the event is set."""
    unblock = threading.Event()
    graph = Graph(generate_communities(), fault=lambda node, count: not unblock.wait(TIMEOUT_SECONDS))
    session = daemon.start_session(**make_session_request(start_server(graph), **spec))
    wait_until(lambda: graph.request_counts)
    return graph, session, unblock


def assert_crawl_completes(daemon, session, graph):
    status = daemon.wait_for_state(session)
    assert (status["stop_reason"], status["failed"]) == ("exhausted", 0)
    assert sorted(get_fetched_ids(daemon, session)) == sorted(graph.neighbors)


@pytest.mark.parametrize("cause", ["no space", "a file size limit"])
def test_crawl_continues_after_full_disk(faulty_daemon, start_server, cause):
    def set_full(full):
        if cause == "no space":
            faulty_daemon.inject_faults(full=full)
        else:
            set_resource_limit(faulty_daemon, resource.RLIMIT_FSIZE, 4096 if full else None)

    graph, session, unblock = start_blocked_crawl(faulty_daemon, start_server)
    set_full(True)
    unblock.set()
    waiting = faulty_daemon.wait_for_state(session, "waiting")["waiting"]
    assert waiting["for"] == "storage" and ("full" in waiting["reason"] or "I/O error" in waiting["reason"])
    assert "database" in faulty_daemon.assert_rejected(
        "POST", "sessions", make_session_request(start_server(graph)), 503
    )
    assert "spoor_store_failing 1" in faulty_daemon.request("GET", "/metrics").text
    assert (
        len(faulty_daemon.get_steps(session)) == faulty_daemon.get(session)["fetched"]
        and len(graph.request_counts) < 200
    )
    set_full(False)
    assert_crawl_completes(faulty_daemon, session, graph)
    assert max(graph.request_counts.values()) == 1 and "works again" in faulty_daemon.log


def test_idle_daemon_detects_disk_recovery(faulty_daemon):
    faulty_daemon.inject_faults(write_errors=1)
    faulty_daemon.assert_rejected("POST", "graphs", b"a,b\n", 503)
    wait_until(lambda: "spoor_store_failing 1" in faulty_daemon.request("GET", "/metrics").text)
    faulty_daemon.inject_faults(write_errors=0)
    wait_until(lambda: "spoor_store_failing 0" in faulty_daemon.request("GET", "/metrics").text)


def test_shutdown_succeeds_on_full_disk(faulty_daemon, start_server):
    graph, session, unblock = start_blocked_crawl(faulty_daemon, start_server)
    faulty_daemon.inject_faults(full=1)
    unblock.set()
    faulty_daemon.wait_for_state(session, "waiting")
    faulty_daemon.stop()
    faulty_daemon.inject_faults(full=0)
    faulty_daemon.restart()
    assert_crawl_completes(faulty_daemon, session, graph)


def run_sql(path, sql):
    with contextlib.closing(sqlite3.connect(path)) as database:
        return database.execute(sql).fetchall()


def overwrite_bytes(path, offset, size):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(b"\xa5" * size)


def damage_steps(path):
    ((page,),) = run_sql(path, "SELECT rootpage FROM sqlite_schema WHERE name = 'steps'")
    overwrite_bytes(path, (page - 1) * 8192, 8192)


def leave_only_wal(path):
    os.truncate(path, 0)
    Path(f"{path}-wal").write_bytes(b"frames")


def unpack_database(fixture, state):
    state.mkdir()
    (state / "spoor.db").write_bytes(gzip.decompress(fixture.read_bytes()))
    return state / "spoor.db"


DATABASES = sorted(Path(__file__).with_name("databases").glob("*.db.gz"))


@pytest.mark.parametrize(
    "corrupt, cause",
    [
        (lambda path: run_sql(path, "PRAGMA user_version = 999"), "a newer Spoor"),
        (lambda path: run_sql(path, "PRAGMA application_id = 1"), "not a Spoor database"),
        (lambda path: overwrite_bytes(path, 0, 100), "not a database"),
        (lambda path: os.truncate(path, path.stat().st_size // 2), "malformed"),
        (damage_steps, "damaged"),
        (leave_only_wal, "missing or empty"),
    ],
)
def test_invalid_database_is_rejected_and_unchanged(tmp_path, corrupt, cause):
    path = unpack_database(DATABASES[-1], tmp_path / "state")
    corrupt(path)
    before = {file: file.read_bytes() for file in path.parent.iterdir()}
    result = subprocess.run(
        [BUILD_DIRECTORY / "spoord", "--state", path.parent, "--listen", "127.0.0.1:0"],
        capture_output=True,
        text=True,
        timeout=TIMEOUT_SECONDS,
    )
    assert result.returncode == 1 and cause in result.stderr and "left as it is" in result.stderr
    assert {file: file.read_bytes() for file in before} == before


@pytest.mark.parametrize("fixture", DATABASES, ids=lambda path: path.name)
def test_database_of_each_release_resumes(tmp_path, fixture):
    """keep_database.py writes these."""
    unpack_database(fixture, tmp_path / "state")
    with Daemon(tmp_path) as daemon:
        for path, expected in json.loads(fixture.with_suffix("").with_suffix(".json").read_text()).items():
            assert not list(find_differences(expected, daemon.get(path)))
        before = get_fetched_ids(daemon, "sessions/1")
        daemon.request_json("PATCH", "sessions/1", {"budget": {"nodes": 1000}})
        assert daemon.wait_for_state("sessions/1")["recall"] == 1
        after = get_fetched_ids(daemon, "sessions/1")
        assert after[: len(before)] == before and len(set(after)) == len(after) == daemon.get("graphs/1")["nodes"]


def test_crawl_survives_intermittent_source(daemon, start_server):
    """Four outages, each of its own kind, of three requests or more."""
    outages = [(503, "busy"), "disconnect", (200, "<html>maintenance"), (429, "", {"Retry-After": "1"})]

    def inject_outage(node, count):
        outage_number, offset = divmod(sum(graph.request_counts.values()), 40)
        return 1 <= outage_number <= len(outages) and offset < 4 and outages[outage_number - 1]

    graph = Graph(generate_communities(), fault=inject_outage)
    session = daemon.start_session(**make_session_request(start_server(graph), concurrency=4))
    assert_crawl_completes(daemon, session, graph)
    assert daemon.get(session)["spent"]["requests"] == sum(graph.request_counts.values()) >= 216


def test_wait_counts_suspend_time_and_ignores_wall_clock(faulty_daemon, start_server):
    graph = Graph(
        generate_chain(5), fault=lambda node, count: (node, count) == ("t2", 1) and (429, "", {"Retry-After": "3600"})
    )
    session = faulty_daemon.start_session(**make_session_request(start_server(graph)))
    faulty_daemon.wait_for_state(session, "waiting")
    for error in (30 * SECONDS_PER_DAY, -30 * SECONDS_PER_DAY):
        faulty_daemon.inject_faults(clock_offset_seconds=error)
        faulty_daemon.request_json("PATCH", session, {"name": str(error)})  # which makes it read the clock
        assert faulty_daemon.get(session)["state"] == "waiting" and graph.request_counts["t2"] == 1
    faulty_daemon.inject_faults(suspended_seconds=3600)
    assert_crawl_completes(faulty_daemon, session, graph)


def test_crawl_survives_suspend_with_requests_in_flight(faulty_daemon, start_server):
    graph, session, unblock = start_blocked_crawl(faulty_daemon, start_server, concurrency=4)
    graph.fault = lambda node, count: sum(graph.request_counts.values()) == 20 and suspend_daemon()

    def suspend_daemon():
        faulty_daemon.process.send_signal(signal.SIGSTOP)
        faulty_daemon.inject_faults(suspended_seconds=SECONDS_PER_DAY, clock_offset_seconds=-300)
        time.sleep(0.2)
        faulty_daemon.process.send_signal(signal.SIGCONT)
        return "disconnect"

    unblock.set()
    assert_crawl_completes(faulty_daemon, session, graph)


def test_daemon_recovers_from_descriptor_exhaustion(daemon, start_server, cleanup):
    graph, session, unblock = start_blocked_crawl(daemon, start_server, concurrency=4)
    graph.fault = lambda node, count: sum(graph.request_counts.values()) == 10 and "disconnect"
    set_resource_limit(daemon, resource.RLIMIT_NOFILE, 3)
    unblock.set()
    client = open_raw_client(daemon, cleanup, format_request_head(daemon, "GET " + session))
    time.sleep(0.5)
    before = daemon.get_cpu_seconds()
    time.sleep(1.5)
    assert daemon.get_cpu_seconds() - before < 0.25, "the daemon busy-waits"
    set_resource_limit(daemon, resource.RLIMIT_NOFILE)
    assert client.recv(12) == b"HTTP/1.1 200"
    assert_crawl_completes(daemon, session, graph)


def test_idle_and_slow_clients_block_nothing(daemon, start_server, cleanup):
    texts = {f"t{i}": f"word{i} " * 20000 for i in range(60)}
    graph = Graph(generate_chain(60), texts=texts)
    large_session = daemon.start_session(**make_session_request(start_server(graph), strategy="bfs"))
    daemon.wait_for_state(large_session)
    graph, session, unblock = start_blocked_crawl(daemon, start_server)
    partial_requests = [
        "",
        "GET /api/v1/sess",
        format_request_head(daemon, "POST sessions", "Content-Length: 99\r\n") + "{",
        format_request_head(daemon, f"GET {session}/events"),
        format_request_head(daemon, f"GET {session}/events?only=status"),
    ]
    for partial_request in 100 * partial_requests + 2 * [
        format_request_head(daemon, f"GET {large_session}/export?format=jsonl")
    ]:
        open_raw_client(daemon, cleanup, partial_request)
    wait_until(lambda: "spoor_api_streams 202" in daemon.request("GET", "/metrics").text)
    unblock.set()
    assert_crawl_completes(daemon, session, graph)
    daemon.request_json("DELETE", large_session)
    daemon.stop()


def test_idle_clients_cannot_take_every_connection(tmp_path, start_server, cleanup):
    with Daemon(tmp_path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (200, 200))) as daemon:
        graph, session, unblock = start_blocked_crawl(daemon, start_server)
        upload = open_raw_client(
            daemon, cleanup, format_request_head(daemon, "POST graphs", "Content-Length: 4\r\n") + "a,"
        )
        daemon.get(session)
        idle_clients = [open_raw_client(daemon, cleanup, "GET /") for _ in range(300)]
        unblock.set()
        assert_crawl_completes(daemon, session, graph)
        assert idle_clients[0].recv(1) == b""
        upload.sendall(b"b\n")
        assert upload.recv(12) == b"HTTP/1.1 201"
