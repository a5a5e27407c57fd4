"""Calls over the daemon's socket.

Each call has a connection of its own, so there is nothing to close, and no backoff after a restart.
"""

import os
import sys
from collections.abc import AsyncGenerator, Generator, Iterable
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

import grpc
from google.protobuf.any_pb2 import Any as Detail
from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import Message
from google.protobuf.unknown_fields import UnknownFieldSet

from ._error import ForeclickError, broken, from_message, unreachable
from .v1.types_pb2 import Error

Response = TypeVar("Response", bound=Message)

_SERVICE = "/foreclick.v1.AutomationService/"
_OPTIONS = [
    ("grpc.default_authority", "localhost"),
    ("grpc.enable_retries", 0),
    ("grpc.enable_http_proxy", 0),
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.max_receive_message_length", 64 << 20),
    # An error's candidates travel in the trailers.
    ("grpc.max_metadata_size", 1 << 20),
]
_STATUS_DETAILS_FIELD = 3


class GrpcTransport:
    """On the wire, a unary call is a stream of one message, so every call is made as a stream."""

    def __init__(self, run_folder: Path, token: str | None, headers: dict[str, str]) -> None:
        self._socket = run_folder / "foreclickd.sock"
        bearer = {} if token is None else {"authorization": f"Bearer {token}"}
        self._metadata = tuple((headers | bearer).items())

    def stream(self, method: str, request: Message, kind: type[Response]) -> Generator[Response, None, None]:
        with grpc.insecure_channel(self._target(method), _OPTIONS) as channel:
            start: grpc.UnaryStreamMultiCallable[bytes, bytes] = channel.unary_stream(_SERVICE + method)
            try:
                for response in start(request.SerializeToString(), metadata=self._metadata):
                    yield kind.FromString(response)
            except grpc.RpcError as failure:
                raise _error(method, failure.code(), failure.details(), failure.trailing_metadata()) from None

    async def astream(
        self, method: str, request: Message, kind: type[Response]
    ) -> AsyncGenerator[Response, None]:
        async with grpc.aio.insecure_channel(self._target(method), _OPTIONS) as channel:
            start: grpc.aio.UnaryStreamMultiCallable[bytes, bytes] = channel.unary_stream(_SERVICE + method)
            try:
                async for response in start(request.SerializeToString(), metadata=self._metadata):
                    yield kind.FromString(response)
            except grpc.aio.AioRpcError as failure:
                raise _error(method, failure.code(), failure.details(), failure.trailing_metadata()) from None

    def _target(self, method: str) -> str:
        if sys.platform == "win32":
            raise ForeclickError("unsupported", "gRPC cannot dial a named pipe", 'Use transport="http".')
        else:
            try:
                owner = self._socket.stat().st_uid
            except OSError as cause:
                raise unreachable(method, f"no daemon answers at {self._socket}: {cause.strerror}") from None
            # gRPC does not tell who the peer is, so the socket's owner stands for it.
            if owner != os.geteuid():
                raise unreachable(method, f"{self._socket} belongs to another user")
            return f"unix://{quote(bytes(self._socket))}"


def _error(
    method: str, code: grpc.StatusCode, text: str | None, trailers: Iterable[Any] | None
) -> ForeclickError:
    # A google.rpc.Status. Its one field of use is not worth a dependency.
    status = Empty.FromString(next((v for k, v in trailers or () if k == "grpc-status-details-bin"), b""))
    error = Error()
    fields = UnknownFieldSet(status)
    for field in (fields[index] for index in range(len(fields))):
        if field.field_number == _STATUS_DETAILS_FIELD and Detail.FromString(field.data).Unpack(error):
            return from_message(error)
    if code == grpc.StatusCode.OUT_OF_RANGE:
        return ForeclickError("limit_exceeded", text or "", "Send a smaller request.")
    if code == grpc.StatusCode.UNIMPLEMENTED:
        hint = "Restart it with `foreclick down` and `foreclick up`."
        return ForeclickError("unsupported", "the running daemon does not know this call", hint)
    return broken(method, text)
