"""What a pool is held to."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, create_model

from veneer.config.rules import RULES, Rule
from veneer.config.section import Names, Section, Word, defaults
from veneer.karpenter.instance_type import size_rank


def _size(text: str) -> str:
    if size_rank(text) == math.inf:
        raise ValueError("must be an EC2 size, such as medium, large, xlarge or 2xlarge")
    return text


# The rules that guard against nothing on such a network, and so are off unless their mode is set.
_NEEDLESS = {"vpc-cni": ("nitro", "min-size"), "ipv6": ("min-size",), "overlay": ("nitro", "min-size")}


class Network(Section):
    mode: Annotated[Literal["cilium-prefix", "vpc-cni-prefix", "vpc-cni", "ipv6", "overlay"], Word] = (
        "cilium-prefix"
    )
    reserved_enis: int = Field(default=0, ge=0, alias="reservedENIs")


class Switch(Section):
    """The settings of a rule that has no fix."""

    mode: Annotated[Literal["deny", "warn", "off"], Word] = "warn"


class Fixing(Section):
    mode: Annotated[Literal["fix", "deny", "warn", "off"], Word] = "fix"


class Nitro(Fixing):
    allow_metal: bool = True


class MinSize(Fixing):
    size: Annotated[str, AfterValidator(_size), Word] = "large"


class PodDensity(Switch):
    max_pods: int = Field(default=110, ge=1)


class Exemption(Section):
    node_pools: Annotated[tuple[str, ...], Names]
    rules: Annotated[tuple[Literal[*(rule.id for rule in RULES if rule.setting)], ...], Names]  # type: ignore[valid-type]


_SWITCHES: dict[str, Any] = {rule.setting: (Switch, defaults()) for rule in RULES if rule.setting}


class Guardrails(create_model("Switches", __base__=Section, **_SWITCHES)):  # type: ignore[misc]
    """Every rule with a setting has a mode. Those named here have more."""

    nitro: Nitro = defaults()
    min_size: MinSize = defaults()
    pod_density: PodDensity = defaults()
    exempt: tuple[Exemption, ...] = ()

    def mode_of(self, rule: Rule, network: Network) -> str:
        if not rule.setting:
            return "warn"
        section: Switch | Fixing = getattr(self, rule.setting)
        needless = rule.id in _NEEDLESS.get(network.mode, ()) and "mode" not in section.model_fields_set
        return "off" if needless else section.mode

    def fixing(self) -> Self:
        """With `fix` for `deny`: those who run the webhook in deny mode need the fix in their files."""
        denying = [(key, rule) for key, rule in self if isinstance(rule, Fixing) and rule.mode == "deny"]
        fixed: Self = self.model_copy(
            update={k: rule.model_copy(update={"mode": "fix"}) for k, rule in denying}
        )
        return fixed
