"""`veneer cleanup`: remove every overlay and cover pool of ours."""

import sys
import time

import click

from veneer.cli.options import cluster_options, config_option
from veneer.cli.render import print_table
from veneer.clients.kubernetes import DEPLOYMENTS, NODEOVERLAYS, ApiError, Cluster
from veneer.clients.lease import DURATION, RETRY_PERIOD, Elector
from veneer.doctor.reconciler import leaders
from veneer.errors import UnavailableError
from veneer.files.settings import load_config
from veneer.reconciler.removal import if_it_exists, our_overlays, our_pools, retire_covers
from veneer.text import count, printable, quote

_PATIENCE = 4 * DURATION


@click.command()
@config_option
@cluster_options
@click.option("-n", "--namespace", default="", metavar="NAME", help="The reconciler's. Default: look in all.")
@click.option("--stop", "deployment", metavar="DEPLOYMENT", help="First scale this reconciler to zero.")
@click.option("--dry-run", is_flag=True, help="Only show what would go.")
@click.option("-y", "--yes", is_flag=True, help="Don't ask. Off a terminal, it never does.")
def cleanup(
    config_path: str | None,
    kubeconfig: str | None,
    context: str | None,
    namespace: str,
    deployment: str | None,
    dry_run: bool,
    yes: bool,
) -> None:
    """Remove Veneer's overlays, and shed its cover pools. Refuses while a reconciler runs."""
    load_config(config_path)
    cluster = Cluster(kubeconfig, context)
    if deployment and not namespace:
        raise click.UsageError("--stop needs --namespace.")
    overlays = our_overlays(cluster)
    rows = [(overlay.name, str(overlay.weight), overlay.price_adjustment) for overlay in overlays]
    print_table(f"Veneer's overlays at {cluster.host}", ("NAME", "WEIGHT", "ADJUSTMENT"), rows)
    if covers := _covers(cluster):
        print_table(
            "Its cover pools, deleted only if they have no nodes", ("NAME",), ([name] for name in covers)
        )
    if dry_run:
        click.echo(f"Would delete {count(len(overlays), 'overlay')}.")
        return
    if not deployment:
        _require_no_leader(cluster, namespace)
    if (overlays or covers or deployment) and not yes and sys.stdin.isatty():
        click.confirm(
            f"Stop {quote(deployment)} and delete them?" if deployment else "Delete them?", abort=True
        )
    elector = None
    if deployment:
        elector = _stop(cluster, namespace, deployment)
        overlays = our_overlays(cluster)  # it may have made more in the meantime
    for overlay in overlays:
        if elector and not elector.leading:
            _take_lease(elector)
        with if_it_exists():
            cluster.delete(NODEOVERLAYS, overlay.name, uid=overlay.status.uid)
    click.echo(f"Deleted {count(len(overlays), 'overlay')}.")
    if covers or (deployment and _covers(cluster)):
        _retire(cluster)


def _covers(cluster: Cluster) -> list[str]:
    try:
        return [pool.name for pool in our_pools(cluster)]
    except ApiError as error:
        if error.status != 403:
            raise
        click.echo(f"warning: cover pools were not looked for: {printable(str(error))}", err=True)
        return []


def _retire(cluster: Cluster) -> None:
    for name, deleted in retire_covers(cluster).items():
        left = "still has nodes, so it is left shedding them. Run `veneer cleanup` again once it has none"
        click.echo(f"Deleted cover pool {name}." if deleted else f"Cover pool {name} {left}.")


def _require_no_leader(cluster: Cluster, namespace: str) -> None:
    try:
        found = leaders(cluster, namespace)
    except ApiError as error:
        advice = "" if namespace else " Name the reconciler's namespace with --namespace."
        raise UnavailableError(f"Can't tell whether a reconciler is running: {error}.{advice}") from None
    for where, holder in found.items():
        raise UnavailableError(
            f"{quote(holder)} holds the Lease, and would put the overlays back. "
            f"Stop the reconciler first, or pass --namespace {where} --stop DEPLOYMENT."
        )


def _stop(cluster: Cluster, namespace: str, deployment: str) -> Elector:
    """We leave the Lease to expire, so that a replica that is slow to stop can't lead after us."""
    name = printable(deployment := deployment.rpartition("/")[2].strip())  # kubectl writes deployment/NAME
    try:
        cluster.call(
            "PATCH", DEPLOYMENTS.within(namespace).path(deployment) + "/scale", {"spec": {"replicas": 0}}
        )
        click.echo(f"Scaled {name} to zero. Waiting for its Lease.")
    except ApiError as error:
        if error.status != 404:
            raise
        click.echo(f"Found no Deployment {name}. Waiting for the Lease.")
    elector = Elector(cluster, namespace)
    _take_lease(elector)
    return elector


def _take_lease(elector: Elector) -> None:
    deadline = time.monotonic() + _PATIENCE
    while not elector.attempt():
        if time.monotonic() > deadline:
            raise UnavailableError(
                f"A reconciler still holds the Lease after {_PATIENCE}s. Check that --stop names its "
                "Deployment, and that nothing scales it back up."
            )
        time.sleep(RETRY_PERIOD / 4)
