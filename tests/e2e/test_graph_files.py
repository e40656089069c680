"""Graph files as networkx, igraph and spreadsheets write them, and the preview of an upload."""

import io
import json
import random
from pathlib import Path

import igraph
import networkx
import openpyxl
import pytest

from harness import Daemon

INPUTS = Path(__file__).parent / "inputs"


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    with Daemon(tmp_path_factory.mktemp("graphs")) as daemon:
        yield daemon


def generate_graph(seed):
    graph = networkx.gnp_random_graph(12, 0.25, seed, directed=True)
    networkx.add_cycle(graph, graph)
    graph = networkx.relabel_nodes(graph, {node: f"né{chr(ord('a') + node)}&" for node in graph})
    rng = random.Random(seed)
    networkx.set_node_attributes(graph, {node: rng.choice(["big cat", "owl"]) for node in graph}, "kind")
    return graph


def download_graph(daemon, graph_id, seed):
    session = daemon.start_session(
        source={"type": "graph", "graph": graph_id}, seeds=[seed], judge={"type": "regex", "pattern": "."}, expand="all"
    )
    daemon.wait_for_state(session)
    return networkx.read_graphml(io.BytesIO(daemon.request("GET", session + "/export?format=graphml").body))


def make_igraph_writer(method, name_attribute="name"):
    def write_graph(graph, path):
        converted = igraph.Graph.from_networkx(graph, vertex_attr_hashable=name_attribute)
        getattr(converted, method)(str(path))

    return write_graph


def write_matrix(graph, path):
    rows = [["", *graph], *([source, *(int(graph.has_edge(source, target)) for target in graph)] for source in graph)]
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))


def write_workbook(graph, path):
    workbook = openpyxl.Workbook()
    workbook.active.title = "Nodes"
    for row in [("Id", "kind"), *graph.nodes(data="kind")]:
        workbook.active.append(row)
    edges = workbook.create_sheet("Edges")
    for row in [("Source", "Target"), *graph.edges]:
        edges.append(row)
    workbook.save(path)


@pytest.mark.parametrize(
    "name, write_graph, has_attributes",
    [
        ("graphml", networkx.write_graphml, True),
        ("gexf", networkx.write_gexf, True),
        ("gml", networkx.write_gml, True),
        ("pajek", networkx.write_pajek, True),
        ("adjacency-list", networkx.write_adjlist, False),
        ("adjacency-list", networkx.write_multiline_adjlist, False),
        ("edge-list", networkx.write_edgelist, False),
        ("graphml", make_igraph_writer("write_graphml"), True),
        ("gml", make_igraph_writer("write_gml"), True),
        ("pajek", make_igraph_writer("write_pajek", "name"), False),
        ("matrix", write_matrix, False),
        ("edge-list", write_workbook, True),
    ],
)
def test_a_written_graph_reads_back(daemon, tmp_path, name, write_graph, has_attributes):
    expected = generate_graph(1)
    write_graph(expected, tmp_path / "graph")
    summary = daemon.post("graphs", (tmp_path / "graph").read_bytes())
    actual = download_graph(daemon, summary["id"], "néa&")
    assert (summary["format"], set(actual.edges)) == (name, set(expected.edges))
    assert (dict(actual.nodes(data="kind")) == dict(expected.nodes(data="kind"))) == has_attributes


@pytest.mark.parametrize("path", sorted(INPUTS.glob("graphs/*")), ids=lambda path: path.name)
def test_stored_inputs_give_their_expected_counts(daemon, path):
    summary = json.loads(daemon.run_cli("graph", "add", "--json", next(path.glob("input.*"))).stdout)
    assert {key: summary[key] for key in ("nodes", "edges")} == json.loads((path / "expected.json").read_text())


@pytest.mark.parametrize(
    "text, name, node_count, edge_count",
    [
        ("0 1 0\n0 0 1\n1 1 0\n", "matrix", 3, 4),
        ("0.0e+00 2.5e-01 0.0e+00\n0 0 1\n1 0 0\n", "matrix", 3, 3),
        ("0,1,2\n0,1,0\n0,0,1\n1,0,0\n", "matrix", 3, 3),
        (",0,1,2\n0,0,1,0\n1,0,0,1\n2,1,0,0\n", "matrix", 3, 3),
        ('"a" "b" "c"\n"a" 0 1 0\n"b" 0 0 1\n"c" 1 0 0\n', "matrix", 3, 3),
        ("a,b,c\n0,1,0\n0,0,1\n1,0,0\n", "matrix", 3, 3),
        ("Who knows whom\n;a;b;c\nc;1;;\na;;1;1\nb;;;\n", "matrix", 3, 3),
        ("1,2,1\n2,3,1\n3,4,2\n", "edge-list", 4, 3),
        ("1 2 5 1999\n1 3 4 2000\n2 3 1 2000\n4 1 2 2001\n", "edge-list", 4, 4),
        ("Ann,Bo,friend\nBo,Cy,foe\n", "edge-list", 3, 2),
        ("n1,n2\nn3,n4\nn4,n5\n", "edge-list", 5, 3),
        ("a b c d\nb c\nc\nd a\n", "adjacency-list", 4, 5),
        ("a b c d\rb c\rc\rd a\r", "adjacency-list", 4, 5),
        ("a: b, c\nb: c\n", "adjacency-list", 3, 3),
        ("*Network x\n*Vertices 3\n*Arcslist\n1 2 3\n*Matrix\n0 0 0\n0 0 1\n0 0 0\n", "pajek", 3, 3),
    ],
)
def test_the_format_is_detected(daemon, text, name, node_count, edge_count):
    summary = daemon.post("graphs", text.encode())
    assert (summary["format"], summary["nodes"], summary["edges"]) == (name, node_count, edge_count)


