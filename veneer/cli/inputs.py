"""What `plan`, `explain` and `status` start from: objects from files or the cluster, and commitments."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import click

from veneer import sources
from veneer.cli.paths import read_paths
from veneer.config import Config
from veneer.errors import InputError
from veneer.files.catalog import load_catalog
from veneer.files.documents import Document
from veneer.files.scrape import Scrape, read_scrape
from veneer.files.settings import load_config
from veneer.karpenter.catalog import Catalog
from veneer.karpenter.fields import Json
from veneer.karpenter.nodeclaim import parse_nodeclaim
from veneer.karpenter.nodepool import NodePool, parse_nodepool
from veneer.karpenter.overlay import Overlay, parse_overlay
from veneer.karpenter.unreadable import read_all, read_overlay
from veneer.policy.engine import Policy
from veneer.policy.findings import Finding
from veneer.policy.known import Known
from veneer.preferences.cover import COVER_CPU
from veneer.repository.manifests import nodepools_in, of_kind, parsed
from veneer.repository.reading import AS_IT_IS, Reading
from veneer.savings.commitments.ledger import Activity, Ledger
from veneer.savings.commitments.usage import Usage
from veneer.savings.planner import Observed, Plan, plan
from veneer.savings.steering.memory import ALREADY_WAITED
from veneer.savings.steering.observed import Listed, Lists, observe
from veneer.scheduling.workload import parse_daemon
from veneer.sources.lumina.scrape import has_series, usage_in

if TYPE_CHECKING:
    from veneer.clients.kubernetes import Cluster

T = TypeVar("T")

metrics_option = click.option(
    "--metrics", metavar="FILE", help="A saved scrape of Lumina, instead of Prometheus."
)
cluster_flag = click.option(
    "--cluster", "live", is_flag=True, help="Start from the cluster; PATHs go on top."
)


class Inputs(NamedTuple):
    config: Config  # with what the source filled in
    catalog: Catalog
    documents: list[Document]  # every object in the files
    pool_manifests: dict[str, Json]  # by name, planned cover pools too
    scrape: Scrape | None
    observed: Observed
    plan: Plan
    denied: Mapping[str, Finding] = {}  # the pools in the files that the webhook would refuse, and why

    @property
    def overlays_afterwards(self) -> list[Overlay]:
        """Other people's overlays, and those that Veneer would have."""
        return [*(o for o in self.observed.overlays.values() if not o.ours), *self.plan.overlays.values()]

    @property
    def pools_afterwards(self) -> list[NodePool]:
        """Other people's pools, and the cover pools that Veneer would have."""
        covers = (parse_nodepool(cover.manifest()) for cover in self.plan.covers.values())
        return [*(pool for pool in self.observed.pools if not pool.managed), *covers]


def connect(kubeconfig: str | None, context: str | None) -> "Cluster":
    from veneer.clients.kubernetes import Cluster  # slow to import

    return Cluster(kubeconfig, context)


def settings(config_path: str | None, cluster: "Cluster | None") -> Config:
    """A command that looks at a cluster judges it by its own settings, unless it is given others."""
    if cluster is None:
        return load_config(config_path)
    from veneer.cli.installed import installed_settings  # slow to import

    return installed_settings(config_path, cluster)


