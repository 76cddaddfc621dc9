"""Every setting of every command. The chart's schema and the settings page are checked against this."""

import re
from contextlib import suppress
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

from veneer import moved
from veneer.config.cover import Cover
from veneer.config.guardrails import Guardrails, Network
from veneer.config.replacements import Replacements
from veneer.config.section import Duration, Section, Word, defaults
from veneer.config.sources import Aws, Commitments, Prometheus, group_of
from veneer.config.steering import Overlays, Preferences
from veneer.errors import InputError

__getattr__ = moved.names_of(__name__)


def _url(text: str) -> str:
    with suppress(ValueError):  # its message could repeat a password
        parts = urlsplit(text)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.query:
            return text.rstrip("/")
    raise ValueError("must be an http:// or https:// URL with no query, such as http://prometheus:9090")


def split_address(address: str) -> tuple[str, int] | None:
    """Host and port of a bind address. "0" switches a listener off, as in controller-runtime."""
    if address == "0":
        return None
    host, colon, port = address.rpartition(":")
    if not (colon and re.fullmatch(r"[0-9]{1,5}", port) and int(port) <= 65535):
        raise ValueError("must be HOST:PORT or :PORT")
    return host.strip("[]"), int(port)


def _address(text: str) -> str:
    split_address(text)
    return text


_Address = Annotated[str, AfterValidator(_address)]


class InstanceCatalog(Section):
    extra_files: tuple[str, ...] = ()


class Config(Section):
    prometheus_url: Annotated[str, AfterValidator(_url)] = "http://prometheus:9090"
    log_level: Annotated[Literal["debug", "info", "warn", "error"], Word] = "info"
    metrics_bind_address: _Address = ":8080"
    health_probe_bind_address: _Address = ":8081"
    reconcile_interval: Annotated[Duration, Field(gt=0)] = 30
    # A leader stops writing 5 s before its Lease ends, so a shorter one would leave it no time to renew.
    lease_duration: Annotated[Duration, Field(ge=8, le=300)] = 15
    commitments: Commitments = defaults()
    prometheus: Prometheus = defaults()
    aws: Aws = defaults()
    overlays: Overlays = defaults()
    preferences: Preferences = defaults()
    cover: Cover = defaults()
    network: Network = defaults()
    guardrails: Guardrails = defaults()
    catalog: InstanceCatalog = defaults()
    replacements: Replacements = defaults()

    @property
    def reads_commitments(self) -> bool:
        o = self.overlays
        return (
            o.reserved_instance.enabled
            or o.ec2_instance_savings_plan.enabled
            or o.compute_savings_plan.enabled
        )

    @property
    def has_aws(self) -> bool:
        """Whether the account and the region are known, or can be learned from AWS."""
        return self.commitments.source != "lumina" or bool(self.aws.account_id and self.aws.region)

    @property
    def has_prometheus(self) -> bool:
        return "prometheus_url" in self.model_fields_set

    def shares_with(self, account: str) -> bool:
        """Whether the cluster's account and that one get each other's discounts."""
        sharing = self.commitments.sharing
        return group_of(account, sharing) == group_of(self.aws.account_id, sharing)

    @property
    def steers_to_linked(self) -> bool:
        """Whether the cluster is steered to the family plans and RIs of the accounts that it shares with.

        `aws.includeLinkedAccounts` came before `commitments.sharing`, and decides only where that isn't set.
        """
        if "sharing" in self.commitments.model_fields_set:
            return True
        if "include_linked_accounts" in self.aws.model_fields_set:
            return self.aws.include_linked_accounts
        return self.commitments.source != "lumina"

    def in_account(self, account: str) -> "Config":
        return self.model_copy(update={"aws": self.aws.model_copy(update={"account_id": account})})

    def in_region(self, region: str) -> "Config":
        return self.model_copy(update={"aws": self.aws.model_copy(update={"region": region})})

    def require_aws(self) -> None:
        if not self.has_aws:
            raise InputError(
                "aws.accountId and aws.region are needed to read commitments. "
                "Set them in the config file, or set VENEER_AWS_ACCOUNT_ID and VENEER_AWS_REGION."
            )
