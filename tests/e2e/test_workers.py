"""Fetching through NATS: a real server, a real daemon and real workers."""

import gzip
import itertools
import json
import re
import signal
import subprocess
import threading
import time

import pytest

from cluster import Client, Cluster, Nats, Worker, cluster_fixture, require_nats  # noqa: F401
from faults import ThreadCountMonitor
from graphs import Graph, generate_chain, generate_communities, generate_star, get_fetched_ids, make_session_request
from harness import BUILD_DIRECTORY, Daemon, wait_until
from sites import Crawl, make_page, make_redirect, make_word, site_fixture  # noqa: F401


def get_startup_error(*arguments):
    """Runs a spoord that must fail to start, and returns its standard error."""
    result = subprocess.run([BUILD_DIRECTORY / "spoord", *arguments], capture_output=True, text=True, timeout=60)
    assert result.returncode == 1 and "Sanitizer" not in result.stderr, result.stderr
    return result.stderr


def write_configuration(directory, text):
    (directory / "spoord.conf").write_text(text)
    return "--config", directory / "spoord.conf"


def make_short_timeout_request(server, per_host=None, **spec):
    """A short timeout gives jobs a short deadline."""
    return make_session_request(
        server, source={"type": "node-api", "url": server.url, "timeout_ms": 1000, "per_host": per_host}, **spec
    )


class ConcurrencyRecorder:
    """Wraps a responder that takes `seconds`, and records its peak concurrency."""

    def __init__(self, respond, seconds):
        self.respond, self.seconds, self.lock, self.count, self.max_count = respond, seconds, threading.Lock(), 0, 0

    def __call__(self, request):
        with self.lock:
            self.count += 1
            self.max_count = max(self.max_count, self.count)
        time.sleep(self.seconds)
        with self.lock:
            self.count -= 1
        return self.respond(request)


def test_workers_are_disabled_by_default(daemon):
    assert daemon.get("workers") == {
        "enabled": False,
        "connected": False,
        "problem": None,
        "lost_jobs": 0,
        "workers": [],
    }


def test_crawl_matches_local_crawl(cluster, start_server, site, tmp_path):
    workers = [cluster.add_worker(), cluster.add_worker()]
    graph = start_server(Graph(generate_communities()))
    web = site(
        {
            "/robots.txt": make_redirect("/rules.txt"),
            "/rules.txt": (200, "User-agent: *\nDisallow: /closed"),
            "/": make_page("Grüße", ("/otter", "river otter"), "/old", "/closed", "/gone", "/picture"),
            "/otter": make_page("An otter", "/", head="<title>Lutra</title>"),
            "/old": make_redirect("/new"),
            "/new": make_page("moved here"),
            "/picture": (200, "GIF89a", {"Content-Type": "image/gif"}),
        }
    )

    def crawl_all(daemon):
        session = daemon.start_session(
            **make_session_request(graph, concurrency=1, random_seed=1, budget={"nodes": 80})
        )
        spent = daemon.wait_for_state(session)["spent"]
        crawl = Crawl(daemon, web, concurrency=1, random_seed=1, source={"keep_replies": True})
        archive = daemon.request("GET", crawl.session + "/export?format=warc")
        assert archive.status == 200
        warc = gzip.decompress(archive.body) if archive.body.startswith(b"\x1f\x8b") else archive.body
        return (
            get_fetched_ids(daemon, session),
            spent,
            crawl.labels,
            crawl.reasons,
            crawl.status["spent"],
            crawl.get_node("/otter")["attrs"] | {"fetched_at": None},
            b"<p>An otter</p>" in warc,
        )

    with Daemon(tmp_path / "alone") as single_daemon:
        expected = crawl_all(single_daemon)
    assert len(expected[0]) == 80 and expected[2]["/otter"] == "target" and expected[-1]
    with ThreadCountMonitor(cluster.daemon):
        assert crawl_all(cluster.daemon) == expected

    worker_statuses = cluster.get_workers()
    assert (
        sum(worker["jobs"] for worker in worker_statuses.values()) == expected[1]["requests"] + expected[4]["requests"]
    )
    for worker in workers:
        wait_until(lambda worker_id=worker.id: cluster.get_workers()[worker_id]["rate"] > 0, "a rate")
        assert f'worker="{worker.id}"' in cluster.daemon.request("GET", "/metrics").text


