"""`veneer doctor`: is the install working, and if not, which link is broken?"""

import time
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import click

from veneer.cli.contexts import fleet_options, report_on
from veneer.cli.inputs import gather, settings
from veneer.cli.options import config_option
from veneer.cli.render import print_table, styled
from veneer.clients.kubernetes import NODECLAIMS, NODEOVERLAYS, NODEPOOLS, ApiError, Cluster
from veneer.config import Config
from veneer.diagnosis import Result
from veneer.doctor.cover import check_covers
from veneer.doctor.hooks import check_hooks
from veneer.doctor.karpenter import check_crds, check_feature_gate, check_version
from veneer.doctor.moves import check_moves, unless_moving
from veneer.doctor.network import check_network
from veneer.doctor.reconciler import check_commitments, check_leader
from veneer.files.catalog import load_catalog
from veneer.karpenter.fields import Json
from veneer.policy.engine import Policy
from veneer.savings.steering import pricing_pass
from veneer.savings.steering.records import paused_until
from veneer.text import count

_STYLES = {"ok": "green", "warning": "yellow", "failed": "bold red", "skipped": "dim"}


class _Diagnosis(NamedTuple):
    results: list[Result]

    @property
    def healthy(self) -> bool:
        return not self._with("failed")

    @property
    def summary(self) -> str:
        failed, warned = self._with("failed"), self._with("warning")
        worst = [f"{result.check}: {result.detail}" for result in [*failed, *warned][:1]]
        return "; ".join([f"{count(len(failed), 'check')} failed, {count(len(warned), 'warning')}", *worst])

    def as_json(self) -> Json:
        return {"checks": [result._asdict() for result in self.results]}

    def show(self) -> None:
        rows = [(check, styled(status, _STYLES[status]), detail) for check, status, detail in self.results]
        print_table("", ("CHECK", "STATUS", "DETAIL"), rows)
        click.echo(
            "No check failed." if self.healthy else f"{count(len(self._with('failed')), 'check')} failed."
        )

    def _with(self, status: str) -> list[Result]:
        return [result for result in self.results if result.status == status]


@click.command()
@config_option
@fleet_options
@click.option(
    "--skip",
    type=click.Choice(["webhook", "reconciler"]),
    multiple=True,
    help="A half that is not installed.",
)
def doctor(
    config_path: str | None,
    kubeconfig: str | None,
    contexts: tuple[str, ...],
    all_contexts: bool,
    output: str,
    skip: tuple[str, ...],
) -> None:
    """Check an install, and name what is broken. Changes nothing."""

    def examine(cluster: Cluster) -> _Diagnosis:
        return _Diagnosis(list(_examine(cluster, settings(config_path, cluster), skip)))

    report_on(examine, kubeconfig, contexts, all_contexts, output)


def _examine(cluster: Cluster, config: Config, skip: tuple[str, ...]) -> Iterator[Result]:
    reconciler = "reconciler" not in skip
    crds = list(check_crds(cluster, (NODEPOOLS, NODECLAIMS, NODEOVERLAYS) if reconciler else (NODEPOOLS,)))
    crds = [unless_moving(each, config) if each.check == NODEOVERLAYS.plural else each for each in crds]
    yield from crds
    served = {result.check for result in crds if result.status == "ok"}
    if "webhook" not in skip and NODEPOOLS.plural in served:
        policy = Policy(config, load_catalog(config.catalog.extra_files))
        yield from _if_permitted("hooks", lambda: check_hooks(cluster, policy, time.time()))
        yield from _if_permitted("network", lambda: check_network(cluster, config.network, policy.catalog))
    if reconciler:
        yield from check_version(cluster)
        if NODEOVERLAYS.plural in served:
            yield unless_moving(check_feature_gate(cluster, time.time()), config)
        yield from _if_permitted("reconciler", lambda: [check_leader(cluster)])
        yield from check_commitments(config)
        if all(result.status != "failed" for result in crds):
            yield from _steering(cluster, config)


def _steering(cluster: Cluster, config: Config) -> Iterator[Result]:
    inputs = gather(config, (), None, cluster, commitments=False)
    observed = inputs.observed
    pools, overlays = len(observed.pools), observed.overlays.values()
    text, too_long = pricing_pass.estimate(pools, overlays, config, inputs.catalog)
    yield Result("pricing pass", "warning" if too_long else "ok", text)
    if paused_until(observed.overlays, observed.pools) > observed.now:
        yield Result("pause", "warning", "Discounts are withdrawn until `veneer resume`, or the pause's end.")
    for subject, reason, message in inputs.plan.problems:
        if subject and reason == "Unreadable":
            yield Result("objects", "warning", f"{subject.kind} {subject.name}: {message}")
    yield from check_covers(cluster, observed, inputs.plan)
    yield from check_moves(observed, config)


def _if_permitted(name: str, check: Callable[[], Iterable[Result]]) -> Iterator[Result]:
    """A right that the caller lacks says nothing about the install."""
    try:
        yield from check()
    except ApiError as error:
        yield Result(name, "warning" if error.status == 403 else "failed", f"Not tested: {error}")
