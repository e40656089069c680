"""Sessions through the API: budgets, stop rules, control, recall, events."""

import http.client
import itertools
import json
import random
import threading
import time

import networkx
import pytest

from graphs import (
    JUDGE,
    Graph,
    generate_chain,
    generate_communities,
    generate_star,
    get_fetched_ids,
    make_session_request,
)
from harness import GraphServer, run_cli, wait_until


@pytest.mark.parametrize("concurrency", [1, 64])
def test_a_whole_graph_is_fetched_once(daemon, start_server, concurrency):
    graph = Graph(generate_communities())
    session = daemon.start_session(
        **make_session_request(start_server(graph), concurrency=concurrency, total_targets=60)
    )
    status = daemon.wait_for_state(session)
    assert (status["stop_reason"], status["fetched"], status["targets"], status["recall"]) == ("exhausted", 200, 60, 1)
    assert status["spent"] == {"requests": 200, "credits": 0} and set(graph.request_counts.values()) == {1}
    steps = daemon.get_steps(session)
    assert [step["step"] for step in steps] == list(range(1, 201))
    assert all((step["label"] == "target") == step["node"].startswith("t") for step in steps)
    assert status["forecast"] == {"next_100": 0, "interval": [0, 0], "on_frontier": 0}
    assert daemon.get(session + "/recall")["points"][-1] == {"fetched": 200, "targets": 60, "recall": 1}


def test_concurrency_is_reached_and_never_passed(daemon, start_server):
    barrier, lock, in_flight, in_flight_counts = threading.Barrier(64), threading.Lock(), set(), []

    def wait_for_all(node, count):
        with lock:
            in_flight.add(node)
            in_flight_counts.append(len(in_flight))
        if node != "t0":
            barrier.wait(60)
        with lock:
            in_flight.remove(node)

    status = daemon.wait_for_state(
        daemon.start_session(
            **make_session_request(start_server(Graph(generate_star(128), wait_for_all)), concurrency=64)
        )
    )
    assert (status["fetched"], status["failed"], max(in_flight_counts)) == (129, 0, 64)


@pytest.mark.parametrize("budget", [{"nodes": 37}, {"requests": 37}])
def test_a_budget_holds_with_fetches_in_flight_and_can_be_raised(daemon, start_server, budget):
    server = start_server(Graph(generate_communities()))
    session = daemon.start_session(**make_session_request(server, concurrency=16, budget=budget))
    status = daemon.wait_for_state(session)
    assert (status["stop_reason"], status["fetched"], len(server.requests)) == ("budget", 37, 37)
    assert daemon.request_json("PATCH", session, {"budget": dict.fromkeys(budget, 50)})["state"] == "running"
    assert (daemon.wait_for_state(session)["fetched"], len(server.requests)) == (50, 50)
    daemon.request_json("PATCH", session, {"budget": dict.fromkeys(budget)})
    assert daemon.wait_for_state(session)["stop_reason"] == "exhausted"


def test_stop_rules(daemon, start_server):
    server = start_server(Graph(generate_communities()))
    status = daemon.wait_for_state(daemon.start_session(**make_session_request(server, stop={"targets": 25})))
    assert (status["stop_reason"], status["targets"]) == ("targets", 25)
    session = daemon.start_session(**make_session_request(server, stop={"misses_in_a_row": 12}))
    assert daemon.wait_for_state(session)["stop_reason"] == "misses_in_a_row"
    assert [step["label"] for step in daemon.get_steps(session)[-13:]] == ["target"] + ["other"] * 12


@pytest.mark.parametrize("strategy", ["dfs", "random"])
def test_the_depth_limit_counts_shortest_paths(daemon, start_server, strategy):
    edges = generate_communities(seed=3)
    session = daemon.start_session(**make_session_request(start_server(Graph(edges)), max_depth=3, strategy=strategy))
    daemon.wait_for_state(session)
    nodes_within_depth = networkx.single_source_shortest_path_length(networkx.Graph(edges), "t0", 3)
    assert set(get_fetched_ids(daemon, session)) == set(nodes_within_depth)
    last_id = get_fetched_ids(daemon, session)[-1]
    path = [node["id"] for node in daemon.get(f"{session}/node?id={last_id}")["path"]]
    assert networkx.is_path(networkx.Graph(edges), path) and (path[0], path[-1]) == ("t0", last_id) and len(path) <= 4


