#!/usr/bin/env python3
"""Calibrates the recall estimate and the stopping advice on screening orders, and cross-validates them over pools.

    spoor bench ../shared/reviews/asreview.tsv ../shared/reviews/pools --orders DIRECTORY
    tests/bench/stopping.py DIRECTORY

It prints the constants of src/stopping/recall_estimate.c. With --replay, it instead posts the first order of each
matching pool to the daemon, and compares the p-values with buscarpy and the estimates with the model fitted here.
"""

import argparse
import csv
import sys
import tempfile
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from harness import Daemon  # noqa: E402

RECALL_TARGET = 0.95
PRIOR_LABELS = [1, 0]  # every run starts from one included and one excluded record
MIN_SCREENED = len(PRIOR_LABELS) + 20
CONFIDENCES = np.arange(0.98, 0.8, -0.01)
# The confidence is the highest at which the training runs read at most this share of their pools.
MAX_MEAN_SHARE = 0.52
CONSTANT_NAMES = [
    "INTERCEPT",
    "RECENT_TARGETS_EXPONENT",
    "FOUND_TARGETS_EXPONENT",
    "SCREENED_SHARE_EXPONENT",
    "UNSCREENED_SHARE_EXPONENT",
]


class Run:
    """One screening order. Each array has an item for every decision from MIN_SCREENED on, but the last."""

    def __init__(self, path):
        self.pool = path.name.split(".")[0]
        with open(path, newline="") as file:
            self.labels = np.array(PRIOR_LABELS + [int(row["truth"]) for row in csv.DictReader(file, delimiter="\t")])
        positions = np.arange(1.0, len(self.labels) + 1)
        window = slice(MIN_SCREENED - 1, -1)
        self.found = self.labels.cumsum()[window]
        self.missed = self.labels.sum() - self.found
        self.unscreened = len(self.labels) - positions[window]
        self.share = positions[window] / len(self.labels)
        recent = ((self.labels * positions**4).cumsum() / positions**4)[window]
        self.features = np.log([np.full_like(recent, np.e), 1 + recent, self.found, self.share, 1 - self.share]).T
        self.checkpoints = np.linspace(0, len(recent) - 1, 100).astype(int)
        self.test_index = self.find_test_index()

    def find_test_index(self):
        """The first index at which the hypergeometric test passes."""
        pool_size, targets = len(self.labels), np.flatnonzero(self.labels) + 1
        log_factorials = np.log(np.arange(2 * pool_size).clip(1)).cumsum()

        def get_log_binomial(n, k):
            return np.where(k <= n, log_factorials[n] - log_factorials[k] - log_factorials[abs(n - k)], -np.inf)

        for found, end in enumerate([*targets[1:] - 1, pool_size], 1):
            # The axes: how many targets are unscreened, how many are in the sample, and the records screened.
            missed = int(found / RECALL_TARGET + 1) - found
            counts, hits = np.arange(missed)[:, None, None], np.arange(found)[:, None]
            screened = np.arange(max(targets[found - 1], MIN_SCREENED), end + 1)
            log_terms = (
                get_log_binomial(pool_size - screened, counts)
                + get_log_binomial(screened - targets[found - 1 - hits], hits + missed - counts)
                - get_log_binomial(pool_size - targets[found - 1 - hits], hits + missed).clip(0)
            )
            is_passed = (np.exp(log_terms).sum(axis=0) > 0.95).any(axis=0)
            if is_passed.any():
                return min(screened[is_passed.argmax()] - MIN_SCREENED, len(self.found) - 1)
        return len(self.found) - 1

    def get_recall_bounds(self, weights, confidence):
        missed = np.floor(np.log1p(-confidence) / -np.log1p(np.exp(-self.features @ weights)))
        return self.found / (self.found + np.minimum(missed, self.unscreened))

    def get_outcome(self, index):
        """Whether stopping at `index` reaches the recall target, the share of the pool read, and the recall."""
        recall = self.found[index] / self.labels.sum()
        return recall >= RECALL_TARGET, self.share[index], recall

    def follow_advice(self, weights, confidence):
        indexes = np.flatnonzero(self.get_recall_bounds(weights, confidence) >= RECALL_TARGET)
        return self.get_outcome(min([self.test_index, *indexes[:1]]))


