"""The table at the end of a sweep."""

from collections import Counter

from judging import JUDGED, REFUSALS, Verdict
from report import Json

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
    needless = count(lines, {Verdict.NEEDLESS_REFUSAL})
    by_box = count([line for line in lines if line["named"] and line["named"]["found_by"] == "box"], JUDGED)
    return "\n".join(
        [
            *table,
            "",
            f"Needless refusals: {needless} of {len(lines)} actions ({needless / len(lines):.1%}). "
            f"The witness could not judge {count(lines, {Verdict.UNJUDGED_REFUSAL})} more refusals.",
            f"In {by_box} judged actions, the witness knew the control by its box and not by its name.",
            f"An app ended or got stuck in {lost} actions, which are not judged.",
            f"{seconds / len(lines):.1f} s for each action, with starting the apps.",
        ]
    )
