"""The sweep's command line."""

import argparse
import math
from dataclasses import dataclass

from apps import APPS, QUICK, App


@dataclass(frozen=True)
class Options:
    apps: list[App]
    seed: int
    # For each app.
    actions: int
    jobs: int
    round: int | None
    desktop: str
    scale: str


def parse() -> Options:
    parser = argparse.ArgumentParser(prog="tests/run sweep", allow_abbrev=False)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--actions", type=int, help="how many judged actions to reach in all [default: 5000]")
    parser.add_argument("--only", action="append", metavar="NAME", help="the apps whose names contain this")
    parser.add_argument("--quick", action="store_true", help=f"60 actions, on {', '.join(QUICK)}")
    parser.add_argument("--jobs", type=int, default=3, help="how many apps are swept at once [default: 3]")
    parser.add_argument("--round", type=int, help="play only this round, and print each step")
    parser.add_argument("--desktop", choices=["x11", "gnome", "kde"], default="x11")
    parser.add_argument("--scale", default="1", help="of GNOME's or KDE's monitor [default: 1]")
    given = parser.parse_args()
    apps = [app for app in APPS if app.name in QUICK or not given.quick]
    names = ", ".join(app.name for app in apps)
    for part in given.only or []:
        if not any(part in app.name for app in apps):
            parser.error(f"--only {part} is none of {names}")
    if given.actions is not None and given.actions < 1:
        parser.error("--actions must be 1 or more")
    if given.jobs < 1:
        parser.error("--jobs must be 1 or more")
    apps = [app for app in apps if any(part in app.name for part in given.only or [""])]
    actions = given.actions or (60 if given.quick else 5000)
    return Options(
        apps, given.seed, math.ceil(actions / len(apps)), given.jobs, given.round, given.desktop, given.scale
    )
