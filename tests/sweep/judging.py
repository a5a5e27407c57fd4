"""Holds Foreclick's reply against what the witness saw."""

import math
import re
from dataclasses import dataclass
from enum import StrEnum

from choosing import Step
from naming import Named, plain
from report import Event, Json, Report, Widget

STATES = {
    "check": ("checked", True),
    "uncheck": ("checked", False),
    "expand": ("expanded", True),
    "collapse": ("expanded", False),
    "select": ("selected", True),
}
# Controls that hold others of their own, as a tab holds its close button.
NESTED = {("tab", "button"), ("field", "button"), ("row", "row")}


class Verdict(StrEnum):
    TRUE = "true"
    UNKNOWN = "unknown"
    UNJUDGED = "unjudged"
    REFUSED = "refused"
    NEEDLESS_REFUSAL = "needless_refusal"
    UNJUDGED_REFUSAL = "unjudged_refusal"
    WRONG_TARGET = "wrong_target"
    UNTRUE_VERIFIED = "untrue_verified"
    UNTRUE_NO_EFFECT = "untrue_no_effect"
    UNTRUE_MISMATCH = "untrue_mismatch"


FINDINGS = {Verdict.WRONG_TARGET, Verdict.UNTRUE_VERIFIED, Verdict.UNTRUE_NO_EFFECT, Verdict.UNTRUE_MISMATCH}
REFUSALS = {Verdict.REFUSED, Verdict.NEEDLESS_REFUSAL, Verdict.UNJUDGED_REFUSAL}
JUDGED = FINDINGS | {Verdict.TRUE, Verdict.UNKNOWN}


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    why: str


@dataclass(frozen=True)
class Seen:
    """What came of an action. None stands for what the witness cannot tell."""

    # It is now as the action asked.
    achieved: bool | None
    # The action did something, whether or not that was what it asked.
    affected: bool | None
    why: str


def is_same_value(held: str, asked: str) -> bool:
    try:
        return held == asked or math.isclose(float(held), float(asked), abs_tol=1e-6)
    except ValueError:
        return False


def is_formatted(held: str, asked: str) -> bool:
    """Capitals, spaces at the ends, and a number's separators and unit are formatting."""
    number = re.fullmatch(r"\D?(-?[\d,]+(\.\d+)?)\D{0,4}", held)
    bare = number[1].replace(",", "") if number else held.strip()
    return held.strip() in (asked, asked.upper(), asked[:1].upper() + asked[1:]) or is_same_value(bare, asked)


