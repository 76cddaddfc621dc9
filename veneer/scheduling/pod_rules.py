"""What a pod asks about other pods: topology spread, affinity, anti-affinity and host ports."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from veneer.karpenter.fields import Json, SchemaError, field, mappings, string_map, typed
from veneer.karpenter.requirements import Requirement, parse_requirements

SPREAD, AFFINITY, ANTI_AFFINITY = "topology spread", "pod affinity", "pod anti-affinity"
HOSTNAME = "kubernetes.io/hostname"
NAMESPACE_NAME = "kubernetes.io/metadata.name"  # a label of every namespace

Labels = Mapping[str, str]
Selector = tuple[Requirement, ...]

_FIELDS = {AFFINITY: "affinity.podAffinity", ANTI_AFFINITY: "affinity.podAntiAffinity"}
_EVERY_ADDRESS = ("", "0.0.0.0", "::")


def meets(labels: Labels, selector: Selector | None) -> bool:
    """A missing selector selects nothing, and an empty one everything."""
    return selector is not None and all(each.allows(labels.get(each.key)) for each in selector)


class Rule(NamedTuple):
    kind: str
    key: str  # a node label. Nodes with the same value of it form a domain, such as a zone
    selector: Selector | None
    namespaces: tuple[str, ...]
    namespace_selector: Selector | None = None
    soft: bool = False  # a preference, which is given up when no node will do
    max_skew: int = 1
    min_domains: int = 0
    honors_affinity: bool = True  # only nodes that the pod selects count towards its spread
    honors_taints: bool = False  # and only those whose taints it tolerates

    def covers(self, namespace: str, known: Mapping[str, Labels]) -> bool:
        """`known` has the labels of namespaces."""
        return namespace in self.namespaces or (
            self.namespace_selector is not None
            and meets({**known.get(namespace, {}), NAMESPACE_NAME: namespace}, self.namespace_selector)
        )

    @property
    def pods(self) -> str:
        return "pods with " + " and ".join(map(str, self.selector)) if self.selector else "other pods"

    def __str__(self) -> str:
        return f"{'preferred ' * self.soft}{self.kind} by {self.key}"


class Port(NamedTuple):
    number: int
    protocol: str = "TCP"
    address: str = ""  # empty for every address of the node

    def clashes(self, other: "Port") -> bool:
        same_address = not self.address or not other.address or self.address == other.address
        return same_address and (self.number, self.protocol) == (other.number, other.protocol)

    def __str__(self) -> str:
        return f"{self.number}/{self.protocol}"


def parse_selector_field(parent: Json, name: str) -> Selector | None:
    if parent.get(name) is None:
        return None
    selector = field(parent, name, dict)
    labels = string_map(selector.get("matchLabels"), f"{name}.matchLabels")
    expressions = parse_requirements(selector.get("matchExpressions"), f"{name}.matchExpressions")
    return (*(Requirement(key, "In", (value,)) for key, value in labels.items()), *expressions)


def parse_rules(spec: Json, namespace: str, labels: Labels) -> tuple[Rule, ...]:
    """Of each kind, the soft ones are in the order in which Karpenter gives them up."""
    rules = []
    for kind, path, term, soft in _terms(spec):
        try:
            rules.append(_rule(kind, term, namespace, labels)._replace(soft=soft))
        except SchemaError as error:
            raise error.under(f"{path}.") from None
    return tuple(rules)


def _terms(spec: Json) -> Iterator[tuple[str, str, Json, bool]]:
    for index, term in enumerate(mappings(spec, "topologySpreadConstraints")):
        soft = term.get("whenUnsatisfiable") == "ScheduleAnyway"
        yield SPREAD, f"topologySpreadConstraints[{index}]", term, soft
    for kind, parent in _FIELDS.items():
        path = f"{parent}.requiredDuringSchedulingIgnoredDuringExecution"
        for index, term in enumerate(mappings(spec, path)):
            yield kind, f"{path}[{index}]", term, False
        path = f"{parent}.preferredDuringSchedulingIgnoredDuringExecution"
        wishes = mappings(spec, path)
        weights = [typed(wish.get("weight"), int, f"{path}[{i}].weight") for i, wish in enumerate(wishes)]
        for index in sorted(range(len(wishes)), key=lambda i: -weights[i]):
            at = f"{path}[{index}].podAffinityTerm"
            yield kind, at, typed(wishes[index].get("podAffinityTerm"), dict, at), True


def _rule(kind: str, term: Json, namespace: str, labels: Labels) -> Rule:
    if (selector := parse_selector_field(term, "labelSelector")) is not None:
        own = (
            Requirement(label, operator, (labels[label],))
            for name, operator in (("matchLabelKeys", "In"), ("mismatchLabelKeys", "NotIn"))
            for label in map(str, field(term, name, list))
            if label in labels
        )
        selector = tuple(dict.fromkeys((*selector, *own)))
    named = tuple(map(str, field(term, "namespaces", list)))
    by_label = parse_selector_field(term, "namespaceSelector")
    return Rule(
        kind,
        field(term, "topologyKey", str),
        selector,
        named if named or by_label is not None else (namespace,),
        by_label,
        max_skew=field(term, "maxSkew", int) or 1,
        min_domains=field(term, "minDomains", int),
        honors_affinity=kind == SPREAD and term.get("nodeAffinityPolicy") != "Ignore",
        honors_taints=term.get("nodeTaintsPolicy") == "Honor",
    )


def parse_ports(spec: Json) -> tuple[Port, ...]:
    ports = []
    for index, container in enumerate(mappings(spec, "containers")):
        try:
            for port in mappings(container, "ports"):
                # On the host's network, the API server makes a host port of each container port.
                name = "containerPort" if spec.get("hostNetwork") is True else "hostPort"
                if number := typed(port.get(name), int, f"ports.{name}"):
                    address = "" if port.get("hostIP", "") in _EVERY_ADDRESS else str(port["hostIP"] or "")
                    ports.append(Port(number, str(port.get("protocol") or "TCP"), address))
        except SchemaError as error:
            raise error.under(f"containers[{index}].") from None
    return tuple(ports)
