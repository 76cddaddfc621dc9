"""The pods that already run, as far as they bear on where another may go."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from veneer.karpenter.fields import Json, field
from veneer.scheduling.pod_rules import ANTI_AFFINITY, HOSTNAME, Labels, Rule, Selector, meets, parse_rules
from veneer.scheduling.taints import Taint, Toleration, parse_taints, untolerated
from veneer.scheduling.waiting import ENDED
from veneer.scheduling.workload import Workload


class Host(NamedTuple):
    """A running node."""

    name: str
    labels: Labels
    taints: tuple[Taint, ...] = ()


def parse_host(raw: Json) -> Host:
    name = field(raw, "metadata.name", str)
    return Host(
        name, {HOSTNAME: name, **field(raw, "metadata.labels", dict)}, parse_taints(raw, "spec.taints")
    )


class Scope(NamedTuple):
    """The nodes that count towards a rule. Only a spread leaves any out."""

    terms: tuple[Selector, ...] = ((),)  # a node must meet one
    tolerations: tuple[Toleration, ...] | None = None  # None if taints don't matter

    def tolerates(self, taints: Iterable[Taint]) -> bool:
        return self.tolerations is None or not untolerated(taints, self.tolerations)

    def has(self, host: Host) -> bool:
        return self.tolerates(host.taints) and any(meets(host.labels, term) for term in self.terms)


def scope_of(rule: Rule, workload: Workload) -> Scope:
    return Scope(
        tuple(workload.terms) if rule.honors_affinity else ((),),
        workload.tolerations if rule.honors_taints else None,
    )


class Tally(NamedTuple):
    """How many pods there are on each node, and in each domain."""

    by_node: Mapping[str, int]
    by_domain: Mapping[str, int]


class _Resident(NamedTuple):
    labels: Labels
    node: str


class Neighbours:
    """Add every pod before asking: the answers are kept."""

    def __init__(
        self,
        hosts: Iterable[Host] = (),
        namespaces: Mapping[str, Labels] | None = None,
        complete: bool = False,
    ) -> None:
        self.hosts = {host.name: host for host in hosts}
        self.namespaces = namespaces or {}
        self.complete = complete  # these are all of a cluster's pods
        self._residents: dict[str, list[_Resident]] = defaultdict(list)  # by namespace
        self._repelling: dict[Rule, list[str]] = defaultdict(list)  # the nodes of the pods that have each
        self._by_label: dict[tuple[str, str], dict[str | None, list[_Resident]]] = {}
        self._domains: dict[tuple[str, Scope], set[str]] = {}
        self._tallies: dict[tuple[Rule, Scope], Tally] = {}

    def add(self, namespace: str, labels: Labels, node: str, rules: Iterable[Rule] = ()) -> None:
        self._residents[namespace].append(_Resident(labels, node))
        for rule in rules:
            # A rule about the node itself can't keep anything off a new one.
            if rule.kind == ANTI_AFFINITY and not rule.soft and rule.key != HOSTNAME:
                self._repelling[rule].append(node)

    def add_pod(self, raw: Json) -> None:
        node, ended = field(raw, "spec.nodeName", str), field(raw, "status.phase", str) in ENDED
        if node and not ended and not field(raw, "metadata.deletionTimestamp", str):
            namespace = field(raw, "metadata.namespace", str) or "default"
            labels, spec = field(raw, "metadata.labels", dict), raw["spec"]
            self.add(
                namespace, labels, node, parse_rules(spec, namespace, labels) if "affinity" in spec else ()
            )

    def domains(self, key: str, scope: Scope) -> set[str]:
        if (key, scope) not in self._domains:
            hosts = (host for host in self.hosts.values() if key in host.labels and scope.has(host))
            self._domains[key, scope] = {host.labels[key] for host in hosts}
        return self._domains[key, scope]

    def selected(self, rule: Rule, scope: Scope) -> Tally:
        """The running pods that a rule is about."""
        if (rule, scope) not in self._tallies:
            namespaces = rule.namespaces if rule.namespace_selector is None else list(self._residents)
            nodes = [
                resident.node
                for namespace in namespaces
                if rule.covers(namespace, self.namespaces)
                for resident in self._candidates(namespace, rule.selector or ())
                if meets(resident.labels, rule.selector)
            ]
            self._tallies[rule, scope] = self._tally(nodes, rule.key, scope)
        return self._tallies[rule, scope]

    def repelling(self, namespace: str, labels: Labels) -> dict[Rule, Tally]:
        """The running pods whose own anti-affinity keeps such a pod away."""
        return {
            rule: self._tally(nodes, rule.key, Scope())
            for rule, nodes in self._repelling.items()
            if rule.covers(namespace, self.namespaces) and meets(labels, rule.selector)
        }

    def _candidates(self, namespace: str, selector: Selector) -> list[_Resident]:
        """Narrowed by one label that the selector insists on, so that not every pod is tried."""
        found = self._residents.get(namespace, [])
        for each in selector:
            if each.operator == "In":
                index = self._index(namespace, each.key)
                found = min(found, [r for value in set(each.values) for r in index.get(value, ())], key=len)
        return found

    def _index(self, namespace: str, key: str) -> dict[str | None, list[_Resident]]:
        if (namespace, key) not in self._by_label:
            index = self._by_label[namespace, key] = defaultdict(list)
            for resident in self._residents.get(namespace, ()):
                index[resident.labels.get(key)].append(resident)
        return self._by_label[namespace, key]

    def _tally(self, nodes: Iterable[str], key: str, scope: Scope) -> Tally:
        by_node, by_domain = {}, Counter[str]()
        for node, pods in Counter(nodes).items():
            if (host := self.hosts.get(node)) and key in host.labels and scope.has(host):
                by_node[node] = pods
                by_domain[host.labels[key]] += pods
        return Tally(by_node, by_domain)
