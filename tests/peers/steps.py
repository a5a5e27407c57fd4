"""Times whole steps under a rule that allows them, beside cua-driver and xdotool."""

import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from itertools import count, cycle
from pathlib import Path
from statistics import geometric_mean

from drivers import CuaDriver
from stage import TESTS
from timing import chromium, foreclick, header, milliseconds, office, once, opened, orders, row, scene

PROSE = ("Please deliver the order to the side door before noon, and ring twice. " * 7)[:449] + "."


def ask(command, window, *arguments):
    return json.loads(foreclick("--json", command, "--window", window["window_id"], *arguments))


def do(window, *arguments, effect="verified"):
    reply = ask("do", window, *arguments)
    assert "result" in reply and effect in (None, reply["result"]["effect"]), reply


def click_with_cua(window, labels):
    target = {"pid": window["pid"], "window_id": int(window["window_id"], 16)}
    with closing(CuaDriver()) as cua:
        read = partial(
            cua.call, "get_window_state", **target, tree_format="elements", include_screenshot=False
        )
        elements = read()["elements"]

        def click_and_read():
            label = next(labels)
            buttons = (it for it in elements if "button" in it["role"])
            token = next(it["element_token"] for it in buttons if label in it.get("label", "").split())
            cua.call("click", **target, element_token=token)
            elements[:] = read()["elements"]

        return milliseconds(click_and_read, 7)


def clicks():
    header("A click by label, with its result", "cua-driver", "Foreclick", "Its first in the window")
    gains = []
    for name, command, pair in [
        ("gnome-calculator", ["gnome-calculator"], ["7", "5"]),
        ("Chromium, 500 rows", orders(500), ["Next", "Previous"]),
    ]:
        with opened(command, pair[0]) as window:
            # In turn, so that the pointer always has to move.
            labels = cycle(pair)

            def click(labels=labels):
                do(window, next(labels))

            first, ours, theirs = once(click), milliseconds(click, 15), click_with_cua(window, labels)
        gains.append(theirs / ours)
        row(name, f"{theirs:.0f}", f"{ours:.0f} ({gains[-1]:.1f}×)", f"{first:.0f}")
    row("Geometric mean", "", f"{geometric_mean(gains):.1f}×", "")


def typing():
    header("Typing in Chromium", "`xdotool type`", "Foreclick")
    page = "<textarea aria-label=Note cols=80 rows=9></textarea><div contenteditable aria-label=Letter><p>Hi"
    with opened(chromium(page), "Note") as window:

        def clear(label):
            do(window, label, "--action=set_value", "--text=", effect=None)
            # It would otherwise be timed with the pause in which a page may answer that.
            time.sleep(0.4)

        for name, label, text, samples in [
            ("450 characters into a text area", "Note", PROSE, 2),
            ("20 into a rich editor", "Letter", PROSE[:20], 5),
            ("25 into the address bar", "Address and search bar", "about:blank#twenty-five-1", 5),
        ]:
            timed = partial(milliseconds, samples=samples, prepare=partial(clear, label))
            ours = timed(partial(do, window, label, "--action=type_text", "--text", text))
            assert any(it["value"] == text for it in scene(window, "--fresh")["elements"])
            theirs = timed(partial(subprocess.run, ["xdotool", "type", text], check=True))
            row(name, f"{theirs:.0f}", f"{ours:.0f} ({theirs / ours:.1f}×)")
        do(window, "--key", "escape", effect=None)
        clear("Note")
        with ThreadPoolExecutor() as another_client:
            another_client.submit(do, window, "Note", "--action=type_text", "--text", PROSE)
            meanwhile = milliseconds(partial(scene, window, "--fresh"), 25)
        row("Another client's fresh read meanwhile", "", f"{meanwhile:.0f}")


def missing():
    header("A name that is not there", "First", "Later")
    subprocess.run([sys.executable, TESTS / "fixtures/long_document.py"], check=True, cwd=Path.home())
    for name, argument in [("Writer, 37 pages", Path.home() / "long.fodt"), ("Impress", "--impress")]:
        with opened([*office(), argument], "File") as window:
            numbers = count()

            def find(numbers=numbers):
                reply = ask("find", window, f"Zebra{next(numbers)}")
                assert reply["error"]["reason"] == "no_match", reply

            row(name, f"{once(find):.0f}", f"{milliseconds(find, 5):.0f}")


def far():
    header("Finding the last row's button in a page of", "Time")
    for nodes in (5_000, 50_000):
        last = nodes // 7
        with opened(orders(last + 1), "Order 0") as window:

            def find(last=last):
                reply = ask("find", window, f"Archive in the Order {last} row")
                best = reply.get("candidates", [{}])[0]
                assert best.get("loose") is False and f"Order {last}" in json.dumps(best), reply

            row(f"{nodes:,} nodes", f"{milliseconds(find, 3):.0f}")


def subtle():
    header("An effect that shows only in", "Time")
    canvas = (
        "<canvas id=board aria-label=Board tabindex=0 width=400 height=200></canvas><script>let n = 0;"
        "board.onclick = board.onkeydown = () => board.getContext('2d').fillRect(12 * n++, 9, 9, 9)</script>"
    )
    with opened(["mousepad"], "File") as window:
        do(window, "--action=type_text", "--text", PROSE)
        for name, key in [("The caret, in Mousepad", "left"), ("The selection", "shift+left")]:
            row(name, f"{milliseconds(partial(do, window, '--key', key), 9):.0f}")
    with opened(chromium(canvas), "Board") as window:
        for name, arguments in [
            ("A canvas, after a click", []),
            ("A canvas, after a key", ["--key", "right"]),
        ]:
            row(name, f"{milliseconds(partial(do, window, 'Board', *arguments, effect=None), 7):.0f}")
