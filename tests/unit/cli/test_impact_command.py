import pytest
import yaml

from tests.builders import pool
from veneer.cli.impact import impact
from veneer.cli.impact.report import Report, as_markdown
from veneer.errors import InputError
from veneer.scheduling.blockers import Blocker
from veneer.scheduling.impact import PoolImpact, Replaced
from veneer.scheduling.running import RunningNode


@pytest.mark.parametrize(
    ("manifests", "flags", "error"),
    [
        ([{"kind": "Service"}], [], "no NodePool or EC2NodeClass found in"),
        ([pool("a"), pool("a", "arch In arm64")], [], r'change.yaml:\d+: "a" is defined twice'),
        ([pool(disruption={"budgets": [{"nodes": "few"}]})], [], r"change.yaml:8: .*budgets\[0\].nodes"),
        ([{"apiVersion": "karpenter.k8s.aws/v1", "kind": "EC2NodeClass"}], [], "metadata.name is required"),
        ([pool()], ["--max-replaced", "-1"], "like 5 or 10%"),
        ([], ["--max-replaced", "0"], "Give a PATH"),
    ],
)
def test_bad_input_is_refused_before_the_cluster_is_asked(tmp_path, manifests, flags, error):
    (path := tmp_path / "change.yaml").write_text(yaml.safe_dump_all(manifests))
    with pytest.raises(InputError, match=error):
        impact([*flags, *([str(path)] if manifests else [])], standalone_mode=False)


def markdown(why, pools=1):
    def one(name):
        held = [Blocker("pdb", name, why)]
        replaced = Replaced(RunningNode(name, name, {}, "1h"), why, True, held, held, [name])
        return PoolImpact(name, 1, 1, [replaced])

    return as_markdown(Report([one(f"{'n' * 240}{number}") for number in range(pools)], pools, True, []))


def test_users_text_makes_no_markup_link_or_mention():
    text = markdown("a|b <img> [x](https://example.com) @team #12\nnext")
    assert r"a\|b \<img\> \[x\](https:<!---->//example.com) @<!---->team #<!---->12\\nnext" in text


def test_a_huge_change_fits_in_a_comment_on_github():
    text = markdown("_" * 1000, pools=2000)
    assert len(text) < 65_536
    assert "more, which `-o json` lists" in text
