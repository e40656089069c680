import csv
import json
import math
import random
import re

import pytest

from harness import run_cli


@pytest.fixture
def bench(tmp_path):
    """Runs a task on a path, whose order of fetches is forced: T - x - T - x - x - T - x."""
    (tmp_path / "path").mkdir()
    classes = enumerate(["T", "x", "T|y", "x", "x", "T", "x"])
    (tmp_path / "path" / "nodes.csv").write_text("id,class\n" + "".join(f"{node},{name}\n" for node, name in classes))
    (tmp_path / "path" / "edges.csv").write_text("source,target\n" + "".join(f"{i},{i + 1}\n" for i in range(6)))

    def run_bench(*options, check=True, **changes):
        task = {"name": "all", "graph": "path", "class": "T", "stop_at": 3, "seeds": [["0"], ["6"]], **changes}
        (tmp_path / "tasks.json").write_text(json.dumps([task, {**task, "name": "two", "stop_at": 2}]))
        return run_cli("bench", tmp_path / "tasks.json", tmp_path, *options, check=check)

    return run_bench


def parse_rows(text):
    return list(csv.DictReader(text.splitlines(), delimiter="\t"))


@pytest.mark.parametrize("concurrency", [1, 4])
def test_counts_misses(bench, concurrency):
    rows = parse_rows(bench("--strategies", "bfs,ssnet:refit=1:strength=linear", "--concurrency", concurrency).stdout)
    assert list(rows[0]) == ["task", "mode", "strategy", "misses", "per_run", "steps_per_cpu_s"]
    assert [list(row.values())[:5] for row in rows] == [
        [task, mode, strategy, *misses]
        for task, *misses in (("all", "3.5", "3,4"), ("two", "2.0", "1,3"))
        for mode in ("preview", "blind")
        for strategy in ("bfs", "ssnet:refit=1:strength=linear")
    ]
    assert all(int(row["steps_per_cpu_s"]) > 0 for row in rows)


def test_scores_against_the_best_rival(bench, tmp_path):
    (tmp_path / "rivals.tsv").write_text(
        "task\tmode\tstrategy\tmisses\nall\tblind\ta\t70\nall\tblind\tb\t35\n"
        "all\tblind\tguided\t1\nall\tpreview\ta\t1\ntwo\tblind\ta\t1\n"
    )
    options = "--strategies", "mod", "--rivals", tmp_path / "rivals.tsv"
    assert bench(*options, "--modes", "blind").stderr == (
        f"blind mod: score {math.sqrt(3.5 / 35 * 2):.3f} over 2 tasks, worst 0.10 on all\n"
    )
    assert 'no rival for task "two" in mode preview' in bench(*options, check=False).stderr


@pytest.mark.parametrize(
    "options, changes, expected_text",
    [
        (["--strategies", "usnett"], {}, 'did you mean "usnet"'),
        (["--strategies", "usnet:pull"], {}, '"pull" has no value'),
        (["--modes", "blnd"], {}, 'did you mean "blind"'),
        (["--only", "three"], {}, 'has "three" in its name'),
        (["--concurrency", 2000], {}, "concurrency"),
        ([], {"stop_at": 4}, "task all: stop_at is 4, but the seeds lead to only 3 targets"),
        ([], {"seeds": [["9"]]}, 'the seed "9" is not in the graph'),
        ([], {"seeds": ["0"]}, "a list of ids for each run"),
        ([], {"seeds": [["0"], None]}, "seeds"),
        ([], {"seeds": [["0"]] * 10001}, "seeds"),
        ([], {"graph": "absent"}, "absent"),
        ([], {"class": None}, "tasks[0].class"),
    ],
)
def test_bad_input_is_explained(bench, options, changes, expected_text):
    result = bench("--strategies", "bfs", *options, check=False, **changes)
    assert result.returncode == 1 and expected_text in result.stderr


