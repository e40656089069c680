"""/sources and spoor source: descriptions, posted definitions, look-ups, the webhook judge and the examples."""

import json
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import SOURCE_DIRECTORY, Daemon, Program, wait_until
from mock_graph import MockGraph
from services import OpenAlex, SemanticScholar
from source_support import shared_daemon  # noqa: F401

EXAMPLES = SOURCE_DIRECTORY / "docs/examples"
NUMBERS = (EXAMPLES / "numbers.ini").read_text()
GRAPH = MockGraph.generate(core_count=60, leaf_count=0)


@pytest.fixture(scope="module")
def example_urls(tmp_path_factory):
    """The addresses of the example node API and judge."""
    programs = [
        Program([sys.executable, EXAMPLES / name, 0], tmp_path_factory.mktemp("example") / "log")
        for name in ("node_api.py", "webhook_judge.py")
    ]
    yield [program.url for program in programs]
    for program in programs:
        program.kill()


def test_every_source_is_described(daemon):
    sources = {source["name"]: source for source in daemon.get("sources")["sources"]}
    assert set(sources) == {
        "openalex",
        "semantic-scholar",
        "europe-pmc",
        "crossref",
        "pubmed",
        "mediawiki",
        "github",
        "bluesky",
        "mastodon",
        "website",
        "graph",
        "node-api",
    }
    assert len({frozenset(source) for source in sources.values()}) == 1
    assert sources["openalex"]["prices"] == {"node": 0, "batch": 1, "list": 1, "search": 10}
    assert sources["openalex"]["page_sizes"] == {"search": 100, "batch": 100}
    assert sources["mastodon"]["secrets"][0]["name"] == "mastodon_mastodon_social"
    assert [name for name, source in sources.items() if source["needs_contact"]] == ["mediawiki"]
    assert {name for name, source in sources.items() if source["expand"] == "targets"} == {
        "github",
        "bluesky",
        "mastodon",
    }
    assert (
        daemon.run_cli("source", "show", "github").stdout == (SOURCE_DIRECTORY / "etc/sources/github.ini").read_text()
    )
    assert "semantic-scholar   shipped" in daemon.run_cli("source", "list").stdout


def test_defaults_and_examples_are_accepted(daemon):
    for source in daemon.get("sources")["sources"]:
        if source["example"]:
            spec = {"type": source["name"], **{option["name"]: option["default"] for option in source["options"]}}
            spec.update({"url": "http://127.0.0.1:9"} if "url" in spec else {})
            response = daemon.post("sources/resolve", {"source": spec, "seeds": [source["example"]], "dry_run": True})
            assert (response["seeds"][0]["state"], response["spent"]["requests"]) == ("unchecked", 0), source["name"]


def test_posted_definition_crawls_across_restart(tmp_path, example_urls):
    assert (
        len(NUMBERS.splitlines()) < 20
        and NUMBERS.split("\n", 1)[1] in (SOURCE_DIRECTORY / "docs/definitions.md").read_text()
    )
    text = NUMBERS.replace("http://127.0.0.1:9000", example_urls[0])
    (tmp_path / "numbers.ini").write_text(text, encoding="utf-16")
    with Daemon(tmp_path) as daemon:
        assert daemon.run_cli("source", "add", tmp_path / "numbers.ini").stdout == "Added numbers\n"
        session = daemon.start_session(
            source="numbers",
            seeds=["010"],
            judge={"type": "regex", "pattern": "0$"},
            strategy="bfs",
            budget={"nodes": 4},
        )
        daemon.wait_for_state(session)
        assert {step["node"] for step in daemon.get_steps(session)} == {"10", "9", "11", "20"}
        daemon.kill()
        daemon.restart()
        daemon.request_json("PATCH", session, {"budget": {"nodes": 9}})
        assert daemon.wait_for_state(session)["fetched"] == 9
        assert "uses the source" in daemon.assert_rejected("DELETE", "sources/numbers", status=409)
        assert "uses the source" in daemon.assert_rejected(
            "POST", "sources", {"definition": text + "title = 1"}, status=409
        )
        daemon.request_json("DELETE", session)
        assert daemon.request_json("POST", "sources", (text + "title = 1").encode())["definition"].endswith("title = 1")
        daemon.run_cli("source", "remove", "numbers")
        daemon.stop()
        daemon.restart()
        daemon.assert_rejected("GET", "sources/numbers", status=404)