def fit_model(runs):
    """Geometric regression by Fisher scoring. Returns the weights and the confidence for the advice."""
    features = np.vstack([run.features[run.checkpoints] for run in runs])
    missed = np.concatenate([run.missed[run.checkpoints] for run in runs])
    weights = np.linalg.lstsq(features, np.log(missed + 0.5))[0]
    for _ in range(15):
        mean = np.exp(features @ weights)
        weights += np.linalg.solve(features.T * (mean / (1 + mean)) @ features, (missed - mean) / (1 + mean) @ features)
    for confidence in CONFIDENCES:
        if np.mean([run.follow_advice(weights, confidence)[1] for run in runs]) <= MAX_MEAN_SHARE:
            break
    return weights, confidence


def print_outcomes(name, outcomes):
    success, share, recall = np.array(outcomes).T
    print(
        f"{name}: {success.mean():.1%} of {len(outcomes)} runs reach {RECALL_TARGET:.0%} recall, reading "
        f"{share.mean():.1%} of the pool; mean recall {recall.mean():.1%}, lowest {recall.min():.1%}"
    )


def cross_validate(runs):
    outcomes, coverages, errors = [], [], []
    for pool in sorted({run.pool for run in runs}):
        weights, confidence = fit_model([run for run in runs if run.pool != pool])
        for run in (run for run in runs if run.pool == pool):
            outcomes.append(run.follow_advice(weights, confidence))
            # Later, the recall is almost always 100%, which any interval covers.
            checkpoints = run.checkpoints[run.checkpoints <= run.test_index]
            low, median, high = (run.get_recall_bounds(weights, level)[checkpoints] for level in (0.95, 0.5, 0.05))
            recall = run.found[checkpoints] / run.labels.sum()
            coverages.append(np.mean((low <= recall) & (recall <= high)))
            errors.append(np.mean(abs(median - recall)))
    print_outcomes("advice, leaving one pool out", outcomes)
    print_outcomes("hypergeometric test", [run.get_outcome(run.test_index) for run in runs])
    print(f"estimate: mean absolute error {np.mean(errors):.1%}; the 90% interval covers {np.mean(coverages):.1%}")


def replay_run(daemon, run, weights):
    import buscarpy

    records = [{"id": str(index)} for index in range(len(run.labels))]
    session = daemon.start_session(imports=[{"name": run.pool, "records": records}], judge="human")
    medians, p_errors, estimate_errors = run.get_recall_bounds(weights, 0.5), [], []
    for index, label in enumerate(run.labels[: MIN_SCREENED + run.test_index]):
        body = {"node": str(index), "label": "target" if label else "other"}
        stopping = daemon.post(session + "/labels", body)["stopping"]
        if index + 1 >= MIN_SCREENED:
            expected = buscarpy.calculate_h0(run.labels[: index + 1], len(run.labels), RECALL_TARGET)
            p_errors.append(abs(stopping["p_value"] / expected - 1))
            estimate_errors.append(abs(stopping["estimated_recall"] - medians[index + 1 - MIN_SCREENED]))
    print(
        f"{run.pool}: {len(p_errors)} p-values within a relative {max(p_errors):.1g} of buscarpy's, the last "
        f"{stopping['p_value']:.3f}; the estimates differ by {np.mean(estimate_errors):.1g} on average"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--replay", metavar="GLOB", help="pool names, such as 'Cohen*'")
    arguments = parser.parse_args()
    runs = [Run(path) for path in sorted(arguments.directory.glob("*.guided.*.tsv"))]
    weights, confidence = fit_model(runs)
    if arguments.replay:
        with tempfile.TemporaryDirectory() as directory, Daemon(directory) as daemon:
            for run in {run.pool: run for run in runs[::-1] if Path(run.pool).match(arguments.replay)}.values():
                replay_run(daemon, run, weights)
        return
    cross_validate(runs)
    for name, value in [*zip(CONSTANT_NAMES, weights, strict=True), ("ADVICE_CONFIDENCE", confidence)]:
        print(f"constexpr double {name} = {value:.2f};")


if __name__ == "__main__":
    main()
