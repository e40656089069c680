#!/usr/bin/env python3
"""Runs the paper's experiments: writes the plots of paper.md into docs/figures, and prints its tables."""

import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import matplotlib
import numpy
from matplotlib.figure import Figure

TREE = Path(__file__).resolve().parents[1]
SPOOR = TREE / os.environ.get("SPOOR_BUILD", "build") / "spoor"
PUBMED = Path(os.environ.get("SPOOR_DATA", TREE.parent / "shared")) / "graphs" / "pubmed"
SYNTHETIC_GRAPHS, PUBMED_RUNS = 20, 5
STYLES = {
    "ssnet": ("#0072b2", "-"),
    "usnet": ("#e69f00", "--"),
    "degree": ("#009e73", "-."),
    "bfs": ("#cc79a7", "-"),
    "random": ("#777777", "--"),
    "active-search": ("#000000", ":"),
}

Comparison = dict[str, Any]
Experiments = dict[str, list[Comparison]]


def spoor(*arguments: object) -> str:
    return subprocess.run([SPOOR, *map(str, arguments)], check=True, stdout=subprocess.PIPE, text=True).stdout


def compare(graph: Path, target: str, *options: object) -> Comparison:
    result: Comparison = json.loads(
        spoor("compare", graph, "--class", target, "--strategies", ",".join(STYLES), "--json", *options)
    )
    return result


def on_synthetic_graph(name: str, seed: int) -> Comparison:
    with tempfile.TemporaryDirectory() as directory:
        spoor("generate", name, directory, "--seed", seed)
        return compare(Path(directory), "positive", "--features", "noise,signal", "--runs", 1, "--random-seed", seed)


def plot(experiments: Experiments, name: str) -> None:
    figure = Figure(figsize=(9, 3.2), layout="constrained")
    for axes, (title, results) in zip(
        figure.subplots(1, len(experiments), sharey=True), experiments.items(), strict=True
    ):
        for index, (strategy, (color, line)) in enumerate(STYLES.items()):
            recall = numpy.mean([result["strategies"][index]["recall"]["mean"] for result in results], axis=0)
            axes.plot(results[0]["fetched"], recall, line, color=color, label=strategy)
        axes.set(title=title, xlabel="nodes fetched", xlim=0, ylim=(0, 1.02))
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set_ylabel("recall")
    figure.axes[-1].legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "spoor", "path.simplify_threshold": 0.3}):
        figure.savefig(TREE / "docs" / "figures" / f"{name}.svg", metadata={"Date": None, "Creator": None})


def print_table(experiments: Experiments, measure: str) -> None:
    print(f"\n{measure}\n\n| Problem | " + " | ".join(f"`{name}`" for name in STYLES) + " |")
    print("|---" * (1 + len(STYLES)) + "|")
    for title, results in experiments.items():
        means = numpy.mean(
            [
                [[sample[measure]["mean"] for sample in strategy["samples"]] for strategy in result["strategies"]]
                for result in results
            ],
            axis=0,
        )
        print(f"| {title} | " + " | ".join(f"{quarter:.2f}, {half:.2f}" for quarter, half in means) + " |")


def main() -> None:
    (TREE / "docs" / "figures").mkdir(exist_ok=True)
    synthetic = {
        name: [on_synthetic_graph(name, seed) for seed in range(SYNTHETIC_GRAPHS)]
        for name in ("P100-N300", "P50*2-N300")
    }
    pubmed = {
        "PubMed " + name.replace("_", " "): [compare(PUBMED, "Diabetes_" + name, "--runs", PUBMED_RUNS)]
        for name in ("Experimental", "Type_1", "Type_2")
    }
    plot(synthetic, "paper-synthetic")
    plot(pubmed, "paper-pubmed")
    for measure in "recall", "betweenness", "closeness", "target_betweenness", "target_closeness":
        print_table(synthetic | pubmed, measure)


if __name__ == "__main__":
    main()
