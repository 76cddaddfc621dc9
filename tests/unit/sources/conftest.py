import time

import pytest

from dev.aws.market import Market
from veneer.config import Config
from veneer.sources.aws.source import AwsSource

_ON_SALE = [f"{family}.{size}" for family in ("c5", "c7g", "m5", "r5") for size in ("large", "xlarge")]


class Clock:
    def __init__(self):
        self.now = time.time()

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def connect(aws, clock, monkeypatch):
    monkeypatch.setattr(Market, "names", lambda _: [*_ON_SALE, "m5.24xlarge"])  # a short price list is quick

    def source(aws=None, **commitments):
        config = Config.model_validate({"commitments": {"source": "aws", **commitments}, "aws": aws or {}})
        return AwsSource(config, lambda *_: None, clock)

    return source
