"""Runs the real programs, and loopback HTTP servers for them to crawl."""

import http.client
import http.server
import json
import os
import re
import signal
import subprocess
import threading
import time
from pathlib import Path

SOURCE_DIRECTORY = Path(__file__).resolve().parents[2]
BUILD_DIRECTORY = SOURCE_DIRECTORY / os.environ.get("SPOOR_BUILD", "build")
DATA_DIRECTORY = Path(os.environ.get("SPOOR_DATA", SOURCE_DIRECTORY.parent / "shared"))
TIMEOUT_SECONDS = 120


def wait_until(condition, description="the condition", timeout=TIMEOUT_SECONDS):
    """Polls until condition() is true, and returns its value."""
    deadline = time.monotonic() + timeout
    interval = 0.005
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out after {timeout} s waiting for {description}"
        time.sleep(interval)
        interval = min(interval * 1.5, 0.1)
    return value


def run_cli(*arguments, check=True, **options):
    """Runs the CLI and returns its CompletedProcess. A sanitizer report fails the test, whatever `check` is."""
    command = [BUILD_DIRECTORY / "spoor", *map(str, arguments)]
    options = {"timeout": 5 * TIMEOUT_SECONDS, **options}
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert "Sanitizer" not in result.stderr and "runtime error" not in result.stderr, result.stderr
    assert not check or result.returncode == 0, result.stderr
    return result


