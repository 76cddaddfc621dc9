import pytest

from tests.builders import GUARDRAILS, pool, requirement
from tests.judging import AUTO_MODE, AZURE, admit, policy, said
from veneer.karpenter.nodepool import parse_nodepool

ARM = "arch=arm64 adjust=-20%"
MODERN = ("category In c m r", "generation Gt 5")
TWO_FAMILIES = requirement("family Exists", minValues=2)


def guarded(*requirements, **more):
    return pool("a", *requirements, *GUARDRAILS, **more)


def preferring(*texts):
    return guarded(preferences=dict(enumerate(texts, 1)))


def azure(*requirements, **preferences):
    return pool("a", *requirements, group=AZURE, **preferences)


WARNED = [
    (
        guarded("family In m5", "arch In arm64"),
        "launch nothing, because of spec.template.spec.requirements[1]",
    ),
    (guarded("capacity In spot", "capacity In on-demand"), "requirements[1] (capacity-type)"),
    (guarded("zone In a", "zone NotIn a"), "requirements[1] (zone)"),
    (guarded("x.io/team In a", labels={"x.io/team": "b"}), "labels[x.io/team] (team)"),
    (guarded("cpu Gt 9999", preferences={1: ARM}), "launch nothing"),
    (
        guarded(TWO_FAMILIES, "type In m5.large", "capacity In spot"),
        "instance-family has 1 of its minValues 2",
    ),
    (
        guarded("type In m5.large m5.xlarg"),
        'lists m5.xlarg: unknown instance-type. Did you mean "m5.xlarge"?',
    ),
    (guarded("family In m5 z99q"), "unknown instance-family. If it is new, set catalog.extraFiles."),
    (guarded("size NotIn meduim"), 'Did you mean "medium"?'),
    (guarded("capacity In spot ondemand"), "Use reserved, spot or on-demand."),
    (guarded("family In r4 r5"), "requirements[0] lists r4, which requirements[1] filters out."),
    (guarded("famly In m5"), 'Did you mean "karpenter.k8s.aws/instance-family"?'),
    (guarded(f"{AUTO_MODE}/instance-cpu Gt 3"), 'Did you mean "karpenter.k8s.aws/instance-cpu"?'),
    (guarded(TWO_FAMILIES), "no discount moves this mixed pool off spot"),
    (pool("a" * 64, *GUARDRAILS), "the name has 64 characters"),
    (guarded("arch In amd64", preferences={1: ARM}), "preference.1 matches nothing"),
    (guarded("capacity In on-demand", preferences={1: "capacity-type=spot adjust=-5%"}), "matches nothing"),
    (guarded("zone In a", preferences={1: "zone=b adjust=-5%"}), "matches nothing"),
    (azure("type In B1", preferences={1: "instance-type=B2 adjust=-5%"}), "matches nothing"),
    (preferring("instance-family=c7g adjust=-30%", ARM), "preference.1 is wholly hidden by preference.2:"),
    (preferring("zone=a adjust=-5%", "zone=a,b adjust=-9%"), "wholly hidden"),
    (
        preferring("instance-cpu>3 adjust=-5%", ARM, "arch=amd64 adjust=+5%"),
        "wholly hidden by preference.3, preference.2",
    ),
    (
        preferring(ARM, "instance-family=c7g adjust=-10%"),
        "gives -20%, but c7g.large gets only preference.2's -10%",
    ),
    (azure(preferences={1: ARM, 2: "zone=a adjust=-10%"}), "but a node that meets both gets only"),
    (
        guarded(*MODERN, "cpu Lt 129", preferences={1: ARM}),
        "no type above 96 vCPUs here, so batches of 97-128",
    ),
    (guarded("family In m6g m6i", "cpu Lt 129", preferences={1: ARM}), "Cap instance-cpu at 64"),
    (guarded("type In m7g.large m7i.4xlarge", preferences={1: ARM}), "batches of 3-16"),
]

SOUND = [
    guarded(),
    pool("a" * 63, *GUARDRAILS),
    guarded(*MODERN, "arch In amd64 arm64", "capacity In spot on-demand", "kubernetes.io/os In linux"),
    guarded("zone In a b", "zone NotIn b", "tenancy In default", labels={"workload-tier": "spot"}),
    guarded("family NotIn m4 t2", "gpu-count DoesNotExist"),
    guarded(TWO_FAMILIES, "capacity In spot"),
    preferring(ARM, "instance-family=c7g adjust=-30%"),
    preferring(ARM, "instance-family=t4g adjust=+30%"),
    preferring(ARM, "arch=arm64 capacity-type=spot adjust=-30%"),
    preferring("zone=a,b adjust=-5%", "zone=a adjust=-9%"),
    preferring("zone=a adjust=-9%", "zone=b adjust=-5%"),
    guarded(*MODERN, "cpu Lt 97", preferences={1: ARM}),
    guarded(*MODERN, "cpu Lt 193", preferences={1: ARM}),
    guarded(*MODERN, "cpu Lt 129", preferences={1: "arch=arm64 adjust=+20%"}),
    guarded(*MODERN, "cpu Lt 129", preferences={1: "instance-cpu<17 adjust=-20%"}),
    azure("type In Standard_B2s", preferences={1: ARM}),
]


@pytest.mark.parametrize(("manifest", "says"), WARNED, ids=[says for _, says in WARNED])
def test_one_short_warning(manifest, says):
    verdict = policy().validate(parse_nodepool(manifest))
    (line,) = said(verdict)
    assert verdict.outcome == "allow"
    assert says in line
    assert line.isprintable()
    assert len(line) <= 150


@pytest.mark.parametrize("manifest", SOUND)
def test_none_on_a_sound_pool(manifest):
    assert said(admit(manifest)) == []


def test_a_preference_under_the_template_does_nothing():
    manifest = guarded()
    manifest["spec"]["template"]["metadata"] = {"annotations": {"veneer.io/preference.1": ARM}}
    (finding,) = admit(manifest).findings
    assert finding[1:3] == ("warning", "spec.template.metadata.annotations[veneer.io/preference.1]")
    assert "Move it to metadata.annotations" in finding.message
