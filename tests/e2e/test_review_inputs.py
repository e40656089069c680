"""Sessions that combine imported files, several sources, queries and citations."""

import random

import pytest

from mock_graph import MockGraph, make_doi
from services import EuropePmc, OpenAlex
from source_support import OTTER_JUDGE

HUMAN_JUDGE = {"type": "human"}
TOPICS = {True: "Otters eat crayfish in rivers", False: "Bricks bear loads in walls"}


def make_record(number, **overrides):
    title = f"{TOPICS[number % 5 == 0]} study{number}"
    record = {"id": f"r{number}", "title": title, "text": f"{title}\nAbstract {number}.", "year": 2020}
    return record | overrides


def make_paper(graph, node, **overrides):
    """Returns the record that a database export would have for a node of a mock service."""
    paper = graph.get_paper(node)
    record = {"id": f"r{node}", "title": paper["title"], "doi": paper["doi"], "year": paper["year"]}
    return record | {"authors": ["Author, A"], "venue": paper["venue"]} | overrides


def get_queue(daemon, session, limit=1):
    return [node["id"] for node in daemon.get(f"{session}/review?limit={limit}")["nodes"]]


def get_labels(daemon, session):
    return {step["node"]: step["label"] for step in daemon.get_steps(session)}


def get_yield(daemon, session, kind):
    return {origin["name"]: origin for origin in daemon.get(session + "/yield")["origins"] if origin["kind"] == kind}


def get_clusters(daemon, session, state):
    clusters = daemon.get(f"{session}/duplicates?state={state}")["clusters"]
    return [sorted(record["id"] for record in cluster["records"]) for cluster in clusters]


def test_imported_records_are_ranked_without_a_source_or_a_budget(daemon):
    records = [make_record(number) for number in range(1, 101)]
    records[4]["label"], records[0]["label"] = "target", "other"
    session = daemon.start_session(imports=[{"name": "A", "records": records}], judge=HUMAN_JUDGE, budget={"nodes": 1})
    screened = []
    for count in range(98):
        if count == 10:
            daemon.kill()
            daemon.restart()
        (node,) = get_queue(daemon, session)
        screened.append(int(node[1:]))
        daemon.post(session + "/labels", {"node": node, "label": "other" if screened[-1] % 5 else "target"})
    assert sorted(screened) == [number for number in range(2, 101) if number != 5]
    assert sum(number % 5 == 0 for number in screened[:25]) == 19
    status = daemon.wait_for_state(session)
    assert (status["stop_reason"], status["targets"], status["spent"]["requests"]) == ("exhausted", 20, 0)

    daemon.post(session + "/imports", {"name": "B", "records": [make_record(200)]})
    assert get_queue(daemon, session) == ["r200"]
    assert {name: origin["records"] for name, origin in get_yield(daemon, session, "file").items()} == {
        "A": 100,
        "B": 1,
    }


def test_imports_are_linked_in_batches_and_the_citations_of_targets_are_followed(daemon, start_server):
    graph = MockGraph.from_links({node: [node + 300] for node in range(1, 301)}, lambda node: node in (3, 6, 303))
    service = OpenAlex(graph)
    records = [make_paper(graph, node) for node in range(1, 301)]
    records.append({"id": "absent", "title": "Otters that no index lists", "doi": "10.1000/absent"})
    session = daemon.start_session(
        source=service.make_source(start_server(service)),
        imports=[{"name": "A", "records": records}],
        judge=OTTER_JUDGE,
        max_depth=0,
    )
    status = daemon.wait_for_state(session)
    assert (status["fetched"], status["targets"], status["failed"], status["beyond_depth"]) == (301, 3, 0, 3)
    assert service.credits <= 4
    assert "apt abstract" in daemon.get(session + "/node?id=r3")["text"]

    daemon.request_json("PATCH", session, {"max_depth": 1})
    daemon.post(session + "/resume")
    assert daemon.wait_for_state(session)["fetched"] == 303
    assert {key: label for key, label in get_labels(daemon, session).items() if key[0] == "W"} == {
        "W303": "target",
        "W306": "other",
    }


def test_a_paper_is_one_record_across_sources_with_the_links_of_both(daemon, start_server):
    texts = {node: f"Otters of river number {node}" for node in range(1, 6)}
    links = [{1: [2, 3], 2: [], 3: [], 4: [], 5: []}, {1: [2, 4], 2: [], 3: [], 4: [5], 5: []}]
    services = [OpenAlex(MockGraph(links[0], texts)), EuropePmc(MockGraph(links[1], texts))]
    session = daemon.start_session(
        sources=[service.make_source(start_server(service)) for service in services], seeds=["W1"], judge=OTTER_JUDGE
    )
    status = daemon.wait_for_state(session)
    assert sorted(node["title"] for node in daemon.get(session + "/nodes")["nodes"]) == list(texts.values())
    assert [source["spent"]["requests"] for source in status["sources"]] == [s.request_count for s in services]


