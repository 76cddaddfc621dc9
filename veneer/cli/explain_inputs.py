"""What `explain` needs beyond the plan: node classes, DaemonSets and prices.

Each function adds to `remarks` what it had to assume.
"""

import unicodedata
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from veneer.cli.inputs import Inputs
from veneer.config import Config
from veneer.errors import UnavailableError
from veneer.explain import price_metric
from veneer.explain.wording import ESTIMATE_MARK
from veneer.files.documents import Document
from veneer.files.manifests import nodepools_in, of_kind, parsed
from veneer.files.prices import read_prices
from veneer.karpenter.fields import Json, field
from veneer.karpenter.labels import RESERVED
from veneer.karpenter.prices import Price, PriceList, estimate_prices
from veneer.karpenter.requirements import capacity_types
from veneer.scheduling.allocatable import parse_node_class
from veneer.scheduling.provisioning import PoolSpec, parse_pool_spec
from veneer.scheduling.workload import WORKLOAD_KINDS, Workload, parse_workload
from veneer.text import count, did_you_mean, quote, some

if TYPE_CHECKING:
    from veneer.clients.kubernetes import Cluster

T = TypeVar("T")
_STORED = {"EC2NodeClass": ("karpenter.k8s.aws/v1", "ec2nodeclasses"), "DaemonSet": ("apps/v1", "daemonsets")}


def workloads_in(inputs: Inputs) -> list[Workload]:
    _refuse_misspelled_kinds(inputs.documents)
    return [parsed(document, parse_workload) for document in of_kind(inputs.documents, *WORKLOAD_KINDS)]


def _refuse_misspelled_kinds(documents: list[Document]) -> None:
    """Other kinds are passed over, so a slip would change the answer in silence."""
    known = {kind.lower(): kind for kind in (*WORKLOAD_KINDS, *_STORED, "NodeOverlay")}
    for document in documents:
        kind = str(document.value.get("kind"))
        meant = known.get(unicodedata.normalize("NFKC", kind).strip(" .").lower(), kind)
        if meant != kind:
            problem = f"unknown kind {quote(kind)}.{did_you_mean(meant)}"
            raise document.source.error(document.line_of("kind"), problem)


def pool_specs(
    inputs: Inputs, cluster: "Cluster | None", max_pods: int | None, remarks: list[str]
) -> tuple[list[PoolSpec], list[Workload]]:
    """The pools as the webhook would admit them, and the DaemonSets that take room on their nodes."""
    classes = {
        each.name: each for each in _objects("EC2NodeClass", parse_node_class, inputs, cluster, remarks)
    }
    for document in nodepools_in(inputs.documents):
        parsed(document, lambda raw: parse_pool_spec(raw, classes))  # so that an error names its line
    specs = []
    for pool in inputs.observed.pools:
        spec = parse_pool_spec(inputs.pool_manifests[pool.name], classes)
        node_class = spec.node_class._replace(max_pods=max_pods or spec.node_class.max_pods)
        specs.append(spec._replace(pool=pool, node_class=node_class))
    if unknown := [spec.pool.name for spec in specs if not spec.node_class.name and not max_pods]:
        remarks.append(
            f"No EC2NodeClass was found for {some(unknown)}, so network interfaces limit the pods on a node. "
            "Give its manifest, or --max-pods."
        )
    return specs, _objects("DaemonSet", parse_workload, inputs, cluster, remarks)


def _objects(
    kind: str, parse: Callable[[Json], T], inputs: Inputs, cluster: "Cluster | None", remarks: list[str]
) -> list[T]:
    """The cluster's objects of a kind, with the files' on top."""
    found = {_identity(raw): parse(raw) for raw in _stored(kind, cluster, remarks)} if cluster else {}
    for document in of_kind(inputs.documents, kind):
        found[parsed(document, _identity)] = parsed(document, parse)
    return list(found.values())


def _identity(raw: Json) -> tuple[str, str]:
    return field(raw, "metadata.namespace", str) or "default", field(raw, "metadata.name", str)


def _stored(kind: str, cluster: "Cluster", remarks: list[str]) -> list[Json]:
    from veneer.clients.kubernetes import ApiError, Resource  # slow to import

    try:
        return [{**item, "kind": kind} for item in cluster.list(Resource(*_STORED[kind]))]
    except ApiError as error:
        if error.status != 404:
            remarks.append(f"The cluster's {kind} objects are left out: {str(error).rstrip('.')}.")
        return []


def price_list(
    config: Config, inputs: Inputs, path: str | None, live: bool, remarks: list[str]
) -> tuple[str, PriceList]:
    """The best prices to be had, and where they are from: file, metric or estimate."""
    if path:
        source, prices = "file", read_prices(path)
        remarks += _gaps(prices, inputs)
    elif prices := _from_metric(config, inputs, live, remarks):
        source = "metric"
        if any(price.estimated for price in prices):
            remarks.append(
                f"Prices marked {ESTIMATE_MARK} are estimates. Karpenter's price metric includes overlays, "
                "and for these either the pools' overlays differ or one replaced the price. "
                "Give --prices for exact ones."
            )
    else:
        source, prices = "estimate", list(estimate_prices(inputs.catalog))
        remarks.append(
            f"Prices marked {ESTIMATE_MARK} are estimates from vCPUs and memory, alike for all generations. "
            "Give --prices for real ones."
        )
    return source, PriceList(prices, inputs.catalog)


def _gaps(prices: list[Price], inputs: Inputs) -> list[str]:
    listed = {price.capacity_type for price in prices} | {RESERVED}
    wanted = {kind for pool in inputs.observed.pools for kind in capacity_types(pool.requirements)}
    gaps = [
        f"The price file has no {kind} price, so nothing launches as {kind} here."
        for kind in sorted(wanted - listed)
    ]
    if unknown := sorted({price.instance_type for price in prices} - inputs.catalog.by_name.keys()):
        gaps.append(
            f"The price file has {count(len(unknown), 'type')} that Veneer's catalog lacks: {some(unknown)}."
        )
    return gaps


def _from_metric(config: Config, inputs: Inputs, live: bool, remarks: list[str]) -> list[Price]:
    samples: list[price_metric.Sample] = []
    if inputs.scrape is not None:
        samples += inputs.scrape.get(price_metric.METRIC, ())
    elif live and config.has_aws:
        from veneer.clients.prometheus import PrometheusClient  # slow to import

        client = PrometheusClient(config)
        query = f"max by ({', '.join(price_metric.LABELS)}) ({price_metric.METRIC}{client.selector()})"
        try:
            samples += [(series.labels, series.value) for series in client.query(query)]
        except UnavailableError as error:
            remarks.append(f"Karpenter's price metric was not read. {error}")
    observed = inputs.observed
    return price_metric.list_prices(samples, list(observed.overlays.values()), observed.pools, inputs.catalog)
