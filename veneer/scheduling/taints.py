"""Taints, and the tolerations that get a pod past them."""

from collections.abc import Iterable
from typing import NamedTuple

from veneer.karpenter.fields import Json, SchemaError, mappings, typed

PREFER_NO_SCHEDULE = "PreferNoSchedule"


class Taint(NamedTuple):
    key: str
    value: str = ""
    effect: str = "NoSchedule"

    def __str__(self) -> str:
        return f"{self.key}{'=' if self.value else ''}{self.value}:{self.effect}"


class Toleration(NamedTuple):
    """An empty key or effect, and a value of None, stand for any."""

    key: str = ""
    value: str | None = None
    effect: str = ""

    def tolerates(self, taint: Taint) -> bool:
        return (
            self.key in ("", taint.key)
            and self.effect in ("", taint.effect)
            and self.value in (None, taint.value)
        )


def untolerated(taints: Iterable[Taint], tolerations: tuple[Toleration, ...]) -> Taint | None:
    return next((t for t in taints if not any(each.tolerates(t) for each in tolerations)), None)


def parse_taints(raw: Json, path: str) -> tuple[Taint, ...]:
    return tuple(Taint(*_strings(item, f"{path}[{i}]")) for i, item in enumerate(mappings(raw, path)))


def parse_tolerations(raw: Json, path: str) -> tuple[Toleration, ...]:
    tolerations = []
    for index, item in enumerate(mappings(raw, path)):
        key, value, effect = _strings(item, f"{path}[{index}]")
        operator = item.get("operator") or "Equal"
        if operator not in ("Equal", "Exists"):
            raise SchemaError(f"{path}[{index}].operator", "must be Equal or Exists")
        tolerations.append(Toleration(key, value if operator == "Equal" else None, effect))
    return tuple(tolerations)


def _strings(item: Json, path: str) -> list[str]:
    return [typed(item.get(name), str, f"{path}.{name}") for name in Taint._fields]
