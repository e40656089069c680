"""Helpers for tests that crawl a mock service."""

import re

import pytest

from harness import SOURCE_DIRECTORY, Daemon

OTTER_JUDGE = {"type": "regex", "pattern": "otters"}


@pytest.fixture(name="daemon", scope="module")
def shared_daemon(tmp_path_factory):
    """Importing this replaces the fixture `daemon` by one that all tests of the module share."""
    with Daemon(tmp_path_factory.mktemp("daemon")) as running_daemon:
        yield running_daemon


@pytest.fixture(name="start_daemon")
def start_daemon_fixture(tmp_path, cleanup):
    """start_daemon(config) returns a Daemon whose sources directory is tmp_path/sources."""

    def start_daemon(config="", **options):
        (tmp_path / "spoord.conf").write_text("[daemon]\n" + config)
        (tmp_path / "spoord.conf").chmod(0o600)
        return cleanup.enter_context(Daemon(tmp_path, "--config", tmp_path / "spoord.conf", **options))

    return start_daemon


def write_definition(directory, name, text):
    (directory / "sources").mkdir(exist_ok=True)
    (directory / f"sources/{name}.ini").write_text(text)
    return text


def install_shipped_definition(directory, name, url, **overrides):
    """Copies a shipped definition to the sources directory, with every service at `url`.

    `overrides` replace the first entries of their keys; None removes one.
    """
    text = (SOURCE_DIRECTORY / f"etc/sources/{name}.ini").read_text()
    text = re.sub(r"(?m)^url = https://[^/\n]+(?=[/\n])", "url = " + url, text)
    for key, value in overrides.items():
        text = re.sub(rf"(?m)^{key} = .*\n", f"{key} = {value}\n" if value else "", text, count=1)
    return write_definition(directory, name, text)


class MockCrawl:
    """A breadth-first session on a mock service. `options` are keys of its source."""

    def __init__(self, daemon, start_server, service, seeds, options=None, wait=True, **request):
        self.daemon, self.service, self.server = daemon, service, start_server(service)
        self.session = daemon.start_session(
            source=service.make_source(self.server, **options or {}),
            seeds=seeds,
            **{"judge": OTTER_JUDGE, "strategy": "bfs", "budget": {"nodes": 10_000}, **request},
        )
        if wait:
            self.wait_until_finished()

    def wait_until_finished(self):
        self.status = self.daemon.wait_for_state(self.session)
        assert self.status["state"] == "finished", self.status
        self.labels = {step["node"]: step["label"] for step in self.daemon.get_steps(self.session)}
        self.paths = [request.path for request in self.server.requests]
        return self.status

    def resume(self):
        self.daemon.post(self.session + "/resume")
        return self.wait_until_finished()

    def get_node(self, node_id):
        return self.daemon.get(f"{self.session}/node?id={node_id}")

    def get_issues(self, kind):
        failures = self.daemon.get(f"{self.session}/failures?kind={kind}")["failures"]
        return {failure["id"]: failure["reason"] for failure in failures}

    def assert_complete(self):
        """Asserts that the session has exactly the nodes and links of the service's graph."""
        graph, get_id = self.service.graph, self.service.get_id
        assert set(self.labels) == set(map(get_id, graph.out_links))
        network = self.daemon.get(f"{self.session}/network?limit=5000")
        edges = {frozenset(network["nodes"][index]["id"] for index in edge) for edge in network["edges"]}
        assert edges == {frozenset(map(get_id, edge)) for edge in graph.get_edges()}
        assert (self.status["stop_reason"], self.status["cut_short"]) == ("exhausted", 0)
