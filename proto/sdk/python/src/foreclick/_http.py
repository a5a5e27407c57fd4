"""The same calls over the web control plane, for where gRPC cannot reach the daemon."""

import asyncio
import json
import socket
import threading
from collections.abc import AsyncGenerator, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException, HTTPResponse
from pathlib import Path
from typing import Any, TypeVar

from google.protobuf.json_format import ParseDict
from google.protobuf.message import Message

from . import _plane, _routes
from ._error import ForeclickError, broken, from_message, unreachable
from .v1.types_pb2 import Error

Response = TypeVar("Response", bound=Message)


class HttpTransport:
    def __init__(
        self, run_folder: Path, home: Path | None, token: str | None, headers: dict[str, str]
    ) -> None:
        self.run_folder = run_folder
        self.headers = headers
        self._home = home
        self._token = token
        self._token_file = run_folder / "python.token"
        self._making_token = threading.Lock()

    def token(self) -> str:
        with self._making_token:
            return _plane.kept_token(self._token_file, self._home) if self._token is None else self._token

    def error(self, body: dict[str, Any]) -> ForeclickError:
        message = ParseDict(body, Error(), ignore_unknown_fields=True)
        # A revocation is the person's word, so the token is not replaced unasked.
        if message.reason == "unauthorized" and self._token is None:
            message.hint = f"If the token was revoked, delete {self._token_file} to have another made."
        return from_message(message)

    def stream(self, method: str, request: Message, kind: type[Response]) -> Generator[Response, None, None]:
        return _Call(self).stream(method, request, kind)

    async def astream(
        self, method: str, request: Message, kind: type[Response]
    ) -> AsyncGenerator[Response, None]:
        call = _Call(self)
        responses = call.stream(method, request, kind)
        # Not the loop's pool, where calls that wait for the person could hold up a stop.
        thread = ThreadPoolExecutor(1)
        try:
            while (response := await asyncio.wrap_future(thread.submit(next, responses, None))) is not None:
                yield response
        finally:
            call.hang_up()
            thread.submit(responses.close)
            thread.shutdown(wait=False)


class _Call:
    """One call. Another thread can hang it up."""

    def __init__(self, transport: HttpTransport) -> None:
        self._transport = transport
        self._socket: socket.socket | None = None
        self._hung_up = False

    def hang_up(self) -> None:
        self._hung_up = True
        if self._socket:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)

    def stream(self, method: str, request: Message, kind: type[Response]) -> Generator[Response, None, None]:
        sent = _routes.request(method, request)
        with closing(self._connect(method)) as connection:
            try:
                for body in _bodies(self._send(connection, method, sent)):
                    for fields in _routes.responses(method, body):
                        yield ParseDict(fields, kind(), ignore_unknown_fields=True)
                    if _routes.is_failure(body):
                        raise self._transport.error(body["error"])
            except (OSError, HTTPException, json.JSONDecodeError) as cause:
                raise broken(method, cause) from None

    def _connect(self, method: str) -> HTTPConnection:
        address = _plane.address(self._transport.run_folder)
        if address is None:
            raise unreachable(method, f"no web control plane runs for {self._transport.run_folder}")
        connection = HTTPConnection(*address, timeout=None)
        try:
            # Making a token can wait for the person, which an idle connection would not outlast.
            self._transport.token()
            connection.connect()
        except OSError as cause:
            raise unreachable(
                method, f"nothing answers at {address[0]}, port {address[1]}: {cause}"
            ) from None
        self._socket = connection.sock
        return connection

    def _send(self, connection: HTTPConnection, method: str, request: _routes.Request) -> HTTPResponse:
        if self._hung_up:
            raise unreachable(method, "the call was cancelled")
        bearer = {"Authorization": f"Bearer {self._transport.token()}"}
        headers = request.headers | self._transport.headers | bearer
        connection.request(request.verb, request.path, request.body, headers)
        return connection.getresponse()


def _bodies(response: HTTPResponse) -> Iterator[dict[str, Any]]:
    """The one JSON body, or the data of each server-sent event."""
    with response:
        if response.headers.get_content_type() != "text/event-stream":
            yield json.load(response)
            return
        rest = b""
        # Not `readline`, which takes a stream that was cut short for one that has ended.
        while chunk := response.read1():
            *lines, rest = (rest + chunk).split(b"\n")
            yield from (json.loads(line[5:]) for line in lines if line.startswith(b"data:"))
