"""A cluster's objects with the files' on top, as `explain` looks them up."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from veneer.files.documents import Document
from veneer.karpenter.fields import Json
from veneer.karpenter.unreadable import read_all
from veneer.repository.manifests import of_kind, parsed
from veneer.scheduling.waiting import LimitRange, default_requests, identity, parse_limit_range
from veneer.scheduling.workload import Workload, parse_workload
from veneer.text import some

if TYPE_CHECKING:
    from veneer.clients.kubernetes import Cluster

T = TypeVar("T")
STORED = {
    "EC2NodeClass": ("karpenter.k8s.aws/v1", "ec2nodeclasses"),
    "DaemonSet": ("apps/v1", "daemonsets"),
    "LimitRange": ("v1", "limitranges"),
    "PersistentVolumeClaim": ("v1", "persistentvolumeclaims"),
    "PersistentVolume": ("v1", "persistentvolumes"),
    "StorageClass": ("storage.k8s.io/v1", "storageclasses"),
    "Namespace": ("v1", "namespaces"),
    "Node": ("v1", "nodes"),
    "Pod": ("v1", "pods"),
}


class Objects:
    """What had to be assumed goes into `remarks`."""

    def __init__(self, documents: list[Document], cluster: "Cluster | None", remarks: list[str]) -> None:
        self.documents, self._cluster, self.remarks = documents, cluster, remarks
        self._listed: set[str] = set()

    def of(self, kind: str, parse: Callable[[Json], T]) -> list[T]:
        stored, unreadable = read_all(self.stored(kind), lambda raw: (identity(raw), parse(raw)))
        if unreadable:
            self.remarks.append(
                f"Left out, as they can't be read: {kind} {some([u.name for u in unreadable])}."
            )
        found = dict(stored)
        for document in of_kind(self.documents, kind):
            found[parsed(document, identity)] = parsed(document, parse)
        return list(found.values())

    def has_all(self, *kinds: str) -> bool:
        """Whether the cluster's objects of these kinds were read."""
        return self._listed.issuperset(kinds)

    def workload(self, raw: Json) -> Workload:
        workload = parse_workload(raw, default_requests(raw, self._ranges))
        if workload != parse_workload(raw):
            self.remarks.append(f"A LimitRange gives {workload.name} the requests that it leaves out.")
        return workload

    @cached_property
    def _ranges(self) -> list[LimitRange]:
        return self.of("LimitRange", parse_limit_range)

    def stored(self, kind: str) -> Iterator[Json]:
        if self._cluster is None:
            return
        from veneer.clients.kubernetes import ApiError, Resource  # slow to import

        try:
            yield from ({**item, "kind": kind} for item in self._cluster.list(Resource(*STORED[kind])))
            self._listed.add(kind)
        except ApiError as error:
            if error.status != 404:
                self.remarks.append(f"The cluster's {kind} objects are left out: {str(error).rstrip('.')}.")