def test_a_source_that_is_down_does_not_hold_up_the_others(daemon, start_server):
    graph = MockGraph.generate(leaf_count=0)
    services = [OpenAlex(graph), EuropePmc(graph, lambda call: "unavailable")]
    session = daemon.start_session(
        sources=[service.make_source(start_server(service)) for service in services], seeds=["W1"], judge=OTTER_JUDGE
    )
    daemon.wait_for_status(session, lambda status: status["fetched"] == 30)
    assert daemon.get(session)["state"] != "finished"
    services[1].faults = {}
    assert daemon.wait_for_state(session)["fetched"] == 30


@pytest.mark.parametrize(("max_results", "expected_count"), [(10000, 250), (120, 120)])
def test_a_query_is_paged_within_its_dates_and_limit(daemon, start_server, max_results, expected_count):
    texts = {node: f"Otters {'diet' if node <= 300 else 'fur'} number{node}" for node in range(1, 401)}
    graph = MockGraph({node: [] for node in texts}, texts, {node: {"year": 2010} for node in range(1, 51)})
    service = OpenAlex(graph)
    session = daemon.start_session(
        source=service.make_source(start_server(service)),
        queries=[{"query": "otters AND diet", "max_results": max_results}],
        published={"from": "2015-01-01"},
        judge=OTTER_JUDGE,
    )
    assert daemon.wait_for_state(session)["fetched"] == expected_count
    origin = get_yield(daemon, session, "query")["otters AND diet"]
    assert (origin["hits"], origin["records"], origin["state"]) == (250, expected_count, "complete")
    assert daemon.get(session + "/node?id=W51")["origins"] == [{"kind": "query", "name": "otters AND diet"}]


def test_generated_queries_reach_targets_that_have_no_link(daemon, start_server):
    texts = {node: f"{TOPICS[node % 10 == 0]} number{node}" for node in range(1, 301)}
    service = OpenAlex(MockGraph({node: [1] * (node == 10) for node in texts}, texts))
    request = {"source": service.make_source(start_server(service)), "seeds": ["W10", "W20"], "judge": OTTER_JUDGE}
    assert daemon.wait_for_state(daemon.start_session(**request))["targets"] == 2
    assert service.search_count == 0
    session = daemon.start_session(**request, generated_queries=True)
    assert daemon.wait_for_state(session)["targets"] == 30
    assert len(get_yield(daemon, session, "generated_query")) == service.search_count


def test_merges_are_listed_and_can_be_undone(daemon):
    paper = {"title": "Otters eat crayfish in the rivers of Wales", "authors": ["Doe, J."], "year": 2020}
    journal = {"doi": make_doi(1), "venue": "Mammal Review"}
    files = [
        {"name": "A", "records": [{"id": "a", **paper, **journal, "label": "target"}]},
        {"name": "B", "records": [{"id": "b", **paper, **journal, "label": "other"}]},
        {"name": "C", "records": [{"id": "c", **paper, "doi": "10.1101/2020.01.01.1", "venue": "bioRxiv"}]},
    ]
    session = daemon.start_session(imports=files, judge=HUMAN_JUDGE)
    assert (get_clusters(daemon, session, "merged"), daemon.get(session)["merge_conflicts"]) == ([["a", "b"]], 1)
    assert "c" in get_clusters(daemon, session, "possible")[0]

    daemon.post(session + "/duplicates", {"records": ["a", "b"], "same": False})
    daemon.post(session + "/duplicates", {"records": ["a", "c"], "same": True})
    daemon.kill()
    daemon.restart()
    assert get_clusters(daemon, session, "merged") == [["a", "c"]]
    assert [daemon.get(f"{session}/node?id={node}")["label"] for node in "ab"] == ["target", "other"]
    assert get_queue(daemon, session) == []


@pytest.mark.parametrize("seed", range(3))
def test_random_merges_splits_and_restarts_lose_no_record(daemon, seed):
    rng = random.Random(seed)
    ids = [f"r{number}" for number in range(12)]
    session = daemon.start_session(
        imports=[{"name": "A", "records": [make_record(number) for number in range(12)]}], judge=HUMAN_JUDGE
    )

    def read_state():
        status = daemon.get(session)
        counts = [status[key] for key in ("targets", "others", "duplicates", "seen", "merge_conflicts")]
        return counts, get_clusters(daemon, session, "merged")

    for index in range(60):
        if rng.random() < 0.4:
            decision = {"node": rng.choice(ids), "label": rng.choice(["target", "other", None])}
            daemon.post(session + "/labels", decision)
        else:
            body = {"records": rng.sample(ids, 2), "same": rng.random() < 0.4}
            assert daemon.request("POST", session + "/duplicates", body).status in (200, 409)
        if index % 20 == 19:
            state = read_state()
            daemon.kill()
            daemon.restart()
            get_queue(daemon, session)
            assert read_state() == state
    while queue := get_queue(daemon, session):
        daemon.post(session + "/labels", {"node": queue[0], "label": "other"})
    status, clusters = daemon.get(session), get_clusters(daemon, session, "merged")
    assert status["duplicates"] == sum(len(cluster) - 1 for cluster in clusters)
    assert status["targets"] + status["others"] + status["duplicates"] == len(ids)
