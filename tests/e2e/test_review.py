"""A reviewer as the judge, or overruling it."""

import json

import pytest

from graphs import JUDGE, Graph, generate_communities, generate_star, get_fetched_ids, make_session_request
from harness import GraphServer, run_cli, wait_until

HUMAN = {"type": "human"}


def get_queue(daemon, session):
    return [node["id"] for node in daemon.get(session + "/review")["nodes"]]


def post_label(daemon, session, node, label, **fields):
    return daemon.post(session + "/labels", {"node": node, "label": label, **fields})


def test_the_crawl_stays_just_ahead_of_the_reviewer(daemon, start_server):
    server = start_server(Graph(generate_communities()))
    session = daemon.start_session(**make_session_request(server, judge=HUMAN, concurrency=16))
    status = daemon.wait_for_state(session, "waiting")
    assert (status["waiting"]["for"], status["to_review"], len(server.requests)) == ("person", 3, 3)
    assert post_label(daemon, session, "t0", "target")["targets"] == 1
    assert (daemon.wait_for_state(session, "waiting")["fetched"], len(server.requests)) == (4, 4)


def test_skip_undo_notes_and_history_survive_a_kill(daemon, start_server):
    session = daemon.start_session(**make_session_request(start_server(Graph(generate_star(2))), judge=HUMAN))
    daemon.wait_for_state(session, "waiting")
    post_label(daemon, session, "t0", "skip")
    assert get_queue(daemon, session)[-1] == "t0"
    post_label(daemon, session, "t1", "target", note="=1+1 <b>")
    post_label(daemon, session, "t2", "other")
    post_label(daemon, session, "t2", None)
    daemon.kill()
    daemon.restart()
    assert get_queue(daemon, session) == ["t2", "t0"]
    history = [(entry["node"], entry["label"], entry["note"]) for entry in daemon.get(session + "/labels")["labels"]]
    assert history == [("t2", None, None), ("t2", "other", None), ("t1", "target", "=1+1 <b>"), ("t0", "skip", None)]
    assert post_label(daemon, session, "t2", "other")["stop_reason"] == "exhausted"


def test_a_reviewer_overrules_the_judge_and_can_undo_that(daemon, start_server):
    session = daemon.start_session(**make_session_request(start_server(Graph(generate_star(2)))))
    daemon.wait_for_state(session)
    assert post_label(daemon, session, "t1", "other")["targets"] == 2
    assert daemon.get(session + "/node?id=t1")["labelled_by"] == "person"
    assert post_label(daemon, session, "t1", None)["targets"] == 3


def test_a_spot_check_counts_only_what_it_drew(daemon, start_server):
    session = daemon.start_session(**make_session_request(start_server(Graph(generate_star(40)))))
    daemon.wait_for_state(session)
    drawn = [node["id"] for node in daemon.get(session + "/spot-check?limit=10")["nodes"]]
    assert drawn != get_fetched_ids(daemon, session)[:10]
    for index, node in enumerate(drawn):
        post_label(daemon, session, node, "target" if index < 8 else "other")
    post_label(daemon, session, next(node for node in get_fetched_ids(daemon, session) if node not in drawn), "other")
    daemon.kill()
    daemon.restart()
    check = daemon.get(session + "/spot-check")
    assert (check["checked"], check["precision"], check["interval"]) == (
        10,
        0.8,
        pytest.approx([0.49, 0.943], abs=0.01),
    )


def measure_reading_ratio(daemon, source, name, runs, targets):
    """Records that a perfect reviewer reads, over the fetches of the field judge, for the same number of targets."""
    read_count = fetch_count = 0
    for seeds in runs:
        spec = {"source": source, "seeds": seeds, "stop": {"targets": targets}, "budget": {"nodes": None}}
        fetch_count += daemon.wait_for_state(daemon.start_session(judge={**JUDGE, "equals": name}, **spec))["fetched"]
        session, found = daemon.start_session(judge=HUMAN, **spec), 0
        while found < targets:
            record = wait_until(lambda session=session: daemon.get(session + "/review?limit=1")["nodes"])[0]
            found = post_label(
                daemon, session, record["id"], "target" if name in record["attrs"]["class"] else "other"
            )["targets"]
            read_count += 1
    return read_count / fetch_count


def test_a_reviewer_reads_little_more_than_a_judge_fetches(daemon, tmp_path, cleanup):
    run_cli("generate", "scale-free", tmp_path / "graph", "--nodes", 3000)
    server = cleanup.enter_context(GraphServer(tmp_path / "graph", tmp_path / "serve.log"))
    assert measure_reading_ratio(daemon, {"type": "node-api", "url": server.url}, "astronomy", [["n5"]], 120) <= 1.1


@pytest.mark.slow
@pytest.mark.parametrize("name", ["cora-rule-learning", "citeseer-hci", "wikispeedia-music"])
def test_the_same_on_real_graphs(daemon, data_directory, tmp_path, cleanup, name):
    task = next(task for task in json.loads((data_directory / "bench/tasks.json").read_text()) if task["name"] == name)
    server = cleanup.enter_context(GraphServer(data_directory / "graphs" / task["graph"], tmp_path / "serve.log"))
    source = {"type": "node-api", "url": server.url}
    ratio = measure_reading_ratio(daemon, source, task["class"], task["seeds"], task["stop_at"])
    print(name, round(ratio, 3))
    assert ratio <= 1.1
