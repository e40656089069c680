"""Workflows in a real browser. The interactions are in web/test/scenarios/; their effects are asserted here."""

import base64
import csv
import html
import io
import re
import threading
import time
import zipfile
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest

from browser import run_scenario
from cluster import NATS_SERVER, Cluster
from harness import TIMEOUT_SECONDS, Daemon, run_cli
from library import Library
from services import EuropePmc
from test_embeddings import RECORDS, EmbeddingServer
from test_llm_judge import ChatServer

MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script><b id="injected">bold</b>'
MANUAL_PAGE_COUNT = 40


def parse_csv(download):
    return list(csv.DictReader(io.StringIO(download["text"].lstrip("\ufeff"))))


def write_file(path, text):
    path.write_text(text)
    return path


def format_ris(papers):
    return "".join(paper.ris() for paper in papers)


def serve_manual(request):
    """A manual in which every fourth page is about replication."""
    match = re.fullmatch(r"/page/(\d+)", request.path)
    if not match or int(match[1]) >= MANUAL_PAGE_COUNT:
        return 404, "no such page"
    page = int(match[1])
    title = f"Replication, part {page}" if page % 4 == 0 else f"Data types, part {page}"
    head = f'<title>{title}</title><meta name="author" content="Ada Writer"><meta name="date" content="2024-03-01">'
    text = f"{title} explains how to set it up, one step after another. " * 12 + f"It ends at write-ahead log {page}."
    links = "".join(f'<li><a href="/page/{to}">chapter {to}</a>' for to in (page + 1, page + 4, page * 2))
    return 200, f"{head}<h1>{title}</h1><p>{text}<ul>{links}</ul>", {"Content-Type": "text/html"}


def serve_triangle(request):
    node = request.path[-1]
    return 200, {
        "id": node,
        "text": f"{node} at {time.monotonic()}",
        "attrs": {"title": node},
        "neighbors": ["a", "b", "c"],
    }


def start_triangle_session(daemon, start_server, **request):
    source = {"type": "node-api", "url": start_server(serve_triangle).url}
    session = daemon.start_session(source=source, seeds=["a"], judge={"type": "regex", "pattern": "."}, **request)
    daemon.wait_for_state(session)
    return session


def test_review_goes_from_five_papers_to_an_export(daemon, start_server, tmp_path):
    library = Library()
    seeds, screened = library.papers[90:105:3], [paper for paper in library.papers[:60] if not paper.relevant]
    seed_text = seeds[0].ris(with_doi=False) + format_ris(seeds[1:]) + "TY  - JOUR\nER  - \n"

    result = run_scenario(
        "literature-review",
        daemon,
        serviceUrl=start_server(library).url,
        seedFile=write_file(tmp_path / "seeds.ris", seed_text),
        screenedFile=write_file(tmp_path / "screened.ris", format_ris(screened)),
        testSetFile=write_file(tmp_path / "test-set.ris", format_ris(library.papers[150:180:3])),
    )

    exported_titles = set(re.findall(r"^TI  - (.*?)\r?$", result["ris"]["text"], re.MULTILINE))
    assert exported_titles == {paper.title for paper in seeds} | set(result["includedTitles"])
    assert 0 < len(result["includedTitles"]) < len(result["screenedTitles"])
    assert not {paper.title for paper in screened + seeds} & set(result["screenedTitles"])
    assert "openalex" in result["report"]["text"].lower()
    assert seeds[1].doi in result["report"]["text"]
    labels = daemon.get("sessions/1/labels?limit=100")["labels"]
    assert {"Check the dose", "On second thought"} <= {label["note"] for label in labels}
    assert daemon.get("sessions/1")["recall_counts"]["of"] == 10
    assert daemon.get("settings")["secrets"] == ["openalex"]


