"""Terraform's functions of values. Those that read files are in `expressions`, and any other is unknown."""

import json
import posixpath
import re
from collections.abc import Callable
from contextlib import suppress
from itertools import product
from typing import Any

import yaml

from veneer.files.source import Source, SourceError
from veneer.repository.templates import read_template
from veneer.repository.terraform.values import (
    EvaluationError,
    Text,
    as_bool,
    as_number,
    as_set,
    as_string,
    derived,
    is_known,
    is_unknown,
    object_from,
    plain,
    text_from,
)

_VERB = re.compile(r"%(?:%|([-+ 0]*[0-9]{0,2}(?:\.[0-9]{1,2})?)([svdfqt]))")
_GROUP = re.compile(r"\$(?:(\$)|(\w+)|\{(\w+)\})")
_MAX_RANGE = 1024  # Terraform's own


def call(name: str, arguments: list[Any]) -> Any:
    if name in _OF_PARTLY_KNOWN:
        function = _OF_PARTLY_KNOWN[name]
        able = name in _OF_UNKNOWN or not any(map(is_unknown, arguments))
    else:
        function, able = _OF_KNOWN.get(name, list), name in _OF_KNOWN and is_known(arguments)
    if not able:
        return derived(name, *arguments)
    result = function(*arguments)
    # Text that is only trimmed, split or substituted still comes from its file.
    origin = next((each.origin for each in arguments if isinstance(each, Text)), None)
    if origin and name == "split":
        return [text_from(piece, origin) for piece in result]
    return text_from(result, origin) if origin and type(result) is str else result


def decoded(text: str) -> list[Any]:
    """The documents in YAML or JSON, with any placeholder kept as text."""
    try:
        documents, directives = read_template(Source("", str(text)))
    except SourceError:
        raise EvaluationError from None
    if directives:  # an unknown line may add or remove any field
        raise EvaluationError
    origin = text.origin if isinstance(text, Text) else None
    return [object_from(d.value, origin) if isinstance(d.value, dict) else d.value for d in documents]


def _decode(text: str) -> Any:
    try:
        (only,) = decoded(text)
    except (EvaluationError, ValueError):
        if isinstance(text, Text) and text.origin:
            return text  # so that what is wrong with it is reported, at its file
        raise EvaluationError from None
    return only


