"""What the mock services share: request parsing, paging and injected faults."""

import dataclasses
import json
import re
import threading
from urllib.parse import parse_qs, unquote, urlsplit

# None closes the connection. The faults "limited", "empty_page" and "repeated_page" depend on the service.
FAULT_RESPONSES = {
    "unavailable": (503, "<html>Service Unavailable</html>"),
    "bad_gateway": (502, "Bad Gateway"),
    "internal_error": (500, {"message": "Internal Server Error"}),
    "timeout": (504, {"reason": "query_timeout"}),
    "forbidden": (403, "<html>Request blocked</html>"),
    "throttled": (429, {"message": "Too Many Requests"}),
    "truncated": (200, '{"results": [{"id'),
    "error_object": (200, {"error": "Backend busy"}),
    "disconnect": None,
}


@dataclasses.dataclass
class ApiCall:
    """`path` is decoded and relative to the service's base path. `query` has each parameter's last value."""

    path: str
    query: dict
    query_lists: dict = dataclasses.field(default_factory=dict)
    body: object = None
    headers: dict = dataclasses.field(default_factory=dict)
    number: int = 0
    fault: str | None = None

    @property
    def origin(self):
        return "http://" + self.headers["Host"]

    def get_page(self, items, start, size):
        """Returns a page of `items`, and the start of the next page or None."""
        if self.fault == "empty_page":
            return [], None
        start = 0 if self.fault == "repeated_page" else start
        return items[start : start + size], start + size if start + size < len(items) else None


class MockService:
    """The `respond` function of a harness.Server. Subclasses implement respond(call), get_id and get_raw_id.

    `faults` maps request numbers, from 1, to the names of faults. It may also be a function of the ApiCall.
    """

    base_path = ""

    def __init__(self, graph, faults=None):
        self.graph, self.faults = graph, faults or {}
        self.request_count, self.lock = 0, threading.Lock()

    def __call__(self, request):
        url = urlsplit(request.path)
        assert url.path.startswith(self.base_path), request.path
        query_lists = parse_qs(url.query)
        with self.lock:
            self.request_count += 1
            call = ApiCall(
                unquote(url.path.removeprefix(self.base_path)),
                {name: values[-1] for name, values in query_lists.items()},
                query_lists,
                json.loads(request.body) if request.body else None,
                request.headers,
                self.request_count,
            )
            call.fault = self.faults(call) if callable(self.faults) else self.faults.get(call.number)
            if call.fault in FAULT_RESPONSES:
                return FAULT_RESPONSES[call.fault]
            return self.make_rate_limit_response() if call.fault == "limited" else self.respond(call)

    def make_source(self, server, **options):
        """Returns a session's `source` for a harness.Server that runs this service."""
        return {"type": self.name, "url": server.url + self.base_path, **options}

    def make_rate_limit_response(self):
        return 429, {"message": "Too Many Requests"}, {"Retry-After": 1}

    def find_node(self, text):
        """Returns the node whose DOI is in `text`, or whose number ends it; else None."""
        doi = re.search(r"10\.\d{4,}/[^\s\"]+", text)
        if doi and (node := self.graph.nodes_by_doi.get(doi[0].lower())):
            return node
        if doi and not doi[0].lower().startswith("10.5555/paper."):
            return None
        match = re.search(r"(\d+)\D*$", text)
        return int(match[1]) if match and int(match[1]) in self.graph.out_links else None

    def find_nodes(self, texts):
        return list(dict.fromkeys(filter(None, map(self.find_node, texts))))
