"""A session's `notify` webhook, and Idempotency-Key."""

import concurrent.futures
import json

from graphs import Graph, generate_chain, make_session_request
from harness import wait_until


def get_states(receiver):
    return [json.loads(request.body)["state"] for request in receiver.requests]


def test_finished_and_failed_sessions_post_their_status_with_the_secret(daemon, start_server):
    receiver = start_server(lambda request: (204, ""))
    notify = {"url": receiver.url + "/hook", "secret_header": "Authorization", "secret_prefix": "Bearer"}
    daemon.request_json("PATCH", "settings", {"secrets": {f"webhook_127_0_0_1___{receiver.port}": "hunter2"}})
    session = daemon.start_session(**make_session_request(start_server(Graph(generate_chain(3))), notify=notify))
    status = daemon.wait_for_state(session)
    (request,) = wait_until(lambda: receiver.requests)
    assert (request.method, request.path, request.headers["Authorization"]) == ("POST", "/hook", "Bearer hunter2")
    assert {**json.loads(request.body), "updated": None} == {**status, "updated": None}
    assert "hunter2" not in daemon.request("GET", f"{session}/spec").text

    daemon.start_session(**make_session_request(start_server(lambda request: (401, "")), notify=notify))
    wait_until(lambda: len(receiver.requests) == 2)
    daemon.stop()
    daemon.restart()
    daemon.get(f"{session}/recall")  # loads the session
    daemon.stop()
    assert get_states(receiver) == ["finished", "failed"]


def test_a_reviewer_is_notified_once(daemon, start_server):
    receiver = start_server(lambda request: (200, ""))
    server = start_server(Graph(generate_chain(4)))
    session = daemon.start_session(**make_session_request(server, judge="human", notify={"url": receiver.url}))
    wait_until(lambda: receiver.requests)
    for _ in range(4):
        daemon.wait_for_state(session, "waiting")
        (node,) = wait_until(lambda: daemon.get(f"{session}/review?limit=1")["nodes"])
        daemon.post(f"{session}/labels", {"node": node["id"], "label": "target"})
    wait_until(lambda: "finished" in get_states(receiver))
    assert get_states(receiver) == ["waiting", "finished"]


def test_notification_is_retried_across_a_kill(daemon, start_server):
    statuses = [503]
    receiver = start_server(lambda request: (statuses[-1], ""))
    daemon.start_session(**make_session_request(start_server(Graph(generate_chain(3))), notify={"url": receiver.url}))
    wait_until(lambda: len(receiver.requests) >= 2)
    assert daemon.log.count("will be retried: the server answered HTTP 503") == 1
    for stop_daemon, status in (daemon.stop, 404), (daemon.kill, 200):
        stop_daemon()
        statuses.append(status)
        request_count = len(receiver.requests)
        daemon.restart()
        wait_until(lambda count=request_count: len(receiver.requests) > count)
    assert len({(request.headers["Spoor-Notification-Id"], request.body) for request in receiver.requests}) == 1


def test_invalid_notify_url_is_rejected(daemon, start_server):
    request = make_session_request(start_server(Graph(generate_chain(3))), notify={"url": "not a URL"})
    assert "notify.url" in daemon.assert_rejected("POST", "sessions", request)


def test_idempotency_key_creates_one_session(daemon, start_server):
    request = make_session_request(start_server(Graph(generate_chain(3))))

    def create_session(body=request, key="first"):
        response = daemon.request("POST", "sessions", body, {"Idempotency-Key": key})
        return response.status, response.json.get("id")

    with concurrent.futures.ThreadPoolExecutor(8) as executor:
        assert set(executor.map(create_session, [request] * 8)) == {(201, "1")}
    daemon.kill()
    daemon.restart()
    assert create_session(dict(reversed(request.items()))) == (201, "1")
    assert daemon.request("POST", "sessions", request, {"Idempotency-Key": "first"}).headers["Idempotent-Replayed"]
    assert create_session({**request, "name": "different"}) == (409, None)
    assert create_session(key="k" * 256) == (400, None)
    assert create_session(key="k" * 255) == (201, "2")
    daemon.request_json("DELETE", "sessions/1")
    assert create_session() == create_session() == (201, "3")
