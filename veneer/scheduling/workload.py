"""Pods that wait for a node, as Karpenter's scheduler sees them."""

from collections.abc import Iterator
from typing import NamedTuple

from veneer.karpenter.fields import Json, SchemaError, field, mappings, string_map, typed
from veneer.karpenter.quantities import NOTHING, Resources, largest, parse_resources, total
from veneer.karpenter.requirements import Requirement, label_requirement, parse_requirements
from veneer.scheduling.pod_rules import AFFINITY, ANTI_AFFINITY, SPREAD, Port, Rule, parse_ports, parse_rules
from veneer.scheduling.taints import PREFER_NO_SCHEDULE, Toleration, parse_tolerations

Term = tuple[Requirement, ...]

_TEMPLATED = ("spec.template.spec", "spec.replicas")
# Where each kind keeps its pod's spec, and its number of pods.
_PATHS = {
    "Pod": ("spec", ""),
    "Deployment": _TEMPLATED,
    "StatefulSet": _TEMPLATED,
    "ReplicaSet": _TEMPLATED,
    "Job": ("spec.template.spec", "spec.parallelism"),
    "CronJob": ("spec.jobTemplate.spec.template.spec", "spec.jobTemplate.spec.parallelism"),
    "DaemonSet": ("spec.template.spec", ""),
}
WORKLOAD_KINDS = tuple(kind for kind in _PATHS if kind != "DaemonSet")
MAX_PODS = 150_000  # the most that Kubernetes supports in a cluster

_REQUIRED = "affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms"
_PREFERRED = "affinity.nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution"
_UNMODELLED = (
    "topologySpreadConstraints",
    "affinity.podAffinity",
    "affinity.podAntiAffinity",
    "resourceClaims",
)


class Attempt(NamedTuple):
    """What a pod asks of a node in one round of scheduling."""

    requirements: Term
    tolerations: tuple[Toleration, ...]
    rules: tuple[Rule, ...] = ()
    ports: tuple[Port, ...] = ()
    insisted: Term = ()  # the requirements without the pod's wishes and its volumes
    volumes: Term = ()  # those that come from its volumes


class Mount(NamedTuple):
    """A persistent volume of a pod."""

    claim: str
    templated: bool = False  # the claim is made along with the pod
    storage_class: str | None = None  # of the template; None for the default one
    numbered: bool = False  # each replica has a claim of its own, whose name ends in its ordinal


class Workload(NamedTuple):
    name: str
    requests: Resources  # of one pod
    replicas: int = 1
    selector: Term = ()
    required: tuple[Term, ...] = ()  # any one of them will do
    preferred: tuple[Term, ...] = ()  # heaviest first
    tolerations: tuple[Toleration, ...] = ()
    unmodelled: tuple[str, ...] = ()  # fields that are set, and that can't be judged from a pool alone
    namespace: str = "default"
    labels: tuple[tuple[str, str], ...] = ()
    rules: tuple[Rule, ...] = ()
    ports: tuple[Port, ...] = ()
    mounts: tuple[Mount, ...] = ()
    volumes: tuple[Term, ...] = ()  # where the mounts let it run, once `Storage.attach` has looked them up
    obstacle: str = ""  # why they let it run nowhere

    def attempts(self) -> Iterator[Attempt]:
        """Karpenter asks for everything first, and gives up one wish each time that no node will do."""
        *earlier, last = self.required or ((),)
        wishes, rules = [*self.preferred, ()], list(self.rules)

        def asking(term: Term, tolerations: tuple[Toleration, ...] = self.tolerations) -> Iterator[Attempt]:
            insisted = self.selector + term
            for volumes in self.volumes or ((),):
                requirements = insisted + wishes[0] + volumes
                yield Attempt(requirements, tolerations, tuple(rules), self.ports, insisted, volumes)

        def giving_up(kind: str) -> Iterator[Attempt]:
            for rule in [rule for rule in rules if rule.soft and rule.kind == kind]:
                rules.remove(rule)
                yield from asking(last)

        for term in (*earlier, last):
            yield from asking(term)
        yield from giving_up(AFFINITY)
        yield from giving_up(ANTI_AFFINITY)
        for _ in self.preferred:
            del wishes[0]
            yield from asking(last)
        yield from giving_up(SPREAD)
        yield from asking(last, self._lenient)

    def daemon_attempts(self) -> Iterator[Attempt]:
        return (Attempt(term, self._lenient) for term in self.terms)

    @property
    def terms(self) -> list[Term]:
        """A node must meet one of these."""
        return [self.selector + term for term in self.required or ((),)]

    @property
    def _lenient(self) -> tuple[Toleration, ...]:
        return (*self.tolerations, Toleration(effect=PREFER_NO_SCHEDULE))


