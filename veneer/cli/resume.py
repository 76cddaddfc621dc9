"""`veneer resume`"""

import click

from veneer.cli.options import cluster_options
from veneer.clients.kubernetes import Cluster
from veneer.reconciler import pausing


@click.command()
@cluster_options
def resume(kubeconfig: str | None, context: str | None) -> None:
    """End a pause. Discounts return where commitments have room."""
    click.echo("Resumed." if pausing.end(Cluster(kubeconfig, context)) else "Veneer was not paused.")