@pytest.mark.parametrize(
    "text, option, query, node_count",
    [
        ("edge_id,author1,author2\n1,Ann,Bo\n2,Bo,Cy\n", "source_column", "source_column=author1&target_column=3", 3),
        ("key,who,whom\ne1,Ann,Bo\ne2,Bo,Cy\n", "source_column", "source_column=who&target_column=whom", 3),
        ("1,Ann,Bo\n2,Bo,Cy\n", "source_column", "source_column=2&target_column=3", 3),
        ("Person A,Person B\nAnn,Bo\nCy,Di\n", "header", "header=yes", 4),
        ("Mentor,Student\nAnn,Bo\nBo,Cy\n", "header", "header=no", 5),
        ("id,class,text\na,X,Otters\nb,X,Voles\n", "table of nodes", "source_column=id&target_column=class", 3),
        ("1 2 3\n2 3\n3 1\n", "adjacency-list", "format=adjacency-list", 3),
        (",x,y,z\na,1,0,1\nb,0,1,0\n", "matrix", "format=matrix", 5),
    ],
)
def test_an_ambiguous_table_is_rejected_until_options_settle_it(daemon, text, option, query, node_count):
    message = daemon.assert_rejected("POST", "graphs", text.encode())
    assert option in message and daemon.post("graphs/preview", text.encode())["ambiguity"] in message
    assert daemon.post("graphs?" + query, text.encode())["nodes"] == node_count


def test_a_preview_shows_its_best_guess_and_stores_nothing(daemon):
    graphs = daemon.get("graphs")
    preview = daemon.post("graphs/preview", {"edges": "edge_id,author1,author2\n1,Ann,Bo\n2,Bo,Cy\n"})
    assert (preview["nodes"], preview["edges"], daemon.get("graphs")) == (3, 2, graphs)
    assert preview["edge_table"] == {
        "columns": ["edge_id", "author1", "author2"],
        "rows": [["1", "Ann", "Bo"], ["2", "Bo", "Cy"]],
        "has_header": True,
        "source_column": "author1",
        "target_column": "author2",
        "id_column": None,
    }


def test_column_options_hold_after_a_restart(tmp_path):
    (tmp_path / "graph").mkdir()
    (tmp_path / "graph/nodes.csv").write_text("heading,code,party\nOtters,a,X\nVoles,b,Y\n")
    (tmp_path / "graph/edges.csv").write_text("row,who,whom\n1,a,b\n")
    flags = "--id-column code --title-column heading --class-column party --source-column who --target-column whom"
    with Daemon(tmp_path) as daemon:
        graph_id = json.loads(daemon.run_cli("graph", "add", "--json", tmp_path / "graph", *flags.split()).stdout)["id"]
    with Daemon(tmp_path) as daemon:
        graph = download_graph(daemon, graph_id, "a")
    assert (list(graph.edges), graph.nodes["b"]["title"], graph.nodes["b"]["class"]) == ([("a", "b")], "Voles", "Y")


@pytest.mark.parametrize(
    "query, text, message",
    [
        ("", "digraph G {\n a -> b;\n}\n", "Graphviz"),
        ("", "nodedef>name VARCHAR,label VARCHAR\na,A\n", "GDF"),
        ("", "0,1,0,1\n1,0,1,0\n1,1,0,0\n", "not a square"),
        ("", "<rdf:RDF></rdf:RDF>", "RDF"),
        ("", '<graphml>\n<graph><node id="a"/>\n<edge source="a"/></graph></graphml>', "line 3: the target is missing"),
        ("", '<graphml><graph><node id="a"/>', "not well-formed"),
        ("", '<!DOCTYPE graphml [<!ENTITY e "x">]><graphml><graph><node id="&e;"/></graph></graphml>', "entity"),
        ("", "graph [ node [ id 1 ]\n", "not closed"),
        ("", "*Vertices 2\n*Arcs\n1 3\n", "line 3: expected the number of a vertex"),
        ("", "*Vertices 20000001\n", "at most 20000000"),
        ("source_column=who", "a,b\nb,c\n", 'no column "who"'),
        ("class_column=kind", "a,b\nb,c\n", 'no attribute "kind"'),
    ],
)
def test_an_unreadable_file_is_rejected_with_the_cause(daemon, query, text, message):
    assert message in daemon.assert_rejected("POST", "graphs?" + query, text.encode())


def test_xml_nesting_has_a_limit(daemon):
    def make_graphml(depth):
        return f'<graphml><graph><node id="a"/></graph>{"<x>" * (depth - 1)}{"</x>" * (depth - 1)}</graphml>'.encode()

    assert daemon.post("graphs", make_graphml(256))["nodes"] == 1
    assert "256 levels" in daemon.assert_rejected("POST", "graphs", make_graphml(257), 413)
