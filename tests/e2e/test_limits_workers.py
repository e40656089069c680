"""A worker's rows of docs/limits.md. A minimal NATS client imitates the daemons."""

import json
import threading

import pytest

from cluster import Client, cluster_fixture, require_nats  # noqa: F401
from graphs import Graph, generate_chain, make_session_request
from harness import Daemon, wait_until
from resource_limits import set_resource_limits


@pytest.fixture
def client(cluster, cleanup):
    client = Client(cluster.nats)
    cleanup.callback(client.close)
    return client


def register_daemons(cluster, client, worker, runs):
    """Sends a welcome message for each of `runs`, and waits until it serves them."""
    version = cluster.daemon.get("whoami")["version"]
    client.subscribe("spoor.hello")
    for run in runs:
        client.publish(f"spoor.welcome.{worker.id}", {"daemon": run, "run": run, "version": version})
    wait_until(lambda: runs[-1] in json.loads(client.receive("spoor.hello")[2])["serves"], "the worker to serve them")


@pytest.mark.slow
def test_daemon_limit_of_worker(cluster, client, start_server, cleanup, tmp_path):
    worker, request = (
        cluster.add_worker(preexec_fn=set_resource_limits),
        make_session_request(start_server(Graph(generate_chain(3)))),
    )

    def start_daemon(name, state):
        daemon = cleanup.enter_context(Daemon(tmp_path / name, "--nats", cluster.nats.url, allow=None))
        register_daemons(cluster, client, worker, others)  # or the worker would forget them after 10 s
        wait_until(lambda: [status["state"] for status in daemon.get("workers")["workers"]] == [state], state)
        return daemon

    register_daemons(cluster, client, worker, others := [f"run{number}" for number in range(62)])
    last = start_daemon("last", "ready")
    assert last.wait_for_state(last.start_session(**request))["fetched"] == 3 and "at most" not in worker.log

    extra = start_daemon("extra", "joining")
    status = extra.wait_for_state(session := extra.start_session(**request), "waiting")
    assert status["fetched"] == 0 and "64 daemons" in status["waiting"]["reason"]
    wait_until(lambda: "at most 64 daemons" in worker.log, "the worker to name the limit")
    last.stop()
    assert extra.wait_for_state(session)["fetched"] == 3


def encode_job(url):
    """Encodes a job as job_message_encode does: no forwarding, a distant deadline, and a timeout of minutes."""

    def encode_number(value):
        return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + encode_number(value >> 7)

    numbers = 0, 0, 1 << 50, 1000, 0, 600_000, 0, 0, 0, 0
    return b"".join(map(encode_number, numbers)) + b"\0" + encode_number(len(url) + 1) + url.encode() + b"\0" + bytes(7)


def test_queue_limit_of_worker(cluster, client, start_server, cleanup):
    """Job 0 holds the only connection."""
    is_released = threading.Event()
    cleanup.callback(is_released.set)
    server = start_server(lambda request: (is_released.wait(60), (200, ""))[1])
    worker = cluster.add_worker("--connections", "1", preexec_fn=set_resource_limits)
    register_daemons(cluster, client, worker, ["run"])
    client.subscribe("back.*")
    for number in range(16_386):
        client.publish("spoor.jobs.run", encode_job(server.url), f"back.{number}")
    assert client.receive("back.") == ("back.16385", None, b"R")

    client.publish("spoor.call", {"daemon": "run"})  # the daemon ends, so the queue is returned too
    assert [client.receive("back.") for _ in range(16_384)] == [(f"back.{n}", None, b"R") for n in range(1, 16_385)]
