"""The limits of analyses and comparisons in docs/limits.md that need large graphs or sessions."""

import contextlib
import json
import sqlite3

import networkx
import pytest

from analysis_support import parse_csv, run_json, wait_for_job, write_graph
from graphs import JUDGE, make_session_request
from harness import run_cli, wait_until
from resource_limits import MIB, set_resource_limits


def run_analysis(daemon, method, session, **request):
    """Returns the job once it has ended."""
    path = "analyses/" + daemon.post("analyses", {"method": method, "session": session.split("/")[1], **request})["id"]
    return wait_for_job(daemon, path)


def serve_chain(start_server, text="", attrs=None):
    """t0 links to t1, and so on."""

    def respond(request):
        number = int(request.path.removeprefix("/nodes/t"))
        return 200, {"id": f"t{number}", "text": text, "attrs": attrs, "neighbors": [f"t{number + 1}"]}

    return start_server(respond)


def crawl_until_count(daemon, session, count):
    daemon.request_json("PATCH", session, {"budget": {"nodes": count}})
    wait_until(lambda: daemon.wait_for_state(session)["fetched"] == count, f"{count} nodes")


@pytest.mark.slow
def test_session_text_limit(limited_daemon, start_server):
    """Each node has 1 MiB of text."""
    session = limited_daemon.start_session(
        **make_session_request(serve_chain(start_server, "x" * MIB), strategy="bfs", budget={"nodes": 1})
    )
    jobs = []
    for count in 255, 256, 257:
        crawl_until_count(limited_daemon, session, count)
        jobs.append(run_analysis(limited_daemon, "pagerank", session))

    assert ["start of long texts" in str(job["result"]["notes"]) for job in jobs] == [False, False, True]


def test_session_column_and_cell_limits(limited_daemon, start_server):
    attrs = {"fits": "x" * 500, "long": "x" * 501, **{f"a{number}": "x" for number in range(3, 65)}}
    session = limited_daemon.start_session(
        **make_session_request(serve_chain(start_server, attrs=attrs), budget={"nodes": 2})
    )
    limited_daemon.wait_for_state(session)
    jobs = [
        run_analysis(limited_daemon, "harmonic", session, options={"column": column})
        for column in ("fits", "long", "a63", "a64")
    ]
    assert [job["result"]["groups"][0]["name"] for job in jobs[:3]] == ["x" * 500, "x" * 500, "x"]
    assert jobs[3]["state"] == "failed" and "a64" in jobs[3]["error"]
    assert any("63 attributes" in note for note in jobs[0]["result"]["notes"])


@pytest.mark.slow
def test_session_attribute_size_limit(limited_daemon):
    """The previews are written into the database, as crawling them would take much longer."""

    def update_database(query, rows):
        limited_daemon.stop()
        with contextlib.closing(sqlite3.connect(limited_daemon.state_directory / "spoor.db")) as database, database:
            database.executemany(query, rows)
        limited_daemon.restart()

    def make_attributes(size):
        return json.dumps({f"a{start}": "x" * min(500, size - start) for start in range(0, size, 500)})

    full_node_count, remainder = divmod(512 * MIB, 63 * 500)
    session = limited_daemon.start_session(
        source={"type": "node-api", "url": "http://127.0.0.1:9"},
        judge=JUDGE,
        paused=True,
        seeds=[f"n{number}" for number in range(full_node_count + 1)],
        strategy="bfs",
    )
    update_database(
        "UPDATE nodes SET attrs = iif(id = 'n0', ?, ?)", [(make_attributes(remainder), make_attributes(63 * 500))]
    )
    assert run_analysis(limited_daemon, "pagerank", session, frontier=True)["result"]["nodes"] == full_node_count + 1
    update_database("UPDATE nodes SET attrs = ? WHERE id = 'n0'", [(make_attributes(remainder + 1),)])
    assert "over 512 MiB" in run_analysis(limited_daemon, "pagerank", session, frontier=True)["error"]
    limited_daemon.stop()
    (limited_daemon.state_directory / "spoor.db").unlink()


@pytest.mark.slow
@pytest.mark.parametrize(
    "arguments, groups",
    [(["commute-kmeans", "--clusters", 100], "clusters"), (["markov-walk", "--steps", 1], "classes")],
    ids=["clusters", "classes"],
)
def test_limit_on_nodes_times_groups(tmp_path, arguments, groups):
    (tmp_path / "nodes.csv").write_text("id,class\n" + "".join(f"{node},c{node % 100}\n" for node in range(200_000)))
    stars = "".join(f"{node},{node % 100}\n" for node in range(100, 200_000))  # k-means converges at once on these
    (tmp_path / "edges.csv").write_text("source,target\n" + stars)
    assert len(run_json("analyze", *arguments, tmp_path, preexec_fn=set_resource_limits)["groups"]) == 100
    with open(tmp_path / "nodes.csv", "a") as nodes:
        nodes.write("one more,c0\n")
    error_output = run_cli("analyze", *arguments, tmp_path, check=False, preexec_fn=set_resource_limits).stderr
    assert f"100 {groups} of 200001 nodes are too many" in error_output


@pytest.mark.parametrize(
    "command, limit", [("betweenness", 50_000), ("closeness", 50_000), ("commute-time --node 0", 3000)]
)
@pytest.mark.slow
def test_node_limit_for_exact_results(tmp_path, command, limit):
    for count in limit, limit + 1:
        graph = networkx.empty_graph(count)
        networkx.add_cycle(graph, range(200))  # isolated nodes keep the exact computation fast
        result = run_json("analyze", *command.split(), write_graph(tmp_path, graph), preexec_fn=set_resource_limits)
        assert result["exact"] == (count == limit)
        assert any(f"more than {limit}" in note for note in result["notes"]) == (count > limit)


@pytest.mark.slow
def test_comparison_fetch_limit(tmp_path):
    graph = networkx.empty_graph(15_626)
    graph.nodes[0]["class"] = "bees"
    arguments = [
        "compare",
        write_graph(tmp_path, graph),
        "--strategies",
        ",".join(["uniform-node"] * 32),
        "--runs",
        100,
        "--class",
        "bees",
        "--nodes",
    ]
    curves = parse_csv(run_cli(*arguments, 15_625, preexec_fn=set_resource_limits).stdout)
    assert [point["fetched"] for point in curves].count("15625") == 32
    assert "50000000 fetches" in run_cli(*arguments, 15_626, check=False, preexec_fn=set_resource_limits).stderr
