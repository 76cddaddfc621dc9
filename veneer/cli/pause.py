"""`veneer pause`"""

import math
import time

import click

from veneer.cli.options import Duration, cluster_options
from veneer.clients.kubernetes import NODEOVERLAYS, ApiError, Cluster
from veneer.errors import InputError
from veneer.karpenter import stamps
from veneer.karpenter.overlay import Overlay
from veneer.karpenter.unreadable import read_overlay
from veneer.preferences.overlays import is_composed
from veneer.reconciler.removal import if_it_exists, our_overlays
from veneer.savings.steering import records
from veneer.savings.steering.discount.commitment_overlays import target_of
from veneer.text import count
from veneer.times import format_timestamp

_PATIENCE = 5


@click.command()
@click.option("--for", "seconds", type=Duration(0.001), help="Such as 2d. Default: until `veneer resume`.")
@cluster_options
def pause(seconds: float | None, kubeconfig: str | None, context: str | None) -> None:
    """Withdraw the discounts, and stop cover pools from growing. Preferences and guardrails stay."""
    until = math.inf if seconds is None else math.ceil(time.time() + seconds)
    cluster = Cluster(kubeconfig, context)
    _record(cluster, records.pause(until))
    click.echo(
        "Paused until `veneer resume`." if until == math.inf else f"Paused until {format_timestamp(until)}."
    )
    deadline = time.monotonic() + _PATIENCE
    while (left := _discounts(cluster)) and time.monotonic() < deadline:
        time.sleep(0.25)
    for overlay in left:
        with if_it_exists():
            cluster.delete(NODEOVERLAYS, overlay.name, uid=overlay.status.uid)
    if left:
        click.echo(
            f"warning: no reconciler acted within {_PATIENCE}s, so this deleted "
            f"{count(len(left), 'discount')} itself. Cover pools keep their limits until one runs.",
            err=True,
        )


def _record(cluster: Cluster, record: Overlay) -> None:
    next(cluster.pages(NODEOVERLAYS))  # says so if the CRD is missing
    try:
        cluster.create(NODEOVERLAYS, record.manifest())
    except ApiError as error:
        if error.status != 409:
            raise
        if not read_overlay(cluster.get(NODEOVERLAYS, record.name)).ours:
            raise InputError(f"NodeOverlay {record.name} is someone else's. Rename or delete it.") from None
        cluster.patch(NODEOVERLAYS, record.name, {"metadata": {"annotations": dict(record.annotations)}})


def _discounts(cluster: Cluster) -> list[Overlay]:
    return [
        o
        for o in our_overlays(cluster)
        if target_of(o) or is_composed(o) or o.labels.get(stamps.TYPE) == stamps.COVER
    ]
