"""What Cost Explorer knows of an account's instances and RIs."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from dev.aws import market
from dev.cluster.lumina import REGION
from veneer.karpenter.fields import Json

_PREFIXES = {"eu-west-1": "EU-", "us-east-1": "", "us-west-2": "USW2-"}
_POOL_TAG = "karpenter.sh/nodepool"
# By what paid: the record type, and the unblended cost as a share of list. Use that a plan covers is
# booked at list price, and another record takes it back.
_RECORDS = {
    "on-demand": ("Usage", 1),
    "plan": ("SavingsPlanCoveredUsage", 1),
    "ri": ("DiscountedUsage", 0),
    "spot": ("Usage", 0.5),
}


class Ran(NamedTuple):
    """Alike instances, for one hour."""

    hour: float
    instances: float
    instance_type: str
    paid_by: str = "on-demand"
    pool: str = ""  # empty also where the tag isn't activated for cost allocation
    region: str = REGION

    @property
    def dimensions(self) -> dict[str, str]:
        usage = "SpotUsage" if self.paid_by == "spot" else "BoxUsage"
        return {
            "SERVICE": "Amazon Elastic Compute Cloud - Compute",
            "RECORD_TYPE": _RECORDS[self.paid_by][0],
            "REGION": self.region,
            "USAGE_TYPE": f"{_PREFIXES[self.region]}{usage}:{self.instance_type}",
            _POOL_TAG: f"{_POOL_TAG}${self.pool}",
        }


class ReservedDay(NamedTuple):
    """Means for the day."""

    owned: float
    unused: float
    dollars: float  # what one RI costs an hour


class Spend:
    def __init__(self) -> None:
        self.ran: list[Ran] = []
        self.reserved: list[ReservedDay] = []  # the last is the day before yesterday
        self.hourly = True  # the payer has opted in

    def no_hours(self, request: Json) -> tuple[str, str] | None:
        """The error for a request by the hour, if it gets one."""
        if not self.hourly:
            return "AccessDeniedException", "Hourly data granularity is an opt-in only feature."
        if _time(request["TimePeriod"]["Start"]) < datetime.now(UTC) - timedelta(14):
            return "ValidationException", "The start is more than 14 days ago."
        return None

    def grouped(self, request: Json) -> Iterator[Json]:
        start, end = (_time(request["TimePeriod"][edge]) for edge in ("Start", "End"))
        hourly = request["Granularity"] == "HOURLY"
        step, spelling = (timedelta(hours=1), "%Y-%m-%dT%H:%M:%SZ") if hourly else (timedelta(1), "%Y-%m-%d")
        periods: dict[int, dict[tuple[str, ...], list[Ran]]] = defaultdict(lambda: defaultdict(list))
        for ran in self.ran:
            if _passes(request["Filter"], ran.dimensions):
                keys = tuple(ran.dimensions[group["Key"]] for group in request["GroupBy"])
                periods[(datetime.fromtimestamp(ran.hour, UTC) - start) // step][keys].append(ran)
        for index in range((end - start) // step):
            since = start + index * step
            yield {
                "TimePeriod": {"Start": f"{since:{spelling}}", "End": f"{since + step:{spelling}}"},
                "Total": {},
                "Groups": [{"Keys": list(k), "Metrics": _metrics(ran)} for k, ran in periods[index].items()],
            }

    def reservations(self, request: Json) -> Iterator[Json]:
        period, today = request["TimePeriod"], datetime.now(UTC).date()
        for age, day in enumerate(reversed(self.reserved), 2):
            if period["Start"] <= str(when := today - timedelta(age)) < period["End"]:
                total = {
                    "PurchasedHours": 24 * day.owned,
                    "UnusedHours": 24 * day.unused,
                    "TotalAmortizedFee": 24 * day.owned * day.dollars,
                    "RICostForUnusedHours": 24 * day.unused * day.dollars,
                }
                yield {
                    "TimePeriod": {"Start": str(when), "End": str(when + timedelta(1))},
                    "Total": {name: str(figure) for name, figure in total.items()},
                }


def _time(text: str) -> datetime:
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def _passes(expression: Json, dimensions: dict[str, str]) -> bool:
    if "And" in expression:
        return all(_passes(term, dimensions) for term in expression["And"])
    if "Not" in expression:
        return not _passes(expression["Not"], dimensions)
    key, values = expression["Dimensions"]["Key"], expression["Dimensions"]["Values"]
    return key == "LINKED_ACCOUNT" or dimensions[key] in values  # each account holds only its own


def _metrics(some: list[Ran]) -> Json:
    cost = sum(r.instances * market.list_price(r.instance_type) * _RECORDS[r.paid_by][1] for r in some)
    return {
        "UnblendedCost": {"Amount": str(cost), "Unit": "USD"},
        "UsageQuantity": {"Amount": str(sum(ran.instances for ran in some)), "Unit": "Hrs"},
    }
