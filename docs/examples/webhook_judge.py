#!/usr/bin/env python3
"""A judge of your own: calls a node a target if its text ends in 0.

python3 webhook_judge.py 9001
"""

import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def predict_probability(text: str, attrs: dict[str, object]) -> float:
    """Put your classifier here."""
    return 0.9 if text.endswith("0") else 0.1


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        node = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        body = json.dumps({"probability": predict_probability(node["text"], node["attrs"])}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler)
    print(f"Serving at http://127.0.0.1:{server.server_port}/", flush=True)
    server.serve_forever()
