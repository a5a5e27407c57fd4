"""Chooses the next action from a scene and a seed."""

import re
from collections import Counter
from dataclasses import dataclass
from random import Random

from apps import App
from naming import KINDS, Named, find, plain
from report import Json, Report, Widget

# These would quit, print, open another program or take the window away.
AVOIDED = re.compile(
    r"quit|exit|close (window|all|doc|tab)|print|help|contents|about|website|online|homepage|wiki|donat|bug"
    r"|report|manual|documentation|guide|feedback|involved|update|support|community|release notes|news\b"
    r"|terminal|shell|\brun\b|execute|build|compile|\bmake\b|lint|external|browser|e-?mail|\bsend\b|root"
    r"|file manager|containing|extension|add-on|macro|restart|safe mode|troubleshoot|developer|licen[cs]e"
    r"|new window|detach|minimi[sz]e|maximi[sz]e|full ?screen|tray|menu ?bar",
    re.IGNORECASE,
)
TEXTS = ["plum", "Oak tree", "4711", "a-b_c", "Été", "안녕", "x=1; y"]
KEYS = ["home", "end", "left", "backspace", "tab"]
# Roles that a window has many of would otherwise crowd out the rest.
WEIGHTS = {"text_field": 2.0, "button": 2.0, "menu_item": 1.5}


@dataclass(frozen=True)
class Step:
    action: str
    role: str = ""
    label: str = ""
    text: str | None = None
    key: str | None = None
    named: Named | None = None
    is_exact: bool = False

    def arguments(self) -> list[str]:
        options = {"action": self.action, "role": self.role, "text": self.text, "key": self.key}
        given = [f"--{name}={value}" for name, value in options.items() if value]
        if not self.label:
            return given
        return [*given, "--exact", "--", self.label] if self.is_exact else [*given, f'"{self.label}"']


ESCAPE = Step("key", key="escape")


def targets(scene: Json, app: App) -> list[Json]:
    """The controls in view that a label and a role single out."""
    elements = scene["elements"]
    inside: set[str] = set()
    for element in elements:
        if element["role"] == "document" or element.get("parent_id") in inside:
            inside.add(element["element_id"])
    names = Counter((element["role"], plain(element["label"])) for element in elements)
    roles = Counter(element["role"] for element in elements)

    def is_target(element: Json) -> bool:
        role, label, state = element["role"], element["label"], element["state"]
        if role not in KINDS or "enabled" not in state or "offscreen" in state or "password" in state:
            return False
        if app.is_page:
            if element["element_id"] not in inside:
                return False
        elif role == "link" or AVOIDED.search(label) or label in app.quitters:
            return False
        elif plain(label) == "close" and elements[0]["role"] == "window":
            return False
        if not label:
            return roles[role] == 1
        return names[role, plain(label)] == 1 and len(label) <= 60 and not re.search(r'["\n]|\[masked', label)

    return list(filter(is_target, elements))


def number_for(widget: Widget | None, random: Random) -> str:
    low, high = widget.limits if widget and widget.limits else (0, 20)
    if random.random() < 0.2:
        return str(high + 7)
    return str(random.randint(max(low, min(0, high)), max(low, min(high, 100))))


def step_for(element: Json, named: Named | None, random: Random) -> Step:
    role, state = element["role"], element["state"]
    widget = named.widgets[0] if named else None
    text = f"{random.choice(TEXTS)}{random.randrange(10, 100)}"

    def step(*actions: str, text: str | None = None, key: str | None = None) -> Step:
        return Step(random.choice(actions), role, element["label"], text, key, named, random.random() < 0.5)

    if role in ("spin_button", "slider"):
        return step("set_value", text=number_for(widget, random))
    if role == "text_field" and "editable" in state:
        if random.random() < (0.4 if "focused" in state else 0.03):
            return step("key", key=random.choice(KEYS))
        if widget and widget.kind == "number":
            return step("set_value", text=number_for(widget, random))
        return step("type_text", "set_value", text=text)
    if role == "combo_box" and widget and (options := list(filter(None, widget.options))):
        return step("select", text=random.choice(options))
    if widget and widget.kind == "cell":
        return step("set_value", text=text) if random.random() < 0.7 else step("select", "click")
    if role == "radio_button":
        return step("check", "click")
    if role in ("check_box", "toggle_button") or "checkable" in state:
        return step("check", "uncheck", "click")
    if "expandable" in state:
        return step("collapse" if "expanded" in state and role != "menu_item" else "expand", "click")
    if role in ("tab", "list_item", "tree_item", "cell"):
        return step("select", "click")
    return step("click")


def choose(scene: Json, report: Report, app: App, seed: str) -> Step:
    """Each control draws its own lot, so that one more or less in the scene seldom changes a replay."""
    elements = targets(scene, app)
    in_popup = [element for element in elements if "in_popup" in element["state"]]
    luck = Random(seed).random()
    if not elements or luck < 0.04:
        return ESCAPE
    # Now and then a control behind an open menu is named, as an agent might.
    if in_popup and luck < 0.9:
        elements = in_popup
    # A witness in Thunderbird's DOM does not see GTK's chooser, and would take its buttons for others.
    is_unseen = app.hides_handlers and any(it["label"] == "File Chooser Widget" for it in scene["elements"])
    named = {it["element_id"]: None if is_unseen else find(it, report, scene["elements"]) for it in elements}
    is_covered = not any(control and control.widgets[0].usable for control in named.values())
    if is_covered and luck < 0.5:
        return ESCAPE
    peers = Counter((element["role"], named[element["element_id"]] is None) for element in elements)

    def lot(element: Json) -> float:
        control = named[element["element_id"]]
        unseen = control is None
        weight = WEIGHTS.get(element["role"], 1.0) / peers[element["role"], unseen] ** 0.6
        # Time is better spent on what can be used and judged.
        if control is None or not control.widgets[0].usable:
            weight *= 0.05
        # Whichever slide a carousel shows draws the same lot.
        label = "" if control and control.widgets[0].ambient else element["label"]
        return Random(f"{seed}/{element['role']}/{label}").expovariate(weight)

    element = min(elements, key=lot)
    return step_for(element, named[element["element_id"]], Random(f"{seed}/action"))
