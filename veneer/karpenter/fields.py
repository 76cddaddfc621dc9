"""Typed access to decoded JSON. A value of the wrong type raises an error that names its field."""

from typing import Any, TypeVar, cast

from veneer.errors import InputError
from veneer.text import printable

Json = dict[str, Any]
T = TypeVar("T")

_KINDS = {dict: "a mapping", list: "a list", str: "a string", int: "a whole number"}


class SchemaError(InputError):
    """An object that the API server's schema would refuse."""

    def __init__(self, path: str, problem: str) -> None:
        super().__init__(f"{path} {problem}")
        self.path = path
        self.problem = problem

    def under(self, parent: str) -> "SchemaError":
        return SchemaError(parent + self.path, self.problem)


def typed(value: object, kind: type[T], path: str) -> T:
    """The value, or an empty one if it is null: the API server drops nulls."""
    if type(value) is kind:
        return value
    if value is None:
        return kind()
    if kind is int and type(value) is float and value.is_integer():  # it reaches Karpenter without the ".0"
        return cast(T, int(value))
    hint = "; put it in quotes" if kind is str and isinstance(value, int | float) else ""
    raise SchemaError(path, f"must be {_KINDS[kind]}{hint}")


def field(parent: Json, path: str, kind: type[T]) -> T:
    """The value at a dotted path."""
    value: Any = parent
    keys = path.split(".")
    for depth, key in enumerate(keys):
        value = typed(value, dict, ".".join(keys[:depth])).get(key)
    return typed(value, kind, path)


def string_map(value: object, path: str) -> dict[str, str]:
    mapping = typed(value, dict, path)
    return {
        key: item if type(item) is str else typed(item, str, f"{path}[{printable(key)}]")
        for key, item in mapping.items()
    }


def mappings(parent: Json, path: str) -> list[Json]:
    return [typed(item, dict, f"{path}[{i}]") for i, item in enumerate(field(parent, path, list))]
