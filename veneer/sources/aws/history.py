"""The past from Cost Explorer: what was idle day by day, and what ran hour by hour."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from veneer.config import Config
from veneer.errors import InputError
from veneer.karpenter.fields import Json
from veneer.karpenter.labels import NODEPOOL
from veneer.savings.accounting.demand import PastUse, Ran, tabulated
from veneer.savings.accounting.idle import History
from veneer.savings.accounting.valuation import Valuation
from veneer.sources.aws import calls, inventory
from veneer.sources.aws.accounts import Accounts
from veneer.sources.aws.api import Api, AwsError
from veneer.sources.aws.calls import Call
from veneer.sources.aws.daily import DailyCache
from veneer.text import count
from veneer.times import DAY, HOUR, format_timestamp

_LONGEST = 365  # days. Cost Explorer keeps 13 months
_KEPT_BY_THE_HOUR = 14 * DAY
_USAGE_TYPE = re.compile(r"(Box|Dedicated|Spot)Usage:(.+)")
# A tag holds only a pool's name. Those of cover pools are the parent's, then 1 for Compute plans, 2 or 3.
_COVER_POOL = re.compile(r"(.+)--([123])-.+")
_EC2 = "Amazon Elastic Compute Cloud - Compute"
_UNTAGGED = (
    f"Cost Explorer doesn't know the tag {NODEPOOL}. If cover pools ran, their nodes count as on-demand use "
    "and the advice is too large: activate it as a cost allocation tag."
)


class _Figure(NamedTuple):
    start: float
    name: str
    value: float  # for the whole period


class _Period(NamedTuple):
    start: int
    end: int
    step: int

    @property
    def request(self) -> Json:
        edges = {"Start": format_timestamp(self.start), "End": format_timestamp(self.end)}
        if self.step == HOUR:
            return {"Granularity": "HOURLY", "TimePeriod": edges}
        return {
            "Granularity": "DAILY",
            "TimePeriod": {edge: t.partition("T")[0] for edge, t in edges.items()},
        }


def idle(config: Config, seconds: float, now: float) -> History:
    period, accounts, notes = _days(config, seconds, now), Accounts(config), []
    figures: list[_Figure] = []
    for api, owners in _askers(accounts):  # an owner sees the use of its commitments, whoever used them
        plans = (plan for owner in owners for plan in inventory.plans(owner, ("active", "retired")))
        if arns := [plan.arn for plan in plans if plan.ends > period.start]:
            request = period.request | {"Filter": _one_of("SAVINGS_PLAN_ARN", arns)}
            figures += _ask(api, calls.UTILIZATION, request, _of_plans, now)
        try:
            request = period.request | {"Filter": _in(owners)}
            figures += _ask(api, calls.RESERVED_USE, request, _of_ris, now)
        except AwsError as error:
            notes.append(f"The history leaves out RIs: {error}")
    hourly: dict[str, dict[float, float]] = defaultdict(lambda: defaultdict(float))
    for figure in figures:
        hourly[figure.name][figure.start] += figure.value / 24
    return History(DAY, dict(hourly["idle"]), dict(hourly["committed"]), dict(hourly["ris"]), notes)


def _of_plans(row: Json) -> dict[str, str]:
    use = row["Utilization"]
    return {"idle": use["UnusedCommitment"], "committed": use["TotalCommitment"]}


def _of_ris(row: Json) -> dict[str, str]:
    names = {"idle": "RICostForUnusedHours", "committed": "TotalAmortizedFee", "ris": "UnusedHours"}
    total = row.get("Total", {})
    return {name: total[field] for name, field in names.items() if float(total.get("PurchasedHours", 0))}


def demand(
    config: Config, seconds: float, now: float, prices: Valuation, spot_pools: Collection[str]
) -> PastUse:
    """`spot_pools` are known to allow spot. So are those that ran some, or had Compute plans' cover."""
    days, accounts = _days(config, seconds, now), Accounts(config)
    # Whole days, so that the two periods meet.
    first_hour = max(days.start, math.ceil((now - _KEPT_BY_THE_HOUR + HOUR) / DAY) * DAY)
    try:
        hours, notes = _use(accounts, _Period(first_hour, days.end, HOUR), now), []
        older = _use(accounts, days._replace(end=first_hour), now) if days.start < first_hour else []
    except AwsError:
        hours, older = [], _use(accounts, days, now)
        notes = [
            "Cost Explorer gave only daily means. They hide the night's dip, so the advice may be too large: "
            "switch on hourly granularity in the management account, or pass --usage."
        ]
    if hours and older:
        shaped = count(len({each.start for each in older}), "day")
        notes.append(f"Cost Explorer keeps hours for two weeks. The {shaped} before take their daily shape.")
    tolerant = _spot_tolerant([*older, *hours], spot_pools)
    recent = [_priced(each, tolerant, prices) for each in hours]
    use = [*_spread((_priced(each, tolerant, prices) for each in older), recent), *recent]
    if use and not any(each.pool for each in (*older, *hours)):
        notes.append(_UNTAGGED)
    # Cost Explorer leaves nothing out, so an hour without a row is one in which nothing ran.
    start = int(min((ran.hour for ran in use), default=days.end))
    return tabulated(range(start, days.end, HOUR), use, "Cost Explorer", notes)


