"""The client commands, and the demo."""

import json
import os
import pty
import signal
import subprocess

from graphs import Graph, generate_communities, generate_star, make_session_request
from harness import BUILD_DIRECTORY, Daemon, run_cli, wait_until


def test_commands_control_session_from_start_to_delete(daemon, start_server, tmp_path):
    server = start_server(Graph(generate_communities()))
    (tmp_path / "known.txt").write_text("t3\nt4\n")
    options = f"--source-url {server.url} --seed t0 --seed nobody --field class=in --nodes 20 --name islets"
    session = daemon.run_cli("start", *options.split(), "--known-targets", tmp_path / "known.txt").stdout.strip()
    watched = daemon.run_cli("watch", session)
    assert "20/20 fetched" in watched.stdout and "recall" in watched.stdout and "nobody" in watched.stderr
    assert "islets: 20/20 fetched" in daemon.run_cli("list").stdout
    assert "finished (budget)" in daemon.run_cli("show", session).stdout
    assert "nobody: it does not exist" in daemon.run_cli("show", session, "--failures").stdout
    assert "insulin" in daemon.run_cli("show", session, "--model").stdout

    assert "paused" in daemon.run_cli("pause", session).stdout
    daemon.run_cli("change", session, "--nodes", "none", "--stop-targets", 50)
    best = json.loads(daemon.run_cli("next", session, "--json").stdout)["nodes"][0]["id"]
    assert best in daemon.run_cli("next", session, "--limit", 1).stdout
    assert f"step 21: {best}" in daemon.run_cli("step", session).stdout
    daemon.run_cli("label", session, best, "other", "--note", "no")
    assert daemon.get(f"sessions/{session}/labels")["labels"][0]["note"] == "no"
    daemon.run_cli("seeds", session, "o100")
    daemon.run_cli("resume", session)
    assert json.loads(daemon.run_cli("watch", session, "--json").stdout.splitlines()[-1])["targets"] == 50
    daemon.run_cli("refresh", session)
    daemon.run_cli("watch", session)
    assert [line.split()[:2] for line in daemon.run_cli("runs", session).stdout.splitlines()] == [
        ["run", "1"],
        ["run", "2"],
    ]
    assert "next run" in daemon.run_cli("change", session, "--every-hours", 24).stdout
    assert "next run" not in daemon.run_cli("change", session, "--every-hours", "none").stdout
    assert (
        0
        < len(daemon.run_cli("export", session, "--since-run", 2, "--json").stdout.splitlines())
        < daemon.get(f"sessions/{session}")["fetched"]
    )
    daemon.run_cli("delete", session)
    assert "no session" in daemon.run_cli("show", session, check=False).stderr


def test_start_reads_request_file_and_reports_failure(daemon, start_server):
    request = json.dumps(make_session_request(start_server(Graph(generate_star(2))), seeds=["nobody"]))
    result = daemon.run_cli("start", "-", "--watch", input=request, check=False)
    assert result.returncode == 1 and 'no seed could be fetched; "nobody"' in result.stderr


def test_terminal_gets_progress_bar_without_crawled_escapes(daemon, start_server):
    server = start_server(Graph(generate_star(3), texts={"t1": "\x1b]0;title\x07", "t2": "\x1b[2J", "t3": "\x9b2J"}))
    session = daemon.start_session(**make_session_request(server, budget={"nodes": 1}, name="\x1b[2J")).split("/")[1]
    leader, follower = pty.openpty()
    subprocess.run(
        [BUILD_DIRECTORY / "spoor", "watch", session, "--state", daemon.state_directory],
        stdout=follower,
        check=True,
        timeout=60,
    )
    assert "█" * 20 + " 1/1 fetched" in os.read(leader, 65536).decode()
    assert not set("\x1b\x07\x9b") & set(daemon.run_cli("next", session).stdout + daemon.run_cli("list").stdout)


def build_request(daemon, options, *more_options):
    return json.loads(daemon.run_cli("start", "--dry-run", "--json", *options.split(), *more_options).stdout)


def test_source_options_are_flags(daemon, start_server):
    server = start_server(lambda request: (404, ""))
    options = "--source website --scope domain --no-sitemaps --max-pages-per-host 5 --per-host-delay-ms 0 --exclude 404"
    session = daemon.run_cli("start", *options.split(), "--seed", server.url, "--keywords", "a", "--paused").stdout
    assert daemon.get(f"sessions/{session.strip()}/spec")["source"] == {
        "type": "website",
        "scope": "domain",
        "sitemaps": False,
        "max_pages_per_host": 5,
        "per_host": {"delay_ms": 0},
        "exclude": "404",
    }
    assert "--scope=host|domain|any" in daemon.run_cli("start", "--source", "website", "--help").stdout


