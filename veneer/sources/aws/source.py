"""A cluster that reads AWS for itself."""

import time
from collections.abc import Callable, Iterator, Sequence

from veneer.config import Config
from veneer.diagnosis import Result
from veneer.savings.commitments.usage import Usage
from veneer.sources import Observer, stale_after
from veneer.sources.aws import checks, view
from veneer.sources.aws.api import AwsError
from veneer.sources.aws.listings import Place
from veneer.sources.aws.reader import Reader


class AwsSource:
    def __init__(self, config: Config, observe: Observer, clock: Callable[[], float] = time.time) -> None:
        self._reader, self._clock = Reader(config, observe, clock), clock
        self.config = config.in_region(self._reader.accounts.region)

    def read(self, instance_ids: Sequence[str] = ()) -> Usage:
        """Its census holds every instance, so it answers for any id."""
        now = self._clock()
        try:
            own = self._reader.accounts.own()
            self.config = self.config.in_account(own.account)
            usage = view.usage_from(
                self._reader.read(now, Place(own, self.config.aws.region)), self.config, now
            )
        except AwsError as error:
            usage = Usage(error=str(error))
        return usage._replace(source="AWS", stale_after=stale_after(self.config))

    def check(self) -> Iterator[Result]:
        return checks.check(self._reader, self.config, self.read, self._clock())
