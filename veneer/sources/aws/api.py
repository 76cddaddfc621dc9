"""One account's way to AWS. botocore finds the credentials and the endpoints, and retries."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from botocore import exceptions, xform_name
from botocore.credentials import DeferredRefreshableCredentials
from botocore.parsers import ResponseParserError

from veneer.errors import UnavailableError
from veneer.karpenter.fields import Json
from veneer.sources import Observer
from veneer.sources.aws.calls import ASSUME_ROLE, IDENTITY, Call
from veneer.sources.aws.clients import SIGNED_BY, Clients
from veneer.text import clip

T = TypeVar("T")

_REFUSALS = ("AccessDenied", "AccessDeniedException", "UnauthorizedOperation")
_FAILURES = (exceptions.ClientError, exceptions.BotoCoreError, ResponseParserError)
_MISREADINGS = (LookupError, ValueError, TypeError, AttributeError)

# It logs a failed refresh with a traceback. The error that follows says the same in one line.
logging.getLogger("botocore.credentials").setLevel(logging.ERROR)


class AwsError(UnavailableError):
    def __init__(self, message: str, code: str = "") -> None:
        super().__init__(message)
        self.code = code
        self.refused = code in _REFUSALS


class Api:
    def __init__(
        self,
        clients: Clients,
        credentials: Callable[[], Any],
        region: str,
        observe: Observer,
        account: str = "",
    ) -> None:
        """`credentials` gives botocore's, or None."""
        self.region = region  # where global services are called
        self._clients, self._credentials = clients, credentials
        self._observe, self._account = observe, account
        self._lock = threading.Lock()

    @property
    def account(self) -> str:
        self._account = self._account or self.get(IDENTITY)
        return self._account

    def assuming(self, role_arn: str, external_id: str = "") -> "Api":
        """The same in another account. The role is assumed on first use, and again before it runs out."""
        keys = DeferredRefreshableCredentials(lambda: self._assume(role_arn, external_id), "assume-role")
        return Api(self._clients, lambda: keys, self.region, self._observe, role_arn.split(":")[4])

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
        tokens = set()
        while True:
            page = self.send(call, region, **request)
            # botocore takes a proxy's page for an empty answer. AWS may omit an empty list, never its id.
            if call.answer not in page and not page.get("ResponseMetadata", {}).get("RequestId"):
                raise AwsError(f"{self._name(call, region)}: the answer is not AWS's. Is a proxy in the way?")
            yield page.get(call.answer, [])
            if not (token := page.get(call.token)):
                return
            if token in tokens:
                raise AwsError(
                    f"{self._name(call, region)}: a page token came twice, so the list has no end."
                )
            tokens.add(token)
            request[call.token] = token

    def send(self, call: Call, region: str = "", **request: object) -> Json:
        """One call, and its whole answer."""
        keys = self._keys()
        try:
            client = self._clients.get(call.service, region or self.region)
        except (ValueError, exceptions.BotoCoreError) as error:  # such as an AWS_ENDPOINT_URL that is no URL
            raise AwsError(f"AWS's settings can't be used: {_one_line(error)}.") from None
        try:
            page: Json = getattr(client, xform_name(call.operation))(**request, **{SIGNED_BY: keys})
        except _FAILURES as error:
            raise self._explain(error, call, region) from None
        return page

    def _keys(self) -> tuple[str, str, str | None]:
        try:
            with self._lock:
                credentials = self._credentials()
            keys = credentials and credentials.get_frozen_credentials()
        except AwsError:
            raise
        except Exception as error:  # noqa: BLE001 - each of botocore's providers fails in ways of its own
            raise AwsError(f"AWS's credentials can't be used: {_one_line(error)}.") from None
        if not keys:
            raise AwsError("Found no AWS credentials. Sign in, or give the service account an IAM role.")
        return keys.access_key, keys.secret_key, keys.token

    def _assume(self, role_arn: str, external_id: str) -> Json:
        proof = {"ExternalId": external_id} if external_id else {}
        try:
            keys = self.get(ASSUME_ROLE, RoleArn=role_arn, RoleSessionName="veneer", **proof)
        except AwsError as error:
            # Pod Identity tags its sessions, and the tags pass on to every role that they assume.
            refusal = (
                "Allow sts:AssumeRole, and under Pod Identity sts:TagSession, both in the IAM policy and in "
                "the role's trust policy. Check externalId too."
            )
            why = refusal if error.refused else error
            raise AwsError(f"Can't assume {role_arn}. {why}", error.code) from None
        return {
            "access_key": keys["AccessKeyId"],
            "secret_key": keys["SecretAccessKey"],
            "token": keys["SessionToken"],
            "expiry_time": keys["Expiration"].isoformat(),
        }

    def _name(self, call: Call, region: str) -> str:
        place = ", ".join(filter(None, (self._account and f"account {self._account}", region)))
        return f"{call.action} ({place})" if place else call.action

    def _explain(self, error: Exception, call: Call, region: str) -> AwsError:
        name = self._name(call, region)
        if not isinstance(error, exceptions.ClientError):
            return AwsError(f"{name} failed: {_one_line(error)}.")
        code, message = (str(error.response["Error"].get(part, "")) for part in ("Code", "Message"))
        if code in _REFUSALS:
            return AwsError(f"{name} is refused. Allow it in the IAM policy.", code)
        return AwsError(f"{name} failed: {code}: {_one_line(message)}.", code)


def _one_line(error: object) -> str:
    return clip(" ".join(str(error).split()), 200).rstrip(".:")


def where(**filters: Iterable[str]) -> list[Json]:
    """EC2's filters."""
    return [{"Name": name.replace("_", "-"), "Values": list(values)} for name, values in filters.items()]
