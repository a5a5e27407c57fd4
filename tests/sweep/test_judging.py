"""The judge, on reports that are made up. A sweep with no findings means little unless these hold."""

import unittest
from dataclasses import replace

from choosing import Step
from judging import Trial, Verdict
from naming import Named, find
from report import Event, Json, Report, Widget

SAVE = Widget("save", "Button", "button", ["Save"], [0, 0, 50, 20], True, True)
OTHER = replace(SAVE, id="other", names=["Delete"])
TICKER = replace(SAVE, id="ticker", kind="text", names=["1"], ambient=True)
AMOUNT = replace(SAVE, id="amount", kind="number", names=["Amount"], text="2", value="2")
LAND = replace(SAVE, id="land", kind="combo", names=["Land"], value="Peru", options=["Peru", "Fiji", "Mali"])
WIDGETS = {widget.id: widget for widget in (SAVE, OTHER, TICKER, AMOUNT, LAND)}


def on(widget: Widget, action: str = "click", text: str | None = None) -> Step:
    return Step(action, "role", widget.names[0], text, named=Named([widget], "name"))


def event(type: str, widget: Widget) -> Event:
    return Event(type, "", widget.type, [widget.id])


def verdict(step: Step, said: str, *seen: Event | Widget) -> Verdict:
    """`said` is an effect or an error's reason, and `seen` the events and the widgets that changed."""
    reply: Json = {"result": {"effect": said}, "outcome": {"dispatched": "complete"}}
    if said not in ("verified", "no_effect", "unknown"):
        reply = {"error": {"reason": said, "dispatched": "none"}}
    changed = {each.id: each for each in seen if isinstance(each, Widget)}
    after = Report(WIDGETS | changed, [each for each in seen if isinstance(each, Event)])
    return Trial(step, Report(WIDGETS, []), after).judge(reply).verdict


class Judging(unittest.TestCase):
    def test_input_to_another_control_is_a_wrong_target_whatever_the_reply(self) -> None:
        for said in ("verified", "unknown", "scene_drift"):
            for kind in ("press", "key"):
                self.assertEqual(verdict(on(SAVE), said, event(kind, OTHER)), Verdict.WRONG_TARGET)
        self.assertEqual(verdict(on(SAVE), "unknown", event("signal", OTHER)), Verdict.WRONG_TARGET)

    def test_another_option_is_a_wrong_target(self) -> None:
        step = on(LAND, "select", "Fiji")
        self.assertEqual(verdict(step, "unknown", replace(LAND, value="Mali")), Verdict.WRONG_TARGET)
        self.assertEqual(verdict(step, "verified", replace(LAND, value="Fiji")), Verdict.TRUE)

    def test_neither_a_ticker_nor_the_focus_verifies_a_dead_button(self) -> None:
        seen = event("press", SAVE), replace(TICKER, names=["2"]), replace(SAVE, focused=True)
        self.assertEqual(verdict(on(SAVE), "verified", *seen), Verdict.UNTRUE_VERIFIED)
        self.assertEqual(verdict(on(SAVE), "no_effect", *seen), Verdict.TRUE)

    def test_a_handler_that_shows_nothing_is_an_effect(self) -> None:
        seen = event("press", SAVE), event("signal", SAVE)
        self.assertEqual(verdict(on(SAVE), "no_effect", *seen), Verdict.UNTRUE_NO_EFFECT)
        self.assertEqual(verdict(on(SAVE), "unknown", *seen), Verdict.UNKNOWN)

    def test_the_value_that_the_app_holds_counts_and_not_the_one_that_it_shows(self) -> None:
        step = on(AMOUNT, "set_value", "1200")
        for held, if_verified, if_mismatch in [
            ("2", Verdict.UNTRUE_VERIFIED, Verdict.TRUE),
            ("1200.0", Verdict.TRUE, Verdict.UNTRUE_MISMATCH),
            ("$1,200", Verdict.TRUE, Verdict.TRUE),
            ("12000", Verdict.UNTRUE_VERIFIED, Verdict.TRUE),
        ]:
            after = replace(AMOUNT, text="1200", value=held)
            self.assertEqual(verdict(step, "verified", after), if_verified, held)
            self.assertEqual(verdict(step, "value_mismatch", after), if_mismatch, held)

    def test_a_refusal_is_needless_only_if_the_control_stayed_usable(self) -> None:
        self.assertEqual(verdict(on(SAVE), "scene_drift"), Verdict.NEEDLESS_REFUSAL)
        self.assertEqual(verdict(on(SAVE), "scene_drift", replace(SAVE, usable=False)), Verdict.REFUSED)
        own_doing = event("press", SAVE), replace(SAVE, usable=False)
        self.assertEqual(verdict(on(SAVE), "scene_drift", *own_doing), Verdict.NEEDLESS_REFUSAL)

    def test_what_the_witness_cannot_see_is_not_a_pass(self) -> None:
        self.assertEqual(verdict(Step("click", "button", "Drawn"), "verified"), Verdict.UNJUDGED)
        self.assertEqual(verdict(on(SAVE, "check"), "verified"), Verdict.UNJUDGED)

    def test_a_widget_that_the_scene_has_under_another_role_does_not_stand_for_its_twin(self) -> None:
        def element(role: str, x: int) -> Json:
            return {"role": role, "label": "Save", "bbox_abs": {"x": x, "y": 0, "width": 50, "height": 20}}

        unseen, twin, report = element("button", 300), element("toggle_button", 0), Report(WIDGETS, [])
        self.assertIsNone(find(unseen, report, [unseen, twin]))
        self.assertEqual(find(twin, report, [unseen, twin]), Named([SAVE], "name"))
        # A box that is merely wrong must still be found out.
        self.assertEqual(find(unseen, report, [unseen]), Named([SAVE], "name"))