def test_sessions_wait_for_worker(cluster, start_server, site):
    daemon, server = cluster.daemon, start_server(Graph(generate_chain(5)))
    session = daemon.start_session(**make_session_request(server))
    crawl = Crawl(daemon, site({"/": make_page("otter")}), wait=False)
    for waiting_session in session, crawl.session:
        status = daemon.wait_for_state(waiting_session, "waiting")
        assert status["waiting"]["for"] == "workers" and "no worker is connected" in status["waiting"]["reason"]

    worker = cluster.add_worker()
    assert daemon.wait_for_state(session)["spent"]["requests"] == len(server.requests) == 5
    crawl.wait_until_finished()
    worker.kill()
    later = daemon.start_session(**make_session_request(server))
    assert daemon.wait_for_state(later, "waiting")["waiting"]["for"] == "workers"
    cluster.nats.kill()
    wait_until(lambda: "cannot be reached" in (daemon.get(later)["waiting"] or {}).get("reason", ""), "the new reason")
    assert daemon.get("workers")["lost_jobs"] == 0


def test_daemon_and_worker_start_before_server(tmp_path, cleanup, start_server):
    nats = cleanup.enter_context(Nats(tmp_path))
    nats.kill()
    daemon = cleanup.enter_context(Daemon(tmp_path, "--nats", nats.url, allow=None))
    cleanup.enter_context(Worker(tmp_path / "worker.log", "--nats", nats.url))
    Worker(tmp_path / "stopped.log", "--nats", nats.url).stop()
    session = daemon.start_session(**make_session_request(start_server(Graph(generate_chain(3)))))
    assert "cannot be reached" in daemon.wait_for_state(session, "waiting")["waiting"]["reason"]
    nats.restart()
    assert daemon.wait_for_state(session)["fetched"] == 3


@pytest.mark.parametrize("fault", ["worker killed", "server restarted", "worker stopped"])
def test_crash_loses_and_repeats_nothing(cluster, start_server, fault):
    """Two sessions: one must fetch every node, and the other must keep its budget."""
    daemon, first_worker, blocked_nodes, is_released = cluster.daemon, cluster.add_worker(), [], threading.Event()

    def block_request(node, count):
        if int(node[1:]) > 20 and not is_released.is_set():
            blocked_nodes.append(node)
            is_released.wait(60)

    unlimited, limited = (
        start_server(Graph(generate_star(60), block_request)),
        start_server(Graph(generate_star(60), block_request)),
    )
    sessions = [
        daemon.start_session(**make_short_timeout_request(unlimited, concurrency=4, strategy="bfs")),
        daemon.start_session(
            **make_short_timeout_request(limited, concurrency=4, strategy="bfs", budget={"requests": 45})
        ),
    ]
    wait_until(lambda: len(blocked_nodes) >= 8, "jobs in mid-flight")
    if fault == "worker stopped":
        first_worker.process.terminate()
    else:
        (first_worker if fault == "worker killed" else cluster.nats).kill()
    is_released.set()
    if fault == "server restarted":
        cluster.nats.restart()
    else:
        first_worker.process.wait()
        cluster.add_worker()

    first, second = map(daemon.wait_for_state, sessions)
    assert sorted(get_fetched_ids(daemon, sessions[0])) == sorted(f"t{i}" for i in range(61))
    assert len(unlimited.requests) <= first["spent"]["requests"] and first["failed"] == second["failed"] == 0
    assert len(limited.requests) <= second["spent"]["requests"] == 45
    assert len(set(get_fetched_ids(daemon, sessions[1]))) == second["fetched"] >= 30
    lost = daemon.get("workers")["lost_jobs"]
    assert first["spent"]["requests"] + 45 >= 61 + second["fetched"] + lost
    assert {"worker killed": lost > 0, "worker stopped": lost == 0}.get(fault, True)