@pytest.mark.slow
def test_review_combines_files_a_search_and_two_indexes(daemon, start_server, tmp_path):
    library = Library()
    retracted_title = "Insulin pumps cure jet lag"
    article = "TY  - JOUR\nTI  - Insulin needs of night nurses\nAU  - Doe, Jane\nAU  - Roe, Ann\n{}ER  - \n\n"
    pubmed = format_ris(library.papers[:12]) + article.format("PY  - 2021\nJO  - Diabetes Care\nVL  - 44\n")
    scopus = format_ris(library.papers[8:20]) + article.format("PY  - 2020\nJO  - medRxiv\n")
    query = "inhaled insulin ketoacidosis"
    hit_count = len(library.graph.search(query))

    result = run_scenario(
        "combined-search",
        daemon,
        serviceUrls={
            "OpenAlex": start_server(library).url,
            "Europe PMC": start_server(EuropePmc(library.graph)).url + EuropePmc.base_path,
        },
        files=[
            write_file(tmp_path / "pubmed.ris", pubmed),
            write_file(tmp_path / "scopus.ris", scopus),
            write_file(tmp_path / "notices.csv", f"title,retracted\n{retracted_title},true\n"),
        ],
        laterFile=write_file(tmp_path / "later.ris", format_ris(library.papers[200:203])),
        query=query,
        hitCount=hit_count,
        retractedTitle=retracted_title,
    )

    record_counts = {row[0].splitlines()[0].strip(): int(row[1]) for row in result["yieldRows"]}
    assert record_counts["The file pubmed.ris"] == record_counts["The file scopus.ris"] == 13
    assert record_counts["The file later.ris"] == 3
    assert record_counts[f"The search “{query}”"] == hit_count > 0
    status = daemon.get("sessions/1")
    assert [source["type"] for source in status["sources"]] == ["openalex", "europe-pmc"]
    assert status["max_depth"] == 1


@pytest.mark.slow
def test_two_reviewers_screen_and_the_owner_resolves_their_conflict(daemon, tmp_path):
    titles = ["Otter diet in rivers", "Mink or otter: a field key", "Heron colonies"]
    file = write_file(tmp_path / "search.csv", "title\n" + "\n".join(titles))

    result = run_scenario("review-team", daemon, file=file, titles=titles)

    labels = {node["title"]: node["label"] for node in daemon.get("sessions/1/nodes")["nodes"]}
    assert labels == dict(zip(titles, ["target", "other", "other"], strict=True))
    reasons = daemon.get("sessions/1/flow")["databases"]["reasons"]
    assert {reason["name"]: reason["count"] for reason in reasons} == {"Wrong species": 1, "Wrong design": 1}
    assert "search.csv" in result["svg"]["text"]


@pytest.mark.slow
def test_criteria_are_tried_applied_and_changed(daemon, start_server, tmp_path):
    titles = ["Otter survey 0", "Heron survey 1", "Heron survey 2", "Heron survey 3"]
    file = write_file(tmp_path / "search.csv", "title\n" + "\n".join(titles))

    run_scenario("llm-judge", daemon, file=file, serverUrl=start_server(ChatServer()).url + "/v1")

    daemon.wait_for_state("sessions/1")
    assert {node["title"] for node in daemon.get("sessions/1/nodes?label=target")["nodes"]} == set(titles[1:])


@pytest.mark.slow
def test_embeddings_are_set_up_and_rank_the_first_record(daemon, start_server, tmp_path):
    file = write_file(tmp_path / "search.csv", "title\n" + "\n".join(record["title"] for record in RECORDS))

    run_scenario("embeddings", daemon, file=file, serverUrl=start_server(EmbeddingServer()).url + "/v1")

    assert daemon.get("sessions/1")["embeddings"] == {"stored": len(RECORDS) + 1, "pending": 0, "failed": 0}


def test_repeated_and_stale_actions_change_nothing_unseen(daemon, start_server):
    library = Library()
    session = daemon.start_session(
        source={"type": "openalex", "url": start_server(library).url}, seeds=[library.papers[90].doi], judge="human"
    )

    result = run_scenario("repeated-actions", daemon, session=session)

    expected = {title: ("other", None) for title in result["excludedTitles"]}
    expected |= {title: ("target", None) for title in result["includedTitles"]}
    expected[result["excludedTitles"][0]] = ("target", "Only the note changed")
    expected[result["includedTitles"][-1]] = ("other", None)
    expected[result["conflictTitle"]] = ("target", "From the second tab")
    decisions = daemon.get(session + "/labels?latest=true")["labels"]
    assert {decision["title"]: (decision["label"], decision["note"]) for decision in decisions} == expected
    assert daemon.get(session)["state"] == "paused"
    assert daemon.get("settings")["secrets"] == ["openalex"]


