"""Installs and builds what the chosen apps need, and sweeps each in namespaces of its own."""

import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import options
from apps import App
from judging import FINDINGS
from report import Json
from summary import summary

HERE = Path(__file__).resolve().parent
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", "target")).resolve()
BUILT = TARGET / "sweep"
HEADERS = {"gtk3": "libgtk-3-dev", "gtk4": "libgtk-4-dev", "qt5": "qtbase5-dev", "qt6": "qt6-base-dev"}
WITNESSES = {"dom": "thunderbird.js", "swing": "swing.jar"}


def run(*command: str | Path, folder: Path = BUILT) -> None:
    subprocess.run(command, cwd=folder, check=True)


def install(apps: list[App]) -> None:
    packages = {"@run", "@desktop", "iproute2", "make", "g++", "pkg-config"}
    packages |= {package for app in apps for package in app.packages}
    packages |= {HEADERS[app.witness] for app in apps if app.witness in HEADERS}
    run(HERE / "../../packaging/need-packages", *sorted(packages))


def build(apps: list[App]) -> None:
    products = sorted({WITNESSES.get(app.witness, f"{app.witness}.so") for app in apps})
    pages = sorted({f"{app.name.partition('-')[0]}/page.js" for app in apps if app.is_page})
    run("make", "--silent", "--file", HERE / "Makefile", *products, *pages)


def sweep(chosen: options.Options, app: App) -> tuple[bool, list[Json]]:
    """Sweeps one app on a desktop of its own. Returns whether it got to the end, and its log."""
    log = BUILT / f"{app.name}.jsonl"
    # Made here, so that it is not root's.
    log.write_text("")
    programs = Path(os.environ.get("FORECLICK_PROGRAMS", TARGET / "release")).resolve()
    as_root = ["sudo"] if os.geteuid() else []
    unshare = ["unshare", "--net", "--ipc", "--mount", "--pid", "--mount-proc", "--kill-child"]
    with tempfile.TemporaryDirectory() as stage:
        isolate = [str(path) for path in (HERE / "isolate", stage, programs, BUILT, log)]
        height = 900 if chosen.desktop == "x11" else 800
        size = f"{1280 * float(chosen.scale):.0f}x{height * float(chosen.scale):.0f}"
        isolate += [chosen.desktop.removeprefix("x11"), size, chosen.scale]
        status = subprocess.run([*as_root, *unshare, *isolate, app.name, *sys.argv[1:]]).returncode
    with log.open(encoding="utf-8") as lines:
        return status == 0, list(map(json.loads, lines))


def main() -> int:
    chosen = options.parse()
    BUILT.mkdir(parents=True, exist_ok=True)
    install(chosen.apps)
    build(chosen.apps)
    started = time.monotonic()
    with ThreadPoolExecutor(chosen.jobs) as pool:
        swept = list(pool.map(partial(sweep, chosen), chosen.apps))
    lines = [line for _, log in swept for line in log]
    failed = [app.name for app, (is_whole, _) in zip(chosen.apps, swept, strict=True) if not is_whole]
    if lines:
        print(f"\n{summary(lines, time.monotonic() - started)}")
    if failed:
        print(f"Not swept: {', '.join(failed)}")
    print(f"Each action is in {BUILT}/APP.jsonl")
    return int(bool(failed) or not lines or any(line["verdict"] in FINDINGS for line in lines))


if __name__ == "__main__":
    sys.exit(main())
