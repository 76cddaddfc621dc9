"""`veneer savings`"""

import sys
import time
from typing import TYPE_CHECKING

import click

from veneer.cli.contexts import Outcome, across, chosen_contexts, context_options
from veneer.cli.document import show
from veneer.cli.inputs import connect, gather, metrics_option, settings
from veneer.cli.options import Duration, config_option, output_option
from veneer.cli.paths import reading_options
from veneer.cli.progress import Progress
from veneer.cli.savings import records
from veneer.cli.savings.members import Readings
from veneer.cli.savings.report import Report
from veneer.errors import InputError, UnavailableError
from veneer.repository.reading import Reading
from veneer.savings.accounting.fleet import Member
from veneer.savings.accounting.review import review
from veneer.sources.lumina.scrape import has_series
from veneer.sources.past import Past, look_back
from veneer.text import printable
from veneer.times import MINUTE

if TYPE_CHECKING:
    from veneer.clients.kubernetes import Cluster


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@reading_options
@metrics_option
@click.option("--cluster", "live", is_flag=True, help="Add what this cluster could recover.")
@click.option("--since", type=Duration(least=MINUTE), help="Add what was idle and saved, such as in 30d.")
@output_option("table", "json", "csv", "html")
@config_option
@context_options
def savings(
    paths: tuple[str, ...],
    reading: Reading,
    metrics: str | None,
    live: bool,
    since: float | None,
    output: str,
    config_path: str | None,
    kubeconfig: str | None,
    contexts: tuple[str, ...],
    all_contexts: bool,
) -> None:
    """Show what is committed, used, idle and about to end, in dollars. Changes nothing.

    PATH holds a cluster's NodePools and NodeClaims, in place of --cluster.
    """
    if since and metrics:
        raise InputError("A saved scrape has no history. Leave out --since or --metrics.")
    names = chosen_contexts(kubeconfig, contexts, all_contexts)
    if paths and len(names) > 1:
        raise InputError("PATH is one cluster's, and would count once for each context. Leave one out.")
    readings, has_cluster = Readings(), bool(live or kubeconfig or names)

    def look(cluster: "Cluster | None") -> Member:
        inputs = gather(
            settings(config_path, cluster), paths, metrics, cluster, commitments=False, reading=reading
        )
        if inputs.scrape is not None and not has_series(inputs.scrape):
            raise InputError(f"{metrics}: no Lumina series in it. Save Lumina's /metrics page.")
        return readings.member(inputs, has_cluster or bool(paths))

    with Progress() as progress:
        progress.text = "Reading commitments and instances"
        if all_contexts or len(names) > 1:
            members, unread = _fleet(across(look, kubeconfig, names))
        else:
            cluster = connect(kubeconfig, next(iter(names), None)) if has_cluster else None
            members, unread = [look(cluster)._replace(context="".join(names))], {}
        now = time.time()
        found = review(members, unread, has_cluster or bool(paths), now)
        configs = [member.config for member in members]
        past = look_back(configs, since, now) if since and not found.usage.error else Past(since or 0)
    report = Report(found, past, now)
    _show(report, output)
    failed = bool(past.failure or found.left_out or not found.money.sound)
    for problem in report.problems:
        click.echo(f"{'error' if failed else 'warning'}: {printable(problem)}", err=True)
    if failed:
        sys.exit(1)


def _fleet(outcomes: list[Outcome[Member]]) -> tuple[list[Member], dict[str, str]]:
    """The clusters that could be read, and why each of the others couldn't."""
    members = [each.value._replace(context=each.context) for each in outcomes if each.value]
    unread = {each.context: each.error for each in outcomes if each.error}
    if not members:
        raise UnavailableError(
            " ".join(["No context was read.", *(f"{n}: {why}" for n, why in unread.items())])
        )
    return members, unread


def _show(report: Report, output: str) -> None:
    if output == "html":
        from veneer.cli.document.page import show_page  # slow to import

        show_page("What the commitments cost and save", report.blocks(with_problems=True), report.now)
    elif output == "table":
        show(report.blocks())
    else:
        (records.show_json if output == "json" else records.show_table)(report)
