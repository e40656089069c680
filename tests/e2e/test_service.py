"""Operating spoord: configuration, systemd, nginx, tokens, metrics and backups."""

import http.client
import os
import re
import shutil
import signal
import socket
import ssl
import stat
import subprocess
import threading

import pytest
from prometheus_client.parser import text_string_to_metric_families

from faults import check_database
from graphs import Graph, generate_chain, generate_communities, get_fetched_ids, make_session_request
from harness import BUILD_DIRECTORY, SOURCE_DIRECTORY, TIMEOUT_SECONDS, Daemon, wait_until


def run_command(*command, **options):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=TIMEOUT_SECONDS, **options)


def check_config(tmp_path, content):
    (tmp_path / "spoord.conf").write_bytes(content if isinstance(content, bytes) else content.encode())
    return run_command(BUILD_DIRECTORY / "spoord", "--config", tmp_path / "spoord.conf", "--check-config")


def get_metrics(daemon):
    families = text_string_to_metric_families(daemon.request("GET", "/metrics").text)
    return {
        " ".join([sample.name, *sample.labels.values()]): sample.value
        for family in families
        for sample in family.samples
    }


def test_example_configuration_is_valid_when_uncommented(tmp_path):
    example = (SOURCE_DIRECTORY / "etc/spoord.conf").read_text()
    uncommented = re.sub(r"^#(\w)", r"\1", example, flags=re.M)
    for content in (example, uncommented, uncommented.replace("\n", "\r\n").encode("utf-16")):
        assert check_config(tmp_path, content).returncode == 0
    error_message = check_config(tmp_path, "[daemon]\nzzzzzzzzzzzz = 1").stderr.partition("zzzzzzzzzzzz")[2]
    assert all(key in error_message for key in re.findall(r"^(\w+) =", uncommented.partition("[secrets]")[0], re.M))


@pytest.mark.parametrize(
    "content, cause",
    [
        ("[daemon]\nlisen = 1", '"listen"'),
        ("[daemon]\nlisten = 7767", "HOST:PORT"),
        ("[daemon]\nlisten = 0.0.0.0:7767", "listen_anywhere"),
        ("[daemon]\nallow_private = home", "ADDRESS"),
        ("[secrets]\nopenalex hunter2", "line 2"),
    ],
)
def test_invalid_configuration_names_its_cause(tmp_path, content, cause):
    result = check_config(tmp_path, content)
    assert result.returncode == 1 and cause in result.stderr and "hunter2" not in result.stderr


def test_public_address_and_shared_state_directory_are_rejected(daemon, tmp_path):
    assert (
        "--listen-anywhere"
        in run_command(BUILD_DIRECTORY / "spoord", "--state", tmp_path / "other", "--listen", "0.0.0.0:0").stderr
    )
    assert "another spoord" in run_command(*daemon.command).stderr


def test_sighup_reloads_all_or_nothing(tmp_path, start_server):
    config, server = tmp_path / "spoord.conf", start_server(Graph(generate_chain(3)))
    config.write_text("")
    with Daemon(tmp_path, "--config", config, allow=None) as daemon:

        def reload_config(text, outcome):
            config.write_text(text)
            daemon.process.send_signal(signal.SIGHUP)
            wait_until(lambda: outcome in daemon.log)

        assert "private address" in daemon.wait_for_state(daemon.start_session(**make_session_request(server)))["error"]
        (tmp_path / "sources").mkdir()
        shipped = daemon.get("sources/openalex")["definition"]
        (tmp_path / "sources/mine.ini").write_text(re.sub(r"^name = .*", "name = mine", shipped, count=1, flags=re.M))
        reload_config(
            f"[daemon]\ncontact = me@example.org\nallow_private = 127.0.0.1:{server.port}\n[secrets]\na = b", "reloaded"
        )
        reload_config("[daemon]\ncontact = you@example.org\nnonsense = 1", "stays as it was")
        assert daemon.get("settings") == {"contact": "me@example.org", "secrets": ["a"]}
        assert daemon.get("sources/mine")["origin"] == "operator"
        assert daemon.wait_for_state(daemon.start_session(**make_session_request(server)))["fetched"] == 3


