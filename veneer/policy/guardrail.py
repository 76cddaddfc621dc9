"""What a guardrail must be able to say about instance types."""

from typing import Protocol

from veneer.karpenter.catalog import Catalog
from veneer.karpenter.instance_type import InstanceType
from veneer.karpenter.reach import Reach
from veneer.karpenter.requirements import Requirement
from veneer.karpenter.typeset import TypeSet


class Guardrail(Protocol):
    id: str
    fault: str  # completes "57 types ..." and "m4.large, ..."

    def offending(self, catalog: Catalog) -> TypeSet:
        """Every type that breaks it."""

    def offenders(self, reach: Reach) -> TypeSet:
        """Those that would count against this pool, whether or not it can launch them."""
        return self.offending(reach.catalog)

    def fixes(self, reach: Reach, offenders: TypeSet) -> list[Requirement]:
        """Requirements that would each keep the offenders out, best first."""

    def consequence(self, example: InstanceType) -> str:
        """What goes wrong on a node of this type."""

    def instead(self, substitute: InstanceType | None) -> str:
        """What to ask for in place of an offender, as a sentence."""

    def other_cure(self, catalog: Catalog, offenders: TypeSet) -> str:
        """A change outside the pool that would do as well, if there is one."""
        return ""
