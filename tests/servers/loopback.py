"""A threaded HTTP server on a free loopback port."""

import json
import threading
import traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        self.close_connection = True
        try:
            content = self.rfile.read(length := int(self.headers.get("Content-Length", 0)))
            if len(content) < length:  # The client was stopped while it was sending.
                return
            self.server.owner.handle(self, json.loads(content) if content else None)
        except ConnectionError:
            pass
        except Exception:
            self.server.owner.problems.append(traceback.format_exc())
            self.send(400, {"error": {"message": "the test server failed"}})

    do_GET = do_HEAD = do_PATCH = do_POST

    def send(self, status, body, headers=None):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        plain = {"Content-Type": "application/json", "Content-Length": len(content), "Connection": "close"}
        for name, value in (plain | (headers or {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


class LoopbackServer:
    """Subclasses answer in `handle(http, body)`. Whatever is in `problems` fails the test on exit."""

    def __init__(self):
        self.problems = []
        self.closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.owner = self
        self.origin = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, error_type, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()
        if error_type is None:
            assert not self.problems, "\n".join(self.problems)
