"""Plays rounds in one app until it has its share of judged actions. `isolate` runs this.

Usage: sweep.py APP [OPTION...]
"""

import json
import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import closing
from itertools import count
from pathlib import Path

import options
from apps import APPS, App
from judging import FINDINGS, JUDGED
from product import daemon
from report import Json
from rounds import play
from witness import Silent

BUILT = Path("/tmp/built")
# `isolate` opens the log, since this user may not reach it.
LOG_DESCRIPTOR = 9
BARREN_ROUNDS = 3


def lines_of(app: App, chosen: options.Options) -> Iterator[Json]:
    if chosen.round is not None:
        yield from play(app, BUILT, chosen.seed, chosen.round)
        return
    wanted, barren = chosen.actions, 0
    for number in count(1):
        barren += 1
        with closing(play(app, BUILT, chosen.seed, number)) as lines:
            for line in lines:
                yield line
                if line["verdict"] in JUDGED:
                    wanted, barren = wanted - 1, 0
                if not wanted:
                    return
        if barren == BARREN_ROUNDS:
            raise Silent(f"nothing could be judged in {barren} rounds")


def describe(line: Json) -> str:
    said = line["reply"].get("result", {}).get("effect") or line["reply"]["error"]["reason"]
    asked = shlex.join(line["do"])
    return f"{line['app']} step {line['step']}: {asked} -> {said}: {line['verdict']}: {line['why']}"


def main() -> int:
    """Fails if the app could not be swept. The findings are in the log."""
    name = sys.argv.pop(1)
    app, chosen = next(app for app in APPS if app.name == name), options.parse()
    with daemon(), os.fdopen(LOG_DESCRIPTOR, "w", buffering=1, encoding="utf-8") as log:
        try:
            for line in lines_of(app, chosen):
                line["replay"] = f"tests/run sweep --only {name} --seed {chosen.seed} --round {line['round']}"
                if chosen.desktop != "x11":
                    line["replay"] += f" --desktop {chosen.desktop} --scale {chosen.scale}"
                print(json.dumps(line, ensure_ascii=False), file=log)
                if chosen.round is not None:
                    print(describe(line), flush=True)
                elif line["verdict"] in FINDINGS:
                    print(f"{describe(line)}\n    {line['replay']}", flush=True)
        except Silent as silence:
            print(f"{name} could not be swept: {silence}", flush=True)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