def test_daemon_follows_systemd_protocols(tmp_path, cleanup):
    """The test implements systemd's side of each protocol."""
    manager = cleanup.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
    manager.bind("")
    manager.settimeout(TIMEOUT_SECONDS)
    listener = cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))
    early_client = http.client.HTTPConnection(*listener.getsockname(), timeout=TIMEOUT_SECONDS)
    early_client.request("GET", "/healthz")
    (tmp_path / "credentials").mkdir()
    (tmp_path / "credentials/openalex").write_text("key\n")
    environment = {
        **os.environ,
        "NOTIFY_SOCKET": "@" + manager.getsockname()[1:].decode(),
        "LISTEN_FDS": "1",
        "WATCHDOG_USEC": "90000",
        "CREDENTIALS_DIRECTORY": str(tmp_path / "credentials"),
    }
    process = subprocess.Popen(
        ["sh", "-c", 'LISTEN_PID=$$ exec "$@" 3<&0 </dev/null', "sh", BUILD_DIRECTORY / "spoord", "--state", tmp_path],
        stdin=listener,
        env=environment,
        stdout=subprocess.DEVNULL,
    )
    cleanup.callback(process.kill)

    def receive_notification():
        while (message := manager.recv(100)) == b"WATCHDOG=1":
            pass
        return message

    assert [manager.recv(100) for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]
    assert b"ok" in early_client.getresponse().read()
    token = (tmp_path / "token").read_text().strip()
    early_client.request("GET", "/api/v1/settings", headers={"Authorization": "Bearer " + token})
    assert b'["openalex"]' in early_client.getresponse().read()
    process.send_signal(signal.SIGHUP)
    assert [receive_notification(), receive_notification()] == [b"RELOADING=1", b"READY=1"]
    process.terminate()
    assert receive_notification() == b"STOPPING=1" and process.wait(TIMEOUT_SECONDS) == 0


@pytest.mark.parametrize("name", ["spoord.service", "spoord-worker.service"])
def test_unit_is_valid_and_sandboxed(tmp_path, name):
    (tmp_path / name).write_text(
        re.sub(r"=/\S+/spoord ", f"={BUILD_DIRECTORY}/spoord ", (BUILD_DIRECTORY / name).read_text())
    )
    shutil.copy(SOURCE_DIRECTORY / "systemd/spoord.socket", tmp_path)
    result = run_command("systemd-analyze", "verify", "--man=no", tmp_path / name)
    assert (result.returncode, result.stdout + result.stderr) == (0, "")
    result = run_command("systemd-analyze", "security", "--offline=true", "--threshold=20", tmp_path / name)
    assert result.returncode == 0, result.stdout


def test_the_unit_loads_the_key_of_each_shipped_source(daemon):
    secret_names = {secret["name"] for source in daemon.get("sources")["sources"] for secret in source["secrets"]}
    assert (
        set(re.findall(r"^LoadCredential=(.*)", (BUILD_DIRECTORY / "spoord.service").read_text(), re.M)) == secret_names
    )


def test_manual_and_completion_list_every_command():
    commands = re.findall(r"^  (\w+)", run_command(BUILD_DIRECTORY / "spoor", "--help").stdout, re.M)
    pages = {name: run_command("man", "--warnings", "-l", BUILD_DIRECTORY / name) for name in ("spoor.1", "spoord.8")}
    assert not any(page.stderr for page in pages.values())
    assert all(f"spoor {command}" in pages["spoor.1"].stdout for command in commands)
    assert "--rotate" in pages["spoor.1"].stdout and "--check-config" in pages["spoord.8"].stdout

    def get_completions(*words):
        script = 'source $0; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _spoor "$1" "${!#}"; echo "${COMPREPLY[@]}"'
        return run_command(
            "bash", "-c", script, SOURCE_DIRECTORY / "etc/completion.bash", BUILD_DIRECTORY / words[0], *words[1:]
        ).stdout.split()

    assert get_completions("spoor", "") == commands
    assert get_completions("spoor", "export", "--o") == ["--output"]
    assert get_completions("spoord", "--listen") == ["--listen", "--listen-anywhere"]


def get_operations(daemon):
    """Returns {path: {method: operation}} for the routes that exist."""
    paths = {
        path: {method: item for method, item in items.items() if method != "parameters"}
        for path, items in daemon.get("openapi.json")["paths"].items()
    }
    return {path: operations for path, operations in paths.items() if operations}