@pytest.mark.slow
def test_seeds_are_shown_as_given_and_survive_navigation(daemon, start_server, tmp_path, cleanup):
    library, is_finished = Library(), threading.Event()
    slow_server = start_server(lambda request: is_finished.wait(TIMEOUT_SECONDS) and None)
    cleanup.callback(is_finished.set)
    papers = [library.papers[index] for index in (96, 90, 99, 96, 93)]
    lines = [paper.doi for paper in papers]
    lines[1], lines[3] = "https://doi.org/" + lines[1], "PMID:97"

    run_scenario(
        "seeds",
        daemon,
        serviceUrl=start_server(library).url,
        slowServiceUrl=slow_server.url,
        pastedLines=lines,
        expectedTitles=[paper.title for paper in papers],
        seedsAsTestSetFile=write_file(tmp_path / "seeds.ris", format_ris(papers[:3])),
        testSetFile=write_file(tmp_path / "test-set.ris", format_ris(library.papers[150:180:3])),
        unknownDoi="10.5555/paper.9999",
        laterDoi=library.papers[0].doi,
    )

    seeds = daemon.get("sessions/1/seeds")["seeds"]
    assert sorted(seed["input"] for seed in seeds) == sorted(library.papers[index].doi for index in (96, 90, 99, 93, 0))
    assert daemon.get("sessions/1")["recall_counts"]["of"] == 10


@pytest.mark.slow
def test_gaps_and_retries_are_never_called_everything(daemon, start_server):
    library = Library()
    webhook = start_server(lambda request: (200, {"label": "target"}))

    def start_session(respond, source_type, seed, **options):
        url = start_server(respond).url
        source = {"type": source_type, **({} if source_type == "website" else {"url": url}), **options}
        seeds = [url + seed] if source_type == "website" else [{"id": seed, "label": "target"}]
        return daemon.start_session(
            source=source,
            seeds=seeds,
            judge="human" if source_type == "openalex" else {"type": "regex", "pattern": "."},
        )

    def forbid_links(request):
        is_robots = request.path == "/robots.txt"
        return (200, "User-agent: *\nAllow: /page/0\nDisallow: /\n") if is_robots else serve_manual(request)

    def fail_lists(request):
        return (502, "Bad Gateway") if "filter=cite" in request.path else library(request)

    robots_session = start_session(forbid_links, "website", "/page/0")
    incomplete_session = start_session(fail_lists, "openalex", "W1", retry_seconds=1)
    for session in (robots_session, incomplete_session):
        daemon.wait_for_state(session)

    result = run_scenario(
        "status-messages",
        daemon,
        completeSession=start_triangle_session(daemon, start_server),
        robotsSession=robots_session,
        retryingSession=start_session(lambda request: (503, "down"), "node-api", "a", retry_seconds=3600),
        incompleteSession=incomplete_session,
        siteUrl=start_server(serve_manual).url,
        webhookUrl=webhook.url + "/judge",
    )

    assert result["token"] != daemon.token
    assert [request.headers["Authorization"] for request in webhook.requests] == ["Bearer a-secret-for-the-test"]


@pytest.mark.slow
def test_website_is_crawled_checked_and_exported(daemon, start_server):
    site = start_server(serve_manual)

    result = run_scenario("website-corpus", daemon, siteUrl=site.url)

    expected_urls = {f"{site.url}/page/{page}" for page in range(0, MANUAL_PAGE_COUNT, 4) if page != 8}
    assert {row["id"] for row in parse_csv(result["csv"])} == expected_urls
    archive = zipfile.ZipFile(io.BytesIO(base64.b64decode(result["markdown"]["base64"])))
    assert sum(name.endswith(".md") for name in archive.namelist()) == len(expected_urls)
    assert [session["name"] for session in daemon.get("sessions")["sessions"]] == ["replication"]