def test_only_targets_are_expanded_on_request(daemon, start_server):
    edges = [("t0", "o1"), ("o1", "t2"), ("t0", "t3"), ("t3", "o4")]
    session = daemon.start_session(**make_session_request(start_server(Graph(edges)), expand="targets"))
    daemon.wait_for_state(session)
    assert set(get_fetched_ids(daemon, session)) == {"t0", "o1", "t3", "o4"}
    daemon.post(session + "/labels", {"node": "o1", "label": "target"})
    assert daemon.wait_for_state(session)["fetched"] == 5


def test_pause_step_and_resume(daemon, start_server):
    server = start_server(Graph(generate_communities(), lambda node, count: time.sleep(0.01)))
    session = daemon.start_session(
        **make_session_request(
            server, concurrency=4, source={"type": "node-api", "url": server.url, "per_host": {"delay_ms": 20}}
        )
    )
    assert "only a paused" in daemon.assert_rejected("POST", session + "/step", status=409)
    wait_until(lambda: daemon.get(session)["fetched"] > 3)
    paused = daemon.post(session + "/pause")
    time.sleep(0.2)
    assert paused["state"] == "paused" and paused["fetched"] == len(server.requests) == paused["spent"]["requests"]
    ranked = daemon.get(session + "/next?limit=1000")["nodes"]
    assert [node["score"] for node in ranked] == sorted((node["score"] for node in ranked), reverse=True)
    step = daemon.post(session + "/step")
    assert (step["node"], step["step"]) == (ranked[0]["id"], paused["fetched"] + 1) and step["neighbors"]
    assert daemon.post(session + "/resume")["state"] == "running"
    wait_until(lambda: daemon.get(session)["fetched"] > step["step"])


def test_a_script_can_choose_the_nodes(daemon, start_server):
    session = daemon.start_session(
        **make_session_request(
            start_server(Graph([*generate_chain(4), ("t0", "o9")])), strategy="external", budget={"nodes": 3}
        )
    )
    step = daemon.post(session + "/step", {"node": "t1"})
    assert (step["step"], step["label"], {neighbor["id"] for neighbor in step["neighbors"]}) == (
        2,
        "target",
        {"t0", "t2"},
    )
    assert daemon.get(session)["waiting"]["for"] == "step"
    assert "has been fetched" in daemon.assert_rejected("POST", session + "/step", {"node": "t1"}, 409)
    assert '"t3"' in daemon.assert_rejected("POST", session + "/step", {"node": "t3"}, 404)
    assert daemon.post(session + "/step", {"node": "o9"})["label"] == "other"
    assert "budget" in daemon.assert_rejected("POST", session + "/step", {"node": "t2"}, 409)


def test_added_seeds_revive_a_finished_session(daemon, start_server):
    session = daemon.start_session(**make_session_request(start_server(Graph([("t0", "t1"), ("o0", "o1")]))))
    assert daemon.wait_for_state(session)["fetched"] == 2
    daemon.post(session + "/seeds", {"seeds": [{"id": "o0", "label": "target"}, "t1"]})
    assert (daemon.wait_for_state(session)["fetched"], daemon.get(session)["targets"]) == (4, 3)


def test_prior_labels_are_never_fetched_or_counted(daemon, start_server):
    graph = Graph(
        generate_star(6),
        attrs={
            "t3": {"doi": "https://doi.org/10.1/ABC"},
            "t4": {"pmid": 77},
            "t5": {"title": "Islets: a Review, Revisited", "year": 2001},
        },
    )
    priors = [
        {"id": "t1", "label": "target"},
        {"id": "t2", "text": "x", "label": "other"},
        {"doi": "10.1/abc", "label": "other"},
        {"pmid": "77", "label": "other"},
        {"title": "islets a review revisited", "year": 2000, "label": "other"},
    ]
    session = daemon.start_session(**make_session_request(start_server(graph), prior_labels=priors))
    assert (daemon.wait_for_state(session)["targets"], set(graph.request_counts)) == (2, {"t0", "t6"})
    assert daemon.get(session + "/node?id=t5")["state"] == "prior"


