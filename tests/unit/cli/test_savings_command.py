"""`veneer savings` and `veneer prices`, from the stand-in for AWS and from a saved scrape."""

import csv
import io
import json
import time

import pytest

from dev.aws.account import Day, stamp
from dev.aws.spend import ReservedDay
from dev.cluster.lumina import ACCOUNT, REGION, Scrape
from tests.builders import nodeclaim, pool
from tests.judging import as_yaml, run
from tests.launches import explained
from tests.pages import Page
from veneer.errors import InputError
from veneer.files.price_csv import read_prices

DAY = 86400


def savings(*flags):
    result = run("savings", *flags, "-o", "json")
    return result.exit_code, json.loads(result.stdout)


def test_credentials_alone_show_the_money(aws):
    soon = int(time.time()) + 10 * DAY + 60
    account = aws.account().plan(3).plan(1, ends=soon).reserve(4, "c5.large")
    account.run(10, "m5.xlarge").run(1, "c5.xlarge")
    code, report = savings()
    rows = {row.pop("kind"): row for row in report["commitments"]}
    assert rows["compute"] == {
        "scope": "all",
        "committed": 4,
        "used": 1.5,
        "unit": "$/h",
        "unusedDollarsPerHour": 2.5,
        "ends": stamp(soon).replace(".000", ""),
    }
    assert [rows["reserved"][key] for key in ("scope", "committed", "used", "unit")] == [
        "c5.large",
        4,
        2,
        "instances",
    ]
    assert (code, report["unusedDollarsPerMonth"]) == (0, pytest.approx(730 * (2.5 + 2 * 0.04)))
    assert report["recoverableDollarsPerMonth"] is None
    table = run("savings").stdout
    assert all(words in table for words in ("(in 10 days)", "about $1,883 a month", "is an estimate"))


def test_a_missing_right_gives_no_figure_and_is_named(aws):
    aws.account().plan(4).run(1, "m5.large")
    aws.refuse("ec2:DescribeInstances")
    code, report = savings()
    assert (code, report["unusedDollarsPerMonth"]) == (1, None)
    assert "ec2:DescribeInstances" in run("savings").stderr


def test_ris_are_unknown_while_a_region_cant_be_read(aws):
    aws.account().reserve(4, "c5.large").reserve(100, "c5.large", region="eu-west-1")
    aws.refuse(region="eu-west-1")
    code, report = savings()
    assert (code, report["commitments"][0]["committed"], report["unusedDollarsPerMonth"]) == (1, None, None)


def spot_nodes(tmp_path, *requirements):
    claims = [nodeclaim(f"n{i}", capacity="spot") for i in range(10)]
    for claim in claims:
        claim["metadata"]["labels"]["karpenter.sh/nodepool"] = "web"
    (path := tmp_path / "cluster.yaml").write_text(
        as_yaml(pool("web", "category In m", *requirements), *claims)
    )
    return path


@pytest.mark.parametrize(
    ("capacity", "first"), [("spot on-demand", "annotate it"), ("spot", "allow on-demand")]
)
def test_a_cluster_recovers_no_more_than_is_idle(aws, tmp_path, capacity, first):
    aws.account().plan(0.6)  # four m5.xlarge, at $0.15 each
    report = savings(spot_nodes(tmp_path, f"capacity In {capacity}"))[1]
    [web] = report["recoverable"]
    assert (web["pool"], web["vcpus"], web["settings"][0].startswith(first)) == ("web", 16, True)
    assert web["settings"][-2:] == ['annotate it veneer.io/cover-cpu: "16"', "set cover.enabled"]
    assert report["recoverableDollarsPerMonth"] == pytest.approx(4 * 0.08 * 730)  # spot, in the cheapest zone


def test_history_costs_money_so_it_is_asked_for(aws, monkeypatch):
    aws.account().plan(10).days = [Day(8, 0, 2), Day(4, 0, 6)]
    with pytest.raises(InputError, match=r"charges \$0.01 a call"):
        run("savings", "--since", "7d")
    assert not [call for call in aws.calls if call.action.startswith("ce:")]
    monkeypatch.setenv("VENEER_COMMITMENTS_COST_EXPLORER", "true")
    assert [point["unusedDollarsPerHour"] for point in savings("--since", "7 days")[1]["history"]] == [2, 6]
    drawn = run("savings", "--since", "7d").stdout
    assert all(words in drawn for words in ("$6.00 |", "$4.00/h on average", "+????"))


