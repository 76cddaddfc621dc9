"""`veneer cleanup`: remove every overlay and cover pool of ours."""

import sys

import click

from veneer.cli.options import cluster_options, config_option
from veneer.cli.render import print_table
from veneer.clients.kubernetes import NODEOVERLAYS, ApiError, Cluster
from veneer.errors import UnavailableError
from veneer.files.settings import load_config
from veneer.reconciler.removal import (
    all_claims,
    if_it_exists,
    our_overlays,
    our_pools,
    retire_covers,
    take_marks_back,
)
from veneer.reconciler.takeover import Hold, reconcilers_held_off, require_no_leader, scale_to_zero
from veneer.text import count, printable, quote


@click.command()
@config_option
@cluster_options
@click.option("-n", "--namespace", default="", metavar="NAME", help="The reconciler's. Default: look in all.")
@click.option("--stop", "deployment", metavar="DEPLOYMENT", help="First scale this reconciler to zero.")
@click.option("--covers", "only_covers", is_flag=True, help="Only shed the cover pools, as for a rollback.")
@click.option("--marks", "only_marks", is_flag=True, help="Only take back the marks of cover.move.")
@click.option("--dry-run", is_flag=True, help="Only show what would go.")
@click.option("--no-fail", is_flag=True, help="If the cluster refuses, warn and exit 0.")
@click.option("-y", "--yes", is_flag=True, help="Don't ask. Off a terminal, it never does.")
def cleanup(
    config_path: str | None,
    kubeconfig: str | None,
    context: str | None,
    namespace: str,
    deployment: str | None,
    only_covers: bool,
    only_marks: bool,
    dry_run: bool,
    no_fail: bool,
    yes: bool,
) -> None:
    """Remove Veneer's overlays, and shed its cover pools. Refuses while a reconciler runs."""
    load_config(config_path)
    if deployment and not namespace:
        raise click.UsageError("--stop needs --namespace.")
    if bool(deployment) + only_covers + only_marks > 1:
        raise click.UsageError("Give only one of --stop, --covers and --marks.")
    cluster, ask = Cluster(kubeconfig, context), not yes and sys.stdin.isatty()
    try:
        if only_covers:
            _shed_covers(cluster, namespace, dry_run, ask)
        elif only_marks:
            _unmark(cluster, namespace, dry_run)
        else:
            _remove_all(cluster, namespace, deployment, dry_run, ask)
    except UnavailableError as error:
        if not no_fail:
            raise
        click.echo(f"warning: the clean-up is unfinished: {printable(str(error))}", err=True)


def _remove_all(cluster: Cluster, namespace: str, deployment: str | None, dry_run: bool, ask: bool) -> None:
    overlays = our_overlays(cluster)
    rows = [(overlay.name, str(overlay.weight), overlay.price_adjustment) for overlay in overlays]
    print_table(f"Veneer's overlays at {cluster.host}", ("NAME", "WEIGHT", "ADJUSTMENT"), rows)
    covers = _covers(cluster)
    _show(covers or [], "Its cover pools")
    if dry_run:
        click.echo(f"Would delete {count(len(overlays), 'overlay')}.")
        return
    if not deployment:
        require_no_leader(cluster, namespace)
    if ask and (overlays or deployment or covers):
        click.confirm(
            f"Stop {quote(deployment)} and delete them?" if deployment else "Delete them?", abort=True
        )
    hold = _stop(cluster, namespace, deployment) if deployment else None
    overlays = our_overlays(cluster)  # a reconciler may have made more before it stopped
    for overlay in overlays:
        if hold:
            hold.keep()
        with if_it_exists():
            cluster.delete(NODEOVERLAYS, overlay.name, uid=overlay.status.uid)
    click.echo(f"Deleted {count(len(overlays), 'overlay')}.")
    if covers is not None:
        _retire(cluster, again="veneer cleanup")


def _shed_covers(cluster: Cluster, namespace: str, dry_run: bool, ask: bool) -> None:
    if not (covers := [pool.name for pool in our_pools(cluster)]):
        click.echo("There are no cover pools.")
        return
    _show(covers, f"Veneer's cover pools at {cluster.host}")
    if dry_run:
        click.echo(f"Would shed {count(len(covers), 'cover pool')}.")
        return
    if ask:
        click.confirm("Shed them?", abort=True)
    with reconcilers_held_off(cluster, namespace):
        _retire(cluster, again="veneer cleanup --covers")


def _unmark(cluster: Cluster, namespace: str, dry_run: bool) -> None:
    marked = [claim.name for claim in all_claims(cluster) if claim.mark and not claim.leaving]
    if marked and not dry_run:
        with reconcilers_held_off(cluster, namespace):
            marked = take_marks_back(cluster)
    click.echo(f"{'Would take' if dry_run else 'Took'} the mark off {count(len(marked), 'NodeClaim')}.")


def _covers(cluster: Cluster) -> list[str] | None:
    """None if we may not look, as the chart's clean-up may not while cover is off."""
    try:
        return [pool.name for pool in our_pools(cluster)]
    except ApiError as error:
        if error.status != 403:
            raise
        click.echo(f"warning: cover pools were not looked for: {printable(str(error))}", err=True)
        return None


def _show(covers: list[str], title: str) -> None:
    if covers:
        print_table(f"{title}, deleted only if they have no nodes", ("NAME",), ([name] for name in covers))


def _stop(cluster: Cluster, namespace: str, deployment: str) -> Hold:
    name = deployment.rpartition("/")[2].strip()  # kubectl writes deployment/NAME
    if scale_to_zero(cluster, namespace, name):
        click.echo(f"Scaled {printable(name)} to zero. Waiting for its Lease.")
    else:
        click.echo(f"Found no Deployment {printable(name)}. Waiting for the Lease.")
    hold = Hold(cluster, namespace)
    hold.keep()
    return hold


def _retire(cluster: Cluster, again: str) -> None:
    for name, deleted in retire_covers(cluster).items():
        left = f"still has nodes, so it is left shedding them. Run `{again}` again once it has none"
        click.echo(f"Deleted cover pool {name}." if deleted else f"Cover pool {name} {left}.")
