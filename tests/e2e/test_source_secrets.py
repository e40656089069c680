"""Secrets and authentication of definitions and of the webhook judge."""

import base64
import time
from urllib.parse import parse_qs

import pytest

from graphs import Graph, generate_chain, make_session_request
from mock_graph import MockGraph
from services import Crossref, GitHub
from source_support import OTTER_JUDGE, install_shipped_definition, start_daemon_fixture, write_definition  # noqa: F401

GRAPH = MockGraph.generate(core_count=12, leaf_count=0)
SECRET = "hush-9f8e7d6c"
NODE_SECTION = "[node]\npath = /nodes/{id}\nid = $.id\ntext = $.text\nout = $.neighbors[*].id\n"


def make_bound_name(prefix, server):
    return f"{prefix}_127_0_0_1___{server.port}"


def encode_basic(credential):
    return "Basic " + base64.b64encode(credential.encode()).decode()


def set_secret(daemon, name, value):
    daemon.request_json("PATCH", "settings", {"secrets": {name: value}})


def assert_not_stored(daemon, *values):
    daemon.stop()
    contents = [daemon.log.encode(), *(file.read_bytes() for file in daemon.state_directory.glob("*.db*"))]
    assert not [value for value in values for content in contents if value.encode() in content]


def has_secret(request):
    return SECRET in request.path + str(request.headers)


@pytest.mark.parametrize("secret_store", ["configuration", "environment", "credentials", "settings"])
def test_secret_is_sent_and_never_stored(tmp_path, start_server, start_daemon, secret_store):
    """The service echoes the key in a record and in an error."""
    service = GitHub(MockGraph(GRAPH.out_links, {node: f"Otters, key {SECRET}" for node in GRAPH.out_links}))
    server = start_server(
        lambda request: (422, {"message": "Bad " + request.path}) if "user99" in request.path else service(request)
    )
    by_header = secret_store in ("configuration", "settings")
    install_shipped_definition(
        tmp_path,
        "github",
        server.url,
        **{}
        if by_header
        else {"secret_header": None, "secret_prefix": None, "secret": "github\nsecret_parameter = key"},
    )
    (tmp_path / "credentials").mkdir()
    (tmp_path / "credentials/github").write_text(SECRET + "\n")
    daemon = start_daemon(
        f"[secrets]\ngithub = {SECRET}\n" * (secret_store == "configuration"),
        env={
            "environment": {"SPOOR_SECRET_GITHUB": SECRET},
            "credentials": {"CREDENTIALS_DIRECTORY": str(tmp_path / "credentials")},
        }.get(secret_store),
    )
    if secret_store == "settings":
        assert not daemon.get("sources/github")["secrets"][0]["set"]
        daemon.request_json("PATCH", "settings", {"secrets": {"github": SECRET}})
    assert daemon.get("sources/github")["secrets"][0]["set"]

    session = daemon.start_session(source="github", seeds=["user1", "user99"], judge=OTTER_JUDGE, budget={"nodes": 3})
    assert daemon.wait_for_state(session)["targets"] == 3
    assert all(
        request.headers["Authorization"] == "Bearer " + SECRET if by_header else request.path.endswith("key=" + SECRET)
        for request in server.requests
    )
    responses = [
        daemon.request("GET", path).body
        for path in [
            "sources",
            "settings",
            session,
            *(f"{session}/{part}" for part in ("request_body", "nodes", "failures")),
        ]
    ]
    responses += [
        daemon.request("POST", "sources/test", {"source": "github", "id": name}).body for name in ("user1", "user99")
    ]
    responses.append(daemon.request_json("GET", f"{session}/node?id=user1")["text"].encode())
    exported = daemon.request("GET", f"{session}/export?format=csv")
    assert b"Otters, key" in exported.body
    daemon.stop()
    database_contents = [file.read_bytes() for file in daemon.state_directory.glob("*.db*")]
    assert any(b"Otters, key" in content for content in database_contents)
    assert not any(
        SECRET.encode() in content for content in [*responses, exported.body, *database_contents, daemon.log.encode()]
    )


