"""The parts that a kind's description is made of. Each says what is wrong with a value.

They describe manifests that may not be rendered yet, so a placeholder passes for anything.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from veneer.text import clip, either, quote

_PLACEHOLDER = re.compile(r"\$|\{\{|%\{|<[^<>]+>|__[A-Za-z0-9_]{1,64}__")


def is_templated(value: object) -> bool:
    """Text that something will fill in before the cluster sees it."""
    return isinstance(value, str) and _PLACEHOLDER.search(value) is not None


class Fault(NamedTuple):
    path: str
    problem: str  # completes a sentence that starts with the path
    stray_in: "Section | None" = None  # for a field that this section lacks


# Of a whole list or section: for each fault, the path below it and the problem. It may rely on the types.
Rule = Callable[[Any], Iterable[tuple[str, str]]]


class Shape:
    def inspect(self, value: object, path: str, faults: list[Fault]) -> bool:
        """Adds the value's faults. True if it is sound enough for a rule to read."""
        raise NotImplementedError


def _mismatch(value: object, path: str, form: str, faults: list[Fault]) -> bool:
    if not is_templated(value):
        shown = quote(value) if isinstance(value, str) else "empty" if value is None else clip(str(value))
        faults.append(Fault(path, f"is {shown}: it must be {form}"))
    return False


class Text(Shape):
    def __init__(self, pattern: str = "(?s).*", form: str = "text", or_whole_number: bool = False) -> None:
        self.fits, self.form, self._numeric = re.compile(pattern).fullmatch, form, or_whole_number

    def inspect(self, value: object, path: str, faults: list[Fault]) -> bool:
        sound = self.fits(value) if isinstance(value, str) else self._numeric and _is_whole(value)
        return bool(sound) or is_templated(value) or _mismatch(value, path, self.form, faults)


def one_of(*choices: str) -> Text:
    return Text("|".join(choices), either(choices))


def _is_whole(value: object) -> bool:
    return type(value) is int or (type(value) is float and value.is_integer())


@dataclass(frozen=True)
class Number(Shape):
    least: int = 0
    most: int = 2**31 - 1

    def inspect(self, value: Any, path: str, faults: list[Fault]) -> bool:
        if _is_whole(value) and self.least <= value <= self.most:
            return True
        bounds = f" from {self.least} to {self.most}" if self.least > 0 else ""
        return _mismatch(value, path, f"a whole number{bounds}", faults)


class Flag(Shape):
    def inspect(self, value: object, path: str, faults: list[Fault]) -> bool:
        return type(value) is bool or _mismatch(value, path, "true or false, without quotes", faults)


class Anything(Shape):
    def inspect(self, value: object, path: str, faults: list[Fault]) -> bool:
        return True


def _apply(rules: Sequence[Rule], value: object, path: str, faults: list[Fault]) -> None:
    for rule in rules:
        faults += [Fault((path + below).lstrip("."), problem) for below, problem in rule(value)]


@dataclass(frozen=True)
class ListOf(Shape):
    item: Shape
    most: int = 2**31
    least: int = 0
    rules: Sequence[Rule] = ()

    def inspect(self, value: object, path: str, faults: list[Fault]) -> bool:
        if not isinstance(value, list):
            return _mismatch(value, path, "a list", faults)
        if not self.least <= len(value) <= self.most:
            faults.append(Fault(path, f"takes at most {self.most} items" if value else "must not be empty"))
        sound = True
        for index, item in enumerate(value):
            sound &= self.item.inspect(item, f"{path}[{index}]", faults)
        _apply(self.rules if sound else (), value, path, faults)
        return sound


@dataclass(frozen=True)
class MapOf(Shape):
    value: Shape
    key: Callable[[str], str] = lambda _: ""  # what is wrong with one
    most: int = 2**31

    def inspect(self, value: object, path: str, faults: list[Fault]) -> bool:
        if not isinstance(value, dict):
            return _mismatch(value, path, "a mapping", faults)
        given, sound = present(value), True
        if len(given) > self.most:
            faults.append(Fault(path, f"takes at most {self.most} keys"))
        for key, item in given.items():
            inside = f"{path}[{clip(key, 320)}]"
            if (problem := self.key(key)) and not is_templated(key):
                faults.append(Fault(inside, problem))
            sound &= self.value.inspect(item, inside, faults)
        return sound


@dataclass(frozen=True)
class Section(Shape):
    fields: Mapping[str, Shape] = field(default_factory=dict)
    required: Sequence[str] = ()
    rules: Sequence[Rule] = ()
    closed: bool = True  # it keeps no other field

    def inspect(self, value: object, path: str, faults: list[Fault]) -> bool:
        if not isinstance(value, dict):
            return _mismatch(value, path, "a mapping", faults)
        given, prefix, sound = present(value), f"{path}." if path else "", True
        for key, item in value.items():
            if shape := self.fields.get(key):
                sound &= item is None or shape.inspect(item, prefix + key, faults)
            elif is_templated(key):  # it may stand for any fields
                return False
            elif self.closed:
                faults.append(Fault(prefix + clip(key), "is no field", self))
        for key in self.required:
            if key not in given:
                faults.append(Fault(prefix + key, "is required"))
                sound = False
        _apply(self.rules if sound else (), given, path, faults)
        return sound

    def sections(self, path: str = "") -> Iterator[tuple[str, "Section"]]:
        """Itself, and those below it that are in no list."""
        yield path, self
        for key, shape in self.fields.items():
            if isinstance(shape, Section):
                yield from shape.sections(f"{path}.{key}".lstrip("."))


def present(mapping: dict[str, Any]) -> dict[str, Any]:
    """The API server drops a field that is null."""
    return {k: v for k, v in mapping.items() if v is not None} if None in mapping.values() else mapping


def needs_one_of(*names: str) -> Rule:
    return lambda section: () if section.keys() & names else [("", f"needs {either(names)}")]


def excludes(name: str, *others: str) -> Rule:
    return lambda section: [
        (f".{other}", f"can't stand beside {name}")
        for other in others
        if name in section and other in section
    ]
