"""One account's way to AWS. botocore finds the credentials and the endpoints, and retries."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from botocore import credentials, exceptions, xform_name
from botocore.config import Config as ClientConfig
from botocore.parsers import ResponseParserError
from botocore.session import Session

from veneer import __version__
from veneer.config.sources import Account
from veneer.errors import UnavailableError
from veneer.karpenter.fields import Json
from veneer.sources import Observer
from veneer.sources.aws.calls import ASSUME_ROLE, IDENTITY, Call
from veneer.text import clip

T = TypeVar("T")

_CLIENTS = ClientConfig(
    retries={"mode": "standard"}, connect_timeout=5, read_timeout=30, user_agent_extra=f"veneer/{__version__}"
)
_REFUSALS = ("AccessDenied", "AccessDeniedException", "UnauthorizedOperation")
_FAILURES = (exceptions.ClientError, exceptions.BotoCoreError, ResponseParserError)
_MISREADINGS = (LookupError, ValueError, TypeError, AttributeError)
_CREATING = threading.Lock()  # botocore's clients can be shared between threads, and its sessions can't


class AwsError(UnavailableError):
    def __init__(self, message: str, code: str = "") -> None:
        super().__init__(message)
        self.code = code
        self.refused = code in _REFUSALS


class Api:
    def __init__(self, session: Session, region: str, observe: Observer, account: str = "") -> None:
        self.region = region  # the cluster's
        self._session, self._observe, self._account = session, observe, account
        self._clients: dict[tuple[str, str], Any] = {}

    @property
    def account(self) -> str:
        self._account = self._account or self.get(IDENTITY)
        return self._account

    def assuming(self, role: Account) -> "Api":
        """The same in another account. The role is assumed on first use, and again before it runs out."""
        session = Session()
        session.register_component("data_loader", self._session.get_component("data_loader"))  # 40 MB
        session.register_component("credential_provider", _Role(self, role))
        return Api(session, self.region, self._observe, role.role_arn.split(":")[4])

    def get(self, call: Call, region: str = "", **request: object) -> Any:
        """The answer's first page."""
        return next(self._pages(call, region, request))

    def read(
        self, call: Call, parse: Callable[[Any], Iterable[T]], region: str = "", **request: object
    ) -> list[T]:
        """What `parse` makes of each row of each page. Only one page is held at a time."""
        started, found = time.monotonic(), None
        try:
            found = [
                item for page in self._pages(call, region, request) for row in page for item in parse(row)
            ]
        except _MISREADINGS as error:
            raise AwsError(
                f"{self._name(call, region)}: can't read the answer: {clip(repr(error))}."
            ) from None
        finally:
            self._observe(call.action, time.monotonic() - started, None if found is None else len(found))
        return found

    def _pages(self, call: Call, region: str, request: Json) -> Iterator[Any]:
        # botocore has no paginator for Savings Plans or Cost Explorer.
        request = dict([call.page] if call.page else []) | request
        while True:
            try:
                client = self._client(call.service, region or self.region)
                page = getattr(client, xform_name(call.operation))(**request)
            except _FAILURES as error:
                raise self._explain(error, call, region) from None
            # botocore takes a proxy's page for an empty answer. AWS may omit an empty list, never its id.
            if call.answer not in page and not page.get("ResponseMetadata", {}).get("RequestId"):
                raise AwsError(f"{self._name(call, region)}: the answer is not AWS's. Is a proxy in the way?")
            yield page.get(call.answer, [])
            if not page.get(call.token):
                return
            request[call.token] = page[call.token]

    def _client(self, service: str, region: str) -> Any:
        with _CREATING:
            if (service, region) not in self._clients:
                try:
                    self._clients[service, region] = self._session.create_client(
                        service, region, config=_CLIENTS
                    )
                except ValueError as error:  # AWS_ENDPOINT_URL is no URL
                    raise AwsError(f"AWS's settings can't be used: {error}.") from None
            return self._clients[service, region]

    def _name(self, call: Call, region: str) -> str:
        place = ", ".join(filter(None, (self._account and f"account {self._account}", region)))
        return f"{call.action} ({place})" if place else call.action

    def _explain(self, error: Exception, call: Call, region: str) -> AwsError:
        name = self._name(call, region)
        if isinstance(error, exceptions.NoCredentialsError):
            with _CREATING:
                self._clients.clear()  # a client looks for them only once
            return AwsError("Found no AWS credentials. Sign in, or give the service account an IAM role.")
        if not isinstance(error, exceptions.ClientError):
            return AwsError(f"{name} failed: {clip(str(error), 200).rstrip('.')}.")
        code, message = (str(error.response["Error"].get(part, "")) for part in ("Code", "Message"))
        if error.operation_name != call.operation:  # on the way to credentials
            return AwsError(f"sts:{error.operation_name} failed: {code}: {clip(message, 200).rstrip('.')}.")
        if code in _REFUSALS:
            return AwsError(f"{name} is refused. Allow it in the IAM policy.", code)
        return AwsError(f"{name} failed: {code}: {clip(message, 200).rstrip('.')}.", code)


class _Role:
    """A credential provider, as botocore calls it."""

    def __init__(self, caller: Api, role: Account) -> None:
        self._caller, self._role = caller, role

    def load_credentials(self) -> credentials.DeferredRefreshableCredentials:
        return credentials.DeferredRefreshableCredentials(self._assume, "assume-role")

    def _assume(self) -> Json:
        role = self._role
        proof = {"ExternalId": role.external_id} if role.external_id else {}
        try:
            keys = self._caller.get(ASSUME_ROLE, RoleArn=role.role_arn, RoleSessionName="veneer", **proof)
        except AwsError as error:
            advice = " Check the role's trust policy and externalId too." if error.refused else ""
            raise AwsError(f"Can't assume {role.role_arn}: {error}{advice}") from None
        return {
            "access_key": keys["AccessKeyId"],
            "secret_key": keys["SecretAccessKey"],
            "token": keys["SessionToken"],
            "expiry_time": keys["Expiration"].isoformat(),
        }


def where(**filters: Iterable[str]) -> list[Json]:
    """EC2's filters."""
    return [{"Name": name.replace("_", "-"), "Values": list(values)} for name, values in filters.items()]
