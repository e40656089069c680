"""The counts of the PRISMA diagram, its two files, and the methods paragraph."""

import collections
import csv
import datetime
import io
import json
import random
import re
from xml.etree import ElementTree

import pytest

from mock_graph import MockGraph, make_doi
from services import OpenAlex
from team_support import decide, invite_reviewer, list_queue, make_record, start_review

BOXES = ["already_screened", "unavailable", "excluded_by_judge", "unread", "undecided", "excluded", "included"]


def export_text(daemon, session, name):
    response = daemon.request("GET", f"{session}/export?format={name}&nodes=all")
    assert response.status == 200, response.text
    return response.text


def read_prisma_rows(daemon, session):
    return list(csv.DictReader(io.StringIO(export_text(daemon, session, "prisma"))))


def read_diagram_text(daemon, session):
    return " ".join(" ".join(ElementTree.fromstring(export_text(daemon, session, "prisma.svg")).itertext()).split())


def assert_counts_agree(daemon, session, identified_count):
    column, status = daemon.get(f"{session}/flow")["databases"], daemon.get(session)
    lines = [json.loads(line) for line in export_text(daemon, session, "jsonl").splitlines()]
    boxes = collections.Counter(
        {"target": "included", "other": "excluded"}.get(line["label"], "undecided" if "decisions" in line else "unread")
        for line in lines
    )
    assert {box: column[box] for box in BOXES if column[box]} == boxes
    assert column["identified"] == identified_count == len(lines) + column["duplicates"]
    assert (status["targets"], status["others"]) == (boxes["included"], boxes["excluded"])
    assert status["duplicates"] == column["duplicates"]
    assert status["conflicts"] == len(daemon.get(f"{session}/conflicts")["conflicts"])
    values = {row["data"]: int(row["n"]) for row in read_prisma_rows(daemon, session) if row["n"].isdecimal()}
    removed_count = values["duplicates"] + values["excluded_automatic"] + values["excluded_other"]
    assert values["database_results"] == identified_count == removed_count + values["records_screened"]
    assert values["records_screened"] - values["records_excluded"] == values["dbr_sought_reports"] == boxes["included"]
    assert f"Reports sought for retrieval (n = {boxes['included']})" in read_diagram_text(daemon, session)
    return column, {line["id"]: (line["label"], line.get("decisions")) for line in lines}


@pytest.mark.parametrize("seed", [1, pytest.param(2, marks=pytest.mark.slow), pytest.param(3, marks=pytest.mark.slow)])
def test_boxes_add_up_after_any_sequence_of_changes(daemon, seed):
    rng = random.Random(seed)
    session = start_review(daemon, 6, 2, exclusion_reasons=["species"])
    reviewers = [invite_reviewer(daemon, "Ann"), invite_reviewer(daemon, "Bo")]
    ids, merged_pairs = [f"r{number}" for number in range(6)], []
    state = assert_counts_agree(daemon, session, len(ids))
    for step in range(70):
        action = rng.choices(["vote", "queue", "import", "merge", "split", "restart"], [14, 2, 2, 1, 2, 1])[0]
        if action == "vote":
            label = rng.choice(["target", "other", "other", "maybe", "skip", None])
            reason = "species" if label == "other" else None
            decide(rng.choice([*reviewers, *reviewers, daemon]), session, rng.choice(ids), label, reason=reason)
        elif action == "queue":
            list_queue(rng.choice(reviewers), session)
        elif action == "import":
            records = [make_record(rng.randrange(12), f"s{step}-{index}-") for index in range(3)]
            records[0]["label"] = rng.choice([None, "target", "other"])
            daemon.post(f"{session}/imports", {"name": f"file {step}", "records": records})
            ids += [record["id"] for record in records]
        elif action == "merge":
            daemon.post(f"{session}/duplicates", {"records": rng.sample(ids, 2), "same": True})
        elif action == "split" and merged_pairs:
            daemon.post(f"{session}/duplicates", {"records": rng.choice(merged_pairs), "same": False})
        elif action == "restart":
            daemon.kill()
            daemon.restart()
            for reviewer in reviewers:
                reviewer.port = daemon.port
        daemon.wait_for_state(session, "waiting", "finished")
        previous_state, state = state, assert_counts_agree(daemon, session, len(ids))
        assert action != "restart" or state == previous_state
        clusters = daemon.get(f"{session}/duplicates?state=merged")["clusters"]
        merged_pairs = [[record["id"] for record in cluster["records"][:2]] for cluster in clusters]


