"""Each shipped definition crawls a loopback server that pages, limits and fails as its service does."""

import collections

import pytest

from mock_graph import MockGraph
from services import (
    ACCOUNT_SERVICES,
    PAPER_SERVICES,
    Bluesky,
    Crossref,
    GitHub,
    Mastodon,
    OpenAlex,
    PubMed,
    SemanticScholar,
)
from source_support import MockCrawl, shared_daemon  # noqa: F401

GRAPH = MockGraph.generate()
SMALL_GRAPH = MockGraph.generate(core_count=12, leaf_count=0)


@pytest.mark.parametrize("service_class", PAPER_SERVICES + ACCOUNT_SERVICES)
def test_crawl_is_complete_despite_faults(daemon, start_server, service_class):
    service = service_class(GRAPH, {3: "unavailable", 6: "truncated", 8: "limited"})
    crawl = MockCrawl(
        daemon,
        start_server,
        service,
        [service.get_raw_id(2), service.get_id(2), service.get_raw_id(999)],
        {"direction": "both"},
        expand="all",
    )
    assert crawl.labels == {
        service.get_id(node): "target" if "Otters" in text else "other" for node, text in GRAPH.texts.items()
    }
    assert [crawl.status[key] for key in ("failed", "cut_short", "withheld", "skipped")] == [1, 0, 0, 0]
    assert len(crawl.status["missing_seeds"]) == 1 and "999" in crawl.status["missing_seeds"][0]["id"]
    assert crawl.status["spent"]["requests"] == len(crawl.paths) > 8

    crawl.assert_complete()

    attrs = crawl.get_node(service.get_id(9))["attrs"]
    if service_class in PAPER_SERVICES:
        # OpenAlex and Semantic Scholar do not say which part of a name is the family name.
        assert attrs["authors"] == ["A Author" if service_class in (OpenAlex, SemanticScholar) else "Author, A"]
        assert [attrs[key] for key in ("venue", "year", "doi", "abstract", "volume", "pages")] == [
            "Journal J",
            2020,
            "10.5555/paper.9",
            "An apt apt abstract.",
            "12",
            "90-99",
        ]
        assert "retracted" not in attrs and attrs["type"]
    else:
        assert attrs["urls"] == ["https://site9.example"]

    # Only the three that failed are sent again, and at most one probe.
    request_counts = collections.Counter((request.path, request.body) for request in crawl.server.requests)
    assert sum(request_counts.values()) - len(request_counts) <= 4


@pytest.mark.parametrize("service_class", PAPER_SERVICES + ACCOUNT_SERVICES)
def test_search_returns_seeds(daemon, start_server, service_class):
    service = service_class(SMALL_GRAPH)
    source = service.make_source(start_server(service))
    response = daemon.post("sources/search", {"source": source, "query": "otters", "limit": 3})
    assert [node["id"] for node in response["nodes"]] == [service.get_id(node) for node in (3, 6, 9)]
    assert response["spent"] == {
        "requests": 1 + (service_class is PubMed),
        "credits": 10 if service_class is OpenAlex else 0,
    }


@pytest.mark.parametrize("service_class", PAPER_SERVICES)
def test_title_resolves_as_seed(daemon, start_server, service_class):
    service = service_class(SMALL_GRAPH)
    crawl = MockCrawl(daemon, start_server, service, ["Otters, of kind", "OTTERS of kind 6?"], max_depth=0)
    assert list(crawl.labels) == [service.get_id(6)]
    assert [seed["id"] for seed in crawl.status["missing_seeds"]] == ["title:Otters, of kind"]


@pytest.mark.parametrize("service_class", [SemanticScholar, Bluesky, Mastodon])
def test_listed_records_are_cached(daemon, start_server, service_class):
    service = service_class(SMALL_GRAPH)
    crawl = MockCrawl(daemon, start_server, service, [service.get_id(1)], {"direction": "out"}, expand="all")
    assert (len(crawl.labels), len(crawl.paths)) == (12, 1 + 12)


def test_openalex_references_cost_no_credits(daemon, start_server):
    service = OpenAlex(SMALL_GRAPH)
    crawl = MockCrawl(daemon, start_server, service, ["W1"], {"direction": "out"})
    assert (len(crawl.labels), len(crawl.paths), service.credits, crawl.status["spent"]["credits"]) == (12, 12, 0, 0)


def test_openalex_skips_preview_of_listed_citer(daemon, start_server):
    crawl = MockCrawl(daemon, start_server, OpenAlex(MockGraph.from_links({1: [2], 2: [1]})), ["W1"])
    assert (len(crawl.labels), len(crawl.paths)) == (2, 2)


