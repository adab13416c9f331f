"""A file server on loopback that fails when it is told to."""

import contextlib
import functools
import http.server
import io
import os
import re
import socket
import struct
import threading
from dataclasses import dataclass

from tfx_inspect.storage import remote


@dataclass
class Outage:
    """`answer` is a status, "reset", or "short" for a body that ends early."""

    name: str
    answer: int | str
    reads_only: bool = False
    times: int = 1 << 30
    after: int = 0  # Requests that it first lets through.


class _Handler(http.server.SimpleHTTPRequestHandler):
    def send_head(self):
        answer = self._fault()
        if answer == "reset":
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            return self.connection.close()
        if isinstance(answer, int):
            return self.send_error(answer)
        path = self.translate_path(self.path)
        if not os.path.isfile(path):
            return super().send_head()
        with open(path, "rb") as file:
            whole = file.read()
        span = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        body = whole[int(span[1]) : int(span[2]) + 1] if span else whole
        self.send_response(206 if span else 200)
        self.send_header("Content-Length", str(len(body)))
        if path.endswith(".encoded"):
            self.send_header("Content-Encoding", "gzip")
        self.end_headers()
        return io.BytesIO(body[: len(body) // 2] if answer == "short" else body)

    def _fault(self):
        outage = self.server.outage
        if outage is None or not self.path.endswith(outage.name):
            return None
        if outage.reads_only and "Range" not in self.headers:
            return None
        outage.after -= 1
        if outage.after >= 0:
            return None
        outage.times -= 1
        return outage.answer if outage.times >= 0 else None

    def log_message(self, *arguments):
        pass


@contextlib.contextmanager
def serving(folder, patch):
    """Gives the server. Its `url` is the folder's, and its `outage` can be set."""
    patch.setenv("no_proxy", "127.0.0.1")
    patch.setattr(remote, "RETRY_SECONDS", (0, 0, 0))
    handler = functools.partial(_Handler, directory=str(folder))
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.url, server.outage = f"http://127.0.0.1:{server.server_port}", None
        server.handle_error = lambda *arguments: None
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
