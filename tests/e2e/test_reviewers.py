"""Named reviewers, teams, blind screening and conflicts."""

import collections
import contextlib
import csv
import http.client
import io
import json
import re

import pytest
import rispy

from api_contract import DOCUMENT
from harness import wait_until
from team_support import decide, invite_reviewer, list_queue, make_record, start_review
from test_llm_judge import ChatServer, make_judge


def get_true_label(node):
    return "target" if int(node[1:]) % 3 == 0 else "other"


def list_operations():
    for path, path_item in DOCUMENT["paths"].items():
        for method in path_item.keys() - {"parameters"}:
            yield method.upper(), re.sub("{.*?}", "1", path.replace("{access}", "full")), path_item[method]


def test_reviewer_token_only_reads_and_screens_until_revoked(daemon):
    session = start_review(daemon, 5, 1)
    ann = invite_reviewer(daemon, "Ann")
    assert ann.get("whoami")["reviewer"]["name"] == "Ann"
    allowed = {
        operation["operationId"]
        for method, path, operation in list_operations()
        if method != "GET" and ann.request(method, path, {}).status != 403
    }
    assert allowed >= {"add_decision", "add_decisions"}
    # These store nothing.
    assert allowed - {"add_decision", "add_decisions"} <= {
        "create_ticket",
        "preview_graph",
        "read_reference_file",
        "send_mcp_message",
    }
    for path in ("tokens/full", "tokens/read", "backup"):
        ann.assert_rejected("GET", path, status=403)
    assert "already named" in daemon.assert_rejected("POST", "reviewers", {"name": " ann"}, 409)

    decide(ann, session, "r0", "target")
    daemon.request_json("DELETE", "reviewers/1")
    ann.assert_rejected("GET", session, status=401)
    ann.token = daemon.post("reviewers/1/rotate")["token"]
    daemon.kill()
    daemon.restart()
    ann.port = daemon.port
    assert [entry["node"] for entry in ann.get(f"{session}/labels")["labels"]] == ["r0"]
    assert ann.token.encode() not in daemon.request("GET", "backup").body


@pytest.mark.parametrize("reviewers_per_record", [1, 2])
def test_each_record_goes_to_required_number_of_reviewers(daemon, reviewers_per_record):
    session = start_review(daemon, 30, reviewers_per_record)
    reviewers = {name: invite_reviewer(daemon, name) for name in ("Ann", "Bo", "Cy")}
    shown_to = collections.defaultdict(set)
    while any((queues := {name: list_queue(reviewer, session) for name, reviewer in reviewers.items()}).values()):
        for name, queue in queues.items():
            for node in queue:
                shown_to[node].add(name)
            for node in queue[: 3 if name == "Ann" else 1]:
                decide(reviewers[name], session, node, get_true_label(node))
    assert [len(names) for names in shown_to.values()] == [reviewers_per_record] * 30
    status = daemon.wait_for_state(session)
    assert (status["targets"], status["others"], status["to_review"]) == (10, 20, 0)


def test_ranking_learns_from_first_vote(daemon):
    session = start_review(daemon, 150, 2)
    ann = invite_reviewer(daemon, "Ann")
    labels = []
    for _ in range(40):
        node = list_queue(ann, session)[0]
        labels.append(get_true_label(node))
        status = decide(ann, session, node, labels[-1])
    assert labels[20:] == ["target"] * 20
    assert (status["targets"], status["others"]) == (0, 0)


