"""What Linux instances cost in a region, on demand and as spot."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime

from veneer.config import Config
from veneer.errors import UnavailableError
from veneer.karpenter.fields import Json
from veneer.karpenter.labels import ON_DEMAND, SPOT
from veneer.karpenter.pricing import ANY_ZONE, Price
from veneer.savings.commitments.flexibility import LINUX
from veneer.sources.aws import calls
from veneer.sources.aws.accounts import Accounts
from veneer.sources.aws.api import Api
from veneer.text import clip

# The price list is served in few regions, and each of them knows the prices of all.
_SERVED_IN = {"ap": "ap-south-1", "cn": "cn-northwest-1", "eu": "eu-central-1"}
_LINUX = {
    "operatingSystem": "Linux",
    "preInstalledSw": "NA",
    "capacitystatus": "Used",
    "marketoption": "OnDemand",
}
_FAMILIES = {
    "Compute Instance (bare metal)": "Dedicated",
    "Compute Instance": "Shared",
}  # with their tenancies


def current(config: Config) -> list[Price]:
    own = Accounts(config).own()  # each account has its own names for the zones
    if not (listed := on_demand(own, own.region)):
        raise UnavailableError(f"AWS lists no prices for {clip(own.region)}. Check the region's name.")
    return listed + spot(own, own.region)


def price_list_region(region: str) -> str:
    return _SERVED_IN.get(region.partition("-")[0], "us-east-1")


def on_demand(api: Api, region: str) -> list[Price]:
    found: dict[str, float] = {}
    for family, tenancy in _FAMILIES.items():
        terms = _LINUX | {"regionCode": region, "productFamily": family, "tenancy": tenancy}
        filters = [{"Type": "TERM_MATCH", "Field": name, "Value": value} for name, value in terms.items()]
        served_in = price_list_region(api.region)
        found.update(
            api.read(calls.LIST_PRICES, _listed, served_in, ServiceCode="AmazonEC2", Filters=filters)
        )
    return [Price(name, ON_DEMAND, ANY_ZONE, dollars) for name, dollars in found.items()]


def _listed(text: str) -> Iterator[tuple[str, float]]:
    item = json.loads(text)
    for term in item["terms"].get("OnDemand", {}).values():
        for dimension in term["priceDimensions"].values():
            for amount in dimension["pricePerUnit"].values():  # in the partition's one currency
                if float(amount):
                    yield item["product"]["attributes"]["instanceType"], float(amount)


def spot(api: Api, region: str) -> list[Price]:
    def parse(row: Json) -> Iterator[tuple[datetime, Price]]:
        yield (
            row["Timestamp"],
            Price(row["InstanceType"], SPOT, row["AvailabilityZone"], float(row["SpotPrice"])),
        )

    # A history that starts now holds the prices in force.
    rows = api.read(
        calls.SPOT_PRICES, parse, region, ProductDescriptions=[LINUX], StartTime=datetime.now(UTC)
    )
    newest = {(price.instance_type, price.zone): price for _, price in sorted(rows) if price.dollars}
    return list(newest.values())