def parse_daemon(raw: Json) -> Workload:
    """An item of a list of DaemonSets, which has no `kind` of its own."""
    daemon = parse_workload({**raw, "kind": "DaemonSet"})
    return daemon._replace(name=f"{field(raw, 'metadata.namespace', str) or 'default'}/{daemon.name}")


def parse_workload(raw: Json, defaults: Resources = NOTHING) -> Workload:
    """`defaults` are the requests that a LimitRange gives a container."""
    spec_path, count_path = _PATHS[raw["kind"]]
    name, spec = field(raw, "metadata.name", str) or raw["kind"], field(raw, spec_path, dict)
    namespace = field(raw, "metadata.namespace", str) or "default"
    given = field(raw, spec_path.removesuffix("spec") + "metadata.labels", dict)
    labels = {str(key): str(value) for key, value in given.items()}
    own_claims = tuple(
        _templated(each, f"{field(each, 'metadata.name', str)}-{name}")._replace(numbered=True)
        for each in mappings(raw, "spec.volumeClaimTemplates")
    )
    try:
        workload = _parse_pod(name, spec, defaults)._replace(
            namespace=namespace,
            labels=tuple(labels.items()),
            rules=parse_rules(spec, namespace, labels),
            ports=parse_ports(spec),
            mounts=(*parse_mounts(name, spec), *own_claims),
        )
    except SchemaError as error:
        raise error.under(f"{spec_path}.") from None
    parent, _, key = count_path.rpartition(".")
    if not count_path or field(raw, parent, dict).get(key) is None:
        return workload
    if not 0 <= (replicas := field(raw, count_path, int)) <= MAX_PODS:
        raise SchemaError(count_path, f"must be from 0 to {MAX_PODS:,}")
    return workload._replace(replicas=replicas)


def _parse_pod(name: str, spec: Json, defaults: Resources) -> Workload:
    selector = string_map(spec.get("nodeSelector"), "nodeSelector")
    required = [_term(term, f"{_REQUIRED}[{i}]") for i, term in enumerate(mappings(spec, _REQUIRED))]
    preferred = [
        (
            typed(wish.get("weight"), int, f"{_PREFERRED}[{i}].weight"),
            _term(wish.get("preference"), f"{_PREFERRED}[{i}].preference"),
        )
        for i, wish in enumerate(mappings(spec, _PREFERRED))
    ]
    return Workload(
        name,
        _requests(spec, defaults),
        selector=tuple(label_requirement(str(key), value) for key, value in selector.items()),
        required=tuple(required),
        preferred=tuple(term for _, term in sorted(preferred, key=lambda wish: -wish[0])),
        tolerations=parse_tolerations(spec, "tolerations"),
        unmodelled=tuple(path for path in _UNMODELLED if field(spec, path, dict if "." in path else list)),
    )


def parse_mounts(pod: str, spec: Json) -> Iterator[Mount]:
    for volume in mappings(spec, "volumes"):
        if claim := field(volume, "persistentVolumeClaim.claimName", str):
            yield Mount(claim)
        elif template := field(volume, "ephemeral.volumeClaimTemplate", dict):
            yield _templated(template, f"{pod}-{volume.get('name')}")


def _templated(template: Json, claim: str) -> Mount:
    storage_class = field(template, "spec", dict).get("storageClassName")
    return Mount(claim, True, None if storage_class is None else str(storage_class))


def _term(term: object, path: str) -> Term:
    return parse_requirements(typed(term, dict, path).get("matchExpressions"), f"{path}.matchExpressions")


def _requests(spec: Json, defaults: Resources) -> Resources:
    """Init containers run one at a time, beside the sidecars that started before them."""
    containers = mappings(spec, "containers")
    if not containers:
        raise SchemaError("containers", "is required")
    sidecars: Resources = {}
    peak: Resources = {}
    for index, container in enumerate(mappings(spec, "initContainers")):
        running = total(sidecars, _own(container, f"initContainers[{index}].resources", defaults))
        peak = largest(peak, running)
        if container.get("restartPolicy") == "Always":
            sidecars = running
    steady = total(
        sidecars, *(_own(each, f"containers[{i}].resources", defaults) for i, each in enumerate(containers))
    )
    whole_pod = field(spec, "resources", dict)
    requests = parse_resources(whole_pod.get("limits"), "resources.limits") | largest(peak, steady)
    requests |= parse_resources(whole_pod.get("requests"), "resources.requests")
    return total(requests, parse_resources(spec.get("overhead"), "overhead"))


def _own(container: Json, path: str, defaults: Resources) -> Resources:
    """A limit stands in for a missing request."""
    resources = typed(container.get("resources"), dict, path)
    limits, requests = (
        parse_resources(resources.get(key), f"{path}.{key}") for key in ("limits", "requests")
    )
    return {**defaults, **limits, **requests}