def test_options_and_queries_apply_to_preceding_sources(daemon):
    options = "--source openalex --source europe-pmc --query a --prepaid --source crossref --direction out --query b"
    request = build_request(daemon, options, "--max-results", 50, "--published-from", 2015, "--published-to", 2020)
    assert request == {
        "sources": [
            {"type": "openalex", "prepaid": True},
            {"type": "europe-pmc"},
            {"type": "crossref", "direction": "out"},
        ],
        "queries": [
            {"source": source, "query": query, "max_results": 50}
            for source, query in [("openalex", "a"), ("europe-pmc", "a"), ("crossref", "b")]
        ],
        "published": {"from": "2015-01-01", "to": "2020-12-31"},
        "judge": {"type": "human"},
    }
    assert daemon.get("sessions") == {"sessions": []}


def test_repeated_file_options_add_their_records(daemon, tmp_path):
    paths = [tmp_path / "a.txt", tmp_path / "b.txt"]
    for path in paths:
        path.write_text(f"10.1000/{path.stem}\n")
    flags = ["--seeds-file", "--prior-labels", "--known-targets", "--import"]
    request = build_request(daemon, "--source crossref", *(f"{flag}={path}" for flag in flags for path in paths))
    for key in ("seeds", "prior_labels", "known_targets"):
        assert [record["id"] for record in request[key]] == ["10.1000/a", "10.1000/b"]
    assert [record["label"] for record in request["prior_labels"]] == ["other", "other"]
    assert [(item["name"], len(item["records"])) for item in request["imports"]] == [("a.txt", 1), ("b.txt", 1)]


def test_closed_pipe_ends_output_without_message(daemon, start_server):
    session = daemon.start_session(**make_session_request(start_server(Graph(generate_communities()))))
    daemon.wait_for_state(session)
    session_id = session.split("/")[1]
    for command in (f"export {session_id}", "backup -", "list", f"analyze pagerank --session {session_id}"):
        read_end, write_end = os.pipe()
        os.close(read_end)
        # Python ignores SIGPIPE, and restore_signals=False passes that on.
        arguments = [BUILD_DIRECTORY / "spoor", *command.split(), "--state", daemon.state_directory]
        result = subprocess.run(
            arguments, stdout=write_end, stderr=subprocess.PIPE, restore_signals=False, timeout=60, check=False
        )
        os.close(write_end)
        assert result.returncode == -signal.SIGPIPE and b"spoor:" not in result.stderr, command
    assert daemon.get("analyses") == {"analyses": []}


def test_usage_errors_name_their_cause(daemon):
    assert 'did you mean "watch"' in run_cli("wacth", check=False).stderr
    for command, expected in [
        ("start --source website", "needs a judge"),
        ("start --judge human", "needs a source"),
        ("start --nodes many", '--nodes takes an integer, not "many"'),
        ("start --source openalx", 'did you mean "openalex"'),
        ("start --source website --scpoe any", "did you mean --scope?"),
        ("start --source website --query a", "--query needs a source of the session that can search"),
        ("start --source website --source crossref --direction in --source github --scope any", "--scope needs a"),
        ("start --source website --scope world --judge human --dry-run", "source.scope must be one of host, domain"),
        ("label 1 a tagret", 'did you mean "target"'),
        ("label 1 -- -5 target", "no session"),
    ]:
        name, *arguments = command.split()
        assert expected in daemon.run_cli(name, *arguments, check=False).stderr, command
    daemon.stop()
    assert "cannot reach spoord" in daemon.run_cli("list", check=False).stderr


def test_demo_runs_without_flags_and_continues_after_restart(tmp_path):
    with Daemon(tmp_path, "--demo", allow=None) as daemon:
        assert f"/#token={daemon.token}" in daemon.log
        wait_until(lambda: daemon.get("sessions/1")["targets"] >= 5)
        daemon.stop()
        daemon.restart()
        wait_until(lambda: daemon.get("sessions")["sessions"][0]["targets"] >= 20)
        assert daemon.get("sessions")["sessions"][0]["recall"] > 0
