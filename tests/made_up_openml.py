"""A stand-in for OpenML on loopback."""

import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from glassgap.tables.sources import openml

ARFF = (
    "@relation loans\n@attribute serial numeric\n@attribute branch {x,y}\n@attribute age numeric\n"
    "@attribute income numeric\n@attribute class {good,bad}\n@data\n"
    + "".join(
        f"{i * 37 % 53},{'xy'[i % 2]},{20 + i % 23},{i * 7 % 31}.5,{('good', 'bad')[i % 23 + i % 7 > 15]}\n"
        for i in range(60)
    )
).encode()
STALL = "stall"
_UNKNOWN = (412, json.dumps({"error": {"code": "111", "message": "Unknown dataset"}}).encode())


class Broken(bytes):
    """A body that stops half way."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        queue = self.server.answers.get(self.path, [_UNKNOWN])
        answer = queue.pop(0) if len(queue) > 1 else queue[0]
        if answer is STALL:
            self.server.closing.wait()
            return
        status, body = (200, answer) if isinstance(answer, bytes) else answer
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if isinstance(body, Broken) else body)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    """`answers` holds what each path gives in turn. The last is repeated."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.answers, self.asked, self.closing = {}, [], threading.Event()

    def add_dataset(self, number, **changes):
        description = {
            "id": str(number),
            "name": "loans",
            "format": "ARFF",
            "url": f"{self.address}/files/{number}",
            "md5_checksum": hashlib.md5(ARFF).hexdigest(),
            "default_target_attribute": "class",
            "row_id_attribute": "serial",
            "ignore_attribute": "branch",
            "status": "active",
        }
        self.answers[f"/api/data/{number}"] = [
            json.dumps({"data_set_description": description | changes}).encode()
        ]
        self.answers[f"/files/{number}"] = [ARFF]

    def add_suite(self, name, ids):
        self.answers[f"/api/study/{name}"] = [json.dumps({"study": {"data": {"data_id": ids}}}).encode()]


@contextmanager
def serving(monkeypatch, cache):
    """Start the server, and point glassgap at it and at an empty cache."""
    with Server() as server:
        monkeypatch.setenv("GLASSGAP_OPENML_URL", f"{server.address}/api")
        monkeypatch.setenv("GLASSGAP_CACHE", str(cache))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(openml, "_PAUSES", (0, 0, 0))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
