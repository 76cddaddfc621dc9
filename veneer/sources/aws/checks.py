"""Does each account grant each right, and is all that draws on the commitments seen?"""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime

from veneer.config import Config
from veneer.diagnosis import Result
from veneer.karpenter.fields import Json
from veneer.savings.commitments.usage import Usage
from veneer.sources.aws import calls
from veneer.sources.aws.accuracy import check_accuracy
from veneer.sources.aws.api import Api, AwsError
from veneer.sources.aws.cache import side_by_side
from veneer.sources.aws.calls import Call
from veneer.sources.aws.explorer import last_settled_day
from veneer.sources.aws.org_checks import check_organization, check_sharing
from veneer.sources.aws.price_list import price_list_region
from veneer.sources.aws.reader import Reader
from veneer.sources.aws.recorded import recorded_use
from veneer.text import count

_NO_PLAN = "00000000-0000-0000-0000-000000000000"  # IAM answers before the plan is looked for
_OPTIONAL = (calls.HOSTS, calls.LIST_PRICES, calls.SPOT_PRICES)


def check(reader: Reader, config: Config, read: Callable[[], Usage], now: float) -> Iterator[Result]:
    accounts, settings = reader.accounts, config.commitments
    try:
        own = accounts.own()
    except AwsError as error:
        yield Result("aws", "failed", str(error))
        return
    # A role that can't be assumed fails each right in the same words.
    by_account = side_by_side(lambda api: dict.fromkeys(_rights(api, config, api is own)), accounts.all())
    problems = [problem for some in by_account.found.values() for problem in some]
    yield from problems or [
        Result("aws-rights", "ok", f"Each right is granted in {count(len(by_account.found), 'account')}.")
    ]
    yield check_organization(accounts, settings.sharing)
    yield check_sharing(accounts, settings.sharing)
    if any(problem.status == "failed" for problem in problems):
        return
    usage = read()
    yield from check_reading("aws", usage, accounts.region, now)
    if settings.cost_explorer and not usage.error:
        day = last_settled_day(now)
        yield from check_accuracy(reader, reader.log.on(day) or recorded_use(config, usage, day), now)


def _rights(account: Api, config: Config, own: bool) -> Iterator[Result]:
    """Cost Explorer's are left to the reading, which pays for them once a day."""
    region, few = account.region, {"MaxResults": 5}
    trials: dict[Call, tuple[str, Json]] = {
        calls.PLANS: ("", {"maxResults": 1}),
        calls.RATES: ("", {"savingsPlanId": _NO_PLAN}),
        calls.RESERVED: (region, {}),
        calls.INSTANCES: (region, few),
        calls.CAPACITY: (region, few),
        calls.HOSTS: (region, few),
    }
    if not config.commitments.regions:
        trials[calls.REGIONS] = "", {}
    if own:
        trials[calls.LIST_PRICES] = price_list_region(region), {"ServiceCode": "AmazonEC2", **few}
        trials[calls.SPOT_PRICES] = region, {"StartTime": datetime.now(UTC), **few}
    for call, (where, request) in trials.items():
        try:
            account.get(call, where, **request)
        except AwsError as error:
            if call is not calls.RATES or error.refused:
                yield Result("aws-rights", "warning" if call in _OPTIONAL else "failed", str(error))


def check_reading(name: str, usage: Usage, region: str, now: float) -> Iterator[Result]:
    doubts = usage.doubts(now)
    yield from (Result(name, "failed", doubt) for doubt in doubts)
    if not doubts:
        usable = sum(holding.usable for holding in usage.holdings)
        found = count(len(usage.holdings), "commitment")
        yield Result(name, "ok", f"Read {found}, of which this cluster in {region} can use {usable}.")
