"""Where a pod's persistent volumes let it run."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import product
from typing import NamedTuple

from veneer.karpenter.fields import Json, field, mappings
from veneer.karpenter.labels import ALIASES, ZONE
from veneer.karpenter.requirements import Requirement, parse_requirements, satisfiable
from veneer.scheduling.pod_rules import HOSTNAME
from veneer.scheduling.workload import Mount, Term, Workload

_DEFAULT_CLASS = "storageclass.kubernetes.io/is-default-class"
_ZONE_KEYS = {**ALIASES, "topology.ebs.csi.eks.amazonaws.com/zone": ZONE}


class VolumeClaim(NamedTuple):
    namespace: str
    name: str
    volume: str = ""
    storage_class: str | None = None  # None for the default one


class Volume(NamedTuple):
    name: str
    terms: tuple[Term, ...]  # a node must meet one, if there are any


class StorageClass(NamedTuple):
    name: str
    terms: tuple[Term, ...]
    default: bool
    waits: bool  # it makes the volume once the pod has a node


def parse_volume_claim(raw: Json) -> VolumeClaim:
    named = field(raw, "spec", dict).get("storageClassName") is not None
    return VolumeClaim(
        field(raw, "metadata.namespace", str) or "default",
        field(raw, "metadata.name", str),
        field(raw, "spec.volumeName", str),
        field(raw, "spec.storageClassName", str) if named else None,
    )


def parse_volume(raw: Json) -> Volume:
    path, spec = "spec.nodeAffinity.required.nodeSelectorTerms", field(raw, "spec", dict)
    terms = [
        _term(term.get("matchExpressions"), f"{path}[{index}].matchExpressions")
        for index, term in enumerate(mappings(raw, path))
    ]
    if "local" in spec or "hostPath" in spec:  # Karpenter takes it that the pod can start afresh elsewhere
        terms = [tuple(each for each in term if each.key != HOSTNAME) for term in terms]
    return Volume(field(raw, "metadata.name", str), tuple(terms))


def parse_storage_class(raw: Json) -> StorageClass:
    terms = (
        _term(
            [{**each, "operator": "In"} for each in mappings(term, "matchLabelExpressions")],
            f"allowedTopologies[{index}].matchLabelExpressions",
        )
        for index, term in enumerate(mappings(raw, "allowedTopologies"))
    )
    return StorageClass(
        field(raw, "metadata.name", str),
        tuple(terms),
        field(raw, "metadata.annotations", dict).get(_DEFAULT_CLASS) == "true",
        raw.get("volumeBindingMode") == "WaitForFirstConsumer",
    )


def _term(expressions: object, path: str) -> Term:
    parsed = parse_requirements(expressions, path)
    return tuple(each._replace(key=_ZONE_KEYS.get(each.key, each.key)) for each in parsed)


class _Need(NamedTuple):
    """What one volume comes to."""

    name: str
    terms: tuple[Term, ...] = ()
    obstacle: str = ""
    unseen: str = ""  # the object that would tell


class Storage:
    def __init__(
        self,
        claims: Iterable[VolumeClaim] = (),
        volumes: Iterable[Volume] = (),
        classes: Iterable[StorageClass] = (),
        complete: bool = False,
    ) -> None:
        """`complete` says that these are all of a cluster's, so what isn't here doesn't exist."""
        self._claims = {(claim.namespace, claim.name): claim for claim in claims}
        self._volumes = {volume.name: volume for volume in volumes}
        self._classes = {each.name: each for each in classes}
        self._default = next((each.name for each in self._classes.values() if each.default), None)
        self._complete = complete

    def attach(self, workload: Workload) -> list[Workload]:
        """The workload with its volumes' demands. A StatefulSet's replicas may differ, and so come apart."""
        if not workload.mounts:
            return [workload]
        numbered = any(mount.numbered for mount in workload.mounts)
        replicas = Counter(
            _together(list(self._needs(workload, n))) for n in range(workload.replicas if numbered else 1)
        )
        return [
            workload._replace(
                replicas=pods if numbered else workload.replicas, volumes=need.terms, obstacle=need.obstacle
            )
            for need, pods in replicas.items()
        ] or [workload]

    def unseen(self, workload: Workload) -> list[str]:
        """The objects that would have to be known to tell where its volumes are."""
        return list(dict.fromkeys(need.unseen for need in self._needs(workload, 0) if need.unseen))

    def _needs(self, workload: Workload, ordinal: int) -> Iterator[_Need]:
        return (self._need(workload.namespace, mount, ordinal) for mount in workload.mounts)

    def _need(self, namespace: str, mount: Mount, ordinal: int) -> _Need:
        name = f"{mount.claim}-{ordinal}" if mount.numbered else mount.claim
        if (claim := self._claims.get((namespace, name))) is None:
            if mount.templated:
                return self._new_volume(mount.claim, mount.storage_class, exists=False)
            return self._missing(name, f"PersistentVolumeClaim {name}")
        if not claim.volume:
            return self._new_volume(name, claim.storage_class, exists=True)
        if volume := self._volumes.get(claim.volume):
            return _Need(name, volume.terms)
        return self._missing(name, f"PersistentVolume {claim.volume}")

    def _new_volume(self, name: str, class_name: str | None, exists: bool) -> _Need:
        if class_name == "":
            return _Need(name, obstacle=f"its claim {name} has neither a volume nor a StorageClass")
        if (chosen := self._classes.get(class_name or self._default or "")) is None:
            return self._missing(
                name, f"StorageClass {class_name}" if class_name else "a default StorageClass"
            )
        if chosen.waits:
            return _Need(name, chosen.terms)
        if exists and self._complete:
            late = (
                f"its claim {name} has no volume yet, and StorageClass {chosen.name} doesn't wait for a node"
            )
            return _Need(name, obstacle=late)
        return _Need(name, chosen.terms, unseen=f"the volume that StorageClass {chosen.name} makes at once")

    def _missing(self, name: str, what: str) -> _Need:
        if self._complete:
            return _Need(name, obstacle=f"it needs {what}, which doesn't exist")
        return _Need(name, unseen=what)


def _together(needs: list[_Need]) -> _Need:
    if obstacle := next((need.obstacle for need in needs if need.obstacle), ""):
        return _Need("", obstacle=obstacle)
    placed = [need for need in needs if need.terms]
    terms: list[Term] = [()]
    for need in placed:
        joined = (tuple(dict.fromkeys(ours + theirs)) for ours, theirs in product(terms, need.terms))
        terms = list(dict.fromkeys(filter(_possible, joined)))
    if terms:
        return _Need("", tuple(terms) if placed else ())
    places = ", ".join(f"{need.name} needs {' and '.join(map(str, need.terms[0]))}" for need in placed)
    return _Need("", obstacle=f"its volumes are in different zones, and no node is in both: {places}")


def _possible(term: tuple[Requirement, ...]) -> bool:
    return all(satisfiable([r for r in term if r.key == each.key]) for each in term)
