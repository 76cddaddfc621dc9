"""`veneer plan`"""

import json
import sys
from collections.abc import Iterator

import click
import yaml

from veneer.cli.grants import grants_of, moves_of, print_grants
from veneer.cli.inputs import (
    Inputs,
    cluster_flag,
    connect,
    gather,
    metrics_option,
    require_commitments,
    settings,
)
from veneer.cli.options import cluster_options, config_option, output_option
from veneer.cli.paths import reading_options
from veneer.cli.render import print_table
from veneer.config import Config
from veneer.errors import InputError
from veneer.karpenter.stamps import COVER, REASON, TYPE
from veneer.repository.reading import Reading
from veneer.savings import planner
from veneer.savings.commitments.usage import COMPUTE
from veneer.savings.planner import Means
from veneer.savings.steering import pricing_pass
from veneer.savings.steering.discount.commitment_overlays import name_of
from veneer.savings.steering.memory import ALREADY_WAITED
from veneer.savings.steering.writes import diff, diff_pools
from veneer.text import count, printable
from veneer.times import format_duration


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@reading_options
@metrics_option
@cluster_flag
@output_option("table", "yaml", "json")
@config_option
@cluster_options
def plan(
    paths: tuple[str, ...],
    reading: Reading,
    metrics: str | None,
    live: bool,
    output: str,
    config_path: str | None,
    kubeconfig: str | None,
    context: str | None,
) -> None:
    """Show the overlays, cover pools and moves that there should be, and why. Writes nothing.

    PATH holds NodePools, and NodeOverlays that count as already present.
    """
    cluster = connect(kubeconfig, context) if live else None
    inputs = gather(settings(config_path, cluster), paths, metrics, cluster, reading=reading)
    require_commitments(inputs, metrics)
    observed = inputs.observed
    if not (live or observed.usage or observed.pools or observed.overlays):
        raise InputError(
            "Nothing to plan from. Give a PATH with NodePools, --metrics with Lumina's, or --cluster."
        )
    inputs = _with_preview(inputs)
    if output == "table":
        compared = live or bool(observed.overlays)
        columns = ["OVERLAY", "EXISTS", *(["CHANGE"] if compared else []), "WEIGHT", "ADJUST", "REASON"]
        print_table(
            "", columns, ([row[column] for column in columns] for row in _rows(inputs, inputs.config))
        )
        if covers := list(_cover_rows(inputs)):
            print_table("", ["COVER POOL", "CHANGE", "FOR", "STATE", "LIMIT", "REASON"], covers)
        print_grants(grants_of(inputs.plan), moves_of(inputs.plan))
    else:
        items = [each.manifest() for _, each in sorted(inputs.plan.overlays.items())]
        items += [each.manifest() for _, each in sorted(inputs.plan.covers.items())]
        # Through JSON, so that YAML writes no aliases for what cover pools share.
        listing = json.dumps({"apiVersion": "v1", "kind": "List", "items": items}, indent=2, default=str)
        click.echo(listing if output == "json" else yaml.safe_dump(json.loads(listing), sort_keys=False))
    for message in _remarks(inputs):
        click.echo(printable(message), err=True)
    if observed.usage and observed.usage.error:
        sys.exit(1)


def _with_preview(inputs: Inputs) -> Inputs:
    """Adds what `cover.enabled` would bring."""
    config, real = inputs.config, inputs.plan
    if config.cover.enabled or not any(problem.reason == "NoCover" for problem in real.problems):
        return inputs
    enabled = config.model_copy(update={"cover": config.cover.model_copy(update={"enabled": True})})
    preview = planner.plan(enabled, inputs.catalog, inputs.observed, ALREADY_WAITED)
    said = "a preview, until cover.enabled is set: "
    return inputs._replace(
        plan=real._replace(
            covers={
                name: cover._replace(reason=said + cover.reason) for name, cover in preview.covers.items()
            },
            overlays=real.overlays
            | {n: o for n, o in preview.overlays.items() if o.labels.get(TYPE) == COVER},
            problems=list(
                dict.fromkeys([*(p for p in real.problems if p.reason != "NoCover"), *preview.problems])
            ),
            grants=[
                after._replace(reason=said + after.reason) if after.means is Means.COVER else now
                for now, after in zip(real.grants, preview.grants, strict=True)
            ],
        )
    )


def _cover_rows(inputs: Inputs) -> Iterator[list[str]]:
    writes = {write.cover.name: write for write in diff_pools(inputs.plan.covers, inputs.observed.pools)}
    for name, cover in sorted(
        {**{n: write.cover for n, write in writes.items()}, **inputs.plan.covers}.items()
    ):
        change = writes[name].operation if name in writes else "-"
        yield [name, change, str(cover.scope or "-"), cover.state, count(cover.limit, "vCPU"), cover.reason]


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
            or (overlay.annotations.get(REASON, "") if overlay else "nothing asks for it"),
        }


def _remarks(inputs: Inputs) -> Iterator[str]:
    usage = inputs.observed.usage
    if usage is None:
        advice = "Set aws.accountId and aws.region, and prometheusUrl or --metrics."
        yield f"warning: commitments were not read. {advice}"
    else:
        yield from (f"warning: {text}" for text in (*usage.doubts(inputs.observed.now), *usage.notes))
    for subject, _, message in inputs.plan.problems:
        yield f"warning: {subject.kind} {subject.name}: {message}" if subject else f"warning: {message}"
    pools, overlays = len(inputs.pools_afterwards), inputs.overlays_afterwards
    text, too_long = pricing_pass.estimate(pools, overlays, inputs.config, inputs.catalog)
    if pricing_pass.whole_pass(pools, overlays, inputs.catalog) >= 1:
        yield f"{'warning' if too_long else 'note'}: {text}"
