"""The Savings Plans that are on sale."""

from collections.abc import Iterator
from itertools import product

from dev.aws import market
from veneer.karpenter.fields import Json

_YEAR = 365 * 24 * 3600
# Each as a share of the rate for one year with nothing up front.
_TERMS = {_YEAR: 1, 3 * _YEAR: 0.7}
_PAYMENTS = {"No Upfront": 1, "All Upfront": 0.93}


def rates(request: Json) -> Iterator[Json]:
    """For Linux on shared hardware. The request must name the types."""
    filters = {each["name"]: each["values"] for each in request["filters"]}
    for name, kind, seconds, payment in product(
        (name for name in filters["instanceType"] if name in market.vcpus()),
        request.get("savingsPlanTypes", market.PLAN_SHARE),
        _TERMS,
        request.get("savingsPlanPaymentOptions", _PAYMENTS),
    ):
        rate = market.list_price(name) * market.PLAN_SHARE[kind] * _TERMS[seconds] * _PAYMENTS[payment]
        yield {
            "savingsPlanOffering": {"planType": kind, "durationSeconds": seconds, "paymentOption": payment},
            "rate": f"{rate:.6f}",
            "usageType": f"BoxUsage:{name}",
            "operation": market.LINUX,
            "properties": [{"name": "instanceType", "value": name}],
        }
