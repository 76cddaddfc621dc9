"""The answer to each call, before it is cut into pages."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import UTC, date, datetime, timedelta
from itertools import product
from typing import NamedTuple

from dev.aws import market, offers
from dev.aws.account import Account, Day
from veneer.karpenter.fields import Json

_PREFIXES = {"eu-west-1": "EU-", "us-east-1": "", "us-west-2": "USW2-"}
_USAGE_TYPES = {"shared": ("BoxUsage", "UnusedBox"), "dedicated": ("DedicatedUsage", "UnusedDed")}
_EC2 = "Amazon Elastic Compute Cloud - Compute"


class AwsError(Exception):
    def __init__(self, code: str, message: str = "", status: int = 400) -> None:
        self.code, self.message, self.status = code, message or code, status


class Asked(NamedTuple):
    account: Account
    region: str
    request: Json

    def lets(self, values: Mapping[str, object]) -> bool:
        """Whether the request's filters pass a row that has these values."""
        filters = [(f["Name"], f["Values"]) for f in self.request.get("Filters", ())]
        filters += [(f["name"], f["values"]) for f in self.request.get("filters", ())]
        if unknown := [name for name, _ in filters if name not in values]:
            raise AwsError("InvalidParameterValue", f"The filter '{unknown[0]}' is invalid")
        return all(values[name] in wanted for name, wanted in filters)


def _prefix(region: str) -> str:
    """Of a usage type. Those that aren't listed are made up."""
    return _PREFIXES.get(region, f"{region.upper().replace('-', '')}-")


def _regions(asked: Asked) -> list[Json]:
    return [{"RegionName": name} for name in asked.account.market.regions]


def _plans(asked: Asked) -> list[Json]:
    states = asked.request.get("states")
    return [plan for plan in asked.account.plans if not states or plan["state"] in states]


def _rates(asked: Asked) -> Iterator[Json]:
    plan = next(
        (p for p in asked.account.plans if p["savingsPlanId"] == asked.request["savingsPlanId"]), None
    )
    if plan is None:
        raise AwsError("ResourceNotFoundException", status=404)
    sold = asked.account.market
    names = [name for name in sold.names() if plan.get("ec2InstanceFamily") in (None, name.split(".")[0])]
    regions = [plan["region"]] if "region" in plan else sold.regions
    for each in asked.request.get("filters", ()):
        if each["name"] == "region":
            regions = [region for region in regions if region in each["values"]]
        elif each["name"] == "instanceType":
            names = [name for name in names if name in each["values"]]
    yield from _host_rates(asked, regions, names, sold.plan_share[plan["savingsPlanType"]])
    for region, name, operation, tenancy in product(regions, names, market.PLATFORMS, _USAGE_TYPES):
        properties = {
            "region": region,
            "instanceType": name,
            "productDescription": market.PLATFORMS[operation],
            "tenancy": tenancy,
        }
        if asked.lets(properties | {"productType": "EC2", "operation": operation}):
            price = sold.list_price(name, operation, tenancy == "dedicated")
            rate = price * sold.plan_share[plan["savingsPlanType"]]
            # The second row is for an empty reservation. Its rate is off, so that taking it shows.
            for usage_type, dollars in zip(_USAGE_TYPES[tenancy], (rate, rate * 9), strict=True):
                yield {
                    "rate": f"{dollars:.6f}",
                    "unit": "Hrs",
                    "productType": "EC2",
                    "serviceCode": "AmazonEC2",
                    "usageType": f"{_prefix(region)}{usage_type}:{name}",
                    "operation": operation,
                    "properties": [{"name": key, "value": value} for key, value in properties.items()],
                }


def _host_rates(asked: Asked, regions: Iterable[str], names: list[str], share: float) -> Iterator[Json]:
    """A Dedicated Host is sold by its family, for what the largest type costs on dedicated hardware."""
    for region, family in product(regions, dict.fromkeys(name.partition(".")[0] for name in names)):
        properties = {"region": region, "instanceType": family, "tenancy": "host"}
        if asked.lets(properties | {"productType": "EC2", "operation": market.LINUX}):
            sizes = (name for name in names if name.startswith(f"{family}."))
            price = max(asked.account.market.list_price(name, dedicated=True) for name in sizes)
            yield {
                "rate": f"{price * share:.6f}",
                "usageType": f"{_prefix(region)}HostUsage:{family}",
                "operation": market.LINUX,
                "properties": [{"name": key, "value": value} for key, value in properties.items()],
            }


