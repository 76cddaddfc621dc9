"""`veneer status`"""

import sys
from collections.abc import Iterator

import click
from rich.text import Text

from veneer.cli.inputs import Inputs, connect, gather, metrics_option
from veneer.cli.options import cluster_options, config_option
from veneer.cli.render import Cell, console, print_table, styled
from veneer.explain.effect import Effects
from veneer.files.settings import load_config
from veneer.karpenter.overlay import Overlay
from veneer.policy.engine import Policy
from veneer.reconciler import verdicts
from veneer.savings.commitments.usage import STALE_AFTER, Balance, Kind, Usage
from veneer.times import format_duration

_BAR = 20


@click.command()
@metrics_option
@config_option
@cluster_options
def status(metrics: str | None, config_path: str | None, kubeconfig: str | None, context: str | None) -> None:
    """Show commitments, overlays and pools as they are now.

    Exits 1 if Lumina's data can't be trusted, or Karpenter rejects or ignores an overlay.
    """
    config = load_config(config_path)
    inputs = gather(config, (), metrics, connect(kubeconfig, context))
    observed, usage = inputs.observed, inputs.observed.usage
    if usage:
        print_table(
            "Commitments", ["COMMITMENT", "USE", "REPORTED", "ADJUSTED", "DECISION"], _commitments(inputs)
        )
        print_table("Data age", ["DATA", "AGE", "STALE AFTER"], _ages(usage, observed.now))
    else:
        console().print("Commitments were not read: they are switched off, or aws.* is not set.\n")
    print_table("Overlays", ["OVERLAY", "WEIGHT", "ADJUST", "KARPENTER", "TYPES", "NOTE"], _overlays(inputs))
    policy = Policy(config, inputs.catalog)
    broken = [(p.name, rule, str(types)) for p in observed.pools for rule, types in policy.audit(p).items()]
    print_table("Pools that break a guardrail", ["NODEPOOL", "RULE", "OFFENDING TYPES"], broken)

    stored = observed.overlays.values()
    refusals = verdicts.problems(verdicts.rejected(stored), verdicts.unevaluated(stored, observed.now))
    doubts = usage.doubts(observed.now) if usage else []
    problems = [
        f"{p.subject.name}: {p.message}" if p.subject else p.message for p in refusals + inputs.plan.problems
    ]
    for message in doubts + problems:
        console().print(styled(f"Problem: {message}", "red"))
    sys.exit(1 if doubts or refusals else 0)


def _commitments(inputs: Inputs) -> Iterator[list[Cell]]:
    reported, adjusted = inputs.observed.usage, inputs.plan.adjusted
    assert reported
    assert adjusted
    for decision in inputs.plan.decisions:
        target, balance = decision.target, adjusted.balance(decision.target)
        figures = [_figure(each, target.kind) for each in (reported.balance(target), balance)]
        verdict = f"{'overlay' if decision.exists else 'no overlay'}: {decision.reason}"
        yield [str(target), _bar(balance), *figures, verdict]


def _figure(balance: Balance | None, kind: Kind) -> str:
    if balance is None:
        return "unknown"
    left = f"{balance.remaining:g} spare" if kind is Kind.RESERVED else f"${balance.remaining:,.2f}/h left"
    return f"{balance.utilization:.1f}%, {left}"


def _bar(balance: Balance | None) -> Text:
    filled = max(0, min(_BAR, int(balance.utilization * _BAR / 100))) if balance else 0
    full, empty = "█░" if console().encoding.startswith("utf") else "#."
    return Text.assemble((full * filled, "green"), (empty * (_BAR - filled), "dim"))


def _ages(usage: Usage, now: float) -> Iterator[list[Cell]]:
    for data_type, limit in STALE_AFTER.items():
        age = now - usage.refreshed[data_type] if data_type in usage.refreshed else None
        shown = "unknown" if age is None else format_duration(age) + (" (stale)" if age > limit else "")
        yield [data_type, shown, format_duration(limit)]


def _overlays(inputs: Inputs) -> Iterator[list[Cell]]:
    stored = inputs.observed.overlays
    effects = Effects(list(stored.values()), inputs.observed.pools, inputs.catalog)
    for name, overlay in sorted(stored.items()):
        if overlay.ours:
            types, note = effects.of(overlay)
            change = overlay.price_adjustment or f"={overlay.price}"
            yield [name, str(overlay.weight), change, _verdict(overlay), str(types), note]


def _verdict(overlay: Overlay) -> Text:
    if overlay.status.valid is None:
        return styled("no verdict", "yellow")
    return (
        styled("accepted", "green")
        if overlay.status.valid
        else styled(f"rejected: {overlay.status.message}", "red")
    )