def test_demo_is_watched_and_controlled_behind_a_proxy(tmp_path):
    with Daemon(tmp_path, "--demo") as daemon:
        result = run_scenario("demo", daemon)
        assert daemon.get("sessions/1")["budget"]["nodes"] == result["budget"]


def test_markup_in_crawled_text_stays_text(daemon, start_server):
    ids = ["javascript:document.title=1", MARKUP, "a/../b?c#d&e", *(f"{MARKUP}{number}" for number in range(6))]

    def serve_node(request):
        node = unquote(request.path.removeprefix("/nodes/"))
        if node not in ids:
            return 404, html.escape(node)
        attrs = {"title": f"{MARKUP} {ids.index(node)}", "url": ids[0], "authors": [MARKUP], MARKUP: "data:text/html,x"}
        return 200, {
            "id": node,
            "text": f"{MARKUP} (a+b) {'w' * 300}",
            "attrs": attrs,
            "neighbors": [{"id": other, "text": MARKUP} for other in ids],
        }

    session = daemon.start_session(
        name=MARKUP,
        source={"type": "node-api", "url": start_server(serve_node).url},
        seeds=[ids[0], MARKUP + "gone"],
        judge={"type": "human"},
        keywords=["(a+b)", "<script>"],
        description=MARKUP,
    )

    run_scenario("markup-in-text", daemon, markup=MARKUP)

    assert daemon.get(session)["targets"] == 4


@pytest.mark.slow
def test_read_only_token_is_offered_no_change(daemon, start_server):
    start_triangle_session(daemon, start_server, budget={"nodes": 2})

    result = run_scenario("read-only-access", daemon, token=(daemon.state_directory / "read-token").read_text().strip())

    assert len(parse_csv(result["csv"])) == 2


@pytest.mark.slow
@pytest.mark.skipif(not NATS_SERVER, reason="nats-server is not installed")
def test_model_is_trained_while_workers_fetch(tmp_path, cleanup, start_server):
    cluster, library = Cluster(tmp_path, cleanup), Library()
    worker = cluster.add_worker()
    session = cluster.daemon.start_session(
        source={"type": "openalex", "url": start_server(library).url},
        judge={"type": "model"},
        seeds=[library.papers[90].doi],
        keywords=["insulin"],
    )

    run_scenario("model-training", cluster.daemon, workerId=worker.id, answerCount=5)

    assert len(cluster.daemon.get(session + "/labels")["labels"]) == 5
    status = cluster.daemon.get(session)
    assert status["targets"] + status["others"] > 5


@pytest.mark.slow
def test_graph_is_uploaded_compared_and_analyzed(daemon, tmp_path):
    graph = tmp_path / "graph"
    run_cli("generate", "scale-free", graph, "--nodes", 400)

    result = run_scenario("graph-study", daemon, nodeFile=graph / "nodes.csv", edgeFile=graph / "edges.csv")

    assert {"guided", "bfs", "uniform-node"} <= {row["strategy"] for row in parse_csv(result["curves"])}
    assert result["firstClass"] in result["curves"]["text"]
    assert result["curves"]["name"] != result["secondCurves"]["name"]
    svg = ElementTree.fromstring(result["svg"]["text"])
    assert svg.tag == "{http://www.w3.org/2000/svg}svg"
    assert {f"Recall for class = {result['firstClass']}", "guided"} <= set(svg.itertext())
    assert result["topNodeId"] == run_cli("analyze", "pagerank", graph).stdout.splitlines()[1].split(",")[0]
    assert len({row["id"] for row in parse_csv(result["sample"])}) == 30
    assert daemon.get("sessions/1")["fetched"] == 50


@pytest.mark.slow
def test_graph_columns_are_chosen_in_a_preview(daemon, tmp_path):
    rows = "".join(f"{number},author 0,author {number}\n" for number in range(1, 2708))

    run_scenario(
        "graph-columns", daemon, edgeFile=write_file(tmp_path / "edges.csv", "edge_id,author1,author2\n" + rows)
    )

    assert [(graph["nodes"], graph["edges"]) for graph in daemon.get("graphs")["graphs"]] == [(2708, 2707)]