def test_read_token_cannot_write_and_tokens_rotate(daemon, start_server):
    session = daemon.start_session(**make_session_request(start_server(Graph(generate_chain(3)))))
    address, _, token = daemon.run_cli("token", "--read-only").stdout.strip().partition("/#token=")
    reader = {"Authorization": "Bearer " + token}
    assert address == daemon.url and daemon.request("GET", f"{session}/export", headers=reader).status == 200
    for path, methods in get_operations(daemon).items():
        for method in methods:
            is_write = method != "get" and not path.endswith(("v1/imports", "tickets", "lookup", "preview", "mcp"))
            if is_write or re.search("backup|tokens", path):
                path = re.sub("{.*}", "1", path.replace("{access}", "full"))
                assert daemon.request(method.upper(), path, headers=reader).status == 403, path

    stream = http.client.HTTPConnection("127.0.0.1", daemon.port, timeout=TIMEOUT_SECONDS)
    stream.request("GET", f"/api/v1/{session}/events", headers=reader)
    events = stream.getresponse()
    daemon.run_cli("token", "--read-only", "--rotate")
    assert events.status == 200 and events.read() is not None  # the stream ends
    assert daemon.request("GET", session, headers=reader).status == 401

    new = daemon.run_cli("token", "--rotate").stdout.strip().partition("=")[2]
    assert daemon.request("GET", session).status == 401 and new not in daemon.log
    daemon.stop()
    daemon.restart()
    assert daemon.token == new and stat.S_IMODE((daemon.state_directory / "token").stat().st_mode) == 0o600


def test_ambient_credentials_do_not_authenticate(daemon):
    """This rules out cross-site request forgery and DNS rebinding."""
    ambient_headers = {
        "Authorization": "",
        "Cookie": f"token={daemon.token}",
        "Origin": daemon.url,
        "Host": "evil.example",
    }
    for path, methods in get_operations(daemon).items():
        for method in [*(name for name in methods if "security" not in methods[name]), "options"]:
            reply = daemon.request(method.upper(), re.sub("{.*}", "1", path), headers=ambient_headers)
            assert reply.status == 401 or (method, reply.status) == ("options", 405), path
            assert not [name for name in reply.headers if re.match("access-control|set-cookie", name, re.I)]
    page = daemon.request("GET", "/", headers=ambient_headers)
    assert daemon.token not in page.text and "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]


def test_metrics_report_sessions_and_process(daemon, start_server):
    daemon.wait_for_state(
        daemon.start_session(**make_session_request(start_server(Graph(generate_communities(10, 20)))))
    )
    daemon.assert_rejected("GET", "sessions/9", status=404)
    metrics = get_metrics(daemon)
    for name, value in {"fetched_total": 30, "targets": 10, "requests_total": 30}.items():
        assert metrics[f"spoor_session_{name} 1"] == value
    assert (metrics["spoor_sessions finished"], metrics["spoor_sessions running"]) == (1, 0)
    assert metrics["spoor_api_replies_total 4xx"] == 1 and metrics["spoor_store_commits_total"] > 1
    assert metrics["process_resident_memory_bytes"] == pytest.approx(daemon.get_memory_mb("VmRSS") * 2**20, rel=0.2)


def test_backup_of_running_crawl_resumes(daemon, start_server, tmp_path):
    backed_up = threading.Event()
    graph = Graph(
        generate_communities(),
        fault=lambda node, count: len(graph.request_counts) > 150 and not backed_up.wait(TIMEOUT_SECONDS),
    )
    session = daemon.start_session(**make_session_request(start_server(graph)))
    before = wait_until(lambda: get_fetched_ids(daemon, session))
    daemon.post(f"{session}/labels", {"node": "t0", "label": "other"})
    copy = tmp_path / "restored/state/spoor.db"
    copy.parent.mkdir(parents=True)
    daemon.run_cli("backup", copy)
    backed_up.set()
    assert "exists already" in daemon.run_cli("backup", copy, check=False).stderr
    assert stat.S_IMODE(copy.stat().st_mode) == 0o600 and not list(daemon.state_directory.glob("backup*"))
    check_database(copy)
    with Daemon(tmp_path / "restored") as restored:
        status = restored.wait_for_state(session)
        assert (status["fetched"], status["targets"]) == (200, 59)
        assert get_fetched_ids(restored, session)[: len(before)] == before


def test_deletion_frees_disk_space_during_other_crawl(daemon, start_server):
    large_session = daemon.start_session(
        **make_session_request(
            start_server(Graph(generate_chain(80), texts={f"t{i}": "x" * 200000 for i in range(80)})), strategy="bfs"
        )
    )
    daemon.wait_for_state(large_session)
    assert get_metrics(daemon)["spoor_store_bytes"] > 15e6
    other = daemon.start_session(**make_session_request(start_server(Graph(generate_communities()))))
    daemon.request_json("DELETE", large_session)
    assert daemon.wait_for_state(other)["fetched"] == 200
    wait_until(lambda: sum(path.stat().st_size for path in daemon.state_directory.glob("spoor.db*")) < 1e6, "the space")


