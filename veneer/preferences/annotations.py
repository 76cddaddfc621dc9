"""The `veneer.io/preference.N` annotations of a pool."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from veneer.config.steering import MAX_WEIGHT
from veneer.karpenter.labels import Provider
from veneer.karpenter.nodepool import NodePool, Pairs
from veneer.karpenter.requirements import Requirement
from veneer.preferences import grammar
from veneer.text import clip, did_you_mean, nearest

PREFIX = "veneer.io/preference."
_KEY = re.compile(re.escape(PREFIX) + r"0*([1-9][0-9]{0,4})")
_CACHED_LENGTH = 512


class Preference(NamedTuple):
    key: str
    number: int  # also its overlay's weight
    matchers: tuple[Requirement, ...]
    percent: Decimal
    unsigned: bool


class Invalid(NamedTuple):
    key: str
    problem: str
    rival: str = ""  # the key that has the same number

    def __str__(self) -> str:
        return f"{clip(self.key)}: {self.problem}"


def is_meant_as_preference(key: str) -> bool:
    """True of misspellings too, which would otherwise do nothing in silence."""
    if key.startswith(PREFIX):
        return True
    word = key.partition("/")[2].lower().rstrip("0123456789.-_")
    return word.startswith("pref") or nearest(word, ["preference"], cutoff=0.75) is not None


def number_in(key: str) -> int | None:
    match = _KEY.fullmatch(key)
    return int(match[1]) if match and int(match[1]) <= MAX_WEIGHT else None


def read(annotations: Pairs, provider: Provider) -> Iterator[Preference | Invalid]:
    taken: dict[int, str] = {}
    for key, text in annotations:
        if not is_meant_as_preference(key):
            continue
        # Most pools of a cluster repeat the same few texts. Long ones stay out, to bound the cache.
        item = (_read_cached if len(key) + len(text) <= _CACHED_LENGTH else _read)(key, text, provider)
        if isinstance(item, Preference) and (rival := taken.setdefault(item.number, key)) != key:
            item = Invalid(key, f"has the same number as {clip(rival)}. Renumber one of them.", rival)
        yield item


def valid_preferences(pool: NodePool) -> list[Preference]:
    return [item for item in read(pool.annotations, pool.provider) if isinstance(item, Preference)]


def _read(key: str, text: str, provider: Provider) -> Preference | Invalid:
    if not key.startswith(PREFIX):
        digits = re.search(r"[0-9]{1,5}$", key[-5:])
        return Invalid(key, "unknown annotation." + did_you_mean(PREFIX + (digits[0] if digits else "1")))
    if (number := number_in(key)) is None:
        return Invalid(key, f"must end in a number from 1 to {MAX_WEIGHT}, as in {PREFIX}1.")
    try:
        return Preference(key, number, *grammar.parse(text, provider))
    except grammar.GrammarError as error:
        return Invalid(key, str(error))


_read_cached = lru_cache(maxsize=1024)(_read)
