"""A daemon with injectable disk and clock faults, and a client that checks durability."""

import collections
import contextlib
import http.client
import os
import socket
import sqlite3
import struct
import subprocess
import threading
from pathlib import Path

from graphs import JUDGE, Graph, generate_communities
from harness import TIMEOUT_SECONDS, Daemon
from test_llm_judge import ChatServer, make_judge

# In the order of struct faults.
FAULTS = (
    "full",
    "write_errors",
    "sync_errors",
    "read_errors",
    "keep_synced",
    "suspended_seconds",
    "clock_offset_seconds",
)
SECTOR_BYTES = 4096


def build_shim(directory):
    subprocess.run(
        [
            "cc",
            "-D_GNU_SOURCE",
            "-shared",
            "-fPIC",
            Path(__file__).with_suffix(".c"),
            "-lsqlite3",
            "-o",
            directory / "faults.so",
        ],
        check=True,
    )
    return directory / "faults.so"


def check_database(path):
    with contextlib.closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


class FaultyDaemon(Daemon):
    def __init__(self, directory, shim, **faults):
        self.control_path = directory / "faults"
        self.control_path.write_bytes(bytes(8 * len(FAULTS)))
        self.inject_faults(**faults)
        super().__init__(
            directory,
            env={
                "LD_PRELOAD": str(shim),
                "SPOOR_FAULTS": str(self.control_path),
                "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
            },
        )

    def inject_faults(self, **faults):
        with open(self.control_path, "r+b", buffering=0) as control:
            for name, value in faults.items():
                os.pwrite(control.fileno(), struct.pack("q", value), 8 * FAULTS.index(name))

    def lose_unsynced_writes(self, rng):
        """After kill(): reverts each file's length and some of its sectors to their state at the last sync."""
        (self.state_directory / "spoor.db-shm").unlink(missing_ok=True)
        for path in (self.state_directory / "spoor.db", self.state_directory / "spoor.db-wal"):
            synced = Path(f"{path}.synced")
            old, new = (file.read_bytes() if file.exists() else b"" for file in (synced, path))
            size, share = len(rng.choice((old, new))), rng.choice((0.5, 1))
            content = b"".join(
                (old if offset >= len(new) or rng.random() < share else new)[offset : offset + SECTOR_BYTES].ljust(
                    SECTOR_BYTES, b"\0"
                )
                for offset in range(0, size, SECTOR_BYTES)
            )[:size]
            path.write_bytes(content)
            synced.write_bytes(content)


class AcknowledgedState:
    """What the API has acknowledged about a session."""

    def __init__(self, name, priors, headers):
        self.name, self.priors, self.nodes, self.run, self.imported_count = name, priors, [], 1, 0
        self.headers = headers  # of the one reviewer who labels it
        self.labels = {}  # a node's label, and that of a later call which got no answer


