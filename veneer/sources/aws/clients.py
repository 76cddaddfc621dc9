"""botocore's clients. Each takes megabytes with its TLS context, so all accounts share one for a region."""

import threading
from typing import Any

from botocore.config import Config as ClientConfig
from botocore.credentials import Credentials
from botocore.session import Session

from veneer import __version__
from veneer.karpenter.fields import Json
from veneer.sources.aws import instance_pages

AT_ONCE = 32  # calls
SIGNED_BY = "SignedBy"  # a parameter of ours on every call: the credentials of the account that asks

_SETTINGS = ClientConfig(
    retries={"mode": "standard"},
    connect_timeout=5,
    read_timeout=30,
    max_pool_connections=AT_ONCE,
    user_agent_extra=f"veneer/{__version__}",
)


class Clients:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._made: dict[tuple[str, str], Any] = {}
        self._lock = threading.Lock()  # clients can be shared between threads, and sessions can't

    def get(self, service: str, region: str) -> Any:
        with self._lock:
            if (service, region) not in self._made:
                self._made[service, region] = self._make(service, region)
            return self._made[service, region]

    def _make(self, service: str, region: str) -> Any:
        # These keys sign nothing. They keep botocore from looking for credentials here.
        client = self._session.create_client(
            service, region, config=_SETTINGS, aws_access_key_id="none", aws_secret_access_key="none"
        )
        client.meta.events.register("provide-client-params", _take_credentials)
        client.meta.events.register("before-sign", _sign_with_them)
        client.meta.events.register("before-parse.ec2.DescribeInstances", instance_pages.parse)
        return client


def _take_credentials(params: Json, context: Json, **_: object) -> None:
    keys = params.pop(SIGNED_BY, None)  # botocore's own search for a bucket's region has none, and needs none
    context[SIGNED_BY] = keys and Credentials(*keys)


def _sign_with_them(request: Any, **_: object) -> None:
    request.context.setdefault("signing", {})["request_credentials"] = request.context[SIGNED_BY]
