#!/usr/bin/env python3
"""A source of your own: serves the node API for a network of numbers, each linked to its neighbors and its double.

python3 node_api.py 9000
"""

import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

MAX_NUMBER = 1000


def get_node(node_id: str) -> dict[str, object] | None:
    """Put your database or API here."""
    if not node_id.isdecimal() or len(node_id) > 4 or not 1 <= (number := int(node_id)) <= MAX_NUMBER:
        return None
    return {
        "id": str(number),
        "text": f"the number {number}",
        "attrs": {"last_digit": number % 10},
        "neighbors": [
            {"id": str(neighbor), "text": f"ends in {neighbor % 10}"}
            for neighbor in (number - 1, number + 1, 2 * number)
            if 1 <= neighbor <= MAX_NUMBER
        ],
    }


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        node = get_node(unquote(self.path.removeprefix("/nodes/")))
        body = json.dumps(node).encode()
        self.send_response(200 if node else 404)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler)
    print(f"Serving at http://127.0.0.1:{server.server_port}/", flush=True)
    server.serve_forever()
