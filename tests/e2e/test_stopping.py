"""The status's `stopping`, the stop rule `recall`, and the curve in decision order."""

import math

import pytest

from graphs import Graph, generate_chain, generate_star, make_session_request

POOL_SIZE = 600
TARGET_COUNT = 100


def make_import(name, record_count, target_count, **fields):
    records = [
        {
            "id": f"{name}{index}",
            "title": f"{name}{index} {'otter diet' if index < target_count else 'steel bridge'} topic{index % 17}",
            **fields,
        }
        for index in range(record_count)
    ]
    return {"name": name, "records": records}


def compute_p_value(labels, pool_size, sample_size=None, recall_target=0.95):
    """The test's definition, in exact arithmetic."""
    missed_count = math.floor(sum(labels) / recall_target + 1) - sum(labels)
    p_values = [1]
    for size in range(1, (len(labels) if sample_size is None else sample_size) + 1):
        hit_count, population = sum(labels[-size:]), pool_size - len(labels) + size
        relevant_count = hit_count + missed_count
        tail = sum(
            math.comb(relevant_count, x) * math.comb(population - relevant_count, size - x)
            for x in range(hit_count + 1)
        )
        p_values.append(tail / math.comb(population, size))
    return pytest.approx(min(p_values), rel=1e-4)


def get_labels(daemon, session):
    return [step["label"] == "target" for step in daemon.get_steps(session)]


def start_automatic_screening(daemon, **request):
    judge = {"type": "regex", "keywords": ["otter"]}
    return daemon.start_session(imports=[make_import("a", POOL_SIZE, TARGET_COUNT)], judge=judge, **request)


def post_labels(daemon, session, nodes, label):
    return [daemon.post(session + "/labels", {"node": node, "label": label}) for node in nodes][-1]["stopping"]


def test_stops_at_the_first_decision_that_passes_the_test(daemon):
    session = start_automatic_screening(daemon, stop={"recall": 0.95})
    status = daemon.wait_for_state(session)
    stopping, labels = status["stopping"], get_labels(daemon, session)
    assert (status["stop_reason"], status["stop"]["recall"]) == ("recall", 0.95)
    assert (stopping["pool_size"], stopping["screened"], stopping["found"]) == (POOL_SIZE, len(labels), TARGET_COUNT)
    assert stopping["p_value"] == compute_p_value(labels, POOL_SIZE)
    assert stopping["p_value"] < 0.05 <= compute_p_value(labels[:-1], POOL_SIZE).expected
    assert stopping["recommended"]

    daemon.request_json("PATCH", session, {"stop": {"recall": 0.99}})
    status = daemon.wait_for_state(session)
    assert status["stop_reason"] == "recall" and status["fetched"] > len(labels)
    assert status["stopping"]["p_value"] == compute_p_value(get_labels(daemon, session), POOL_SIZE, recall_target=0.99)

    daemon.request_json("PATCH", session, {"stop": {"recall": None}})
    status = daemon.wait_for_state(session)
    assert (status["stop_reason"], status["stopping"]["p_value"]) == ("exhausted", 0)


def test_an_import_restarts_the_sample_and_a_restart_does_not(daemon):
    session = daemon.start_session(imports=[make_import("a", 40, 3)], judge={"type": "human"})
    post_labels(daemon, session, ["a0", "a1"], "target")
    stopping = post_labels(daemon, session, [f"a{index}" for index in range(10, 30)], "other")
    assert stopping["p_value"] == compute_p_value([1] * 2 + [0] * 20, 40)

    stopping = daemon.post(session + "/imports", make_import("b", 10, 0))["stopping"]
    assert (stopping["pool_size"], stopping["sample_size"], stopping["p_value"]) == (50, 0, 1)
    stopping = post_labels(daemon, session, ["a30", "b0", "b1"], "other")
    assert stopping["p_value"] == compute_p_value([1] * 2 + [0] * 23, 50, sample_size=3)

    daemon.kill()
    daemon.restart()
    stopping = post_labels(daemon, session, ["b2"], "other")
    assert stopping["p_value"] == compute_p_value([1] * 2 + [0] * 24, 50, sample_size=4)


def test_follows_the_order_of_decisions_and_their_corrections(daemon):
    imports = [make_import("decided", 5, 5, label="target"), make_import("a", 30, 0)]
    session = daemon.start_session(imports=imports, judge={"type": "human"})
    post_labels(daemon, session, [f"a{index}" for index in range(20, 14, -1)], "other")
    post_labels(daemon, session, ["a19"], "target")
    stopping = post_labels(daemon, session, ["a17"], None)
    assert (stopping["screened"], stopping["found"], stopping["sample_size"]) == (10, 6, 5)
    assert stopping["p_value"] == compute_p_value([1] * 5 + [0, 1, 0, 0, 0], 35, sample_size=5)
    curve = [(point["screened"], point["targets"]) for point in daemon.get(session + "/recall")["screening"]]
    assert curve == [(5, 5), (6, 5), (7, 6), (8, 6), (9, 6), (10, 6)]


def test_a_growing_frontier_never_passes_the_test(daemon, start_server):
    request = make_session_request(start_server(Graph(generate_chain(80))), stop={"recall": 0.9})
    session = daemon.start_session(**request | {"budget": {"nodes": 40}})
    assert not daemon.wait_for_state(session)["stopping"]["recommended"]
    daemon.request_json("PATCH", session, {"budget": {"nodes": 100}})
    status = daemon.wait_for_state(session)
    assert (status["stop_reason"], status["fetched"]) == ("exhausted", 80)


def test_a_crawl_reports_on_its_fetched_nodes_and_frontier(daemon, start_server):
    request = make_session_request(start_server(Graph(generate_star(50))), budget={"nodes": 20})
    stopping = daemon.wait_for_state(daemon.start_session(**request))["stopping"]
    assert (stopping["pool_size"], stopping["screened"], stopping["recommended"]) == (51, 20, False)


def test_the_advice_precedes_the_test_and_a_new_import_withdraws_it(daemon):
    early, late = (
        daemon.wait_for_state(session := start_automatic_screening(daemon, stop={"misses_in_a_row": count}))["stopping"]
        for count in (25, 130)
    )
    assert early["interval"][0] < early["estimated_recall"] < late["estimated_recall"] <= late["interval"][1]
    assert (early["recommended"], late["recommended"]) == (False, True) and late["p_value"] > 0.05
    stopping = daemon.post(session + "/imports", make_import("b", 300, 50))["stopping"]
    assert (stopping["estimated_recall"], stopping["interval"], stopping["recommended"]) == (None, None, False)


def test_an_uncalibrated_strategy_has_no_estimate(daemon):
    session = start_automatic_screening(daemon, strategy="bfs", stop={"misses_in_a_row": 30})
    stopping = daemon.wait_for_state(session)["stopping"]
    assert stopping["sample_size"] >= 30 and stopping["estimated_recall"] is None