def _instances(asked: Asked) -> Iterator[Json]:
    for instance in asked.account.instances[asked.region]:
        hidden = instance.get("Operator", {}).get("Managed") and not asked.request.get(
            "IncludeManagedResources"
        )
        if not hidden and _is_asked_for(instance, asked):
            yield {"OwnerId": asked.account.number, "Instances": [instance]}


def _is_asked_for(instance: Json, asked: Asked) -> bool:
    if (ids := asked.request.get("InstanceIds")) and instance["InstanceId"] not in ids:
        return False
    values = {"instance-state-name": instance["State"]["Name"]}
    tags = {tag["Key"]: tag["Value"] for tag in instance.get("Tags", ())}
    for each in asked.request.get("Filters", ()):
        if each["Name"].startswith("tag:"):
            values[each["Name"]] = tags.get(each["Name"].removeprefix("tag:"))
        elif each["Name"] == "tag-key" and tags.keys().isdisjoint(each["Values"]):
            return False
    filters = [each for each in asked.request.get("Filters", ()) if each["Name"] != "tag-key"]
    return asked._replace(request={"Filters": filters}).lets(values)


def _spot_prices(asked: Asked) -> Iterator[Json]:
    """Newest first, and with the price before the one in force."""
    now, sold = datetime.now(UTC), asked.account.market
    for name, zone in product(asked.request.get("InstanceTypes") or sold.names(), market.ZONES):
        for age, price in enumerate(sold.spot_history(name, zone), 1):
            yield {
                "InstanceType": name,
                "AvailabilityZone": asked.region + zone,
                "ProductDescription": "Linux/UNIX",
                "SpotPrice": f"{price:.6f}",
                "Timestamp": now - timedelta(hours=age),
            }


def _products(asked: Asked) -> Iterator[str]:
    wanted = {each["Field"]: each["Value"] for each in asked.request.get("Filters", ())}
    for region, name, system, tenancy, status in product(
        [region for region in asked.account.market.regions if wanted.get("regionCode") in (None, region)],
        asked.account.market.names(),
        ("Linux", "Windows"),
        ("Shared", "Dedicated"),
        ("Used", "AllocatedCapacityReservation"),
    ):
        attributes = {
            "instanceType": name,
            "regionCode": region,
            "operatingSystem": system,
            "tenancy": tenancy,
            "capacitystatus": status,
            "preInstalledSw": "NA",
            "marketoption": "OnDemand",
        }
        family = "Compute Instance (bare metal)" if "metal" in name else "Compute Instance"
        if wanted.items() <= (attributes | {"productFamily": family}).items():
            operation = market.LINUX if system == "Linux" else market.WINDOWS
            dedicated = tenancy == "Dedicated" and "metal" not in name
            price = asked.account.market.list_price(name, operation, dedicated)
            dimension = {"unit": "Hrs", "pricePerUnit": {"USD": f"{price if status == 'Used' else 0:.10f}"}}
            terms = {"OnDemand": {"SKU.TERM": {"priceDimensions": {"SKU.TERM.RATE": dimension}}}}
            yield json.dumps({"product": {"productFamily": family, "attributes": attributes}, "terms": terms})


def _dimensions(expression: Json) -> dict[str, list[str]]:
    """The values that a filter asks for. Those that it rules out are under "Not KEY"."""
    if "And" in expression:
        return {key: values for term in expression["And"] for key, values in _dimensions(term).items()}
    if "Not" in expression:
        return {f"Not {key}": values for key, values in _dimensions(expression["Not"]).items()}
    return {expression["Dimensions"]["Key"]: expression["Dimensions"]["Values"]} if expression else {}


