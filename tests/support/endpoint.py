"""A stand-in for an OpenAI-compatible endpoint, on loopback."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.server.requests.append((self.path, self.headers["Authorization"], body))
        if self.server.status is None:
            self.server.released.wait()
            return
        if self.server.refuses and f'"{self.server.refuses}"' in body:
            self.send_error(
                400, explain=f"Unsupported: {self.server.refuses}. {self.server.advice}"
            )
            return
        self.send_response(self.server.status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        reply = {"choices": [{"message": {"content": self.server.content}}]}
        self.wfile.write(json.dumps(reply).encode())

    do_GET = do_POST

    def log_message(self, *_):
        pass


@contextmanager
def serving(content):
    """It answers `content` with `status`, or never if that is None, and keeps its `requests`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.status, server.released = [], 200, threading.Event()
        server.content, server.url = content, f"http://127.0.0.1:{server.server_port}/v1"
        server.refuses = server.advice = ""
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.released.set()
            server.shutdown()
