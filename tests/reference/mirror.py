"""A loopback server that stands in for every database, with their documented failures."""

import hashlib
import re
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tolva.reference.addresses import ADDRESSES


def place(service, name=""):
    return ADDRESSES[service].removeprefix("https:/") + name


class Mirror(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.files = {}
        """By path: bytes, or a function from the query to a status, headers and a body."""
        self.faults = defaultdict(list)
        """By path, for its next GETs: a status with headers, or how many bytes to send."""
        self.requests = []
        self.honours_ranges = True

    def asked(self, path):
        return [headers for asked, headers in self.requests if asked == path]


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        status, headers, body = self._answer()
        self._send(status, headers, body, 0)

    def do_GET(self):
        self.server.requests.append((self.path, self.headers))
        faults = self.server.faults[self.path.partition("?")[0]]
        fault = faults.pop(0) if faults else None
        if isinstance(fault, tuple):
            self._send(*fault, b"", 0)
        else:
            self._send(*self._answer(), fault)

    def _answer(self):
        path, _, query = self.path.partition("?")
        content = self.server.files.get(path)
        if self.headers["User-Agent"].lower().startswith("python"):
            return 403, {}, b""
        if content is None:
            return 400 if "rest.ensembl" in path else 404, {}, b"{}"
        if callable(content):
            return content(query)
        tag = {"ETag": f'"{hashlib.sha256(content).hexdigest()[:8]}"'}
        asked = re.fullmatch(r"bytes=(\d+)-", self.headers["Range"] or "")
        if asked and self.server.honours_ranges and self.headers["If-Range"] in (None, tag["ETag"]):
            start, size = int(asked[1]), len(content)
            if start >= size:
                return 416, {"Content-Range": f"bytes */{size}"}, b""
            return 206, tag | {"Content-Range": f"bytes {start}-{size - 1}/{size}"}, content[start:]
        return 200, tag, content

    def _send(self, status, headers, body, limit):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body[:limit])

    def log_message(self, *arguments):
        pass
