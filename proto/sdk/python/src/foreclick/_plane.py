"""Finds the web control plane, and a token for it."""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path

from ._error import ForeclickError

if sys.platform == "win32":
    import msvcrt
else:
    import fcntl


def address(run_folder: Path) -> tuple[str, int] | None:
    """Where a running plane listens; of several, the one that `foreclick up` started."""
    planes = []
    for lock in run_folder.glob("planes/*.plane"):
        try:
            # The port of a plane that has died may be anyone's by now, and must not get the token.
            fields = lock.with_suffix(".address").read_text().split() if _is_held(lock) else []
        except OSError:
            continue
        match fields:
            case ["foreclick-plane-1", bound, _, managed]:
                planes.append((managed != "true", bound))
    if not planes:
        return None
    host, _, port = min(planes)[1].rpartition(":")
    ip = ip_address(host.strip("[]"))
    loopback = "127.0.0.1" if ip.version == 4 else "::1"
    return loopback if ip.is_unspecified else str(ip), int(port)


def _is_held(lock: Path) -> bool:
    with lock.open("rb") as file:
        try:
            if sys.platform == "win32":
                msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
                msvcrt.locking(file.fileno(), msvcrt.LK_UNLCK, 1)
            else:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            return True
    return False


def kept_token(file: Path, home: Path | None) -> str:
    """Made once and kept, since a token lasts until it is revoked and the daemon holds only so many."""
    with suppress(OSError):
        return file.read_text().strip()
    token = _new_token(home)
    with suppress(OSError):
        descriptor, draft = tempfile.mkstemp(dir=file.parent)
        with open(descriptor, "w") as private:
            private.write(token)
        os.replace(draft, file)
    return token


def _new_token(home: Path | None) -> str:
    hint = "Set FORECLICK_TOKEN to what `foreclick token NAME` prints."
    name = "foreclick.exe" if sys.platform == "win32" else "foreclick"
    # Not `shutil.which`, which on Windows prefers the current folder.
    places = (Path(folder, name) for folder in os.get_exec_path())
    program = next((place for place in places if place.is_absolute() and os.path.isfile(place)), None)
    if program is None:
        raise ForeclickError("unauthorized", "there is no token, and no foreclick on PATH to make one", hint)
    environment = os.environ | ({"FORECLICK_HOME": str(home)} if home else {})
    # It would confine the token, which is kept for every later client.
    environment.pop("FORECLICK_DESKTOP", None)
    try:
        command = [str(program), "--json", "token", "python"]
        answer = json.loads(subprocess.run(command, env=environment, capture_output=True).stdout)
    except (OSError, ValueError) as cause:
        raise ForeclickError("unauthorized", f"`foreclick token` failed: {cause}", hint) from None
    if error := answer.get("error"):
        raise ForeclickError(error["reason"], error["message"], error["hint"])
    return str(answer["token"])
