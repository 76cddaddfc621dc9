"""A commitment rarely ends early, so a list that says so is read again before anything is shed for it."""

from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from veneer.sources.aws.api import AwsError
from veneer.sources.aws.inventory import Purchase

K = TypeVar("K", bound=Hashable)


class Confirmed(Generic[K]):
    def __init__(self, ask: Callable[[K], list[Purchase]], clock: Callable[[], float]) -> None:
        self._ask, self._clock = ask, clock
        self._last: dict[K, list[Purchase]] = {}

    def __call__(self, key: K) -> list[Purchase]:
        listed = self._ask(key)
        before, self._last[key] = self._last.get(key, []), listed
        lost = [each for each in before if each.holds(self._clock()) and each not in listed]
        # An RI that was modified is replaced by new ones, which explains its going.
        if lost and all(each in before for each in listed):
            what = lost[0].commitment.scope
            raise AwsError(f"AWS has stopped listing some {what} before their end. It will be asked again.")
        return listed
