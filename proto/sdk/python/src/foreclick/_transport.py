"""Chooses how to reach the daemon."""

import os
import sys
from pathlib import Path
from typing import Literal

from ._grpc import GrpcTransport
from ._home import client_token, desktop_headers, run_folder
from ._http import HttpTransport

Transport = GrpcTransport | HttpTransport


class Connected:
    def __init__(
        self,
        *,
        home: str | os.PathLike[str] | None = None,
        token: str | None = None,
        desktop: str | None = None,
        transport: Literal["grpc", "http"] = "http" if sys.platform == "win32" else "grpc",
    ) -> None:
        """Nothing connects until a call.

        `home`, `token` and `desktop` default to FORECLICK_HOME, FORECLICK_TOKEN and FORECLICK_DESKTOP.
        """
        folder = run_folder(home)
        token = client_token(token)
        headers = desktop_headers(desktop)
        self._transport: Transport
        if transport == "grpc":
            self._transport = GrpcTransport(folder, token, headers)
        elif transport == "http":
            self._transport = HttpTransport(folder, Path(home).absolute() if home else None, token, headers)
        else:
            raise ValueError(f'transport is "grpc" or "http", not {transport!r}')