def test_suspended_worker_drops_expired_jobs(cluster, start_server):
    frozen, server = cluster.add_worker(), start_server(Graph(generate_chain(3)))
    frozen.process.send_signal(signal.SIGSTOP)
    try:
        session = cluster.daemon.start_session(**make_short_timeout_request(server))
        wait_until(lambda: cluster.daemon.get("workers")["lost_jobs"], "the deadline")
    finally:
        frozen.process.send_signal(signal.SIGCONT)
    status = cluster.daemon.wait_for_state(session)
    assert [request.path for request in server.requests] == ["/nodes/t0", "/nodes/t1", "/nodes/t2"]
    assert status["spent"]["requests"] == 3 + cluster.daemon.get("workers")["lost_jobs"]


def test_late_repeated_and_corrupt_results_count_once(cluster, start_server, cleanup):
    cluster.add_worker()
    observer = Client(cluster.nats)
    cleanup.callback(observer.close)
    observer.subscribe("spoor.results.>")
    is_released = threading.Event()
    server = start_server(Graph(generate_chain(4), lambda node, count: node == "t1" and not is_released.wait(60)))
    session = cluster.daemon.start_session(**make_session_request(server))
    first, _, result = observer.receive()
    wait_until(lambda: len(server.requests) == 2)
    second = first.rsplit(".", 1)[0] + ".2"
    for subject, payload in (first, result), (first, result), (second, b"P\xff"), (second, b"P\x03\x00bad"):
        observer.publish(subject, payload)
    wait_until(lambda: len(server.requests) == 3, "the job to be sent again")
    is_released.set()
    assert cluster.daemon.wait_for_state(session)["spent"]["requests"] == 5
    assert get_fetched_ids(cluster.daemon, session) == ["t0", "t1", "t2", "t3"]


@pytest.mark.parametrize("limit", ["1MB", "2048"])
def test_large_results_arrive_in_chunks(tmp_path, cleanup, start_server, limit):
    cluster = Cluster(tmp_path, cleanup, settings=f"max_payload: {limit}")
    cluster.add_worker()
    text = "é " * 10 + " ".join(make_word(number % 500) for number in range(100))
    texts = {f"t{i}": f"{text} {i}" for i in range(3001)}
    session = cluster.daemon.start_session(
        **make_session_request(start_server(Graph(generate_star(3000), texts=texts)), budget={"nodes": 1})
    )
    assert cluster.daemon.wait_for_state(session)["frontier"] == 3000
    assert cluster.daemon.get(session + "/node?id=t3000")["text"] == texts["t3000"]


def test_host_concurrency_holds_across_workers(cluster, start_server):
    for _ in range(3):
        cluster.add_worker()
    host = ConcurrencyRecorder(Graph(generate_star(11)), 0.02)
    server = start_server(host)
    cluster.daemon.wait_for_state(
        cluster.daemon.start_session(
            **make_short_timeout_request(server, {"delay_ms": 30, "concurrency": 1}, concurrency=8)
        )
    )
    times = [request.time for request in server.requests]
    assert host.max_count == 1 and len(times) == 12 and min(b - a for a, b in itertools.pairwise(times)) >= 0.05


