"""The signatures of every type that the public functions take or return, however deeply."""

import dataclasses
import inspect
import sys
import typing
from enum import Enum
from functools import cached_property
from importlib import import_module

from pydantic import BaseModel


def parameters(function):
    """In order, each marked if it may be left out."""
    return [
        p.name + "?" * (p.default is not p.empty or p.kind is p.VAR_KEYWORD)
        for p in inspect.signature(function).parameters.values()
    ]


def still_fits(released, current):
    """Whether every call that the released parameters allowed still works."""
    kept, added = current[: len(released)], current[len(released) :]
    same = len(kept) == len(released) and all(
        now in (then, f"{then}?") for then, now in zip(released, kept, strict=True)
    )
    return same and all(each.endswith("?") for each in added)


def named(path):
    module, _, name = path.rpartition(".")
    return getattr(import_module(module), name)


def _members(kind):
    ours = [base for base in reversed(kind.__mro__) if base.__module__.startswith("veneer.")]
    found = {name: value for base in ours for name, value in vars(base).items()}
    return {name: value for name, value in found.items() if not name.startswith(("_", "model_"))}


def shape(kind):
    """How it is built, what can be called on it, and what can be read from it."""
    if issubclass(kind, Enum):
        return {"built": [], "methods": {}, "values": [f"{each.name}={each.value}" for each in kind]}
    members = _members(kind)
    methods = {name: parameters(getattr(kind, name)) for name in members if callable(getattr(kind, name, 0))}
    values = set(members) - set(methods)
    if issubclass(kind, BaseModel):  # built by keyword, so the order doesn't matter
        return {"built": [], "methods": methods, "values": sorted(values | set(kind.model_fields))}
    if dataclasses.is_dataclass(kind):
        values |= {field.name for field in dataclasses.fields(kind)}
    built = [] if issubclass(kind, dict) else parameters(kind)
    return {"built": built, "methods": methods, "values": sorted(values)}


def _mentioned(subject):
    """The annotations of a function, or of a class and its members."""
    if not inspect.isclass(subject):
        return list(typing.get_type_hints(subject).values())
    if issubclass(subject, BaseModel):
        hints = [field.annotation for field in subject.model_fields.values()]
    else:
        fields = typing.get_type_hints(subject, vars(sys.modules[subject.__module__]))
        hints = [hint for name, hint in fields.items() if not name.startswith("_")]
    for member in (vars(subject).get("__init__"), *_members(subject).values()):
        function = member.func if isinstance(member, cached_property) else getattr(member, "fget", member)
        hints += _mentioned(function) if inspect.isfunction(function) else []
    return hints


def reachable(subjects):
    """Veneer's own types, by their import paths."""
    found, waiting = {}, list(subjects)
    while waiting:
        each = waiting.pop()
        waiting += each if isinstance(each, list) else typing.get_args(each)
        if inspect.isfunction(each):
            waiting += _mentioned(each)
        elif inspect.isclass(each) and each.__module__.startswith("veneer."):
            path = f"{each.__module__}.{each.__name__}"
            waiting += [] if path in found else _mentioned(each)
            found[path] = each
    return dict(sorted(found.items()))