def test_reserved_names_and_invalid_definitions_are_rejected(daemon):
    for name in "openalex", "website":
        assert name in daemon.assert_rejected("POST", "sources", NUMBERS.replace("numbers", name).encode(), status=409)
        assert "only a posted" in daemon.assert_rejected("DELETE", "sources/" + name, status=409)
    assert 'line 10, [node] txt: unknown key "txt"; did you mean "text"?' in daemon.assert_rejected(
        "POST", "sources", NUMBERS.replace("text =", "txt =").encode()
    )


def test_test_command_prints_requests_and_records(daemon, example_urls, tmp_path):
    output = daemon.run_cli(
        "source", "test", EXAMPLES / "numbers.ini", "07", "url=" + example_urls[0], "--replies"
    ).stdout
    for line in [
        f"GET {example_urls[0]}/nodes/07",
        "ok, HTTP 200",
        'reply: {"id": "7"',
        "Node 7",
        "text: the number 7",
        "last_digit: 7",
        "alias: 07",
        "Links: 3",
        "out\t14\tends in 4",
        "Spent: requests 1, credits 0",
    ]:
        assert line in output, output

    (tmp_path / "wrong.ini").write_text(NUMBERS.replace("$.id\n", "$.number\n"))
    failed = daemon.run_cli("source", "test", tmp_path / "wrong.ini", "7", "url=" + example_urls[0], check=False)
    assert (failed.returncode, failed.stderr) == (1, "spoor: line 9, [node] id: gave no id for this reply\n")
    report = daemon.post("sources/test", {"source": {"type": "node-api", "url": example_urls[0]}, "id": 0})
    assert (report["node"], report["problem"]) == (None, "it does not exist (HTTP 404)")


def test_records_resolve_by_id_then_title(daemon, start_server):
    service = OpenAlex(GRAPH)
    seeds = [
        "W1",
        "not-an-id",
        "W999",
        {"doi": "10.5555/PAPER.2", "title": "Ignored"},
        {"pmid": 4},
        {"doi": "10.5555/paper.999", "title": "Otters of Kind 3.", "year": "2021"},
        {"title": "Otters of kind 6", "year": 1999},
        {"note": "nothing"},
        "W1",
    ]
    request = {"source": {"type": "openalex", "url": start_server(service).url}, "seeds": seeds}
    dry_run = daemon.post("sources/resolve", {**request, "dry_run": True})
    assert (dry_run["estimate"], service.request_count) == (
        {"requests": 6, "credits": 10, "most_requests": 8, "most_credits": 30},
        0,
    )
    response = daemon.post("sources/resolve", request)
    assert [(seed["state"], seed["by"], seed["id"]) for seed in response["seeds"]] == [
        ("found", "id", "W1"),
        ("invalid", "id", None),
        ("missing", "id", None),
        ("found", "id", "W2"),
        ("found", "id", "W4"),
        ("found", "title", "W3"),
        ("missing", "title", None),
        ("invalid", "id", None),
        ("found", "id", "W1"),
    ]
    assert response["seeds"][2]["pasted"] == "W999"
    assert [seed["duplicate_of"] for seed in response["seeds"]] == [None] * 8 + [0]
    assert (
        response["spent"]
        == {"requests": service.request_count, "credits": service.credits}
        == {"requests": 7, "credits": 20}
    )


def test_seeds_resolve_in_batches_up_to_limit(daemon, start_server):
    source = {"type": "openalex", "url": start_server(OpenAlex(GRAPH)).url}
    seeds = [f"10.5555/paper.{node}" for node in range(1, 1001)]
    response = daemon.post("sources/resolve", {"source": source, "seeds": seeds})
    assert [seed["id"] for seed in response["seeds"]] == [f"W{node}" for node in range(1, 61)] + [None] * 940
    assert response["spent"] == {"requests": 10, "credits": 10}
    assert "1000" in daemon.assert_rejected("POST", "sources/resolve", {"source": source, "seeds": [*seeds, "W1"]})