@pytest.mark.parametrize("has_free_previews, requests, credits", [(False, 2, 1), (True, 61, 0)])
def test_openalex_batches_previews(daemon, start_server, has_free_previews, requests, credits):
    graph = MockGraph.from_links({1: list(range(2, 62))})
    service = OpenAlex(graph)
    crawl = MockCrawl(daemon, start_server, service, ["W1"], {"free_previews": has_free_previews})
    assert (len(crawl.labels), len(crawl.paths), service.credits) == (61, requests, credits)


@pytest.mark.parametrize("service_class", ACCOUNT_SERVICES)
def test_accounts_expand_only_follows_of_targets(daemon, start_server, service_class):
    service = service_class(GRAPH)
    crawl = MockCrawl(daemon, start_server, service, [service.get_id(3)], {"posts": 5})
    expanded, reached = [3], {3}
    for node in expanded:
        expanded += [
            target for target in GRAPH.out_links[node] if target not in reached and "Otters" in GRAPH.texts[target]
        ]
        reached.update(GRAPH.out_links[node])
    assert set(crawl.labels) == set(map(service.get_id, reached)) and len(expanded) < len(reached) < 30
    assert not any("followers" in path.lower() for path in crawl.paths)
    for node in reached:
        text = crawl.get_node(service.get_id(node))["text"]
        assert (text.count(GRAPH.texts[node]), text.count("Posted about beavers"), text.count("repost")) == (1, 1, 0)


@pytest.mark.parametrize("service_class, kept_count", [(OpenAlex, 100), (GitHub, 100), (Mastodon, 80)])
def test_max_pages_truncates_list(daemon, start_server, service_class, kept_count):
    service = service_class(GRAPH)
    crawl = MockCrawl(
        daemon, start_server, service, [service.get_id(1)], {"direction": "in", "max_pages": 1}, max_depth=1
    )
    assert len(crawl.labels) == 1 + kept_count
    assert crawl.get_issues("cut_short") == {
        service.get_id(1): f"only {kept_count} links were read, to stay within max_pages"
    }


def test_max_pages_truncates_unpaged_list(daemon, start_server):
    graph = MockGraph.generate(core_count=3, leaf_count=1001)
    source = {
        "type": "crossref",
        "url": start_server(Crossref(graph)).url,
        "direction": "in",
        "max_pages": 1,
        "blind": True,
    }
    report = daemon.post("sources/test", {"source": source, "id": "10.5555/paper.1"})
    assert (report["link_count"], [note["kind"] for note in report["notes"]]) == (1000, ["cut_short"])


@pytest.mark.parametrize("service_class", [SemanticScholar, Mastodon])
def test_withheld_list_is_reported(daemon, start_server, service_class):
    service = service_class(MockGraph.from_links({1: [3], 2: [], 3: []}))
    service.withheld_node = 1
    crawl = MockCrawl(daemon, start_server, service, [service.get_id(1), service.get_id(2)], {"direction": "out"})
    assert (list(crawl.get_issues("withheld")), crawl.status["fetched"], crawl.status["failed"]) == (
        [service.get_id(1)],
        2,
        0,
    )


@pytest.mark.parametrize("service_class", [Bluesky, Mastodon])
@pytest.mark.parametrize("is_seed", [False, True])
def test_opted_out_accounts_are_skipped(daemon, start_server, service_class, is_seed):
    service = service_class(
        MockGraph({1: [2] if is_seed else [2, 3], 2: [], 3: [4], 4: []}, {**GRAPH.texts, 3: "A quiet life"})
    )
    service.private_node = 3
    crawl = MockCrawl(
        daemon, start_server, service, [service.get_raw_id(node) for node in [1, 3][: 1 + is_seed]], expand="all"
    )
    assert (set(crawl.labels), crawl.status["skipped"]) == ({service.get_id(1), service.get_id(2)}, 1)
    assert not any(b"A quiet life" in file.read_bytes() for file in daemon.state_directory.iterdir() if file.is_file())


def test_moved_account_merges_with_successor(daemon, start_server):
    service = Mastodon(MockGraph.from_links({1: [2, 3], 2: [], 3: []}))
    service.moves = {2: 3}
    crawl = MockCrawl(daemon, start_server, service, [service.get_raw_id(1), service.get_raw_id(2)])
    assert set(crawl.labels) == {service.get_id(1), service.get_id(3)}
    assert crawl.get_node(service.get_id(2))["id"] == service.get_id(3)


