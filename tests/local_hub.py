"""A model hub on the loopback interface, which serves folders to the real client."""

import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

_INFO = re.compile(r"/api/models/([^/]+/[^/]+)(?:/(revision|tree)/.+)?")
_FILE = re.compile(r"/([^/]+/[^/]+)/resolve/\w+/(.+)")


class LocalHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.models = {}  # name -> folder
        self.commit = "a" * 40
        self.requests = []
        self.downloads = []
        self.faults = {}  # part of a path -> the status to answer, or None for no answer
        self.closing = threading.Event()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, urlsplit(self.path).path
        hub.requests.append(path)
        for part, status in hub.faults.items():
            if part in path:
                return self.answer(b"{}", status) if status else hub.closing.wait()
        match = _INFO.fullmatch(path) or _FILE.fullmatch(path)
        if not match or match[1] not in hub.models:
            return self.answer(b"{}", 404)
        name, detail = match.groups()
        if match.re is _FILE:
            hub.downloads.append(detail)
            return self.answer((hub.models[name] / detail).read_bytes())
        answer = {"id": name, "sha": hub.commit, "cardData": {"license": "toy-1.0"}}
        if detail == "tree":
            answer = [
                {
                    "type": "file",
                    "path": p.name,
                    "size": p.stat().st_size,
                    "oid": _tag(p.read_bytes()),
                }
                for p in hub.models[name].iterdir()
            ]
        return self.answer(json.dumps(answer).encode())

    do_HEAD = do_GET

    def answer(self, body, status=200):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", _tag(body))
        self.send_header("X-Repo-Commit", self.server.commit)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *arguments):
        pass


def _tag(body):
    return hashlib.sha1(body).hexdigest()
