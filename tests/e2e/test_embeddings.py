"""Embeddings, against a scripted OpenAI-compatible server."""

import json
import random

import pytest

from graphs import Graph, generate_star, make_session_request
from harness import Daemon, wait_until

DIMENSIONS = 40
DESCRIPTION = "Mustelids."
MUSTELIDS = ["otter", "badger", "stoat", "weasel", "marten", "polecat"]
# No two records share a word, with each other or with the description, so only the vectors can identify the targets.
RECORDS = [
    {"id": f"r{index}", "title": f"Subject{chr(97 + index // 26)}{chr(97 + index % 26)}x"} for index in range(94)
]
RECORDS += [{"id": name, "title": name} for name in MUSTELIDS]
JUDGE = {"type": "regex", "pattern": "|".join(MUSTELIDS)}


def make_vector(text, dimensions):
    rng = random.Random(text)
    vector = [rng.gauss(0, 1) for _ in range(dimensions)]
    if text == DESCRIPTION or text in MUSTELIDS or text.startswith("mustelids"):
        topic = random.Random(0)
        vector = [value + topic.gauss(0, 2) for value in vector]
    return vector


class EmbeddingServer:
    """Lists the vectors in reverse order. intercept(texts) may respond instead."""

    def __init__(self, intercept=lambda texts: None):
        self.intercept, self.texts, self.dimensions = intercept, [], DIMENSIONS

    def __call__(self, request):
        assert request.path == "/v1/embeddings"
        texts = json.loads(request.body)["input"]
        if response := self.intercept(texts):
            return response
        self.texts += texts
        items = [{"index": index, "embedding": make_vector(text, self.dimensions)} for index, text in enumerate(texts)]
        return 200, {"data": items[::-1], "usage": {"total_tokens": len(texts)}}


def make_request(server, **spec):
    embeddings = {"url": server.url + "/v1", "model": "tiny"}
    return {
        "imports": [{"records": RECORDS}],
        "judge": JUDGE,
        "description": DESCRIPTION,
        "embeddings": embeddings,
    } | spec


def get_first_ids(daemon, session):
    return {step["node"] for step in daemon.get_steps(session)[: len(MUSTELIDS)]}


def test_a_description_ranks_by_vectors_that_are_batched_and_paid_for_once(daemon, start_server):
    service = EmbeddingServer()
    server = start_server(service)
    session = daemon.start_session(**make_request(server, stop={"targets": 1}))
    status = daemon.wait_for_state(session)
    assert status["embeddings"] == {"stored": len(RECORDS) + 1, "pending": 0, "failed": 0}
    assert (status["spent"]["tokens"], len(server.requests)) == (len(RECORDS) + 1, 4)
    daemon.stop()
    daemon.restart()
    daemon.request_json("PATCH", session, {"stop": {"targets": None}})
    daemon.wait_for_status(session, lambda status: status["fetched"] == len(RECORDS))
    assert get_first_ids(daemon, session) == set(MUSTELIDS) and len(service.texts) == len(RECORDS) + 1


@pytest.mark.parametrize("dimensions", [DIMENSIONS, 1000])
def test_labels_rank_a_pool_by_its_vectors_without_a_description(daemon, start_server, dimensions):
    service = EmbeddingServer()
    service.dimensions = dimensions
    labels = {"otter": "target", "r0": "other"}
    imports = [{"records": [record | {"label": labels.get(record["id"])} for record in RECORDS]}]
    request = make_request(start_server(service), imports=imports, description=None)
    session = daemon.start_session(**request, stop={"targets": len(MUSTELIDS)})
    daemon.wait_for_state(session)
    ranked_ids = [step["node"] for step in daemon.get_steps(session) if step["node"] not in labels]
    assert {"otter", *ranked_ids[: len(MUSTELIDS) - 1]} == set(MUSTELIDS)


def test_a_crawl_embeds_the_previews_that_it_discovers(daemon, start_server, tmp_path):
    graph = tmp_path / "graph"
    graph.mkdir()
    (graph / "nodes.csv").write_text("id,text\nhub,Index\n" + "".join(f"{r['id']},{r['title']}\n" for r in RECORDS))
    (graph / "edges.csv").write_text("source,target\n" + "".join(f"hub,{record['id']}\n" for record in RECORDS))
    source = {"type": "graph", "graph": daemon.upload_graph(graph)}
    request = make_request(start_server(EmbeddingServer()), imports=None, source=source, seeds=["hub"])
    session = daemon.start_session(**request, budget={"nodes": 1 + len(MUSTELIDS)}, concurrency=1)
    assert daemon.wait_for_state(session)["targets"] == len(MUSTELIDS)


