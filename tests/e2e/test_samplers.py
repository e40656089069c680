"""spoor sample and spoor compare."""

import collections
import statistics

import networkx
import pytest
from pytest import approx

from analysis_support import (
    assert_command_fails,
    generate_irregular_graph,
    generate_topic_graph,
    parse_csv,
    run_csv,
    run_json,
    write_graph,
)
from harness import run_cli

CRAWLING = [
    "bfs",
    "dfs",
    "random",
    "degree",
    "snowball",
    "random-walk",
    "restart-walk",
    "metropolis-hastings",
    "forest-fire",
    "ego",
    "expansion",
]
WHOLE = [
    "uniform-node",
    "degree-node",
    "pagerank-node",
    "uniform-edge",
    "node-edge",
    "induced-edge",
    "jump-walk",
    "metropolis-subgraph",
]


def save_graph(tmp_path_factory, graph):
    return graph, write_graph(tmp_path_factory.mktemp("graph"), graph)


@pytest.fixture(scope="module")
def disconnected_graph(tmp_path_factory):
    return save_graph(tmp_path_factory, generate_irregular_graph(1))


@pytest.fixture(scope="module")
def hub_graph(tmp_path_factory):
    graph = networkx.barabasi_albert_graph(3000, 3, seed=1)
    networkx.set_node_attributes(graph, {node: "old" if node < 600 else "young" for node in graph}, "class")
    return save_graph(tmp_path_factory, graph)


@pytest.fixture(scope="module")
def topic_graph(tmp_path_factory):
    return save_graph(tmp_path_factory, generate_topic_graph(1))


def run_sampler(method, directory, size, *options):
    return [int(row["id"]) for row in run_csv("sample", method, directory, "--nodes", size, *options)]


@pytest.mark.parametrize("method", CRAWLING + WHOLE)
def test_exactly_so_many_nodes_of_a_disconnected_graph(disconnected_graph, method):
    graph, directory = disconnected_graph
    some = run_sampler(method, directory, 171)
    assert len(set(some)) == len(some) == 171 and some == run_sampler(method, directory, 171)
    everything = run_sampler(method, directory, len(graph), "--random-seed", 2)
    assert sorted(everything) == sorted(graph) and everything[:171] != some
    assert len(run_sampler(method, directory, 1)) == 1


@pytest.mark.parametrize("method", CRAWLING)
def test_a_crawl_only_follows_links(hub_graph, method):
    graph, directory = hub_graph
    order = run_sampler(method, directory, 200, "--node", 2000)
    assert order[0] == 2000 and all(set(graph[node]) & set(order[:step]) for step, node in enumerate(order) if step)


def test_depth_first_backs_up_only_when_it_must(disconnected_graph):
    graph, order = disconnected_graph[0].to_undirected(), run_sampler("dfs", disconnected_graph[1], 150, "--node", 0)
    for step, node in enumerate(order[1:], 1):
        latest = next(old for old in reversed(order[:step]) if set(graph[old]) - set(order[:step]))
        assert node in graph[latest]


def test_how_far_naming_spreads(tmp_path):
    tree = networkx.balanced_tree(10, 3)
    directory, depths = write_graph(tmp_path, tree), networkx.shortest_path_length(tree, 0)

    def waves(method, size, *options):
        return collections.Counter(depths[node] for node in run_sampler(method, directory, size, "--node", 0, *options))

    assert waves("snowball", 15, "--neighbors", 2) == {0: 1, 1: 2, 2: 4, 3: 8}
    assert waves("ego", 111, "--chance", 1) == waves("ego", 111, "--chance", 0) == {0: 1, 1: 10, 2: 100}
    assert 2 <= waves("ego", 30)[1] <= 8
    assert waves("forest-fire", 100, "--burn", 0.999)[3] == 0 < waves("forest-fire", 100)[3]
    assert waves("restart-walk", 60, "--restart", 0.8)[3] < waves("random-walk", 60)[3] / 2


def test_expansion_uncovers_more(hub_graph):
    graph, directory = hub_graph

    def uncovered(method):
        return sum(
            len(networkx.node_boundary(graph, run_sampler(method, directory, 150, "--node", seed)))
            for seed in (1000, 2000, 2999)
        )

    assert uncovered("expansion") > 1.2 * uncovered("random")


