"""Exports of real sessions, read by outside programs and by Spoor itself."""

import csv
import http.client
import io
import json
import re
import zipfile
from urllib.parse import unquote

import networkx
import pybtex.database
import pytest
import rispy
import yaml

from harness import Daemon, Server

SPECIAL_ID = '=odd "one", <&>'
# Two seeds. Each node links to those listed, and d is also cited by x.
LINKS = {"s": ["a", "b"], "t": [SPECIAL_ID], "a": ["s", "d"], "b": [], SPECIAL_ID: ["e"], "d": ["f", "g"], "e": ["g"]}
SEED_OF = {"s": "s", "a": "s", "b": "s", "d": "s", "t": "t", SPECIAL_ID: "t", "e": "t"}
AUTHORS = ["Doe, J.", "Roe, RS", "World Health Organization"]
TARGETS = {"s", "a", "d", SPECIAL_ID}
EDGES = {(node, other) for node in LINKS for other in LINKS[node]} | {("x", "d")}
FETCHED_EDGES = {edge for edge in EDGES if set(edge) <= set(LINKS)}


def make_attrs(node):
    number = list(LINKS).index(node)
    return {
        "title": f"Étude {node}",
        "authors": ["J. Doe", "Roe RS", "World Health Organization"],
        "volume": 3,
        "issue": "2",
        "pages": "244-55",
        "type": "book-chapter",
        "venue": "Cell",
        "year": 2000 + number,
        "doi": f"10.1000/{number}",
        "pmid": str(100 + number),
        "abstract": "One.\nER  - \nTwo.",
        "class": ["X" if node in TARGETS else "Y", "Z"],
    }


def serve_node(request):
    node = unquote(request.path.rsplit("/", 1)[1])
    neighbors = [{"id": other, "text": "preview of " + other, "direction": "out"} for other in LINKS[node]]
    if node == "d":
        neighbors.append({"id": "x", "direction": "in"})
    return 200, {"id": node, "text": f"text\x01 of {node}", "attrs": make_attrs(node), "neighbors": neighbors}


JUDGE = {"type": "field", "field": "class", "equals": "X"}


@pytest.fixture(scope="module")
def crawled_session(tmp_path_factory):
    with Daemon(tmp_path_factory.mktemp("export")) as daemon, Server(serve_node) as server:
        session = daemon.start_session(
            name="a test",
            source={"type": "node-api", "url": server.url},
            seeds=["s", "t"],
            judge=JUDGE,
            strategy="bfs",
            budget={"nodes": 7},
            known_targets=["d", "f"],
        )
        assert daemon.wait_for_state(session)["fetched"] == 7
        daemon.post(session + "/labels", {"node": "e", "label": "other", "note": "wrong species"})

        def export(query):
            reply = daemon.request("GET", f"{session}/export?{query}")
            assert reply.status == 200, reply.text
            return reply

        yield daemon, session, export


def parse_lines(reply):
    return [json.loads(line) for line in reply.body.splitlines()]


def test_json_lines_follow_the_steps(crawled_session):
    daemon, session, export = crawled_session
    nodes = parse_lines(export("format=jsonl"))
    assert [(node["step"], node["id"], node["label"]) for node in nodes] == [
        (step["step"], step["node"], step["label"]) for step in daemon.get_steps(session)
    ]
    assert {node["id"]: node["seed"] for node in nodes} == SEED_OF
    assert all(node["attrs"] == make_attrs(node["id"]) for node in nodes)
    assert [(node["id"], node["note"], node["depth"]) for node in nodes if node["labelled_by"] == "person"] == [
        ("e", "wrong species", 2)
    ]
    assert {node["id"] for node in parse_lines(export("format=jsonl&label=target"))} == TARGETS


def test_the_frontier_is_ranked_as_the_crawl_ranks_it(crawled_session):
    daemon, session, export = crawled_session
    nodes = parse_lines(export("format=jsonl&nodes=frontier"))
    assert [node["id"] for node in nodes] == [node["id"] for node in daemon.get(session + "/next")["nodes"]]
    assert {(node["step"], node["label"]) for node in nodes} == {(None, None)}
    assert [(node["seed"], node["text"]) for node in nodes if node["id"] == "f"] == [("s", "preview of f")]
    assert parse_lines(export("format=jsonl&nodes=all")) == parse_lines(export("format=jsonl")) + nodes


