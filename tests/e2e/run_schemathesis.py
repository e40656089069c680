"""Runs Schemathesis against a new daemon: unshare -rn run_schemathesis.py DIRECTORY [SCHEMATHESIS_OPTION...]

Generated requests start sessions with arbitrary sources and URLs. They reach no other host, because this script runs
only in a network namespace that has nothing but loopback. The daemon's proxy is a server that acts as every source.
"""

import fcntl
import os
import socket
import struct
import subprocess
import sys
from pathlib import Path

from graphs import JUDGE, Graph, generate_communities
from harness import Daemon, Server

SIOCSIFFLAGS, IFF_UP = 0x8914, 1
CONFIGURATION = Path(__file__).with_name("schemathesis.toml")


def enable_loopback():
    assert [name for _, name in socket.if_nameindex() if name != "lo"] == [], "this is not an empty network namespace"
    with socket.socket() as control_socket:
        fcntl.ioctl(control_socket, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


def create_resources(daemon, edges):
    """Creates the session, the graph and the jobs whose ids the configuration names."""
    rows = "".join(f"{node},{'in' if node[0] == 't' else 'out'}\n" for node in Graph(edges).neighbors)
    upload = {"nodes": "id,class\n" + rows, "edges": "".join(f"{a},{b}\n" for a, b in edges)}
    graph = daemon.post("graphs", upload)["id"]
    source = {"type": "graph", "graph": graph}
    session = daemon.start_session(source=source, seeds=["t0"], judge=JUDGE, budget={"nodes": 20})
    daemon.wait_for_state(session)
    return {
        "SESSION_ID": session.split("/")[1],
        "GRAPH_ID": graph,
        "ANALYSIS_ID": daemon.post("analyses", {"method": "pagerank", "graph": graph})["id"],
        "COMPARISON_ID": daemon.post("comparisons", {"graph": graph, "class": "in", "strategies": ["bfs"]})["id"],
    }


def main(directory, *options):
    enable_loopback()
    daemon_configuration = Path(directory) / "spoord.conf"
    with Server(lambda request: (404, "")) as proxy:
        daemon_configuration.write_text(f"[daemon]\nproxy = {proxy.url}\n")
        with Daemon(directory, "--config", daemon_configuration, allow=None) as daemon:
            variables = {"SPOOR_TOKEN": daemon.token, **create_resources(daemon, generate_communities(20, 30))}
            command = [sys.executable, "-m", "schemathesis.cli", "--config-file", CONFIGURATION, "run"]
            command += [f"{daemon.url}/api/v1/openapi.json", "--url", daemon.url, *options]
            environment = {"PATH": os.environ["PATH"], **variables}
            return subprocess.run(command, cwd=directory, env=environment, check=False).returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