def test_the_lectures_expansion_example(tmp_path):
    """Of A's four neighbors, E brings three new ones and D one."""
    directory = write_graph(
        tmp_path, networkx.Graph(["AB", "AC", "AD", "AE", "BC", "BD", "CD", "DF", "EF", "EG", "EH"])
    )
    assert run_cli("sample", "expansion", directory, "--nodes", 2, "--node", "A", "--exact").stdout.split() == [
        "id",
        "A",
        "E",
    ]


def test_exact_expansion_is_greedy(disconnected_graph):
    graph, order = (
        disconnected_graph[0].to_undirected(),
        run_sampler("expansion", disconnected_graph[1], 180, "--node", 9, "--exact"),
    )
    assert sorted(order) == sorted(graph)
    for step in range(1, 60):
        border = networkx.node_boundary(graph, order[:step])
        gains = {node: len(set(graph[node]) - border - set(order[:step])) for node in border}
        assert gains[order[step]] == max(gains.values())


def test_a_walk_has_visited_all_that_it_fetched(disconnected_graph):
    for size in 40, 180:
        assert (
            min(int(row["visits"]) for row in run_csv("sample", "random-walk", disconnected_graph[1], "--nodes", size))
            >= 1
        )


def test_a_walk_overstates_mean_degree_and_metropolis_hastings_does_not(hub_graph):
    graph, directory = hub_graph
    degrees = [degree for _, degree in graph.degree]

    def estimate(method):
        walks = [
            row
            for seed in range(4)
            for row in run_csv("sample", method, directory, "--nodes", 2000, "--random-seed", seed)
        ]
        return statistics.fmean([graph.degree[int(row["id"])] for row in walks], [int(row["visits"]) for row in walks])

    assert estimate("metropolis-hastings") == approx(statistics.mean(degrees), rel=0.04)
    assert estimate("random-walk") == approx(sum(degree**2 for degree in degrees) / sum(degrees), rel=0.06)
    assert sum(degree**2 for degree in degrees) / sum(degrees) > 2 * statistics.mean(degrees)


@pytest.mark.slow
def test_the_bias_of_whole_graph_samplers(hub_graph):
    graph, directory = hub_graph
    means = {
        method: statistics.mean(graph.degree[node] for node in run_sampler(method, directory, 600)) for method in WHOLE
    }
    assert means["uniform-node"] == approx(6, rel=0.15)
    assert all(means[method] > 8.5 for method in WHOLE[1:-1])
    figures = run_json("sample", "metropolis-subgraph", directory, "--nodes", 300)["figures"]
    assert figures["mismatch"] < figures["first_mismatch"] / 5
    assert 2 * graph.subgraph(run_sampler("metropolis-subgraph", directory, 300)).number_of_edges() / 300 == approx(
        6, rel=0.2
    )


def test_a_sample_as_a_graph_directory(disconnected_graph, topic_graph, tmp_path):
    def links(method, directory):
        nodes = run_sampler(method, directory, 80, "--out", tmp_path / method)
        edges = parse_csv((tmp_path / method / "edges.csv").read_text())
        return nodes, {(int(row["source"]), int(row["target"])) for row in edges}

    nodes, edges = links("induced-edge", disconnected_graph[1])
    assert edges == set(disconnected_graph[0].subgraph(nodes).edges)
    nodes, edges = links("uniform-edge", disconnected_graph[1])
    assert 39 <= len(edges) and edges < set(disconnected_graph[0].subgraph(nodes).edges)
    nodes, _ = links("bfs", topic_graph[1])
    written = parse_csv((tmp_path / "bfs/nodes.csv").read_text())
    assert {int(row.pop("id")): row for row in written} == {node: topic_graph[0].nodes[node] for node in nodes}


def test_sampling_mistakes_are_named(disconnected_graph):
    assert "has only 180" in assert_command_fails("sample", "bfs", disconnected_graph[1], "--nodes", 181)
    assert "nodes is required" in assert_command_fails("sample", "bfs", disconnected_graph[1])
    assert 'no node "x"' in assert_command_fails("sample", "ego", disconnected_graph[1], "--nodes", 5, "--node", "x")


