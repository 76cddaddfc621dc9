"""The stand-in's front door: who is calling, whether they may, and the paging."""

import re
import ssl
import threading
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from email.message import Message
from http.server import ThreadingHTTPServer
from itertools import islice
from typing import NamedTuple, Self

from dev.aws import wire
from dev.aws.account import Account
from dev.aws.answers import LISTINGS, Asked, AwsError
from dev.aws.serving import NO_REAL_CREDENTIALS, handler
from dev.cluster.lumina import ACCOUNT, REGION
from veneer.karpenter.fields import Json

_SIGNED = re.compile(r"Credential=STANDIN([0-9]{12})/[0-9]+/([^/]+)/([^/]+)/")
_REFUSALS = {"ec2": "UnauthorizedOperation", "sts": "AccessDenied"}
_THROTTLES = {"ec2": ("RequestLimitExceeded", "", 503), "sts": ("Throttling", "", 400)}
_PRICE_LISTS = ("us-east-1", "eu-central-1", "ap-south-1")


class Call(NamedTuple):
    action: str
    account: str
    region: str


class StandIn:
    def __init__(self, tls: ssl.SSLContext | None = None) -> None:
        self.calls: list[Call] = []
        self.organization = ""  # its id, if the accounts are in one
        self.payer = ACCOUNT  # its management account
        self.sharing_mode = "open-sharing"  # or costcategory-restricted/ARN, as the billing preferences say
        self.pod_identity = False  # the caller's session has tags, which pass on to the roles that it assumes
        self.page_size = 1000  # AWS may give fewer rows than were asked for
        self.session_seconds = 3600
        self.actions: dict[str, Callable[[Asked], Json]] = {}  # further calls, such as ec2:CreateFleet
        self._accounts: dict[str, Account] = {}
        self._refused: set[Call] = set()
        self._throttled: Counter[str] = Counter()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), handler(self._respond), bind_and_activate=False)
        self._server.request_queue_size = 64
        self._server.server_bind()
        self._server.server_activate()
        if tls:
            listening = self._server.socket
            self._server.socket = tls.wrap_socket(listening, server_side=True, do_handshake_on_connect=False)
        # Leads an SDK here, and to no real credentials.
        self.environment = {
            "AWS_ENDPOINT_URL": f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}",
            "AWS_REGION": REGION,
            "AWS_ACCESS_KEY_ID": f"STANDIN{ACCOUNT}",
            "AWS_SECRET_ACCESS_KEY": "stand-in",
            **NO_REAL_CREDENTIALS,
            "no_proxy": "127.0.0.1,localhost",
        }

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def account(self, number: str = ACCOUNT) -> Account:
        """The default is the caller's."""
        return self._accounts.setdefault(number, Account(number))

    def refuse(self, action: str = "", account: str = "", region: str = "") -> None:
        """As IAM would. What is left out matches anything."""
        self._refused = self._refused | {Call(action, account, region)}

    def allow_all(self) -> None:
        self._refused = set()

    def throttle(self, action: str, times: int) -> None:
        self._throttled[action] = times

    def count(self, action: str) -> int:
        return sum(call.action == action for call in self.calls)

    def _respond(self, headers: Message, path: str, body: str) -> tuple[int, str]:
        if not (signed := _SIGNED.search(headers.get("Authorization", ""))):
            return 403, wire.write_error("sts", "InvalidClientTokenId", "The security token is invalid.")
        account, region, service = signed.groups()
        operation, request = wire.read(service, path, headers.get("X-Amz-Target", ""), body)
        self.calls.append(call := Call(f"{service}:{operation}", account, region))
        try:
            self._admit(call, service)
            return 200, wire.write(service, operation, self._answer(call, request))
        except AwsError as error:
            return error.status, wire.write_error(service, error.code, error.message)

    def _admit(self, call: Call, service: str) -> None:
        if self._throttled[call.action] > 0:
            self._throttled[call.action] -= 1
            raise AwsError(*_THROTTLES.get(service, ("ThrottlingException", "", 400)))
        served = {"ec2": self.account(call.account).market.regions, "pricing": _PRICE_LISTS}
        if call.region not in served.get(service, [call.region]):
            raise AwsError("AuthFailure", f"{service} is not served in {call.region}", 401)
        needed = [call]
        if call.action == "sts:AssumeRole" and self.pod_identity:
            needed.append(call._replace(action="sts:TagSession"))
        refused = any(
            all(a in ("", b) for a, b in zip(rule, each, strict=True))
            for rule in self._refused
            for each in needed
        )
        if refused and call.action != "sts:GetCallerIdentity":
            raise AwsError(_REFUSALS.get(service, "AccessDeniedException"), "You are not authorized", 403)

    def _answer(self, call: Call, request: Json) -> Json:
        if call.action in self.actions:
            return self.actions[call.action](Asked(self.account(call.account), call.region, request))
        if call.action in LISTINGS:
            return self._page(call, request)
        if call.action == "sts:GetCallerIdentity":
            return {"Account": call.account}
        if call.action == "sts:AssumeRole":
            return {"Credentials": self._assume(request)}
        return self._about_the_organization(call)

    def _about_the_organization(self, call: Call) -> Json:
        if not call.action.startswith(("organizations:", "billing:")):
            raise AwsError("InvalidAction")
        if not self.organization:
            raise AwsError("AWSOrganizationsNotInUseException")
        if call.action == "organizations:DescribeOrganization":
            return {"Organization": {"Id": self.organization, "MasterAccountId": self.payer}}
        if call.account != self.payer:
            raise AwsError("AccessDeniedException", "Only the management account may ask", 403)
        self.account(self.payer)
        if call.action == "organizations:ListAccounts":
            arn = f"arn:aws:organizations::{self.payer}:account/{self.organization}"
            return {"Accounts": [{"Id": n, "Arn": f"{arn}/{n}", "State": "ACTIVE"} for n in self._accounts]}
        rows = [{"key": key, "value": "ENABLED"} for key in ("default", self.sharing_mode)]
        for number, account in self._accounts.items():
            value = "ENABLED" if account.shares else "DISABLED"
            rows.append({"key": f"account/{number}", "value": value, "accountId": number})
        return {"billingPreferences": [row | {"feature": "RI_SHARING"} for row in rows]}

    def _assume(self, request: Json) -> Json:
        account = next((each for each in self._accounts.values() if each.role == request["RoleArn"]), None)
        if account is None or account.external_id not in ("", request.get("ExternalId")):
            raise AwsError("AccessDenied", "You are not authorized", 403)
        return {
            "AccessKeyId": f"STANDIN{account.number}",
            "SecretAccessKey": "stand-in",
            "SessionToken": "stand-in",
            "Expiration": datetime.now(UTC) + timedelta(seconds=self.session_seconds),
        }

    def _page(self, call: Call, request: Json) -> Json:
        listing, (service, operation) = LISTINGS[call.action], call.action.split(":")
        rows = listing.rows(Asked(self.account(call.account), call.region, request))
        fields = wire.model(service).operation_model(operation).output_shape.members
        if not (token := next((name for name in fields if name.endswith("Token")), None)):
            return {listing.field: list(rows), **listing.besides}
        size = request.get("MaxResults") or request.get("maxResults") or listing.largest_page
        if size > listing.largest_page:
            raise AwsError("InvalidParameterValue", f"At most {listing.largest_page} results")
        start, size = int(request.get(token, 0)), min(size, self.page_size)
        page = list(islice(rows, start, start + size + 1))
        return {listing.field: page[:size], **({token: str(start + size)} if page[size:] else {})}
