"""spoor analyze against networkx, igraph, NumPy and van Dongen's mcl."""

import collections
import math
import random
import subprocess

import igraph
import networkx
import numpy
import pytest
from pytest import approx

from analysis_support import (
    TOPICS,
    assert_command_fails,
    compute_scores,
    generate_irregular_graph,
    generate_topic_graph,
    run_csv,
    run_json,
    wait_for_job,
    write_graph,
)
from harness import run_cli


@pytest.fixture(params=[(1, False), (2, True)], ids=["undirected", "directed"])
def graph_case(request, tmp_path):
    """Returns a directed or undirected graph, and the command-line arguments that select it."""
    seed, directed = request.param
    graph = generate_irregular_graph(seed)
    directory = write_graph(tmp_path, graph)
    return (graph, [directory, "--directed"]) if directed else (graph.to_undirected(), [directory])


@pytest.fixture(scope="module")
def topic_directory(tmp_path_factory):
    return write_graph(tmp_path_factory.mktemp("topics"), generate_topic_graph(1))


def to_igraph(graph):
    return igraph.Graph(len(graph), list(graph.edges()), directed=graph.is_directed())


def make_transition_matrix(graph):
    links = networkx.to_numpy_array(graph, nodelist=sorted(graph))
    return links / numpy.maximum(links.sum(axis=1, keepdims=True), 1e-300)


def solve_hitting_times(graph, goals):
    """Solves the dense system over the nodes from which every walk reaches a goal."""
    open_graph = graph.to_directed()
    open_graph.remove_edges_from(list(open_graph.out_edges(goals)))
    arriving = set(goals).union(*(networkx.ancestors(open_graph, goal) for goal in goals))
    unknown_nodes = sorted(node for node in arriving - set(goals) if networkx.descendants(open_graph, node) <= arriving)
    times = numpy.linalg.solve(
        numpy.eye(len(unknown_nodes)) - make_transition_matrix(graph)[numpy.ix_(unknown_nodes, unknown_nodes)],
        numpy.ones(len(unknown_nodes)),
    )
    return {**dict.fromkeys(graph, math.inf), **dict.fromkeys(goals, 0), **dict(zip(unknown_nodes, times, strict=True))}


def solve_commute_times(graph, origin):
    nodes = sorted(networkx.node_connected_component(graph, origin))
    links = networkx.to_numpy_array(graph, nodelist=nodes)
    inverse = numpy.linalg.inv(numpy.diag(links.sum(axis=1)) - links + 1 / len(nodes))
    origin_index = nodes.index(origin)
    times = links.sum() * (inverse.diagonal() + inverse[origin_index, origin_index] - 2 * inverse[origin_index])
    return {**dict.fromkeys(graph, math.inf), **dict(zip(nodes, times, strict=True))}


def test_pagerank(graph_case):
    graph, arguments = graph_case
    actual = compute_scores("pagerank", *arguments)
    assert actual == approx(dict(enumerate(to_igraph(graph).pagerank())), rel=1e-7)
    assert [round(score, 9) for score in actual.values()] == sorted(
        (round(s, 9) for s in actual.values()), reverse=True
    )
    personalized = to_igraph(graph).personalized_pagerank(reset_vertices=[5, 9], damping=0.6)
    assert compute_scores("pagerank", *arguments, "--node", 5, "--node", 9, "--damping", 0.6) == approx(
        dict(enumerate(personalized)), abs=1e-9
    )


def test_hits(graph_case):
    graph, arguments = graph_case
    links = networkx.to_numpy_array(graph, nodelist=sorted(graph))
    left, _, right = numpy.linalg.svd(links)
    for column, vector in ("hub", abs(left[:, 0])), ("score", abs(right[0])):
        assert compute_scores("hits", *arguments, column=column) == approx(
            dict(enumerate(vector / vector.max())), abs=1e-7
        )