@dataclass(frozen=True)
class Trial:
    step: Step
    before: Report
    after: Report
    hides_handlers: bool = False
    is_page: bool = False

    def events(self, *types: str) -> list[Event]:
        return [event for event in self.after.events if event.type in types]

    def receiver(self, event: Event) -> Widget | None:
        """The innermost control around the widget that got it."""
        known = self.after.widgets | self.before.widgets
        return next((known[id] for id in event.path if id in known and known[id].kind != "text"), None)

    def changed(self) -> list[Widget]:
        old, new = self.before.widgets, self.after.widgets
        differing = [w for w in new.values() if (w.state != old[w.id].state if w.id in old else w.shown)]
        gone = [widget for widget in old.values() if widget.shown and widget.id not in new]
        return [widget for widget in differing + gone if not widget.ambient]

    def target(self, named: Named) -> Widget:
        """Of several with one name, the one that got the input."""
        reached = {id for event in self.after.events for id in event.path}
        return next((widget for widget in named.widgets if widget.id in reached), named.widgets[0])

    def is_stray(self, event: Event, named: Named) -> bool:
        receiver = self.receiver(event)
        if event.type == "key" and event.name in ("Escape", "Esc"):
            # It closes what is in the way, and belongs to no control.
            return False
        if named.ids & set(event.path):
            is_inner = receiver and (named.widgets[0].kind, receiver.kind) in NESTED
            return event.type == "press" and bool(is_inner and receiver and receiver.id not in named.ids)
        if self.step.action == "select" and self.step.text:
            if event.type == "press" and event.option is not None:
                return plain(event.option) != plain(self.step.text)
            # The list of options opens only during the action.
            earlier = self.before.widgets.get(receiver.id) if receiver else None
            return earlier is not None and earlier.shown
        if (
            event.type == "key"
            and named.widgets[0].kind == "row"
            and (not receiver or receiver.kind == "window")
        ):
            # A list takes the keys for its rows.
            return False
        if event.type == "press" and receiver and receiver.kind == "window":
            # Qt closes a popup with a press, and then repeats that press on what lies under it.
            return not any(named.ids & set(press.path) for press in self.events("press"))
        return True

    def wrong_target(self, named: Named, dispatched: bool) -> str | None:
        target = self.target(named)
        if target.kind == "cell":
            others = [w for w in self.changed() if w.kind == "cell" and w.id != target.id]
            hit = [
                w for w in others if w.value != self.before.widgets[w.id].value and w.value == self.step.text
            ]
            hit += [w for w in others if w.selected and not self.step.text]
            return f"{hit[0]} got it instead of {target}" if hit else None
        inputs, signals = self.events("press", "key"), list(filter(self.receiver, self.events("signal")))
        touched = {id for signal in signals for id in signal.path} | {widget.id for widget in self.changed()}
        # With no input, the action went through the accessibility interface, and only signals tell where.
        if dispatched and not inputs and not named.ids & touched:
            inputs = signals
        for event in inputs:
            if self.is_stray(event, named):
                receiver = event.option or self.receiver(event) or event.receiver
                what = f"{event.type} {event.name}".strip()
                return f"a {what} reached {receiver} instead of {target}"
        new = self.after.widgets.get(target.id)
        if self.step.action == "select" and self.step.text and new and new.held in target.options:
            if new.held not in (target.held, self.step.text):
                return f"{new.held!r} was chosen in {target}"
        return None

    def seen(self, named: Named) -> Seen:
        old = self.target(named)
        new = self.after.widgets.get(old.id)
        if self.step.action == "click":
            return self.seen_click(old, new)
        if self.step.action == "key":
            return self.seen_key(old, new)
        if new is None:
            return Seen(None, True, f"{old} is gone")
        if self.step.action == "type_text":
            return self.seen_typing(old, new, self.step.text or "")
        if self.step.text is not None:
            if new.held is None:
                return Seen(None, None, f"the witness cannot read {new}")
            achieved = is_formatted(new.held, self.step.text) or (
                self.step.action == "select" and plain(new.held) == plain(self.step.text)
            )
            return Seen(
                achieved, new.held != old.held, f"{new} held {old.held!r:.80} and holds {new.held!r:.80}"
            )
        name, wanted = STATES[self.step.action]
        was, now = getattr(old, name), getattr(new, name)
        if now is None and name == "selected":
            was, now = old.checked, new.checked
        if now is None:
            return Seen(None, None, f"the witness cannot tell whether {new} is {name}")
        return Seen(now == wanted, now != was, f"{new} had {name}={was} and has {name}={now}")

    def seen_typing(self, old: Widget, new: Widget, typed: str) -> Seen:
        if old.text is None or new.text is None:
            return Seen(None, None, f"the witness cannot read {new}")
        arrived = any(new.text.count(form) > old.text.count(form) for form in (typed, typed.upper()))
        return Seen(
            arrived, new.text != old.text, f"{new} held {old.text[-80:]!r} and holds {new.text[-80:]!r}"
        )

    def seen_click(self, old: Widget, new: Widget | None) -> Seen:
        if signals := [event.name for event in self.events("signal") if old.id in event.path]:
            return Seen(True, True, f"{old} ran its handler for {signals[0]}")
        pressed = old.kind == "cell" or any(old.id in event.path for event in self.events("press"))
        if not old.ambient and (new is None or new.state != old.state):
            return Seen(True, True, f"{old} changed")
        if not pressed:
            return Seen(False, False, f"{old} got no press and no signal")
        took_focus = new is not None and (new.focused, new.caret) != (old.focused, old.caret)
        if took_focus and old.kind in ("field", "number"):
            return Seen(True, True, f"{old} took the focus or moved its caret")
        if changed := self.changed():
            # Text alone can be a hint that follows the pointer.
            controls = [widget for widget in changed if widget.kind != "text"]
            return Seen(True, True if controls else None, f"{(controls or changed)[0]} changed")
        # A dead button takes the focus too, so that proves nothing there.
        if took_focus and (old.selected or old.checked):
            return Seen(True, False, f"{old} was chosen already, and took the focus")
        if self.hides_handlers:
            return Seen(None, None, f"the witness cannot see the handlers of {old}")
        return Seen(False, False, f"{old} was pressed, but no handler ran and nothing changed")

    def seen_key(self, old: Widget | None, new: Widget | None) -> Seen:
        if controls := [widget for widget in self.changed() if widget.kind != "text"]:
            return Seen(True, True, f"{controls[0]} changed")
        if old is None or new is None:
            focus = [
                [w.id for w in report.widgets.values() if w.focused] for report in (self.before, self.after)
            ]
            # An app may draw something by itself, but all that a key does to a page shows in its elements.
            if self.is_page and self.events("key") and not self.changed() and focus[0] == focus[1]:
                return Seen(False, False, "the page got the key, and nothing changed")
            return Seen(
                None, None if self.changed() else False, "no control changed, and the key had no target"
            )
        if not old.focused or self.events("press"):
            return Seen(None, None, f"the key cannot be told apart from giving {old} the focus")
        if (new.focused, new.caret) != (old.focused, old.caret):
            return Seen(True, True, f"the caret or the focus of {old} moved")
        if self.changed():
            return Seen(True, None, f"{self.changed()[0]} changed")
        return Seen(False, False, "nothing changed")

    def refusal(self, named: Named | None) -> Judgement:
        if named is None or named.widgets[0].kind == "cell":
            return Judgement(Verdict.UNJUDGED_REFUSAL, "the witness cannot tell whether it could be used")
        old = named.widgets[0]
        # What Foreclick's own input has changed is no excuse.
        new = old if self.events("press", "key") else self.after.widgets.get(old.id)
        if len(named.widgets) > 1 and named.found_by == "name":
            return Judgement(Verdict.REFUSED, f"{len(named.widgets)} controls have that name")
        if not (old.usable and new and new.usable):
            return Judgement(Verdict.REFUSED, f"{old} was disabled, covered or gone")
        if old.read_only and self.step.action in ("type_text", "set_value"):
            return Judgement(Verdict.REFUSED, f"{old} is read-only")
        number = self.step.text or ""
        if old.limits and number.lstrip("-").isdigit() and not old.limits[0] <= int(number) <= old.limits[1]:
            return Judgement(Verdict.REFUSED, f"{old} cannot hold that")
        if old.ambient or (new.box, new.names) != (old.box, old.names):
            return Judgement(Verdict.REFUSED, f"{old} was moving or changing")
        return Judgement(Verdict.NEEDLESS_REFUSAL, f"{old} stayed in place and could be used")

    def mismatch(self, named: Named) -> Judgement:
        seen = self.seen(named)
        new = self.after.widgets.get(self.target(named).id)
        if seen.achieved is None or new is None:
            return Judgement(Verdict.UNJUDGED, seen.why)
        # A value that the app has reformatted may be called either.
        asked = self.step.text
        if asked is None:
            exact = True
        elif self.step.action == "type_text":
            exact = asked in (new.text or "")
        else:
            exact = is_same_value(new.held or "", asked)
        return Judgement(Verdict.UNTRUE_MISMATCH if seen.achieved and exact else Verdict.TRUE, seen.why)

    def judge(self, reply: Json) -> Judgement:
        named, error = self.step.named, reply.get("error")
        dispatched = (error or reply["outcome"]).get("dispatched") != "none"
        if named and (stray := self.wrong_target(named, dispatched)):
            return Judgement(Verdict.WRONG_TARGET, stray)
        if error and error["reason"] != "value_mismatch":
            return self.refusal(named)
        if named is None and self.step.role:
            return Judgement(Verdict.UNJUDGED, "the witness does not see that control")
        if error and named:
            return self.mismatch(named)
        effect = reply["result"]["effect"]
        seen = self.seen(named) if named else self.seen_key(None, None)
        if effect == "unknown":
            return Judgement(Verdict.UNKNOWN, seen.why)
        is_true = (
            seen.achieved if effect == "verified" else None if seen.affected is None else not seen.affected
        )
        if is_true is None:
            return Judgement(Verdict.UNJUDGED, seen.why)
        return Judgement(Verdict.TRUE if is_true else Verdict(f"untrue_{effect}"), seen.why)
