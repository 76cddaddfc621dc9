"""Warns of a listed value that is unknown or filtered out, and of a key that only looks like Karpenter's."""

from collections.abc import Iterator
from itertools import islice

from veneer.karpenter.labels import AUTO_MODE, EC2, OTHER_CLOUD
from veneer.karpenter.reach import Reach
from veneer.karpenter.requirements import COMPARISONS
from veneer.karpenter.typeset import TypeSet
from veneer.policy.findings import Finding, warning
from veneer.policy.rules import autoscaler_habits
from veneer.policy.rules.limits import MAX_FINDINGS
from veneer.policy.subject import Subject
from veneer.text import clip, did_you_mean, either, nearest, some

ID = "values"
_INSTANCE_KEYS = (f"{EC2.domain}/instance-", f"{AUTO_MODE.domain}/instance-")


def check(subject: Subject) -> Iterator[Finding]:
    return islice(_findings(subject.reach), MAX_FINDINGS)


OTHER_KINDS = dict.fromkeys(autoscaler_habits.POD_TEMPLATES, autoscaler_habits.of_workload)


def _findings(reach: Reach) -> Iterator[Finding]:
    pool, catalog = reach.pool, reach.catalog
    if pool.provider is OTHER_CLOUD:
        return
    for index, label, requirement, _ in reach.filters:
        if requirement.operator not in ("In", "NotIn"):
            continue
        types_of, wanted = catalog.values(label), reach.types if requirement.operator == "In" else catalog.all
        usable = wanted & catalog.known
        if not (idle := [value for value in requirement.values if not types_of.get(value, 0) & usable]):
            continue
        if unknown := [value for value in idle if not catalog.knows(label, value)]:
            yield _unknown(reach, index, label, unknown)
        filtered = [value for value in idle if catalog.knows(label, value) and not types_of[value] & wanted]
        if filtered and reach.types and not reach.types & catalog.unsettled(label):
            culprit = pool.path(_culprit(reach, types_of[filtered[0]]))
            message = (
                f"{_short(pool.path(index))} lists {some(filtered)}, which {_short(culprit)} filters out."
            )
            yield warning(ID, pool.path(index), message)
    yield from _outside_catalog(reach)
    yield from autoscaler_habits.of_pool(pool)


def _short(path: str) -> str:
    return clip(path.removeprefix("spec.template.spec."), 100)


def _unknown(reach: Reach, index: int, label: str, values: list[str]) -> Finding:
    path = reach.pool.path(index)
    # A slip in the first letter is rare, and comparing with every type is slow.
    known = [
        v
        for v in reach.catalog.values(label)
        if v[:1] == values[0][:1].lower() and reach.catalog.knows(label, v)
    ]
    advice = (
        did_you_mean(nearest(values[0].lower(), known, cutoff=0.8))
        or " If it is new, set catalog.extraFiles."
    )
    return warning(ID, path, f"{_short(path)} lists {some(values)}: unknown {label}.{advice}")


def _culprit(reach: Reach, types: TypeSet) -> int:
    for index, _, _, meeting in reach.filters:
        types &= meeting
        if not types:
            return index
    raise AssertionError("the pool can launch one of these types")


def _outside_catalog(reach: Reach) -> Iterator[Finding]:
    provider = reach.pool.provider
    for index, requirement in enumerate(reach.pool.requirements):
        if requirement.key in provider.in_catalog:
            continue
        if (label := provider.labels.get(requirement.key)) is None:
            if requirement.key.startswith(_INSTANCE_KEYS):
                yield from _mistaken_key(reach, index)
            elif index < len(reach.pool.listed):
                yield from _lookalike_key(reach, index)
        elif label.choices and (unknown := [v for v in requirement.values if v not in label.choices]):
            path = reach.pool.path(index)
            message = (
                f"{_short(path)} lists {some(unknown)}: unknown {label.name}. Use {either(label.choices)}."
            )
            yield warning(ID, path, message)


def _mistaken_key(reach: Reach, index: int) -> Iterator[Finding]:
    """A misspelt key, or one in the other kind of node's domain, would pass for a label of the user's."""
    keys, path = reach.pool.provider.keys, reach.pool.path(index)
    if close := nearest(reach.pool.requirements[index].key.partition("/")[2], keys, cutoff=0.9):
        message = f"{_short(path)} has a key that this pool's types lack.{did_you_mean(keys[close])}"
        yield warning(ID, path, message)


def _lookalike_key(reach: Reach, index: int) -> Iterator[Finding]:
    """Karpenter takes any key that it doesn't know for a label to put on the node, whatever its type."""
    pool, requirement = reach.pool, reach.pool.requirements[index]
    name = requirement.key.rpartition("/")[2]
    meant = pool.provider.keys.get(name)
    if not meant or any(each.key == meant for each in pool.requirements):
        return
    # `example.com/instance-type In [gpu]` is a label of the user's own, as its value shows.
    real = (
        reach.catalog.values(name)
        if meant in pool.provider.in_catalog
        else pool.provider.labels[meant].choices
    )
    if requirement.operator in COMPARISONS or any(value in real for value in requirement.values):
        message = f"{clip(requirement.key)} limits nothing: Karpenter doesn't know it.{did_you_mean(meant)}"
        yield warning(ID, pool.path(index), message)
