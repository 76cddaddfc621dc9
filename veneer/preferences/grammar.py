"""The text of a preference: `instance-family=c7a,c7g instance-cpu>7 adjust=-20%`."""

import re
import unicodedata
from decimal import Decimal
from typing import NamedTuple

from veneer.karpenter import labels
from veneer.karpenter.adjustment import DASHES, parse_percent
from veneer.karpenter.labels import Label, Provider
from veneer.karpenter.requirements import MAX_REQUIREMENTS, Requirement, satisfiable
from veneer.text import did_you_mean, either, nearest, quote

# An overlay also names the pool, and may add on-demand and the mark of disabled mode.
MAX_MATCHERS = MAX_REQUIREMENTS - 3
EXAMPLE = "kubernetes.io/arch=arm64 adjust=-20%"

_TERM_START = re.compile(r"(?<![\w./-])([\w./-]+) ?(!=|>=|<=|==|=|>|<)")
_VALUE = re.compile(labels.VALUE_PATTERN)
_NUMBER = re.compile(r"\+?[0-9]{1,9}")
_TYPOGRAPHY = str.maketrans(
    DASHES
    | dict.fromkeys("\u200b\u2060\ufeff\"'\u2018\u2019\u201c\u201d", "")
    | {"\u2265": ">=", "\u2264": "<=", "\u2260": "!="}
)
_SYNONYMS = {"aarch64": "arm64", "graviton": "arm64", "x86_64": "amd64", "x86": "amd64", "x64": "amd64"}


class GrammarError(ValueError):
    """Says what is wrong and how to fix it, in whole sentences."""


class Parsed(NamedTuple):
    matchers: tuple[Requirement, ...]
    percent: Decimal
    unsigned: bool  # "15%" makes types dearer, which is rarely what was meant


def parse(text: str, provider: Provider) -> Parsed:
    terms = _terms(text)
    adjustments = [(operator, value) for key, operator, value in terms if key == "adjust"]
    matchers = [term for term in terms if term[0] != "adjust"]
    if len(matchers) > MAX_MATCHERS:
        raise GrammarError(f"has {len(matchers)} matchers, and an overlay has room for {MAX_MATCHERS}.")
    requirements = tuple(_matcher(*term, provider) for term in matchers)
    if not adjustments:
        raise GrammarError(f'has no adjust=N%. Write it like "{EXAMPLE}".')
    if len(adjustments) > 1:
        raise GrammarError("has more than one adjust. Keep one.")
    if not requirements:
        raise GrammarError(
            f'has no matcher, so it would reprice every type alike. Write it like "{EXAMPLE}".'
        )
    for key in dict.fromkeys(requirement.key for requirement in requirements):
        if not satisfiable([requirement for requirement in requirements if requirement.key == key]):
            raise GrammarError(f"no value of {key} meets all its matchers. Remove or widen one.")
    operator, amount = adjustments[0]
    if operator not in ("=", "=="):
        raise GrammarError(f"adjust takes =, not {operator}. Write it like adjust=-20%.")
    try:
        percent = parse_percent(amount)
    except ValueError as error:
        raise GrammarError(f"adjust: {error}.") from None
    return Parsed(requirements, percent, unsigned=percent > 0 and not amount.startswith("+"))


def _terms(text: str) -> list[tuple[str, str, str]]:
    """Key, operator and value. A value runs up to the next key, so spacing doesn't matter."""
    if not text.isascii():
        text = text.translate({ord(char): _plain(char) for char in set(text)})
    lead, *parts = _TERM_START.split(" ".join(text.translate(_TYPOGRAPHY).split()))
    if lead.strip(" ,;"):
        raise GrammarError(
            f'{quote(lead.strip())} is neither a matcher nor adjust=N%. Write it like "{EXAMPLE}".'
        )
    return [(parts[i].lower(), parts[i + 1], parts[i + 2].strip(" ,;")) for i in range(0, len(parts), 3)]


def _plain(char: str) -> str:
    """A full-width letter as ASCII. Normalizing a whole text can take quadratic time."""
    folded = unicodedata.normalize("NFKC", char).translate(_TYPOGRAPHY)
    return folded if folded.isascii() else char


def _matcher(written: str, operator: str, value: str, provider: Provider) -> Requirement:
    key = provider.keys.get(written) or labels.ALIASES.get(written, written)
    if (label := provider.labels.get(key)) is None:
        raise GrammarError(_unknown_label(written, provider))
    if operator[0] in "<>":
        return _comparison(key, label, operator, value)
    # AWS's values are all lower case. Azure's sizes are not.
    if provider is not labels.OTHER_CLOUD or label.choices:
        value = value.lower()
    values = [_value(key, label, item.strip()) for item in value.split(",") if item.strip()]
    if not values:
        raise GrammarError(f"{key} has no value after {operator}. Add one.")
    return Requirement(key, "NotIn" if operator == "!=" else "In", tuple(dict.fromkeys(values)))


def _unknown_label(written: str, provider: Provider) -> str:
    if written == labels.NODEPOOL:
        return (
            f"{labels.NODEPOOL} can't be matched: a preference applies to its own pool. Remove that matcher."
        )
    name = written.rpartition("/")[2]
    if name in provider.keys:
        return f"this pool's nodes have no label {quote(written)}.{did_you_mean(provider.keys[name])}"
    close = provider.keys.get(f"instance-{name}") or nearest(name, [*provider.keys, "adjust"])
    advice = did_you_mean(close and provider.keys.get(close, close))
    return f"unknown label {quote(written)}.{advice or ' Use an instance label, such as kubernetes.io/arch.'}"


def _comparison(key: str, label: Label, operator: str, value: str) -> Requirement:
    if not label.unit:
        raise GrammarError(
            f"{key} is not a number, so {operator} can't compare it. List values with = or !=."
        )
    # Older CRDs refuse Gte and Lte.
    limit = _number(key, label, value) + {">=": -1, "<=": 1}.get(operator, 0)
    if limit < 0:
        return Requirement(key, "Exists")
    return Requirement(key, "Gt" if operator[0] == ">" else "Lt", (str(limit),))


def _number(key: str, label: Label, value: str) -> int:
    if not _NUMBER.fullmatch(value):
        raise GrammarError(f"{key} takes a whole number of {label.unit} with no unit, not {quote(value)}.")
    return int(value)


def _value(key: str, label: Label, value: str) -> str:
    if label.unit:
        return str(_number(key, label, value))
    if not _VALUE.fullmatch(value):
        advice = "There are no wildcards: list each value" if "*" in value else "List values"
        raise GrammarError(f"{quote(value)} is not a value of {key}. {advice}, with commas between.")
    if label.choices and value not in label.choices:
        close = _SYNONYMS.get(value) if key == labels.ARCH else None
        advice = did_you_mean(close or nearest(value, label.choices))
        raise GrammarError(f"{key} is {either(label.choices)}, not {quote(value)}.{advice}")
    return value
