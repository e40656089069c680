"""spoor dedupe."""

import csv
import gzip
import io
import json
import random

from harness import run_cli


def count_errors(records, output):
    """Returns the works that a wrong merge lost, and the duplicates that were left."""
    clusters = {row["id"]: row["cluster"] for row in csv.DictReader(io.StringIO(output))}
    fragments = {(clusters[record["id"]], record["truth"]) for record in records}
    return len(fragments) - len(set(clusters.values())), len(fragments) - len({record["truth"] for record in records})


def test_real_searches_have_no_false_merge_in_any_order(data_directory, tmp_path):
    missed_count = 0
    for path in sorted((data_directory / "reviews/duplicates").glob("*.csv.gz")):
        with gzip.open(path, "rt", newline="") as file:
            records = list(csv.DictReader(file))
        random.Random(1).shuffle(records)
        with open(tmp_path / "shuffled.csv", "w", newline="") as file:
            writer = csv.DictWriter(file, records[0])
            writer.writeheader()
            writer.writerows(records)
        errors = [count_errors(records, run_cli("dedupe", each).stdout) for each in (path, tmp_path / "shuffled.csv")]
        assert [false_merge_count for false_merge_count, _ in errors] == [0, 0], path
        missed_count += max(missed for _, missed in errors)
    assert 0 < missed_count <= 9


def test_files_of_different_formats_share_clusters(tmp_path):
    (tmp_path / "a.csv").write_text(
        "id,title,authors,year,journal,doi\n"
        "r1,Otter diet in upland rivers,Doe J,2020,River Ecol,10.1000/a\n"
        "r2,Letter to the Editor,Doe J,2020,River Ecol,10.1000/b\n"
    )
    (tmp_path / "b.bib").write_text(
        "@article{key, title = {Otter Diet in Upland Rivers.}, author = {Jo Doe}, "
        "year = 2020, journal = {River Ecology}}\n"
        "@article{title = {Letter to the Editor}, author = {Ra Roe}, year = 2020, journal = {Cell}}\n"
        "@misc{early, title = {Otter diet in upland rivers}, author = {Jo Doe}, year = 2019, doi = {10.1101/2019.1}}\n"
    )
    process = run_cli("dedupe", tmp_path / "a.csv", tmp_path / "b.bib")
    rows = list(csv.DictReader(io.StringIO(process.stdout)))
    assert [(row["file"][-5:], row["id"], row["cluster"], row["possible_cluster"]) for row in rows] == [
        ("a.csv", "r1", "1", ""),
        ("a.csv", "r2", "2", ""),
        ("b.bib", "key", "1", ""),
        ("b.bib", "line 2", "3", ""),
        ("b.bib", "early", "4", "1"),
    ]
    assert process.stderr == "records: 5, duplicates: 1, possible duplicates: 1\n"
    lines = run_cli("dedupe", "--json", tmp_path / "a.csv", tmp_path / "b.bib").stdout.splitlines()
    assert [json.loads(line)["cluster"] for line in lines] == [1, 2, 1, 3, 4]
