"""`veneer advise`, from a file and from the stand-in for AWS."""

import csv
import io
import json
import time
from pathlib import Path

import pytest

from dev.aws.account import stamp
from dev.aws.spend import Ran
from tests.judging import run
from tests.pages import Page
from veneer.errors import InputError, UnavailableError
from veneer.times import DAY, HOUR

EXAMPLE = Path(__file__).parents[3] / "examples/usage.csv"


def advise(*flags):
    report = json.loads(run("advise", *flags, "-o", "json").stdout)
    return {each["scope"]: each for each in report["advice"]}, " ".join(report["notes"])


@pytest.fixture
def steady(tmp_path):
    (path := tmp_path / "use.csv").write_text("hour,on_demand,spot\n2024-01-01 00:00,40,60\n")
    return path


@pytest.fixture
def ran(aws, monkeypatch):
    """Adds a month of use to Cost Explorer. `by_day` more instances run from 08:00 to 20:00."""
    monkeypatch.setenv("VENEER_COMMITMENTS_COST_EXPLORER", "true")
    now = int(time.time() // HOUR) * HOUR

    def add(number, *what, by_day=0, **more):
        aws.account().spend.ran += [
            Ran(hour, number + by_day * (8 <= hour // HOUR % 24 < 20), *what, **more)
            for hour in range(now - 33 * DAY, now, HOUR)
        ]

    return add


@pytest.mark.parametrize("rate", ["70%", "0.7", "70", " 70,0 % "])
def test_a_file_alone_is_enough(steady, rate):
    found, notes = advise("--usage", steady, "--rate", rate)
    figures = [
        found["all"][name] for name in ("kind", "commitment", "covers", "utilization", "savingPerMonth")
    ]
    assert figures == ["compute", 28, 40, 1, 12 * 730]
    assert all(words in notes for words in ("too short", "No commitments were read"))


@pytest.mark.parametrize("rate", ["0", "100%", "-5%", "cheap", "nan"])
def test_a_rate_that_is_no_share_is_refused(steady, rate):
    with pytest.raises(InputError, match=r"--rate .* like 72%"):
        run("advise", "--usage", steady, "--rate", rate)


def test_the_table_and_the_csv_agree_with_the_json():
    found = advise("--usage", EXAMPLE)[0]["all"]
    [row] = csv.DictReader(io.StringIO(run("advise", "--usage", EXAMPLE, "-o", "csv").stdout))
    assert float(row["commitment"]) == found["commitment"]
    table = run("advise", "--usage", EXAMPLE).stdout
    assert f"${found['commitment']:.2f}/h" in table
    assert f"${found['backtest']['savingPerMonth']:,.0f}" in table


def test_the_page_stands_alone_and_names_stay_text(tmp_path):
    (path := tmp_path / "<img src=x onerror=a()>é.csv").write_bytes(EXAMPLE.read_bytes())
    page = Page(html := run("advise", "--usage", path, "-o", "html").stdout)
    assert (page.tags["svg"], page.tags["img"], page.stands_alone) == (2, 0, True)
    assert path.name in page.text
    assert len(html) < 100_000


def test_it_allows_for_what_aws_says_is_held_and_queued(aws, steady):
    soon = time.time() + 5 * DAY
    aws.account().plan(7.5).plan(15, ends=soon).plan(3, state="queued", start=stamp(soon))
    found, notes = advise("--usage", steady)
    assert found["all"]["covers"] == pytest.approx(40 - (7.5 + 3) / 0.75, abs=0.01)
    assert all(words in notes for words in ("replaces $15.00/h", "allows for $3.00/h", "AWS's offer"))
    assert advise("--usage", steady, "--without", "compute")[0]["all"]["covers"] == 40
    assert all(call.action.split(":")[1].startswith(("Describe", "Get", "List")) for call in aws.calls)


def test_it_gives_no_advice_without_knowing_what_is_held(aws, steady):
    aws.refuse("savingsplans:DescribeSavingsPlans")
    with pytest.raises(UnavailableError, match="savingsplans:DescribeSavingsPlans"):
        run("advise", "--usage", steady)


def test_cover_nodes_are_no_demand_where_their_parent_allows_spot(ran):
    ran(10, "m5.xlarge", pool="databases")
    ran(5, "m5.xlarge", "plan", "databases--2-m5")
    ran(20, "m5.xlarge", "plan", "web--1-compute")
    ran(7, "c5.xlarge", "plan", "jobs--2-c5")
    ran(1, "c5.xlarge", "spot", "jobs")
    ran(9, "r5.xlarge", "ri")
    ran(5, "m5.xlarge", region="eu-west-1")
    found, _ = advise()
    assert {scope: each["covers"] for scope, each in found.items()} == pytest.approx({"all": 4, "m5": 3})
    assert [found["all"]["rate"], found["m5"]["rate"], found["all"]["spot"]] == pytest.approx(
        [0.75, 0.6, 0.4]
    )


def test_older_days_take_the_shape_of_the_recent_hours(aws, ran):
    ran(10, "m5.xlarge", by_day=30)
    found, notes = advise()
    assert (found["all"]["covers"], found["all"]["backtest"]["covers"]) == pytest.approx((2, 2))
    assert "cost allocation tag" in notes
    paid = aws.count("ce:GetCostAndUsage")
    advise()
    assert aws.count("ce:GetCostAndUsage") == paid == 4


def test_daily_means_come_with_a_warning(aws, ran):
    aws.account().spend.hourly = False
    ran(10, "m5.xlarge", by_day=30)
    found, notes = advise()
    assert (found["all"]["covers"], "only daily means" in notes) == (pytest.approx(5), True)
