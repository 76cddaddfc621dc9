"""Which objects of a repository are applied together."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from veneer.karpenter import nodeclass
from veneer.policy.known import Known
from veneer.repository.found import Found


class Scopes:
    """A repository may serve many clusters, so of two classes of one name the nearer counts."""

    def __init__(self, companions: Sequence[Found], stored: Known) -> None:
        self._members: dict[tuple[str, str], list[Found]] = defaultdict(list)
        for found in companions:
            is_class = found.value["kind"] == nodeclass.KIND
            for scope in scopes_of(found) if is_class else scopes_of(found)[1:2]:
                self._members[scope].append(found)
        self._stored = stored
        self._within = cache(self._known_within)

    def around(self, found: Found) -> Known:
        return self._within(scopes_of(found))

    def _known_within(self, scopes: tuple[tuple[str, str], ...]) -> Known:
        if not scopes:
            return self._stored
        wider = self._within(scopes[1:])
        if not (members := self._members.get(scopes[0])):
            return wider
        vague = [found for found in members if found.unknown]
        known = Known.of(found.value for found in members)
        if vague:
            classes = {found.name: None for found in vague if found.value["kind"] == nodeclass.KIND}
            known = replace(known, classes={**known.classes, **classes}, workloads=())
        return known.over(wider)


def scopes_of(found: Found) -> tuple[tuple[str, str], ...]:
    """Narrowest first. Workloads count only in the second: a rendering, or else a folder."""
    folder = str(Path(found.place.file).parent)
    group = ("rendering", found.rendering) if found.rendering else ("folder", folder)
    return ("unit", found.unit), group, ("all", "")
