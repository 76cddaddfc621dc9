"""Findings as JSON, and as text."""

from collections.abc import Sequence
from itertools import groupby

from rich.text import Text

from veneer.cli.paragraphs import wrapped
from veneer.cli.render import console, styled
from veneer.explain.wording import ESTIMATE_MARK
from veneer.karpenter.fields import Json
from veneer.text import count, some
from veneer.why.causes import Finding, State

_SHOWN = 5  # different messages for each cause
_STATES = {State.NEVER_READY: "Never ready"}


def as_json(findings: Sequence[Finding], price_source: str, notes: Sequence[str]) -> Json:
    return {
        "findings": [
            {
                "about": each.about,
                "state": each.state,
                "cause": each.cause.id,
                "message": each.cause.message,
                "cure": each.cause.cure,
                "dollarsPerMonth": round(each.dollars_per_month, 2),
                "node": each.node or None,
                "nodePool": each.pool or None,
                "waitsFor": each.waits_for or None,
                "veneer": each.veneer or None,
            }
            for each in findings
        ],
        "priceSource": price_source or None,
        "notes": list(notes),
    }


def print_text(findings: Sequence[Finding], price_source: str, notes: Sequence[str]) -> None:
    out = console()
    if not findings:
        out.print("Nothing is stuck.", end="\n\n")
    for (state, cause), group in groupby(findings, key=lambda each: (each.state, each.cause.id)):
        alike = list(group)
        kinds = {each.about.partition("/")[0] for each in alike}
        how_many = count(len(alike), kinds.pop() if len(kinds) == 1 else "object")
        dollars = sum(each.dollars_per_month for each in alike)
        cost = f", {ESTIMATE_MARK * (price_source == 'estimate')}${dollars:,.0f} a month" if dollars else ""
        out.print(styled(f"{_STATES.get(state, state.capitalize())}: {cause} ({how_many}{cost})", "bold"))
        _print_group(alike)
    if notes:
        out.print(styled("Notes", "bold underline"))
    for note in notes:
        out.print(f"- {wrapped(note, 2)}")


def _print_group(findings: list[Finding]) -> None:
    out = console()
    by_words: dict[tuple[str, str], list[Finding]] = {}
    for each in findings:
        by_words.setdefault((each.cause.message, each.cause.cure), []).append(each)
    shown = list(by_words.items())[:_SHOWN]
    for cure, members in groupby(shown, key=lambda item: item[1][0].cause.cure):
        for (message, _), same in members:
            one = f"{same[0].about}, node {same[0].node}" if same[0].node else same[0].about
            out.print(styled(f"  {some([each.about for each in same]) if same[1:] else one}", "cyan"))
            out.print(f"    {wrapped(message, 4)}")
        out.print(styled("  Cure: ", "green") + Text(wrapped(cure, 8)))
    if rest := len(findings) - sum(len(same) for _, same in shown):
        out.print(f"  And {rest:,} more. Ask for one by name, or use -o json.")
    out.print()
