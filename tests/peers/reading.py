"""Reads real windows with Foreclick, cua-driver and xa11y."""

import json
import os
import re
import subprocess
import sys
import time
from collections import Counter
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import xa11y
from drivers import CuaDriver
from stage import TESTS
from timing import chromium, foreclick, header, milliseconds, office, opened, orders, row, scene

CONTROLS = (
    "button toggle_button check_box radio_button link menu_item combo_box text_field spin_button slider"
)
CONTROLS = {*CONTROLS.split(), "tab", "list_item", "tree_item", "cell", "header"}


def windows():
    """Each window's name, its command, and a label that shows that it is ready."""
    return [
        ("mousepad", ["mousepad"], "File"),
        ("featherpad", ["featherpad"], "File"),
        ("gnome-calculator", ["gnome-calculator"], "7"),
        ("gtk3-widget-factory", ["gtk3-widget-factory"], "Page 1"),
        ("gtk4-widget-factory", ["gtk4-widget-factory"], "Page 1"),
        ("Chromium, 500 rows", orders(500), "Order 0"),
        ("LibreOffice Calc", [*office(), "--calc"], "A1"),
    ]


def time_scene(window, *arguments, samples=25):
    def read():
        printed = foreclick("--json", "scene", "--window", window["window_id"], *arguments)
        assert printed.startswith(b'{"scene_id"'), printed

    return milliseconds(read, samples)


def outline_sizes(window, cua, target):
    """Foreclick's whole outline, and the lines of cua-driver's that name a control in it, in bytes."""
    elements = [it for it in scene(window)["elements"] if it["role"] in CONTROLS]
    wanted, size = Counter(it["label"] for it in elements), 0
    for line in cua.call("get_window_state", **target, timeout_ms=60_000)["tree_markdown"].splitlines():
        named = [name for name in re.findall(r'"([^"]*)"', line) if wanted[name] > 0]
        if named and not re.search(r"\] (panel|label|filler|static)|- (panel|label|filler|static)", line):
            wanted[max(named, key=len)] -= 1
            size += len(line.encode()) + 1
    return len(foreclick("scene", "--window", window["window_id"])), size


def measure(name, window):
    fresh, unchanged = time_scene(window, "--fresh"), time_scene(window)
    target = {"pid": window["pid"], "window_id": int(window["window_id"], 16), "include_screenshot": False}
    with closing(CuaDriver()) as cua:
        peers = [milliseconds(lambda: cua.call("get_window_state", **target), 5)]
        cut = " (cut short)" * cua.call("get_window_state", **target)["truncated"]
        ours, theirs = outline_sizes(window, cua, target)
    # xa11y asks Calc's grid for all of its children, which freezes it.
    if "Calc" not in name:
        peers.append(milliseconds(lambda: xa11y.App.by_pid(window["pid"], timeout=10).dump(), 3))
    gains = min(peers) / fresh, min(peers) / unchanged, ours / theirs
    times = f"{fresh:.1f} ({gains[0]:.1f}×)", f"{unchanged:.1f} ({gains[1]:.0f}×)"
    others = f"{peers[0]:.0f}{cut}", f"{peers[1]:.0f}" if peers[1:] else "not run"
    row(name, len(scene(window)["elements"]), *others, *times, f"{ours} / {theirs}")
    return gains


def speed():
    header(
        "Window", "Elements", "cua-driver", "xa11y", "`--fresh`", "Unchanged", "Outline bytes, ours / theirs"
    )
    gains = []
    for name, command, label in windows():
        with opened(command, label) as window:
            gains.append(measure(name, window))
    fresh, unchanged, size = map(geometric_mean, zip(*gains, strict=True))
    row("Geometric mean", "", "", "", f"{fresh:.1f}×", f"{unchanged:.0f}×", f"{size:.2f}")


def growth():
    header("Rows on the page", "Elements", "`--fresh`", "Unchanged")
    for rows in (500, 5_000):
        with opened(orders(rows), "Order 0") as window:
            times = (f"{time_scene(window, *flags):.1f}" for flags in (["--fresh"], []))
            row(rows, len(scene(window)["elements"]), *times)


