"""`status` for people."""

from rich.text import Text

from veneer.cli.grants import print_grants
from veneer.cli.render import Cell, console, print_table, styled
from veneer.karpenter.fields import Json
from veneer.times import format_duration

_BAR = 20


def show(data: Json) -> None:
    out = console()
    if data["pausedUntil"]:
        out.print(
            styled(f"Paused until {data['pausedUntil']}. `veneer resume` ends it.", "bold yellow"), end="\n\n"
        )
    if data["commitments"] is None:
        out.print("Commitments were not read: they are switched off, or aws.* is not set.\n")
    else:
        columns = ["COMMITMENT", "USE", "REPORTED", "ADJUSTED", "DECISION"]
        print_table("Commitments", columns, map(_commitment, data["commitments"]))
        print_table("Data age", ["DATA", "AGE", "STALE AFTER"], map(_age, data["dataAge"]))
    columns = ["OVERLAY", "WEIGHT", "ADJUST", "KARPENTER", "TYPES", "NOTE"]
    print_table("Overlays", columns, map(_overlay, data["overlays"]))
    if data["coverPools"]:
        columns = ["NODEPOOL", "FOR", "STATE", "LIMIT", "HOLDS", "REQUESTED", "NOTE"]
        print_table("Cover pools, in vCPUs", columns, map(_cover, data["coverPools"]))
    print_grants(data["grants"], data["moves"])
    broken = [[each["nodePool"], each["rule"], str(each["types"])] for each in data["violations"]]
    print_table("Pools that break a guardrail", ["NODEPOOL", "RULE", "OFFENDING TYPES"], broken)
    for message in data["problems"]:
        out.print(styled(f"Problem: {message}", "red"))
    for message in data["warnings"]:
        out.print(styled(f"Warning: {message}", "yellow"))


def _commitment(row: Json) -> list[Cell]:
    figures = [_figure(row[key], row["unit"]) for key in ("reported", "adjusted")]
    verdict = f"{'overlay' if row['overlay'] else 'no overlay'}: {row['reason']}"
    return [row["commitment"], _bar(row["adjusted"]), *figures, verdict]


def _figure(balance: Json | None, unit: str) -> str:
    if balance is None:
        return "unknown"
    left = (
        f"${balance['remaining']:,.2f}/h left"
        if unit == "$/h"
        else f"{round(balance['remaining'], 2):g} spare"
    )
    return f"{balance['percentUsed']:.1f}%, {left}"


def _bar(balance: Json | None) -> Text:
    filled = max(0, min(_BAR, int(balance["percentUsed"] * _BAR / 100))) if balance else 0
    full, empty = "█░" if console().encoding.startswith("utf") else "#."
    return Text.assemble((full * filled, "green"), (empty * (_BAR - filled), "dim"))


def _age(row: Json) -> list[Cell]:
    age, limit = row["seconds"], row["staleAfterSeconds"]
    shown = "unknown" if age is None else format_duration(age) + (" (stale)" if age > limit else "")
    return [row["data"], shown, format_duration(limit)]


def _overlay(row: Json) -> list[Cell]:
    verdict = {
        None: styled("no verdict", "yellow"),
        True: styled("accepted", "green"),
        False: styled(f"rejected: {row['message']}", "red"),
    }[row["accepted"]]
    return [row["name"], str(row["weight"]), row["adjust"], verdict, str(row["types"]), row["note"]]


def _cover(row: Json) -> list[Cell]:
    cost = row["uncoveredDollarsPerHour"]
    requested = "unknown" if row["requestedCpu"] is None else f"{row['requestedCpu']:g}"
    return [
        row["name"],
        row["commitment"],
        row["state"],
        str(row["limitCpu"]),
        str(row["cpu"]),
        requested,
        row["note"] + (f". ${cost:,.2f}/h is billed at list price" if cost else ""),
    ]
