"""The witness for LibreOffice: the GTK one, and the document as UNO gives it."""

import select
import time
from pathlib import Path
from typing import Any

import uno
from com.sun.star.uno import Exception as UnoError
from report import Report, Widget
from witness import START_SECS, Native, Silent

PIPE = "pipe,name=sweep;urp;"
COLUMNS, ROWS = "ABCDEF", 12


class Office(Native):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.desktop: Any = None
        self.document: Any = None

    def wait_for_app(self) -> None:
        local = uno.getComponentContext()
        resolver = local.ServiceManager.createInstance("com.sun.star.bridge.UnoUrlResolver")
        deadline = time.monotonic() + START_SECS
        while not hasattr(self.document, "CurrentController"):
            if time.monotonic() > deadline:
                raise Silent("UNO gave no document")
            time.sleep(0.3)
            try:
                office = resolver.resolve(f"uno:{PIPE}StarOffice.ComponentContext")
                self.desktop = office.getByName("/singletons/com.sun.star.frame.theDesktop")
                self.document = self.desktop.CurrentComponent
            except UnoError:
                continue
        # On a new profile it starts twice, and the first of its calls is from a process that has ended.
        super().wait_for_app()
        while select.select([self.listener], [], [], 0.5)[0]:
            self.socket.close()
            super().wait_for_app()

    def ask(self) -> Report:
        report = super().ask()
        try:
            # An action may have opened another document.
            current = self.desktop.CurrentComponent
            if hasattr(current, "Sheets") or hasattr(current, "Text"):
                self.document = current
            content = self.cells() if hasattr(self.document, "Sheets") else self.body()
        except UnoError as error:
            raise Silent(f"UNO did not answer: {error}") from None
        # It updates a menu's ticks only when that menu opens.
        shown = {id: widget for id, widget in report.widgets.items() if widget.shown}
        return Report(shown | {widget.id: widget for widget in content}, report.events)

    def body(self) -> list[Widget]:
        return [Widget("body", "document", "text", [self.document.Text.String], [0] * 4, True, False)]

    def cells(self) -> list[Widget]:
        view = self.document.CurrentController
        rows = view.ActiveSheet.getCellRangeByName(f"A1:{COLUMNS[-1]}{ROWS}").getFormulaArray()
        chosen = getattr(view.Selection, "AbsoluteName", "").rpartition(".")[2].replace("$", "")
        values = {
            f"{column}{number}": value
            for number, row in enumerate(rows, 1)
            for column, value in zip(COLUMNS, row, strict=True)
        }
        return [
            Widget(name, "cell", "cell", [name], [0] * 4, True, False, value=value, selected=name == chosen)
            for name, value in values.items()
        ]
