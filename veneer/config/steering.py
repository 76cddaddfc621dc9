"""How commitments and preferences steer Karpenter."""

from decimal import Decimal
from typing import Annotated, Literal

from pydantic import (
    Field,
    PlainValidator,
    WithJsonSchema,
    model_validator,
)

from veneer.config.section import (
    Duration,
    Percent,
    PoolNames,
    Section,
    Word,
    as_word,
    defaults,
    matching,
    merged,
)
from veneer.karpenter.adjustment import parse_percent

MAX_WEIGHT = 10_000
COMPOSED_NUMBERS = range(1, 10)  # the preferences that are carried over the Compute overlay
_FILL = {
    "utilizationThreshold": 100,
    "hysteresis": 1.5,
    # Each kind stays cheaper than the next, so that the narrowest commitment fills first.
    "reservedInstance": {"priceAdjustment": "-98%"},
    "ec2InstanceSavingsPlan": {"priceAdjustment": "-95%"},
    "computeSavingsPlan": {
        "priceAdjustment": "-91%",
        "minRemainingCapacityDollars": 0,
        "minBelowThresholdDuration": "0",
    },
}


def _discount(value: object) -> Decimal:
    percent = parse_percent(str(value))
    if percent > 0:
        raise ValueError("must be a discount, from -100% to 0%")
    return percent


_Discount = Annotated[Decimal, PlainValidator(_discount), WithJsonSchema({"type": "string", "pattern": "%$"})]
_Weight = Annotated[int, Field(ge=1, le=MAX_WEIGHT)]
_Prefix = Annotated[str, matching(r"[a-z0-9][-a-z0-9]{0,127}", "lower-case letters, digits and dashes")]


class Commitment(Section):
    enabled: bool = True
    price_adjustment: _Discount = Decimal(-90)


class NodePoolSelector(Section):
    names: PoolNames = ()


class ComputeSavingsPlan(Commitment):
    price_adjustment: _Discount = Decimal(-50)
    node_pool_selector: NodePoolSelector = defaults()
    min_remaining_capacity_dollars: float = Field(default=50, ge=0, allow_inf_nan=False)
    min_below_threshold_duration: Duration = 15 * 60


class Weights(Section):
    reserved_instance: _Weight = 30
    ec2_instance_savings_plan: _Weight = 20
    compute_savings_plan: _Weight = 10

    @property
    def composed(self) -> list[int]:
        return [self.compute_savings_plan + number for number in COMPOSED_NUMBERS]

    @property
    def own(self) -> list[int]:
        return [self.compute_savings_plan, self.ec2_instance_savings_plan, self.reserved_instance]


class Naming(Section):
    reserved_instance_prefix: _Prefix = "cost-aware-ri"
    ec2_instance_savings_plan_prefix: _Prefix = "cost-aware-ec2-sp"
    compute_savings_plan_prefix: _Prefix = "cost-aware-compute-sp"


class Overlays(Section):
    disabled: bool = False
    merge: bool = False
    preset: Annotated[Literal["cautious", "fill"], Word] = "cautious"
    utilization_threshold: Percent = Field(default=95, ge=0, le=100)
    hysteresis: Percent = Field(default=3, ge=0, le=100)
    stale_grace: Duration = 30 * 60
    headroom_share: Percent = Field(default=100, gt=0, le=100)
    exclude_node_pools: PoolNames = ()
    reserved_instance: Commitment = defaults()
    ec2_instance_savings_plan: Commitment = defaults()
    compute_savings_plan: ComputeSavingsPlan = defaults()
    weights: Weights = defaults()
    naming: Naming = defaults()

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, given: object) -> object:
        if isinstance(given, dict) and as_word(given.get("preset")) == "fill":
            return merged(_FILL, given)
        return given


class Preferences(Section):
    enabled: bool = True
