"""A daemon and a mousepad of the test's own, and the person's side through the CLI."""

import json
import os
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any

from foreclick.v1.automation_pb2 import DESCRIPTOR

TEXT = "Hello 안녕 é😀"
WORK = Path(os.environ["SDK_WORK"])
PATIENCE = 60

# What no SDK has a method for, and why.
PROXY_RPCS = {"AdmitPeer": "the control plane asks it whether to serve a caller at some address"}
CLIENT_RPCS = set(DESCRIPTOR.services_by_name["AutomationService"].methods_by_name) - set(PROXY_RPCS)
TERMINAL_APPROVES = '\n[approval]\nchannels = ["keys", "terminal", "console"]\n'


def cli(*arguments: str) -> Any:
    return json.loads(subprocess.run(["foreclick", "--json", *arguments], stdout=subprocess.PIPE).stdout)


def until(what: str, condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.03)


def is_asking() -> bool:
    return '"armed": true' in json.dumps(cli("approvals"))


def answer(command: str) -> None:
    until("the question", is_asking)
    reply = cli(command)
    assert "error" not in reply, reply


class Desktop(unittest.TestCase):
    def setUp(self) -> None:
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        # The space and the accent have to survive a gRPC target's URI.
        self.home = folder / "é home"
        os.environ.update(FORECLICK_HOME=str(self.home), FORECLICK_WEB_BIND="127.0.0.1:0")
        for name in ["FORECLICK_TOKEN", "FORECLICK_TICKET_HMAC_SECRET", "MAEKON_GUI_TICKET_HMAC_SECRET"]:
            os.environ.pop(name, None)
        self.note = folder / "note.txt"
        self.note.touch()
        # With a data folder of its own, it does not offer to restore the last test's session.
        environment = os.environ | {"XDG_DATA_HOME": str(folder)}
        command = ["mousepad", "--disable-server", str(self.note)]
        editor = self.enterContext(subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL))
        self.addCleanup(editor.kill)
        self.addCleanup(cli, "down")
        cli("setup", "--enable-exec", "--keep-desktop")
        with (self.home / "config.toml").open("a") as config:
            config.write(TERMINAL_APPROVES)
        started = cli("up")
        self.assertNotIn("error", started)
        until("mousepad", lambda: cli("find", "--app", "mousepad", "--role", "text_field").get("candidates"))

    def allow(self) -> None:
        with (self.home / "config.toml").open("a") as config:
            config.write('\n[[rule]]\napp = "mousepad"\ndecision = "allow"\n')

    def allow_a_shell(self) -> None:
        (self.home / "work/inner").mkdir(parents=True)
        (self.home / "config.toml").write_text(
            f'[exec]\nenabled = true\nallowed_commands = ["sh"]\nworkspaces = ["{self.home}/work"]\n'
            'command_output_kib = 1\n[[rule]]\napp = "sh"\ndecision = "allow"\nrisky = true\n'
            + TERMINAL_APPROVES,
            encoding="utf-8",
        )

    def allow_screenshots(self) -> None:
        with (self.home / "config.toml").open("a") as config:
            config.write("\n[privacy]\nscreenshots = true\n")

    def assert_saved(self, text: str = TEXT) -> None:
        until("the file to be saved", lambda: self.note.stat().st_size >= len(text.encode()))
        self.assertEqual(self.note.read_text(encoding="utf-8"), text)

    def run_program(self, command: list[str], *answers: str) -> str:
        with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as program:
            try:
                for reply in answers:
                    answer(reply)
                output = program.communicate(timeout=PATIENCE)[0]
            finally:
                program.kill()
        self.assertEqual(program.returncode, 0, output)
        return output
