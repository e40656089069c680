"""Runs nginx on loopback, for the website tests and benchmarks."""

import contextlib
import socket
import subprocess
import tempfile
from pathlib import Path

from harness import wait_until

NGINX = Path("/usr/sbin/nginx")


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def run_nginx(servers, port, log_format="$msec $server_addr"):
    """`servers` is the server blocks, of which one listens on 127.0.0.1:`port`. Yields the access log's path."""
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        temporary = "".join(
            f"{kind}_temp_path {directory};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        (directory / "nginx.conf").write_text(f"""
            daemon off; master_process off; pid {directory}/pid; events {{ worker_connections 1000; }}
            http {{ include /etc/nginx/mime.types; {temporary} keepalive_requests 100000;
                    log_format short '{log_format}'; access_log {directory}/log short; {servers} }}""")
        with subprocess.Popen([NGINX, "-e", "/dev/null", "-c", directory / "nginx.conf"]) as server:
            try:
                wait_until(lambda: is_listening(port), "nginx", 30)
                yield directory / "log"
            finally:
                server.terminate()


@contextlib.contextmanager
def serve_directory(root, addresses=("127.0.0.1",)):
    """Yields the port and the access log's path."""
    port = find_free_port()
    listeners = "".join(f"listen {address}:{port};" for address in addresses)
    with run_nginx(f"server {{ {listeners} root {root}; }}", port) as log:
        yield port, log