class _Use(NamedTuple):
    start: float
    instance_type: str
    pool: str
    here: bool
    spot: bool
    amount: float  # instance hours of spot, or dollars at list price


def _use(accounts: Accounts, period: _Period, now: float) -> list[_Use]:
    """Cost Explorer groups by two things at most, so the cluster's region and the rest are asked apart."""
    in_region, found = _one_of("REGION", [accounts.region]), []
    for api, users in _askers(accounts):
        # Use that a plan covers is booked at list price. What an RI covers is of another record type.
        records = _one_of("RECORD_TYPE", ["Usage", "SavingsPlanCoveredUsage"])
        for here, place in ((True, in_region), (False, {"Not": in_region})):
            request = period.request | {
                "Filter": {"And": [_one_of("SERVICE", [_EC2]), _in(users), records, place]},
                "GroupBy": [{"Type": "DIMENSION", "Key": "USAGE_TYPE"}, {"Type": "TAG", "Key": NODEPOOL}],
                "Metrics": ["UnblendedCost", "UsageQuantity"],
            }
            for figure in _ask(api, calls.COSTS, request, _of_instances, now):
                usage_type, _, pool = figure.name.partition(" ")
                if parts := _USAGE_TYPE.search(usage_type):
                    found.append(_Use(figure.start, parts[2], pool, here, parts[1] == "Spot", figure.value))
    return found


def _of_instances(row: Json) -> dict[str, str]:
    figures = {}
    for group in row.get("Groups", ()):
        usage_type, tag = group["Keys"]
        metric = "UsageQuantity" if "SpotUsage" in usage_type else "UnblendedCost"
        figures[f"{usage_type} {tag.partition('$')[2]}"] = group["Metrics"][metric]["Amount"]
    return figures


def _spot_tolerant(use: Sequence[_Use], spot_pools: Collection[str]) -> set[str]:
    """The cover pools whose parent allows spot."""
    covers = [parts for pool in {each.pool for each in use} if (parts := _COVER_POOL.fullmatch(pool))]
    parents = {*spot_pools, *(each.pool for each in use if each.spot), *(c[1] for c in covers if c[2] == "1")}
    return {cover[0] for cover in covers if cover[1] in parents}


def _priced(use: _Use, tolerant: Collection[str], prices: Valuation) -> Ran:
    ran = Ran(use.start, use.instance_type, use.here)
    if use.spot:
        return ran._replace(spot=use.amount * prices.listed(use.instance_type))
    return ran._replace(spot=use.amount) if use.pool in tolerant else ran._replace(on_demand=use.amount)


def _spread(days: Iterable[Ran], recent: Sequence[Ran]) -> Iterator[Ran]:
    """Shares each day's total between its hours, as the recent hours share theirs."""
    on_demand: Counter[float] = Counter()
    spot: Counter[float] = Counter()
    for ran in recent:
        on_demand.update({ran.hour % DAY: ran.on_demand})
        spot.update({ran.hour % DAY: ran.spot})
    shapes = [
        [totals[time] / whole if (whole := totals.total()) else 1 / 24 for time in range(0, DAY, HOUR)]
        for totals in (on_demand, spot)
    ]
    for day in days:
        for hour, (of_on_demand, of_spot) in enumerate(zip(*shapes, strict=True)):
            yield day._replace(
                hour=day.hour + hour * HOUR, on_demand=day.on_demand * of_on_demand, spot=day.spot * of_spot
            )


def _days(config: Config, seconds: float, now: float) -> _Period:
    if not config.commitments.cost_explorer:
        raise InputError(
            f"With source {config.commitments.source}, the history comes from Cost Explorer, which charges "
            "$0.01 a call. Set commitments.costExplorer, or VENEER_COMMITMENTS_COST_EXPLORER=true."
        )
    end = (int(now // DAY) - 1) * DAY  # yesterday's figures are still arriving
    return _Period(end - min(math.ceil(seconds / DAY), _LONGEST) * DAY, end, DAY)


def _askers(accounts: Accounts) -> list[tuple[Api, list[Api]]]:
    """Whom to ask, and about which accounts. The management account can answer for all in one call."""
    payer = accounts.payer()
    return [(payer, accounts.all())] if payer else [(api, [api]) for api in accounts.all()]


def _in(accounts: Iterable[Api]) -> Json:
    return _one_of("LINKED_ACCOUNT", (api.account for api in accounts))


def _one_of(dimension: str, values: Iterable[str]) -> Json:
    return {"Dimensions": {"Key": dimension, "Values": sorted(values)}}


def _ask(
    api: Api, call: Call, request: Json, figures: Callable[[Json], Mapping[str, str]], now: float
) -> list[_Figure]:
    def parse(row: Json) -> Iterator[tuple[str, float]]:
        start = datetime.fromisoformat(row["TimePeriod"]["Start"]).replace(tzinfo=UTC).timestamp()
        return ((f"{start} {name}", float(value)) for name, value in figures(row).items())

    question = [api.account, call.operation, request]
    answer = DailyCache().get(question, lambda: dict(api.read(call, parse, **request)), now)
    keys = (key.partition(" ") for key in answer)  # the cache keeps a flat mapping
    return [_Figure(float(start), name, answer[f"{start} {name}"]) for start, _, name in keys]