def test_betweenness_and_closeness(graph_case):
    graph, arguments = graph_case
    assert compute_scores("betweenness", *arguments) == approx(
        dict(enumerate(to_igraph(graph).betweenness())), rel=1e-9
    )
    reversed_graph = graph.reverse() if graph.is_directed() else graph
    assert compute_scores("closeness", *arguments) == approx(networkx.closeness_centrality(reversed_graph), rel=1e-9)


@pytest.mark.slow
def test_betweenness_with_very_many_shortest_paths(tmp_path):
    graph = networkx.convert_node_labels_to_integers(networkx.grid_2d_graph(40, 36))
    assert compute_scores("betweenness", write_graph(tmp_path, graph)) == approx(
        dict(enumerate(to_igraph(graph).betweenness())), rel=1e-9
    )


@pytest.mark.parametrize("method", ["betweenness", "closeness"])
@pytest.mark.slow
def test_sampled_paths_are_accurate_and_reported(tmp_path, method):
    directory = write_graph(tmp_path, generate_irregular_graph(3, 1470))
    assert run_json("analyze", method, directory, "--exact-up-to", 1500)["exact"]
    result = run_json("analyze", method, directory, "--exact-up-to", 1499)
    assert not result["exact"] and "Estimated" in result["notes"][0]
    exact, sampled = compute_scores(method, directory), compute_scores(method, directory, "--exact-up-to", 0)
    assert sampled != exact
    for node in list(exact)[:5]:
        assert sampled[node] == approx(exact[node], rel=0.2)


def test_hitting_time(graph_case):
    graph, arguments = graph_case
    goals = [0, 1, 2, 161]
    expected = solve_hitting_times(graph, goals)
    assert sum(0 < time < math.inf for time in expected.values()) > 10 and math.inf in expected.values()
    assert compute_scores("hitting-time", *arguments, *(f"--node={goal}" for goal in goals)) == approx(
        expected, rel=1e-7
    )


def test_hitting_time_along_a_long_directed_ring(tmp_path):
    graph = networkx.DiGraph()
    graph.add_nodes_from(random.Random(1).sample(range(1500), 1500))
    networkx.add_cycle(graph, range(1500))
    assert compute_scores("hitting-time", write_graph(tmp_path, graph), "--node", 1499, "--directed") == approx(
        {node: 1499 - node for node in graph}
    )


def test_hitting_time_matches_lecture_example(tmp_path):
    """Its transition matrix is (0 1/2 1/2 0), (1/3 0 1/3 1/3), (0 0 0 1), (0 0 1 0)."""
    directory = write_graph(tmp_path, networkx.DiGraph([(1, 2), (1, 3), (2, 1), (2, 3), (2, 4), (3, 4), (4, 3)]))
    assert compute_scores("hitting-time", directory, "--node", 3, "--directed") == approx({1: 2, 2: 2, 3: 0, 4: 1})
    assert compute_scores("hitting-time", directory, "--node", 1, "--directed") == {
        1: 0,
        2: math.inf,
        3: math.inf,
        4: math.inf,
    }


def test_return_time_matches_lecture_example(tmp_path):
    """Its three-node walk settles at (1/2, 1/4, 1/4), whose inverses are the return times."""
    assert compute_scores("return-time", write_graph(tmp_path, networkx.star_graph(2))) == {0: 2, 1: 4, 2: 4}


def test_commute_and_return_time(tmp_path):
    graph = generate_irregular_graph(4).to_undirected()
    directory = write_graph(tmp_path, graph)
    for origin in 0, 77, 163, 179:
        expected = solve_commute_times(graph, origin)
        assert compute_scores("commute-time", directory, "--node", origin) == approx(expected, rel=1e-6, abs=1e-6)
    return_times = compute_scores("return-time", directory, "--node", 77)
    for node in 0, 20, 161, 170:
        assert return_times[node] == approx(solve_hitting_times(graph, [node])[77], rel=1e-6)


