"""The accounts that are read: the caller's, and those of the roles that it can assume."""

import os
import time
from collections.abc import Callable
from contextlib import suppress

from botocore.exceptions import BotoCoreError
from botocore.session import Session

from veneer.config import Config
from veneer.errors import InputError
from veneer.sources import NoRegionError, Observer
from veneer.sources.aws import calls
from veneer.sources.aws.api import Api, AwsError
from veneer.sources.aws.cache import Cache
from veneer.sources.aws.clients import Clients
from veneer.sources.aws.organization import Organization, describe
from veneer.text import clip

_HOUR = 3600


class Accounts:
    """Making one calls nobody."""

    def __init__(
        self, config: Config, observe: Observer = lambda *_: None, clock: Callable[[], float] = time.time
    ) -> None:
        session = Session()
        try:
            # EKS sets AWS_REGION, which every SDK reads but this one.
            region = (
                config.aws.region or os.environ.get("AWS_REGION") or session.get_config_variable("region")
            )
            session.get_scoped_config()
        except BotoCoreError as error:
            raise InputError(f"AWS's settings can't be used: {clip(str(error), 200)}.") from None
        if not region:
            raise NoRegionError("No AWS region is set. Set aws.region, or AWS_REGION.")
        session.set_config_variable("region", region)  # where a pod's identity is exchanged for keys
        self.region: str = region
        self.caller = Api(Clients(session), session.get_credentials, region, observe)
        self._roles = [self.caller.assuming(r.role_arn, r.external_id) for r in config.commitments.accounts]
        self._member_role, self._members = config.commitments.member_role, dict[str, Api]()
        self._own, self._clock = config.aws.account_id, clock
        self._organization: Cache[Api, Organization | None] = Cache(
            lambda caller: describe(caller, self._roles), lambda *_: _HOUR, retry=60
        )

    def all(self) -> list[Api]:
        """Each once, as its instances would otherwise count twice. A listed role wins over the caller."""
        return list({api.account: api for api in (*self._found(), self.caller, *self._roles)}.values())

    def own(self) -> Api:
        """The cluster's."""
        for api in self.all():
            if api.account == (self._own or self.caller.account):
                return api
        raise AwsError(
            f"aws.accountId is {self._own}, but the credentials are for {self.caller.account}. "
            "Use that account's, or add a role in it to commitments.accounts."
        )

    def payer(self) -> Api | None:
        """The management account, if it is among those that are read."""
        with suppress(AwsError):
            if organization := self.organization():
                return next((api for api in self.all() if api.account == organization.payer), None)
        return None

    def organization(self) -> Organization | None:
        """None for a lone account. Members change rarely, so the last answer serves while newer ones fail."""
        failed = self._organization.get([self.caller], self._clock()).failed
        if self.caller not in self._organization.last:
            raise failed[self.caller]
        return self._organization.last[self.caller]

    def _found(self) -> list[Api]:
        """The role `memberRole` in each account of the organization."""
        if not (self._member_role and (organization := self.organization())):
            return []
        if organization.members is None:
            raise AwsError(
                f"commitments.memberRole needs {calls.MEMBERS.action}, which is refused. Allow it to a role "
                f"in the management account, {organization.payer}, and add that to commitments.accounts."
            )
        for account in organization.members.keys() - self._members.keys():
            partition = organization.members[account].split(":")[1]
            role = f"arn:{partition}:iam::{account}:role/{self._member_role}"
            self._members[account] = self.caller.assuming(role)
        return [self._members[account] for account in organization.members]
