"""What one Savings Plan charges for each product."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cache

from veneer.karpenter.fields import Json
from veneer.savings.commitments.billing import Commitment, Demand, Product, reaches
from veneer.savings.commitments.flexibility import DEDICATED, SHARED
from veneer.sources.aws import calls, platforms
from veneer.sources.aws.api import Api
from veneer.sources.aws.inventory import HOST, Purchase

# By EC2's tenancy: its name here, and the usage type of what is running. Others are empty reservations.
_TENANCIES = {
    SHARED: ("shared", "BoxUsage"),
    DEDICATED: ("dedicated", "DedicatedUsage"),
    HOST: ("host", "HostUsage"),
}
_ASK_AGAIN = 24 * 3600  # for a type that had no rate, as AWS adds them
_TYPES_A_CALL = 50


def applies(plan: Commitment, product: Product) -> bool:
    return reaches(plan, Demand(product))


class Rates:
    """A rate holds for the plan's term, so only those that are missing are asked for."""

    def __init__(self, owner: Api, purchase: Purchase) -> None:
        self.known: dict[Product, float] = {}
        self._owner, self._plan, self._id = owner, purchase.commitment, purchase.plan_id
        self._asked: set[Product] = set()  # one without a type stands for all types
        self._since = -math.inf

    def learn(self, running: Collection[Product], cluster_regions: Collection[str], now: float) -> None:
        """Those of the running products, and of every type that a cluster could launch."""
        if now - self._since > _ASK_AGAIN:
            self._asked, self._since = set(), now
        for region in cluster_regions:
            if self._plan.region in ("", region) and (every := Product("", region)) not in self._asked:
                self._ask(every, [])
                self._asked.add(every)
        missing = defaultdict(list)
        for product in running:
            if product not in self.known and product not in self._asked and applies(self._plan, product):
                missing[product._replace(instance_type="")].append(product.instance_type)
        for alike, names in missing.items():
            for start in range(0, len(names), _TYPES_A_CALL):
                self._ask(alike, names[start : start + _TYPES_A_CALL])
            self._asked.update(
                product for name in names if (product := alike._replace(instance_type=name)) not in self.known
            )

    def _ask(self, alike: Product, names: Iterable[str]) -> None:
        tenancy, usage_type = _TENANCIES.get(alike.tenancy, _TENANCIES[SHARED])
        operation = platforms.code(alike.platform)
        filters = {
            "productType": ["EC2"],
            "region": [alike.region],
            "tenancy": [tenancy],
            "operation": [operation],
            "instanceType": [] if alike.tenancy == HOST else sorted(names),  # a host has only a family
        }

        def parse(row: Json) -> Iterator[tuple[Product, float]]:
            if row["operation"] == operation and f"-{usage_type}" in f"-{row['usageType']}":
                if alike.tenancy == HOST:
                    name = row["usageType"].partition(":")[2]
                else:
                    name = {each["name"]: each["value"] for each in row["properties"]}["instanceType"]
                yield _shared(alike._replace(instance_type=name)), float(row["rate"])

        listed = [{"name": name, "values": values} for name, values in filters.items() if values]
        self.known.update(self._owner.read(calls.RATES, parse, savingsPlanId=self._id, filters=listed))


@cache
def _shared(product: Product) -> Product:
    """Hundreds of plans may each have a rate for a thousand types. They keep one copy of each key."""
    return product