def animated():
    header("An animated page", "`--fresh`", "From memory")
    rows = "".join(f"<tr><td>Order {n}<td><button>Archive</button>" for n in range(500))
    for name, script in [
        ("A counter", "setInterval(() => moving.textContent = `Seen ${Math.round(performance.now())}`, 16)"),
        (
            "A box that slides",
            "moving.animate({marginLeft: ['0', '400px']}, {duration: 900, iterations: 1e9})",
        ),
    ]:
        page = f"<p id=moving>Seen</p><table>{rows}</table><script>{script}</script>"
        with opened(chromium(page), "Order 0") as window:
            row(name, *(f"{time_scene(window, *flags):.1f}" for flags in (["--fresh"], [])))


def read_whole(window, *arguments):
    page = json.loads(foreclick("--json", "read", "--window", window["window_id"], *arguments))
    pages = [page["text"]]
    while page["next"]:
        page = json.loads(foreclick("--json", "read", "--cursor", page["next"]))
        pages.append(page["text"])
    return "".join(pages)


def text():
    header("Text", "Bytes", "All pages")
    os.chdir(Path.home())
    Path("sheet.csv").write_text("".join(",".join(f"r{y}c{x}" for x in range(13)) + "\n" for y in range(200)))
    subprocess.run([sys.executable, TESTS / "fixtures/long_document.py"], check=True)
    for name, command, arguments, end in [
        (
            "Calc, 200 by 13 cells",
            [*office(), "--infilter=CSV:44,34,76", "sheet.csv"],
            ["--range", "A1:M200"],
            "r199c12",
        ),
        ("Writer, 37 pages", [*office(), "long.fodt"], [], "End30.10"),
        ("Chromium, 500 rows", orders(500), [], "Order 499"),
    ]:
        with opened(command, "Order 0" if "Chromium" in name else "File") as window:
            whole = read_whole(window, *arguments)
            assert end in whole, whole[-200:]
            time_taken = milliseconds(partial(read_whole, window, *arguments), 7)
            row(name, len(whole.encode()), f"{time_taken:.0f}")


def words(text):
    return re.sub(r"[\W_]+", "", text.casefold()) or text


def drawn_labels(elements):
    """The tree's labels that are drawn as text. A button that is about square shows an icon instead."""
    labels, roles = [], {it["element_id"]: it for it in elements}
    for it in elements:
        box, outer = it["bbox_abs"], roles.get(it["parent_id"], {})
        is_icon = it["role"].endswith(("button", "box")) and box["width"] < 2.2 * box["height"]
        fits = box["width"] >= 5 * len(it["label"]) and not (is_icon and len(it["label"]) > 1)
        is_drawn = it["role"] in CONTROLS - {"text_field", "spin_button", "slider", "combo_box"} | {"text"}
        is_repeated = outer.get("label") == it["label"] and outer in labels
        if is_drawn and fits and it["label"] and "offscreen" not in it["state"] and not is_repeated:
            labels.append(it)
    return labels


def is_found(label, seen):
    box = label["bbox_norm"]

    def lies_on(other):
        x, y = other["x"] + other["width"] / 2, other["y"] + other["height"] / 2
        return box["x"] <= x <= box["x"] + box["width"] and box["y"] <= y <= box["y"] + box["height"]

    there = [it for it in seen if lies_on(it["bbox_norm"])]
    return any(words(it["label"]) == words(label["label"]) for it in there)


def ocr():
    header("Window", "Labels in the tree", "Found by OCR", "First read", "Again", "Missed")
    no_tree = {"NO_AT_BRIDGE": "1", "GTK_A11Y": "none", "DBUS_SESSION_BUS_ADDRESS": "unix:path=/nonexistent"}
    samplers = [("GTK 3 sampler", "gtk_sampler.py", "3"), ("Qt 6 sampler", "qt_sampler.py", "6")]
    samplers = [
        (name, ["/usr/bin/python3", "-B", TESTS / "fixtures" / script, version], "Go")
        for name, script, version in samplers
    ]
    found = total = 0
    for name, command, label in windows()[:5] + samplers:
        with opened(command, label) as window:
            labels = drawn_labels(scene(window, "--fresh")["elements"])
        with opened(command, **no_tree) as window:
            began = time.perf_counter()
            seen = scene(window)["elements"][1:]
            first = (time.perf_counter() - began) * 1e3
            assert {it["source"] for it in seen} == {"ocr"}
            missed = [it["label"] for it in labels if not is_found(it, seen)]
            again = time_scene(window, samples=11)
        row(name, len(labels), len(labels) - len(missed), f"{first:.0f}", f"{again:.1f}", ", ".join(missed))
        found, total = found + len(labels) - len(missed), total + len(labels)
    row("All", total, f"{found} ({found / total:.0%})", "", "", "")
