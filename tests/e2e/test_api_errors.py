"""Authentication, and the error messages of invalid requests."""

import stat

from graphs import JUDGE

VALID_REQUEST = {
    "source": {"type": "node-api", "url": "http://127.0.0.1:1"},
    "seeds": ["a"],
    "judge": JUDGE,
    "paused": True,
}

INVALID_CHANGES = [
    ({"budgit": {}}, 'did you mean "budget"'),
    ({"budget": {"node": 5}}, 'did you mean "nodes"'),
    ({"budget": {"nodes": 0}}, "budget.nodes must be an integer from 1"),
    ({"budget": {"nodes": 1.5}}, "not 1.5"),
    ({"concurrency": 1025}, "from 1 to 1024, not 1025"),
    ({"strategy": "gided"}, 'did you mean "guided"'),
    ({"strategy": "uniform-node"}, "needs the whole graph"),
    ({"seeds": []}, '"seeds" is required'),
    ({"seeds": "a"}, "seeds must be a list"),
    ({"seeds": ["a", " "]}, "seeds[1]"),
    ({"seeds": [{"id": "a", "label": "yes"}]}, "seeds[0].label must be one of target, other"),
    ({"prior_labels": [{"id": "a"}]}, "prior_labels[0] needs"),
    ({"source": {"type": "nodeapi"}}, 'did you mean "node-api"'),
    ({"source": {"type": "node-api", "url": "ftp://x"}}, "source.url must be an http"),
    ({"source": {"type": "graph", "graph": "7"}}, "no graph 7"),
    ({"judge": {"type": "regex", "pattern": "(a"}}, "missing closing parenthesis"),
    ({"judge": {"type": "field", "field": "class"}}, "judge.equals is required"),
    ({"features": ["class"]}, "the judge reads the label from it"),
]


def test_bad_requests_name_the_cause_and_create_nothing(daemon):
    for change, expected in INVALID_CHANGES:
        assert expected in daemon.assert_rejected("POST", "sessions", {**VALID_REQUEST, **change}), change
    assert "line 1, column" in daemon.assert_rejected("POST", "sessions", b'{"seeds": [}')
    assert "must be a JSON object" in daemon.assert_rejected("POST", "sessions", [])
    assert "not JSON" in daemon.assert_rejected("POST", "sessions", b"[" * 100000)
    assert daemon.get("sessions") == {"sessions": []}


def test_router_rejects_unknown_paths_methods_and_parameters(daemon):
    session = daemon.start_session(**VALID_REQUEST)
    assert "no session" in daemon.assert_rejected("GET", "sessions/99", status=404)
    assert "no route" in daemon.assert_rejected("GET", "nothing", status=404)
    assert "takes GET, DELETE, PATCH" in daemon.assert_rejected("PUT", session, status=405)
    assert 'not "many"' in daemon.assert_rejected("GET", session + "/steps?limit=many")
    assert "limit of 1048576 bytes" in daemon.assert_rejected("PATCH", session, b" " * (1 << 20) + b"{}", 413)
    assert 'did you mean "limit"' in daemon.assert_rejected("GET", session + "/steps?limt=1")
    assert "given twice" in daemon.assert_rejected("GET", session + "/steps?limit=1&limit=2")
    assert "must be a JSON object" in daemon.assert_rejected("POST", "graphs", [None, None])


def test_tokens_limit_access(daemon):
    assert stat.S_IMODE((daemon.state_directory / "token").stat().st_mode) == 0o600
    assert stat.S_IMODE((daemon.state_directory / "spoor.db").stat().st_mode) == 0o600
    for header in ["", "Bearer ", "Bearer " + daemon.token[:-1], "Basic " + daemon.token]:
        for path in ["sessions", "sessions/1", "nothing"]:
            assert daemon.request("GET", path, headers={"Authorization": header}).status == 401
    assert daemon.request("GET", "/healthz", headers={"Authorization": ""}).status == 200
    read_only_headers = {"Authorization": "Bearer " + (daemon.state_directory / "read-token").read_text().strip()}
    assert daemon.request("GET", "sessions", headers=read_only_headers).status == 200
    assert daemon.request("POST", "sessions", VALID_REQUEST, read_only_headers).status == 403


def test_ticket_grants_read_access_to_one_path(daemon):
    session = daemon.start_session(**VALID_REQUEST)
    ticket = daemon.post("tickets", {"path": session})["url"].split("?")[1]
    for method, path, status in [("GET", session, 200), ("DELETE", session, 401), ("GET", "sessions", 401)]:
        assert daemon.request(method, f"{path}?{ticket}", headers={"Authorization": ""}).status == status


def test_secrets_are_write_only(daemon):
    settings = daemon.request_json(
        "PATCH", "settings", {"contact": "a@example.org", "secrets": {"openalex": "hunter2-key"}}
    )
    assert settings == {"contact": "a@example.org", "secrets": ["openalex"]}
    assert "hunter2" not in daemon.assert_rejected("PATCH", "settings", {"secrets": {"openalex": "hunter2\r\nX: y"}})
    assert "contact must be" in daemon.assert_rejected("PATCH", "settings", {"contact": "a@b\r\nX: y"})
    daemon.kill()
    daemon.restart()
    assert daemon.get("settings") == settings
    assert stat.S_IMODE((daemon.state_directory / "settings.json").stat().st_mode) == 0o600
