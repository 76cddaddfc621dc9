"""The organization that the caller is in, as far as it may ask."""

from collections.abc import Iterable
from typing import NamedTuple

from veneer.karpenter.fields import Json
from veneer.sources.aws import calls
from veneer.sources.aws.api import Api, AwsError


class Organization(NamedTuple):
    name: str
    payer: str  # the management account
    members: dict[str, str] | None  # each active account's ARN by its id, or None if they may not be listed


def describe(caller: Api, roles: Iterable[Api]) -> Organization | None:
    """None for a lone account. Only the payer, or an account that it delegates to, may list the members."""
    try:
        found = caller.get(calls.ORGANIZATION)
    except AwsError as error:
        if error.code == "AWSOrganizationsNotInUseException":
            return None
        raise

    def active(row: Json) -> list[tuple[str, str]]:
        return [(row["Id"], row["Arn"])] if row.get("State", row.get("Status")) == "ACTIVE" else []

    payer = found["MasterAccountId"]
    lister = next((role for role in roles if role.account == payer), caller)
    try:
        return Organization(found["Id"], payer, dict(lister.read(calls.MEMBERS, active)))
    except AwsError as error:
        if error.refused:
            return Organization(found["Id"], payer, None)
        raise