def start_nginx(daemon, directory, cleanup):
    """With the location block that the manual gives. Returns a function that connects."""
    location = re.search(r"```nginx\n(.*?)```", (SOURCE_DIRECTORY / "docs/daemon.md").read_text(), re.S)[1]
    run_command(
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "ec",
        "-pkeyopt",
        "ec_paramgen_curve:P-256",
        "-nodes",
        "-subj",
        "/CN=t",
        "-addext",
        "subjectAltName=IP:127.0.0.1",
        "-keyout",
        directory / "key",
        "-out",
        directory / "certificate",
        check=True,
    )
    paths = "".join(f"{kind}_temp_path {directory};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (directory / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {directory}/pid; events {{}} http {{ access_log off; {paths} server {{"
        f"listen unix:{directory}/s ssl; ssl_certificate certificate; ssl_certificate_key key;"
        f"{location.replace('7767', str(daemon.port))} }} }}"
    )
    nginx = subprocess.Popen(["/usr/sbin/nginx", "-e", directory / "errors", "-c", directory / "nginx.conf"])
    cleanup.callback(nginx.wait)
    cleanup.callback(nginx.kill)
    tls_context = ssl.create_default_context(cafile=directory / "certificate")
    wait_until(lambda: (directory / "pid").exists() or nginx.poll() is not None)

    def open_connection():
        connection, plain = http.client.HTTPConnection("127.0.0.1"), socket.socket(socket.AF_UNIX)
        plain.settimeout(TIMEOUT_SECONDS)
        plain.connect(str(directory / "s"))
        connection.sock = tls_context.wrap_socket(plain, server_hostname="127.0.0.1")
        return connection

    return open_connection


def test_daemon_works_behind_nginx_under_sub_path(daemon, start_server, tmp_path, cleanup):
    open_connection = start_nginx(daemon, tmp_path, cleanup)

    def send_request(method, path, body=None):
        connection = open_connection()
        connection.request(method, path, body, {"Authorization": "Bearer " + daemon.token})
        return connection.getresponse()

    assert send_request("GET", "/spoor").headers["Location"].endswith("/spoor/")
    files = re.findall(r'(?:src|href)="([^"]+)"', send_request("GET", "/spoor/").read().decode())
    assert files and all(send_request("GET", "/spoor/" + name).status == 200 for name in files)
    assert send_request("POST", "/spoor/api/v1/graphs", b"a,b\n" + b"\n" * 2_000_000).status == 201
    session = daemon.start_session(**make_session_request(start_server(Graph(generate_chain(3))), paused=True))
    events = send_request("GET", f"/spoor/api/v1/{session}/events")
    assert events.readline() == b"event: status\n"
    assert send_request("POST", f"/spoor/api/v1/{session}/resume").status == 200
    assert any(b'"state":"finished"' in line for line in events)


def test_log_reports_finished_failed_and_waiting_sessions(daemon, start_server):
    for response, state, line in [
        (None, "finished", "session 1 finished (exhausted): 3 nodes fetched, 3 targets"),
        ((401, ""), "failed", "session 2 failed: "),
        ((429, "", {"Retry-After": "3600"}), "waiting", "session 3 is waiting for quota until 20"),
    ]:
        server = start_server(Graph(generate_chain(3), fault=lambda node, count, response=response: response))
        daemon.wait_for_state(daemon.start_session(**make_session_request(server)), state)
        assert daemon.log.count(line) == 1

    session = daemon.start_session(**make_session_request(start_server(Graph(generate_chain(4))), judge="human"))
    for _ in range(3):
        (node,) = wait_until(lambda: daemon.get(f"{session}/review?limit=1")["nodes"])
        daemon.wait_for_state(session, "waiting")
        daemon.post(f"{session}/labels", {"node": node["id"], "label": "target"})
    assert daemon.log.count("session 4 is waiting for person") == 1


def test_repeated_query_parameter_is_rejected(daemon):
    assert '"graph" is given twice' in daemon.assert_rejected("GET", "analyses?graph=1&graph=2")


def test_literal_segment_has_precedence_over_parameter(daemon):
    response = daemon.request("DELETE", "analyses/methods")
    assert (response.status, response.headers["Allow"]) == (405, "GET")
