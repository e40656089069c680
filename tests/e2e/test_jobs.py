"""Analyses, comparisons and samplers in the daemon."""

import os
import signal
import statistics
import subprocess
import sys
from pathlib import Path

import networkx
import pytest
from pytest import approx

from analysis_support import (
    TOPICS,
    generate_irregular_graph,
    generate_topic_graph,
    parse_csv,
    run_json,
    wait_for_job,
    write_graph,
)
from harness import BUILD_DIRECTORY, SOURCE_DIRECTORY, run_cli, wait_until

ENDLESS_COMPARISON = {"class": "x", "strategies": ["restart-walk"] * 32, "runs": 100, "nodes": 3000}


@pytest.fixture
def topic_graph(daemon, tmp_path):
    return daemon.upload_graph(write_graph(tmp_path / "topics", generate_topic_graph(1)))


@pytest.fixture
def ring_graph(daemon, tmp_path):
    graph = networkx.cycle_graph(3000)
    networkx.set_node_attributes(graph, {0: "x", 1: "x"}, "class")
    return daemon.upload_graph(write_graph(tmp_path / "ring", graph))


def start_crawl(daemon, graph, nodes, strategy="bfs", seed="0", **overrides):
    return daemon.start_session(
        source={"type": "graph", "graph": graph},
        seeds=[seed],
        strategy=strategy,
        judge={"type": "field", "field": "class", "equals": "bees"},
        budget={"nodes": nodes},
        **overrides,
    )


def run_crawl(daemon, *arguments, **overrides):
    session = start_crawl(daemon, *arguments, **overrides)
    assert daemon.wait_for_state(session)["state"] == "finished"
    return session.split("/")[1]


def run_analysis(daemon, method, **request):
    path = "analyses/" + daemon.post("analyses", {"method": method, **request})["id"]
    job = wait_for_job(daemon, path)
    assert (job["state"], job["progress"]) == ("finished", 1), job
    return path, job["result"]


def test_session_graph_has_fetched_nodes(daemon, tmp_path):
    graph = generate_irregular_graph(1)
    graph.nodes[0]["class"] = "bees"
    session = run_crawl(daemon, daemon.upload_graph(write_graph(tmp_path / "graph", graph)), 60)
    fetched = {int(step["node"]) for step in daemon.get_steps(f"sessions/{session}")}
    seen = networkx.DiGraph(edge for edge in graph.edges if fetched & set(edge))
    for flags, expected_graph in ([], graph.subgraph(fetched)), (["--frontier"], seen):
        found = parse_csv(daemon.run_cli("analyze", "betweenness", "--session", session, "--directed", *flags).stdout)
        assert {int(row["id"]): float(row["score"]) for row in found} == approx(
            networkx.betweenness_centrality(expected_graph, normalized=False)
        )
    assert daemon.get("analyses") == {"analyses": []}


@pytest.mark.slow
def test_every_method_runs_on_a_session_and_on_a_graph(daemon, topic_graph):
    session = run_crawl(daemon, topic_graph, 90)
    methods = daemon.get("analyses/methods")["methods"]
    assert len(methods) == 35
    for method in (method for method in methods if method["name"] != "model"):  # it needs a session's probabilities
        names = {option["name"] for option in method["options"]}
        options = {"nodes": 20} if "nodes" in names else {"node": "0"} if method["kind"] == "relate" else {}
        for source in {"session": session}, {"graph": topic_graph}:
            if method["kind"] == "suggest" and "graph" in source:
                options = {"terms": "honey"}
            path, result = run_analysis(daemon, method["name"], options=options, **source)
            csv_rows = parse_csv(daemon.request("GET", path + "/csv").text)
            assert len(csv_rows) == result["rows"] > 0 and list(csv_rows[0]) == result["columns"]
            assert daemon.get(path + "/rows?limit=1")["rows"][0]["id"] == csv_rows[0]["id"]


