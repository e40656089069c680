"""Each example of docs/definition-examples.md crawls the API that the page describes."""

import base64
import re

import pytest

from harness import SOURCE_DIRECTORY
from mock_graph import MockGraph
from mock_service import MockService
from source_support import OTTER_JUDGE, shared_daemon  # noqa: F401

EXAMPLES = re.findall(r"```ini\n(.*?)```", (SOURCE_DIRECTORY / "docs/definition-examples.md").read_text(), re.DOTALL)
GRAPH = MockGraph.from_links({1: list(range(2, 106))} | {node: [1] for node in range(2, 106)})
# For each example with a secret: its value, and the Authorization header that the API expects.
CREDENTIALS = {
    "key-api": ("api-key-value", "Bearer api-key-value"),
    "basic-api": ("ada:password", "Basic " + base64.b64encode(b"ada:password").decode()),
    "oauth-api": ("client:password", "Bearer access-token"),
}


class PeopleApi(MockService):
    def make_person(self, node):
        return {"id": node, "bio": self.graph.texts[node], "follows": self.graph.out_links[node]}

    def list_people(self, call, nodes, start):
        page, next_start = call.get_page(nodes, int(start or 0), 100)
        return list(map(self.make_person, page)), next_start and str(next_start)

    def respond_to_graphql(self, call):
        variables = call.body["variables"]
        node = self.find_node(variables["id"])
        assert set(re.findall(r"\$(\w+)", call.body["query"])) == variables.keys()
        if not node or "after" not in variables:
            return 200, {"data": {"person": node and self.make_person(node)}}
        people, cursor = self.list_people(call, self.graph.out_links[node], variables["after"])
        follows = {"nodes": people, "pageInfo": {"hasNextPage": bool(cursor), "endCursor": cursor or "end"}}
        return 200, {"data": {"person": {"follows": follows}}}

    def respond(self, call):
        node = self.find_node(call.path)
        if call.path == "/graphql":
            return self.respond_to_graphql(call)
        if call.path.endswith("/follows"):
            nodes = self.graph.out_links[node]
            return 200, {"total": len(nodes), "results": self.list_people(call, nodes, call.query["offset"])[0]}
        if call.path.endswith(("/followers", "/search")):
            nodes = self.graph.in_links[node] if node else self.graph.search(call.query["q"])
            people, cursor = self.list_people(call, nodes, call.query.get("after"))
            return 200, {"total": len(nodes), "data": people, "next_cursor": cursor}
        return (200, self.make_person(node)) if node else (404, "")


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: re.search("name = (.*)", example)[1])
def test_example_crawls_its_api(daemon, start_server, example):
    api = PeopleApi(GRAPH)

    def respond(request):
        if request.path == "/oauth/token":
            return 200, {"access_token": "access-token"}
        return api(request) if request.headers["Authorization"] == authorization else (401, "")

    definition = example.replace("https://api.example.org", start_server(respond).url).replace("20/s", "1000/s")
    source = daemon.post("sources", {"definition": definition})
    secret, authorization = CREDENTIALS.get(source["name"], (None, None))
    if secret:
        daemon.request_json("PATCH", "settings", {"secrets": {source["secrets"][0]["name"]: secret}})
    session = daemon.start_session(source=source["name"], seeds=["1", "999"], judge=OTTER_JUDGE, max_depth=1)
    status = daemon.wait_for_state(session)
    assert (status["fetched"], status["targets"], status["cut_short"]) == (105, 35, 0)
    assert [seed["id"] for seed in status["missing_seeds"]] == ["999"]
    if source["can_search"]:
        assert (
            len(daemon.post("sources/search", {"source": source["name"], "query": "otters", "limit": 100})["nodes"])
            == 35
        )
