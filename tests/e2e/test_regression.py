"""Fetch orders and ranking scores, against those recorded in baselines/."""

import json
import statistics

import pytest

from regression_baselines import GUIDED_MISSES_PATH, load_fetch_orders, parse_tsv, run_guided_benchmark, start_crawler

BASELINE = load_fetch_orders()
# The tasks that load and run in a few seconds under a sanitizer.
QUICK_TASKS = ("cora-rule-learning", "cora-reinforcement", "citeseer-hci", "wikispeedia-it")


@pytest.fixture(scope="module")
def crawl(tmp_path_factory):
    with start_crawler(tmp_path_factory.mktemp("regression")) as crawl_with_strategy:
        yield crawl_with_strategy


def test_every_strategy_has_a_baseline(daemon):
    assert {strategy["name"] for strategy in daemon.get("strategies")["strategies"]} == {*BASELINE, "external"}


@pytest.mark.parametrize("strategy", sorted(BASELINE.keys() - {"guided"}))
def test_fetch_order_is_unchanged(crawl, strategy):
    assert crawl(strategy) == BASELINE[strategy], f"if intended, run: tests/e2e/regression_baselines.py {strategy}"


def test_guided_finds_as_many_targets(crawl):
    """Any change to its model reorders the fetches, so only the counts are compared."""
    ratios = {name: result["targets"] / BASELINE["guided"][name]["targets"] for name, result in crawl("guided").items()}
    assert min(ratios.values()) >= 0.85 and statistics.mean(ratios.values()) >= 0.95, ratios


@pytest.mark.parametrize("mode", ["preview", "blind"])
@pytest.mark.parametrize(
    "names, tolerance", [(QUICK_TASKS, 0.08), pytest.param(None, 0.02, marks=pytest.mark.slow)], ids=["quick", "all"]
)
def test_guided_score_on_real_graphs(data_directory, tmp_path, mode, names, tolerance):
    """The score is the geometric mean of misses over the best rival's. It is noisier on fewer tasks."""
    tasks = json.loads((data_directory / "bench/tasks.json").read_text())
    tasks = [task for task in tasks if not names or task["name"] in names]
    (tmp_path / "tasks.json").write_text(json.dumps(tasks))
    misses = {row["task"]: float(row["misses"]) for row in run_guided_benchmark(tmp_path / "tasks.json", mode)}
    assert len(misses) == len(tasks) > 0

    recorded_rows = parse_tsv(GUIDED_MISSES_PATH.read_text())
    recorded = {row["task"]: float(row["misses"]) for row in recorded_rows if row["mode"] == mode}
    rivals = parse_tsv((data_directory / "bench/rivals.tsv").read_text())
    rivals = [row for row in rivals if row["mode"] == mode and row["strategy"] != "guided"]
    best = {task: min(float(row["misses"]) for row in rivals if row["task"] == task) for task in misses}

    def compute_score(misses_by_task):
        return statistics.geometric_mean(misses_by_task[task] / best[task] for task in best)

    assert compute_score(misses) <= compute_score(recorded) + tolerance, misses
