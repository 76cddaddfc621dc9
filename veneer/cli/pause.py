"""`veneer pause`"""

import math
import time

import click

from veneer.cli.options import Duration, cluster_options
from veneer.clients.kubernetes import Cluster
from veneer.errors import UnavailableError
from veneer.reconciler import pausing
from veneer.text import count
from veneer.times import format_timestamp


@click.command()
@click.option("--for", "seconds", type=Duration(0.001), help="Such as 2d. Default: until `veneer resume`.")
@cluster_options
def pause(seconds: float | None, kubeconfig: str | None, context: str | None) -> None:
    """Withdraw the discounts, stop cover pools from growing, and move no node.

    Preferences and guardrails stay. Exits 1 if a cover pool could not be closed.
    """
    until = math.inf if seconds is None else math.ceil(time.time() + seconds)
    cluster = Cluster(kubeconfig, context)
    pausing.start(cluster, until)
    click.echo(
        "Paused until `veneer resume`." if until == math.inf else f"Paused until {format_timestamp(until)}."
    )
    done = pausing.enforce(cluster)
    deeds = (
        ("deleted", done.discounts, "discount"),
        ("closed", done.pools, "cover pool"),
        ("unmarked", done.marks, "node"),
    )
    if said := " and ".join(f"{verb} {count(number, noun)}" for verb, number, noun in deeds if number):
        click.echo(f"warning: no reconciler had acted yet, so this {said} itself.", err=True)
    if done.failures:
        raise UnavailableError(" ".join(done.failures))