def test_secret_is_sent_only_to_its_origin(tmp_path, start_server, start_daemon):
    service, other_server = GitHub(GRAPH), start_server(GitHub(GRAPH))
    redirects = {"/users/away": other_server.url + "/users/user1", "/users/renamed": "/users/user2"}

    def respond(request):
        if request.path.startswith("/users/user3/"):
            return 200, [{"login": "user1"}], {"Link": f'<{other_server.url}/users/user3/following>; rel="next"'}
        return (301, "", {"Location": redirects[request.path]}) if request.path in redirects else service(request)

    own_server = start_server(respond)
    text = install_shipped_definition(tmp_path, "github", own_server.url)
    daemon = start_daemon(f"[secrets]\ngithub = {SECRET}\n")

    response = daemon.post("sources/resolve", {"source": "github", "seeds": ["away", "renamed"]})
    assert [seed["id"] for seed in response["seeds"]] == ["user1", "user2"]
    assert [(request.path, has_secret(request)) for request in own_server.requests] == [
        ("/users/away", True),
        ("/users/renamed", True),
        ("/users/user2", False),
    ]
    assert "another host" in daemon.post("sources/test", {"source": "github", "id": "user3"})["notes"][0]["reason"]

    own_server.requests.clear()
    copy = text.replace("name = github", "name = copy")
    assert daemon.post("sources", {"definition": copy})["secrets"][0]["name"] == make_bound_name("posted", own_server)
    for source in "copy", {"type": "github", "url": own_server.url}, {"type": "github", "url": other_server.url}:
        assert (
            daemon.wait_for_state(daemon.start_session(source=source, seeds=["user1"], judge=OTTER_JUDGE, max_depth=0))[
                "fetched"
            ]
            == 1
        )
    assert daemon.post("sources/test", {"source": "github", "definition": text, "id": "user1"})["node"]
    assert (
        own_server.requests
        and other_server.requests
        and not any(map(has_secret, own_server.requests + other_server.requests))
    )


def test_wrong_secret_fails_session_until_corrected(tmp_path, start_server, start_daemon):
    service = GitHub(GRAPH)
    server = start_server(lambda request: service(request) if has_secret(request) else (401, {"message": "Bad token"}))
    install_shipped_definition(tmp_path, "github", server.url)
    daemon = start_daemon()
    session = daemon.start_session(source="github", seeds=["user1"], judge=OTTER_JUDGE, budget={"nodes": 2})
    assert 'Bad token); set or correct the secret "github"' in daemon.wait_for_state(session, "failed")["error"]
    daemon.request_json("PATCH", "settings", {"secrets": {"github": SECRET}})
    assert daemon.wait_for_state(session, "finished")["fetched"] == 2


def test_invalid_opencitations_token_names_the_secret(tmp_path, start_server, start_daemon):
    install_shipped_definition(tmp_path, "crossref", start_server(Crossref(GRAPH)).url, limits="1000/s")
    daemon = start_daemon("[secrets]\nopencitations = expired-token\n")
    session = daemon.start_session(source="crossref", seeds=["10.5555/paper.1"], judge=OTTER_JUDGE, max_depth=1)
    assert 'correct the secret "opencitations"' in daemon.wait_for_state(session, "failed")["error"]
    set_secret(daemon, "opencitations", Crossref.valid_token)
    status = daemon.wait_for_state(session, "finished")
    assert (status["fetched"], status["cut_short"]) == (1 + len({*GRAPH.in_links[1], *GRAPH.out_links[1]}), 0)


@pytest.mark.parametrize("status", [401, 404])
def test_test_command_reports_withheld_secret_until_one_is_bound(tmp_path, start_server, start_daemon, status):
    graph = Graph(generate_chain(2))
    server = start_server(lambda request: graph(request) if request.headers["X-Key"] == SECRET else (status, {}))
    draft = tmp_path / "draft.ini"
    draft.write_text(f"[source]\nname = draft\nurl = {server.url}\nsecret = key\nsecret_header = X-Key\n{NODE_SECTION}")
    daemon = start_daemon(f"[secrets]\nkey = {SECRET}\n")
    result = daemon.run_cli("source", "test", draft, "t0", check=False)
    assert result.returncode == 1 and 'Spoor withheld the secret "key"' in result.stdout
    assert f'set "{make_bound_name("posted", server)}"' in result.stdout and "correct" not in result.stderr

    set_secret(daemon, make_bound_name("posted", server), SECRET)
    assert "withheld" not in daemon.run_cli("source", "test", draft, "t0").stdout
    other_server = start_server(graph)
    assert "url is overridden" in daemon.run_cli("source", "test", draft, "t0", "url=" + other_server.url).stdout
    draft.write_text(draft.read_text().replace(server.url, other_server.url))
    daemon.run_cli("source", "test", draft, "t0")
    assert len(other_server.requests) == 2 and not any(map(has_secret, other_server.requests))


def test_basic_authentication(tmp_path, start_server, start_daemon):
    header = encode_basic("ada:" + SECRET)
    graph = Graph(generate_chain(3), texts={"t1": f"otters {header} {SECRET} ada"})
    server = start_server(lambda request: graph(request) if request.headers["Authorization"] == header else (401, ""))
    write_definition(
        tmp_path, "api", f"[source]\nname = api\nurl = {server.url}\nsecret = login\nauth = basic\n{NODE_SECTION}"
    )
    daemon = start_daemon(f"[secrets]\nlogin = ada:{SECRET}\n")
    session = daemon.start_session(source="api", seeds=["t0"], judge=OTTER_JUDGE)
    assert daemon.wait_for_state(session)["fetched"] == 3
    assert daemon.get(session + "/node?id=t1")["text"] == "otters Basic REDACTED REDACTED ada"
    assert_not_stored(daemon, SECRET, header.split()[1])