def test_exhausted_quota_keeps_resolved_seeds(daemon, start_server):
    source = {"type": "openalex", "url": start_server(OpenAlex(GRAPH, allowance=10)).url}
    response = daemon.post("sources/resolve", {"source": source, "seeds": ["Otters of kind 3", "Otters of kind 6"]})
    assert [(seed["state"], seed["id"]) for seed in response["seeds"]] == [
        ("found", "W3"),
        ("unchecked", "title:Otters of kind 6"),
    ]
    assert "try again at 20" in daemon.assert_rejected(
        "POST", "sources/search", {"source": source, "query": "a"}, status=503
    )


def test_built_in_sources_resolve_seeds(daemon):
    graph = daemon.post("graphs", {"nodes": "id,text\na,First one\nb,Second one\n", "edges": "source,target\na,b\n"})
    response = daemon.post(
        "sources/resolve",
        {"source": {"type": "graph", "graph": graph["id"]}, "seeds": ["a", "c", {"id": "d", "title": "second one"}]},
    )
    assert [seed["id"] for seed in response["seeds"]] == ["a", None, "b"]
    response = daemon.post("sources/resolve", {"source": "website", "seeds": ["Example.org/a#b"]})
    assert (response["seeds"][0]["id"], response["spent"]["requests"]) == ("https://example.org/a", 0)


def test_test_route_accepts_website(daemon, start_server):
    server = start_server(
        lambda request: (
            (200, "User-agent: *\nDisallow: /private")
            if request.path == "/robots.txt"
            else (200, '<title>Home</title><a href="/next">Onward</a>', {"Content-Type": "text/html"})
        )
    )
    source = {"type": "website", "per_host": {"delay_ms": 0}}
    report = daemon.post("sources/test", {"source": source, "id": server.url})
    assert (report["node"]["title"], [link["id"] for link in report["links"]]) == ("Home", [server.url + "/next"])
    assert "robots" in daemon.post("sources/test", {"source": source, "id": server.url + "/private"})["problem"]
    assert "/private" not in [request.path for request in server.requests]


def test_query_length_limit(daemon, start_server):
    source = {"type": "openalex", "url": start_server(OpenAlex(GRAPH)).url}
    assert daemon.post("sources/search", {"source": source, "query": "a" * 1000})["nodes"] == []
    assert "1000 characters" in daemon.assert_rejected(
        "POST", "sources/search", {"source": source, "query": "a" * 1001}
    )


def test_webhook_response_size_limit(daemon, start_server, example_urls):
    server = start_server(lambda request: (200, "true".ljust(2**20 - 1 + int(json.loads(request.body)["id"]))))
    session = daemon.start_session(
        source={"type": "node-api", "url": example_urls[0], "retry_seconds": 1},
        seeds=["1", "2"],
        max_depth=0,
        judge={"type": "webhook", "url": server.url},
    )
    daemon.wait_for_state(session)
    assert [step["label"] for step in daemon.get_steps(session)] == ["target", None]


def test_concurrent_lookup_limit(daemon, start_server):
    is_released = threading.Event()
    server = start_server(lambda request: (is_released.wait(60), (200, {"id": "a"}))[1])
    request = {"source": {"type": "node-api", "url": server.url}, "id": "a"}
    with ThreadPoolExecutor(16) as pool:
        responses = [pool.submit(daemon.post, "sources/test", request) for _ in range(16)]
        try:
            wait_until(lambda: len(server.requests) == 16)
            assert "16 look-ups" in daemon.assert_rejected("POST", "sources/test", request, status=503)
        finally:
            is_released.set()
    assert [response.result()["id"] for response in responses] == ["a"] * 16


def test_example_node_api_and_webhook(daemon, example_urls):
    session = daemon.start_session(
        source={"type": "node-api", "url": example_urls[0]},
        seeds=["10"],
        budget={"nodes": 30},
        judge={"type": "webhook", "url": example_urls[1]},
    )
    assert daemon.wait_for_state(session)["fetched"] == 30
    assert all((step["label"] == "target") == step["node"].endswith("0") for step in daemon.get_steps(session))