class Program:
    """A child process that prints the URL at which it listens."""

    def __init__(self, command, log, env=None, **options):
        self.log_path = Path(log)
        environment = {**os.environ, **(env or {})}
        with open(log, "wb") as file:
            self.process = subprocess.Popen([*map(str, command)], stdout=file, stderr=file, env=environment, **options)
        pattern = re.compile(r"http://127\.0\.0\.1:(\d+)\D")
        match = wait_until(lambda: pattern.search(self.log) or self.process.poll() is not None, f"a URL in {log}")
        assert match is not True, self.log
        self.port = int(match[1])
        self.url = f"http://127.0.0.1:{self.port}"

    @property
    def log(self):
        return self.log_path.read_text(errors="replace")

    def get_cpu_seconds(self):
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rsplit(")", 1)[1].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def get_memory_mb(self, field="VmHWM"):
        """Returns a field of /proc/PID/status; the default is the peak resident set size."""
        return int(re.search(field + r":\s*(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())[1]) / 1024

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        """Sends SIGTERM and waits for the exit. A crash or a sanitizer report fails the test."""
        if self.process.poll() is None:
            self.process.terminate()
            try:
                self.process.wait(TIMEOUT_SECONDS)
            except subprocess.TimeoutExpired:
                self.kill()
                raise
        assert self.process.returncode in (0, -signal.SIGKILL), self.log[-6000:]

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.stop()


class GraphServer(Program):
    """Runs `spoor serve` on a graph directory."""

    def __init__(self, graph, log, *arguments):
        super().__init__([BUILD_DIRECTORY / "spoor", "serve", graph, "--listen", "127.0.0.1:0", *arguments], log)


class Response:
    def __init__(self, response):
        self.status, self.headers, self.body = response.status, response.headers, response.read()

    @property
    def text(self):
        return self.body.decode()

    @property
    def json(self):
        return json.loads(self.body)


class Daemon(Program):
    """Runs spoord with its state in directory/state. `allow` is the private address range that it may fetch from."""

    # conftest.py sets this, so that tests check each response against the OpenAPI file and benchmarks do not.
    check_response = staticmethod(lambda method, path, response: None)

    def __init__(self, directory, *arguments, allow="127.0.0.0/8", **options):
        self.directory = Path(directory)
        self.state_directory = self.directory / "state"
        self.directory.mkdir(parents=True, exist_ok=True)
        self.command = [BUILD_DIRECTORY / "spoord", "--state", self.state_directory, "--listen", "127.0.0.1:0"]
        self.command += [*arguments, *(["--allow-private", allow] if allow else [])]
        self.options = options
        self.restart()

    def restart(self):
        """Starts the process again, after stop() or kill()."""
        super().__init__(self.command, self.directory / "spoord.log", **self.options)
        self.token = (self.state_directory / "token").read_text().strip()

    def request(self, method, path, body=None, headers=None):
        """Returns the Response. A relative path is under /api/v1/. A body other than bytes is sent as JSON."""
        if body is not None and not isinstance(body, bytes):
            body, headers = json.dumps(body).encode(), {"Content-Type": "application/json", **(headers or {})}
        path = path if path.startswith("/") else "/api/v1/" + path
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=TIMEOUT_SECONDS)
        try:
            connection.request(method, path, body, {"Authorization": "Bearer " + self.token, **(headers or {})})
            response = Response(connection.getresponse())
        finally:
            connection.close()
        self.check_response(method, path, response)
        return response

    def request_json(self, method, path, body=None):
        """Asserts a 2xx status, and returns the parsed body, or None if it is empty."""
        response = self.request(method, path, body)
        assert 200 <= response.status < 300, f"{method} {path}: {response.status} {response.text}"
        return response.json if response.body else None

    def get(self, path):
        return self.request_json("GET", path)

    def post(self, path, body=None):
        return self.request_json("POST", path, body)

    def assert_rejected(self, method, path, body=None, status=400):
        """Asserts an RFC 9457 response with the given status, and returns its `detail`."""
        response = self.request(method, path, body)
        assert response.status == status, response.text
        assert response.headers["Content-Type"] == "application/problem+json"
        return response.json["detail"]

    def start_session(self, **request):
        """Returns the new session's path, sessions/ID."""
        return "sessions/" + self.post("sessions", request)["id"]

    def wait_for_status(self, session, condition):
        """Returns the session's status once condition(status) holds."""
        return wait_until(lambda: condition(status := self.get(session)) and status, f"a status of {session}")

    def wait_for_state(self, session, *states, timeout=TIMEOUT_SECONDS):
        """Returns the session's status once its state is one of `states` (default: finished or failed)."""
        states = states or ("finished", "failed")
        description = f"{session} to be {' or '.join(states)}"
        return wait_until(lambda: (status := self.get(session))["state"] in states and status, description, timeout)

    def get_steps(self, session):
        steps = []
        while page := self.get(f"{session}/steps?after={len(steps)}&limit=1000")["steps"]:
            steps += page
        return steps

    def upload_graph(self, graph_directory):
        """Returns the new graph's id."""
        return json.loads(self.run_cli("graph", "add", graph_directory, "--json").stdout)["id"]

    def run_cli(self, *arguments, **options):
        """Runs the CLI against this daemon."""
        return run_cli(*arguments, env={**os.environ, "SPOOR_STATE": str(self.state_directory)}, **options)


class Server:
    """A loopback HTTP server. `requests` lists the requests received.

    respond(request) returns (status, body[, headers]), or None to close the connection, perhaps after writing to
    request.wfile. A body that is neither bytes nor str is sent as JSON.
    """

    def __init__(self, respond, host="127.0.0.1", port=0):
        self.requests = requests = []

        class Handler(http.server.BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def handle_one_request(self):
                try:
                    super().handle_one_request()
                except ConnectionError:
                    self.close_connection = True

            def do_GET(self):
                self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                requests.append(RecordedRequest(self))
                response = respond(self)
                if response is None:
                    self.close_connection = True
                    return
                status, body, headers = (*response, {})[:3]
                if not isinstance(body, (bytes, str)):
                    body, headers = json.dumps(body), {"Content-Type": "application/json", **headers}
                body = body.encode() if isinstance(body, str) else body
                self.send_response(status)
                for name, value in {"Content-Length": len(body), **headers}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body)

            do_POST = do_GET

            def log_message(self, *arguments):
                pass

        class Listener(http.server.ThreadingHTTPServer):
            request_queue_size = 256

        self.listener = Listener((host, port), Handler)
        self.port = self.listener.server_port
        self.url = f"http://{host}:{self.port}"
        threading.Thread(target=self.listener.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self):
        self.listener.shutdown()
        self.listener.server_close()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.stop()


class RecordedRequest:
    def __init__(self, handler):
        self.method, self.path, self.headers, self.body = handler.command, handler.path, handler.headers, handler.body
        self.time = time.monotonic()