def test_only_a_prefix_of_a_text_is_sent(daemon, start_server):
    service = EmbeddingServer()
    records = [{"id": "long", "text": "a" + "é" * 1000}, {"id": "empty"}]
    daemon.wait_for_state(daemon.start_session(**make_request(start_server(service), imports=[{"records": records}])))
    assert service.texts == [DESCRIPTION, "a" + "é" * 249]


def test_transient_failures_are_retried(daemon, start_server):
    failures = [(429, "", {"Retry-After": "0"}), (503, ""), (200, {"data": [{"embedding": [1] * DIMENSIONS}]})]
    service = EmbeddingServer(lambda texts: failures.pop() if failures and len(texts) > 1 else None)
    session = daemon.start_session(**make_request(start_server(service)))
    assert daemon.wait_for_state(session)["embeddings"]["failed"] == 0
    assert get_first_ids(daemon, session) == set(MUSTELIDS)


def test_a_rejected_batch_is_counted_and_ranked_by_its_words(daemon, start_server):
    service = EmbeddingServer(lambda texts: (400, {"error": "bad input"}) if "polecat" in texts else None)
    status = daemon.wait_for_state(daemon.start_session(**make_request(start_server(service))))
    assert (status["state"], status["fetched"], status["embeddings"]["failed"]) == ("finished", len(RECORDS), 5)


@pytest.mark.parametrize("http_status", [400, 401, 404])
def test_a_server_that_never_works_fails_the_session_until_embeddings_are_removed(daemon, start_server, http_status):
    server = start_server(lambda request: (http_status, {"error": {"message": "no such model"}}))
    session = daemon.start_session(**make_request(server))
    status = daemon.wait_for_state(session)
    assert status["state"] == "failed" and "no such model" in status["error"]
    daemon.request_json("PATCH", session, {"embeddings": None})
    daemon.post(session + "/resume")
    assert daemon.wait_for_state(session, "finished")["targets"] == len(MUSTELIDS)


def test_vectors_of_another_length_fail_the_session(daemon, start_server):
    service = EmbeddingServer()
    server = start_server(service)
    service.intercept = lambda texts: setattr(service, "dimensions", DIMENSIONS + len(server.requests))
    assert "dimensions" in daemon.wait_for_state(daemon.start_session(**make_request(server)))["error"]


def test_the_token_budget_includes_embeddings(daemon, start_server):
    server = start_server(EmbeddingServer())
    status = daemon.wait_for_state(daemon.start_session(**make_request(server, budget={"tokens": 100})))
    assert (status["exhausted_budget"], server.requests) == ("tokens", [])


def test_the_settings_supply_the_server_the_model_and_the_key(tmp_path, start_server):
    server = start_server(EmbeddingServer())
    with Daemon(tmp_path, allow=None) as daemon:
        request = make_request(server, embeddings=True)
        assert "settings" in daemon.assert_rejected("POST", "sessions", request)
        llm = {"url": server.url + "/v1", "model": "chat"}
        daemon.request_json("PATCH", "settings", {"llm": llm | {"embedding_model": "tiny", "key": "sk-1"}})
        assert daemon.request_json("PATCH", "settings", {"llm": llm})["llm"]["embedding_model"] == "tiny"
        session = daemon.start_session(**request)
        wait_until(lambda: server.requests, "a request")
        assert daemon.get(session + "/spec")["embeddings"] == llm | {"model": "tiny"}
        assert server.requests[0].headers["Authorization"] == "Bearer sk-1"


def test_the_model_judge_asks_first_about_records_whose_vectors_match(daemon, start_server):
    session = daemon.start_session(**make_request(start_server(EmbeddingServer()), judge={"type": "model"}))
    daemon.wait_for_state(session)
    node_ids = {node["id"] for node in daemon.get(session + "/review?limit=4")["nodes"]}
    assert len(node_ids) == 4 and node_ids < set(MUSTELIDS)


@pytest.mark.parametrize("target_count", [10, 30, 60, 80, 100, 115])
def test_the_model_judge_keeps_its_targets_however_common_they_are(daemon, start_server, target_count):
    edges = generate_star(target_count - 1) + [("t0", f"o{index}") for index in range(120 - target_count)]
    rng = random.Random(1)
    texts = {
        node: "mustelids " * 3 * node.startswith("t") + " ".join(f"w{rng.randrange(200)}" for _ in range(12))
        for node in ["t0"] + [node for _, node in edges]
    }
    request = make_session_request(start_server(Graph(edges, texts=texts)), judge={"type": "model", "ask_share": 0})
    request["source"]["blind"] = True

    def count_errors(**spec):
        session = daemon.start_session(**request, description=DESCRIPTION, **spec)
        daemon.wait_for_state(session)
        return sum((step["label"] == "target") != step["node"].startswith("t") for step in daemon.get_steps(session))

    embeddings = make_request(start_server(EmbeddingServer()))["embeddings"]
    assert count_errors(embeddings=embeddings) <= 1.1 * count_errors() + 3
