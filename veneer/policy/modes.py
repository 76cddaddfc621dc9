"""Turns a guardrail's breach into a patch, a denial or a warning, as its mode says."""

from collections.abc import Iterator

from veneer.karpenter.nodepool import REQUIREMENTS_PATH
from veneer.karpenter.reach import Reach
from veneer.karpenter.typeset import TypeSet
from veneer.policy.breaches import Binding, Breach
from veneer.policy.findings import Finding, Verdict, warning
from veneer.policy.substitute import substitute
from veneer.text import clip, count, some

_LONGEST_PASTE = 300  # characters; a warning is cut at twice that


def patch(breaches: list[Breach]) -> Verdict:
    """A pool that will be denied anyway stays as it is, so that the denial describes what was written."""
    enforced = [breach for breach in breaches if breach.enforced]
    if not all(breach.fixable for breach in enforced):
        return Verdict()
    needed = [breach for breach in enforced if breach.needed]
    findings = []
    for breach in needed:
        message = f"added {breach.fix} to keep out {count(breach.new.bit_count(), 'type')}"
        findings.append(Finding(breach.guardrail.id, "fix", REQUIREMENTS_PATH, message))
    return Verdict(tuple(findings), tuple(breach.fix for breach in needed))


def report(breaches: list[Breach], reach: Reach, guardrails: Binding = ()) -> Iterator[Finding]:
    denied = 0
    for breach in breaches:
        path = reach.pool.path(breach.requests[0].position) if breach.requests else REQUIREMENTS_PATH
        if breach.enforced:
            denied |= breach.offenders
            yield Finding(breach.guardrail.id, "error", path, f"{path} {_denial(breach, reach, guardrails)}")
        elif breach.offenders & ~denied:
            yield warning(breach.guardrail.id, path, _caution(breach, reach, guardrails))


def _allows(breach: Breach, reach: Reach, types: TypeSet, shown: int) -> str:
    examples, guardrail = reach.catalog.examples(types, shown), breach.guardrail
    names = ", ".join([clip(instance.name) for instance in examples])
    offenders = f"{count(types.bit_count(), 'type')} {guardrail.fault}"
    return f"allows {offenders}, such as {names} ({guardrail.consequence(examples[0])})."


def _denial(breach: Breach, reach: Reach, guardrails: Binding) -> str:
    guardrail = breach.guardrail
    if not breach.requests:
        add = f"{breach.obstacle or 'Add'} {breach.fix.as_yaml()}."
        return f"{_allows(breach, reach, breach.new, 3)} {_with_other_cure(add, breach, reach)}"
    example = reach.catalog.examples(breach.requests[0].types, 1)[0]
    values = [request.value for request in breach.requests if request.position == breach.requests[0].position]
    such_as = "" if example.name in values else f" (such as {clip(example.name)})"
    asks = f"asks for {some(values)}{such_as}, {guardrail.fault} ({guardrail.consequence(example)})."
    return f"{asks} {_with_other_cure(_instead(breach, reach, guardrails), breach, reach)}"


def _caution(breach: Breach, reach: Reach, guardrails: Binding) -> str:
    if len(fix := breach.fix.as_yaml()) > _LONGEST_PASTE:
        advice = "Keep them out of its requirements."
    elif not breach.new:
        advice = f"Adding {fix} replaces such nodes."
    else:
        advice = f"{breach.obstacle or 'Add'} {fix}."
    if breach.new and breach.requests:
        advice = _instead(breach, reach, guardrails)
    allows = _allows(breach, reach, breach.offenders, 1)
    return f"{'' if breach.new else 'already '}{allows} {_with_other_cure(advice, breach, reach)}"


def _instead(breach: Breach, reach: Reach, guardrails: Binding) -> str:
    example = reach.catalog.examples(breach.requests[0].types, 1)[0]
    return breach.guardrail.instead(substitute(example, reach, guardrails))


def _with_other_cure(advice: str, breach: Breach, reach: Reach) -> str:
    cure = breach.guardrail.other_cure(reach.catalog, breach.offenders)
    return f"{advice} Or {cure}." if cure else advice
