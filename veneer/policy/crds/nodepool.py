"""A NodePool."""

from collections.abc import Iterator
from functools import partial

from veneer.karpenter.fields import Json
from veneer.karpenter.labels import EC2, TENANCY
from veneer.policy.crds.common import (
    LABEL_VALUE,
    NOT_EMPTY,
    QUALIFIED,
    QUANTITY,
    SHARED_KEYS,
    TEXT,
    key_problem,
    kind_with,
    requirements,
)
from veneer.policy.crds.shapes import ListOf, MapOf, Number, Section, Text, one_of, present

MAX_BUDGETS = 50

_PLACEMENT = (
    *(f"capacity-reservation-{each}" for each in ("id", "type", "interruptible")),
    *(f"placement-group-{each}" for each in ("id", "partition")),
)
_KEYS = SHARED_KEYS | {TENANCY, *(f"{EC2.domain}/{name}" for name in _PLACEMENT)}
_TIME = "([0-9]+[smh])+"
_TIME_OR_NEVER = Text(f"{_TIME}|Never", "hours, minutes and seconds, such as 720h, or Never")


def _taints_differ(node: Json) -> Iterator[tuple[str, str]]:
    seen = set()
    for name in ("taints", "startupTaints"):
        for index, taint in enumerate(node.get(name, ())):
            if (taint["key"], taint["effect"]) in seen:
                yield f".{name}[{index}]", "repeats a taint's key and effect, so Karpenter ignores the pool"
            seen.add((taint["key"], taint["effect"]))


def _whole_window(budget: Json) -> Iterator[tuple[str, str]]:
    if ("schedule" in budget) != ("duration" in budget):
        yield "", "needs both schedule and duration, or neither"


def _no_repeats(items: list[str]) -> Iterator[tuple[str, str]]:
    if len(set(items)) < len(items):
        yield "", "lists one value twice"


def _static(spec: Json) -> Iterator[tuple[str, str]]:
    if "replicas" in spec and ("weight" in spec or present(spec.get("limits", {})).keys() - {"nodes"}):
        yield ".replicas", "makes a static pool, which takes no weight, and no limit but nodes"


_TAINTS = ListOf(
    Section(
        {
            "key": QUALIFIED,
            "value": QUALIFIED,
            "effect": one_of("NoSchedule", "PreferNoSchedule", "NoExecute"),
            "timeAdded": Text(r"\d{4}-\d\d-\d\d[Tt].+", "a time, such as 2026-01-31T12:00:00Z"),
        },
        required=("key", "effect"),
    )
)
CLASS_REFERENCE = Section(
    {"group": Text("[^/]+", "an API group, without a version"), "kind": NOT_EMPTY, "name": NOT_EMPTY},
    required=("group", "kind", "name"),
)
_NODE = Section(
    {
        "nodeClassRef": CLASS_REFERENCE,
        "requirements": requirements(_KEYS, need_values=("In",), minValues=Number(1, 50)),
        "taints": _TAINTS,
        "startupTaints": _TAINTS,
        "expireAfter": _TIME_OR_NEVER,
        "terminationGracePeriod": Text(_TIME, "hours, minutes and seconds, such as 48h"),
    },
    required=("nodeClassRef", "requirements"),
    rules=[_taints_differ],
)
_NODE_METADATA = Section(
    {"labels": MapOf(LABEL_VALUE, partial(key_problem, _KEYS), most=100), "annotations": MapOf(TEXT)}
)
_BUDGET = Section(
    {
        "nodes": Text("(100|[0-9]{1,2})%|[0-9]+", 'text, such as "5" or "10%"'),
        "reasons": ListOf(one_of("Drifted", "Empty", "Underutilized"), rules=[_no_repeats]),
        "schedule": Text(
            r"@(annually|yearly|monthly|weekly|daily|midnight|hourly).*|\s*(\S+\s+){4}\S.*",
            'five fields of cron, such as "0 9 * * mon-fri", or a word such as @daily',
        ),
        "duration": Text("([0-9]+[hm]|[0-9]+h[0-9]+m)(0s)?", "hours and minutes, such as 8h30m"),
    },
    rules=[_whole_window],
)
_DISRUPTION = Section(
    {
        "consolidationPolicy": one_of("WhenEmpty", "WhenEmptyOrUnderutilized", "Balanced"),
        "consolidateAfter": _TIME_OR_NEVER,
        "budgets": ListOf(_BUDGET, MAX_BUDGETS),
    },
    required=("consolidateAfter",),
)
NODEPOOL = kind_with(
    Section(
        {
            "template": Section({"metadata": _NODE_METADATA, "spec": _NODE}, required=("spec",)),
            "disruption": _DISRUPTION,
            "limits": MapOf(QUANTITY),
            "weight": Number(1, 100),
            "replicas": Number(),
        },
        required=("template",),
        rules=[_static],
    )
)
