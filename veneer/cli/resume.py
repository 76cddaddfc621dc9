"""`veneer resume`"""

import click

from veneer.cli.options import cluster_options
from veneer.clients.kubernetes import NODEOVERLAYS, Cluster
from veneer.reconciler.removal import if_it_exists, our_overlays
from veneer.savings.steering.records import PAUSE


@click.command()
@cluster_options
def resume(kubeconfig: str | None, context: str | None) -> None:
    """End a pause. Discounts return where commitments have room."""
    cluster = Cluster(kubeconfig, context)
    pauses = [overlay for overlay in our_overlays(cluster) if overlay.name == PAUSE]
    for overlay in pauses:
        with if_it_exists():
            cluster.delete(NODEOVERLAYS, PAUSE, uid=overlay.status.uid)
    click.echo("Resumed." if pauses else "Veneer was not paused.")
