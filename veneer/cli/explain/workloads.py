"""What `explain` needs beyond the plan: workloads, node classes and DaemonSets."""

import unicodedata
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from veneer.cli.inputs import Inputs
from veneer.files.documents import Document
from veneer.karpenter.fields import Json
from veneer.karpenter.labels import EC2
from veneer.karpenter.nodeclass import NodeClass, parse_node_class
from veneer.karpenter.unreadable import read_all
from veneer.repository.manifests import nodepools_in, of_kind, parsed
from veneer.scheduling.provisioning import PoolSpec, parse_pool_spec
from veneer.scheduling.waiting import (
    LimitRange,
    counted_elsewhere,
    default_requests,
    has_a_node,
    identity,
    parse_limit_range,
)
from veneer.scheduling.workload import WORKLOAD_KINDS, Workload, parse_workload
from veneer.text import count, did_you_mean, quote, some

if TYPE_CHECKING:
    from veneer.clients.kubernetes import Cluster


T = TypeVar("T")
_STORED = {
    "EC2NodeClass": ("karpenter.k8s.aws/v1", "ec2nodeclasses"),
    "DaemonSet": ("apps/v1", "daemonsets"),
    "LimitRange": ("v1", "limitranges"),
}


def workloads_in(
    inputs: Inputs, cluster: "Cluster | None" = None, remarks: list[str] | None = None
) -> list[Workload]:
    """Each pod once, however many objects of a dump stand for it."""
    _refuse_misspelled_kinds(inputs.documents)
    objects = _Objects(inputs, cluster, [] if remarks is None else remarks)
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
    objects = _Objects(inputs, cluster, remarks)
    classes = {each.name: each for each in objects.of("EC2NodeClass", parse_node_class)}
    for document in nodepools_in(inputs.documents):
        parsed(document, lambda raw: parse_pool_spec(raw, classes))  # so that an error names its line
    specs = []
    for pool in inputs.pools_afterwards:
        spec = parse_pool_spec(inputs.pool_manifests[pool.name], classes)
        node_class = spec.node_class if pool.provider is EC2 else NodeClass()
        node_class = node_class._replace(max_pods=max_pods or node_class.max_pods)
        specs.append(spec._replace(pool=pool, node_class=node_class))
    unknown = [s.pool.name for s in specs if s.pool.provider is EC2 and not s.node_class.name]
    if unknown and not max_pods:
        remarks.append(
            f"No EC2NodeClass was found for {some(unknown)}, so network interfaces limit the pods on a node. "
            "Give its manifest, or --max-pods."
        )
    return specs, objects.of("DaemonSet", objects.workload)


class _Objects:
    """The cluster's objects, with the files' on top. What had to be assumed goes into `remarks`."""

    def __init__(self, inputs: Inputs, cluster: "Cluster | None", remarks: list[str]) -> None:
        self._documents, self._cluster, self.remarks = inputs.documents, cluster, remarks

    def of(self, kind: str, parse: Callable[[Json], T]) -> list[T]:
        stored, unreadable = read_all(self._stored(kind), lambda raw: (identity(raw), parse(raw)))
        if unreadable:
            self.remarks.append(
                f"Left out, as they can't be read: {kind} {some([u.name for u in unreadable])}."
            )
        found = dict(stored)
        for document in of_kind(self._documents, kind):
            found[parsed(document, identity)] = parsed(document, parse)
        return list(found.values())

    def workload(self, raw: Json) -> Workload:
        workload = parse_workload(raw, default_requests(raw, self._ranges))
        if workload != parse_workload(raw):
            self.remarks.append(f"A LimitRange gives {workload.name} the requests that it leaves out.")
        return workload

    @cached_property
    def _ranges(self) -> list[LimitRange]:
        return self.of("LimitRange", parse_limit_range)

    def _stored(self, kind: str) -> list[Json]:
        if self._cluster is None:
            return []
        from veneer.clients.kubernetes import ApiError, Resource  # slow to import

        try:
            return [{**item, "kind": kind} for item in self._cluster.list(Resource(*_STORED[kind]))]
        except ApiError as error:
            if error.status != 404:
                self.remarks.append(f"The cluster's {kind} objects are left out: {str(error).rstrip('.')}.")
            return []
