"""The duration flags of `veneer-certs` and `veneer-webhook`."""

from collections.abc import Callable

import click

from veneer.cli.options import Duration, F
from veneer.times import DAY


def duration_option(flag: str, default: str, text: str, least: float = 0) -> Callable[[F], F]:
    return click.option(flag, type=Duration(least, most=100 * 365 * DAY), default=default, help=text)