def test_rejected_batch_is_halved(daemon, start_server):
    service = SemanticScholar(SMALL_GRAPH)
    source = service.make_source(start_server(service))
    response = daemon.post("sources/resolve", {"source": source, "seeds": ["CorpusId:91", "CorpusId:92"]})
    assert [seed["state"] for seed in response["seeds"]] == ["missing", "missing"]


@pytest.mark.parametrize("service_class", [kind for kind in PAPER_SERVICES if kind is not SemanticScholar])
def test_retracted_paper_is_marked(daemon, start_server, service_class):
    service = service_class(MockGraph(SMALL_GRAPH.out_links, SMALL_GRAPH.texts, {2: {"is_retracted": True}}))
    request = {"source": service.make_source(start_server(service)), "seeds": ["10.5555/paper.1", "10.5555/paper.2"]}
    seeds = daemon.post("sources/resolve", request)["seeds"]
    assert [seed["attrs"].get("retracted") for seed in seeds] == [None, "yes"]


@pytest.mark.parametrize("service_class", PAPER_SERVICES)
def test_dois_and_pmids_resolve_in_batches(daemon, start_server, service_class):
    service = service_class(GRAPH)
    source = service.make_source(start_server(service))
    for prefix in ["doi:10.5555/paper."] + ["pmid:"] * (service_class is not Crossref):
        response = daemon.post(
            "sources/resolve", {"source": source, "seeds": [f"{prefix}{n}" for n in range(111, 151)]}
        )
        assert [seed["id"] for seed in response["seeds"]] == [*map(service.get_id, range(111, 141)), *[None] * 10]
        assert {seed["state"] for seed in response["seeds"][30:]} == {"missing"}
        assert response["spent"]["requests"] <= 2 and response["spent"]["credits"] <= 1


@pytest.mark.parametrize("service_class", [OpenAlex, PubMed])
def test_pmcid_resolves_as_seed(daemon, start_server, service_class):
    service = service_class(SMALL_GRAPH)
    crawl = MockCrawl(daemon, start_server, service, ["PMC4", "PMC5", "PMC999"], max_depth=0)
    assert set(crawl.labels) == {service.get_id(4), service.get_id(5)}
    assert [seed["id"] for seed in crawl.status["missing_seeds"]] == ["pmcid:PMC999"]


def test_openalex_searches_for_a_question(daemon, start_server):
    service = OpenAlex(SMALL_GRAPH)
    source = service.make_source(start_server(service))
    for query in "Otters of kind 6?", "otte* AND 6", "6 | 999":
        assert [node["id"] for node in daemon.post("sources/search", {"source": source, "query": query})["nodes"]] == [
            "W6"
        ]


def test_crossref_lists_citer_without_doi(daemon, start_server):
    graph = MockGraph({1: [], 2: [1], 3: [1]}, GRAPH.texts, {3: {"doi": None}})
    crawl = MockCrawl(daemon, start_server, Crossref(graph), ["10.5555/paper.1"])
    assert set(crawl.labels) == {"10.5555/paper.1", "10.5555/paper.2"}
    assert "has no DOI" in crawl.get_issues("skipped")["pmid:3"]


def test_semantic_scholar_halves_oversized_pages(daemon, start_server):
    service = SemanticScholar(MockGraph.from_links({citer: [1] for citer in range(2, 130)}))
    service.max_limit = 300
    MockCrawl(daemon, start_server, service, [service.get_id(1)], {"direction": "in"}).assert_complete()


def test_malformed_bluesky_handle_is_missing(daemon, start_server):
    service = Bluesky(SMALL_GRAPH)
    request = {"source": service.make_source(start_server(service)), "seeds": ["-a.example.com", "user1.example.com"]}
    assert [seed["state"] for seed in daemon.post("sources/resolve", request)["seeds"]] == ["missing", "found"]


def test_remote_mastodon_account_is_skipped_for_discovery(daemon, start_server):
    service = Mastodon(MockGraph.from_links({1: [2]}))
    service.remote_node = 2
    crawl = MockCrawl(daemon, start_server, service, [service.get_id(1)])
    assert crawl.get_issues("skipped") == {service.get_id(2): "the remote account has not opted in to discovery"}


def test_retired_github_api_version_is_no_missing_account(daemon, start_server):
    source = {"type": "github", "url": start_server(lambda request: (410, {"message": "Version retired"})).url}
    assert daemon.post("sources/resolve", {"source": source, "seeds": ["user1"]})["seeds"][0]["state"] == "failed"
