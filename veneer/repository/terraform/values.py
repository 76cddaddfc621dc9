"""Terraform's values as Python's. What only a plan would know is a placeholder, such as "${var.role}"."""

import json
import re
import zlib
from collections.abc import Callable
from typing import Any, NamedTuple

from veneer.files.source import Source
from veneer.repository.terraform.syntax import Node

_UNKNOWN = re.compile(r"\$\{([^{}~]*)[^{}]*\}")


class EvaluationError(Exception):
    """Terraform would fail here, which `try` and `can` look for."""


class Text(str):
    """A string that knows the heredoc or file that it came from, or the value that it encodes."""

    origin: Source | None = None
    encodes: Any = None


class Object(dict[str, Any]):
    """Likewise, a mapping that knows its literal, or the text that it was decoded from."""

    origin: Node | Source | None = None


class Set(list[Any]):
    """A loop over it has each member as the key too."""


class Lazy(NamedTuple):
    """An object such as `var` or `local`, of which only the attributes that are used get evaluated."""

    name: str
    get: Callable[[str], Any]


def text_from(text: str, origin: Source | None, encodes: Any = None) -> Text:
    result = Text(text)
    result.origin, result.encodes = origin, encodes
    return result


def object_from(mapping: dict[str, Any], origin: Node | Source | None) -> Object:
    result = Object(mapping)
    result.origin = origin
    return result


def unknown(name: str, *inputs: object) -> str:
    """A digest of what it is computed from lets two revisions be compared."""
    digest = f"~{zlib.crc32(repr(inputs).encode(errors='replace')):08x}" if inputs else ""
    return "${" + re.sub(r"[^\w.~-]+", ".", name).strip(".")[:120] + digest + "}"


def derived(operation: str, *inputs: object) -> str:
    """An unknown result, named after the first input that is unknown."""
    first = _UNKNOWN.search(repr(inputs))
    return unknown(first[1] if first else operation, operation, inputs)


def is_unknown(value: object) -> bool:
    """Not even its type is known."""
    return isinstance(value, str) and _UNKNOWN.fullmatch(value) is not None


def is_known(value: object) -> bool:
    """No part of it is unknown."""
    return "${" not in repr(value)


def concrete(value: Any) -> Any:
    return unknown(value.name) if isinstance(value, Lazy) else value


def as_string(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, int | float):
        return json.dumps(as_number(value) if isinstance(value, float) else value)
    raise EvaluationError


def as_number(value: Any) -> int | float:
    number = float(value) if isinstance(value, str) else value
    return int(number) if number == int(number) else float(number)


def as_bool(value: object) -> bool:
    if value not in (True, False, "true", "false"):
        raise EvaluationError
    return value in (True, "true")


def as_set(members: list[Any]) -> Set:
    distinct = [member for index, member in enumerate(members) if member not in members[:index]]
    return Set(sorted(distinct, key=lambda member: member if isinstance(member, str | int | float) else 0))


def pairs(collection: object) -> list[tuple[Any, Any]]:
    """What a loop over it sees. One unknown member stands for those of an unknown collection."""
    if is_unknown(collection):
        return [(derived("key", collection), collection)]
    if isinstance(collection, dict):
        return sorted(collection.items())
    if isinstance(collection, list):
        return [(m if isinstance(collection, Set) else index, m) for index, m in enumerate(collection)]
    raise EvaluationError


def plain(value: Any) -> Any:
    """With only the types that JSON has."""
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [plain(item) for item in value]
    return str(value) if isinstance(value, str) else value
