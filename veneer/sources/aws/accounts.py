"""The accounts that are read: the caller's, and those of the roles that it can assume."""

import os

from botocore.exceptions import BotoCoreError
from botocore.session import Session

from veneer.config import Config
from veneer.errors import InputError
from veneer.sources import NoRegionError, Observer
from veneer.sources.aws.api import Api, AwsError
from veneer.text import clip


class Accounts:
    """Making one calls nobody."""

    def __init__(self, config: Config, observe: Observer = lambda *_: None) -> None:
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
        self.region: str = region
        self.caller = Api(session, region, observe)
        self._roles = [self.caller.assuming(role) for role in config.commitments.accounts]
        self._own = config.aws.account_id

    def all(self) -> list[Api]:
        """Each once, as its instances would otherwise count twice. A role wins over the caller."""
        return list({api.account: api for api in (self.caller, *self._roles)}.values())

    def own(self) -> Api:
        """The cluster's."""
        for api in self.all():
            if api.account == (self._own or self.caller.account):
                return api
        raise AwsError(
            f"aws.accountId is {self._own}, but the credentials are for {self.caller.account}. "
            "Use that account's, or add a role in it to commitments.accounts."
        )