class _Quoting(yaml.SafeDumper):
    """Terraform quotes every string, and modules take the quotes off again with `replace`."""

    def represent_str(self, data: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", data, "|" if "\n" in data else '"')


_Quoting.add_representer(str, _Quoting.represent_str)


def _yamlencode(value: Any) -> Text:
    text = yaml.dump(plain(value), Dumper=_Quoting, width=2**30, allow_unicode=True)
    return text_from(text.removesuffix("...\n"), None, value)


def _jsonencode(value: Any) -> Text:
    return text_from(json.dumps(value, sort_keys=True, separators=(",", ":")), None, value)


def _merge(*mappings: Any) -> Any:
    merged: dict[str, Any] = {}
    for mapping in filter(None, mappings):
        merged |= {mapping: mapping} if is_unknown(mapping) else mapping
    return object_from(merged, next((m.origin for m in mappings if getattr(m, "origin", None)), None))


def _concat(*lists: Any) -> list[Any]:
    return [member for each in lists for member in ([each] if is_unknown(each) else each)]


def _flatten(members: list[Any]) -> list[Any]:
    return [leaf for each in members for leaf in (_flatten(each) if isinstance(each, list) else [each])]


def _lookup(mapping: Any, key: Any, *default: Any) -> Any:
    if not is_unknown(mapping) and is_known(key):
        if as_string(key) in mapping:
            return mapping[as_string(key)]
        if is_known(list(mapping)):
            return default[0]
    return derived("lookup", mapping, key, default)


def _length(collection: Any) -> Any:
    """An unknown member may stand for many."""
    vague = not is_known(collection) if isinstance(collection, str) else any(map(is_unknown, collection))
    return derived("length", collection) if vague else len(collection)


def _format(template: str, *arguments: Any) -> str:
    waiting = list(arguments)

    def fill(verb: re.Match[str]) -> str:
        if verb[0] == "%%":
            return "%"
        value = waiting.pop(0)
        if verb[2] in "df" and is_known(value):
            return f"%{verb[1]}{verb[2]}" % as_number(value)
        return json.dumps(as_string(value)) if verb[2] == "q" else f"%{verb[1]}s" % as_string(value)

    return derived("format", template, arguments) if "%[" in template else _VERB.sub(fill, template)


def _formatlist(template: str, *arguments: Any) -> list[str]:
    length = max(len(each) for each in arguments if isinstance(each, list))
    columns = (each if isinstance(each, list) else [each] * length for each in arguments)
    return [_format(template, *row) for row in zip(*columns, strict=True)]


def _replace(text: str, old: str, new: str) -> str:
    if not (len(old) > 1 and old[0] == old[-1] == "/"):
        return text.replace(old, as_string(new))
    # Go's patterns are Python's, but for classes such as [[:alpha:]], and for what Python refuses.
    if is_known(old) and "[:" not in old and not is_unknown(text):
        with suppress(re.error):
            return re.sub(old[1:-1], lambda found: _expanded(as_string(new), found), text, flags=re.ASCII)
    return derived("replace", text, old, new)


def _expanded(template: str, found: re.Match[str]) -> str:
    """As in Go, a group that doesn't exist is empty."""
    groups = {
        str(number): text for number, text in enumerate((found[0], *found.groups()))
    } | found.groupdict()
    return _GROUP.sub(lambda named: named[1] or groups.get(named[2] or named[3]) or "", template)


def _range(*limits: Any) -> list[int]:
    bounds = [int(limit) for limit in limits]
    descending = len(bounds) == 2 and bounds[0] > bounds[1]
    numbers = range(bounds[0], bounds[1], -1) if descending else range(*bounds)
    if len(numbers) > _MAX_RANGE:
        raise EvaluationError
    return list(numbers)


def _coalesce(*values: Any) -> Any:
    for value in values:
        if value not in (None, ""):
            return value
    raise EvaluationError


def _one(members: list[Any]) -> Any:
    (only,) = members or [None]
    return only


def _or_null(convert: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda value: None if value is None else convert(value)


def _same(value: Any) -> Any:
    return value


# These carry a placeholder through: the first group even one that is a whole argument.
_OF_UNKNOWN = dict[str, Callable[..., Any]](
    merge=_merge,
    concat=_concat,
    lookup=_lookup,
    format=_format,
    replace=_replace,
    coalesce=_coalesce,
    tostring=_or_null(as_string),
    **dict.fromkeys(("tomap", "sensitive", "nonsensitive"), _same),
)
_OF_PARTLY_KNOWN: dict[str, Callable[..., Any]] = {
    **_OF_UNKNOWN,
    "yamlencode": _yamlencode,
    "jsonencode": _jsonencode,
    **dict.fromkeys(("yamldecode", "jsondecode", "manifest_decode"), _decode),
    "manifest_decode_multi": decoded,
    "flatten": _flatten,
    "length": _length,
    "keys": sorted,
    "values": lambda mapping: [mapping[key] for key in sorted(mapping)],
    "zipmap": lambda keys, values: dict(zip(map(as_string, keys), values, strict=True)),
    "element": lambda members, index: members[int(index) % len(members)],
    "slice": lambda members, start, end: members[int(start) : int(end)],
    "distinct": lambda members: [each for i, each in enumerate(members) if each not in members[:i]],
    "compact": lambda members: [each for each in members if each not in (None, "")],
    "coalescelist": lambda *lists: list(filter(None, lists))[0],  # noqa: RUF015
    "reverse": lambda members: members[::-1],
    "tolist": _or_null(list),
    "toset": _or_null(as_set),
    "one": _one,
    "join": lambda glue, *lists: glue.join(map(as_string, _concat(*lists))),
    "split": lambda glue, text: text.split(glue),
    "formatlist": _formatlist,
    "indent": lambda width, text: text.replace("\n", "\n" + " " * min(int(width), 1000)),
    "trimspace": str.strip,
    "chomp": lambda text: text.rstrip("\r\n"),
}
_OF_KNOWN: dict[str, Callable[..., Any]] = {
    "contains": lambda members, value: value in members,
    "index": lambda members, value: members.index(value),
    "sort": lambda members: sorted(map(as_string, members)),
    "range": _range,
    "setunion": lambda *sets: as_set(_concat(*sets)),
    "setintersection": lambda first, *sets: as_set([m for m in first if all(m in each for each in sets)]),
    "setsubtract": lambda first, second: as_set([m for m in first if m not in second]),
    "setproduct": lambda *sets: [list(row) for row in product(*sets)],
    "alltrue": lambda members: all(map(as_bool, members)),
    "anytrue": lambda members: any(map(as_bool, members)),
    "min": lambda *numbers: min(map(as_number, numbers)),
    "max": lambda *numbers: max(map(as_number, numbers)),
    "sum": lambda numbers: sum(map(as_number, numbers)),
    "tonumber": _or_null(as_number),
    "tobool": _or_null(as_bool),
    "lower": str.lower,
    "upper": str.upper,
    "trim": str.strip,
    "trimprefix": str.removeprefix,
    "trimsuffix": str.removesuffix,
    "startswith": str.startswith,
    "endswith": str.endswith,
    "strcontains": lambda text, part: part in text,
    "substr": lambda text, start, length: text[start:][: None if length < 0 else length],
    "basename": posixpath.basename,
    "dirname": posixpath.dirname,
    "abspath": _same,  # files are looked for from the root module either way
}
