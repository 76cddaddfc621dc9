"""`veneer impact`: which nodes a change replaces, and what would block that."""

import json
import re
import sys
import time
from collections.abc import Iterator

import click

from veneer.cli.impact.change import Reader, read_change
from veneer.cli.impact.report import Report, as_json, as_markdown, print_text
from veneer.cli.options import cluster_options, output_option
from veneer.cli.progress import Progress
from veneer.clients.kubernetes import Cluster
from veneer.errors import InputError
from veneer.scheduling.impact import Change, as_things_are, of_applying
from veneer.scheduling.pdbs import Amount
from veneer.text import count, quote, some


@click.command()
@click.argument("paths", metavar="[PATH...|-]", nargs=-1)
@click.option(
    "--max-replaced", metavar="N|P%", help="Exit 1 past this many nodes, or this share of Karpenter's."
)
@output_option("text", "json", "markdown")
@cluster_options
def impact(
    paths: tuple[str, ...], max_replaced: str | None, output: str, kubeconfig: str | None, context: str | None
) -> None:
    """Show which nodes a change would replace, and what would block that.

    PATHs hold NodePools and EC2NodeClasses. Without any, it shows what would block replacing each node
    today. It writes nothing to the cluster.
    """
    limit = None if max_replaced is None else _limit(max_replaced)
    if limit and not paths:
        raise InputError("--max-replaced judges a change. Give a PATH that holds one.")
    change = read_change(paths) if paths else None
    with Progress() as progress:
        report = _assess(Reader(Cluster(kubeconfig, context), progress), change, time.time())

    replaced = len(report.replaced)
    exceeded = limit and replaced > (limit.number * report.nodes / 100 if limit.percent else limit.number)
    if exceeded:
        verdict = f"{count(replaced, 'node')} of {report.nodes:,} is past --max-replaced {limit}."
        report = report._replace(notes=[verdict, *report.notes])
    if output == "json":
        click.echo(json.dumps(as_json(report), indent=2))
    elif output == "markdown":
        click.echo(as_markdown(report))
    else:
        print_text(report)
    sys.exit(1 if exceeded else 0)


def _limit(text: str) -> Amount:
    if not (match := re.fullmatch(r"\s*([0-9]{1,9})\s*(%?)\s*", text)):
        raise InputError(f"--max-replaced: {quote(text)} is not a whole number or percentage, like 5 or 10%.")
    return Amount(int(match[1]), bool(match[2]))


def _assess(reader: Reader, change: Change | None, now: float) -> Report:
    (stored, unreadable), nodes = reader.pools(), reader.nodes()
    notes = [f"{item}. Its nodes are left out." for item in unreadable]
    if change:
        classes = reader.classes() if change.classes else {}
        for item in unreadable:
            if item.name in change.pools:
                raise InputError(f"the stored {item}, so what replacing it does can't be told.")
        pools = of_applying(change, stored, classes, nodes, now)
        notes += _new("NodePool", change.pools.keys() - stored.keys())
        notes += _new("EC2NodeClass", change.classes.keys() - classes.keys())
    else:
        pools = as_things_are(stored, nodes, now)
    if names := {each.node.node for pool in pools for each in pool.replaced if each.node.node}:
        tenants = reader.tenants(names, now)
        pools = [pool.among(tenants) for pool in pools]
    return Report(pools, len(nodes), change is not None, notes)


def _new(kind: str, names: set[str]) -> Iterator[str]:
    """It is also what the wrong context looks like."""
    if names:
        yield f"Not in the cluster yet: {kind} {some(sorted(names), 6)}."