def test_prior_labels_steer_the_first_selections(daemon, start_server):
    texts = {f"t{i}": "zebra stripes" if i == 7 else f"horse mane {i}" for i in range(1, 30)} | {"t0": "animals"}
    priors = [
        {"id": f"p{i}", "text": "zebra stripes" if i % 2 else "horse mane", "label": ["other", "target"][i % 2]}
        for i in range(20)
    ]
    session = daemon.start_session(
        **make_session_request(
            start_server(Graph(generate_star(29), texts=texts)), prior_labels=priors, budget={"nodes": 2}
        )
    )
    daemon.wait_for_state(session)
    assert get_fetched_ids(daemon, session) == ["t0", "t7"]


def test_recall_from_known_targets_leaves_out_seeds_and_priors(daemon, start_server):
    session = daemon.start_session(
        **make_session_request(
            start_server(Graph([*generate_chain(9), ("t0", "t20")])),
            budget={"nodes": 4},
            known_targets=["t0", "t20", "t1", "t1", "t3", "t7", "t8"],
            prior_labels=[{"id": "t20", "label": "target"}],
        )
    )
    status = daemon.wait_for_state(session)
    assert (status["recall"], status["recall_basis"]) == (0.5, "known_targets")
    assert status["recall_counts"] == {"found": 2, "of": 4, "interval": pytest.approx([0.15, 0.85], abs=0.001)}
    assert [point["recall"] for point in daemon.get(session + "/recall")["points"]] == [0, 0.25, 0.25, 0.5]


def test_copies_and_aliases_count_once(daemon, start_server):
    paper = {"title": "One paper listed twice", "year": 2020}
    graph = Graph(
        generate_star(6),
        attrs={"t1": {"doi": "10.1/x"}, "t2": {"doi": "10.1/X"}, "t3": paper, "t4": paper},
        fault=lambda node, count: node == "t5" and (301, "", {"Location": "t6"}),
    )
    session = daemon.start_session(**make_session_request(start_server(graph), strategy="bfs"))
    status = daemon.wait_for_state(session)
    assert (sorted(get_fetched_ids(daemon, session)), status["duplicates"]) == (["t0", "t1", "t3", "t6"], 3)
    daemon.stop()
    daemon.restart()
    assert [daemon.get(f"{session}/node?id={alias}")["id"] for alias in ("t2", "t4", "t5")] == ["t1", "t3", "t6"]


def test_ids_of_any_shape_survive(daemon, start_server):
    ids = ["a/b?c#d", "..", "50% é 字", "'; DROP TABLE nodes;--", "<b>\x1b[31m", "x" * 4096]
    session = daemon.start_session(
        **make_session_request(start_server(Graph([("t0", name) for name in [*ids, "y" * 4097]])))
    )
    assert (daemon.wait_for_state(session)["skipped"], set(get_fetched_ids(daemon, session))) == (1, {"t0", *ids})


def test_the_regex_judge(daemon, start_server):
    texts = {"t0": "INSULIN and Insulin", "t1": "insulin", "t2": "", "t3": "ÉTÉ\0été"}
    server = start_server(Graph(generate_star(3), texts=texts))
    judge = {"type": "regex", "pattern": r"insulin|\bété\b", "min_matches": 2}
    session = daemon.start_session(**make_session_request(server, judge=judge))
    daemon.wait_for_state(session)
    labels = {step["node"]: step["label"] for step in daemon.get_steps(session)}
    assert labels == {"t0": "target", "t1": "other", "t2": None, "t3": "target"}
    assert [node["id"] for node in daemon.get(session + "/nodes?q=%C3%89t%C3%A9&label=target")["nodes"]] == ["t3"]


