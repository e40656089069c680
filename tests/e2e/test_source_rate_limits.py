"""Rate limits, quotas and the contact address, through shipped definitions that point at a loopback server."""

import datetime
import re
import signal
import time

from harness import wait_until
from mock_graph import MockGraph
from services import GitHub, OpenAlex
from source_support import OTTER_JUDGE, install_shipped_definition, start_daemon_fixture  # noqa: F401

GRAPH = MockGraph.generate(core_count=12, leaf_count=0)


def get_wait_seconds(status):
    return datetime.datetime.fromisoformat(status["waiting"]["until"]).timestamp() - time.time()


def test_quota_wait_is_shared_and_survives_restart(tmp_path, start_server, start_daemon):
    service = OpenAlex(GRAPH, allowance=2, prepaid=1000)
    install_shipped_definition(tmp_path, "openalex", start_server(service).url, limits="1000/s")
    daemon = start_daemon()
    request_body = {"source": {"type": "openalex", "direction": "in"}, "judge": OTTER_JUDGE}
    status = daemon.wait_for_state(first := daemon.start_session(**request_body, seeds=["W1"]), "waiting")
    assert status["waiting"]["for"] == "quota" and 86000 < get_wait_seconds(status) < 86410
    daemon.stop()
    daemon.restart()
    second = daemon.wait_for_state(daemon.start_session(**request_body, seeds=["W7"]), "waiting")
    assert second["fetched"] == 1  # a single work is free, and still goes through
    assert get_wait_seconds(daemon.wait_for_state(first, "waiting")) > 86000
    assert (service.credits, service.prepaid_used) == (2, 0)

    prepaid_session = daemon.start_session(
        **{**request_body, "source": {**request_body["source"], "prepaid": True}}, seeds=["W1"]
    )
    assert daemon.wait_for_state(prepaid_session)["fetched"] == 12 and service.prepaid_used > 0


def test_exhausted_quota_spares_prepaid_balance(start_server, daemon):
    service = OpenAlex(GRAPH, allowance=0, prepaid=1000)
    daemon.wait_for_state(
        daemon.start_session(
            source={"type": "openalex", "url": start_server(service).url}, seeds=["W1"], judge=OTTER_JUDGE
        ),
        "waiting",
    )
    assert service.prepaid_used == 0


def test_quota_wait_ends_at_reset(start_server, daemon):
    service = OpenAlex(MockGraph.from_links({1: [], 2: [1], 3: [2]}), allowance=1, day_seconds=2.5, prepaid=1000)
    session = daemon.start_session(
        source={"type": "openalex", "url": start_server(service).url}, seeds=["W1"], judge=OTTER_JUDGE
    )
    assert (daemon.wait_for_state(session)["fetched"], service.credits, service.prepaid_used) == (3, 2, 0)


def test_retry_after_is_obeyed(start_server, daemon):
    service = GitHub(GRAPH, {2: "limited"})
    service.make_rate_limit_response = lambda: (
        403,
        {"message": "You have exceeded a secondary rate limit"},
        {"Retry-After": 1},
    )
    server = start_server(service)
    daemon.wait_for_state(
        daemon.start_session(
            source={"type": "github", "url": server.url}, seeds=["user1"], judge=OTTER_JUDGE, max_depth=1
        )
    )
    assert server.requests[2].path == server.requests[1].path
    assert server.requests[2].time - server.requests[1].time >= 0.99


def test_rate_limit_is_shared_and_survives_restart(tmp_path, start_server, start_daemon):
    server = start_server(GitHub(GRAPH))
    install_shipped_definition(tmp_path, "github", server.url, limits="5/h")
    daemon = start_daemon()
    sessions = [
        daemon.start_session(source="github", seeds=[seed], judge=OTTER_JUDGE, expand="all")
        for seed in ("user1", "user7")
    ]
    for session in sessions:
        assert 3000 < get_wait_seconds(daemon.wait_for_state(session, "waiting")) < 3700
    daemon.stop()
    daemon.restart()
    daemon.wait_for_state(daemon.start_session(source="github", seeds=["user2"], judge=OTTER_JUDGE), "waiting")
    assert len(server.requests) == 5


