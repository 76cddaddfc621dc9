"""The part of the `preference` rule that warns of a valid one that won't do what it seems to."""

from collections.abc import Iterator
from typing import NamedTuple

from veneer.karpenter.adjustment import format_percent
from veneer.karpenter.labels import CAPACITY_TYPE, CPU, MEMORY, OTHER_CLOUD, SIZE, TYPE
from veneer.karpenter.reach import Reach
from veneer.karpenter.requirements import Requirement, capacity_types, satisfiable
from veneer.karpenter.typeset import TypeSet, union
from veneer.policy.findings import Finding, warning
from veneer.policy.subject import Subject, annotation_path
from veneer.preferences.annotations import Preference
from veneer.text import clip, quote, some

ID = "preference"
_COMPARED = 20  # every pair is compared, so only this many of the highest are
_SIZING = (CPU, MEMORY, SIZE, TYPE)
_OPPOSITE = {"In": "NotIn", "NotIn": "In"}


class _Match(NamedTuple):
    """The offerings of the pool that a preference reprices."""

    preference: Preference
    types: TypeSet
    capacity: tuple[str, ...]
    placement: tuple[Requirement, ...]  # zone, region and the like: one list for each key


def check(subject: Subject) -> Iterator[Finding]:
    higher: list[_Match] = []
    for preference in subject.preferences[:_COMPARED]:
        match = _match(preference, subject.reach)
        for message in (*_surprises(preference, subject), _defeat(match, higher, subject.reach)):
            if message:
                yield warning(ID, annotation_path(preference.key), f"{clip(preference.key)} {message}")
        higher.append(match)


def _match(preference: Preference, reach: Reach) -> _Match:
    pool, matchers = reach.pool, preference.matchers
    aws = pool.provider is not OTHER_CLOUD
    by_type = pool.provider.in_catalog if aws else {}
    keys = {m.key for m in matchers if m.key not in by_type and m.key != CAPACITY_TYPE}
    placement = tuple([_one_list(key, matchers) for key in keys])
    types = reach.types & reach.catalog.select(pool.provider, matchers) if aws else reach.catalog.all
    if placement and not _compatible(placement, pool.requirements):
        types = 0
    return _Match(preference, types, capacity_types(pool.requirements + matchers), placement)


def _one_list(key: str, matchers: tuple[Requirement, ...]) -> Requirement:
    """Labels of placement aren't numbers, so their matchers are all In or NotIn."""
    refused = {value for m in matchers if m.key == key and m.operator == "NotIn" for value in m.values}
    if lists := [set(m.values) for m in matchers if m.key == key and m.operator == "In"]:
        return Requirement(key, "In", tuple(set.intersection(*lists) - refused))
    return Requirement(key, "NotIn", tuple(refused))


def _compatible(these: tuple[Requirement, ...], those: tuple[Requirement, ...]) -> bool:
    return all(satisfiable([r for r in these + those if r.key == key]) for key in {r.key for r in these})


def _implies(these: tuple[Requirement, ...], those: tuple[Requirement, ...]) -> bool:
    return not any(_compatible((r._replace(operator=_OPPOSITE[r.operator]),), these) for r in those)


def _surprises(preference: Preference, subject: Subject) -> Iterator[str]:
    if preference.unsigned:
        amount = format_percent(preference.percent)[1:]
        yield f"has no sign, so it makes types {amount} dearer. Write -{amount} to prefer them, or +{amount}."
    if preference.percent == -100:
        yield "makes every match cost 0, so the biggest size ties with the smallest. Use a smaller discount."
    weights = subject.commitment_weights
    if preference.number > min(weights) and preference.number not in weights:
        yield f"outranks commitments, so prepaid capacity can sit idle. Number it below {min(weights)}."


def _defeat(match: _Match, higher: list[_Match], reach: Reach) -> str | None:
    """The first reason why the preference has less effect than it seems to."""
    aws = reach.pool.provider is not OTHER_CLOUD
    if aws and (unknown := _unknown_value(match.preference, reach)):
        return unknown
    if aws and not reach.types:
        return None  # the pool's fault, which `launchable` reports
    if not match.types or not match.capacity:
        return "matches nothing that this pool can launch. Change its matchers, or remove it."
    if higher and (overshadowed := _overshadowed(match, higher, reach)):
        return overshadowed
    return _size_gap(match, reach) if aws else None


def _unknown_value(preference: Preference, reach: Reach) -> str | None:
    for matcher in preference.matchers:
        if (label := reach.pool.provider.in_catalog.get(matcher.key)) and matcher.operator in _OPPOSITE:
            for value in matcher.values:
                if not reach.catalog.knows(label, value):
                    return f"lists {quote(value)}, which is no {label} that Veneer knows. Check the spelling."
    return None


def _overshadowed(match: _Match, higher: list[_Match], reach: Reach) -> str | None:
    overlapping = [
        other
        for other in higher
        if other.types & match.types
        and set(other.capacity) & set(match.capacity)
        and _compatible(other.placement, match.placement)
    ]
    covering = [other for other in overlapping if _implies(match.placement, other.placement)]
    if all(
        not match.types & ~union(o.types for o in covering if kind in o.capacity) for kind in match.capacity
    ):
        hiding = some([f"preference.{other.preference.number}" for other in covering], 2)
        return f"is wholly hidden by {hiding}: the highest number alone applies."
    priced = 0
    for other in overlapping:
        shared, priced = other.types & match.types & ~priced, priced | other.types
        if shared and match.preference.percent < other.preference.percent < 0:
            aws = reach.pool.provider is not OTHER_CLOUD
            example = clip(reach.catalog.examples(shared, 1)[0].name) if aws else "a node that meets both"
            return (
                f"gives {format_percent(match.preference.percent)}, but {example} gets only "
                f"preference.{other.preference.number}'s {format_percent(other.preference.percent)}: "
                "adjustments don't stack."
            )
    return None


def _size_gap(match: _Match, reach: Reach) -> str | None:
    """Packing comes before prices: a batch too big for every preferred type gets another."""
    catalog, in_catalog = reach.catalog, reach.pool.provider.in_catalog
    if match.preference.percent >= 0 or any(
        in_catalog.get(m.key) in _SIZING for m in match.preference.matchers
    ):
        return None
    vcpus, ordinary = catalog.ladder(CPU), ~catalog.exotic
    largest = vcpus.highest(reach.types & ordinary)
    if vcpus.between(largest, largest) & match.types:
        return None
    preferred = vcpus.highest(match.types)
    if not 0 < preferred < largest or not _has_ceiling(reach, largest):
        return None
    return (
        f"has no type above {preferred} vCPUs here, so batches of {preferred + 1}-{largest} bypass it. "
        f"Cap instance-cpu at {preferred}."
    )


def _has_ceiling(reach: Reach, largest: float) -> bool:
    """A pool without one has chosen no range of its own, and nearly every preference would be warned of."""
    catalog = reach.catalog
    vcpus, ordinary = catalog.ladder(CPU), catalog.all & ~catalog.exotic
    top = vcpus.highest(ordinary)
    biggest = vcpus.between(top, top)
    if any(label in _SIZING and not meeting & biggest for _, label, _, meeting in reach.filters):
        return True
    return largest < vcpus.highest(reach.without(*_SIZING) & ordinary)