def test_the_same_seed_gives_the_same_order_everywhere(daemon, tmp_path, cleanup):
    run_cli("generate", "scale-free", tmp_path / "graph", "--nodes", 1500)
    server = cleanup.enter_context(GraphServer(tmp_path / "graph", tmp_path / "serve.log"))
    spec = {"seeds": ["n5"], "judge": {**JUDGE, "equals": "astronomy"}, "stop": {"targets": 60}, "random_seed": 0}
    local = daemon.start_session(source={"type": "graph", "graph": daemon.upload_graph(tmp_path / "graph")}, **spec)
    remote = daemon.start_session(source={"type": "node-api", "url": server.url}, **spec)
    while daemon.get(remote)["state"] == "running":  # reading must not change the order
        daemon.get(remote + random.choice(["/next", "/model", "/network"]))
    status = daemon.wait_for_state(local)
    assert get_fetched_ids(daemon, local) == get_fetched_ids(daemon, remote) and status["recall_basis"] == "graph"

    task = {"name": "t", "graph": "graph", "class": "astronomy", "targets": 60, "stop_at": 60, "seeds": [["n5"]]}
    (tmp_path / "tasks.json").write_text(json.dumps([task]))
    row = run_cli("bench", tmp_path / "tasks.json", tmp_path, "--strategies", "guided", "--modes", "preview").stdout
    assert int(row.splitlines()[1].split("\t")[4]) == status["fetched"] - 60


def test_a_graph_cannot_be_deleted_under_a_session(daemon):
    graph = daemon.post("graphs", {"nodes": "id,class\na,x\nb,y\n", "edges": "source,target\na,b\n"})
    source = {"type": "graph", "graph": graph["id"], "latency_ms": 150}
    assert 'did you mean "class"' in daemon.assert_rejected(
        "POST", "sessions", {"source": source, "seeds": ["a"], "judge": {**JUDGE, "field": "clas"}}
    )
    started = time.monotonic()
    session = daemon.start_session(source=source, seeds=["a"], judge={**JUDGE, "equals": "x"})
    assert daemon.wait_for_state(session)["recall"] == 1 and time.monotonic() - started >= 0.29
    assert "delete that first" in daemon.assert_rejected("DELETE", "graphs/" + graph["id"], status=409)
    daemon.request_json("DELETE", session)
    daemon.request_json("DELETE", "graphs/" + graph["id"])
    assert daemon.get("graphs") == {"graphs": []} and daemon.get("sessions") == {"sessions": []}


def test_the_strategy_can_be_changed_and_a_bad_one_changes_nothing(daemon, start_server):
    session = daemon.start_session(
        **make_session_request(start_server(Graph(generate_communities())), budget={"nodes": 10}, strategy="random")
    )
    for strategy in [entry["name"] for entry in daemon.get("strategies")["strategies"]][:10]:
        budget = daemon.wait_for_state(session)["fetched"] + 5
        assert "nonsense" in daemon.assert_rejected("PATCH", session, {"strategy": {"type": strategy, "nonsense": 1}})
        daemon.request_json("PATCH", session, {"strategy": strategy, "budget": {"nodes": budget}})
        assert (daemon.wait_for_state(session)["fetched"], daemon.get(session)["strategy"]) == (budget, strategy)


def test_the_strictest_rate_limit_holds_across_sessions(daemon, start_server):
    server = start_server(Graph(generate_communities()))
    strict = daemon.start_session(
        **make_session_request(
            server, source={"type": "node-api", "url": server.url, "per_host": {"delay_ms": 40, "concurrency": 1}}
        )
    )
    wait_until(lambda: server.requests)
    daemon.wait_for_state(daemon.start_session(**make_session_request(server, concurrency=8, budget={"nodes": 12})))
    times = [request.time for request in server.requests]
    assert daemon.get(strict)["state"] == "running" and min(b - a for a, b in itertools.pairwise(times)) >= 0.04


