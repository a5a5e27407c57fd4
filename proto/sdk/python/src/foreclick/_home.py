"""Finds the daemon and the token as the CLI does."""

import os
import sys
from pathlib import Path

from ._error import ForeclickError


def run_folder(home: str | os.PathLike[str] | None) -> Path:
    if home := home or os.environ.get("FORECLICK_HOME"):
        return Path(home).absolute() / "run"
    if sys.platform == "win32":
        return _own_folder("LOCALAPPDATA", "AppData/Local") / "run"
    elif sys.platform == "darwin":
        return Path.home() / "Library/Application Support/foreclick/run"
    else:
        # Not XDG_RUNTIME_DIR: agent hosts drop it from the environment.
        runtime = Path(f"/run/user/{os.geteuid()}")
        if runtime.is_dir():
            return runtime / "foreclick"
        return _own_folder("XDG_STATE_HOME", ".local/state") / "run"


def _own_folder(variable: str, default: str) -> Path:
    folder = Path(os.environ.get(variable, ""))
    return (folder if folder.is_absolute() else Path.home() / default) / "foreclick"


def client_token(token: str | None) -> str | None:
    token = token or os.environ.get("FORECLICK_TOKEN") or None
    if token is not None and not (token.isascii() and token.isprintable()):
        raise ForeclickError(
            "unauthorized", "the token has characters that no token has", "Copy it again, whole."
        )
    return token


def desktop_headers(desktop: str | None) -> dict[str, str]:
    """What sends a call to that desktop. The daemon refuses a name that had to be escaped."""
    desktop = os.environ.get("FORECLICK_DESKTOP") if desktop is None else desktop
    return {} if desktop is None else {"x-foreclick-desktop": desktop.encode("unicode_escape").decode()}
