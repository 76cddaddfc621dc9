"""What a cluster already stores, when files are judged as updates of it."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from veneer.karpenter.fields import Json
from veneer.karpenter.nodepool import parse_nodepool
from veneer.karpenter.requirements import Requirement
from veneer.karpenter.unreadable import read_all
from veneer.policy.known import Known
from veneer.repository.verdicts import Judged
from veneer.scheduling.running import RunningNode


class Replacements(Protocol):
    def of(self, pool: str, added: Iterable[Requirement]) -> list[RunningNode]:
        """The running nodes that would be replaced if that pool gained these requirements."""


class Stored:
    def __init__(self, objects: Sequence[Json] = (), replacements: Replacements | None = None) -> None:
        self._objects = {(raw["kind"], raw["metadata"]["name"]): raw for raw in objects}
        self._replacements = replacements
        self.known = Known.of((), objects)
        self.unreadable = {each.name for each in read_all(self.objects("NodePool"), parse_nodepool)[1]}

    def objects(self, kind: str) -> list[Json]:
        return [raw for raw in self._objects.values() if raw["kind"] == kind]

    def named(self, kind: str, name: str) -> Json | None:
        return self._objects.get((kind, name))

    def with_replaced(self, pool: Judged) -> Judged:
        if not (self._replacements and pool.verdict.fixes):
            return pool
        return pool._replace(replaces=self._replacements.of(pool.name, pool.verdict.fixes))


OFFLINE = Stored()