def test_delay_holds_for_queued_jobs(cluster, start_server):
    """Another session keeps the only connection busy while the delays of the first expire."""
    cluster.add_worker("--connections", "1")
    slow = ConcurrencyRecorder(Graph(generate_star(2)), 1.3)
    delayed = start_server(Graph(generate_star(4)))
    busy = make_session_request(start_server(slow), seeds=["t1", "t2"], concurrency=2, budget={"nodes": 2})
    sessions = [cluster.daemon.start_session(**busy)]
    wait_until(lambda: slow.count)
    sessions.append(
        cluster.daemon.start_session(
            **make_session_request(
                delayed,
                source={"type": "node-api", "url": delayed.url, "per_host": {"delay_ms": 500, "concurrency": 4}},
                seeds=["t1", "t2", "t3"],
                concurrency=4,
                budget={"nodes": 3},
            )
        )
    )
    assert [cluster.daemon.wait_for_state(session)["fetched"] for session in sessions] == [2, 3]
    times = [request.time for request in delayed.requests]
    # The server's own threads may be late by a little; bunched requests would come within milliseconds.
    assert slow.max_count == 1 and min(b - a for a, b in itertools.pairwise(times)) > 0.25


def test_expired_job_is_not_charged(cluster, start_server):
    cluster.add_worker("--connections", "1")
    slow, quick = ConcurrencyRecorder(Graph(generate_chain(2)), 2.5), start_server(Graph(generate_chain(2)))
    cluster.daemon.start_session(**make_session_request(start_server(slow), budget={"nodes": 1}))
    wait_until(lambda: slow.count)
    assert (
        cluster.daemon.wait_for_state(cluster.daemon.start_session(**make_short_timeout_request(quick)))["spent"][
            "requests"
        ]
        == len(quick.requests)
        == 2
    )


def test_restarted_daemon_cancels_earlier_jobs(cluster, start_server):
    cluster.add_worker("--connections", "1")
    is_released = threading.Event()
    server = start_server(
        Graph(generate_star(3), lambda node, count: len(server.requests) == 1 and not is_released.wait(60))
    )
    session = cluster.daemon.start_session(**make_session_request(server, seeds=["t1", "t2", "t3"], concurrency=3))
    wait_until(lambda: server.requests)
    cluster.daemon.kill()
    cluster.daemon.restart()
    assert cluster.daemon.wait_for_state(session, timeout=25)["fetched"] == 4
    is_released.set()
    assert len(server.requests) == 5


def test_worker_applies_own_address_policy(tmp_path, cleanup, start_server):
    cluster = Cluster(tmp_path, cleanup, allow="127.0.0.0/8")
    options = write_configuration(tmp_path, "[daemon]\n")
    worker, server = cluster.add_worker(*options, allow=None), start_server(Graph(generate_chain(2)))
    session = cluster.daemon.start_session(**make_session_request(server))
    assert cluster.daemon.wait_for_state(session)["fetched"] == len(server.requests) == 0
    reason = cluster.daemon.get(session)["error"]
    assert "private address" in reason and worker.id in reason

    write_configuration(tmp_path, f"[daemon]\nallow_private = 127.0.0.1:{server.port}\n")
    worker.process.send_signal(signal.SIGHUP)
    wait_until(lambda: "reloaded" in worker.log)
    cluster.daemon.post(session + "/resume")
    assert cluster.daemon.wait_for_state(session, "finished")["fetched"] == 2


def test_version_mismatch_is_reported(cluster, start_server, cleanup):
    old_worker = Client(cluster.nats)
    cleanup.callback(old_worker.close)
    old_worker.subscribe("spoor.welcome.elder")
    for junk in b"", b"[]", b"{", {"id": "no spaces"}, {"id": 7}:
        old_worker.publish("spoor.hello", junk)
    session = cluster.daemon.start_session(**make_session_request(start_server(Graph(generate_chain(2)))))

    def get_wait_reason():
        old_worker.publish("spoor.hello", {"id": "elder", "host": "attic", "version": "0.0.9"})
        return (cluster.daemon.get(session)["waiting"] or {}).get("reason", "")

    wait_until(lambda: "worker elder is refused: it is version 0.0.9" in get_wait_reason())
    assert [(name, worker["state"]) for name, worker in cluster.get_workers().items()] == [("elder", "refused")]
    assert "worker elder is refused" in cluster.daemon.log
    assert json.loads(old_worker.receive()[2])["version"] == cluster.daemon.get("whoami")["version"]

    worker = cluster.add_worker()
    old_worker.publish(f"spoor.welcome.{worker.id}", {"run": "future", "version": "9.0"})
    wait_until(lambda: "daemon future refuses this worker: it is version 9.0" in worker.log)