def test_webhook_response_forms(daemon, start_server, example_urls):
    responses = {
        "1": ({"label": "target"}, "target"),
        "2": ({"label": "Other", "probability": 1}, "other"),
        "3": ({"probability": 0.8}, "target"),
        "4": ({"probability": 0.79}, "other"),
        "5": (True, "target"),
        "6": ({"label": None}, None),
        "7": ({"label": False}, "other"),
        "8": ({"probability": 80}, None),
    }

    def respond_as_judge(request):
        return (503, "busy") if len(server.requests) == 1 else (200, responses[json.loads(request.body)["id"]][0])

    server = start_server(respond_as_judge)
    session = daemon.start_session(
        source={"type": "node-api", "url": example_urls[0], "retry_seconds": 1},
        seeds=list(responses),
        max_depth=0,
        judge={"type": "webhook", "url": server.url, "threshold": 0.8},
    )
    daemon.wait_for_state(session)
    assert {step["node"]: step["label"] for step in daemon.get_steps(session)} == {
        node: label for node, (_, label) in responses.items()
    }
    assert json.loads(server.requests[0].body) == {"id": "1", "text": "the number 1", "attrs": {"last_digit": 1}}
    [failure] = daemon.get(f"{session}/failures")["failures"]
    assert failure["id"] == "8" and 'not: {"probability": 80}' in failure["reason"]


def test_webhook_404_fails_session_until_resumed(daemon, start_server, example_urls):
    response = [404, "no"]
    session = daemon.start_session(
        source={"type": "node-api", "url": example_urls[0]},
        seeds=["1"],
        budget={"nodes": 3},
        judge={"type": "webhook", "url": start_server(lambda request: tuple(response)).url},
    )
    status = daemon.wait_for_state(session)
    assert (status["state"], status["fetched"]) == ("failed", 1) and "check judge.url" in status["error"]
    response[:] = 200, {"label": "target"}
    daemon.post(session + "/resume")
    assert daemon.wait_for_state(session, "finished")["targets"] == 3


def test_resolve_marks_one_paper_under_several_ids(daemon, start_server):
    service = OpenAlex(GRAPH)
    seeds = ["W2", "10.5555/paper.1", "PMID: 1", {"id": "not-an-id", "doi": "10.5555/paper.2"}]
    response = daemon.post("sources/resolve", {"source": service.make_source(start_server(service)), "seeds": seeds})
    assert [seed["duplicate_of"] for seed in response["seeds"]] == [None, None, 1, 0]


def test_resolve_continues_past_a_failing_seed(daemon, start_server):
    service = OpenAlex(GRAPH, lambda call: "internal_error" if call.path == "/works/W2" else None)
    source = service.make_source(start_server(service))
    seeds = daemon.post("sources/resolve", {"source": source, "seeds": ["W1", "W2", "W3"]})["seeds"]
    assert [seed["state"] for seed in seeds] == ["found", "failed", "found"]
    assert "HTTP 500" in daemon.assert_rejected("POST", "sources/resolve", {"source": source, "seeds": ["W2"]}, 502)


def test_resolve_outlasts_429_and_splits_after_timeout(daemon, start_server):
    service = SemanticScholar(GRAPH, {1: "throttled", 2: "throttled", 3: "throttled", 4: "timeout"})
    request = {"source": service.make_source(start_server(service)), "seeds": [f"pmid:{node}" for node in range(1, 5)]}
    response = daemon.post("sources/resolve", request)
    assert ({seed["state"] for seed in response["seeds"]}, response["spent"]["requests"]) == ({"found"}, 6)


def test_test_route_reads_ten_pages_of_a_list(daemon, start_server):
    service = OpenAlex(MockGraph.from_links({citer: [1] for citer in range(2, 1200)}), is_minimal=True)
    report = daemon.post("sources/test", {"source": service.make_source(start_server(service)), "id": "W1"})
    assert (report["link_count"], report["spent"]["credits"], report["notes"][0]["kind"]) == (1000, 10, "cut_short")
