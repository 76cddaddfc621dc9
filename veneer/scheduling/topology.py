"""Where spread, affinity and anti-affinity let a pod go, given the pods that have a place so far."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from veneer.karpenter.labels import ALIASES
from veneer.karpenter.requirements import Requirement, allowed
from veneer.scheduling.fit import Fit
from veneer.scheduling.neighbours import Neighbours, Scope, Tally, scope_of
from veneer.scheduling.pod_rules import AFFINITY, ANTI_AFFINITY, HOSTNAME, Rule, meets
from veneer.scheduling.workload import Attempt, Term, Workload
from veneer.text import some


class Site(NamedTuple):
    """A new node, with what its pods have asked of it."""

    name: str
    fit: Fit
    requirements: Term

    def domains(self, group: "Group") -> Sequence[str]:
        """Those that it could still end up in."""
        if group.key == HOSTNAME:
            return (self.name,)
        return allowed(self.fit.requirements + self.requirements, group.key, sorted(group.counts))

    def is_pinned(self, key: str) -> bool:
        listed = (*self.fit.requirements, *self.requirements)
        return any(each.key == key and each.operator == "In" for each in listed)


class Group:
    """One rule, and how many of the pods that it is about are in each domain."""

    def __init__(self, rule: Rule, scope: Scope, counts: dict[str, int], imposed: bool = False) -> None:
        self.rule, self.scope, self.counts = rule, scope, counts
        self.key = ALIASES.get(rule.key, rule.key)
        self.imposed = imposed  # it counts the pods that have the rule, and binds those that it selects

    def open_to(self, site: Site, wanted: Term, selects_itself: bool) -> Sequence[str]:
        """The domains that the rule narrows the node to. `wanted` is what the pod insists on."""
        options, counts, rule = site.domains(self), self.counts, self.rule
        if rule.kind == ANTI_AFFINITY:
            return [domain for domain in options if not counts.get(domain)]
        if rule.kind == AFFINITY:
            if joined := [domain for domain in options if counts.get(domain)]:
                return joined
            # The first of a set of pods that seek each other may go anywhere.
            taken = allowed(wanted, self.key, (domain for domain, pods in counts.items() if pods))
            return options[:1] if selects_itself and not taken else []
        fewest = 0  # there can always be another node, with no such pod
        if self.key != HOSTNAME and len(eligible := allowed(wanted, self.key, counts)) >= rule.min_domains:
            fewest = min((counts[domain] for domain in eligible), default=0)
        emptiest = sorted(options, key=lambda domain: counts.get(domain, 0))[:1]
        return [d for d in emptiest if counts.get(d, 0) + selects_itself - fewest <= rule.max_skew]

    def record(self, site: Site) -> None:
        """Anti-affinity closes every domain that the node may end up in. The others wait until it is one."""
        if self.key == HOSTNAME or site.is_pinned(self.key):
            domains = site.domains(self)
            for domain in domains if len(domains) == 1 or self.rule.kind == ANTI_AFFINITY else ():
                self.counts[domain] = self.counts.get(domain, 0) + 1

    def complaint(self) -> str:
        rule = self.rule
        if self.imposed:
            return f"another pod's anti-affinity by {rule.key} keeps it out of wherever the pool can launch"
        if self.key != HOSTNAME and not self.counts:
            return f"the pod has {rule}, and no pool gives its nodes that label"
        taken = sorted(domain for domain, pods in self.counts.items() if pods)
        if rule.kind == ANTI_AFFINITY:
            return f"the pod has {rule}, and wherever the pool can launch has {rule.pods}: {some(taken)}"
        if rule.kind == AFFINITY:
            where = f"they are only in {some(taken)}" if taken else "there are none"
            return f"the pod has {rule} to {rule.pods}, and {where}"
        tally = some([f"{domain} has {pods}" for domain, pods in sorted(self.counts.items())], 6)
        few = f", and minDomains is {rule.min_domains}" if rule.min_domains > len(self.counts) else ""
        return f"the pod has {rule}, and the pool can't launch where maxSkew allows one more: {tally}{few}"


class Ties(NamedTuple):
    """The groups that have to do with one workload."""

    own: dict[Rule, Group]
    imposed: list[Group]  # other pods' anti-affinity to it
    counting: list[Group]  # those that change when one of its pods is placed

    @property
    def binding(self) -> bool:
        return bool(self.own or self.imposed)

    def narrow(self, attempt: Attempt, site: Site) -> Term | Group:
        """What the node must also meet to take the pod, or the group that forbids it."""
        groups = (*(self.own[rule] for rule in attempt.rules), *self.imposed)
        added = []
        # A refusal by hostname is final for the node, so it is the more useful one.
        for group in sorted(groups, key=lambda each: each.key != HOSTNAME):
            if not (domains := group.open_to(site, attempt.insisted, group in self.counting)):
                return group
            if group.key != HOSTNAME:
                added.append(Requirement(group.key, "In", tuple(domains)))
                site = site._replace(requirements=(*site.requirements, added[-1]))
        return tuple(added)

    def record(self, site: Site) -> None:
        for group in self.counting:
            in_reach = (site.fit.matching(site.requirements + term) for term in group.scope.terms)
            if group.scope.tolerates(site.fit.spec.taints) and any(in_reach):
                group.record(site)


class Topology:
    def __init__(
        self, fits: Sequence[Fit], workloads: Sequence[Workload], neighbours: Neighbours, leaving: str = ""
    ) -> None:
        """`leaving` is a running node whose pods are the workloads, and so don't count where they are."""
        self._fits, self._neighbours, self._leaving = fits, neighbours, leaving
        self._groups: dict[tuple[Rule, Scope], Group] = {}
        self._imposed: dict[Rule, Group] = {}
        for workload in workloads:
            for rule in workload.rules:
                if (rule, scope := scope_of(rule, workload)) not in self._groups:
                    counts = self._counts(rule, scope, neighbours.selected(rule, scope))
                    self._groups[rule, scope] = Group(rule, scope, counts)
                if rule.kind == ANTI_AFFINITY and not rule.soft:
                    self._imposed[rule] = self._imposing(rule, Tally({}, {}))

    def ties(self, workload: Workload) -> Ties:
        labels = dict(workload.labels)

        def selecting(groups: Iterable[Group]) -> list[Group]:
            namespaces = self._neighbours.namespaces
            nearby = (group for group in groups if group.rule.covers(workload.namespace, namespaces))
            return [group for group in nearby if meets(labels, group.rule.selector)]

        running = self._neighbours.repelling(workload.namespace, labels)
        return Ties(
            {rule: self._groups[rule, scope_of(rule, workload)] for rule in workload.rules},
            selecting(self._imposed.values()) + [self._imposing(*each) for each in running.items()],
            selecting(self._groups.values())
            + [self._imposed[rule] for rule in workload.rules if rule in self._imposed],
        )

    def _imposing(self, rule: Rule, tally: Tally) -> Group:
        return Group(rule, Scope(), self._counts(rule, Scope(), tally), imposed=True)

    def _counts(self, rule: Rule, scope: Scope, tally: Tally) -> dict[str, int]:
        """Every pool's domains count, even those of a pool that the pod can't use."""
        counts = {}
        if rule.key != HOSTNAME:
            key = ALIASES.get(rule.key, rule.key)
            offered = (d for fit in self._fits if scope.tolerates(fit.spec.taints) for d in fit.domains(key))
            counts = dict.fromkeys((*offered, *self._neighbours.domains(rule.key, scope)), 0)
        counts.update(tally.by_domain)
        if moving := tally.by_node.get(self._leaving):
            counts[self._neighbours.hosts[self._leaving].labels[rule.key]] -= moving
        return counts