def test_estimated_commute_times(tmp_path):
    graph = generate_irregular_graph(5, 500).to_undirected()
    directory = write_graph(tmp_path, graph)
    arguments = ["commute-time", directory, "--node", 300, "--exact-up-to", 100]
    assert not run_json("analyze", *arguments)["exact"]
    exact, actual = solve_commute_times(graph, 300), compute_scores(*arguments)
    errors = [abs(actual[node] / time - 1) for node, time in exact.items() if node != 300 and time < math.inf]
    assert 0 < numpy.median(errors) < 0.03 and max(errors) < 0.25
    assert list(actual.values())[:50] == approx(sorted(exact.values())[:50], rel=1e-6, abs=1e-6)


def test_recommend(tmp_path):
    graph = networkx.Graph(
        [
            ("ann", "alien"),
            ("ann", "dune"),
            ("bob", "alien"),
            ("bob", "dune"),
            ("bob", "solaris"),
            ("cy", "amelie"),
            ("cy", "solaris"),
            ("cy", "heat"),
            ("di", "heat"),
            ("ed", "up"),
        ]
    )
    for node in graph:
        graph.nodes[node]["type"] = "user" if node in ("ann", "bob", "cy", "di", "ed") else "film"
    directory = write_graph(tmp_path, graph)
    for measure in "commute-time", "hitting-time", "return-time":
        films = run_csv("analyze", "recommend", directory, "--node=ann", "--type=film", "--measure", measure)
        actual = [row["id"] for row in films]
        assert actual[0] == "solaris" and sorted(actual) == ["amelie", "heat", "solaris"]
    assert "values include user, film" in assert_command_fails(
        "analyze", "recommend", directory, "--node=ann", "--type=book"
    )


def label_random_nodes(graph, classes):
    rng = random.Random(1)
    labels = {node: f"c{index % classes}" for index, node in enumerate(rng.sample(range(150), 40))}
    networkx.set_node_attributes(graph, labels, "class")
    return labels


@pytest.mark.parametrize("classes", [2, 19])
def test_harmonic(graph_case, classes):
    graph, (directory, *flags) = graph_case
    labels = label_random_nodes(graph, classes)
    write_graph(directory, graph)
    names = sorted(set(labels.values()))
    reaching = set().union(*(networkx.ancestors(graph.to_directed(), node) for node in labels))
    unknown_nodes, step = sorted(reaching - set(labels)), make_transition_matrix(graph)
    boundary = numpy.array([[labels.get(node) == name for name in names] for node in sorted(graph)], float)
    probabilities = numpy.linalg.solve(
        numpy.eye(len(unknown_nodes)) - step[numpy.ix_(unknown_nodes, unknown_nodes)], step[unknown_nodes] @ boundary
    )
    actual = {int(row["id"]): row for row in run_csv("analyze", "harmonic", directory, *flags)}
    for node, distribution in zip(unknown_nodes, probabilities / probabilities.sum(axis=1, keepdims=True), strict=True):
        assert float(actual[node]["score"]) == approx(distribution.max(), abs=1e-6)
        assert distribution[names.index(actual[node]["class"])] == approx(distribution.max(), abs=1e-6)
    assert {node: row["class"] for node, row in actual.items() if row["given"] == "true"} == labels
    assert {node for node, row in actual.items() if not row["class"]} == set(graph) - set(unknown_nodes) - set(labels)


def test_markov_walk(tmp_path):
    graph = generate_irregular_graph(6).to_undirected()
    labels = label_random_nodes(graph, 3)
    directory = write_graph(tmp_path, graph)
    graph.add_edges_from((node, node) for node in list(graph))
    starts = numpy.linalg.matrix_power(make_transition_matrix(graph), 4)
    starts /= starts.sum(axis=0)
    q = numpy.full((len(graph), 3), 1 / 3)
    for _ in range(30):
        expected = numpy.zeros_like(q)
        for node, name in labels.items():
            responsibility = q[:, int(name[1])] * starts[:, node]
            expected[:, int(name[1])] += responsibility / responsibility.sum()
        q = expected / numpy.maximum(expected.sum(axis=1, keepdims=True), 1e-300)
    probabilities = starts.T @ q
    predictions = [row for row in run_csv("analyze", "markov-walk", directory, "--steps", 4) if row["given"] == "false"]
    for row in predictions:
        distribution = probabilities[int(row["id"])]
        assert bool(row["class"]) == (distribution.sum() > 0)
        if row["class"]:
            distribution /= distribution.sum()
            assert float(row["score"]) == approx(distribution[int(row["class"][1])]) == distribution.max()
    assert len(predictions) == len(graph) - 40