class DurabilityChecker:
    """Crawls, labels, imports, refreshes and deletes at random, and checks that every acknowledged change persists."""

    REQUEST_BUDGET, MAX_SESSIONS = 400, 3

    def __init__(self, daemon, serve, rng):
        self.daemon, self.rng, self.graph = daemon, rng, Graph(generate_communities(100, 200))
        self.request_counts, self.action_counts = collections.Counter(), collections.Counter()
        self.sessions, self.graphs, self.deleted, self.session_count = {}, [], [], 0
        self.server = serve(self.respond)
        self.judges = (JUDGE, "human", make_judge(serve(ChatServer()), criteria="Studies of insulin."))
        self.reviewer_headers = {"Authorization": "Bearer " + daemon.post("reviewers", {"name": "Reviewer"})["token"]}

    def respond(self, request):
        request.path, name = request.path.split("?")
        self.request_counts[name] += 1
        return self.graph(request)

    def request_json(self, method, path, body=None, headers=None):
        reply = self.daemon.request(method, path, body, headers)
        if reply.status == 503:
            raise ConnectionError(reply.json["detail"])
        assert reply.status < 300, f"{method} {path}: {reply.text}"
        return reply.json if reply.body else None

    def delete_resource(self, path):
        self.request_json("DELETE", path)
        self.deleted = [*self.deleted[-3:], path]

    def create_session(self):
        while len(self.sessions) >= self.MAX_SESSIONS:
            del self.sessions[oldest := next(iter(self.sessions))]
            self.delete_resource(oldest)
        self.session_count += 1
        name, count = f"s{self.session_count}", self.rng.randrange(1, 40)
        table = "title,doi,included\n" + "".join(f"Study {i},10.1000/{i},{i % 2}\n" for i in range(count))
        status = self.request_json(
            "POST",
            "sessions",
            {
                "source": {"type": "node-api", "url": f"{self.server.url}?{name}"},
                "seeds": ["t0", "t1", "o0"],
                "judge": self.rng.choice(self.judges),
                "concurrency": self.rng.choice((1, 4)),
                "prior_labels": self.request_json("POST", "imports", table.encode())["records"],
                "budget": {"requests": self.REQUEST_BUDGET, "nodes": self.rng.choice((15, 1000))},
            },
        )
        headers = self.rng.choice((None, self.reviewer_headers))
        self.sessions["sessions/" + status["id"]] = AcknowledgedState(name, count, headers)

    def import_records(self):
        session, acknowledged = self.rng.choice(list(self.sessions.items()))
        records = [{"id": f"record{self.rng.getrandbits(64)}", "text": "insulin"} for _ in range(3)]
        acknowledged.imported_count = self.request_json("POST", f"{session}/imports", {"records": records})["imported"]

    def refresh_session(self):
        session, acknowledged = self.rng.choice(list(self.sessions.items()))
        if self.request_json("GET", session)["state"] == "finished":
            acknowledged.run = self.request_json("POST", f"{session}/refresh")["run"]
            self.action_counts["refreshes"] += 1

    def upload_graph(self):
        if self.graphs:
            self.delete_resource(self.graphs.pop())
        self.graphs.append("graphs/" + self.request_json("POST", "graphs", b"a,b\nb,c\nc,d\n")["id"])

    def check_steps(self, session):
        steps, acknowledged = self.request_json("GET", f"{session}/steps")["steps"], self.sessions[session]
        nodes = [step["node"] for step in steps]
        assert nodes[: len(acknowledged.nodes)] == acknowledged.nodes and len(set(nodes)) == len(nodes)
        for step in steps:
            assert step["label"] in acknowledged.labels.get(step["node"], {step["label"]}), (session, step)
        acknowledged.nodes = nodes

    def label_node(self):
        session, acknowledged = self.rng.choice(list(self.sessions.items()))
        self.check_steps(session)
        if acknowledged.nodes:
            node = self.rng.choice(acknowledged.nodes[-3:])
            label = self.rng.choice(("target", "other"))
            acknowledged.labels.get(node, set()).add(label)
            self.request_json("POST", f"{session}/labels", {"node": node, "label": label}, acknowledged.headers)
            acknowledged.labels[node] = {label}
            self.action_counts["labels"] += 1

    def run_random_action(self):
        """Returns whether the daemon answered."""
        actions = self.label_node, self.refresh_session, self.create_session, self.import_records, self.upload_graph
        (action,) = self.rng.choices(actions, (20, 5, 2, 1, 1))
        try:
            action() if self.sessions else self.create_session()
            return True
        except ConnectionError, http.client.HTTPException:
            return False

    def verify_state(self):
        for status in self.daemon.get("sessions")["sessions"]:
            assert status["state"] != "failed", status
            if "sessions/" + status["id"] not in self.sessions:  # its creation or deletion got no answer
                assert "sessions/" + status["id"] not in self.deleted
                self.delete_resource("sessions/" + status["id"])
        for session, acknowledged in self.sessions.items():
            self.check_steps(session)
            assert self.daemon.get(f"{session}/spec")["prior_labels"] == acknowledged.priors
            received = self.request_counts[acknowledged.name]
            runs = self.daemon.get(f"{session}/runs")["runs"]  # read from memory, so the session had to be loaded
            spent_counts = [run["spent"]["requests"] for run in runs]
            assert received <= sum(spent_counts) and max(spent_counts) <= self.REQUEST_BUDGET
            assert len(runs) >= acknowledged.run and self.daemon.get(session)["imported"] >= acknowledged.imported_count
        for graph in self.graphs:
            assert self.daemon.get(graph)["edges"] == 3
        for path in self.deleted:
            assert self.daemon.request("GET", path).status == 404


def open_raw_client(daemon, cleanup, request=""):
    """Sends `request` on a socket with a small receive buffer, and returns the socket."""
    client = cleanup.enter_context(socket.socket())
    client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
    client.settimeout(TIMEOUT_SECONDS)
    client.connect(("127.0.0.1", daemon.port))
    client.sendall(request.encode())
    return client


def format_request_head(daemon, route, extra_headers=""):
    method, path = route.split()
    return f"{method} /api/v1/{path} HTTP/1.1\r\nHost: h\r\nAuthorization: Bearer {daemon.token}\r\n{extra_headers}\r\n"


class ThreadCountMonitor:
    """A context manager that asserts that the daemon never has more threads than the number of cores plus 10."""

    def __init__(self, daemon):
        self.pid, self.peak_count, self.is_stopped = daemon.process.pid, 0, threading.Event()
        self.thread = threading.Thread(target=self.sample_thread_count)

    def sample_thread_count(self):
        while not self.is_stopped.wait(0.002):
            self.peak_count = max(self.peak_count, len(os.listdir(f"/proc/{self.pid}/task")))

    def __enter__(self):
        self.thread.start()

    def __exit__(self, *exception):
        self.is_stopped.set()
        self.thread.join()
        assert 0 < self.peak_count <= len(os.sched_getaffinity(self.pid)) + 10
