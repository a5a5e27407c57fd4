"""Finds, among the witness's widgets, the control that a label and a role name."""

import re
from dataclasses import dataclass

from product import COMPOSITOR
from report import Json, Report, Widget

# The kind of widget that each role stands for, and those that toolkits also give that role.
KINDS = {
    "button": ["button", "item", "combo"],
    "link": ["button"],
    "toggle_button": ["button"],
    "check_box": ["button", "item", "row"],
    "radio_button": ["button", "item"],
    "menu_item": ["item", "row"],
    "combo_box": ["combo"],
    "text_field": ["field", "number", "combo"],
    "spin_button": ["number"],
    "slider": ["number"],
    "tab": ["tab", "button"],
    "list_item": ["row", "item"],
    "tree_item": ["row"],
    "cell": ["row"],
}


@dataclass(frozen=True)
class Named:
    # The one at the scene's box comes first. Any other has the same name, and is as good a target.
    widgets: list[Widget]
    # "name", or "box" for a control that does not carry its label itself, such as an icon.
    found_by: str

    @property
    def ids(self) -> set[str]:
        return {widget.id for widget in self.widgets}


def plain(label: str) -> str:
    """Without case, spacing, or the colon or dots at its end."""
    return " ".join(re.sub(r"(?<=\w)\s*(:|…|\.\.\.)\s*$", "", label).casefold().split())


def overlap(widget: Widget, element: Json) -> float:
    """The share of the two boxes that they have in common."""
    x, y, width, height = widget.box
    box = element["bbox_abs"]
    # On Wayland a witness does not know where its window is, so only sizes can be compared.
    if COMPOSITOR:
        x, y = box["x"], box["y"]
    across = min(x + width, box["x"] + box["width"]) - max(x, box["x"])
    down = min(y + height, box["y"] + box["height"]) - max(y, box["y"])
    common: int = max(across, 0) * max(down, 0)
    return common and common / (width * height + int(box["width"] * box["height"]) - common)


def find(element: Json, report: Report, scene: list[Json]) -> Named | None:
    role: str = element["role"]
    usual, *others = KINDS[role]

    def fits(widget: Widget) -> bool:
        if widget.kind == "cell":
            return role == "cell"
        # Else the menu Table would pass for a button Table that the witness does not see.
        return widget.kind == usual or (widget.kind in others and overlap(widget, element) > 0)

    widgets = [widget for widget in report.widgets.values() if widget.shown and fits(widget)]
    widgets.sort(key=lambda widget: -overlap(widget, element))
    label = plain(element["label"])
    same_name = [widget for widget in widgets if label and label in map(plain, widget.names)]
    at_box = [widget for widget in widgets if overlap(widget, element) > 0.6]
    # A layout table's cell is named after the control in it. Another window may have a row of that name.
    inner = [w for w in report.widgets.values() if w.shown and overlap(w, element) > 0.6]
    inner = [widget for widget in inner if label in map(plain, widget.names)]
    if same_name and inner and not overlap(same_name[0], element):
        return Named(inner, "name")
    # LibreOffice's sidebar repeats buttons of its tool bars, which its witness does not see.
    twins = [it for it in scene if it["role"] != role and plain(it["label"]) == label]
    same_name = [w for w in same_name if overlap(w, element) or not any(overlap(w, it) > 0.6 for it in twins)]
    if same_name:
        return Named(same_name, "name")
    return Named(at_box, "box") if at_box and not COMPOSITOR else None
