"""What AWS billed against the commitments, from Cost Explorer."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

from veneer.karpenter.fields import Json
from veneer.sources.aws import calls
from veneer.sources.aws.api import Api, AwsError
from veneer.sources.aws.calls import Call
from veneer.sources.aws.daily import DAY, NO_DATA, DailyCache
from veneer.sources.aws.inventory import Purchase

__all__ = ["DAY", "DAYS_COMPARED", "Daily", "Explorer", "Watched", "last_settled_day"]

DAYS_COMPARED = 7
_EC2 = "Amazon Elastic Compute Cloud - Compute"

Daily = Mapping[str, float]  # the mean of an hour, by date


class Watched(NamedTuple):
    """The use of EC2 that Veneer sees for itself."""

    accounts: Sequence[Api]
    regions: Collection[str]  # none is all
    hosts: bool


def last_settled_day(now: float) -> date:
    """Yesterday's figures are still arriving."""
    return datetime.fromtimestamp(now, UTC).date() - timedelta(2)


class Explorer:
    def __init__(self) -> None:
        self.payer: Api | None = None  # it can answer for every account in one call
        self._cache = DailyCache()

    def unseen(self, watched: Watched, plans: Collection[Purchase], now: float) -> float:
        """The $/h of these plans that went to anything but what is watched.

        It is the greatest of a week's daily means, since a mean hides peaks, and a full plan hides demand.
        """
        used = self.of_plans("UsedCommitment", watched.accounts, plans, DAYS_COMPARED, now)
        seen = []
        for api, accounts in self._askers(watched.accounts):
            terms = _terms(
                RECORD_TYPE=["SavingsPlanCoveredUsage"],
                SAVINGS_PLAN_ARN=[plan.arn for plan in plans],
                SERVICE=[_EC2],
                LINKED_ACCOUNT=accounts,
                REGION=watched.regions,
            )
            terms += [] if watched.hosts else [{"Not": _all(_terms(TENANCY=["Host"]))}]
            request = {"Filter": _all(terms), "Metrics": ["AmortizedCost"]}
            seen.append(self._daily(api, calls.COSTS, request, "AmortizedCost", DAYS_COMPARED, now))
        days = [day for day in used if all(day in each for each in seen)]
        if not days:
            raise AwsError("Cost Explorer has no complete day for the Compute Savings Plans yet.", NO_DATA)
        return max(0, *(used[day] - sum(each[day] for each in seen) for day in days))

    def idle(self, accounts: Sequence[Api], plans: Collection[Purchase], days: int, now: float) -> Daily:
        return self.of_plans("UnusedCommitment", accounts, plans, days, now)

    def of_plans(
        self, figure: str, accounts: Sequence[Api], plans: Collection[Purchase], days: int, now: float
    ) -> Daily:
        total: Counter[str] = Counter()
        for api, owners in self._askers(accounts):  # an owner sees the use of its plans, whoever used them
            if arns := [plan.arn for plan in plans if plan.commitment.account in owners]:
                request = {"Filter": _all(_terms(SAVINGS_PLAN_ARN=arns))}
                total.update(self._daily(api, calls.UTILIZATION, request, figure, days, now))
        return dict(total)

    def of_reservations(self, figure: str, owners: Sequence[Api], days: int, now: float) -> Daily:
        total: Counter[str] = Counter()
        for api, accounts in self._askers(owners):
            request = {"Filter": _all(_terms(LINKED_ACCOUNT=accounts))}
            total.update(self._daily(api, calls.RESERVED_USE, request, figure, days, now))
        return dict(total)

    def _askers(self, accounts: Sequence[Api]) -> Iterator[tuple[Api, list[str]]]:
        """Whom to ask, and about which accounts."""
        if self.payer:
            yield self.payer, [api.account for api in accounts]
        else:
            yield from ((api, [api.account]) for api in accounts)

    def _daily(self, api: Api, call: Call, request: Json, figure: str, days: int, now: float) -> Daily:
        def parse(row: Json) -> list[tuple[str, float]]:
            return [(row["TimePeriod"]["Start"], float(_TOTALS[call](row, figure)) / 24)]

        def ask() -> Daily:
            end = last_settled_day(now) + timedelta(1)
            period = {"Start": str(end - timedelta(days)), "End": str(end)}
            return dict(api.read(call, parse, TimePeriod=period, Granularity="DAILY", **request))

        return self._cache.get([api.account, call.operation, request, figure, days], ask, now)


_TOTALS: dict[Call, Callable[[Json, str], str]] = {
    calls.UTILIZATION: lambda row, figure: row["Utilization"][figure],
    calls.COSTS: lambda row, figure: row["Total"].get(figure, {}).get("Amount", "0"),
    calls.RESERVED_USE: lambda row, figure: row["Total"][figure],
}


def _terms(**dimensions: Iterable[str]) -> list[Json]:
    return [{"Dimensions": {"Key": key, "Values": sorted(some)}} for key, some in dimensions.items() if some]


def _all(terms: list[Json]) -> Json:
    return {"And": terms} if len(terms) > 1 else terms[0]
