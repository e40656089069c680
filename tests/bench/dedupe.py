#!/usr/bin/env python3
"""Compares spoor dedupe with bib-dedupe: dedupe.py [PEER_PYTHON].

PEER_PYTHON is an interpreter that has the package bib-dedupe. Without it, only Spoor is measured.
"""

import csv
import gzip
import io
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from harness import DATA_DIRECTORY, run_cli
from test_dedupe import count_errors

CONSONANTS = "bcdfghjklmnpqrstvwxz"
NON_LATIN_CODES = range(0x370, 0xD7A4)
# Prints id and cluster, and on standard error the CPU seconds without the imports, including worker processes.
PEER_PROGRAM = """
import os, sys, pandas
from bib_dedupe.bib_dedupe import block, cluster, match, prep
output, sys.stdout = sys.stdout, sys.stderr
start = sum(os.times()[:4])
records = pandas.read_csv(sys.argv[1], dtype=str).rename(columns={"id": "ID", "authors": "author", "issue": "number"})
records["ENTRYTYPE"] = "article"
pairs = block(prep(records.drop(columns="truth"), cpu=1), cpu=1)
clusters = {each: min(group) for group in cluster(match(pairs, cpu=1)) for each in group}
print("id,cluster", *(f"{each},{clusters.get(each, each)}" for each in records["ID"]), sep="\\n", file=output)
print(sum(os.times()[:4]) - start)
"""


def make_copies(records, copy_count):
    """Each copy rotates the consonants and shifts non-Latin letters, so it shares no paper with the others."""
    for copy in range(copy_count):
        rotated = CONSONANTS[copy:] + CONSONANTS[:copy]
        table = str.maketrans(CONSONANTS + CONSONANTS.upper(), rotated + rotated.upper())
        table |= {code: code + copy for code in NON_LATIN_CODES if chr(code).isalpha()}
        for record in records:
            changes = {key: record[key].translate(table) for key in ("title", "authors", "journal")}
            yield record | changes | {key: f"{record[key]}x{copy}" for key in ("id", "truth", "doi") if record.get(key)}


def get_child_cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def compare_programs(name, records, path, peer_python):
    text = io.StringIO()
    writer = csv.DictWriter(text, records[0])
    writer.writeheader()
    writer.writerows(records)
    path.write_text(text.getvalue())
    start = get_child_cpu_seconds()
    output = run_cli("dedupe", path).stdout
    seconds = get_child_cpu_seconds() - start
    line = f"{name}, {len(records)} records: false merges and missed {count_errors(records, output)}, {seconds:.2f} s"
    if peer_python:
        peer = subprocess.run([peer_python, "-c", PEER_PROGRAM, path], capture_output=True, text=True, check=True)
        peer_seconds = float(peer.stderr.split()[-1])
        line += f"; bib-dedupe {count_errors(records, peer.stdout)}, {peer_seconds:.1f} s"
        line += f"; {peer_seconds / seconds:.0f} times"
    print(line, flush=True)


def run_benchmark(peer_python=None):
    with tempfile.TemporaryDirectory() as directory:
        for name, copy_count in ("cytology_screening", 1), ("stroke", 1), ("digital_work", 1), ("digital_work", 10):
            with gzip.open(DATA_DIRECTORY / f"reviews/duplicates/{name}.csv.gz", "rt", newline="") as file:
                records = list(make_copies(list(csv.DictReader(file)), copy_count))
            compare_programs(name, records, Path(directory) / "records.csv", peer_python)


if __name__ == "__main__":
    run_benchmark(*sys.argv[1:])
