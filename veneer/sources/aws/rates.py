"""What one Savings Plan charges for each product."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cache

from veneer.karpenter.fields import Json
from veneer.karpenter.instance_type import family_of
from veneer.savings.commitments.billing import Commitment, Product
from veneer.savings.commitments.flexibility import SHARED
from veneer.savings.commitments.usage import Kind
from veneer.sources.aws import calls, platforms
from veneer.sources.aws.api import Api
from veneer.sources.aws.inventory import Purchase

# By EC2's tenancy: its name here, and the usage type of a running instance. Others are empty reservations.
_TENANCIES = {SHARED: ("shared", "BoxUsage"), "dedicated": ("dedicated", "DedicatedUsage")}
_ASK_AGAIN = 24 * 3600  # for a type that had no rate, as AWS adds them
_TYPES_A_CALL = 50


def applies(plan: Commitment, product: Product) -> bool:
    place = family_of(product.instance_type), product.region
    return plan.kind is Kind.COMPUTE or place == (plan.scope.target.family, plan.region)


class Rates:
    """A rate holds for the plan's term, so only those that are missing are asked for."""

    def __init__(self, owner: Api, purchase: Purchase) -> None:
        self.known: dict[Product, float] = {}
        self._owner, self._plan, self._id = owner, purchase.commitment, purchase.plan_id
        self._asked: set[Product] = set()
        self._since = -math.inf

    def learn(self, running: Collection[Product], now: float) -> None:
        """Those of the running products, and of every type that the cluster could launch."""
        if now - self._since > _ASK_AGAIN:
            if self._plan.region in ("", self._owner.region):
                self._ask(Product("", self._owner.region), [])
            self._asked, self._since = set(), now
        missing = defaultdict(list)
        for product in running:
            if product not in self.known and product not in self._asked and applies(self._plan, product):
                missing[product._replace(instance_type="")].append(product.instance_type)
        for alike, names in missing.items():
            for start in range(0, len(names), _TYPES_A_CALL):
                self._ask(alike, names[start : start + _TYPES_A_CALL])
            self._asked.update(alike._replace(instance_type=name) for name in names)

    def _ask(self, alike: Product, names: Iterable[str]) -> None:
        tenancy, usage_type = _TENANCIES.get(alike.tenancy, _TENANCIES[SHARED])
        operation = platforms.code(alike.platform)
        filters = {
            "productType": ["EC2"],
            "region": [alike.region],
            "tenancy": [tenancy],
            "operation": [operation],
            "instanceType": sorted(names),
        }

        def parse(row: Json) -> Iterator[tuple[Product, float]]:
            if row["operation"] == operation and f"-{usage_type}" in f"-{row['usageType']}":
                name = {each["name"]: each["value"] for each in row["properties"]}["instanceType"]
                yield _shared(alike._replace(instance_type=name)), float(row["rate"])

        listed = [{"name": name, "values": values} for name, values in filters.items() if values]
        self.known.update(self._owner.read(calls.RATES, parse, savingsPlanId=self._id, filters=listed))


@cache
def _shared(product: Product) -> Product:
    """Hundreds of plans may each have a rate for a thousand types. They keep one copy of each key."""
    return product