def test_no_route_shows_blind_reviewer_another_decision(daemon):
    """The same search for leaks must succeed with the full token."""
    session = start_review(daemon, 6, 2, exclusion_reasons=["wrong species"])
    ann, bo, cy = (invite_reviewer(daemon, name) for name in ("Annika", "Bo", "Cyril"))
    secret = {"note": "SECRET", "reason": "wrong species"}
    decide(ann, session, "r0", "target", note="SECRET")
    decide(ann, session, "r1", "other", **secret)
    decide(cy, session, "r1", "target")
    for reviewer in (ann, cy):
        decide(reviewer, session, "r2", "other", **secret)
    decide(daemon, session, "r3", "target", note="SECRET")
    daemon.post("analyses", {"method": "pagerank", "session": "1"})

    paths = []
    for method, path, operation in list_operations():
        if method == "GET" and operation["operationId"] not in (
            "stream_events",
            "get_openapi_document",
            "list_sources",
        ):
            paths += [f"{path}?id=r{number}" for number in range(4)] if path.endswith("/node") else [path]
    export_parameters = DOCUMENT["paths"]["/api/v1/sessions/{session}/export"]["get"]["parameters"]
    formats = export_parameters[0]["schema"]["enum"]
    paths += [f"/api/v1/{session}/export?nodes=all&format={name}" for name in formats]
    leak = re.compile(
        rb'SECRET|ASReview_|RAYYAN|,(target|other),|>(target|other)<|"(label|kind)":"(target|other)"|"reason":"wrong'
    )
    assert sum(bool(leak.search(daemon.request("GET", path).body)) for path in paths) > 15
    for path in paths:
        response = bo.request("GET", path)
        assert not leak.search(response.body), path
        if path.startswith("/api/v1/sessions/"):
            ticket_url = bo.post("tickets", {"path": path.removeprefix("/api/v1/")})["url"]
            ticket_response = bo.request("GET", "/" + ticket_url, headers={"Authorization": ""})
            assert ticket_response.status == response.status and not leak.search(ticket_response.body), path
    for label in ("target", "other"):
        assert bo.get(f"{session}/nodes?label={label}")["nodes"] == []
        assert bo.request("GET", f"{session}/export?format=jsonl&label={label}").body == b""
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", daemon.port, timeout=60)) as stream:
        stream.request("GET", f"/api/v1/{session}/events", headers={"Authorization": f"Bearer {bo.token}"})
        assert stream.getresponse().readline() == b"event: status\n"

    decide(bo, session, "r0", "other")
    assert [entry["note"] for entry in bo.get(f"{session}/node?id=r0")["decisions"]] == ["SECRET", None]


def test_conflicts_agreement_and_undo(daemon):
    session = start_review(daemon, 10, 2, exclusion_reasons=["species", "design"])
    ann, bo = invite_reviewer(daemon, "Ann"), invite_reviewer(daemon, "Bo")
    labels = {"t": "target", "o": "other", "m": "maybe"}
    for number, (first, second) in enumerate(zip("ttttoooooo", "tttoooootm", strict=True)):
        decide(ann, session, f"r{number}", labels[first], note=f"note {number}")
        status = decide(bo, session, f"r{number}", labels[second], reason="design" if second == "o" else None)
    assert (status["targets"], status["others"], status["conflicts"], status["to_review"]) == (3, 4, 3, 0)
    page = daemon.get(f"{session}/conflicts?limit=1")
    assert page["conflicts"][0]["decisions"] == [
        {"reviewer": "Ann", "label": "target", "reason": None, "note": "note 3"},
        {"reviewer": "Bo", "label": "other", "reason": "design", "note": None},
    ]
    assert [item["node"] for item in daemon.get(f"{session}/conflicts?after={page['next']}")["conflicts"]] == [
        "r8",
        "r9",
    ]
    chance = 0.4 * 0.4 + 0.6 * 0.5
    agreement = {"reviewers": ["Ann", "Bo"], "records": 10, "agreed": 7}
    assert page["agreement"] == [agreement | {"kappa": pytest.approx((0.7 - chance) / (1 - chance), abs=1e-5)}]

    # A change after seeing the other's vote settles the conflict, but is no independent agreement.
    assert decide(bo, session, "r3", "target")["targets"] == 4
    assert daemon.get(f"{session}/conflicts")["agreement"] == page["agreement"]
    # The owner's label overrules the votes until it is withdrawn.
    assert decide(daemon, session, "r8", "other", reason="species")["conflicts"] == 1
    assert decide(daemon, session, "r0", "other")["targets"] == 3
    assert decide(daemon, session, "r0", None)["targets"] == 4
    # An undo withdraws only one's own vote.
    status = decide(bo, session, "r1", None)
    assert (status["targets"], list_queue(bo, session), list_queue(ann, session)) == (3, ["r1"], [])
    assert ann.get(f"{session}/node?id=r1")["decision"]["label"] == "target"
    stale = {"node": "r2", "label": "other", "expected_label": None}
    assert "it is now target" in ann.assert_rejected("POST", f"{session}/labels", stale, 409)
    wrong_reason = {"node": "r2", "label": "other", "reason": "desing"}
    assert 'did you mean "design"' in ann.assert_rejected("POST", f"{session}/labels", wrong_reason)


