"""`veneer plan` from files."""

import json

import pytest
import yaml

from dev.cluster.lumina import Scrape
from tests.builders import overlay, pool, settings
from tests.planning import COMPUTE, M5
from tests.reconciling import veneer


@pytest.fixture
def plan(tmp_path):
    def run(scrape, *manifests, flags=(), encoding="utf-8"):
        (tmp_path / "config").write_text(json.dumps(settings()))
        (tmp_path / "scrape").write_text(str(scrape), encoding)
        (tmp_path / "pools").write_text(json.dumps(manifests))
        return veneer(
            "plan",
            tmp_path / "pools",
            "--metrics",
            tmp_path / "scrape",
            "--config",
            tmp_path / "config",
            *flags,
        )

    return run


def names(result):
    listing = json.loads(result.stdout)
    assert (listing["apiVersion"], listing["kind"]) == ("v1", "List")
    return [item["metadata"]["name"] for item in listing["items"]]


def test_a_saved_scrape_counts_as_having_held(plan):
    windows = str(Scrape().compute(400, 120)).replace("\n", "\r\n\r\n")
    result = plan(
        windows,
        pool("web", preferences={1: "arch=arm64 adjust=-30%"}),
        flags=["-o", "json"],
        encoding="utf-16",
    )
    assert names(result) == [COMPUTE, "pref-web-1", "pref-web-1-compute-sp"]


def test_overlays_in_files_count_as_present(plan):
    present = overlay(M5, "family In m5", labels={"app.kubernetes.io/managed-by": "veneer"})
    assert names(plan(Scrape().plan("m5", 10, 0.6), present, flags=["-o", "json"])) == [M5]
    assert "an overlay starts below 92%" in plan(Scrape().plan("m5", 10, 0.6)).stdout


@pytest.mark.parametrize(
    ("scrape", "cause"),
    [
        ("<html>Sign in</html>", "scrape:1: "),
        ("# nothing", "holds no metrics"),
        ("up 1", "no Lumina series in it"),
    ],
)
def test_a_bad_scrape_is_refused_with_its_cause(plan, scrape, cause):
    result = plan(scrape)
    assert (result.returncode, cause in result.stderr, len(result.stderr.splitlines())) == (2, True, 1)


def test_its_own_yaml_given_back_changes_nothing(plan):
    scrape, web = Scrape().compute(400, 120), pool("web", preferences={1: "arch=arm64 adjust=-30%"})
    written = yaml.safe_load(plan(scrape, web, flags=["-o", "yaml"]).stdout)
    overlays = plan(scrape, web, *written["items"]).stdout.partition("\n\n")[0]
    assert [row.split()[2] for row in overlays.splitlines()[1:]] == ["-", "-", "-"]


def test_a_cover_pool_is_previewed_before_it_is_enabled(plan):
    web = pool("web", "capacity In spot on-demand")
    web["metadata"]["annotations"] = {"veneer.io/cover-cpu": "64"}
    result = plan(Scrape().plan("m5", 10, 5), web)
    assert (result.returncode, "a preview, until cover.enabled is set" in result.stdout) == (0, True)
    assert names(plan(Scrape().plan("m5", 10, 5), web, flags=["-o", "json"]))[-1] == "web--2-m5"


def test_a_slow_pricing_pass_is_warned_of(plan):
    pools = [pool(f"pool-{n}", preferences={1: "arch=arm64 adjust=-30%"}) for n in range(30)]
    assert "Set overlays.merge: true, for 1 overlay" in plan(Scrape(), *pools).stderr
