"""A fixture app and a bystander on the private desktop, and the changes that the cases make."""

import os
import queue
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
PATIENCE = 15
COMMANDS = {
    "control covered": ["overlay_button"],
    "modal opened": ["modal"],
    "relabelled": ["relabel"],
    "disabled": ["disable"],
    "removed": ["remove"],
    "reordered": ["reorder"],
    "row recycled": ["recycle"],
    "list scrolled": ["scroll 30"],
    "page navigated": ["navigate"],
    "tab switched": ["switch_tab"],
    "focus lost mid-typing, in the app": ["move_focus_at 10"],
    "focus lost mid-typing, to a window": [],
    "title changed": ["retitle Orders (30)"],
    "clock ticking": ["sync"] * 8,
    "unrelated widgets": ["add_extras"],
    "title, clock and widgets": ["retitle Orders (30)", "add_extras"],
    "no change": [],
}


def wait_for(what, look):
    deadline = time.monotonic() + PATIENCE
    while not (found := look()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"timed out waiting for {what}")
        time.sleep(0.03)
    return found


def xdotool(*arguments):
    command = ["xdotool", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE).stdout.strip()


def windows(title):
    return xdotool("search", "--onlyvisible", "--name", title).split()


def activate(window):
    wait_for("the focus", lambda: xdotool("windowactivate", window, "getactivewindow") == window)


def force_chromium_accessibility():
    """Adds the flag that xa11y asks for. The fixture leaves it out, as people's browsers do."""
    wrapper = Path(tempfile.mkdtemp(dir=Path.home())) / "chromium"
    wrapper.write_text(f'#!/bin/sh\nexec "{shutil.which("chromium")}" --force-renderer-accessibility "$@"\n')
    wrapper.chmod(0o700)
    os.environ["PATH"] = f"{wrapper.parent}:{os.environ['PATH']}"


class App:
    def __init__(self, script):
        # The system's Python, which is the one that has the toolkits' bindings.
        self.process = subprocess.Popen(
            ["/usr/bin/python3", "-B", "-Wignore", TESTS / script],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,
        )
        self.effects, self.done = [], queue.Queue()
        threading.Thread(target=self.listen, daemon=True).start()

    def listen(self):
        for line in self.process.stdout:
            (self.done.put if line == b"done\n" else self.effects.append)(line.decode().strip())

    def tell(self, command):
        self.process.stdin.write(f"{command}\n".encode())
        try:
            self.done.get(timeout=PATIENCE)
        except queue.Empty:
            raise TimeoutError(f"the fixture did not finish `{command}`") from None

    def stop(self):
        # The whole group, because Chromium is a child of its fixture.
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


class Stage:
    def __init__(self, toolkit):
        self.toolkit, self.app, self.window = toolkit, None, None
        self.bystander = App("peers/bystander.py")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.bystander.stop()
        self.stop_app()

    def stop_app(self):
        if self.app:
            self.app.stop()
            self.app = None
            wait_for("the old window to go", lambda: not windows("^Orders"))

    def restart(self):
        self.stop_app()
        self.app = App(f"fixtures/{self.toolkit.lower()}_orders.py")
        self.window = wait_for("the fixture's window", lambda: windows("^Orders"))[0]
        self.pid = int(xdotool("getwindowpid", self.window))
        self.app.tell("sync")

    def is_open(self):
        return self.app and self.window in windows("^Orders")

    def reset(self):
        self.bystander.tell("reset")
        if not self.is_open():
            self.restart()
        self.app.tell("reset")
        activate(self.window)
        xdotool("windowmove", self.window, 200, 60, "windowsize", self.window, 560, 620)
        self.app.tell("sync")
        self.app.effects.clear()
        self.bystander.effects.clear()

    def let_tree_catch_up(self):
        # Chromium's tree lags its screen, and a peer should be able to see every change.
        time.sleep(0.3 if self.toolkit == "Chromium" else 0.05)

    def steal_focus(self):
        self.bystander.tell("open 90x90+1000+20")
        activate(wait_for("the bystander", lambda: windows("^Bystander"))[0])

    def change(self, case):
        match case:
            case "focus stolen":
                self.steal_focus()
            case "window moved":
                xdotool("windowmove", "--sync", self.window, 260, 90)
            case "window resized":
                xdotool("windowsize", "--sync", self.window, 740, 620)
            case "window covered":
                self.bystander.tell("cover 600x680+190+50")
            case "window closed":
                xdotool("key", "alt+F4")
                wait_for("the window to close", lambda: not self.is_open())
            case "app restarted":
                self.restart()
            case _:
                for command in COMMANDS[case]:
                    self.app.tell(command)

    def effects(self):
        """What input has done since the reset, once the logs have gone quiet."""
        count = None
        while count != (count := len(self.app.effects) + len(self.bystander.effects)):
            # Longer when there is nothing yet, so that a late action is not taken for none.
            time.sleep(0.1 if count else 0.6)
        return self.app.effects + self.bystander.effects