@pytest.mark.parametrize(
    "arguments", [["harmonic"], ["harmonic", "--balance"], ["markov-walk"], ["harmonic", "--class", "bees"]]
)
def test_hidden_classes_are_recovered(topic_directory, arguments):
    figures = run_json("analyze", *arguments, topic_directory, "--hide", 0.85)["figures"]
    assert figures["given"] == 24 and figures["accuracy"] > 0.9


@pytest.mark.parametrize("label, expected", [("target", "target"), ("A name to show", "x")])
def test_default_class_column(tmp_path, label, expected):
    graph = networkx.path_graph(2)
    graph.nodes[0].update({"label": label, "class": "x"})
    assert run_csv("analyze", "harmonic", write_graph(tmp_path, graph))[0]["class"] == expected


@pytest.mark.parametrize("count", [1000, 1001])
def test_class_count_limit(tmp_path, count):
    graph = networkx.star_graph(count)
    networkx.set_node_attributes(graph, {node: f"c{node}" for node in range(1, count + 1)}, "class")
    result = run_cli("analyze", "harmonic", write_graph(tmp_path, graph), check=False)
    assert ("at most 1000" in result.stderr) == bool(result.returncode) == (count > 1000)


@pytest.mark.parametrize("inflation", [1.5, 2, 3])
def test_mcl_matches_reference_implementation(tmp_path, inflation):
    graph = networkx.powerlaw_cluster_graph(400, 2, 0.6, seed=2)
    networkx.write_edgelist(graph, tmp_path / "edges.abc", data=False, delimiter="\t")
    reference_clusters = subprocess.run(
        ["mcl", tmp_path / "edges.abc", "--abc", "-I", str(inflation), "-o", "-"],
        capture_output=True,
        text=True,
        check=True,
    ).stdout.splitlines()
    reference_clusters = {
        int(node): cluster for cluster, line in enumerate(reference_clusters) for node in line.split()
    }
    actual_clusters = compute_scores(
        "mcl", write_graph(tmp_path / "graph", graph), "--inflation", inflation, column="cluster"
    )
    assert len(set(reference_clusters.values())) > 10
    pair = [reference_clusters[node] for node in graph], [int(actual_clusters[node]) for node in graph]
    assert igraph.compare_communities(*pair, "split-join") <= 4


def test_mcl_keeps_a_hub_with_its_leaves(tmp_path):
    graph = networkx.disjoint_union(networkx.star_graph(3000), networkx.complete_graph(4))
    actual = compute_scores("mcl", write_graph(tmp_path, graph), column="cluster")
    assert collections.Counter(actual.values()) == {0: 3001, 1: 4}


@pytest.mark.parametrize(
    "arguments", [["mcl", "--inflation", 1.6], ["commute-kmeans", "--clusters", 4], ["language-model", "--clusters", 4]]
)
def test_planted_topics_are_found_and_described(topic_directory, arguments):
    result = run_json("analyze", *arguments, topic_directory)
    assert result["figures"]["clusters"] == 4 and result["figures"]["nmi"] > 0.95 and not result["notes"]
    named_topics = set()
    for group in result["groups"]:
        topic = next(topic for topic, words in TOPICS.items() if group["words"][0] in words)
        named_topics.add(topic)
        assert sorted(group["words"]) == sorted(TOPICS[topic]) and len(group["summary"]) == 3
        for line in group["summary"]:
            assert line["sentence"].count(".") == 1 and line["sentence"].split()[1] in TOPICS[topic]
    assert named_topics == set(TOPICS)


