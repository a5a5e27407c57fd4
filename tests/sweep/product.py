"""Foreclick, through its command line alone."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from report import Json

COMPOSITOR = os.environ.get("COMPOSITOR", "")
CLOSING_SECS = 30
RULE = '\n[[rule]]\napp = "*"\ndecision = "allow"\nrisky = true\n'


def foreclick(*arguments: str) -> Json:
    command = [f"{os.environ['FORECLICK_PROGRAMS']}/foreclick", "--json", *arguments]
    output = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, timeout=120).stdout
    reply: Json = json.loads(output)
    return reply


def load_extension() -> None:
    """As a new login would."""
    code = """{ const uuid = 'shell@foreclick.app', manager = Main.extensionManager;
        const folder = Gio.File.new_for_path(`${GLib.get_user_data_dir()}/gnome-shell/extensions/${uuid}`);
        manager.loadExtension(manager.createExtensionObject(uuid, folder, 2)); }"""
    shell = ["--print-reply", "--dest=org.gnome.Shell", "/org/gnome/Shell", "org.gnome.Shell.Eval"]
    subprocess.run(["dbus-send", *shell, f"string:{code}"], stdout=subprocess.DEVNULL, check=True)


def allow_input() -> None:
    """On GNOME, has the portal ask by wanting a picture of the window in front, and says yes."""
    if COMPOSITOR == "gnome" and "(allowed)" not in json.dumps(foreclick("doctor")):
        foreclick("scene", "--ocr")
        subprocess.run([sys.executable, "-B", "-m", "answer_portal", "Share"], check=True)
        # While its dialog is in front, the round would end, and the portal be killed as a leftover.
        deadline = time.monotonic() + CLOSING_SECS
        while "xdg-desktop-portal" in json.dumps(foreclick("windows")) and time.monotonic() < deadline:
            time.sleep(0.1)


@contextmanager
def daemon() -> Iterator[None]:
    home = Path.home() / "foreclick"
    os.environ.update(FORECLICK_HOME=str(home), FORECLICK_WEB_BIND="127.0.0.1:0")
    foreclick("setup", "--enable-exec")
    with (home / "config.toml").open("a") as config:
        config.write(RULE)
    if COMPOSITOR == "gnome":
        load_extension()
    if error := foreclick("up").get("error"):
        raise SystemExit(f"The daemon did not start: {error['message']}")
    try:
        yield
    finally:
        foreclick("down")
