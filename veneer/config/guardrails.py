"""What a pool is held to."""

import math
from typing import Annotated, Literal

from pydantic import (
    AfterValidator,
    Field,
)

from veneer.config.section import (
    Names,
    Section,
    Word,
    defaults,
)
from veneer.karpenter.instance_type import size_rank


def _size(text: str) -> str:
    if size_rank(text) == math.inf:
        raise ValueError("must be an EC2 size, such as medium, large, xlarge or 2xlarge")
    return text


_Mode = Annotated[Literal["fix", "deny", "warn", "off"], Word]


class Network(Section):
    mode: Annotated[Literal["cilium-prefix", "vpc-cni-prefix", "vpc-cni", "ipv6", "overlay"], Word] = (
        "cilium-prefix"
    )
    reserved_enis: int = Field(default=0, ge=0, alias="reservedENIs")


class Nitro(Section):
    mode: _Mode = "fix"
    allow_metal: bool = True


class MinSize(Section):
    mode: _Mode = "fix"
    size: Annotated[str, AfterValidator(_size), Word] = "large"


class PodDensity(Section):
    mode: Annotated[Literal["deny", "warn", "off"], Word] = "warn"
    max_pods: int = Field(default=110, ge=1)


class Exemption(Section):
    node_pools: Annotated[tuple[str, ...], Names]
    rules: Annotated[tuple[Literal["nitro", "min-size", "pod-density"], ...], Names]


class Guardrails(Section):
    nitro: Nitro = defaults()
    min_size: MinSize = defaults()
    pod_density: PodDensity = defaults()
    exempt: tuple[Exemption, ...] = ()
