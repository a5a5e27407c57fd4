"""A round: one life of one app, and the actions taken in it."""

import os
import signal
import time
from collections.abc import Generator
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from apps import App, running
from choosing import ESCAPE, Step, choose, targets
from judging import FINDINGS, Judgement, Trial, Verdict
from naming import find
from product import allow_input, foreclick
from report import Event, Json, Report, Widget
from witness import START_SECS, Silent, Witness

STEPS = 30
SETTLE_SECS = 0.15
SECOND_LOOK_SECS = 0.8


def end_leftovers() -> None:
    """Ends any program that the last round opened. The desktop and the process ids are the sweep's own."""
    for window in foreclick("windows").get("windows", []):
        if window["pid"]:
            with suppress(ProcessLookupError):
                os.kill(window["pid"], signal.SIGKILL)


def wait_for_controls(app: App, witness: Witness) -> Json:
    """Until Foreclick and the witness have a control in common, and the window has stopped filling."""
    deadline, last = time.monotonic() + START_SECS, 0
    while time.monotonic() < deadline:
        scene, report = foreclick("scene"), witness.ask()
        found = [] if "error" in scene else targets(scene, app)
        count = sum(find(element, report, found) is not None for element in found)
        if count and last and abs(count - last) <= 1:
            return scene
        last = count
        time.sleep(0.4)
    raise Silent(f"it showed no control that its witness knows: {scene.get('error') or scene['warnings']}")


def read_scene() -> Json | None:
    """None if the app has had no readable window for three seconds."""
    for _ in range(10):
        scene = foreclick("scene")
        if "error" not in scene:
            return scene
        time.sleep(0.3)
    return None


def observe(app: App, witness: Witness, step: Step, before: Report, reply: Json) -> tuple[Trial, Judgement]:
    time.sleep(SETTLE_SECS)
    trial = Trial(step, before, witness.ask(), app.hides_handlers, app.is_page)
    # An app may still be at work, which would make a true reply look untrue, or hide a late effect.
    if trial.judge(reply).verdict in FINDINGS or reply.get("result", {}).get("effect") == "no_effect":
        time.sleep(SECOND_LOOK_SECS)
        trial = replace(trial, after=trial.after.then(witness.ask()))
    return trial, trial.judge(reply)


def describe(event: Event, control: Widget | None) -> Json:
    return asdict(event) | ({"control": str(control), "box": control.box} if control else {})


def act(app: App, witness: Witness, scene: Json, before: Report, step: Step) -> Json:
    """Takes the step, and returns its line of the log."""
    started = time.monotonic()
    reply = foreclick("do", f"--window={scene['focus']['window_id']}", *step.arguments())
    line: Json = {
        "window": scene["focus"]["window_title"],
        "do": step.arguments(),
        "seconds": round(time.monotonic() - started, 2),
        "reply": {name: reply[name] for name in ("result", "error") if name in reply},
        "named": step.named and asdict(step.named),
    }
    try:
        trial, judgement = observe(app, witness, step, before, reply)
    except Silent as silence:
        verdict = Verdict.UNJUDGED_REFUSAL if "error" in reply else Verdict.UNJUDGED
        return line | {"verdict": verdict, "why": str(silence), "app_lost": True}
    events = [describe(event, trial.receiver(event)) for event in trial.after.events[:60]]
    return line | asdict(judgement) | {"events": events, "changed": list(map(str, trial.changed()[:10]))}


def play(app: App, built: Path, seed: int, number: int) -> Generator[Json, None, None]:
    """Ends early if the app ends or is stuck. Raises `Silent` if it does not start."""
    end_leftovers()
    with running(app, built) as witness:
        pid = wait_for_controls(app, witness)["focus"]["pid"]
        allow_input()
        refused_in_a_row = 0
        for index in range(1, STEPS + 1):
            scene = read_scene()
            if scene is None or scene["focus"]["pid"] != pid or refused_in_a_row == 6:
                return
            try:
                before = witness.ask()
            except Silent:
                return
            step = choose(scene, before, app, f"{seed}/{app.name}/{number}/{index}")
            if refused_in_a_row == 2:
                step = ESCAPE
            line = act(app, witness, scene, before, step)
            yield {"app": app.name, "seed": seed, "round": number, "step": index} | line
            if line.get("app_lost"):
                return
            refused_in_a_row = refused_in_a_row + 1 if "error" in line["reply"] else 0
