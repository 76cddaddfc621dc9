"""`veneer savings`"""

import re
import sys
import time

import click

from veneer import sources
from veneer.cli.inputs import connect, gather, metrics_option, settings
from veneer.cli.options import cluster_options, config_option, output_option
from veneer.cli.progress import Progress
from veneer.cli.savings.report import Report
from veneer.config import Config
from veneer.errors import InputError, UnavailableError
from veneer.files.scrape import Scrape
from veneer.savings.accounting.idle import statement
from veneer.savings.accounting.recovery import recoverable
from veneer.savings.commitments.usage import Usage
from veneer.savings.steering.situation import Situation
from veneer.sources.lumina.scrape import has_series, usage_in
from veneer.text import printable, quote

_UNITS = {"m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
_PART = re.compile(r"([0-9]{1,6}(?:\.[0-9]+)?)(m(?:in(?:ute)?s?)?|h(?:ours?)?|d(?:ays?)?|w(?:eeks?)?)")
_ANY_REGION = "us-east-1"


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@metrics_option
@click.option("--cluster", "live", is_flag=True, help="Add what this cluster could recover.")
@click.option("--since", metavar="AGE", help="Add the Savings Plans' history, such as 30d.")
@output_option("table", "json", "csv")
@config_option
@cluster_options
def savings(
    paths: tuple[str, ...],
    metrics: str | None,
    live: bool,
    since: str | None,
    output: str,
    config_path: str | None,
    kubeconfig: str | None,
    context: str | None,
) -> None:
    """Show what is committed, used, idle and about to end, in dollars. Changes nothing.

    PATH holds a cluster's NodePools and NodeClaims, in place of --cluster.
    """
    seconds = None if since is None else _age(since)
    if seconds and metrics:
        raise InputError("A saved scrape has no history. Leave out --since or --metrics.")
    cluster = connect(kubeconfig, context) if live or kubeconfig or context else None
    inputs = gather(settings(config_path, cluster), paths, metrics, cluster, commitments=False)
    if inputs.scrape is not None and not has_series(inputs.scrape):
        raise InputError(f"{metrics}: no Lumina series in it. Save Lumina's /metrics page.")
    has_nodes, history, failure = bool(cluster or paths), None, ""
    with Progress() as progress:
        progress.text = "Reading commitments and instances"
        config, usage = _read(inputs.config, inputs.scrape, inputs.observed.activity.instance_ids, has_nodes)
        now = time.time()
        try:
            history = sources.history(config, seconds, now) if seconds and not usage.error else None
        except UnavailableError as error:
            failure = f"No history: {error}"
    situation = Situation(config, inputs.catalog, inputs.observed._replace(now=now, usage=usage), {})
    money = statement(usage, now)
    recoveries = recoverable(situation) if has_nodes and money.sound else None
    report = Report(usage, money, recoveries, history, seconds or 0, now, failure)
    {"table": report.show, "json": report.show_json, "csv": report.show_csv}[output]()
    for problem in report.problems:
        click.echo(f"{'warning' if money.sound and not failure else 'error'}: {printable(problem)}", err=True)
    if failure or not money.sound:
        sys.exit(1)


def _age(text: str) -> float:
    compact = "".join(text.split()).lower()
    seconds = sum(float(number) * _UNITS[unit[0]] for number, unit in _PART.findall(compact))
    if _PART.sub("", compact) or not 60 <= seconds <= 366 * _UNITS["d"]:
        raise InputError(f"--since {quote(text)} must be from a minute to a year, such as 12h, 30d or 8w.")
    return float(seconds)


def _read(config: Config, scrape: Scrape | None, ids: list[str], has_nodes: bool) -> tuple[Config, Usage]:
    if scrape is not None:
        # A scrape is Lumina's, whatever the source is, and can't say which account and region are ours.
        lumina = config.commitments.model_copy(update={"source": "lumina"})
        return config, usage_in(scrape, config.model_copy(update={"commitments": lumina}), time.time())
    if config.commitments.source == "lumina" and not config.has_aws:
        raise InputError(
            "Nothing to read. Set VENEER_COMMITMENTS_SOURCE=aws to ask AWS with your credentials, "
            "or set prometheusUrl, aws.accountId and aws.region to ask Lumina."
        )
    try:
        source = sources.connect(config)
    except sources.NoRegionError:
        if has_nodes:
            raise
        # The money is that of all regions, so any will do to start from.
        source = sources.connect(config.in_region(_ANY_REGION))
    usage = source.read(ids)
    return source.config, usage
