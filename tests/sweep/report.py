"""What a witness says: the widgets that the app has now, and what has happened since the last report."""

from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Widget:
    id: str
    # The toolkit's class, or the element's tag.
    type: str
    # button, item, field, number, combo, tab, row, cell, text or window.
    kind: str
    # Its own text, tooltip, placeholder and labels.
    names: list[str]
    # On the screen: x, y, width and height.
    box: list[int]
    shown: bool
    # It is enabled, and no menu or dialog takes its input.
    usable: bool
    # It changes by itself, as a ticker does.
    ambient: bool = False
    read_only: bool = False
    focused: bool = False
    caret: list[int] | None = None
    # What its editor shows, and what the app holds where that is kept apart.
    text: str | None = None
    value: str | None = None
    checked: bool | None = None
    selected: bool | None = None
    expanded: bool | None = None
    options: list[str] = field(default_factory=list)
    limits: list[int] | None = None

    @property
    def held(self) -> str | None:
        return self.text if self.value is None else self.value

    @property
    def state(self) -> tuple[object, ...]:
        return (self.shown, self.names, self.text, self.value, self.checked, self.selected, self.expanded)

    def __str__(self) -> str:
        return f"{self.type} {next(filter(None, self.names), '')[:40]!r}"


@dataclass(frozen=True)
class Event:
    # press, key or signal.
    type: str
    # The key or the signal.
    name: str
    # The class of the widget that got it.
    receiver: str
    # The ids of that widget and of those around it, from the inside out.
    path: list[str]
    # The text of the option that it reached, in a list that may be gone by the next report.
    option: str | None = None


@dataclass(frozen=True)
class Report:
    widgets: dict[str, Widget]
    events: list[Event]

    @staticmethod
    def parse(report: Json) -> "Report":
        widgets = {widget["id"]: Widget(**widget) for widget in report["widgets"]}
        return Report(widgets, [Event(**event) for event in report["events"]])

    def then(self, later: "Report") -> "Report":
        return Report(later.widgets, self.events + later.events)