def test_csv_is_the_default_and_holds_no_formula(crawled_session):
    reply = crawled_session[2]("label=target")
    assert reply.headers["Content-Disposition"] == 'attachment; filename="spoor-1-target.csv"'
    rows = list(csv.DictReader(io.StringIO(reply.body.decode("utf-8-sig"), newline="")))
    assert {row["id"] for row in rows} == TARGETS - {SPECIAL_ID} | {"'" + SPECIAL_ID}
    assert {(row["authors"], row["included"]) for row in rows} == {("; ".join(AUTHORS), "1")}


@pytest.mark.parametrize("name", ["ris", "bibtex", "csv"])
def test_references_survive_a_round_trip(crawled_session, name):
    daemon, session, export = crawled_session
    imported = daemon.post("imports", export("format=" + name).body)
    assert (imported["format"], imported["problems"]) == (name, [])
    assert [(record["id"], record["label"]) for record in imported["records"]] == [
        (step["node"], step["label"]) for step in daemon.get_steps(session)
    ]
    for record in imported["records"]:
        attrs = make_attrs(record["id"])
        assert [record[key] for key in ("authors", "volume", "type")] == [AUTHORS, "3", "chapter"]
        assert record.get("note") == ("wrong species" if record["id"] == "e" else None)
        for key in "title", "venue", "year", "issue", "doi", "pmid":
            assert record[key] == attrs[key]
        assert record["text"] == attrs["title"] + "\nOne. ER - Two."


def test_rispy_and_pybtex_read_the_whole_record(crawled_session):
    export = crawled_session[2]
    record = rispy.loads(export("format=ris").text.replace("\r\n", "\n"))[0]
    keys = "type_of_reference", "authors", "volume", "number", "start_page", "end_page", "secondary_title"
    assert [record[key] for key in keys] == ["CHAP", AUTHORS, "3", "2", "244", "255", "Cell"]
    entry = pybtex.database.parse_string(export("format=bibtex").text, "bibtex").entries["spoor1"]
    assert [person.last_names for person in entry.persons["author"]] == [
        ["Doe"],
        ["Roe"],
        ["{World Health Organization}"],
    ]
    assert [entry.type, *map(entry.fields.get, ("booktitle", "volume", "number", "pages"))] == [
        "incollection",
        "Cell",
        "3",
        "2",
        "244--255",
    ]


def test_markdown_has_one_safely_named_file_for_each_node(crawled_session):
    archive = zipfile.ZipFile(io.BytesIO(crawled_session[2]("format=markdown").body))
    pages = {name: archive.read(name).decode().split("---\n", 2) for name in archive.namelist()}
    assert {yaml.safe_load(metadata)["id"] for _, metadata, _ in pages.values()} == set(LINKS)
    [(_, _, body)] = [page for name, page in pages.items() if name.endswith("-odd-one.md")]
    assert body == '\ntext\x01 of =odd "one", \\<&>\n'


def test_an_unknown_extension_is_rejected(crawled_session, tmp_path):
    process = crawled_session[0].run_cli("export", 1, "-o", tmp_path / "out.parquet", check=False)
    assert process.returncode and ".parquet" in process.stderr and not list(tmp_path.iterdir())
    crawled_session[0].run_cli("export", 1, "--format", "jsonl", "-o", tmp_path / "out.ndjson")
    assert len((tmp_path / "out.ndjson").read_text().splitlines()) == 7


def test_graphml_loads_in_networkx(crawled_session):
    graph = networkx.read_graphml(io.BytesIO(crawled_session[2]("format=graphml").body))
    assert type(graph) is networkx.DiGraph and set(graph.edges) == FETCHED_EDGES
    assert dict(graph.nodes(data="seed")) == SEED_OF
    assert [graph.nodes["s"][key] for key in ("step", "year", "label", "class")] == [1, 2000, "target", "X|Z"]
    complete_graph = networkx.read_graphml(io.BytesIO(crawled_session[2]("format=graphml&nodes=all").body))
    assert sorted(complete_graph.edges) == sorted(EDGES)