def test_citation_search_separates_seeds_and_earlier_screening(daemon, start_server):
    service = OpenAlex(MockGraph.from_links({3: [1, 2, 4, 5, 6], 7: [3]}))
    session = daemon.start_session(
        source=service.make_source(start_server(service)),
        seeds=[{"id": make_doi(3), "label": "target"}],
        prior_labels=[{"id": "W1", "label": "other"}, {"id": "W99", "label": "other"}],
        imports=[{"name": "a, <b>; c", "records": [{"id": "W2", "title": "Bricks of kind 2", "doi": make_doi(2)}]}],
        judge={"type": "regex", "keywords": ["otters"]},
    )
    daemon.wait_for_state(session)
    flow = daemon.get(f"{session}/flow")
    counts = {
        name: {box: count for box, count in column.items() if count and box != "origins"}
        for name, column in flow.items()
        if name != "previously_included"
    }
    assert counts == {
        "databases": {"identified": 1, "excluded_by_judge": 1},
        "seeds": {"identified": 1, "included": 1},
        "citations": {
            "identified": 6,
            "duplicates": 1,
            "already_screened": 1,
            "excluded_by_judge": 3,
            "included": 1,
            "included_by_judge": 1,
        },
    }
    values = {row["data"]: row["n"] for row in read_prisma_rows(daemon, session)}
    assert (values["citations_results"], values["database_specific_results"]) == ("6", "a  <b>  c, 1")
    assert "a, <b>; c (n = 1)" in read_diagram_text(daemon, session)
    methods = export_text(daemon, session, "methods")
    for expected in [
        f"1 seed reference ({make_doi(3)})",
        "In OpenAlex we followed references and citers",
        "“regex” judge",
    ]:
        assert expected in methods


def test_update_counts_only_later_runs(daemon, start_server):
    service = OpenAlex(MockGraph.from_links({3: [], 6: []}))
    source, judge = service.make_source(start_server(service)), {"type": "regex", "keywords": ["otters"]}
    session = daemon.start_session(source=source, queries=[{"query": "otters"}], judge=judge)
    daemon.wait_for_state(session)
    recent = {"year": datetime.date.today().year}
    graph = MockGraph.from_links({3: [], 6: [], 9: []})
    service.graph = MockGraph(graph.out_links, graph.texts, {6: recent, 9: recent})
    daemon.post(f"{session}/refresh")
    daemon.wait_for_state(session)
    update = daemon.get(f"{session}/flow?since_run=2")
    assert update["previously_included"] == 2
    assert [update["databases"][box] for box in ("identified", "already_screened", "included")] == [2, 1, 1]
    assert re.search(r"(?m)^previous_studies,.*,2$", export_text(daemon, session, "prisma&since_run=2"))
    total = daemon.get(f"{session}/flow")["databases"]
    assert [total[box] for box in ("identified", "duplicates", "included")] == [4, 1, 3]


def test_methods_paragraph_states_team_and_unread_records(daemon):
    session = start_review(daemon, 20, 2)
    for reviewer in (invite_reviewer(daemon, "Ann"), invite_reviewer(daemon, "Bo")):
        for node, label in [("r0", "target"), ("r1", "other"), ("r2", "other")]:
            decide(reviewer, session, node, label)
    methods = export_text(daemon, session, "methods")
    assert re.search(r"Spoor \d.*imported 20 records from search.ris on \d{4}-\d\d-\d\d\.", methods)
    assert "Ann and Bo agreed on 3 of 3 records (Cohen's kappa 1.00)" in methods
    assert "Of 3 records screened, we excluded 2 and kept 1 for full-text assessment; we left 17 unread." in methods
    assert "Left unread (n = 17)" in read_diagram_text(daemon, session)


def test_table_has_rows_of_package_template(daemon, data_directory):
    template = csv.DictReader((data_directory / "apis/replies/search-and-models/prisma2020_template.csv").open())
    rows = read_prisma_rows(daemon, start_review(daemon, 1, 1))
    assert list(rows[0]) == template.fieldnames
    keys = ["data", "node", "box", "boxtext"]
    assert [[row[key] for key in keys] for row in rows] == [[row[key] for key in keys] for row in template]
