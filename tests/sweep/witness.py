"""The sweep's end of the line to a witness."""

import json
import queue
import socket
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Protocol

from report import Report

START_SECS = 90
ANSWER_SECS = 10


class Silent(Exception):
    """The app has ended or is stuck."""


class Witness(Protocol):
    # Tells the app where to report.
    environment: dict[str, str]

    def wait_for_app(self) -> None: ...
    def ask(self) -> Report: ...
    def close(self) -> None: ...


class Native:
    """A library in the app, on a Unix socket."""

    def __init__(self, folder: Path) -> None:
        self.environment = {"WITNESS_SOCKET": str(folder / "witness")}
        self.listener = socket.create_server(self.environment["WITNESS_SOCKET"], family=socket.AF_UNIX)
        self.listener.settimeout(START_SECS)
        self.socket = self.listener

    def wait_for_app(self) -> None:
        try:
            self.socket = self.listener.accept()[0]
        except TimeoutError:
            raise Silent("its witness never called") from None
        self.socket.settimeout(ANSWER_SECS)

    def ask(self) -> Report:
        try:
            self.socket.sendall(b"?")
            with self.socket.makefile(encoding="utf-8", errors="replace") as lines:
                line = lines.readline()
        except OSError as error:
            raise Silent(f"its witness did not answer: {error}") from None
        if not line.endswith("\n"):
            raise Silent("it has ended")
        return Report.parse(json.loads(line))

    def close(self) -> None:
        self.socket.close()
        self.listener.close()


class Web:
    """A script, on a loopback server that also serves the files of `site`."""

    def __init__(self, site: Path) -> None:
        reports = self.reports = queue.Queue[bytes]()
        questions = self.questions = threading.Semaphore(0)

        class Handler(SimpleHTTPRequestHandler):
            def do_POST(self) -> None:
                reports.put(self.rfile.read(int(self.headers["Content-Length"])))
                questions.acquire()
                self.send_response(204)
                self.end_headers()

            def log_message(self, *_: Any) -> None:
                pass

        class Server(ThreadingHTTPServer):
            def handle_error(self, *_: Any) -> None:
                """A browser that is ended hangs up. `ask` reports one that does so earlier."""

        self.server = Server(("127.0.0.1", 0), partial(Handler, directory=str(site)))
        self.address = f"http://127.0.0.1:{self.server.server_port}/"
        self.environment = {"WITNESS_ADDRESS": self.address}
        threading.Thread(target=self.server.serve_forever, daemon=True).start()

    def next_request(self, patience: float) -> bytes:
        try:
            return self.reports.get(timeout=patience)
        except queue.Empty:
            raise Silent("its witness did not answer") from None

    def wait_for_app(self) -> None:
        self.next_request(START_SECS)

    def ask(self) -> Report:
        self.questions.release()
        return Report.parse(json.loads(self.next_request(ANSWER_SECS)))

    def close(self) -> None:
        self.questions.release()
        self.server.shutdown()
        self.server.server_close()