def test_owner_alone_has_maybe_and_reasons(daemon):
    session = start_review(daemon, 3, None)
    assert "conflicts" not in decide(daemon, session, "r0", "target")
    daemon.request_json("PATCH", session, {"exclusion_reasons": ["species"]})
    decide(daemon, session, "r1", "other", reason="species")
    assert decide(daemon, session, "r2", "maybe")["conflicts"] == 1
    decisions = [daemon.get(f"{session}/node?id={node}")["decision"] for node in ("r1", "r2")]
    assert [(decision["label"], decision.get("reason")) for decision in decisions] == [
        ("other", "species"),
        ("maybe", None),
    ]
    assert "conflicts" not in decide(daemon, session, "r2", "other", expected_label="maybe")


def test_exports_carry_each_decision(daemon):
    session = start_review(daemon, 2, 2, exclusion_reasons=["species"])
    ann, bo = invite_reviewer(daemon, "Ann"), invite_reviewer(daemon, 'B"o')
    decide(ann, session, "r0", "target")
    decide(ann, session, "r1", "other", reason="species", note="mink")
    decide(bo, session, "r1", "other")
    expected_note = (
        'RAYYAN-INCLUSION: {"Ann"=>"Excluded", "B\\"o"=>"Excluded"} | RAYYAN-EXCLUSION-REASONS: species'
        ' | USER-NOTES: {"Ann"=>["mink"]}'
    )
    exports = {name: daemon.request("GET", f"{session}/export?format={name}") for name in ("csv", "ris", "jsonl")}
    assert {row["id"]: row["notes"] for row in csv.DictReader(io.StringIO(exports["csv"].text))}["r1"] == expected_note
    assert any(expected_note in entry["notes"] for entry in rispy.loads(exports["ris"].text))
    lines = {line["id"]: line for line in map(json.loads, exports["jsonl"].text.splitlines())}
    assert (lines["r0"]["label"], lines["r0"]["decisions"][0]["label"]) == (None, "target")
    for name in ("csv", "ris"):
        records = daemon.post("imports", exports[name].body)["records"]
        assert {record["id"]: record["label"] for record in records} == {"r0": None, "r1": "other"}


def test_language_model_is_second_reviewer(daemon, start_server):
    judge = make_judge(start_server(ChatServer()), reviewers_per_record=2)
    session = daemon.start_session(imports=[{"records": [make_record(0), make_record(1)]}], judge=judge)
    assert wait_until(lambda: (status := daemon.get(session))["to_review"] == 2 and status)["targets"] == 0
    ann = invite_reviewer(daemon, "Ann")
    assert sorted(list_queue(ann, session)) == ["r0", "r1"]
    for path in ("review", "nodes", "export?format=jsonl"):
        assert "About" in daemon.request("GET", f"{session}/{path}").text
        assert "About" not in ann.request("GET", f"{session}/{path}").text
    decide(ann, session, "r0", "target")
    status = decide(ann, session, "r1", "target")
    assert (status["targets"], status["conflicts"]) == (1, 1)
    assert daemon.get(f"{session}/conflicts")["agreement"][0]["reviewers"] == ["Ann", "judge"]
    daemon.assert_rejected("PATCH", session, {"judge": "human"}, 409)
