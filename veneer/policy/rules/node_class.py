"""Karpenter ignores a pool whose node class it doesn't know, and launches only what the class can boot."""

from collections.abc import Iterator

from veneer.karpenter import nodeclass
from veneer.karpenter.labels import AUTO_MODE, CAPACITY_TYPE, EC2, FAMILY, OS, RESERVED, TYPE
from veneer.karpenter.nodeclass import NodeClass, class_ref
from veneer.karpenter.reach import Reach
from veneer.karpenter.requirements import allowed, capacity_types
from veneer.policy.findings import Finding, warning
from veneer.policy.known import class_name
from veneer.policy.rules.launchable import NOTHING
from veneer.policy.rules.schema import is_templated
from veneer.policy.subject import Subject
from veneer.text import did_you_mean, nearest, quote, some

ID = "node-class"
_PATH = "spec.template.spec.nodeClassRef"
_KINDS = {EC2.domain: nodeclass.KIND, AUTO_MODE.domain: "NodeClass"}


def check(subject: Subject) -> Iterator[Finding]:
    reach, known = subject.reach, subject.known
    reference = class_ref(reach.pool)
    group, kind = str(reference.get("group") or ""), str(reference.get("kind") or "")
    if _KINDS.get(group) != kind and reference:
        yield from _mismatch(group, kind)
    if subject.node_class:
        yield from _ruled_out(reach, subject.node_class)
    elif known.every_class and (name := class_name(reach.pool)) and name not in known.classes:
        close = nearest(name, known.classes, cutoff=0.8)
        # A new pool is often applied a moment before its class, so there only a likely typo counts.
        if close or subject.stored:
            message = f"there is no EC2NodeClass {quote(name)} yet, and the pool launches nothing without it."
            yield warning(ID, f"{_PATH}.name", message + did_you_mean(close))


def _mismatch(group: str, kind: str) -> Iterator[Finding]:
    if is_templated(group + kind):
        return
    if not (meant := nearest(group.partition("/")[0], _KINDS, cutoff=0.85)):
        meant = (
            EC2.domain
            if kind == nodeclass.KIND and (not group or "/" in group or group == "karpenter.sh")
            else None
        )
    if meant:
        unjudged = "" if group in ("", *_KINDS) else ", and no guardrail ran"
        message = f"Karpenter knows no such class{unjudged}. Write group: {meant}, kind: {_KINDS[meant]}."
        yield warning(ID, f"{_PATH}.{'kind' if group == meant else 'group'}", message)


def _ruled_out(reach: Reach, node_class: NodeClass) -> Iterator[Finding]:
    pool, name = reach.pool, f"EC2NodeClass {quote(node_class.name)}"

    def nothing(key: str, why: str) -> Finding:
        index = next((i for i, each in enumerate(pool.requirements) if each.key == key), None)
        return warning(ID, _PATH if index is None else pool.path(index), f"{NOTHING}: {name} {why}.")

    system, other = ("windows", "linux") if node_class.windows else ("linux", "windows")
    if allowed(pool.requirements, OS, (system, other)) == (other,) and not is_templated(
        node_class.ami_family
    ):
        yield nothing(OS, f"boots {system}, and the pool asks for {other}")
    if not node_class.reserves_capacity and capacity_types(pool.requirements) == (RESERVED,):
        yield nothing(CAPACITY_TYPE, "has no capacityReservationSelectorTerms")
    for types, why in node_class.unbootable(reach.catalog):
        if reach.types and not reach.types & ~types:
            yield nothing("", why)
        elif named := [n for n in reach.named(TYPE, FAMILY) if n[2] & reach.types and not n[2] & ~types]:
            message = f"{some([value for _, value, _ in named])} can't be launched: {name} {why}."
            yield warning(ID, pool.path(named[0][0]), message)
