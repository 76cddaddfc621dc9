"""Answers that are kept for a while, and questions that are asked side by side."""

from collections.abc import Callable, Hashable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, NamedTuple, TypeVar

from veneer.sources.aws.api import AwsError
from veneer.sources.aws.clients import AT_ONCE

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")

_LONGEST_PAUSE = 300  # before a refused question is asked again


class Answers(NamedTuple, Generic[K, T]):
    found: dict[K, T]
    failed: dict[K, AwsError]


def side_by_side(ask: Callable[[K], T], keys: Iterable[K], at_once: int = AT_ONCE) -> Answers[K, T]:
    answers: Answers[K, T] = Answers({}, {})

    def attempt(key: K) -> T | AwsError:
        try:
            return ask(key)
        except AwsError as error:
            return AwsError(str(error), error.code)  # without the traceback, which holds whole pages

    keys, pool = list(keys), ThreadPoolExecutor(at_once, "aws")
    try:
        for key, outcome in zip(keys, pool.map(attempt, keys), strict=True):
            if isinstance(outcome, AwsError):
                answers.failed[key] = outcome
            else:
                answers.found[key] = outcome
    finally:
        pool.shutdown(cancel_futures=True)  # Ctrl-C doesn't wait for those that haven't begun
    return answers


class _Failure(NamedTuple):
    error: AwsError
    since: float


class Cache(Generic[K, T]):
    def __init__(
        self, ask: Callable[[K], T], keep: Callable[[K, T], float], retry: float = 0, at_once: int = AT_ONCE
    ) -> None:
        """`keep` gives the seconds that an answer lasts. A failure lasts at least `retry`."""
        self.last: dict[K, T] = {}  # the last good answers, however old
        self.asked: dict[K, float] = {}
        self._failing: dict[K, _Failure] = {}
        self._ask, self._keep, self._retry, self._at_once = ask, keep, retry, at_once

    def get(self, keys: Iterable[K], now: float) -> Answers[K, T]:
        keys = list(keys)
        due = [key for key in keys if self._is_due(key, now)]
        found, failed = side_by_side(self._ask, due, self._at_once)
        self.asked |= dict.fromkeys(due, now)
        self.last |= found
        for key in found:
            self._failing.pop(key, None)
        for key, error in failed.items():
            self._failing[key] = _Failure(error, self._failing[key].since if key in self._failing else now)
        return Answers(
            {key: self.last[key] for key in keys if key not in self._failing},
            {key: self._failing[key].error for key in keys if key in self._failing},
        )

    def _is_due(self, key: K, now: float) -> bool:
        if key not in self.asked:
            return True
        if failure := self._failing.get(key):
            # A policy that closes a region refuses every call there, for good.
            refused_for = self.asked[key] - failure.since if failure.error.refused else 0
            wait = max(self._retry, min(refused_for / 2, _LONGEST_PAUSE))
        else:
            wait = self._keep(key, self.last[key])
        return not 0 <= now - self.asked[key] < wait