def gather(
    config: Config,
    paths: Sequence[str],
    metrics: str | None,
    cluster: "Cluster | None",
    commitments: bool = True,
    reading: Reading = AS_IT_IS,
) -> Inputs:
    catalog, documents = load_catalog(config.catalog.extra_files), read_paths(paths, reading)
    raw_pools = list(_pools_in(cluster)) if cluster else []
    readable, unreadable = read_all(raw_pools, parse_nodepool)
    pools = {pool.name: pool for pool in readable}
    manifests = {name: raw for raw in raw_pools if (name := raw["metadata"]["name"]) in pools}
    policy, denied = Policy(config, catalog), {}
    known = Known.of((document.value for document in documents), raw_pools)
    for document in nodepools_in(documents):
        pool = parsed(document, parse_nodepool)
        stored = pools.get(pool.name)
        # A pool from a file reaches the cluster through the webhook.
        admitted = pool.with_requirements(policy.mutate(pool, stored, known).fixes)
        if errors := policy.validate(admitted, stored, known).errors:
            denied[pool.name] = errors[0]
        pools[pool.name] = admitted._replace(uid=stored.uid) if stored else admitted
        manifests[pool.name] = document.value
    wants_cover = any(COVER_CPU in dict(pool.annotations) for pool in pools.values())
    live = _listed_in(cluster, config, wants_cover) if cluster else Lists()
    lists = Lists(
        Listed(list(pools.values()), [item for item in unreadable if item.name not in pools]),
        _with_files(live.overlays, of_kind(documents, "NodeOverlay"), parse_overlay),
        _with_files(live.claims, of_kind(documents, "NodeClaim"), parse_nodeclaim),
        _with_files(live.daemons, of_kind(documents, "DaemonSet") if wants_cover else (), parse_daemon),
    )
    ledger = Ledger(config.commitments.stale_after.instances)
    scrape, usage = read_scrape(metrics) if metrics else None, None
    if commitments:
        activity = observe(time.time(), lists, None, ledger).activity
        config, usage = _usage(config, scrape, activity, live=cluster is not None)
    observed = observe(time.time(), lists, usage, ledger)
    planned = plan(config, catalog, observed, ALREADY_WAITED)
    if cluster and planned.moves.unseen:
        from veneer.reconciler.occupancy import look_at  # slow to import

        observed = observed._replace(occupants=look_at(cluster, planned.moves.unseen, observed.now))
        planned = plan(config, catalog, observed, ALREADY_WAITED)
    for name, cover in planned.covers.items():
        manifests[name] = {**manifests.get(name, {}), **cover.manifest()}
    return Inputs(config, catalog, documents, manifests, scrape, observed, planned, denied)


def require_commitments(inputs: Inputs, metrics: str | None) -> None:
    if metrics and inputs.observed.usage is None:
        raise InputError(f"{metrics}: no Lumina series in it. Save Lumina's /metrics page.")


def _pools_in(cluster: "Cluster") -> Iterator[Json]:
    from veneer.clients.kubernetes import NODEPOOLS

    return cluster.list(NODEPOOLS)


def _listed_in(cluster: "Cluster", config: Config, with_daemons: bool) -> Lists:
    """All but the pools. It goes on without what the reconciler would go on without."""
    from veneer.clients.kubernetes import DAEMONSETS, NODECLAIMS, NODEOVERLAYS, ApiError, Resource

    def if_allowed(resource: Resource, parse: Callable[[Json], T], consequence: str) -> Listed[T]:
        try:
            return Listed(*read_all(cluster.list(resource), parse))
        except ApiError as error:
            click.echo(f"warning: {consequence}: {error}", err=True)
            return Listed(missing=f"{consequence}: {error}")

    try:
        overlays = Listed([read_overlay(raw) for raw in cluster.list(NODEOVERLAYS)])
    except ApiError as error:
        if error.status != 404 or not config.cover.move:
            raise
        overlays = Listed(missing=str(error))
    lists = Lists(
        overlays=overlays, claims=if_allowed(NODECLAIMS, parse_nodeclaim, "recent launches are not counted")
    )
    unseen = "DaemonSets that would rule out cover are not seen"
    return lists._replace(daemons=if_allowed(DAEMONSETS, parse_daemon, unseen)) if with_daemons else lists


def _with_files(listed: Listed[T], documents: Iterable[Document], parse: Callable[[Json], T]) -> Listed[T]:
    return listed._replace(items=[*listed.items, *(parsed(document, parse) for document in documents)])


def _usage(
    config: Config, scrape: Scrape | None, activity: Activity, live: bool
) -> tuple[Config, Usage | None]:
    if scrape is not None:
        return config, usage_in(scrape, config, time.time()) if has_series(scrape) else None
    # Offline, the default URL is no reason to touch the network.
    asked = live or config.has_prometheus or config.commitments.source != "lumina"
    if not (config.has_aws and config.reads_commitments and asked):
        return config, None
    source = sources.connect(config)
    return source.config, source.read(activity.instance_ids)