def test_rows_are_filtered_paged_and_looked_up(daemon, topic_graph):
    session = run_crawl(daemon, topic_graph, 160)
    path, result = run_analysis(daemon, "commute-kmeans", session=session, options={"clusters": 4})
    bees = max(result["groups"], key=lambda group: group["targets"])
    assert (bees["size"], bees["targets"], result["figures"]["nmi"]) == (40, 40, 1)
    assert set(bees["name"].split(", ")) < set(TOPICS["bees"])
    assert daemon.post(path + "/lookup", {"ids": ["3", "nobody"]}) == {
        "groups": [bees["group"], None],
        "scores": [None, None],
    }
    members = daemon.get(f"{path}/rows?group={bees['group']}")["rows"]
    assert sorted(int(row["id"]) for row in members) == list(range(40))
    assert (members[0]["title"], members[0]["label"]) == (generate_topic_graph(1).nodes[0]["text"], "target")

    path, _ = run_analysis(daemon, "pagerank", session=session)
    found, after = [], 0
    while after is not None:
        page = daemon.get(f"{path}/rows?label=target&limit=15&after={after}")
        found, after = found + page["rows"], page["next"]
    assert page["total"] == len({row["id"] for row in found if int(row["id"]) < 40}) == len(found) == 40
    assert daemon.post(path + "/lookup", {"ids": [found[7]["id"]]})["scores"] == [found[7]["score"]]

    path, _ = run_analysis(daemon, "suggest", session=session)
    assert {row["id"] for row in daemon.get(path + "/rows?limit=8")["rows"]} == set(TOPICS["bees"])
    assert [job["request"]["method"] for job in daemon.get(f"analyses?session={session}")["analyses"]] == [
        "suggest",
        "pagerank",
        "commute-kmeans",
    ]
    assert daemon.get(f"analyses?graph={topic_graph}")["analyses"] == daemon.get("comparisons")["comparisons"] == []
    daemon.request_json("DELETE", f"sessions/{session}")
    assert "no analysis" in daemon.assert_rejected("GET", path, status=404)


def test_frontier_is_classified_with_reviewer_labels(daemon, topic_graph):
    session = run_crawl(daemon, topic_graph, 12)
    daemon.post(f"sessions/{session}/labels", {"node": "0", "label": "other"})
    path, result = run_analysis(daemon, "harmonic", session=session)
    predictions = daemon.get(path + "/rows?label=none")["rows"]
    assert len(predictions) == daemon.get(f"sessions/{session}")["frontier"] == result["nodes"] - 12
    assert predictions[0]["class"] == "target" and not any(row["given"] for row in predictions)
    assert "0" in [row["id"] for row in daemon.get(path + "/rows?label=other")["rows"] if row["class"] == "other"]


def test_the_daemon_and_the_command_line_agree(daemon, topic_graph, tmp_path):
    for arguments in (
        ["compare", "--class=bees", "--strategies=mod,snowball:neighbors=2", "--table=steps"],
        ["compare", "--class=bees", "--strategies=mod", "--table=samples"],
        ["sample", "metropolis-hastings", "--nodes=70"],
        ["analyze", "mcl"],
    ):
        local, remote = run_cli(*arguments, tmp_path / "topics"), daemon.run_cli(*arguments, "--graph", topic_graph)
        assert (local.stdout, local.stderr) == (remote.stdout, remote.stderr)
    job = daemon.post("comparisons", {"session": run_crawl(daemon, topic_graph, 100), "runs": 2})
    result = wait_for_job(daemon, "comparisons/" + job["id"])["result"]
    assert (result["nodes"], result["targets"], len(result["strategies"])) == (100, 40, 5)
    failed = daemon.run_cli("analyze", "hitting-time", "--graph", topic_graph, "--node", "nobody", check=False)
    assert failed.returncode == 1 and 'no node "nobody"' in failed.stderr


def test_invalid_requests_are_rejected(daemon, topic_graph):
    def get_error(status=400, **request):
        return daemon.assert_rejected("POST", "analyses", {"method": "pagerank", **request}, status)

    assert "either" in get_error() and "either" in get_error(graph=topic_graph, session="1")
    assert "no graph" in get_error(404, graph="77") and "77" in get_error(404, session="77")
    assert 'did you mean "damping"' in get_error(graph=topic_graph, options={"dumping": 1})
    assert "must be a JSON object" in get_error(graph=topic_graph, options=[]) + daemon.assert_rejected(
        "POST", "comparisons", []
    )
    assert "at most 10000" in get_error(graph=topic_graph, options={"node": ["0"] * 10001})
    path, _ = run_analysis(daemon, "pagerank", graph=topic_graph, options={"node": ["0"] * 10000, "class": None})
    assert len(daemon.post(path + "/lookup", {"ids": ["0"] * 10000})["scores"]) == 10000
    assert "at most 10000" in daemon.assert_rejected("POST", path + "/lookup", {"ids": ["0"] * 10001})
    assert "from 1 to 1000" in daemon.assert_rejected("GET", path + "/rows?limit=1001")
    daemon.assert_rejected("GET", path.replace("analyses", "comparisons"), status=404)
    empty = start_crawl(daemon, topic_graph, 5, paused=True).split("/")[1]
    job = daemon.post("analyses", {"method": "mcl", "session": empty})
    assert "no nodes yet" in wait_for_job(daemon, "analyses/" + job["id"])["error"]
    for method in daemon.get("analyses/methods")["methods"][-8:]:
        assert "needs the whole graph" in daemon.assert_rejected(
            "POST",
            "sessions",
            {
                "source": {"type": "graph", "graph": topic_graph},
                "seeds": ["0"],
                "judge": {"type": "human"},
                "strategy": method["name"],
            },
        )


