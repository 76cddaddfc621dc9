"""Every flag that takes a duration reads it the same way."""

import re

import pytest

from tests.promises.observe import commands
from veneer.cli.options import Duration
from veneer.errors import InputError
from veneer.times import DAY, HOUR, parse_duration, parse_typed_duration

FLAGS = {
    f"{name} {option.opts[0]}": option
    for name, command in commands().items()
    for option in command.params
    if isinstance(option.type, Duration)
}


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("0", 0),
        ("250ms", 0.25),
        ("1h30m", 1.5 * HOUR),
        (".5h", HOUR / 2),
        ("2d", 2 * DAY),
        ("1w2d12h", 9.5 * DAY),
        (" 2 Days ", 2 * DAY),
        ("7\N{NO-BREAK SPACE}days", 7 * DAY),
        ("1 week", 7 * DAY),
        ("1 hour 30 mins", 1.5 * HOUR),
        ("90 seconds", 90),
    ],
)
def test_what_people_type(text, seconds):
    assert parse_typed_duration(text) == seconds


def test_what_karpenter_reads_still_has_no_days():
    with pytest.raises(ValueError, match="such as 30s"):
        parse_duration("2d")


@pytest.mark.parametrize("flag", FLAGS)
def test_each_flag_takes_days_and_hours_alike(flag):
    option = FLAGS[flag]
    assert {option.type(text, option) for text in ("2d", "48h", "2 days", "1d24h")} == {2 * DAY}


@pytest.mark.parametrize("text", ["", "soon", "30", "-1h", "1y", "2 months", "1,5h", "inf", "99999w"])
def test_a_refusal_names_the_flag_and_what_was_typed(text):
    for option in FLAGS.values():
        with pytest.raises(InputError, match=re.escape(f'{option.opts[0]} "{text}" must be')):
            option.type(text, option)
