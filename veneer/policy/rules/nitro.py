"""Prefix delegation needs Nitro. Without it a node has a sixteenth of the pod addresses."""

from veneer.config import Config
from veneer.karpenter.catalog import Catalog
from veneer.karpenter.instance_type import InstanceType
from veneer.karpenter.labels import HYPERVISOR, SIZE, TYPE
from veneer.karpenter.nodeclass import NodeClass
from veneer.karpenter.reach import Reach
from veneer.karpenter.requirements import Requirement
from veneer.karpenter.typeset import TypeSet
from veneer.policy.guardrail import Guardrail

_NO_PREFIXES = "no prefix delegation, so pods hang without addresses"
_ON_XEN = {"cilium-prefix": _NO_PREFIXES, "vpc-cni-prefix": _NO_PREFIXES, "ipv6": "IPv6 pods need Nitro"}


def guardrail(config: Config, node_class: NodeClass | None) -> Guardrail:
    reason = _ON_XEN.get(config.network.mode, "guardrails.nitro asks for Nitro")
    return Nitro(config.guardrails.nitro.allow_metal, reason)


class Nitro(Guardrail):
    id = "nitro"

    def __init__(self, allow_metal: bool, reason: str = _NO_PREFIXES) -> None:
        self._reason = reason
        self._allow_metal = allow_metal
        self.fault = "on Xen" if allow_metal else "on Xen or bare metal"

    def offending(self, catalog: Catalog) -> TypeSet:
        xen = catalog.values(HYPERVISOR).get("xen", 0)
        return xen if self._allow_metal else xen | catalog.metal

    def fixes(self, reach: Reach, offenders: TypeSet) -> list[Requirement]:
        key = reach.pool.provider.keys[HYPERVISOR]
        only_nitro = Requirement(key, "In", ("nitro",))
        if not self._allow_metal:
            return [only_nitro]
        # Bare metal has no hypervisor, so only this form lets it through.
        not_xen = Requirement(key, "NotIn", ("xen",))
        names_metal = any("metal" in value for _, value, _ in reach.named(SIZE, TYPE))
        return [not_xen] if names_metal else [only_nitro, not_xen]

    def consequence(self, example: InstanceType) -> str:
        return "guardrails.nitro.allowMetal is false" if example.metal else self._reason

    def instead(self, substitute: InstanceType | None) -> str:
        return f"Remove it, or use a Nitro type{f', such as {substitute.name}' if substitute else ''}."