def test_daemons_share_workers_by_subject(cluster, tmp_path, cleanup, start_server):
    cluster.add_worker()
    server = start_server(Graph(generate_chain(3)))
    sharing = cleanup.enter_context(Daemon(tmp_path / "sharing", "--nats", cluster.nats.url, allow=None))
    separate = cleanup.enter_context(
        Daemon(
            tmp_path / "apart",
            *write_configuration(tmp_path, f"[nats]\nurl = {cluster.nats.url}\nsubject = other.team\n"),
        )
    )
    sessions = [daemon.start_session(**make_session_request(server)) for daemon in (cluster.daemon, sharing, separate)]
    assert cluster.daemon.wait_for_state(sessions[0])["fetched"] == sharing.wait_for_state(sessions[1])["fetched"] == 3
    assert separate.wait_for_state(sessions[2], "waiting")["fetched"] == 0 and not separate.get("workers")["workers"]


def test_tls_and_passwords(tmp_path, cleanup, start_server):
    for name, address in ("good", "127.0.0.1"), ("other", "127.0.0.2"):
        subprocess.run(
            f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name} -addext "
            f"subjectAltName=IP:{address} -keyout {name}.key -out {name}.pem".split(),
            cwd=tmp_path,
            check=True,
            capture_output=True,
        )

    def start_nats(name):
        return cleanup.enter_context(
            Nats(
                tmp_path / name,
                f"""
            authorization {{ user: spoor, password: sesame }}
            tls {{ cert_file: "{tmp_path}/{name}.pem", key_file: "{tmp_path}/{name}.key",
                   ca_file: "{tmp_path}/good.pem", verify: true }}""",
            )
        )

    def write_options(nats, password="sesame", ca="good.pem"):
        return write_configuration(
            tmp_path,
            f"[nats]\nurl = tls://spoor:{password}@127.0.0.1:{nats.port}\nca = {ca}\n"
            "certificate = good.pem\nkey = good.key\n",
        )

    nats, plain = start_nats("good"), cleanup.enter_context(Nats(tmp_path / "plain"))
    error_message = get_startup_error("--worker", *write_options(nats, password="barley"))
    assert "Authorization" in error_message and "barley" not in error_message
    assert "SSL" in get_startup_error("--worker", *write_options(nats, ca="other.pem"))
    assert "SSL" in get_startup_error("--worker", *write_options(start_nats("other"), ca="other.pem"))
    assert "ca file" in get_startup_error("--worker", *write_options(nats, ca="absent.pem"))
    assert "ecure" in get_startup_error("--worker", "--nats", f"tls://127.0.0.1:{plain.port}")

    daemon = cleanup.enter_context(Daemon(tmp_path, *write_options(nats), allow=None))
    worker = cleanup.enter_context(Worker(tmp_path / "worker.log", *write_options(nats)))
    assert (
        daemon.wait_for_state(daemon.start_session(**make_session_request(start_server(Graph(generate_chain(3))))))[
            "fetched"
        ]
        == 3
    )
    assert "sesame" not in daemon.log + worker.log


def test_invalid_options_are_reported(tmp_path):
    assert "needs --nats URL" in get_startup_error("--worker")
    assert "nats://HOST:PORT" in get_startup_error("--worker", "--nats", "http://127.0.0.1:1")
    assert "from 1 to 4096" in get_startup_error("--worker", "--connections", "4097")
    subprocess.run([BUILD_DIRECTORY / "spoord", "--check-config", "--connections", "4096"], check=True)
    assert '"a.*"' in get_startup_error("--worker", *write_configuration(tmp_path, "[nats]\nsubject = a.*\n"))


