"""`veneer doctor`: is the install working, and if not, which link is broken?"""

import sys
import time
from collections.abc import Callable, Iterable, Iterator

import click

from veneer.cli.options import cluster_options, config_option
from veneer.cli.render import print_table, styled
from veneer.clients.kubernetes import NODECLAIMS, NODEOVERLAYS, NODEPOOLS, ApiError, Cluster
from veneer.config import Config
from veneer.diagnosis import Result
from veneer.doctor.hooks import check_hooks
from veneer.doctor.karpenter import check_crds, check_feature_gate
from veneer.doctor.reconciler import check_commitments, check_leader
from veneer.files.catalog import load_catalog
from veneer.files.settings import load_config
from veneer.policy.engine import Policy
from veneer.text import count

_STYLES = {"ok": "green", "warning": "yellow", "failed": "bold red", "skipped": "dim"}


@click.command()
@config_option
@cluster_options
@click.option(
    "--skip",
    type=click.Choice(["webhook", "reconciler"]),
    multiple=True,
    help="A half that is not installed.",
)
def doctor(
    config_path: str | None, kubeconfig: str | None, context: str | None, skip: tuple[str, ...]
) -> None:
    """Check an install, and name what is broken. Changes nothing."""
    config = load_config(config_path)
    results = list(_examine(Cluster(kubeconfig, context), config, skip))
    rows = [
        (result.check, styled(result.status, _STYLES[result.status]), result.detail) for result in results
    ]
    print_table("", ("CHECK", "STATUS", "DETAIL"), rows)
    failed = sum(result.status == "failed" for result in results)
    click.echo(f"{count(failed, 'check')} failed." if failed else "No check failed.")
    sys.exit(1 if failed else 0)


def _examine(cluster: Cluster, config: Config, skip: tuple[str, ...]) -> Iterator[Result]:
    reconciler = "reconciler" not in skip
    crds = list(check_crds(cluster, (NODEPOOLS, NODECLAIMS, NODEOVERLAYS) if reconciler else (NODEPOOLS,)))
    yield from crds
    served = {result.check for result in crds if result.status == "ok"}
    if "webhook" not in skip and NODEPOOLS.plural in served:
        policy = Policy(config, load_catalog(config.catalog.extra_files))
        yield from _if_permitted("hooks", lambda: check_hooks(cluster, policy, time.time()))
    if reconciler:
        if NODEOVERLAYS.plural in served:
            yield check_feature_gate(cluster, time.time())
        yield from _if_permitted("reconciler", lambda: [check_leader(cluster)])
        yield from check_commitments(config)


def _if_permitted(name: str, check: Callable[[], Iterable[Result]]) -> Iterator[Result]:
    """A right that the caller lacks says nothing about the install."""
    try:
        yield from check()
    except ApiError as error:
        yield Result(name, "warning" if error.status == 403 else "failed", f"Not tested: {error}")
