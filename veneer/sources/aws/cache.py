"""Answers that are kept for a while, and questions that are asked side by side."""

from collections.abc import Callable, Hashable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, NamedTuple, TypeVar

from veneer.sources.aws.api import AwsError

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")

_AT_ONCE = 8


class Answers(NamedTuple, Generic[K, T]):
    found: dict[K, T]
    failed: dict[K, AwsError]


def side_by_side(ask: Callable[[K], T], keys: Iterable[K]) -> Answers[K, T]:
    answers: Answers[K, T] = Answers({}, {})
    pool = ThreadPoolExecutor(_AT_ONCE, "aws")
    try:
        for key, future in [(key, pool.submit(ask, key)) for key in keys]:
            try:
                answers.found[key] = future.result()
            except AwsError as error:
                answers.failed[key] = error
    finally:
        pool.shutdown(cancel_futures=True)  # Ctrl-C doesn't wait for those that haven't begun
    return answers


class Cache(Generic[K, T]):
    def __init__(self, ask: Callable[[K], T], keep: Callable[[T, float], float], retry: float = 0) -> None:
        """`keep` gives the seconds that an answer lasts, as of a time. A failure lasts `retry`."""
        self.last: dict[K, T] = {}  # the last good answers, however old
        self.asked: dict[K, float] = {}
        self._failed: dict[K, AwsError] = {}
        self._ask, self._keep, self._retry = ask, keep, retry

    def get(self, keys: Iterable[K], now: float) -> Answers[K, T]:
        keys = list(keys)
        due = [key for key in keys if self._is_due(key, now)]
        found, failed = side_by_side(self._ask, due)
        self.asked |= dict.fromkeys(due, now)
        self.last |= found
        self._failed = {key: error for key, error in self._failed.items() if key not in found} | failed
        return Answers(
            {key: self.last[key] for key in keys if key not in self._failed},
            {key: self._failed[key] for key in keys if key in self._failed},
        )

    def all(self, keys: Iterable[K], now: float) -> list[T]:
        """In the keys' order. Raises if any failed."""
        found, failed = self.get(keys, now)
        if failed:
            raise next(iter(failed.values()))
        return list(found.values())

    def _is_due(self, key: K, now: float) -> bool:
        if key not in self.asked:
            return True
        wait = self._retry if key in self._failed else self._keep(self.last[key], now)
        return not 0 <= now - self.asked[key] < wait