class OAuthApi:
    """A node API with its token endpoint. A token is revoked after `uses_per_token` requests."""

    def __init__(self, graph, uses_per_token=1000, expires_in=3600):
        self.graph, self.uses_per_token, self.expires_in = graph, uses_per_token, expires_in
        self.remaining_uses, self.token_failures, self.rejection_count = {}, [], 0

    def issue_token(self, request):
        if self.token_failures:
            return self.token_failures.pop()
        if request.headers["Authorization"] != encode_basic(f"client:{SECRET}%2B"):
            return 400, {"error": "invalid_client"}
        assert parse_qs(request.body.decode()) == {"grant_type": ["client_credentials"], "scope": ["read list"]}
        token = f"access-token-{len(self.remaining_uses)}"
        self.remaining_uses[token] = self.uses_per_token
        return 200, {"access_token": token, "token_type": "bearer", "expires_in": self.expires_in}

    def __call__(self, request):
        if request.path == "/token":
            return self.issue_token(request)
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if self.remaining_uses.get(token, 0) <= 0:
            self.rejection_count += 1
            return 401, {"error": "invalid_token"}
        self.remaining_uses[token] -= 1
        return self.graph(request)


@pytest.fixture
def start_oauth_session(start_server, start_daemon):
    """Posts a definition for an OAuthApi, and returns the daemon, the session and the secret's name."""

    def start_session(api, secret=f"client:{SECRET}+"):
        server, daemon = start_server(api), start_daemon()
        definition = (
            f"[source]\nname = api\nurl = {server.url}\nsecret = client\nauth = oauth2\n"
            f"token_url = {server.url}/token\ntoken_parameters = scope=read%20list\n{NODE_SECTION}"
        )
        name = daemon.post("sources", {"definition": definition})["secrets"][0]["name"]
        set_secret(daemon, name, secret)
        return daemon, daemon.start_session(source="api", seeds=["t0"], judge=OTTER_JUDGE), name

    return start_session


def test_oauth2_token_is_reused_and_replaced_when_revoked(start_oauth_session):
    api = OAuthApi(Graph(generate_chain(7), texts={"t1": "echoes access-token-0"}), uses_per_token=3)
    api.token_failures = [(503, ""), (200, {"token_type": "bearer"})]
    daemon, session, _ = start_oauth_session(api)
    status = daemon.wait_for_state(session)
    assert (status["fetched"], len(api.remaining_uses), status["spent"]["requests"]) == (7, 3, 7 + 2)
    assert_not_stored(daemon, SECRET, "access-token")


def test_oauth2_token_is_renewed_before_it_expires(start_oauth_session):
    api = OAuthApi(Graph(generate_chain(2), lambda node, count: time.sleep(0.6)), uses_per_token=1, expires_in=1)
    daemon, session, _ = start_oauth_session(api)
    assert (daemon.wait_for_state(session)["fetched"], len(api.remaining_uses), api.rejection_count) == (2, 2, 0)


def test_wrong_oauth2_client_secret_fails_session_until_corrected(start_oauth_session):
    daemon, session, name = start_oauth_session(OAuthApi(Graph(generate_chain(3))), "client:wrong-secret")
    assert f'invalid_client); set or correct the secret "{name}"' in daemon.wait_for_state(session, "failed")["error"]
    set_secret(daemon, name, f"client:{SECRET}+")
    assert daemon.wait_for_state(session, "finished")["fetched"] == 3


def test_api_that_rejects_every_oauth2_token_fails_session(start_oauth_session):
    api = OAuthApi(Graph(generate_chain(3)), uses_per_token=0)
    daemon, session, _ = start_oauth_session(api)
    assert "invalid_token" in daemon.wait_for_state(session, "failed")["error"] and api.rejection_count == 1


def test_webhook_secret_is_bound_to_its_origin(start_server, start_daemon):
    daemon, nodes = start_daemon(), start_server(Graph(generate_chain(3)))
    webhook = start_server(lambda request: (200, True) if request.headers["X-Key"] == "Key " + SECRET else (401, ""))
    judge = {"type": "webhook", "url": webhook.url, "secret_header": "X-Key", "secret_prefix": "Key"}
    session = daemon.start_session(**make_session_request(nodes, judge=judge))
    name = make_bound_name("webhook", webhook)
    assert f'set the secret "{name}"' in daemon.wait_for_state(session, "failed")["error"]
    set_secret(daemon, name, SECRET)
    assert daemon.wait_for_state(session, "finished")["targets"] == 3

    other_webhook = start_server(lambda request: (200, True))
    daemon.wait_for_state(daemon.start_session(**make_session_request(nodes, judge=judge | {"url": other_webhook.url})))
    assert other_webhook.requests and not any(map(has_secret, other_webhook.requests))
    for path in session, session + "/spec", "settings", "backup":
        response = daemon.request("GET", path)
        assert response.status == 200 and SECRET.encode() not in response.body
    invalid_request = make_session_request(nodes, judge=judge | {"secret_header": "Host"})
    assert "judge.secret_header" in daemon.assert_rejected("POST", "sessions", invalid_request)
    assert_not_stored(daemon, SECRET)
