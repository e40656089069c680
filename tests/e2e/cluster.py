"""A real NATS server on loopback, workers, and a minimal NATS client that tests use to observe or imitate them."""

import json
import os
import re
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from harness import BUILD_DIRECTORY, TIMEOUT_SECONDS, Daemon, Program, wait_until

NATS_SERVER = shutil.which("nats-server", path=os.environ["PATH"] + ":/usr/sbin")


@pytest.fixture(scope="module", autouse=True)
def require_nats():
    if not NATS_SERVER or "-DHAVE_NATS" not in (BUILD_DIRECTORY / "Makefile").read_text():
        pytest.skip("needs nats-server, and a build with libnats")


@pytest.fixture(name="cluster")
def cluster_fixture(tmp_path, cleanup):
    return Cluster(tmp_path, cleanup)


class BackgroundProgram(Program):
    """A program that is ready once its log matches."""

    def __init__(self, command, log, ready_pattern, **options):
        self.log_path = Path(log)
        with open(log, "wb") as file:
            self.process = subprocess.Popen(list(map(str, command)), stdout=file, stderr=file, **options)
        self.match = wait_until(lambda: re.search(ready_pattern, self.log, re.S) or self.process.poll() is not None)
        assert self.match is not True, self.log


class Nats(BackgroundProgram):
    def __init__(self, directory, settings=""):
        self.directory, self.port = Path(directory), -1
        self.directory.mkdir(parents=True, exist_ok=True)
        (self.directory / "nats.conf").write_text(settings)
        self.restart()

    def restart(self):
        command = [NATS_SERVER, "-a", "127.0.0.1", "-p", self.port, "-c", self.directory / "nats.conf"]
        super().__init__(
            command, self.directory / "nats.log", r"client connections on 127.0.0.1:(\d+).*Server is ready"
        )
        self.port = int(self.match[1])
        self.url = f"nats://127.0.0.1:{self.port}"

    def stop(self):
        self.kill()


class Worker(BackgroundProgram):
    def __init__(self, log, *arguments, allow="127.0.0.0/8", command_prefix=(), **options):
        command = [
            *command_prefix,
            BUILD_DIRECTORY / "spoord",
            "--worker",
            *arguments,
            *(["--allow-private", allow] if allow else []),
        ]
        super().__init__(command, log, r"worker (\S+) is running", **options)
        self.id = self.match[1]


class Cluster:
    """A server and a daemon, which may itself reach no loopback address unless `allow` says so."""

    def __init__(self, directory, cleanup, *arguments, settings="", allow=None):
        self.directory, self.cleanup, self.worker_count = Path(directory), cleanup, 0
        self.nats = cleanup.enter_context(Nats(directory, settings))
        self.daemon = cleanup.enter_context(Daemon(directory, "--nats", self.nats.url, *arguments, allow=allow))

    def add_worker(self, *arguments, **options):
        self.worker_count += 1
        worker = self.cleanup.enter_context(
            Worker(self.directory / f"worker{self.worker_count}.log", "--nats", self.nats.url, *arguments, **options)
        )
        wait_until(lambda: self.get_workers().get(worker.id, {}).get("state") == "ready", "the worker to join")
        return worker

    def get_workers(self):
        return {worker["id"]: worker for worker in self.daemon.get("workers")["workers"]}


class Client:
    def __init__(self, nats):
        self.socket = socket.create_connection(("127.0.0.1", nats.port), TIMEOUT_SECONDS)
        self.file = self.socket.makefile("rb")
        self.socket.sendall(b'CONNECT {"verbose":false,"echo":false}\r\n')
        self.subscription_count = 0

    def subscribe(self, subject):
        """Returns once the server has registered the subscription. Messages that come before that are dropped."""
        self.subscription_count += 1
        self.socket.sendall(f"SUB {subject} {self.subscription_count}\r\nPING\r\n".encode())
        while self.file.readline() != b"PONG\r\n":
            pass

    def publish(self, subject, payload, reply=""):
        payload = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        self.socket.sendall(f"PUB {subject} {reply} {len(payload)}\r\n".encode() + payload + b"\r\n")

    def receive(self, subject_prefix=""):
        """The subject, reply subject and payload of the next message whose subject has the prefix."""
        while True:
            words = self.file.readline().decode().split()
            if words[0] == "PING":
                self.socket.sendall(b"PONG\r\n")
            if words[0] == "MSG":
                payload = self.file.read(int(words[-1]) + 2)[:-2]
                if words[1].startswith(subject_prefix):
                    return words[1], words[3] if len(words) == 5 else None, payload

    def close(self):
        self.file.close()
        self.socket.close()
