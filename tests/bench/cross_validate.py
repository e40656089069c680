#!/usr/bin/env python3
"""Cross-validates constants of the default ranking, by running `spoor bench` with other values compiled in.

Each constant is varied alone. Then each task in turn is left out: every constant gets the value that is best on the
other tasks, with no preference for the shipped one, and the task is scored with that combination.
"""

import argparse
import csv
import dataclasses
import gzip
import json
import math
import os
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from harness import BUILD_DIRECTORY, DATA_DIRECTORY, SOURCE_DIRECTORY  # noqa: E402
from regression_baselines import parse_tsv  # noqa: E402

REVIEWS, TOPICS = DATA_DIRECTORY / "reviews", DATA_DIRECTORY / "bench/topics"
CONTENT_MODEL, GRAPH_FEATURES = "src/model/content_model.c", "src/strategy/graph_features.c"


@dataclasses.dataclass(frozen=True)
class Constant:
    name: str
    path: str
    prefix: str  # a regular expression for the source text before its value
    alternatives: tuple[float, ...]


def make_field_weight(field, *alternatives):
    return Constant(field, CONTENT_MODEL, rf"POOL_PROFILE =.*?\[FIELD_{field}\] = \{{", alternatives)


def make_scalar(name, path, *alternatives):
    return Constant(name, path, f"float {name} = ", alternatives)


CONSTANTS = {
    "text": [
        make_field_weight("PAIRS", 0, 2),
        make_field_weight("TITLE", 0, 0.2),
        make_field_weight("NAMES", 0, 0.8),
        make_field_weight("YEAR", 0, 0.12),
        make_field_weight("LANDMARKS", 0, 0.4),
    ],
    "linked": [
        make_field_weight("REFERENCES", 0, 0.8),
        make_field_weight("CITERS", 0, 0.6),
        make_field_weight("NEIGHBORS", 0, 2),
        make_field_weight("DEGREES", 0, 2),
        make_scalar("LINKED_LANDMARK_REDUCTION", CONTENT_MODEL, 0, 1),
        make_scalar("LINKED_BIAS_GAIN", CONTENT_MODEL, 0, 3),
        Constant("reference_excess", GRAPH_FEATURES, r'\{"reference_excess", "[^"]*", ', (0, -2.4)),
    ],
    "topics": [make_scalar("DISCOVERY_VALUE", GRAPH_FEATURES, 0, 0.5, 1)],
}


def run_command(*command):
    return subprocess.run(command, cwd=BUILD_DIRECTORY, capture_output=True, text=True, check=True).stdout


def build_program(values, directory):
    """Links `spoor` with patched objects, which take the place of the library's. `values` are by Constant."""
    sources = {constant.path: (SOURCE_DIRECTORY / constant.path).read_text() for constant in values}
    for constant, value in values.items():
        pattern = re.compile(rf"({constant.prefix})-?[\d.]+F?", re.DOTALL)
        sources[constant.path], count = pattern.subn(rf"\g<1>{value:f}F", sources[constant.path], 1)
        assert count == 1, f"{constant.name} was not found in {constant.path}"
    paths = [directory / Path(path).name for path in sources]
    for path, text in zip(paths, sources.values(), strict=True):
        path.write_text(text)
    rule = "print-command: ; @echo $(COMPILE) FILES $(spoor_OBJECTS) $(spoor_LDADD) $(LIBS)"
    compiler, libraries = map(shlex.split, run_command("make", "-s", "--eval", rule, "print-command").split("FILES"))
    run_command(*compiler, *paths, *libraries, "-o", directory / "spoor")
    return directory / "spoor"


def score_pool(program, pool):
    """The ratios of the loss and of misses_95 to ASReview's."""
    runs = [run for run in parse_tsv((REVIEWS / "asreview.tsv").read_text()) if run["pool"] == pool]
    (row,) = parse_tsv(run_command(program, "bench", REVIEWS / "asreview.tsv", REVIEWS / "pools", "--only", pool))
    return [
        (float(row[column]) + offset) / (statistics.mean(float(run[column]) for run in runs) + offset)
        for column, offset in (("loss", 0), ("misses_95", 1))
    ]


def score_topic(program, task):
    """The ratio of the misses to those of the best rival."""
    options = "--only", task, "--strategies", "guided", "--modes", "preview"
    (row,) = parse_tsv(run_command(program, "bench", TOPICS / "tasks.json", TOPICS, *options))
    rivals = [rival for rival in parse_tsv((TOPICS / "rivals.tsv").read_text()) if rival["task"] == task]
    return [float(row["misses"]) / min(float(rival["misses"]) for rival in rivals)]


def list_tasks(group):
    if group == "topics":
        return [task["name"] for task in json.loads((TOPICS / "tasks.json").read_text())]
    pools = {path.name.removesuffix(".csv.gz"): path for path in sorted((REVIEWS / "pools").glob("*.csv.gz"))}
    return [name for name, path in pools.items() if has_references(path) == (group == "linked")]


def has_references(path):
    with gzip.open(path, "rt", newline="") as file:
        return any(row["references"] for row in csv.DictReader(file))


def measure_variant(group, values, tasks):
    with tempfile.TemporaryDirectory() as directory:
        program = build_program(values, Path(directory))
        return {task: (score_topic if group == "topics" else score_pool)(program, task) for task in tasks}


def print_scores(name, ratios_by_task):
    columns = zip(*ratios_by_task.values(), strict=True)
    print(name.ljust(30), *(f"{statistics.geometric_mean(column):.3f}" for column in columns), sep="\t", flush=True)


def cross_validate(group, executor):
    tasks = list_tasks(group)
    variants = [{}] + [{constant: value} for constant in CONSTANTS[group] for value in constant.alternatives]
    results = list(executor.map(lambda values: measure_variant(group, values, tasks), variants))
    for values, result in zip(variants, results, strict=True):
        print_scores(", ".join(f"{constant.name} = {value}" for constant, value in values.items()) or "shipped", result)

    def score_held_out(held_out):
        def get_training_score(index):
            return sum(math.log(ratio) for task in tasks if task != held_out for ratio in results[index][task])

        values = {}
        for constant in CONSTANTS[group]:
            candidates = [index for index, variant in enumerate(variants) if not variant or constant in variant]
            values |= variants[min(candidates, key=get_training_score)]
        return measure_variant(group, values, [held_out])[held_out]

    print_scores("leaving one task out", dict(zip(tasks, executor.map(score_held_out, tasks), strict=True)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="+", choices=CONSTANTS)
    csv.field_size_limit(1 << 30)
    with ThreadPoolExecutor(os.cpu_count()) as executor:
        for group in parser.parse_args().groups:
            print(group.ljust(30), "misses" if group == "topics" else "loss\tmisses_95", sep="\t")
            cross_validate(group, executor)


if __name__ == "__main__":
    main()
