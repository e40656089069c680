"""A literature review from the command line."""

import json
import os
import re

from harness import run_cli
from mock_graph import MockGraph, make_doi
from services import EuropePmc, OpenAlex, SemanticScholar

GRAPH = MockGraph.generate(core_count=12, leaf_count=0)


def make_source_options(start_server, service):
    source = service.make_source(start_server(service))
    return ["--source", source["type"], "--source-url", source["url"]]


def start_session(daemon, *options, states=()):
    session_id = daemon.run_cli("start", *options).stdout.strip()
    return session_id, daemon.wait_for_state(f"sessions/{session_id}", *states)


def read_yields(daemon, session_id):
    """Maps each origin to its record count."""
    rows = [line.split(maxsplit=6) for line in daemon.run_cli("yield", session_id).stdout.splitlines()[1:]]
    return {row[6]: int(row[1]) for row in rows}


def test_review_of_files_with_duplicates(daemon, tmp_path):
    header, shared_row = "id,title,authors,year,doi\n", 'Diets of otters in rivers,"Doe, J.",2020,10.1000/a\n'
    (tmp_path / "scopus.csv").write_text(f'{header}s1,{shared_row}s2,Walls of brick,"Roe, R.",2019,\n')
    (tmp_path / "embase.csv").write_text(f'{header}e1,{shared_row}e2,Dens of mink,"Poe, E.",2018,\n')
    session_id, _ = start_session(daemon, "--import", tmp_path / "scopus.csv", states=["waiting"])
    daemon.run_cli("add", session_id, "--import", tmp_path / "embase.csv")
    assert read_yields(daemon, session_id) == {"file: scopus.csv": 2, "file: embase.csv": 2}

    listing = daemon.run_cli("duplicates", session_id).stdout
    pattern = r"merged\n  (\S+)  Diets.*\n.*2020.*from scopus.csv\n  (\S+)  Diets.*\n.*from embase.csv\n"
    record_ids = re.fullmatch(pattern, listing).groups()
    daemon.run_cli("split", session_id, *record_ids)
    assert json.loads(daemon.run_cli("duplicates", session_id, "--merged", "--json").stdout)["clusters"] == []
    daemon.run_cli("merge", session_id, *record_ids)
    assert "duplicates 1 merged" in daemon.run_cli("status", session_id).stdout

    # Undecided records of the export are not taken as excluded.
    daemon.run_cli("label", session_id, "s2", "other")
    for name in ("export.csv", "export.ris"):
        daemon.run_cli("export", session_id, "--nodes", "all", "-o", tmp_path / name)
        options = ["--dry-run", "--json", "--source", "crossref", "--judge", "human", "--prior-labels", tmp_path / name]
        result = daemon.run_cli("start", *options)
        assert [record["title"] for record in json.loads(result.stdout)["prior_labels"]] == ["Walls of brick"]
        assert "2 undecided records are left out" in result.stderr


def test_price_precedes_queries_on_two_sources(daemon, start_server):
    openalex = OpenAlex(GRAPH)
    options = [*make_source_options(start_server, openalex), "--query", "otters", "--max-results", 150]
    options += [*make_source_options(start_server, EuropePmc(GRAPH)), "--seed", make_doi(1), "--max-depth", 0]
    options += ["--keywords", "otters", "--credits", 90]
    price = daemon.run_cli("start", *options, "--dry-run").stderr
    assert "otters: 10 per 100 results, at most 20 for 150" in price and "at most 90 credits" in price
    assert openalex.request_count == 0

    session_id, status = start_session(daemon, *options)
    assert status["targets"] == 4
    daemon.run_cli("add", session_id, "--source", "europe-pmc", "--query", "bricks")
    daemon.wait_for_state(f"sessions/{session_id}")
    yields = read_yields(daemon, session_id)
    assert (yields["query on openalex: otters"], yields["query on europe-pmc: bricks"]) == (4, 8)
    assert re.search(r"source +openalex: .*\nsource +europe-pmc: ", daemon.run_cli("status", session_id).stdout)
    assert f"fetched  {make_doi(1)}" in daemon.run_cli("seeds", session_id).stdout


def test_ris_export_seeds_another_index(daemon, start_server, tmp_path):
    options = [*make_source_options(start_server, OpenAlex(GRAPH)), "--keywords", "otters"]
    session_id, _ = start_session(daemon, *options, "--seed", "W3", "--seed", "W6", "--max-depth", 0)
    daemon.run_cli("export", session_id, "-o", tmp_path / "found.ris")
    options = [*make_source_options(start_server, SemanticScholar(GRAPH)), "--keywords", "otters", "--max-depth", 0]
    _, status = start_session(daemon, *options, "--seeds-file", tmp_path / "found.ris")
    assert (status["fetched"], status["targets"], status["missing_seeds"]) == (2, 2, [])


def test_status_shows_retries_and_incomplete_lists(daemon, start_server):
    service = EuropePmc(GRAPH, lambda call: "bad_gateway" if call.path.endswith("/citations") else None)
    options = [*make_source_options(start_server, service), "--keywords", "otters", "--seed", make_doi(3)]
    session_id = daemon.run_cli("start", *options, "--direction", "in", "--retry-seconds", 2).stdout.strip()
    statuses = map(json.loads, daemon.run_cli("watch", session_id, "--json").stdout.splitlines())
    assert any(status["retrying"] for status in statuses)
    assert "1 lists incomplete, finished (incomplete)" in daemon.run_cli("list").stdout
    assert "incomplete 1 lists; spoor resume" in daemon.run_cli("status", session_id).stdout


def test_team_screens_and_resolves_conflict(daemon, tmp_path):
    (tmp_path / "search.csv").write_text("id,title\na,Diets of otters\n")
    options = [
        "--import",
        tmp_path / "search.csv",
        "--reviewers-per-record",
        2,
        "--exclusion-reasons",
        "species,design",
    ]
    session_id, _ = start_session(daemon, *options, states=["waiting"])
    for name, decision in [("Ann", ["target"]), ("Bo", ["other", "--reason", "species", "--note", "mink"])]:
        url, token = daemon.run_cli("reviewer", "add", name).stdout.strip().split("/#token=")
        run_cli("label", session_id, "a", *decision, "--url", url, env=os.environ | {"SPOOR_TOKEN": token})
    assert daemon.run_cli("conflicts", session_id).stdout == (
        "a  Diets of otters\n  Ann: target\n  Bo: other, species; note: mink\n"
        "Ann and Bo agreed on 0 of 1 records; Cohen's kappa 0.00\n"
    )
    assert "conflicts" not in daemon.run_cli("label", session_id, "a", "other", "--reason", "design").stdout
    assert daemon.get(f"sessions/{session_id}/labels?latest=true")["labels"][0]["reason"] == "design"
    daemon.run_cli("reviewer", "revoke", 2)
    assert daemon.run_cli("reviewer", "list").stdout == "1     Ann\n2     Bo (revoked)\n"
    daemon.run_cli("export", session_id, "-o", tmp_path / "flow.svg")
    assert "design (n = 1)" in (tmp_path / "flow.svg").read_text()
