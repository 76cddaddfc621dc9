"""What `explain` needs beyond the plan: workloads, node classes and DaemonSets."""

import unicodedata
from typing import TYPE_CHECKING

from veneer.cli.explain.objects import STORED, Objects
from veneer.cli.inputs import Inputs
from veneer.files.documents import Document
from veneer.karpenter.labels import EC2
from veneer.karpenter.nodeclass import NodeClass, parse_node_class
from veneer.repository.manifests import nodepools_in, of_kind, parsed
from veneer.scheduling.provisioning import PoolSpec, parse_pool_spec, subnet_zones
from veneer.scheduling.waiting import (
    counted_elsewhere,
    has_a_node,
    identity,
)
from veneer.scheduling.workload import WORKLOAD_KINDS, Workload
from veneer.text import count, did_you_mean, quote, some

if TYPE_CHECKING:
    from veneer.clients.kubernetes import Cluster


def workloads_in(
    inputs: Inputs, cluster: "Cluster | None" = None, remarks: list[str] | None = None
) -> list[Workload]:
    """Each pod once, however many objects of a dump stand for it."""
    _refuse_misspelled_kinds(inputs.documents)
    objects = Objects(inputs.documents, cluster, [] if remarks is None else remarks)
    given = {parsed(each, identity): each for each in of_kind(inputs.documents, *WORKLOAD_KINDS, "DaemonSet")}
    own = [
        document
        for document in of_kind(inputs.documents, *WORKLOAD_KINDS)
        if not parsed(document, lambda raw: counted_elsewhere(raw, given))
    ]
    # With nothing else to ask about, a running pod stands for another like it.
    waiting = [document for document in own if not parsed(document, has_a_node)] or own
    if placed := len(own) - len(waiting):
        objects.remarks.append(f"Left out, as they run or have ended: {count(placed, 'pod')}.")
    return [parsed(document, objects.workload) for document in waiting]


def _refuse_misspelled_kinds(documents: list[Document]) -> None:
    """Other kinds are passed over, so a slip would change the answer in silence."""
    known = {kind.lower(): kind for kind in (*WORKLOAD_KINDS, *STORED, "NodeOverlay")}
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
    objects = Objects(inputs.documents, cluster, remarks)
    read = objects.of("EC2NodeClass", lambda raw: (parse_node_class(raw), subnet_zones(raw)))
    classes, zones = {each.name: each for each, _ in read}, {each.name: zones for each, zones in read}
    for document in nodepools_in(inputs.documents):
        parsed(document, lambda raw: parse_pool_spec(raw, classes))  # so that an error names its line
    specs = []
    for pool in inputs.pools_afterwards:
        spec = parse_pool_spec(inputs.pool_manifests[pool.name], classes)
        node_class = spec.node_class if pool.provider is EC2 else NodeClass()
        node_class = node_class._replace(max_pods=max_pods or node_class.max_pods)
        written = spec.pool if spec.pool.listed != pool.listed else None
        subnets = zones.get(node_class.name, ())
        specs.append(spec._replace(pool=pool, node_class=node_class, zones=subnets, written=written))
    unknown = [s.pool.name for s in specs if s.pool.provider is EC2 and not s.node_class.name]
    if unknown and not max_pods:
        remarks.append(
            f"No EC2NodeClass was found for {some(unknown)}, so network interfaces limit the pods on a node. "
            "Give its manifest, or --max-pods."
        )
    return specs, objects.of("DaemonSet", objects.workload)
