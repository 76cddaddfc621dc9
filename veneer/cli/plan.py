"""`veneer plan`"""

import json
import sys
from collections.abc import Iterator

import click
import yaml

from veneer.cli.inputs import Inputs, cluster_flag, connect, gather, metrics_option
from veneer.cli.options import cluster_options, config_option, output_option
from veneer.cli.render import print_table
from veneer.config import Config
from veneer.errors import InputError
from veneer.files.settings import load_config
from veneer.reconciler.diff import diff
from veneer.savings.commitments.usage import COMPUTE
from veneer.savings.steering.overlays import REASON, name_of
from veneer.text import printable
from veneer.times import format_duration


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@metrics_option
@cluster_flag
@output_option("table", "yaml", "json")
@config_option
@cluster_options
def plan(
    paths: tuple[str, ...],
    metrics: str | None,
    live: bool,
    output: str,
    config_path: str | None,
    kubeconfig: str | None,
    context: str | None,
) -> None:
    """Show the overlays that should exist, and why. Writes nothing.

    PATH holds NodePools, and NodeOverlays that count as already present.
    """
    config = load_config(config_path)
    inputs = gather(config, paths, metrics, connect(kubeconfig, context) if live else None)
    observed = inputs.observed
    if not (live or observed.usage or observed.pools or observed.overlays):
        raise InputError(
            "Nothing to plan from. Give a PATH with NodePools, --metrics with Lumina's, or --cluster."
        )
    if output == "table":
        compared = live or bool(observed.overlays)
        columns = ["OVERLAY", "EXISTS", *(["CHANGE"] if compared else []), "WEIGHT", "ADJUST", "REASON"]
        print_table("", columns, ([row[column] for column in columns] for row in _rows(inputs, config)))
    else:
        items = [overlay.manifest() for _, overlay in sorted(inputs.plan.overlays.items())]
        listing = {"apiVersion": "v1", "kind": "List", "items": items}
        click.echo(
            json.dumps(listing, indent=2) if output == "json" else yaml.safe_dump(listing, sort_keys=False)
        )
    for message in _warnings(inputs):
        click.echo(f"warning: {printable(message)}", err=True)
    if observed.usage and observed.usage.error:
        sys.exit(1)


def _rows(inputs: Inputs, config: Config) -> Iterator[dict[str, str]]:
    planned, stored = inputs.plan.overlays, inputs.observed.overlays
    changes = {write.overlay.name: write.operation for write in diff(planned, stored)}
    reasons = {name_of(decision.target, config): decision.reason for decision in inputs.plan.decisions}
    wait = config.overlays.compute_savings_plan.min_below_threshold_duration
    if wait and changes.get(compute := name_of(COMPUTE, config)) == "create":
        reasons[compute] += f" (the reconciler first sees that hold for {format_duration(wait)})"
    reasons |= {
        name: "someone else's overlay has this name"
        for name in reasons
        if name in stored and not stored[name].ours
    }
    for name in sorted({*planned, *reasons, *changes}):
        overlay = planned.get(name)
        yield {
            "OVERLAY": name,
            "EXISTS": "yes" if overlay else "no",
            "CHANGE": changes.get(name, "-"),
            "WEIGHT": str(overlay.weight) if overlay else "-",
            "ADJUST": overlay.price_adjustment if overlay else "-",
            "REASON": reasons.get(name)
            or (overlay.annotations[REASON] if overlay else "nothing asks for it"),
        }


def _warnings(inputs: Inputs) -> Iterator[str]:
    usage = inputs.observed.usage
    if usage is None:
        yield "commitments were not read. Set aws.accountId and aws.region, and prometheusUrl or --metrics."
    else:
        yield from usage.doubts(inputs.observed.now)
    for subject, _, message in inputs.plan.problems:
        yield f"{subject.kind} {subject.name}: {message}" if subject else message