def read_events(daemon, session, headers=None):
    connection = http.client.HTTPConnection("127.0.0.1", daemon.port, timeout=60)
    connection.request(
        "GET", f"/api/v1/{session}/events", headers={"Authorization": "Bearer " + daemon.token, **(headers or {})}
    )
    event, events = {}, []
    for line in connection.getresponse():
        key, _, value = line.decode().rstrip("\n").partition(": ")
        event[key] = value
        if key == "data":
            events.append((event.get("id"), event["event"], json.loads(value)))
            event = {}
            if events[-1][2].get("state") == "finished":
                connection.close()
                return events


def test_events_are_complete_and_resumable(daemon, start_server):
    session = daemon.start_session(
        **make_session_request(start_server(Graph(generate_communities())), seeds=["t0", "nobody"])
    )
    events = [event for event in read_events(daemon, session) if event[1] != "status"]
    assert [int(number) for number, _, _ in events] == list(range(1, 202))
    assert [data["node"] for _, kind, data in events if kind == "fetch"] == get_fetched_ids(daemon, session)
    assert read_events(daemon, session, {"Last-Event-ID": "150"})[:-1] == events[150:]


@pytest.mark.parametrize("strategy", ["usnet", "ssnet"])
@pytest.mark.slow
def test_pubmed_over_http_misses_no_more_than_the_reference(daemon, data_directory, tmp_path, cleanup, strategy):
    task = next(
        task
        for task in json.loads((data_directory / "bench/tasks.json").read_text())
        if task["name"] == "pubmed-experimental"
    )
    reference = next(
        float(row.split("\t")[3])
        for row in (data_directory / "bench/rivals.tsv").read_text().splitlines()
        if row.startswith(f"pubmed-experimental\tpreview\t{strategy}\t")
    )
    server = cleanup.enter_context(GraphServer(data_directory / "graphs/pubmed", tmp_path / "serve.log"))
    misses = []
    for seeds in task["seeds"]:
        session = daemon.start_session(
            **make_session_request(
                server,
                seeds=seeds,
                judge={**JUDGE, "equals": task["class"]},
                strategy=strategy,
                budget={"nodes": 20000},
                stop={"targets": task["stop_at"]},
            )
        )
        status = daemon.wait_for_state(session)
        assert len(set(get_fetched_ids(daemon, session))) == status["fetched"] == status["spent"]["requests"]
        misses.append(status["others"])
    print(strategy, misses, "against", reference)
    assert sum(misses) / len(misses) <= 1.1 * reference


def test_a_pause_returns_unsent_nodes_to_the_frontier(daemon, start_server):
    server = start_server(Graph(generate_chain(9)))
    session = daemon.start_session(
        **make_session_request(server, source={"type": "node-api", "url": server.url, "per_host": {"delay_ms": 60000}})
    )
    wait_until(lambda: daemon.get(session)["fetched"])
    daemon.post(session + "/pause")
    assert [node["id"] for node in daemon.get(session + "/next")["nodes"]] == ["t1"]


def test_a_missing_copy_or_a_different_year_hides_no_paper(daemon, start_server):
    title = "Type 1 diabetes"
    graph = Graph(
        [("t0", "t1"), ("t0", "t2"), ("t2", "t3"), ("t0", "t4")],
        lambda node, count: node == "t1" and (404, ""),
        attrs={"t1": {"doi": "10.1/x"}, "t3": {"doi": "10.1/x"}, "t4": {"title": title, "year": 2018}},
    )
    session = daemon.start_session(
        **make_session_request(
            start_server(graph),
            strategy="bfs",
            seeds=["t0", "t1"],
            prior_labels=[{"title": title, "year": 2006, "label": "other"}],
        )
    )
    daemon.wait_for_state(session)
    assert set(get_fetched_ids(daemon, session)) == {"t0", "t2", "t3", "t4"}


def test_exact_recall_counts_copies_once(daemon):
    nodes = "id,doi,class\na,,in\nb,10.1/x,in\nc,10.1/x,in\n"
    graph = daemon.post("graphs", {"nodes": nodes, "edges": "a,b\na,c\n"})
    status = daemon.wait_for_state(
        daemon.start_session(source={"type": "graph", "graph": graph["id"]}, seeds=["a"], judge=JUDGE)
    )
    assert (status["targets"], status["recall"]) == (2, 1)
