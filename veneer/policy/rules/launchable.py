"""Warns of a pool that can launch nothing, within its limits or at all, or too little for its `minValues`."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from operator import and_

from veneer.karpenter import quantities
from veneer.karpenter.labels import CPU, MEMORY, OTHER_CLOUD, Provider
from veneer.karpenter.reach import Reach
from veneer.karpenter.requirements import Requirement, allowed, satisfiable
from veneer.policy.findings import Finding, warning
from veneer.policy.subject import Subject
from veneer.text import clip

ID = "launchable"
NOTHING = "the pool can launch nothing"
# A limit, the label that it bounds, and what one of the label's units counts for. Karpenter expects a node
# to have 7.5% less memory than its type; a little more is taken off here, so that a near miss stays quiet.
_LIMITS = (("cpu", CPU, quantities.ONE), ("memory", MEMORY, 0.9 * quantities.MIB))


def check(subject: Subject) -> Iterator[Finding]:
    reach = subject.reach
    aws = reach.pool.provider is not OTHER_CLOUD
    if (index := _contradiction(reach)) is not None:
        yield _blame(reach, index, NOTHING)
    elif aws and (not reach.types or reach.unmet_min_values(reach.types)):
        yield _too_few(reach)
    elif aws and (finding := _below_one_node(reach)):
        yield finding


def launches_nothing(finding: Finding) -> bool:
    """The `node-class` rule can find that too."""
    return finding.rule == ID or finding.message.startswith(NOTHING)


def _below_one_node(reach: Reach) -> Finding | None:
    limits, catalog = reach.pool.spec.get("limits"), reach.catalog
    if type(limits) is not dict or reach.types & ~catalog.known:
        return None
    for name, label, unit in _LIMITS:
        if name in limits and not reach.types & catalog.ladder(label).between(
            0, _limit(str(limits[name])[:64]) / unit
        ):
            smallest = min(catalog.members(reach.types), key=lambda each: int(each.labels[label]))
            has = f"{smallest.vcpus} vCPUs" if label == CPU else f"{smallest.memory_mib / 1024:g}Gi"
            message = f"limits.{name} is {limits[name]}, and its smallest type, {smallest.name}, has {has}"
            return warning(ID, f"spec.limits.{name}", f"{NOTHING}: {message}. Raise it.")
    return None


@lru_cache(maxsize=256)
def _limit(text: str) -> float:
    """A limit of 0 is how a pool is switched off, and one that can't be read is for `schema` to report."""
    try:
        return quantities.parse_quantity(text) or math.inf
    except ValueError:
        return math.inf


def _too_few(reach: Reach) -> Finding:
    """Blames the first requirement after which too few types are left."""
    left = list(accumulate((meeting for *_, meeting in reach.filters), and_))
    if not reach.types:
        return _blame(reach, reach.filters[left.index(0)][0], NOTHING)
    first = bisect_left(left, True, key=lambda types: bool(reach.unmet_min_values(types)))
    unmet = reach.unmet_min_values(left[first])
    assert unmet
    label = reach.pool.provider.in_catalog[unmet.key]
    have = reach.catalog.distinct(label, reach.types)
    return _blame(reach, reach.filters[first][0], f"{label} has {have} of its minValues {unmet.min_values}")


def _contradiction(reach: Reach) -> int | None:
    """The requirement that leaves no capacity type, zone or other label that the type doesn't decide."""
    provider, requirements = reach.pool.provider, reach.pool.requirements
    if _possible(provider, requirements):
        return None
    return bisect_left(
        range(len(requirements)), True, key=lambda i: not _possible(provider, requirements[: i + 1])
    )


def _possible(provider: Provider, requirements: Sequence[Requirement]) -> bool:
    by_key: dict[str, list[Requirement]] = {}
    for requirement in requirements:
        if requirement.key not in provider.in_catalog:
            by_key.setdefault(requirement.key, []).append(requirement)
    for key, same in by_key.items():
        if (label := provider.labels.get(key)) and label.choices:
            if not allowed(same, key, label.choices):
                return False
        elif len(same) > 1 and not satisfiable(same):
            return False
    return True


def _blame(reach: Reach, index: int, outcome: str) -> Finding:
    path, key = reach.pool.path(index), reach.pool.requirements[index].key
    return warning(
        ID, path, f"{outcome}, because of {clip(path, 100)} ({clip(key.rpartition('/')[2])}). Widen it."
    )
