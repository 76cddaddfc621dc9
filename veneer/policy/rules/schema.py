"""What the NodePool CRD would refuse or drop. In a cluster the API server has said so before we are asked."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from veneer.karpenter.fields import Json, SchemaError, field
from veneer.karpenter.labels import VALUE_PATTERN
from veneer.karpenter.nodepool import NodePool
from veneer.policy.findings import Finding, Verdict, error, warning
from veneer.policy.rules.limits import MAX_FINDINGS
from veneer.policy.subject import Subject
from veneer.text import clip, did_you_mean, nearest, quote

ID = "schema"
MAX_BUDGETS = 50

_PLACEHOLDER = re.compile(r"\$|\{\{|%\{|<[^<>]+>|__[A-Za-z0-9_]{1,64}__")
_NODE, _BUDGET = "spec.template.spec", "spec.disruption.budgets[]"
_TAINT = "key value effect timeAdded"
_FIELDS = {
    section: names.split()
    for section, names in {
        "spec": "template disruption limits weight replicas",
        "spec.disruption": "consolidationPolicy consolidateAfter budgets",
        "spec.template": "metadata spec",
        "spec.template.metadata": "labels annotations",
        _NODE: "nodeClassRef requirements taints startupTaints expireAfter terminationGracePeriod",
        f"{_NODE}.nodeClassRef": "group kind name",
        f"{_NODE}.requirements[]": "key operator values minValues",
        f"{_NODE}.taints[]": _TAINT,
        f"{_NODE}.startupTaints[]": _TAINT,
        _BUDGET: "nodes reasons schedule duration",
    }.items()
}
_GONE = {
    "kubelet": "It went to spec.kubelet of the EC2NodeClass.",
    "kubeletConfiguration": "It went to spec.kubelet of the EC2NodeClass.",
    "apiVersion": "It became group, without the version.",
    "ttlSecondsAfterEmpty": "It became spec.disruption.consolidateAfter.",
    "ttlSecondsUntilExpired": f"It became {_NODE}.expireAfter.",
}
_TIME = "([0-9]+[smh])+"
_TIME_OR_NEVER = (str, f"{_TIME}|Never", "hours, minutes and seconds, such as 720h, or Never")
_EFFECT = (str, "NoSchedule|PreferNoSchedule|NoExecute", "NoSchedule, PreferNoSchedule or NoExecute")
_QUANTITY = r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9.]+)?"
_FORMS = {
    "spec.weight": (int, "[1-9][0-9]?|100", "a whole number from 1 to 100"),
    "spec.replicas": (int, "[0-9]+", "a whole number"),
    "spec.limits[]": (int | str, _QUANTITY, 'a whole number or a quantity, such as "1.5" or 400Gi'),
    "spec.disruption.consolidateAfter": _TIME_OR_NEVER,
    "spec.disruption.consolidationPolicy": (
        str,
        "WhenEmpty|WhenEmptyOrUnderutilized|Balanced",
        "WhenEmpty, WhenEmptyOrUnderutilized or Balanced",
    ),
    f"{_BUDGET}.nodes": (str, "(100|[0-9]{1,2})%|[0-9]+", 'text, such as "5" or "10%"'),
    f"{_BUDGET}.duration": (str, "([0-9]+[hm]|[0-9]+h[0-9]+m)(0s)?", "hours and minutes, such as 8h30m"),
    f"{_BUDGET}.reasons[]": (str, "Drifted|Empty|Underutilized", "Drifted, Empty or Underutilized"),
    "spec.template.metadata.labels[]": (
        str,
        f"({VALUE_PATTERN})?",
        "at most 63 letters, digits, '-', '_' and '.', with a letter or digit at each end",
    ),
    f"{_NODE}.expireAfter": _TIME_OR_NEVER,
    f"{_NODE}.terminationGracePeriod": (str, _TIME, "hours, minutes and seconds, such as 48h"),
    f"{_NODE}.requirements[].minValues": (int, "[1-9]|[1-4][0-9]|50", "a whole number from 1 to 50"),
    f"{_NODE}.taints[].effect": _EFFECT,
    f"{_NODE}.startupTaints[].effect": _EFFECT,
}
_MAPS = ("spec.limits", "spec.template.metadata.labels")
_LISTS = (
    "spec.disruption.budgets",
    f"{_BUDGET}.reasons",
    *(f"{_NODE}.{name}" for name in ("requirements", "taints", "startupTaints")),
)


def is_templated(value: object) -> bool:
    """Text that something will fill in before the cluster sees it."""
    return isinstance(value, str) and _PLACEHOLDER.search(value) is not None


def unreadable(problem: SchemaError, raw: Json, stored: Json | None) -> Verdict:
    """For a pool that the CRD took. It is refused, unless it is stored so already or is being deleted."""
    finding = error(ID, problem.path, f"{problem}. Veneer can't judge the pool as it is.")
    with suppress(SchemaError):
        kept = stored and field(stored, "spec.template", dict) == field(raw, "spec.template", dict)
        if kept or field(raw, "metadata.deletionTimestamp", str):
            finding = finding.softened()
    return Verdict((finding,))


def check_offline(subject: Subject) -> Iterator[Finding]:
    pool = subject.reach.pool
    yield from islice(_walk(pool.spec, "spec", "spec"), MAX_FINDINGS)
    yield from islice(_combinations(pool), MAX_FINDINGS)


def _walk(value: object, path: str, shape: str) -> Iterator[Finding]:
    """`shape` is the path without its indexes."""
    if value is None or is_templated(value):
        return
    if shape in _FORMS:
        kind, pattern, form = _FORMS[shape]
        value = int(value) if isinstance(value, float) and value.is_integer() else value
        if not (isinstance(value, kind) and re.fullmatch(pattern, str(value))):
            shown = quote(value) if isinstance(value, str) else clip(str(value))
            yield error(ID, path, f"{path} is {shown}: it must be {form}.")
    elif shape in _LISTS and isinstance(value, list):
        for index, item in enumerate(value):
            yield from _walk(item, f"{path}[{index}]", f"{shape}[]")
    elif shape in _MAPS and isinstance(value, dict):
        for key, item in value.items():
            yield from _walk(item, f"{path}[{clip(str(key), 320)}]", f"{shape}[]")
    elif shape in _FIELDS and isinstance(value, dict):
        yield from _fields(value, path, shape)
    elif shape in (*_LISTS, *_MAPS, *_FIELDS):
        yield error(ID, path, f"{path} must be {'a list' if shape in _LISTS else 'a mapping'}.")


def _fields(section: Json, path: str, shape: str) -> Iterator[Finding]:
    for key, item in section.items():
        if key in _FIELDS[shape]:
            yield from _walk(item, f"{path}.{key}", f"{shape}.{key}")
        elif item is not None and not is_templated(key):
            stray = f"{path}.{clip(str(key))}"
            message = f"{stray} is no field of karpenter.sh/v1, so it is dropped or refused."
            yield warning(ID, stray, message + _whereabouts(str(key), shape))


def _whereabouts(key: str, shape: str) -> str:
    if key in _GONE:
        return f" {_GONE[key]}"
    if close := nearest(key, _FIELDS[shape], cutoff=0.8):
        return did_you_mean(close)
    homes = [section for section, names in _FIELDS.items() if key in names and "[]" not in section]
    return f" It belongs in {homes[0]}." if homes and key not in _FIELDS[f"{_NODE}.nodeClassRef"] else ""


def _combinations(pool: NodePool) -> Iterator[Finding]:
    for index, each in enumerate(pool.listed):
        if each.operator == "In" and len(each.values) < each.min_values:
            yield error(ID, pool.path(index), f"{pool.path(index)} lists fewer values than its minValues.")
    if pool.static:
        limits = pool.spec.get("limits")
        if pool.spec.get("weight") is not None or (isinstance(limits, dict) and limits.keys() - {"nodes"}):
            yield error(
                ID, "spec.replicas", "a pool with spec.replicas takes no weight, and no limit but nodes."
            )
    budgets = (pool.spec.get("disruption") or {}).get("budgets")
    for index, budget in enumerate(budgets if isinstance(budgets, list) else ()):
        path = f"spec.disruption.budgets[{index}]"
        if index == MAX_BUDGETS:
            yield error(ID, path, f"a pool takes at most {MAX_BUDGETS} budgets.")
        if isinstance(budget, dict) and (budget.get("schedule") is None) != (budget.get("duration") is None):
            yield error(ID, path, f"{path} needs both schedule and duration, or neither.")
