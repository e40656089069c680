#!/usr/bin/env python3
"""Misses and speed of the paper's method against the NumPy reference, in one run: paper_speed.py [TASK]."""

import csv
import os
import subprocess
import sys
from pathlib import Path

TREE = Path(__file__).resolve().parents[2]
SPOOR = TREE / os.environ.get("SPOOR_BUILD", "build") / "spoor"
DATA = Path(os.environ.get("SPOOR_DATA", TREE.parent / "shared"))


def run_bench(*program):
    task = sys.argv[1] if len(sys.argv) > 1 else "pubmed-experimental"
    output = subprocess.run(
        [
            *program,
            DATA / "bench" / "tasks.json",
            DATA / "graphs",
            "--only",
            task,
            "--strategies",
            "usnet,ssnet",
            "--modes",
            "preview",
        ],
        check=True,
        stdout=subprocess.PIPE,
        text=True,
    ).stdout
    return list(csv.DictReader(output.splitlines(), delimiter="\t"))


def main():
    print("task\tstrategy\tmisses\treference\tsteps_per_cpu_s\treference\ttimes_faster")
    for reference_row, spoor_row in zip(
        run_bench(sys.executable, DATA / "bench" / "reference.py"), run_bench(SPOOR, "bench"), strict=True
    ):
        speeds = spoor_row["steps_per_cpu_s"], reference_row["steps_per_cpu_s"]
        print(
            spoor_row["task"],
            spoor_row["strategy"],
            spoor_row["misses"],
            reference_row["misses"],
            *speeds,
            round(float(speeds[0]) / float(speeds[1])),
            sep="\t",
        )


if __name__ == "__main__":
    main()
