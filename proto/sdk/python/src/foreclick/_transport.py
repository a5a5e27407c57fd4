"""Chooses how to reach the daemon."""

import os
import sys
from pathlib import Path
from typing import Literal

from ._grpc import GrpcTransport
from ._home import client_token, run_folder
from ._http import HttpTransport

Transport = GrpcTransport | HttpTransport


class Connected:
    def __init__(
        self,
        *,
        home: str | os.PathLike[str] | None = None,
        token: str | None = None,
        transport: Literal["grpc", "http"] = "http" if sys.platform == "win32" else "grpc",
    ) -> None:
        """`home` and `token` default to FORECLICK_HOME and FORECLICK_TOKEN. Nothing connects until a call."""
        folder = run_folder(home)
        token = client_token(token)
        self._transport: Transport
        if transport == "grpc":
            self._transport = GrpcTransport(folder, token)
        elif transport == "http":
            self._transport = HttpTransport(folder, Path(home).absolute() if home else None, token)
        else:
            raise ValueError(f'transport is "grpc" or "http", not {transport!r}')
