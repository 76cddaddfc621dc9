"""Is the whole organization read, and does it share its discounts as the settings say?"""

from collections.abc import Sequence
from typing import NamedTuple

from veneer.config.sources import ACCOUNT, ORGANIZATION, Sharing, group_of
from veneer.diagnosis import Result
from veneer.sources.aws import calls
from veneer.sources.aws.accounts import Accounts
from veneer.sources.aws.api import AwsError
from veneer.text import count, some

_ORGANIZATION, _SHARING = "aws-organization", "aws-sharing"
_CONSEQUENCE = (
    "They may own commitments, or use what looks idle. Set commitments.memberRole or commitments.accounts, "
    "or read the organization's published reading."
)


def check_organization(accounts: Accounts, sharing: Sharing) -> Result:
    read = {api.account for api in accounts.all()}
    try:
        organization = accounts.organization()
    except AwsError as error:
        detail = f"The account may be in an organization whose other accounts were not read. {error}"
        return Result(
            _ORGANIZATION, "warning" if len(read) == 1 and sharing != ACCOUNT else "skipped", detail
        )
    if organization is None:
        return Result(_ORGANIZATION, "ok", "The account is in no organization.")
    grouped = () if isinstance(sharing, str) else [account for group in sharing for account in group]
    groups = {group_of(account, sharing) for account in read}
    known = {organization.payer, *grouped, *(organization.members or ())}
    unread = sorted(account for account in known - read if group_of(account, sharing) in groups)
    if len(read) == 1 and sharing == ORGANIZATION and (unread or organization.members is None):
        alone = f"Account {min(read)} is in organization {organization.name}, but is the only one read."
        return Result(_ORGANIZATION, "warning", f"{alone} The other accounts were not read. {_CONSEQUENCE}")
    if unread:
        missing = f"Some of the organization's other accounts were not read: {some(unread)}."
        return Result(_ORGANIZATION, "warning", f"{missing} {_CONSEQUENCE}")
    if organization.members is None and sharing == ORGANIZATION:
        detail = (
            f"{count(len(read), 'account')} are read. Only {calls.MEMBERS.action} can tell if that is all."
        )
        return Result(_ORGANIZATION, "ok", detail)
    return Result(_ORGANIZATION, "ok", f"Every account that shares is read: {len(read):,} in all.")


class _Preference(NamedTuple):
    key: str
    account: str  # empty for one of the whole organization
    enabled: bool


def check_sharing(accounts: Accounts, sharing: Sharing) -> Result:
    try:
        if (organization := accounts.organization()) is None:
            return Result(_SHARING, "skipped", "A lone account shares with nobody.")
        if (payer := accounts.payer()) is None:
            detail = f"Only the management account, {organization.payer}, can read the billing preferences."
            return Result(_SHARING, "skipped", detail)
        preferences = payer.read(
            calls.PREFERENCES,
            lambda row: [_Preference(row["key"], row.get("accountId", ""), row["value"] == "ENABLED")],
            features=["RI_SHARING"],
        )
    except AwsError as error:
        return Result(_SHARING, "skipped", f"The billing preferences were not read. {error}")
    return _compare(preferences, sharing, [api.account for api in accounts.all()])


def _compare(preferences: Sequence[_Preference], sharing: Sharing, read: Sequence[str]) -> Result:
    """AWS lists whether each account takes part. Of restricted groups it says only that they exist."""
    by_account = {each.account: each.enabled for each in preferences if each.account}
    if not (listed := [account for account in read if account in by_account]):
        return Result(_SHARING, "skipped", "The billing preferences name none of the accounts that are read.")
    restricted = any(each.enabled and "-restricted/" in each.key for each in preferences)
    groups = [group_of(account, sharing) for account in read]
    together = {account for account in listed if groups.count(group_of(account, sharing)) > 1}
    taking_part = [account for account in listed if by_account[account]]
    if off := sorted(together.difference(taking_part)):
        problem = f"AWS has sharing switched off for {some(off)}, but commitments.sharing has it on."
    elif restricted and sharing == ORGANIZATION:
        problem = "AWS shares only within the groups of a cost category, but commitments.sharing has none."
    elif not restricted and len({group_of(account, sharing) for account in taking_part}) > 1:
        problem = (
            f"AWS shares discounts between {some(taking_part)}, but commitments.sharing keeps some apart."
        )
    else:
        caveat = " It doesn't list the members of its groups, so check those yourself." if restricted else ""
        return Result(_SHARING, "ok", f"commitments.sharing agrees with AWS's billing preferences.{caveat}")
    return Result(_SHARING, "warning", f"{problem} Room is misjudged until the setting is changed to match.")
