"""The usage file, as people export it."""

from datetime import UTC, datetime, timedelta

import pytest

from veneer.errors import InputError
from veneer.files.usage_csv import read_usage

START = datetime(2024, 1, 30, tzinfo=UTC)
TIMES = [START + timedelta(hours=hour) for hour in range(96)]


@pytest.fixture
def read(tmp_path):
    def from_lines(*lines, **flags):
        (path := tmp_path / "usage.csv").write_text("\n".join(lines))
        past = read_usage(str(path), **flags)
        [load] = past.loads.values()
        return dict(zip(past.hours, zip(*load, strict=True), strict=True)), past.notes

    return from_lines


def clean(times=TIMES):
    return ["hour,on_demand,spot", *(f"{time:%Y-%m-%d %H:%M},{1000.5 + time.hour},2" for time in times)]


def expected(times=TIMES):
    return {time.timestamp(): (1000.5 + time.hour, 2) for time in times}


@pytest.mark.parametrize(
    "spell",
    [
        *(
            f"{{:{form}}}".format
            for form in (
                *(
                    "%Y-%m-%dT%H:%M:%SZ",
                    "%Y-%m-%d %H:%M:%S.000",
                    "%Y-%m-%d %H:%M:%S.000 UTC",
                    "%Y/%m/%d %H:%M",
                ),
                *(
                    "%m/%d/%Y %H:%M",
                    "%d/%m/%Y %H:%M",
                    "%d.%m.%y %H:%M",
                    "%m/%d/%y %I:%M %p",
                    "%b %d, %Y %H:%M",
                ),
            )
        ),
        lambda time: f"{time + timedelta(hours=2):%Y-%m-%d %H:%M}+02:00",
        lambda time: f"{time.timestamp():.0f}",
        lambda time: f"{time.timestamp() / 86400 + 25569:.5f}",  # a spreadsheet's day number
    ],
)
def test_dates_in_any_spelling(read, spell):
    rows = [f'"{spell(time)}","{1000.5 + time.hour}","2"' for time in TIMES]
    assert read('"hour","on_demand","spot"', *rows) == (expected(), [])


@pytest.mark.parametrize("form", ["%d/%m/%Y %H:%M", "%m/%d/%Y %H:%M"])
def test_days_that_could_be_months_are_read_as_neighbours(read, form):
    early = TIMES[48:]  # the 1st and 2nd of February
    assert read("hour,on_demand,spot", *(f"{t:{form}},{1000.5 + t.hour},2" for t in early))[0] == expected(
        early
    )


def test_a_european_spreadsheet_with_a_title_and_a_total(read):
    rows = [f"2;$1.{time.hour:03},50;{time:%d.%m.%Y %H:%M}" for time in reversed(TIMES)]
    found = read("EC2 use", "", "Spot ($/h);On-Demand ($/h);Hour (UTC)", *rows, ";;", "192;9;Total")
    assert found == (expected(), [])


def test_spot_may_be_left_out(read):
    assert list(read("hour,on_demand", "2024-01-01 00:00,3")[0].values()) == [(3, 0)]


def test_a_few_missing_hours_are_left_out_and_named(read):
    some = TIMES[:5] + TIMES[7:]
    found, [note] = read(*clean(some), "2024-01-30 05:00,NULL,")
    assert found == expected(some)
    assert "2 hours of 96 missing, the first at 2024-01-30T05:00:00Z" in note


def test_many_missing_hours_need_a_meaning(read):
    by_day = [time for time in TIMES if time.hour % 23 == 0 or time.hour > 8]
    with pytest.raises(InputError, match=r"32 hours of 96 missing.*--missing zero"):
        read(*clean(by_day))
    assert read(*clean(by_day), missing="skip")[0] == expected(by_day)
    assert read(*clean(by_day), missing="zero")[0] == dict.fromkeys(expected(), (0, 0)) | expected(by_day)


def test_an_hour_with_only_spot_keeps_it_when_blanks_are_zero(read):
    found, _ = read(*clean(TIMES[1:]), "2024-01-30 00:00,,2", missing="zero")
    assert found == expected() | {START.timestamp(): (0, 2)}


def test_since_counts_back_from_the_last_row(read):
    assert read(*clean(), since=86400)[0] == expected(TIMES[-24:])


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("2024-01-30 00:00,7,2", "same hour as line 2"),
        ("yesterday,7,2", '"yesterday" is not a date and time'),
        ("13:00,7,2", "is not a date and time"),
        ("2024-02-09 00:00,-7,2", '"-7" is not an amount'),
        ("2024-02-09 00:00,7,5,2", "more cells than the header"),
        ('2024-02-09 00:00,"7,500",2', "could mark thousands or decimals"),
    ],
)
def test_a_row_that_cant_be_read_is_named(read, row, words):
    with pytest.raises(InputError, match=f"usage.csv:98: .*{words}"):
        read(*clean(), row)


def test_a_file_without_use_says_what_it_lacks(read):
    with pytest.raises(InputError, match="no on_demand column"):
        read("hour,cost", "2024-01-01 00:00,3")
    with pytest.raises(InputError, match="a header and no use"):
        read("hour,on_demand")