DEFINITION = """[source]
name = {name}
url = {url}
{extra_keys}
[node]
path = /nodes/{{id}}
id = $.id
text = $.text
attr.class = $.attrs.class
out = $.neighbors[*].id
"""


def test_definitions_reach_workers_without_secrets(tmp_path, cleanup, start_server):
    public, private = start_server(Graph(generate_chain(3))), start_server(Graph(generate_chain(3)))
    (tmp_path / "sources").mkdir()
    for name, server, extra_keys in ("public", public, ""), ("private", private, "secret = key\nsecret_header = X-Key"):
        (tmp_path / f"sources/{name}.ini").write_text(
            DEFINITION.format(name=name, url=server.url, extra_keys=extra_keys)
        )
    options = write_configuration(tmp_path, "[daemon]\ncontact = ops@example.org\n[secrets]\nkey = open-sesame\n")
    cluster = Cluster(tmp_path, cleanup, *options, allow=f"127.0.0.1:{private.port}")
    worker, observer = cluster.add_worker(), Client(cluster.nats)
    cleanup.callback(observer.close)
    observer.subscribe(">")
    for name in "private", "public":
        assert (
            cluster.daemon.wait_for_state(cluster.daemon.start_session(**make_session_request(public, source=name)))[
                "targets"
            ]
            == 3
        )
    assert {request.headers["X-Key"] for request in private.requests} == {"open-sesame"}
    assert all("ops@example.org" in request.headers["User-Agent"] for request in public.requests)
    assert cluster.get_workers()[worker.id]["jobs"] == len(public.requests)

    results = 0
    while results < len(public.requests):
        subject, _, payload = observer.receive()
        assert b"sesame" not in payload
        if subject.startswith("spoor.results."):
            results += 1
            assert b"HTTP/1.1" not in payload, "the worker was to parse it"


def test_nats_cluster_survives_server_loss(tmp_path, cleanup, start_server):
    first = cleanup.enter_context(Nats(tmp_path / "first", 'cluster { name: c, listen: "127.0.0.1:-1" }'))
    port = wait_until(lambda: re.search(r"route connections on 127.0.0.1:(\d+)", first.log))[1]
    second = cleanup.enter_context(
        Nats(tmp_path / "second", f'cluster {{ name: c, listen: "127.0.0.1:-1", routes: ["nats://127.0.0.1:{port}"] }}')
    )
    daemon = cleanup.enter_context(Daemon(tmp_path, "--nats", f"{first.url}/, {second.url}", allow=None))
    cleanup.enter_context(Worker(tmp_path / "worker.log", "--nats", first.url))
    server = start_server(Graph(generate_chain(3)))
    assert daemon.wait_for_state(daemon.start_session(**make_short_timeout_request(server)))["fetched"] == 3
    first.kill()
    assert daemon.wait_for_state(daemon.start_session(**make_short_timeout_request(server)))["fetched"] == 3


def test_revoked_token_stops_worker(tmp_path, cleanup):
    nats = cleanup.enter_context(Nats(tmp_path, "authorization { token: sesame }"))
    url = nats.url.replace("//", "//sesame@")
    daemon = cleanup.enter_context(Daemon(tmp_path, "--nats", url))
    worker = Worker(tmp_path / "worker.log", "--nats", url)
    cleanup.callback(worker.kill)
    nats.kill()
    (tmp_path / "nats.conf").write_text("authorization { token: barley }")
    nats.restart()
    assert worker.process.wait(60) == 1 and "turned spoord away" in worker.log and "Sanitizer" not in worker.log
    wait_until(lambda: "turned spoord away" in daemon.get("workers")["problem"], "the daemon to say so")
