"""Does each account grant each right, and is all that draws on the commitments seen?"""

import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime

from veneer.config import Config
from veneer.diagnosis import Result
from veneer.karpenter.fields import Json
from veneer.savings.commitments.usage import Usage
from veneer.sources.aws import calls
from veneer.sources.aws.accounts import Accounts
from veneer.sources.aws.api import Api, AwsError
from veneer.sources.aws.calls import Call
from veneer.sources.aws.price_list import price_list_region
from veneer.text import count

_NO_PLAN = "00000000-0000-0000-0000-000000000000"  # IAM answers before the plan is looked for


def check(accounts: Accounts, config: Config, read: Callable[[], Usage]) -> Iterator[Result]:
    try:
        own = accounts.own()
    except AwsError as error:
        yield Result("aws", "failed", str(error))
        return
    problems = []
    for account in accounts.all():
        found = list(dict.fromkeys(_rights(account, config, account is own)))  # a bad role fails each
        yield from found or [Result("aws-rights", "ok", f"Account {account.account} grants each right.")]
        problems += found
    yield _organization(accounts.caller, len(accounts.all()))
    if not any(problem.status == "failed" for problem in problems):
        yield from _reading(read(), accounts.region)


def _rights(account: Api, config: Config, own: bool) -> Iterator[Result]:
    """Cost Explorer's are left to the reading, which pays for them once a day."""
    region, few = account.region, {"MaxResults": 5}
    trials: dict[Call, tuple[str, Json]] = {
        calls.PLANS: ("", {"maxResults": 1}),
        calls.RATES: ("", {"savingsPlanId": _NO_PLAN}),
        calls.RESERVED: (region, {}),
        calls.INSTANCES: (region, few),
        calls.CAPACITY: (region, few),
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
                optional = call in (calls.LIST_PRICES, calls.SPOT_PRICES)
                yield Result("aws-rights", "warning" if optional else "failed", str(error))


def _organization(caller: Api, accounts: int) -> Result:
    if accounts > 1:
        return Result("aws-organization", "ok", f"{count(accounts, 'account')} are read.")
    try:
        organization = caller.get(calls.ORGANIZATION)
    except AwsError as error:
        if error.code == "AWSOrganizationsNotInUseException":
            return Result("aws-organization", "ok", "The account is in no organization.")
        return Result("aws-organization", "warning", f"Not tested: {error}")
    return Result(
        "aws-organization",
        "warning",
        f"Account {caller.account} is in organization {organization.get('Id')}, but is the only one read. "
        "Others may own commitments, or use what looks idle. Add them to commitments.accounts.",
    )


def _reading(usage: Usage, region: str) -> Iterator[Result]:
    doubts = usage.doubts(time.time())
    yield from (Result("aws", "failed", doubt) for doubt in doubts)
    if not doubts:
        usable = sum(holding.usable for holding in usage.holdings)
        found = count(len(usage.holdings), "commitment")
        yield Result("aws", "ok", f"Read {found}, of which this cluster in {region} can use {usable}.")
