import time

import pytest
from botocore.loaders import Loader

from veneer.config import Config
from veneer.sources.aws.source import AwsSource

_LOADER = Loader()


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
    monkeypatch.setattr("botocore.session.create_loader", lambda *_: _LOADER)  # read EC2's model once

    def source(aws=None, **commitments):
        config = Config.model_validate({"commitments": {"source": "aws", **commitments}, "aws": aws or {}})
        return AwsSource(config, lambda *_: None, clock)

    return source
