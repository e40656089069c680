"""Decisions, their notes and seeds, as a reviewer changes them."""

from graphs import Graph, generate_star, make_session_request


def start_review(daemon, start_server, **overrides):
    server = start_server(Graph(generate_star(10)))
    session = daemon.start_session(**make_session_request(server, judge={"type": "human"}, **overrides))
    daemon.wait_for_state(session, "waiting")
    return session


def test_a_note_stays_until_it_is_changed(daemon, start_server):
    session = start_review(daemon, start_server)
    daemon.post(session + "/labels", {"node": "t0", "label": "other", "note": "wrong species"})
    daemon.post(session + "/labels", {"node": "t0", "label": "target"})
    daemon.post(session + "/seeds", {"seeds": [{"id": "t0", "label": "target"}]})
    daemon.kill()
    daemon.restart()
    assert daemon.get(session + "/node?id=t0")["decision"]["note"] == "wrong species"
    assert "wrong species" in daemon.request("GET", session + "/export?format=csv").text
    daemon.post(session + "/labels", {"node": "t0", "label": "target", "note": ""})
    assert not daemon.get(session + "/node?id=t0")["decision"]["note"]


def test_the_label_of_a_seed_is_a_decision(daemon, start_server):
    session = start_review(daemon, start_server, seeds=[{"id": "t0", "label": "target"}])
    assert [(entry["node"], entry["label"]) for entry in daemon.get(session + "/labels")["labels"]] == [
        ("t0", "target")
    ]


def test_a_decision_on_a_stale_label_is_refused(daemon, start_server):
    session = start_review(daemon, start_server)
    daemon.post(session + "/labels", {"node": "t0", "label": "target", "expected_label": None})
    daemon.assert_rejected("POST", session + "/labels", {"node": "t0", "label": "other", "expected_label": None}, 409)
    assert daemon.get(session + "/node?id=t0")["label"] == "target"


def test_a_node_that_is_labelled_before_its_fetch_keeps_the_label(daemon, start_server):
    session = start_review(daemon, start_server)
    node = daemon.get(session + "/next?limit=10")["nodes"][-1]["id"]
    daemon.post(session + "/labels", {"node": node, "label": "target"})
    daemon.wait_for_status(session, lambda status: status["targets"] == 1)
    assert {step["node"]: step["label"] for step in daemon.get_steps(session)}[node] == "target"


def test_seeds_are_listed_with_their_results_and_a_missing_one_can_be_removed(daemon, start_server):
    session = start_review(daemon, start_server, seeds=["t0", "absent"])
    seeds = daemon.get(session + "/seeds")["seeds"]
    assert [(seed["input"], seed["state"]) for seed in seeds] == [("t0", "fetched"), ("absent", "missing")]
    assert daemon.request_json("DELETE", session + "/seeds?id=absent")["missing_seeds"] == []
    assert [seed["input"] for seed in daemon.get(session + "/seeds")["seeds"]] == ["t0"]
