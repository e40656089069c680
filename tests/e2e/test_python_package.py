"""The package in python/, imported from a wheel that the tests build."""

import importlib
import re
import shutil
import subprocess
import sys

import pytest

from graphs import Graph, generate_communities, make_session_request
from harness import SOURCE_DIRECTORY


@pytest.fixture(scope="module")
def spoor(tmp_path_factory):
    tree = tmp_path_factory.mktemp("tree")
    shutil.copytree(SOURCE_DIRECTORY / "python", tree / "python", ignore=shutil.ignore_patterns("models.py", "dist"))
    for name in ("src", "configure.ac"):
        (tree / name).symlink_to(SOURCE_DIRECTORY / name)
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel"], cwd=tree / "python", check=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(next((tree / "python/dist").glob("spoor-*.whl")))
        yield importlib.import_module("spoor")


@pytest.fixture
def client(spoor, daemon, monkeypatch):
    monkeypatch.setenv("SPOOR_STATE", str(daemon.state_directory))
    with spoor.Client() as local_client:
        yield local_client


def test_session_is_watched_labelled_and_converted(client, daemon, start_server, capsys):
    graph = Graph(generate_communities(), texts={"t0": "first\nsecond\u2028third"})
    session = client.start_session(**make_session_request(start_server(graph), budget={"nodes": 30}))
    status = session.watch()
    assert status == daemon.get(f"sessions/{session.id}") == client.list_sessions()[0]
    assert "30/30" in capsys.readouterr().err

    node_ids = [step["node"] for step in daemon.get_steps(f"sessions/{session.id}")]
    assert [event["node"] for event in session.iterate_events() if event["kind"] == "fetch"] == node_ids
    assert list(session.iterate_events(after=status["last_event"])) == []
    session.set_label("t0", "other", note="why")
    assert session.get_node("t0")["labelled_by"] == "person"

    table = session.to_dataframe()
    assert list(table["id"]) == node_ids
    assert list(table.loc[0, ["label", "note", "class", "text"]]) == ["other", "why", ["in"], graph.get_text("t0")]
    assert len(session.to_dataframe("all")) == status["fetched"] + session.get_status()["frontier"]
    assert list(session.to_dataframe(label="none")["id"]) == []
    expected_edges = {frozenset((a, b)) for a in node_ids for b in graph.neighbors[a] if b in node_ids}
    assert set(map(frozenset, session.to_networkx().edges)) == expected_edges


def test_function_judges_each_node_once_and_survives_its_exception(client, start_server):
    judged_ids = []

    def judge_node(node):
        judged_ids.append(node["id"])
        return "in" in node["attrs"]["class"]

    request = make_session_request(start_server(Graph(generate_communities())), budget={"nodes": 40})
    session = client.start_session(**request | {"judge": lambda node: judge_node(node) if not judged_ids else 1 / 0})
    with pytest.raises(ZeroDivisionError):
        session.watch(show_progress=False)
    status = client.get_session(session.id, judge_node).watch(show_progress=False)
    assert (status["state"], status["fetched"], status["to_review"]) == ("finished", 40, 0)
    labels = {node["id"]: node["label"] for node in session.iterate_nodes()}
    assert len(judged_ids) == 40
    assert labels == {node_id: "target" if node_id[0] == "t" else "other" for node_id in judged_ids}


def test_review_imports_files_and_labels_in_bulk(client, tmp_path):
    (tmp_path / "first.csv").write_text("id,title,year\na,Diets of otters,2020\nb,Walls of brick,2019\nc,,\n,,1999\n")
    with pytest.warns(UserWarning, match="first.csv, line 5"):
        session = client.start_session(imports=[client.read_references(tmp_path / "first.csv")], judge="human")
    session.add_import({"name": "second", "records": [{"id": "d", "title": "Dens of mink"}]})
    session.set_labels({"a": "target", "b": "other", "c": "other", "d": "target"})
    assert session.watch(show_progress=False)["targets"] == 2
    assert sorted(session.to_dataframe(label="target")["title"]) == ["Dens of mink", "Diets of otters"]


def test_errors_carry_daemon_message(spoor, client, daemon, start_server, tmp_path):
    request = make_session_request(start_server(Graph([])), seeds=["nobody"])
    with pytest.raises(spoor.SpoorError, match='did you mean "budget"') as rejection:
        client.start_session(**request, budgit={})
    assert rejection.value.status_code == 400
    with pytest.raises(spoor.SpoorError, match="no seed could be fetched"):
        client.start_session(**request).watch(show_progress=False)
    with pytest.raises(spoor.SpoorError, match=re.escape(f"cannot read the token in {tmp_path}")):
        spoor.Client(state_directory=tmp_path)
    daemon.stop()
    with pytest.raises(spoor.SpoorError, match="cannot reach spoord"):
        client.list_sessions()
