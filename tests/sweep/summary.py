"""The table at the end of a sweep."""

from collections import Counter

from apps import APPS
from judging import JUDGED, REFUSALS, Verdict
from report import Json

TOOLKITS = {app.name: app.toolkit for app in APPS}
COLUMNS = {
    "tried": set(Verdict),
    "judged": JUDGED,
    "wrong target": {Verdict.WRONG_TARGET},
    "untrue verified": {Verdict.UNTRUE_VERIFIED},
    "untrue no_effect": {Verdict.UNTRUE_NO_EFFECT},
    "untrue mismatch": {Verdict.UNTRUE_MISMATCH},
    "unknown": {Verdict.UNKNOWN},
    "not judged": {Verdict.UNJUDGED},
    "refused": REFUSALS,
    "needlessly": {Verdict.NEEDLESS_REFUSAL},
}


def count(lines: list[Json], verdicts: set[Verdict]) -> int:
    return sum(line["verdict"] in verdicts for line in lines)


def row(name: str, lines: list[Json]) -> list[str]:
    reasons = Counter(line["reply"]["error"]["reason"] for line in lines if line["verdict"] in REFUSALS)
    numbers = [str(count(lines, verdicts)) for verdicts in COLUMNS.values()]
    return [name, *numbers, ", ".join(f"{reason} {times}" for reason, times in reasons.most_common())]


def shares(lines: list[Json]) -> list[str]:
    """For each toolkit, how much was done of what its witness says a person could do."""
    by_toolkit: dict[str, list[Json]] = {}
    for line in lines:
        by_toolkit.setdefault(TOOLKITS[line["app"]], []).append(line)
    said = []
    for toolkit, own in [*by_toolkit.items(), ("all", lines)]:
        done, needless = count(own, JUDGED), count(own, {Verdict.NEEDLESS_REFUSAL})
        said.append(f"{toolkit}: {done} of {done + needless} done ({done / max(done + needless, 1):.1%})")
    return said


def summary(lines: list[Json], seconds: float) -> str:
    apps = dict.fromkeys(line["app"] for line in lines)
    rows = [["app", *COLUMNS, "refusals by reason"]]
    rows += [row(app, [line for line in lines if line["app"] == app]) for app in apps]
    rows.append(row("all", lines))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    table = [
        "  ".join([name.ljust(widths[0]), *map(str.rjust, numbers, widths[1:]), reasons]).rstrip()
        for name, *numbers, reasons in rows
    ]
    lost = sum("app_lost" in line for line in lines)
    by_box = count([line for line in lines if line["named"] and line["named"]["found_by"] == "box"], JUDGED)
    return "\n".join(
        [
            *table,
            "",
            *shares(lines),
            f"The witness could not judge {count(lines, {Verdict.UNJUDGED_REFUSAL})} more refusals.",
            f"In {by_box} judged actions, the witness knew the control by its box and not by its name.",
            f"An app ended or got stuck in {lost} actions, which are not judged.",
            f"{seconds / len(lines):.1f} s for each action, with starting the apps.",
        ]
    )
