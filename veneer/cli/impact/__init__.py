"""`veneer impact`: which nodes a change replaces, and what would block that."""

import json
import re
import sys
import time

import click

from veneer.cli.impact import by_pool, report
from veneer.cli.options import cluster_options, output_option
from veneer.cli.paths import reading_options
from veneer.cli.progress import Progress
from veneer.errors import InputError
from veneer.files.catalog import load_catalog
from veneer.policy.extent import could_exceed, extent_of
from veneer.repository.comparison import one_of_each, with_base
from veneer.repository.proposal import Proposal, read_proposal, read_revisions
from veneer.repository.reading import Reading
from veneer.scheduling.pdbs import Amount
from veneer.text import count, quote


@click.command()
@click.argument("paths", metavar="[PATH...|-]", nargs=-1)
@click.option(
    "--max-replaced", metavar="N|P%", help="Exit 1 past this many nodes, or this share of Karpenter's."
)
@click.option("--prune", is_flag=True, help="Count the pools that the files lack as deleted.")
@click.option("--base", metavar="REF", help="Compare with this git revision, which needs no cluster.")
@click.option("--cluster", "live", is_flag=True, help="With --base, count the cluster's nodes.")
@reading_options
@output_option("text", "json", "markdown")
@cluster_options
def impact(
    paths: tuple[str, ...],
    max_replaced: str | None,
    prune: bool,
    base: str | None,
    live: bool,
    reading: Reading,
    output: str,
    kubeconfig: str | None,
    context: str | None,
) -> None:
    """Show which nodes a change would replace, and what would block that.

    PATHs are read as `check` reads them. Without any, it shows what would block replacing each node today.
    It writes nothing to the cluster.
    """
    limit = None if max_replaced is None else _limit(max_replaced)
    paths = paths or ((".",) if base is not None else ())
    if (limit or prune) and not paths:
        raise InputError(
            f"{'--max-replaced' if limit else '--prune'} judges a change. Give a PATH that holds one."
        )
    with Progress() as progress:
        before, after = _read(paths, base, reading, progress)
        if before and after and not (live or kubeconfig or context):
            shown, excess = _of_pools(before, after, prune, limit)
            page, data, gaps = by_pool.as_page(shown), by_pool.as_json(shown), shown.gaps
        else:
            after = after if before or not after else one_of_each(after)
            nodes, excess = _of_nodes(before, after, prune, limit, kubeconfig, context, progress)
            page, data, gaps = report.as_page(nodes), report.as_json(nodes), nodes.gaps
    if output == "json":
        click.echo(json.dumps(data, indent=2))
    elif output == "markdown":
        click.echo(page.markdown())
    else:
        page.print()
    # Against a revision, a gap that is not fatal lies in a file that has not changed.
    blind = any(gap.fatal or (limit and not before) for gap in gaps)
    sys.exit(InputError.exit_code if blind else int(excess))


def _limit(text: str) -> Amount:
    if not (match := re.fullmatch(r"\s*([0-9]{1,9})\s*(%?)\s*", text)):
        raise InputError(f"--max-replaced: {quote(text)} is not a whole number or percentage, like 5 or 10%.")
    return Amount(int(match[1]), bool(match[2]))


def _read(
    paths: tuple[str, ...], base: str | None, reading: Reading, progress: Progress
) -> tuple[Proposal | None, Proposal | None]:
    if not paths:
        return None, None
    if base is None:
        before, after = None, read_proposal(paths, reading, progress.show)
    else:
        before, after = read_revisions(base, paths, reading, progress.show)
    if after.is_empty and (before is None or before.is_empty):
        nothing = InputError(f"no NodePool or EC2NodeClass found in {', '.join(paths)}.")
        raise next(iter(after.gaps), nothing)
    return before, after


def _of_pools(
    before: Proposal, after: Proposal, prune: bool, limit: Amount | None
) -> tuple[by_pool.PoolReport, bool]:
    effects, notes, gaps = with_base(before, after, prune)
    catalog = load_catalog()
    pools = [extent_of(effect, catalog) for effect in effects]
    if excess := bool(limit and could_exceed(pools, limit)):
        notes.insert(0, f"This could replace more than --max-replaced {limit}. --cluster counts the nodes.")
    return by_pool.PoolReport(pools, notes, gaps), excess


def _of_nodes(
    before: Proposal | None,
    after: Proposal | None,
    prune: bool,
    limit: Amount | None,
    kubeconfig: str | None,
    context: str | None,
    progress: Progress,
) -> tuple[report.Report, bool]:
    from veneer.cli.impact.change import Reader, assess  # slow to import
    from veneer.clients.kubernetes import Cluster

    found = assess(Reader(Cluster(kubeconfig, context), progress), before, after, prune, time.time())
    replaced = len(found.replaced)
    if not limit or replaced <= (limit.number * found.nodes / 100 if limit.percent else limit.number):
        return found, False
    verdict = f"{count(replaced, 'node')} of {found.nodes:,} is past --max-replaced {limit}."
    return found._replace(notes=[verdict, *found.notes]), True
