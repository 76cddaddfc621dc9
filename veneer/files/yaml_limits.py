"""Refuses duplicate keys, and YAML that would be costly to build, before anything is built."""

from collections.abc import Iterable
from dataclasses import dataclass

import yaml

from veneer.files.source import Source
from veneer.text import quote

MAX_DEPTH = 100
MAX_VALUES = 2_000_000
MAX_ALIASED_VALUES = 1_000_000
TOO_DEEP = f"nested deeper than the limit of {MAX_DEPTH} levels. Flatten it."
_CHARACTERS_PER_VALUE = 100  # so that aliases can't multiply one long string for free


@dataclass(slots=True)
class _Extent:
    """A value, as far as it has been read, with its aliases expanded."""

    size: int = 1
    depth: int = 0
    keys: set[str] | None = None  # of a mapping
    children: int = 0

    def include(self, child: "_Extent") -> None:
        self.size += child.size
        self.depth = max(self.depth, child.depth + 1)


def inspect(source: Source, events: Iterable[yaml.Event]) -> None:
    stack = [_Extent()]
    anchors: dict[str | None, _Extent] = {}
    written = aliased = 0
    for event in events:
        if isinstance(event, yaml.CollectionEndEvent):
            stack[-2].include(stack[-1])
            stack.pop()
        elif isinstance(event, yaml.NodeEvent):
            parent, written = stack[-1], written + 1
            if isinstance(event, yaml.AliasEvent):
                extent = anchors.get(event.anchor, _Extent())
                endless = any(extent is still_open for still_open in stack)
                aliased += MAX_ALIASED_VALUES + 1 if endless else extent.size
                parent.include(extent)
            elif isinstance(event, yaml.ScalarEvent):
                extent = anchors[event.anchor] = _Extent(1 + len(event.value) // _CHARACTERS_PER_VALUE)
                parent.include(extent)
            else:
                keys: set[str] | None = set() if isinstance(event, yaml.MappingStartEvent) else None
                extent = anchors[event.anchor] = _Extent(keys=keys)
                stack.append(extent)
            if problem := _duplicate(parent, event) or _excess(
                written, aliased, len(stack) - 1 + extent.depth
            ):
                line = event.start_mark.line if event.start_mark else 0
                raise source.error(source.lines_before + line + 1, problem)


def _duplicate(parent: _Extent, event: yaml.NodeEvent) -> str | None:
    parent.children += 1
    if parent.keys is None or parent.children % 2 == 0 or not isinstance(event, yaml.ScalarEvent):
        return None
    if event.value in parent.keys and event.value != "<<":
        return f"duplicate key {quote(event.value)}. Keep one of the two, or put --- between two documents."
    parent.keys.add(event.value)
    return None


def _excess(written: int, aliased: int, depth: int) -> str | None:
    if depth > MAX_DEPTH:
        return TOO_DEEP
    if aliased > MAX_ALIASED_VALUES:
        return f"aliases expand past the limit of {MAX_ALIASED_VALUES:,} values. Use fewer."
    if written > MAX_VALUES:
        return f"more values than the limit of {MAX_VALUES:,}. Split the file."
    return None
