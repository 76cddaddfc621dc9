"""Which objects of a repository are applied together."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from veneer.karpenter import nodeclass
from veneer.policy.known import Known
from veneer.repository.found import OVERLAY, Found


class Scopes:
    """A repository may serve many clusters, so of two classes of one name the nearer counts."""

    def __init__(self, companions: Sequence[Found], stored: Known, pools: Sequence[Found] = ()) -> None:
        self._members: dict[tuple[str, str], list[Found]] = defaultdict(list)
        for found in companions:
            reaches_far = found.kind in (nodeclass.KIND, "ConfigMap")
            for scope in scopes_of(found) if reaches_far else scopes_of(found)[1:2]:
                self._members[scope].append(found)
        self._stored = replace(stored, beside=tuple(pool.value for pool in pools))
        self._within = cache(self._known_within)

    def around(self, found: Found) -> Known:
        return self._within(scopes_of(found)) if self._members else self._stored

    def _known_within(self, scopes: tuple[tuple[str, str], ...]) -> Known:
        if not scopes:
            return self._stored
        wider = self._within(scopes[1:])
        if not (members := self._members.get(scopes[0])):
            return wider
        vague = [found for found in members if found.unknown]
        known = Known.of(found.value for found in members if not (found.unknown and found.kind == OVERLAY))
        if vague:
            classes = {found.name: None for found in vague if found.value["kind"] == nodeclass.KIND}
            known = replace(known, classes={**known.classes, **classes}, workloads=())
        return known.over(wider)


def scopes_of(found: Found) -> tuple[tuple[str, str], ...]:
    """Narrowest first. Workloads and overlays count only in the second: a rendering, or else a folder."""
    folder = os.path.dirname(found.place.file) or "."  # noqa: PTH120 (a Path for each object is slow)
    group = ("rendering", found.rendering) if found.rendering else ("folder", folder)
    return ("unit", found.unit), group, ("all", "")
