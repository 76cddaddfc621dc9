"""`veneer plan` from files."""

import json

import pytest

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
    ("scrape", "cause"), [("<html>Sign in</html>", "scrape:1: "), ("# nothing", "holds no metrics")]
)
def test_a_bad_scrape_is_refused_with_its_cause(plan, scrape, cause):
    result = plan(scrape)
    assert (result.returncode, cause in result.stderr, len(result.stderr.splitlines())) == (2, True, 1)
