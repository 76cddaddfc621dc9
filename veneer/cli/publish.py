"""`veneer publish`"""

import sys

import click

from veneer import logs
from veneer.cli.options import config_option
from veneer.cli.progress import Progress
from veneer.files.settings import load_config
from veneer.publisher.publishing import Publisher, problems
from veneer.publisher.service import Service
from veneer.text import count, printable


@click.command()
@click.argument("url")
@click.option("--once", is_flag=True, help="Publish one reading. Exits 1 if part of AWS could not be read.")
@click.option("--metrics-bind-address", metavar="HOST:PORT")
@click.option("--health-probe-bind-address", metavar="HOST:PORT")
@config_option
def publish(
    url: str,
    once: bool,
    metrics_bind_address: str | None,
    health_probe_bind_address: str | None,
    config_path: str | None,
) -> None:
    """Read AWS every minute, and write the reading for all of an organization's clusters.

    URL is s3://BUCKET/KEY, or a file's path. Clusters read it with commitments.source: published.
    """
    flags = {
        "commitments.source": "published",
        "commitments.url": url,
        "metricsBindAddress": metrics_bind_address,
        "healthProbeBindAddress": health_probe_bind_address,
    }
    config = load_config(config_path, flags)
    url = config.commitments.url
    if not once:
        logs.configure(config.log_level)
        Service(config, url).run()
        return
    with Progress() as progress:
        progress.text = "Reading commitments and instances"
        summary = Publisher(config, url, lambda *_: None).publish()
    active = count(sum(held.holds(summary.time) for held in summary.commitments), "commitment")
    places = f"{count(len(summary.accounts), 'account')} and {count(len(summary.regions), 'region')}"
    clusters = count(len(summary.clusters), "cluster")
    click.echo(f"Published {active} and {clusters}, from {places}, to {printable(url)}.")
    for note in summary.notes:
        click.echo(f"warning: {printable(note)}", err=True)
    for problem in (found := problems(summary)):
        click.echo(f"error: {printable(problem)}", err=True)
    if found:
        sys.exit(1)
