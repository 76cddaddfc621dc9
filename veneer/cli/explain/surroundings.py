"""The volumes and the running pods that bear on a workload. They are read only for one that they can."""

from collections.abc import Sequence

from veneer.cli.explain.objects import Objects
from veneer.repository.manifests import of_kind, parsed
from veneer.scheduling.neighbours import Neighbours, parse_host
from veneer.scheduling.volumes import Storage, parse_storage_class, parse_volume, parse_volume_claim
from veneer.scheduling.waiting import counted_elsewhere, identity
from veneer.scheduling.workload import WORKLOAD_KINDS, Workload


def storage_for(workloads: Sequence[Workload], objects: Objects) -> Storage:
    if not any(workload.mounts for workload in workloads):
        return Storage()
    return Storage(
        objects.of("PersistentVolumeClaim", parse_volume_claim),
        objects.of("PersistentVolume", parse_volume),
        objects.of("StorageClass", parse_storage_class),
        objects.has_all("PersistentVolumeClaim", "PersistentVolume", "StorageClass"),
    )


def neighbours_of(workloads: Sequence[Workload], objects: Objects) -> Neighbours:
    # A pod with no rule of its own may still have a label that another pod keeps away from.
    if not any(workload.rules or workload.labels for workload in workloads):
        return Neighbours()
    namespaces = {each.name: each.labels for each in objects.of("Namespace", parse_host)}
    neighbours = Neighbours(objects.of("Node", parse_host), namespaces)
    given = {parsed(each, identity): each for each in of_kind(objects.documents, *WORKLOAD_KINDS)}
    for raw in objects.stored("Pod"):
        if identity(raw) not in given:
            neighbours.add_pod(raw)
    for document in of_kind(objects.documents, "Pod"):
        if not parsed(document, lambda raw: counted_elsewhere(raw, given)):
            parsed(document, neighbours.add_pod)
    neighbours.complete = objects.has_all("Node", "Pod")
    return neighbours