def _billed(asked: Asked) -> list[Day]:
    if not (by_plan := asked.account.days_by_plan):
        return asked.account.days
    wanted = _dimensions(asked.request.get("Filter", {})).get("SAVINGS_PLAN_ARN", by_plan)
    same_days = zip(*(days for arn, days in by_plan.items() if arn in wanted), strict=True)
    return [Day(*map(sum, zip(*plans, strict=True))) for plans in same_days]


def _days(asked: Asked) -> Iterator[tuple[Json, Day]]:
    period, today = asked.request["TimePeriod"], datetime.now(UTC).date()
    start, end = date.fromisoformat(period["Start"]), date.fromisoformat(period["End"])
    if not start < end < today:
        raise AwsError("ValidationException", "The end must be after the start, and before today")
    days = _billed(asked)
    for age, day in zip(range(len(days) + 1, 1, -1), days, strict=True):
        if start <= (when := today - timedelta(age)) < end:
            yield {"Start": str(when), "End": str(when + timedelta(1))}, day


def _utilization(asked: Asked) -> list[Json]:
    if not _billed(asked):
        raise AwsError("DataUnavailableException")
    return [
        {
            "TimePeriod": period,
            "Utilization": {
                "TotalCommitment": str(24 * sum(day)),
                "UsedCommitment": str(24 * (day.by_ec2 + day.by_fargate + day.by_hosts)),
                "UnusedCommitment": str(24 * day.unused),
            },
        }
        for period, day in _days(asked)
    ]


def _costs(asked: Asked) -> Iterator[Json]:
    if asked.request["Granularity"] == "HOURLY" and (refusal := asked.account.spend.no_hours(asked.request)):
        raise AwsError(*refusal)
    if "GroupBy" in asked.request:
        yield from asked.account.spend.grouped(asked.request)
        return
    terms = _dimensions(asked.request["Filter"])
    for period, day in _days(asked):
        fargate = 0 if terms.get("SERVICE") == [_EC2] else day.by_fargate
        dollars = 24 * (day.by_ec2 + fargate + (0 if terms.get("Not TENANCY") == ["Host"] else day.by_hosts))
        yield {"TimePeriod": period, "Total": {"AmortizedCost": {"Amount": str(dollars), "Unit": "USD"}}}


def _by_state(rows: list[Json], asked: Asked) -> list[Json]:
    return [row for row in rows if asked.lets({"state": row["State"]})]


class Listing(NamedTuple):
    field: str
    rows: Callable[[Asked], Iterable[object]]
    largest_page: int = 1000
    besides: Mapping[str, object] = {}


LISTINGS = {
    "savingsplans:DescribeSavingsPlans": Listing("savingsPlans", _plans),
    "savingsplans:DescribeSavingsPlanRates": Listing("searchResults", _rates),
    "ec2:DescribeRegions": Listing("Regions", _regions),
    "ec2:DescribeInstances": Listing("Reservations", _instances),
    "ec2:DescribeReservedInstances": Listing(
        "ReservedInstances", lambda asked: _by_state(asked.account.reserved[asked.region], asked)
    ),
    "ec2:DescribeCapacityReservations": Listing(
        "CapacityReservations", lambda asked: _by_state(asked.account.capacity[asked.region], asked)
    ),
    "ec2:DescribeHosts": Listing("Hosts", lambda asked: asked.account.hosts[asked.region], 500),
    "ec2:DescribeSpotPriceHistory": Listing("SpotPriceHistory", _spot_prices, 2000),
    "pricing:GetProducts": Listing("PriceList", _products, 100),
    "ce:GetSavingsPlansUtilization": Listing(
        "SavingsPlansUtilizationsByTime", _utilization, besides={"Total": {"Utilization": {}}}
    ),
    "ce:GetCostAndUsage": Listing("ResultsByTime", _costs),
    "ce:GetReservationUtilization": Listing(
        "UtilizationsByTime", lambda asked: asked.account.spend.reservations(asked.request)
    ),
    "savingsplans:DescribeSavingsPlansOfferingRates": Listing(
        "searchResults", lambda asked: offers.rates(asked.request)
    ),
}
