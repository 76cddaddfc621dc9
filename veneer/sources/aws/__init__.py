"""Commitments read straight from AWS, and applied to the running instances as AWS bills them."""

from veneer.config import Config
from veneer.karpenter.pricing import Price
from veneer.sources import Observer, Source
from veneer.sources.aws import price_list
from veneer.sources.aws.source import AwsSource


def connect(config: Config, observe: Observer) -> Source:
    return AwsSource(config, observe)


def prices(config: Config) -> list[Price]:
    return price_list.current(config)
