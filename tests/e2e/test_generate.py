import collections
import csv
import statistics

import pytest

from harness import run_cli


def generate_graph(directory, name, *options):
    run_cli("generate", name, directory, *options)
    with open(directory / "nodes.csv") as nodes, open(directory / "edges.csv") as edges:
        return (
            {row["id"]: row for row in csv.DictReader(nodes)},
            [(row["source"], row["target"]) for row in csv.DictReader(edges)],
        )


@pytest.mark.parametrize("name, starts", [("P100-N300", [100]), ("P50*2-N300", [50, 100]), ("p50X2-n300", [50, 100])])
def test_paper_graphs_have_the_published_sizes(tmp_path, name, starts):
    nodes, edges = generate_graph(tmp_path, name)
    assert collections.Counter(node["class"] for node in nodes.values()) == {"positive": 100, "negative": 300}
    assert len({frozenset(edge) for edge in edges}) == len(edges)

    def get_part(node):
        return sum(int(node[1:]) >= start for start in starts)

    internal_counts = collections.Counter(
        get_part(source) for source, target in edges if get_part(source) == get_part(target)
    )
    assert internal_counts == {number: 6 * size for number, size in collections.Counter(map(get_part, nodes)).items()}
    assert len(edges) - sum(internal_counts.values()) == 480

    for label, signal in ("positive", 0), ("negative", 1):
        for column, mean in ("noise", 0), ("signal", signal):
            values = [float(node[column]) for node in nodes.values() if node["class"] == label]
            assert statistics.mean(values) == pytest.approx(mean, abs=0.35)
            assert statistics.stdev(values) == pytest.approx(1, abs=0.25)


def test_scale_free_has_hubs_communities_and_topical_text(tmp_path):
    nodes, edges = generate_graph(tmp_path, "Scale-Free", "--nodes", 5000, "--words", 60, "--links", 4)
    assert len(nodes) == 5000 and len(edges) == pytest.approx(4 * 5000, rel=0.06)
    degrees = collections.Counter(node for edge in edges for node in edge)
    assert len(degrees) == 5000 and max(degrees.values()) > 20 * statistics.median(degrees.values())
    assert len({node["class"] for node in nodes.values()}) == 12
    assert 0.6 < statistics.mean(nodes[source]["class"] == nodes[target]["class"] for source, target in edges) < 0.9

    assert statistics.mean(len(node["text"].split()) for node in nodes.values()) == pytest.approx(60, abs=3)
    assert all(node["title"] and node["text"].startswith(node["title"] + ". ") for node in nodes.values())
    galaxies = collections.Counter(node["class"] for node in nodes.values() if "galaxy" in node["text"])
    assert galaxies.most_common(1)[0][0] == nodes["n5"]["class"] == "astronomy" and len(galaxies) > 1


@pytest.mark.parametrize("name", ["P100-N300", "scale-free"])
def test_seed_determines_the_graph(tmp_path, name):
    first, repeated, other = (
        generate_graph(tmp_path / str(i), name, "--nodes", 400, "--seed", seed) for i, seed in enumerate([7, 7, 8])
    )
    assert first == repeated and first[0] != other[0] and first[1] != other[1]


@pytest.mark.parametrize(
    "name, option, last_valid, first_invalid",
    [
        ("scale-free", "--nodes", 2, 1),
        ("P50x2-N300", "--nodes", 24, 23),
        ("P50x2-N300", "--links", 24, 25),
        ("scale-free --nodes 20", "--links", 1000, 1001),
        ("scale-free --nodes 2", "--words", 100000, 100001),
    ],
)
def test_option_limits(tmp_path, name, option, last_valid, first_invalid):
    name, *options = name.split()
    run_cli("generate", name, tmp_path / "last", *options, option, last_valid)
    result = run_cli("generate", name, tmp_path / "past", *options, option, first_invalid, check=False)
    assert (
        result.returncode == 1
        and f"{option[2:]} is {first_invalid};" in result.stderr
        and str(last_valid) in result.stderr
    )
    assert not (tmp_path / "past").exists()


@pytest.mark.parametrize(
    "arguments, expected_message",
    [
        (["scalefree"], 'did you mean "scale-free"'),
        (["scale-free", "--nodes", 20000001], "to 20000000"),
        (["scale-free", "--nodes", 1000000, "--words", 201], "to 200"),
        (["scale-free", "--nodes", -5], "nodes is -5"),
    ],
)
def test_invalid_arguments_are_reported(tmp_path, arguments, expected_message):
    assert expected_message in run_cli("generate", arguments[0], tmp_path, *arguments[1:], check=False).stderr


def test_existing_files_are_not_overwritten(tmp_path):
    (tmp_path / "edges.csv").write_text("mine")
    assert "edges.csv exists already" in run_cli("generate", "P100-N300", tmp_path, check=False).stderr
    assert (tmp_path / "edges.csv").read_text() == "mine"
