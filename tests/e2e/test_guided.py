"""The default strategy as the API shows it: reasons, the model, the forecast, and what a restart keeps."""

import random
import re

import pytest

from graphs import Graph, generate_communities, make_session_request
from harness import run_cli


@pytest.fixture
def session(daemon, start_server):
    session = daemon.start_session(
        **make_session_request(start_server(Graph(generate_communities(150, 300))), budget={"nodes": 60})
    )
    daemon.wait_for_state(session)
    return session


def test_api_gives_reasons_and_forecast(daemon, session):
    status = daemon.get(session)
    assert status["strategy"] == "guided" and status["targets"] >= 55
    low, high = status["forecast"]["interval"]
    assert 0 <= low <= status["forecast"]["next_100"] <= high <= 100

    nodes = daemon.get(f"{session}/next?limit=1000")["nodes"]
    assert all((node["chance"] > 0.5) == node["id"].startswith("t") for node in nodes[:10] + nodes[-10:])
    assert status["forecast"]["on_frontier"] == pytest.approx(sum(node["chance"] for node in nodes), rel=0.01)
    reasons = " | ".join(nodes[0]["reasons"])
    assert "linked from" in reasons and "words: " in reasons and "insulin" in reasons

    model = daemon.get(f"{session}/model")
    assert {word["word"] for word in model["words"][:2]} == {"insulin", "islet"}
    assert {"its words", "links from targets"} <= {kind["name"] for kind in model["evidence"]}


def test_restart_keeps_model(daemon, session):
    def get_probabilities():
        return {node["id"]: node["chance"] for node in daemon.get(f"{session}/next?limit=20")["nodes"]}

    before, weights = get_probabilities(), daemon.get(f"{session}/model")["evidence"]
    daemon.kill()
    daemon.restart()
    after = get_probabilities()
    assert len(before.keys() & after.keys()) >= 14
    assert sum(after.values()) == pytest.approx(sum(before.values()), rel=0.05)
    assert weights
    for old, new in zip(weights, daemon.get(f"{session}/model")["evidence"], strict=True):
        assert new["name"] == old["name"]
        assert new["weight"] == pytest.approx(old["weight"], rel=0.2, abs=0.1), old["name"]


def get_discovery_bonus(daemon, server, **spec):
    """How far the score of the least likely candidate exceeds its chance."""
    session = daemon.start_session(**make_session_request(server, budget={"nodes": 120}, **spec))
    daemon.wait_for_state(session)
    node = daemon.get(f"{session}/next?limit=1000")["nodes"][-1]
    return node["score"] - node["chance"]


def test_non_targets_score_for_the_targets_that_such_nodes_have_revealed(daemon, start_server):
    edges = [("t0", f"o{index}") for index in range(200)]
    without_hidden_targets = start_server(Graph(edges))
    with_hidden_targets = start_server(Graph(edges + [(f"o{index}", f"t{index + 1}") for index in range(200)]))
    assert get_discovery_bonus(daemon, with_hidden_targets) > 0.15
    assert 0 < get_discovery_bonus(daemon, without_hidden_targets) < 0.01
    assert get_discovery_bonus(daemon, with_hidden_targets, expand="targets") == 0


@pytest.mark.parametrize("links_are_informative", [True, False])
def test_unknown_references_count_for_more_than_unrelated_ones(daemon, links_are_informative):
    rng = random.Random(1)

    def make_record(index):
        is_target = index % 5 == 0
        words = [f"w{rng.randrange(300)}" for _ in range(20)] + ["otter"] * is_target
        references = [f"c{rng.randrange(5) if is_target else rng.randrange(5, 50)}" for _ in range(3)]
        return {
            "id": f"r{index}",
            "title": " ".join(words),
            "references": references if links_are_informative else [f"x{index}-{number}" for number in range(3)],
            "label": ("target" if is_target else "other") if index < 40 else None,
        }

    records = [make_record(index) for index in range(200)]
    records.append({"id": "unknown", "title": "First study"})
    records.append({"id": "unrelated", "title": "Second trial", "references": [f"y{index}" for index in range(40)]})
    session = daemon.start_session(imports=[{"records": records}], judge="human", paused=True)
    chances = {node["id"]: node["chance"] for node in daemon.get(f"{session}/next?limit=1000")["nodes"]}
    ratio = chances["unknown"] / chances["unrelated"]
    assert ratio > 2 if links_are_informative else ratio == pytest.approx(1, abs=0.25)


@pytest.mark.slow
def test_score_on_linked_pools(data_directory, tmp_path):
    header, *rows = (data_directory / "reviews/asreview.tsv").read_text().splitlines()
    linked_rows = [row for row in rows if row.startswith(("Chou", "Jeya", "Meij", "Nelson", "Sep", "van_der_Valk"))]
    (tmp_path / "runs.tsv").write_text("\n".join([header, *linked_rows]))
    result = run_cli("bench", tmp_path / "runs.tsv", data_directory / "reviews/pools", timeout=None)
    loss, misses = map(float, re.findall(r"score (\S+) over 6 tasks", result.stderr))
    assert loss <= 0.68 and misses <= 0.62


@pytest.mark.slow
def test_rare_topic_whose_last_targets_are_behind_non_targets(data_directory):
    topics = data_directory / "bench/topics"
    options = "--only", "diabetes", "--strategies", "guided", "--modes", "preview", "--rivals", topics / "rivals.tsv"
    result = run_cli("bench", topics / "tasks.json", topics, *options, timeout=None)
    assert float(re.search(r"score (\S+)", result.stderr)[1]) < 0.95


@pytest.mark.slow
@pytest.mark.parametrize("mode, most", [("preview", 0.85), ("blind", 1.15)])
def test_misses_on_cora_against_the_best_rival(data_directory, mode, most):
    best_rivals = {}
    for line in (data_directory / "bench" / "rivals.tsv").read_text().splitlines():
        task, its_mode, strategy, misses = line.split("\t")[:4]
        if its_mode == mode and strategy != "guided":
            best_rivals[task] = min(float(misses), best_rivals.get(task, 1e9))
    output = run_cli(
        "bench",
        data_directory / "bench" / "tasks.json",
        data_directory / "graphs",
        "--only",
        "cora",
        "--strategies",
        "guided",
        "--modes",
        mode,
    ).stdout
    rows = [line.split("\t") for line in output.splitlines()[1:]]
    assert len(rows) == 2 and all(float(row[3]) <= most * best_rivals[row[0]] for row in rows), rows
