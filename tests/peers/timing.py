"""What the benchmarks share: opening apps, timing the `foreclick` process, and printing Markdown."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from stage import TESTS, wait_for

sys.path.append(str(TESTS / "fixtures"))
from browsers import chromium_flags  # noqa: E402

FORECLICK = Path(os.environ["FORECLICK_PROGRAMS"], "foreclick")


def foreclick(*arguments):
    return subprocess.run([FORECLICK, *arguments], capture_output=True).stdout


def scene(window, *arguments):
    return json.loads(foreclick("--json", "scene", "--window", window["window_id"], *arguments))


def chromium(body):
    folder = Path(tempfile.mkdtemp(dir=Path.home()))
    page = folder / "page.html"
    page.write_text(f"<!doctype html><title>Orders</title>{body}")
    # The peers need the flag; Foreclick does not.
    return ["chromium", *chromium_flags(str(folder / "profile")), "--force-renderer-accessibility", page]


def orders(rows):
    """A row has seven nodes. The search field has the caret, and the text beside it tells of each click."""
    cells = "".join(f"<tr><td>Order {n}<td>Customer {n}<td><button>Archive</button>" for n in range(rows))
    return chromium(
        "<input aria-label=Search autofocus> <button>Previous</button> <button>Next</button> "
        f"<span id=count>Clicks: 0</span><table>{cells}</table>"
        "<script>let n = 0; onclick = () => count.textContent = `Clicks: ${++n}`</script>"
    )


def office():
    settings = Path.home() / ".config/libreoffice/4/user"
    settings.mkdir(parents=True, exist_ok=True)
    shutil.copy(TESTS / "fixtures/registrymodifications.xcu", settings)
    return ["soffice", "--norestore", "--nologo", "--nolockcheck"]


def window_ids():
    return {it["window_id"]: it for it in json.loads(foreclick("--json", "windows"))["windows"]}


@contextmanager
def opened(command, label=None, rest=4, **environment):
    """`label` shows that the window is ready. The app then gets `rest` seconds to finish starting."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    environment = os.environ | {"SAL_USE_VCLPLUGIN": "gtk3"} | environment
    others = window_ids().keys()
    app = subprocess.Popen(command, env=environment, start_new_session=True, **quiet)

    def own_windows():
        return [window for key, window in window_ids().items() if key not in others]

    def is_ready(window):
        return not label or any(it["label"] == label for it in scene(window, "--fresh").get("elements", []))

    try:
        window = wait_for(command[0], lambda: next(filter(is_ready, own_windows()), None))
        time.sleep(rest)
        yield window
    finally:
        os.killpg(app.pid, signal.SIGKILL)
        app.wait()
        wait_for("the window to close", lambda: not own_windows())


def once(work):
    began = time.perf_counter()
    work()
    return (time.perf_counter() - began) * 1e3


def milliseconds(work, samples, prepare=lambda: None):
    """The median, without the first run. `prepare` runs before each, and is not timed."""
    times = []
    for _ in range(samples + 1):
        prepare()
        time.sleep(0.05)
        times.append(once(work))
    return median(times[1:])


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells):
    print()
    row(*cells)
    print("|---" * len(cells) + "|")