def test_jobs_queue_at_low_priority_and_can_be_cancelled(daemon, ring_graph):
    paths = [
        "comparisons/" + daemon.post("comparisons", {"graph": ring_graph, **ENDLESS_COMPARISON})["id"]
        for _ in range(32)
    ]
    assert "limit" in daemon.assert_rejected("POST", "comparisons", {"graph": ring_graph, **ENDLESS_COMPARISON}, 503)
    wait_until(lambda: all(daemon.get(path)["progress"] > 0 for path in paths[:2]))
    assert [daemon.get(path)["state"] for path in paths[:3]] == ["running", "running", "queued"]
    assert "running" in daemon.assert_rejected("GET", paths[0] + "/csv", status=409)
    threads = [
        task for task in Path(f"/proc/{daemon.process.pid}/task").iterdir() if (task / "comm").read_text() == "jobs\n"
    ]
    assert [os.getpriority(os.PRIO_PROCESS, int(task.name)) for task in threads] == [19, 19]
    assert daemon.get("sessions/" + run_crawl(daemon, ring_graph, 200))["fetched"] == 200

    assert daemon.post(paths[2] + "/cancel")["state"] == "cancelled"
    daemon.post(paths[0] + "/cancel")
    job = wait_for_job(daemon, paths[0])
    assert (job["state"], job["result"], job["error"]) == ("cancelled", None, None)
    daemon.request_json("DELETE", paths[1])
    wait_until(lambda: [daemon.get(path)["state"] for path in paths[3:6]] == ["running", "running", "queued"])
    daemon.stop()


def read_outputs(daemon, path):
    """Returns everything that the API serves about a finished job."""
    if path.startswith("comparisons"):
        routes = ["", "/csv", "/csv?table=samples", "/csv?table=steps"]
    else:
        routes = ["", "/csv", "/rows", "/rows?label=target&after=3", "/rows?group=1"]
    responses = [daemon.request("GET", path + route) for route in routes]
    assert {response.status for response in responses} == {200}
    outputs = [(response.text, response.headers["Content-Disposition"]) for response in responses]
    return outputs if len(routes) == 4 else [*outputs, daemon.post(path + "/lookup", {"ids": ["0", "50", "x"]})]


def test_finished_jobs_survive_a_kill(daemon, topic_graph):
    session = run_crawl(daemon, topic_graph, 90, "guided")
    methods = {method["kind"]: method for method in reversed(daemon.get("analyses/methods")["methods"])}
    outputs = {}
    for kind, method in methods.items():
        options = {"sample": {"nodes": 20}, "relate": {"node": "0"}}.get(kind, {})
        path, _ = run_analysis(daemon, method["name"], session=session, options=options)
        outputs[path] = read_outputs(daemon, path)
    request = {"graph": topic_graph, "class": "bees", "strategies": ["bfs", "snowball"], "runs": 2}
    path = "comparisons/" + daemon.post("comparisons", request)["id"]
    assert wait_for_job(daemon, path)["request"] == request
    outputs[path] = read_outputs(daemon, path)
    file_names = [output[1] for job_outputs in outputs.values() for output in job_outputs[:4] if output[1]]
    assert len(set(file_names)) == len(methods) + 3
    lists = daemon.get("analyses"), daemon.get("comparisons")

    daemon.kill()
    daemon.restart()
    assert (daemon.get("analyses"), daemon.get("comparisons")) == lists
    assert {path: read_outputs(daemon, path) for path in outputs} == outputs


def test_unfinished_jobs_run_again_and_ids_are_not_reused(daemon, ring_graph):
    def submit_job(kind, **request):
        return f"{kind}/" + daemon.post(kind, {"graph": ring_graph, **request})["id"]

    running = [submit_job("comparisons", **ENDLESS_COMPARISON) for _ in range(2)]
    cancelled, queued, deleted = (submit_job("analyses", method="pagerank") for _ in range(3))
    daemon.post(cancelled + "/cancel")
    daemon.request_json("DELETE", deleted)
    for stop_daemon in [daemon.stop] * 3 + [daemon.kill] * 3:  # only the kills count against a job
        wait_until(lambda: all(daemon.get(path)["progress"] > 0 for path in running))
        assert daemon.get(queued)["state"] == "queued"
        stop_daemon()
        daemon.restart()
    assert all("killed 3 times" in wait_for_job(daemon, path)["error"] for path in running)
    assert wait_for_job(daemon, queued)["result"]["rows"] == 3000
    assert daemon.get(cancelled)["state"] == "cancelled"
    assert submit_job("analyses", method="pagerank") == "analyses/6"
    daemon.assert_rejected("GET", deleted, status=404)