def test_the_history_covers_ris(aws, monkeypatch):
    monkeypatch.setenv("VENEER_COMMITMENTS_COST_EXPLORER", "true")
    account = aws.account().plan(10)
    account.days, account.spend.reserved = [Day(8, 0, 2)], [ReservedDay(owned=10, unused=4, dollars=0.5)]
    report = savings("--since", "7d")[1]
    [point] = report["history"]
    assert [point[name] for name in ("unusedDollarsPerHour", "committedDollarsPerHour")] == [4, 15]
    assert (point["unusedReservedInstances"], report["savedDollars"]) == (4, None)
    assert "Set prometheusUrl" in str(report["notes"])


@pytest.mark.parametrize("committed", [0, 2])
def test_empty_capacity_reservations_add_to_what_is_idle(aws, committed):
    account = aws.account().hold(5, "m6i.xlarge")
    if committed:
        account.plan(committed)
    report = savings()[1]
    empty = {"instanceType": "m6i.xlarge", "zone": "us-west-2a", "empty": 5, "dollarsPerHour": 1}
    assert (report["capacityReservations"], report["uncoveredDollarsPerHour"]) == ([empty], 0)
    assert report["idleDollarsPerMonth"] >= 730 * max(1, committed)
    assert "of which $730 is for 5 empty places" in run("savings").stdout


def test_uncovered_spend_is_at_list_price(aws):
    aws.account().plan(0.3).run(10, "m5.xlarge")
    assert savings()[1]["uncoveredDollarsPerHour"] == pytest.approx(8 * 0.2)


def test_what_cant_be_recovered_is_named_with_its_setting(aws, tmp_path):
    aws.account().reserve(2, "c5.xlarge")
    [stays] = savings(spot_nodes(tmp_path))[1]["unrecoverable"]
    assert [stays[name] for name in ("kind", "scope", "dollarsPerMonth")] == ["reserved", "c5.xlarge", 116.8]
    assert "requirements allows no c5.xlarge" in stays["why"]


def test_the_page_stands_alone_and_names_stay_text(aws, tmp_path, monkeypatch):
    monkeypatch.setenv("VENEER_COMMITMENTS_COST_EXPLORER", "true")
    name = "</svg><script>a()</script>"
    aws.account().plan(10).plan(1, name).days = [Day(8, 0, 2), Day(4, 0, 6)]
    page = Page(run("savings", spot_nodes(tmp_path), "--since", "7d", "-o", "html").stdout)
    assert (page.tags["svg"], page.stands_alone) == (2, True)
    assert page.text.count(name) >= 2  # in the table, and on a bar


def test_a_scrape_leaves_unknown_what_lumina_cant_tell(tmp_path, monkeypatch):
    monkeypatch.setenv("VENEER_AWS_ACCOUNT_ID", ACCOUNT)
    monkeypatch.setenv("VENEER_AWS_REGION", REGION)
    (path := tmp_path / "lumina.prom").write_text(str(Scrape().compute(400, 120).reserved("c5.large", 3)))
    code, report = savings("--metrics", path)
    idle = {row["kind"]: row["unusedDollarsPerHour"] for row in report["commitments"]}
    assert (code, idle, report["unusedDollarsPerMonth"]) == (0, {"compute": 120, "reserved": None}, 87600)
    assert "at least $87,600" in run("savings", "--metrics", path).stdout


def test_a_cell_is_never_a_formula(aws):
    aws.account().plan(1, "=cmd()")
    [row] = csv.DictReader(io.StringIO(run("savings", "-o", "csv").stdout))
    assert (row["scope"], float(row["committed"])) == ("'=cmd()", 1)


def test_prices_are_printed_as_explain_reads_them(aws, tmp_path):
    (path := tmp_path / "prices.csv").write_text(run("prices", "--region", "us-west-2").stdout)
    prices = {price[:3]: price.dollars for price in read_prices(str(path))}
    assert (prices["m5.large", "on-demand", ""], prices["m5.large", "spot", "us-west-2b"]) == (0.1, 0.05)


def test_explain_takes_real_prices_by_itself(aws, tmp_path):
    report = explained(tmp_path, pool("p", "type In m5.large", "capacity In on-demand"))
    assert (report["priceSource"], report["candidates"][0]["listPrice"]) == ("aws", 0.1)
    aws.refuse("pricing:GetProducts")
    report = explained(tmp_path, pool("p"))
    assert (report["priceSource"], "pricing:GetProducts" in str(report["notes"])) == ("estimate", True)