def test_an_exported_graph_can_be_crawled_session_again(crawled_session, tmp_path):
    daemon = crawled_session[0]
    daemon.run_cli("export", 1, "-o", tmp_path / "graph.zip")
    assert zipfile.ZipFile(tmp_path / "graph.zip").testzip() is None
    zipfile.ZipFile(tmp_path / "graph.zip").extractall(tmp_path / "directory")
    daemon.run_cli("export", 1, "-o", tmp_path / "graph.graphml")
    for path in "graph.zip", "directory", "graph.graphml":
        graph = daemon.upload_graph(tmp_path / path)
        assert daemon.get("graphs/" + graph)["edges"] == len(FETCHED_EDGES)
        session = daemon.start_session(source={"type": "graph", "graph": graph}, seeds=["s", "t"], judge=JUDGE)
        daemon.wait_for_state(session)
        assert {step["node"] for step in daemon.get_steps(session) if step["label"] == "target"} == TARGETS


def test_hand_made_archives_are_read(crawled_session):
    def make_zip(*names):
        with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
            for name in names:
                archive.writestr(name, "from;to\na;b\n")
        return buffer.getvalue()

    daemon, others = crawled_session[0], [str(number) for number in range(9999)]
    assert daemon.post("graphs", make_zip("my graph/Edges.CSV", "__MACOSX/my graph/._Edges.CSV"))["edges"] == 1
    assert "no edges.csv" in daemon.assert_rejected("POST", "graphs", make_zip("notes.txt"))
    assert "more than one" in daemon.assert_rejected("POST", "graphs", make_zip("a/edges.csv", "b/edges.csv"))
    assert "truncated" in daemon.assert_rejected("POST", "graphs", make_zip("edges.csv")[:-30])
    assert daemon.post("graphs", make_zip("edges.csv", *others))["edges"] == 1
    assert "10000 files" in daemon.assert_rejected("POST", "graphs", make_zip("edges.csv", "last", *others), 413)


def parse_report(text):
    """Maps each heading to its value. A line without a heading continues the value above."""
    report, heading = {}, None
    for line in text.splitlines():
        heading = line[:30].strip() or heading
        report[heading] = f"{report.get(heading, '')} {line[30:]}".strip()
    return report


def test_the_report_and_exports_of_a_review_show_files_copies_and_skips(daemon):
    paper = {"title": "Otter diet in upland rivers", "doi": "10.1000/a", "year": 2020}
    others = [{"id": f"r{number}", "title": f"Herons on island {number}"} for number in range(4)]
    session = daemon.start_session(
        imports=[
            {"name": "scopus.ris", "records": [{"id": "a", **paper}, *others]},
            {"name": "pubmed.nbib", "records": [{"id": "b", **paper}]},
        ],
        judge={"type": "human"},
    )
    for node, label in ("a", "target"), ("r0", "other"), ("r1", "skip"):
        daemon.post(session + "/labels", {"node": node, "label": label})
    report = parse_report(daemon.request("GET", session + "/export?format=report").text)
    counts = "Identified", "Duplicates removed", "Read", "Unread", "Skipped by a person"
    assert [report[heading] for heading in counts] == ["6", "1", "2", "3", "1"]
    assert re.match(r"scopus.ris \d{4}-\d\d-\d\d, 5 records \(4 found only here\), 1 relevant pubmed", report["File"])
    [node] = parse_lines(daemon.request("GET", session + "/export?format=jsonl&label=target"))
    assert (node["duplicates"], node["origins"]) == (["b"], ["scopus.ris", "pubmed.nbib"])
    [row] = csv.DictReader(io.StringIO(daemon.request("GET", session + "/export?label=target").text))
    assert (row["duplicates"], row["origins"]) == ("b", "scopus.ris; pubmed.nbib")


