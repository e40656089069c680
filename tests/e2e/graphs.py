"""Small graphs served through the node API, with optional fault injection."""

import collections
import random
from urllib.parse import unquote

JUDGE = {"type": "field", "field": "class", "equals": "in"}


class Graph:
    """A Server's `respond`. Nodes whose id starts with t are targets.

    fault(id, request_count) may return a response that replaces the normal one, or "disconnect".
    """

    def __init__(self, edges, fault=None, texts=None, attrs=None):
        self.neighbors = collections.defaultdict(list)
        for source, target in edges:
            self.neighbors[source].append(target)
            self.neighbors[target].append(source)
        self.fault, self.texts, self.attrs = fault, texts or {}, attrs or {}
        self.request_counts = collections.Counter()

    def get_text(self, node):
        return self.texts.get(node, ("insulin islet " if node.startswith("t") else "market price ") + node)

    def __call__(self, request):
        node = unquote(request.path.removeprefix("/nodes/"))
        self.request_counts[node] += 1
        if response := self.fault and self.fault(node, self.request_counts[node]):
            return None if response == "disconnect" else response
        if node not in self.neighbors:
            return 404, ""
        neighbors = [
            {"id": neighbor, "text": self.get_text(neighbor), "attrs": self.attrs.get(neighbor, {})}
            for neighbor in self.neighbors[node]
        ]
        attrs = {"class": ["in" if node.startswith("t") else "out"], **self.attrs.get(node, {})}
        return 200, {"id": node, "text": self.get_text(node), "attrs": attrs, "neighbors": neighbors}


def generate_communities(target_count=60, other_count=140, seed=1):
    """Returns the edges of a connected graph on t0, t1, ... and o0, o1, ...; most edges stay within one group."""
    rng = random.Random(seed)
    groups = [[f"t{i}" for i in range(target_count)], [f"o{i}" for i in range(other_count)]]
    edges = {(group[i], rng.choice(group[:i])) for group in groups for i in range(1, len(group)) for _ in range(2)}
    return sorted(edges | {(rng.choice(groups[0]), rng.choice(groups[1])) for _ in range(target_count)})


def generate_chain(node_count):
    return [(f"t{i}", f"t{i + 1}") for i in range(node_count - 1)]


def generate_star(leaf_count):
    return [("t0", f"t{i}") for i in range(1, leaf_count + 1)]


def make_session_request(server, **overrides):
    """Returns a session request that crawls the Graph behind `server`."""
    return {"source": {"type": "node-api", "url": server.url}, "seeds": ["t0"], "judge": JUDGE, **overrides}


def get_fetched_ids(daemon, session):
    return [step["node"] for step in daemon.get_steps(session)]