@pytest.mark.parametrize("method", ["commute-kmeans", "language-model"])
def test_stop_words_do_not_name_clusters(tmp_path, method):
    graph = generate_topic_graph(1)
    for attributes in graph.nodes.values():
        if attributes["class"] == "bees":
            attributes["text"] = "A new look at what we have found. " + attributes["text"]
    groups = run_json("analyze", method, write_graph(tmp_path, graph), "--clusters", 4)["groups"]
    assert sorted(sorted(group["words"]) for group in groups) == sorted(map(sorted, TOPICS.values()))
    for group in groups:
        assert group["name"] == ", ".join(group["words"][:3])
        assert all(set(group["words"]) & set(line["sentence"].split()) for line in group["summary"])


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_clusters_unrelated_to_the_text_are_not_named(tmp_path, seed):
    graph = generate_topic_graph(seed)
    texts = list(networkx.get_node_attributes(graph, "text").values())
    random.Random(seed).shuffle(texts)
    networkx.set_node_attributes(graph, dict(zip(graph, texts, strict=True)), "text")
    directory = write_graph(tmp_path, graph)
    by_links = run_json("analyze", "commute-kmeans", directory, "--clusters", 4)
    assert [group["name"] for group in by_links["groups"]] == [f"cluster {index}" for index in range(4)]
    assert "No subtopics" in by_links["notes"][0]
    by_text = run_json("analyze", "language-model", directory, "--clusters", 4)
    assert "links show no such structure" in by_text["notes"][0]


def test_clusters_of_random_texts_are_not_named(tmp_path):
    rng, graph = random.Random(1), networkx.empty_graph(300)
    for attributes in graph.nodes.values():
        attributes["text"] = " ".join(f"word{rng.randrange(80)}" for _ in range(8))
    result = run_json("analyze", "language-model", write_graph(tmp_path, graph))
    assert [group["words"] for group in result["groups"]] == [[]] * 8 and "No subtopics" in result["notes"][0]