def test_the_report_lists_queries_later_seeds_and_every_strategy(daemon):
    graph = daemon.post("graphs", {"nodes": "id,text\na,otter\nb,otter\nc,vole\nd,owl\n", "edges": "a,b\nb,c\n"})["id"]
    session = daemon.start_session(
        sources=[{"type": "graph", "graph": graph}],
        queries=[{"query": "otter"}],
        judge={"type": "regex", "pattern": "otter"},
        strategy="bfs",
        budget={"nodes": 2},
    )
    daemon.wait_for_state(session)
    daemon.post(session + "/seeds", {"seeds": ["d", "nowhere"]})
    daemon.request_json("PATCH", session, {"budget": {"nodes": 9}, "strategy": "dfs"})
    daemon.wait_for_state(session)
    report = parse_report(daemon.request("GET", session + "/export?format=report").text)
    assert [report[heading] for heading in ("Seeds", "Seeds not found")] == ["2: d, nowhere", "1: nowhere"]
    assert report["Order of reading"] == "bfs, then dfs"
    assert re.match(r"otter .*, \d{4}-\d\d-\d\d, 2 hits, 2 records", report["Query"])
    assert "crawls this graph" in daemon.assert_rejected("DELETE", "graphs/" + graph, None, 409)


def test_the_report_says_how_the_search_went(crawled_session):
    report = parse_report(crawled_session[2]("format=report").text)
    expected = {
        "Seeds": "2: s, t",
        "Identified": "10",
        "Read": "7",
        "Targets": "4",
        "Unread": "3",
        "Duplicates removed": "0",
        "Judged by a person": "1",
        "Depth": "reached 2, with no limit",
        "Judge": "field (field: class, equals: X)",
        "Stopped": "the budget was spent: at most 7 nodes",
    }
    assert {key: report[key] for key in expected} == expected
    assert report["Recall"].startswith("1 of 2 known targets") and report["Dates"].endswith(" UTC")


def test_a_refusal_names_the_cause_and_keeps_the_old_file(crawled_session, tmp_path):
    daemon, session, _ = crawled_session
    assert 'did you mean "bibtex"' in daemon.assert_rejected("GET", session + "/export?format=bibtx")
    assert "no references" in daemon.assert_rejected("POST", "imports", b"")
    (tmp_path / "old.ris").write_text("old")
    assert "target" in daemon.run_cli("export", 1, "--label", "targt", "-o", tmp_path / "old.ris", check=False).stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
    assert daemon.run_cli("export", 1, "--format", "ris").stdout.count("TY  - ") == 7


def test_imported_records_serve_as_they_are(crawled_session, start_server):
    daemon, _, export = crawled_session
    records = {record["id"]: record for record in daemon.post("imports", export("format=ris").body)["records"]}
    session = daemon.start_session(
        source={"type": "node-api", "url": start_server(serve_node).url},
        seeds=[records["s"]],
        judge=JUDGE,
        prior_labels=[records["b"]],
        known_targets=[records["d"]],
        max_depth=2,
    )
    assert daemon.wait_for_state(session)["recall"] == 1
    assert [step["node"] for step in daemon.get_steps(session)] == ["s", "a", "d"]


def test_a_large_export_is_complete_and_a_stalled_one_blocks_nothing(daemon, tmp_path):
    count, padding = 5000, "x" * 300
    (tmp_path / "edges.csv").write_text("".join(f"hub,{number}{padding}\n" for number in range(count)))
    session = daemon.start_session(
        source={"type": "graph", "graph": daemon.upload_graph(tmp_path / "edges.csv")},
        seeds=["hub"],
        judge={"type": "regex", "pattern": "x"},
        strategy="bfs",
        budget={"nodes": 4200},
    )
    daemon.wait_for_state(session)
    archive = zipfile.ZipFile(io.BytesIO(daemon.request("GET", session + "/export?format=graph&nodes=all").body))
    assert len(set(archive.read("nodes.csv").splitlines())) == 2 + count
    assert sorted(archive.read("edges.csv").splitlines()[1:]) == sorted((tmp_path / "edges.csv").read_bytes().split())

    stalled = http.client.HTTPConnection("127.0.0.1", daemon.port)
    stalled.request(
        "GET", f"/api/v1/{session}/export?format=graphml&nodes=all", headers={"Authorization": "Bearer " + daemon.token}
    )
    reply = stalled.getresponse()
    daemon.request_json("PATCH", session, {"budget": {"nodes": 4300}})
    assert daemon.wait_for_state(session)["fetched"] == 4300
    graph = networkx.read_graphml(io.BytesIO(reply.read()))
    assert (len(graph), sum(step is not None for _, step in graph.nodes(data="step"))) == (count + 1, 4200)