def test_an_interrupt_removes_the_job(daemon, ring_graph):
    command = [
        BUILD_DIRECTORY / "spoor",
        "compare",
        "--state",
        daemon.state_directory,
        "--graph",
        ring_graph,
        "--class=x",
        "--runs=100",
        "--strategies",
        ",".join(ENDLESS_COMPARISON["strategies"]),
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as client:
        try:
            wait_until(lambda: any(job["progress"] for job in daemon.get("comparisons")["comparisons"]))
        finally:
            client.send_signal(signal.SIGINT)
        assert "interrupted" in client.stderr.read()
    assert daemon.get("comparisons")["comparisons"] == []


@pytest.mark.slow
def test_oldest_jobs_are_evicted(daemon, topic_graph):
    paths = [run_analysis(daemon, "uniform-node", graph=topic_graph, options={"nodes": 1})[0] for _ in range(101)]
    wait_until(lambda: len(daemon.get("analyses")["analyses"]) == 100)
    assert [daemon.request("GET", path).status for path in paths[:2]] == [404, 200]


@pytest.mark.parametrize("method", ["metropolis-hastings", "restart-walk", "forest-fire", "dfs"])
def test_sampler_matches_offline_run_across_restart(daemon, topic_graph, tmp_path, method):
    offline = parse_csv(run_cli("sample", method, tmp_path / "topics", "--nodes", 90, "--node", 0).stdout)
    session = start_crawl(daemon, topic_graph, 40, method)
    daemon.wait_for_state(session)
    daemon.stop()
    daemon.restart()
    daemon.request_json("PATCH", session, {"budget": {"nodes": 90}})
    assert (
        wait_until(lambda: (status := daemon.wait_for_state(session))["fetched"] == 90 and status)["spent"]["requests"]
        <= 90
    )
    assert [step["node"] for step in daemon.get_steps(session)] == [row["id"] for row in offline]
    if "visits" in offline[0]:
        walk, visits = daemon.get(session + "/model")["walk"], [int(row["visits"]) for row in offline]
        assert walk["visits"] == visits and walk["moves"] == sum(visits) > 90
        assert walk["target_share"] == approx(statistics.fmean([int(row["id"]) < 40 for row in offline], visits), 1e-5)


@pytest.mark.parametrize("strategy", ["random-walk", "metropolis-hastings", "restart-walk", "snowball", "expansion"])
def test_sampler_skips_missing_nodes_and_exhausts_frontier(daemon, start_server, strategy):
    graph = networkx.lollipop_graph(8, 6)
    graph.add_edges_from([(3, 100), (5, 101), (1, 50), (50, 51)])

    def respond(request):
        node = int(request.path.rsplit("/", 1)[1])
        return (
            (404, {})
            if node >= 100
            else (
                200,
                {
                    "id": str(node),
                    "text": "no" if node == 50 else "yes",
                    "neighbors": [{"id": str(n)} for n in graph[node]],
                },
            )
        )

    server = start_server(respond)
    session = daemon.start_session(
        source={"type": "node-api", "url": server.url},
        seeds=["102", "0"],
        strategy=strategy,
        judge={"type": "regex", "pattern": "yes"},
        expand="targets",
        concurrency=4,
    )
    status = daemon.wait_for_state(session)
    assert (status["stop_reason"], status["fetched"], status["failed"]) == ("exhausted", 15, 3)
    assert len(server.requests) == 18


def test_example_compares_custom_strategy(daemon, topic_graph, tmp_path):
    result = subprocess.run(
        [sys.executable, SOURCE_DIRECTORY / "docs/examples/own_strategy.py", daemon.url, topic_graph, "bees"],
        input=daemon.token,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    recalls = {name: float(recall) for name, recall in map(str.split, result.stdout.splitlines())}
    bfs = run_json("compare", tmp_path / "topics", "--class=bees", "--strategies=bfs", "--runs=3", "--nodes=50")
    assert list(recalls) == ["guided", "bfs", "mine"] and recalls["mine"] > max(recalls["bfs"], 0.9)
    assert recalls["bfs"] == approx(bfs["strategies"][0]["recall"]["mean"][-1], abs=1e-3)