def test_required_contact_is_enforced_and_sent(tmp_path, start_server, start_daemon):
    lag_responses = [(200, {"error": {"code": "maxlag", "info": "Waiting for a database server"}}, {"Retry-After": 1})]
    server = start_server(
        lambda request: (
            lag_responses.pop()
            if lag_responses
            else (200, {"query": {"pages": [{"title": "Otter", "extract": "Otters"}]}})
        )
    )
    install_shipped_definition(tmp_path, "mediawiki", server.url)
    daemon = start_daemon()
    request_body = {"source": "mediawiki", "seeds": ["Otter"], "judge": OTTER_JUDGE}
    assert "mediawiki needs a contact address" in daemon.assert_rejected("POST", "sessions", request_body)
    daemon.request_json("PATCH", "settings", {"contact": "operator@example.org"})
    assert daemon.get("sources")["contact_set"]
    assert daemon.wait_for_state(daemon.start_session(**request_body))["targets"] == 1
    assert all(
        re.match(r"spoor/.*operator@example\.org", request.headers["User-Agent"], re.I) for request in server.requests
    )
    assert server.requests[1].time - server.requests[0].time >= 0.99


def test_proxy_is_used_only_when_configured(tmp_path, start_server, start_daemon):
    server, proxy = start_server(GitHub(GRAPH)), start_server(GitHub(GRAPH))
    request = {"source": {"type": "github", "url": server.url}, "seeds": ["user1"]}
    daemon = start_daemon(env={name: proxy.url for name in ("http_proxy", "all_proxy", "ALL_PROXY")} | {"no_proxy": ""})
    daemon.post("sources/resolve", request)
    assert (len(server.requests), len(proxy.requests)) == (1, 0)
    daemon.stop()
    start_daemon(f"proxy = {proxy.url}\n").post("sources/resolve", request)
    assert (len(server.requests), [proxied.path for proxied in proxy.requests]) == (1, [server.url + "/users/user1"])


def test_sighup_reloads_sources_directory(tmp_path, start_daemon):
    daemon = start_daemon()
    install_shipped_definition(tmp_path, "github", "http://127.0.0.1:9", title="Ours")
    daemon.process.send_signal(signal.SIGHUP)
    wait_until(lambda: daemon.get("sources/github")["title"] == "Ours")
    install_shipped_definition(tmp_path, "github", "http://127.0.0.1:9", limits="fast")
    daemon.process.send_signal(signal.SIGHUP)
    wait_until(lambda: "[source] limits: must be" in daemon.log)
    assert daemon.get("sources/github")["title"] == "Ours"


def test_host_names_resolve_under_the_address_policy(tmp_path, start_server, start_daemon):
    """c-ares reads the hosts file that CARES_HOSTS names, so no DNS query is sent."""
    (tmp_path / "hosts").write_text("127.0.0.1 api.spoor.test\n127.0.0.2 private.spoor.test\n")
    server = start_server(GitHub(GRAPH))
    daemon = start_daemon(env={"CARES_HOSTS": str(tmp_path / "hosts")}, allow="127.0.0.1")

    def resolve_seeds(host):
        source = {"type": "github", "url": f"http://{host}:{server.port}"}
        return daemon.post("sources/resolve", {"source": source, "seeds": ["user1", "user2"]})["seeds"]

    assert [seed["state"] for seed in resolve_seeds("api.spoor.test")] == ["found", "found"]
    assert server.requests[0].headers["Host"] == f"api.spoor.test:{server.port}"
    assert "127.0.0.2" in resolve_seeds("private.spoor.test")[0]["reason"] and len(server.requests) == 2