def test_every_figure_of_a_comparison_follows_from_its_steps(topic_graph):
    graph, directory = topic_graph
    names = ["mod", "bfs", "forest-fire:burn=0.5", "uniform-node"]
    arguments = ["compare", directory, "--class", "bees", "--strategies", ",".join(names), "--runs", 3]
    result, steps = run_json(*arguments), run_csv(*arguments, "--table", "steps")
    assert (result["nodes"], result["targets"], result["fetched"]) == (160, 40, list(range(1, 81)))
    for seeds in result["seeds"]:
        assert networkx.is_connected(graph.subgraph(map(int, seeds))) and sum(int(seed) < 40 for seed in seeds) == 2
    ranks = {"betweenness": networkx.betweenness_centrality(graph), "closeness": networkx.closeness_centrality(graph)}
    degrees = [degree for _, degree in graph.degree]

    def measures(nodes):
        own = [graph.degree[node] for node in nodes]
        found = {
            "recall": sum(node < 40 for node in nodes) / 40,
            "mean_degree": statistics.mean(own),
            "degree_distance": max(
                abs(sum(d <= k for d in own) / len(own) - sum(d <= k for d in degrees) / 160) for k in range(40)
            ),
        }
        for name, rank in ranks.items():
            for prefix, among in ("", range(160)), ("target_", range(40)):
                found[prefix + name] = len(set(sorted(among, key=lambda node: -rank[node])[:10]) & set(nodes)) / 10
        return found

    for name, strategy in zip(names, result["strategies"], strict=True):
        runs = [[int(step["id"]) for step in steps if (step["strategy"], step["run"]) == (name, run)] for run in "123"]
        assert strategy["name"] == name and [len(run) for run in runs] == [80] * 3
        assert ([list(map(str, run[:3])) for run in runs] == result["seeds"]) == (name != "uniform-node")
        assert [(part["share"], part["nodes"]) for part in strategy["samples"]] == [(0.25, 40), (0.5, 80)]
        for part in strategy["samples"]:
            expected = [measures(run[: part["nodes"]]) for run in runs]
            for key in expected[0]:
                values = [run[key] for run in expected]
                low = max(statistics.mean(values) - 4.303 * statistics.stdev(values) / 3**0.5, 0)
                assert (part[key]["mean"], part[key]["low"]) == approx((statistics.mean(values), low), abs=1e-4), key
            assert {key: curve[part["nodes"] - 1] for key, curve in strategy["recall"].items()} == part["recall"]
    assert result["strategies"][0]["recall"]["low"][39] > result["strategies"][3]["recall"]["mean"][39]
    curves = [float(row["recall"]) for row in run_csv(*arguments) if row["strategy"] == "bfs"]
    assert curves == approx(result["strategies"][1]["recall"]["mean"], abs=1e-5)
    assert len(run_csv(*arguments, "--table", "samples")) == 4 * 2 * 7


def test_a_comparison_shows_the_bias_of_walks(hub_graph):
    result = run_json(
        "compare",
        hub_graph[1],
        "--class",
        "old",
        "--no-centrality",
        "--strategies",
        "random-walk,metropolis-hastings,jump-walk",
    )
    plain, even, jumping = (strategy["samples"][1] for strategy in result["strategies"])
    assert even["mean_degree"]["mean"] == approx(result["mean_degree"], rel=0.05) and even["betweenness"] is None
    assert min(plain["mean_degree"]["low"], jumping["mean_degree"]["low"]) > 2 * result["mean_degree"]
    assert even["degree_distance"]["high"] < 0.1 < plain["degree_distance"]["low"]


def test_a_run_that_ends_early_keeps_its_recall(tmp_path):
    graph = networkx.disjoint_union(networkx.path_graph(4), networkx.empty_graph(16))
    networkx.set_node_attributes(graph, {0: "x", 1: "x", 10: "x", 11: "x"}, "class")
    result = run_json("compare", write_graph(tmp_path, graph), "--class=x", "--strategies=random-walk", "--runs=1")
    assert result["strategies"][0]["recall"]["mean"][3:] == [0.5] * 7 and "ended early" in result["notes"][0]


def test_comparing_mistakes_and_limits(topic_graph):
    def get_error(*options):
        return assert_command_fails("compare", topic_graph[1], "--strategies", "bfs", *options)

    assert "class is required" in get_error() and "values include bees" in get_error("--class", "wasps")
    assert 'did you mean "bfs"' in get_error("--class", "bees", "--strategies", "bsf")
    assert "/step" in get_error("--class", "bees", "--strategies", "external")
    assert "burn must be" in get_error("--class", "bees", "--strategies", "forest-fire:burn=2")
    assert "from 1 to 100" in get_error("--class", "bees", "--runs", 101)
    assert "1 to 32" in get_error("--class", "bees", "--strategies", ",".join(["bfs"] * 33))
    max_options = ["--strategies", ",".join(["uniform-node"] * 32), "--runs", 100, "--class", "bees"]
    assert len(run_cli("compare", topic_graph[1], *max_options, "--nodes", 1).stdout.splitlines()) == 33
