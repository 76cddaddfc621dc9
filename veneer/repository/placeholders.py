"""What a template leaves open in a pool, and whether a verdict rests on it."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from veneer.karpenter.fields import Json
from veneer.karpenter.labels import ALIASES, OUR_DOMAIN

PLACEHOLDER = re.compile(
    r"\{\{.{0,200}?\}\}|[$%]\{[^}]{0,200}\}|\{%.{0,200}?%\}|\$\([^)]{0,200}\)|\{\{|\$\{"
    r"|\$\w+|__[A-Za-z][\w-]{0,80}__|<[A-Za-z][\w -]{0,80}>"
)
_REQUIREMENTS = ("spec", "template", "spec", "requirements")
_LABELS = ("spec", "template", "metadata", "labels")
# The guardrails read these. Of the other fields, a rule judges only the one that it reports.
DECISIVE = (
    ("apiVersion",),
    ("spec", "template", "spec", "nodeClassRef", "group"),
    _REQUIREMENTS,
    _LABELS,
    ("metadata", "annotations"),
)
_NARROWS_TYPES = re.compile(
    r"karpenter\.k8s\.aws/|eks\.amazonaws\.com/instance-|.*/(instance-type|arch|os|capacity-type)$"
)

Steps = tuple[str | int, ...]


class Placeholder(NamedTuple):
    steps: Steps
    text: str

    @property
    def path(self) -> str:
        return path_of(self.steps)


def path_of(steps: Steps) -> str:
    """As findings write it: spec.template.metadata.labels[team]."""
    path = ""
    for step in steps:
        keyed = isinstance(step, int) or path.endswith((".labels", ".annotations"))
        path += f"[{step}]" if keyed else f".{step}"
    return path[1:]


def placeholders_in(value: Any, steps: Steps = ()) -> Iterator[Placeholder]:
    if isinstance(value, str):
        if found := PLACEHOLDER.search(value):
            yield Placeholder(steps, found[0])
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from placeholders_in(item, (*steps, index))
    elif isinstance(value, dict):
        for key, item in value.items():
            # Other tools keep their own templates in annotations.
            foreign = steps[-1:] == ("annotations",) and not key.lower().startswith(OUR_DOMAIN)
            if not foreign and key not in ("status", "managedFields"):
                yield from placeholders_in(key, (*steps, key))
                yield from placeholders_in(item, (*steps, key))


def decides(placeholder: Placeholder, pool: Json) -> bool:
    """Whether the verdict could depend on what it becomes."""
    steps = placeholder.steps
    if steps[:4] == _LABELS and len(steps) > 4:
        return _narrows_types(steps[4])
    if steps[:4] == _REQUIREMENTS and steps[5:6] == ("values",) and isinstance(steps[4], int):
        return _narrows_types(pool["spec"]["template"]["spec"]["requirements"][steps[4]].get("key"))
    return any(steps[: len(field)] == field[: len(steps)] for field in DECISIVE)


def _narrows_types(key: object) -> bool:
    return not isinstance(key, str) or bool(
        PLACEHOLDER.search(key) or _NARROWS_TYPES.match(ALIASES.get(key, key))
    )


def settled(pool: Json, placeholders: list[Placeholder]) -> tuple[Json, tuple[str, ...]]:
    """The pool as it can be judged, and the fields about which nothing can be said. None may `decide`."""
    unknown: dict[Steps, None] = {}
    for steps, _ in placeholders:
        if steps[:4] in (_REQUIREMENTS, _LABELS):
            unknown[steps[:5]] = None
        else:  # part of a list, such as of the budgets, would mislead
            unknown[steps[: next((i for i, step in enumerate(steps) if isinstance(step, int)), None)]] = None
    for steps in unknown:
        if steps[-1] != "name" and steps[:4] != _LABELS:
            pool = _without(pool, steps)
    return pool, tuple(map(path_of, unknown))


def _without(value: Any, steps: Steps) -> Any:
    step, rest = steps[0], steps[1:]
    if isinstance(step, int):  # a requirement keeps its place, so that the others keep their paths
        return [{"key": r["key"], "operator": "Exists"} if i == step else r for i, r in enumerate(value)]
    if not rest or step not in value:
        return {key: item for key, item in value.items() if key != step}
    return value | {step: _without(value[step], rest)}