def test_misses_agree_with_the_reference(data_directory):
    rivals = data_directory / "bench" / "rivals.tsv"
    result = run_cli(
        "bench",
        data_directory / "bench" / "tasks.json",
        data_directory / "graphs",
        "--only",
        "cora-reinforcement",
        "--modes",
        "preview",
        "--strategies",
        "usnet,ssnet,mod,pagerank,active-search,text,degree",
        "--rivals",
        rivals,
    )
    expected = {tuple(row.values())[:3]: float(row["misses"]) for row in parse_rows(rivals.read_text())}
    for row in parse_rows(result.stdout):
        assert float(row["misses"]) == pytest.approx(expected[tuple(row.values())[:3]], rel=0.15), row
    assert len(re.findall("score", result.stderr)) == 7


def write_pool(directory, has_references):
    """Every tenth record is included. Either its words or its references tell so."""
    rng = random.Random(1)
    rows = []
    for index in range(300):
        is_included = index % 10 == 0
        words = [f"w{rng.randrange(400)}" for _ in range(30)]
        words += rng.sample(["otter", "river", "fish"], 2) if is_included and not has_references else []
        cited = [f"classic{rng.randrange(4) if is_included else rng.randrange(4, 60)}" for _ in range(3)]
        rows.append(
            {
                "id": f"r{index}",
                "title": " ".join(words[:6]),
                "abstract": " ".join(words[6:]),
                "references": "|".join(cited) if has_references else "",
                "truth": int(is_included),
            }
        )
    with (directory / "otters.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    (directory / "runs.tsv").write_text(
        "pool\tincluded_prior\texcluded_prior\tloss\tmisses_95\notters\tr0\tr1\t0.5\t99\n"
    )


@pytest.mark.parametrize("has_references", [False, True])
def test_screens_pool_and_scores_its_order(tmp_path, has_references):
    write_pool(tmp_path, has_references)
    options = "--strategies", "guided,random", "--orders", tmp_path / "orders"
    result = run_cli("bench", tmp_path / "runs.tsv", tmp_path, *options)
    guided_row, random_row = parse_rows(result.stdout)
    assert float(guided_row["loss"]) < 0.06 and 0.3 < float(random_row["loss"]) < 0.7
    for row in guided_row, random_row:
        order = parse_rows((tmp_path / "orders" / f"otters.{row['strategy']}.0.tsv").read_text())
        assert sorted(int(entry["id"][1:]) for entry in order) == list(range(2, 300))
        positions = [position for position, entry in enumerate(order) if entry["truth"] == "1"]
        misses = [position - found_count for found_count, position in enumerate(positions)]
        assert float(row["loss"]) == pytest.approx(sum(misses) / (29 * 269), abs=1e-5)
        assert float(row["misses_95"]) == misses[27]
        kind, ratio = "linked" if has_references else "text", (misses[27] + 1) / 100
        assert f"{kind} {row['strategy']} misses_95: score {ratio:.3f}" in result.stderr


@pytest.mark.parametrize(
    "runs, expected_text",
    [
        ("pool\tincluded_prior\notters\tr0", 'no column "excluded_prior"'),
        ("pool\tincluded_prior\texcluded_prior\notters\tr1\tr2", 'included_prior "r1" is not an included record'),
        ("pool\tincluded_prior\texcluded_prior\notters\tr0\tr10", 'excluded_prior "r10" is not an excluded record'),
        ("pool\tincluded_prior\texcluded_prior\tloss\notters\tr0\tr1\tlow", 'line 2: loss is "low"'),
        ("pool\tincluded_prior\texcluded_prior\nabsent\tr0\tr1", "absent.csv"),
    ],
)
def test_invalid_runs_are_explained(tmp_path, runs, expected_text):
    write_pool(tmp_path, False)
    (tmp_path / "runs.tsv").write_text(runs)
    result = run_cli("bench", tmp_path / "runs.tsv", tmp_path, check=False)
    assert result.returncode == 1 and expected_text in result.stderr


def test_beats_asreview_on_real_pool(data_directory):
    reviews = data_directory / "reviews"
    result = run_cli("bench", reviews / "asreview.tsv", reviews / "pools", "--only", "Sep_2021", "--runs", 1)
    scores = [float(score) for score in re.findall(r"score (\S+)", result.stderr)]
    assert len(scores) == 2 and max(scores) < 0.75
