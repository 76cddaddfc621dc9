"""What `plan`, `explain` and `status` start from: objects from files or the cluster, and commitments."""

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import click

from veneer import sources
from veneer.config import Config
from veneer.files.catalog import load_catalog
from veneer.files.documents import Document
from veneer.files.manifests import nodepools_in, of_kind, parsed, read_manifests
from veneer.files.scrape import Scrape, read_scrape
from veneer.karpenter.catalog import Catalog
from veneer.karpenter.fields import Json
from veneer.karpenter.nodeclaim import parse_nodeclaim
from veneer.karpenter.nodepool import parse_nodepool
from veneer.karpenter.overlay import Overlay, parse_overlay
from veneer.karpenter.unreadable import read_all, read_overlay
from veneer.policy.engine import Policy
from veneer.savings.commitments.ledger import Ledger
from veneer.savings.commitments.usage import Usage
from veneer.savings.planner import Observed, Plan, plan
from veneer.savings.steering.choices import ALREADY_WAITED
from veneer.sources.lumina.scrape import has_series, usage_in

if TYPE_CHECKING:
    from veneer.clients.kubernetes import Cluster

metrics_option = click.option(
    "--metrics", metavar="FILE", help="A saved scrape of Lumina, instead of Prometheus."
)
cluster_flag = click.option(
    "--cluster", "live", is_flag=True, help="Start from the cluster; PATHs go on top."
)


class Inputs(NamedTuple):
    catalog: Catalog
    documents: list[Document]  # every object in the files
    pool_manifests: dict[str, Json]  # by name, for what a NodePool value leaves out
    scrape: Scrape | None
    observed: Observed
    plan: Plan

    @property
    def overlays_afterwards(self) -> list[Overlay]:
        """Other people's overlays, and those that Veneer would have."""
        return [*(o for o in self.observed.overlays.values() if not o.ours), *self.plan.overlays.values()]


def connect(kubeconfig: str | None, context: str | None) -> "Cluster":
    from veneer.clients.kubernetes import Cluster  # slow to import

    return Cluster(kubeconfig, context)


def gather(config: Config, paths: Sequence[str], metrics: str | None, cluster: "Cluster | None") -> Inputs:
    catalog, documents = load_catalog(config.catalog.extra_files), read_manifests(paths)
    raw_pools, raw_overlays, raw_claims = _stored(cluster) if cluster else ([], [], [])
    readable, unreadable = read_all(raw_pools, parse_nodepool)
    pools = {pool.name: pool for pool in readable}
    manifests = {name: raw for raw in raw_pools if (name := raw["metadata"]["name"]) in pools}
    policy = Policy(config, catalog)
    for document in nodepools_in(documents):
        pool = parsed(document, parse_nodepool)
        stored = pools.get(pool.name)
        # A pool from a file reaches the cluster through the webhook.
        admitted = pool.with_requirements(policy.mutate(pool, stored).fixes)
        pools[pool.name] = admitted._replace(uid=stored.uid) if stored else admitted
        manifests[pool.name] = document.value
    overlays = [
        *map(read_overlay, raw_overlays),
        *(parsed(d, parse_overlay) for d in of_kind(documents, "NodeOverlay")),
    ]

    now, ledger = time.time(), Ledger()
    ledger.sync(map(parse_nodeclaim, raw_claims), now)
    scrape = read_scrape(metrics) if metrics else None
    usage = _usage(config, scrape, now, live=cluster is not None)
    observed = Observed(
        now,
        list(pools.values()),
        {o.name: o for o in overlays},
        usage,
        ledger.activity(now),
        [item for item in unreadable if item.name not in pools],
    )
    return Inputs(
        catalog, documents, manifests, scrape, observed, plan(config, catalog, observed, ALREADY_WAITED)
    )


def _stored(cluster: "Cluster") -> tuple[list[Json], list[Json], list[Json]]:
    from veneer.clients.kubernetes import NODECLAIMS, NODEOVERLAYS, NODEPOOLS, ApiError

    pools, overlays = list(cluster.list(NODEPOOLS)), list(cluster.list(NODEOVERLAYS))
    try:
        return pools, overlays, list(cluster.list(NODECLAIMS))
    except ApiError as error:
        click.echo(f"warning: recent launches are not counted: {error}", err=True)
        return pools, overlays, []


def _usage(config: Config, scrape: Scrape | None, now: float, live: bool) -> Usage | None:
    if scrape is not None:
        return usage_in(scrape, config, now) if has_series(scrape) else None
    # Offline, the default URL is no reason to touch the network.
    if not (
        config.has_aws and config.reads_commitments and (live or "prometheus_url" in config.model_fields_set)
    ):
        return None
    return sources.connect(config).read()