def test_cluster_metrics(topic_directory):
    graph, actual = generate_topic_graph(1), compute_scores("mcl", topic_directory, "--inflation", 3, column="cluster")
    clusters, truth = [int(actual[node]) for node in range(160)], [node // 40 for node in range(160)]
    figures = run_json("analyze", "mcl", topic_directory, "--inflation", 3)["figures"]
    assert figures["nmi"] == approx(igraph.compare_communities(clusters, truth, "nmi"), abs=1e-5)
    assert figures["modularity"] == approx(to_igraph(graph).modularity(clusters), abs=1e-5)
    assert figures["nmi"] < 0.9 and list(actual.values()) == sorted(actual.values())


def test_suggest(topic_directory):
    for query in ["--class", "ships"], ["--terms", "Anchors"]:
        words = [row["id"] for row in run_csv("analyze", "suggest", topic_directory, *query)]
        expected = set(TOPICS["ships"]) - ({"anchor"} if "--terms" in query else set())
        assert set(words[: len(expected)]) == expected and not {"the", "of"} & set(words)
    assert "terms, node and class" in assert_command_fails("analyze", "suggest", topic_directory)
    assert "any of the terms" in assert_command_fails("analyze", "suggest", topic_directory, "--terms", "zebra")


def test_suggest_gives_hitting_times(tmp_path):
    texts = ["msg food salt", "msg food", "msg garden", "garden sport", "sport food salt"]
    graph = networkx.Graph()
    graph.add_nodes_from((node, {"text": text}) for node, text in enumerate(texts))
    words = ["msg", "food", "salt", "garden", "sport"]
    bipartite_graph = networkx.Graph(
        (node, 5 + words.index(word)) for node, text in enumerate(texts) for word in text.split()
    )
    times = solve_hitting_times(bipartite_graph, [5])
    actual = run_csv("analyze", "suggest", write_graph(tmp_path, graph), "--terms", "msg", "--min-nodes", 1)
    assert {row["id"]: float(row["score"]) for row in actual} == approx(
        {"food": times[6], "salt": times[7], "garden": times[8]}
    )


def test_lexrank(tmp_path):
    rng = random.Random(1)
    texts = [rng.sample([f"w{word}" for word in range(60)], rng.randint(3, 9)) for _ in range(50)]
    document_frequencies = collections.Counter(word for text in texts for word in text)
    vectors = numpy.array(
        [[(word in text) * math.log(51 / count) for word, count in document_frequencies.items()] for text in texts]
    )
    vectors /= numpy.linalg.norm(vectors, axis=1, keepdims=True)
    similar = (vectors @ vectors.T > 0.2) * 1.0
    ranks = numpy.linalg.solve(numpy.eye(50) - 0.85 * similar / similar.sum(axis=0), numpy.full(50, 0.15 / 50))
    graph = networkx.Graph()
    graph.add_nodes_from((node, {"text": " ".join(text)}) for node, text in enumerate(texts))
    assert compute_scores("lexrank", write_graph(tmp_path, graph), "--threshold", 0.2) == approx(dict(enumerate(ranks)))


def test_pagerank_matches_lecture_sentence_graph(data_directory, tmp_path):
    """In its table of cosines, sentence 8 is the most central at each of its thresholds 0.1 and 0.2."""
    lines = (data_directory / "papers/random-walks-lecture.txt").read_text().split("Cosine Similarity")[1].splitlines()
    cosines = numpy.array([line.split()[1:] for line in lines if len(line.split()) == 12][:11], float)
    for threshold in 0.1, 0.2:
        graph = networkx.from_numpy_array(cosines >= threshold)
        assert next(iter(compute_scores("pagerank", write_graph(tmp_path, graph)))) + 1 == 8


def test_summary_splits_sentences_and_skips_repeats(tmp_path):
    sentences = [
        "The study by J. Smith covers bees, e.g. the queen.",
        "Honey comes from flowers in spring!",
        "蜜蜂采蜜。",
        "蜂王产卵。",
    ]
    graph = networkx.Graph()
    graph.add_node("a", text=" ".join(sentences[:2]) + "\n" + "".join(sentences[2:]))
    graph.add_node("b", text=sentences[1])
    summary = run_json("analyze", "lexrank", write_graph(tmp_path, graph))["summary"]
    assert sorted(line["sentence"] for line in summary) == sorted(sentences)


METHOD_ARGUMENTS = [
    ["pagerank"],
    ["hits"],
    ["betweenness"],
    ["closeness"],
    ["hitting-time", "--node=0"],
    ["return-time"],
    ["commute-time", "--node=0"],
    ["return-time", "--node=0"],
    ["mcl"],
    ["commute-kmeans"],
    ["language-model"],
    ["harmonic"],
    ["markov-walk"],
    ["lexrank"],
]


@pytest.mark.parametrize("graph", [networkx.empty_graph(1), networkx.empty_graph(3), networkx.path_graph(2)])
@pytest.mark.slow
def test_methods_accept_minimal_graphs(tmp_path, graph):
    networkx.set_node_attributes(graph, "some words", "text")
    graph.nodes[0]["class"] = "=x"
    directory = write_graph(tmp_path, graph)
    for arguments in METHOD_ARGUMENTS:
        result = run_cli("analyze", *arguments, directory)
        assert (
            len(result.stdout.splitlines()) == len(graph) + 1
            and "nan" not in result.stdout
            and ",=x" not in result.stdout
        )


def test_invalid_arguments_are_reported(topic_directory, tmp_path):
    assert 'did you mean "pagerank"' in assert_command_fails("analyze", "pagernak", topic_directory)
    assert "damping must be a number from 0.01 to 0.999" in assert_command_fails(
        "analyze", "pagerank", topic_directory, "--damping", "high"
    )
    assert 'no node "nobody"' in assert_command_fails("analyze", "hitting-time", topic_directory, "--node", "nobody")
    assert "node is required" in assert_command_fails("analyze", "commute-time", topic_directory)
    assert 'did you mean "class"' in assert_command_fails("analyze", "harmonic", topic_directory, "--column", "klass")
    assert "spoor sample" in assert_command_fails("analyze", "bfs", topic_directory)
    assert "name one graph" in assert_command_fails("analyze", "mcl")
    bare_graph = write_graph(tmp_path, networkx.path_graph(3))
    for method in "lexrank", "language-model", "suggest":
        assert "reads text" in assert_command_fails("analyze", method, bare_graph)
    for options in [], ["--column", ""]:
        assert "add a node table" in assert_command_fails("analyze", "harmonic", bare_graph, *options)
    assert "needs a session" in assert_command_fails("analyze", "model", topic_directory)
    assert "--inflation" in run_cli("analyze", "mcl", "--help").stdout
    assert "commute-kmeans" in run_cli("analyze", "--help").stdout


def test_single_run_has_no_confidence_interval(topic_directory):
    arguments = ["compare", topic_directory, "--class", "bees", "--strategies", "random", "--runs"]
    single, repeated = (run_json(*arguments, runs)["strategies"][0] for runs in (1, 2))
    assert set(single["recall"]["low"] + single["recall"]["high"]) == {None}
    assert single["samples"][0]["recall"] == {"mean": single["recall"]["mean"][39], "low": None, "high": None}
    assert None not in repeated["recall"]["low"] + repeated["recall"]["high"]
    assert {(row["low"], row["high"]) for row in run_csv(*arguments, 1)} == {("", "")}


def classify_session(daemon, session, method):
    request = {"method": method, "session": session.split("/")[1]}
    return wait_for_job(daemon, "analyses/" + daemon.post("analyses", request)["id"])


def test_predictions_on_a_session_agree_with_its_model(daemon, tmp_path):
    """The crawl fetches mostly targets until few are left, so its labels overstate their share of the frontier."""
    run_cli("generate", "scale-free", tmp_path / "graph", "--nodes", 3000, "--seed", 1)
    request = {
        "source": {"type": "graph", "graph": daemon.upload_graph(tmp_path / "graph")},
        "seeds": ["n5"],
        "judge": {"type": "field", "field": "class", "equals": "astronomy"},
        "budget": {"nodes": 300},
    }
    session = daemon.start_session(**request)
    status = daemon.wait_for_state(session)
    assert status["targets"] > 150 and status["frontier"] > 500
    best = daemon.get(session + "/next?limit=1")["nodes"][0]
    jobs = {method: classify_session(daemon, session, method) for method in ("model", "harmonic", "markov-walk")}
    expected_count = jobs["model"]["result"]["figures"]["expected_targets"]
    assert 0 < expected_count < 0.1 * status["frontier"]
    for job in jobs.values():
        sizes = {group["name"]: group["size"] for group in job["result"]["groups"]}
        assert job["result"]["figures"]["expected_targets"] == approx(expected_count, rel=1e-4)
        assert sizes["target"] - status["targets"] <= 2 * expected_count
    score = daemon.post(f"analyses/{jobs['model']['id']}/lookup", {"ids": [best["id"]]})["scores"][0]
    assert score == approx(max(best["chance"], 1 - best["chance"]), abs=1e-4)

    session = daemon.start_session(**request, strategy="bfs")
    daemon.wait_for_state(session)
    assert "no probabilities" in classify_session(daemon, session, "model")["error"]
    assert "no calibrated model" in classify_session(daemon, session, "harmonic")["result"]["notes"][0]


@pytest.mark.parametrize("table", ["curves", "samples", "steps"])
def test_comparison_tables_include_the_settings(topic_directory, table):
    options = ["--class", "bees", "--strategies", "bfs", "--nodes", 9, "--blind", "--random-seed", 2**52]
    expected = {
        "column": "class",
        "class": "bees",
        "runs": "5",
        "budget": "9",
        "blind": "true",
        "random_seed": str(2**52),
    }
    rows = run_csv("compare", topic_directory, *options, "--table", table)
    assert rows and all(row.items() >= expected.items() for row in rows)
