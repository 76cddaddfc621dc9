"""Where commitments are read from."""

import re
from collections import Counter
from itertools import chain
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainSerializer,
    PlainValidator,
    WithJsonSchema,
    model_validator,
)

from veneer.config.section import Duration, Names, Section, Word, defaults, matching

ORGANIZATION, ACCOUNT = "organization", "account"  # within which discounts are shared
_SHARING_FORMS = (
    'must be organization, account, or groups of account ids, such as [["111111111111", "222222222222"]]'
)
_LABEL_NAME = r"[A-Za-z_][A-Za-z0-9_]*"
_MATCHER = rf"""\s*{_LABEL_NAME}\s*(=|!=|=~|!~)\s*("([^"\\\n]|\\.)*"|'([^'\\\n]|\\.)*')\s*"""


def _account_id(value: object) -> str:
    digits = re.sub(r"[- ]", "", str(value))  # the AWS console shows 1234-5678-9012
    if re.fullmatch(r"[1-9](\.[0-9]{11}[eE]\+?11|[0-9]{11}\.0)", digits):  # a float that kept every digit
        digits = digits.replace(".", "")[:12]
    if not re.fullmatch(r"[0-9]{12}", digits):
        raise ValueError("must be 12 digits; put it in quotes to keep leading zeros")
    return digits


def _selector(value: object) -> str | dict[str, str]:
    if isinstance(value, dict):
        if all(re.fullmatch(_LABEL_NAME, name) and isinstance(text, str) for name, text in value.items()):
            return value
    elif re.fullmatch(rf"({_MATCHER}(,{_MATCHER})*)?", matchers := str(value).strip("{} ,\n")):
        return matchers
    raise ValueError('must be a mapping of labels to values, or PromQL matchers such as cluster="prod"')


def _headers(headers: object) -> object:
    # Left to pydantic or the HTTP library, a bad one would be refused with the secret in the message.
    if isinstance(headers, dict) and all(
        isinstance(text, str) and re.fullmatch(r"[-\w.]+\n[ -~]*", f"{name}\n{text.strip()}", re.ASCII)
        for name, text in headers.items()
    ):
        return headers
    raise ValueError("must map header names to values that are one line of ASCII")


_LabelName = Annotated[str, matching(_LABEL_NAME, "a Prometheus label name")]
# Helm has already read a number by now. Twelve significant digits show that it lost nothing.
_ACCOUNT_SCHEMA = {
    "anyOf": [
        {"type": "string", "pattern": "^[0-9]{4}-?[0-9]{4}-?[0-9]{4}$"},
        {"type": "integer", "minimum": 10**11, "maximum": 10**12 - 1},
    ]
}
_AccountId = Annotated[str, PlainValidator(_account_id), WithJsonSchema(_ACCOUNT_SCHEMA)]


def _sharing(value: object) -> "Sharing":
    if isinstance(value, str):
        word = value.strip().lower().replace("organisation", "organization")
        if word in (ORGANIZATION, ACCOUNT):
            return word
        value = [group.split(",") for group in value.split(";")]  # as a variable holds it
    groups = value if isinstance(value, list | tuple) else ()
    if not (groups and all(isinstance(group, list | tuple) and group for group in groups)):
        raise ValueError(_SHARING_FORMS)
    try:
        circles = tuple(tuple(dict.fromkeys(map(_account_id, group))) for group in groups)
    except ValueError as error:
        raise ValueError(f"{_SHARING_FORMS}, and each id {error}") from None
    if twice := [account for account, times in Counter(chain(*circles)).items() if times > 1]:
        raise ValueError(f"has account {twice[0]} in two groups. Keep it in one")
    return circles


def group_of(account: str, sharing: "Sharing") -> str:
    """A name that is equal for accounts that share their discounts."""
    if isinstance(sharing, str):
        return ORGANIZATION if sharing == ORGANIZATION else account
    return next((min(group) for group in sharing if account in group), account)


def reading_url(text: str) -> str:
    if not re.fullmatch(r"s3://[-.a-z0-9]{3,63}/\S*[^/\s]|(file://(?=/)|(?!.*://)).*[^/]", text):
        raise ValueError("must name one object or file, such as s3://my-bucket/veneer or /shared/veneer")
    return text


Sharing = str | tuple[tuple[str, ...], ...]
_Sharing = Annotated[
    Sharing,
    PlainValidator(_sharing),
    PlainSerializer(lambda value: value),
    WithJsonSchema(
        {
            "anyOf": [
                {"enum": [ORGANIZATION, ACCOUNT]},
                {"type": "array", "items": {"type": "array", "minItems": 1, "items": _ACCOUNT_SCHEMA}},
            ]
        }
    ),
]
_Region = Annotated[str, matching(r"[a-z]+(-[a-z]+)+-[0-9]+", "a region, such as us-west-2"), Word]
_Age = Annotated[Duration, Field(gt=0)]


class Account(Section):
    role_arn: Annotated[str, matching(r"arn:aws[-a-z]*:iam::[0-9]{12}:role/\S+", "an IAM role's ARN")]
    external_id: str = Field(default="", repr=False)


class StaleAfter(Section):
    """Each is a little over the period at which Lumina refreshes it by default."""

    savings_plans: _Age = 65 * 60
    reserved_instances: _Age = 65 * 60
    instances: _Age = 15 * 60


class Commitments(Section):
    source: Annotated[Literal["lumina", "aws", "published"], Word] = "lumina"  # a folder in veneer/sources
    stale_after: StaleAfter = defaults()
    accounts: tuple[Account, ...] = ()
    regions: Annotated[tuple[_Region, ...], Names] = ()
    unseen_dollars: float = Field(default=0, ge=0, allow_inf_nan=False)
    cost_explorer: bool = False
    sharing: _Sharing = ORGANIZATION
    member_role: Annotated[str, matching(r"([\w+=,.@-]+/)*[\w+=,.@-]*", "a role's name, not its ARN")] = ""
    url: Annotated[str, AfterValidator(lambda text: text and reading_url(text))] = ""

    @model_validator(mode="after")
    def _published_somewhere(self) -> Self:
        if self.source == "published" and not self.url:
            raise ValueError("needs url with source published: the one that `veneer publish` writes to")
        return self


class BasicAuth(Section):
    username: str
    password: str = Field(default="", repr=False)
    password_file: str = ""


class LuminaLabels(Section):
    account_id: _LabelName = "account_id"
    region: _LabelName = "region"


class Prometheus(Section):
    timeout: Annotated[Duration, Field(gt=0)] = 10
    bearer_token_file: str = ""
    basic_auth: BasicAuth | None = None
    ca_file: str = ""
    headers: Annotated[dict[str, str], BeforeValidator(_headers)] = Field(default={}, repr=False)
    sigv4_region: str = ""
    selector: Annotated[str | dict[str, str], BeforeValidator(_selector)] = ""
    labels: LuminaLabels = defaults()

    @model_validator(mode="after")
    def _one_credential(self) -> Self:
        if sum(map(bool, (self.bearer_token_file, self.basic_auth, self.sigv4_region))) > 1:
            raise ValueError("may set only one of bearerTokenFile, basicAuth and sigv4Region")
        return self


class Aws(Section):
    account_id: _AccountId = ""
    region: _Region = ""
    include_linked_accounts: bool = False
