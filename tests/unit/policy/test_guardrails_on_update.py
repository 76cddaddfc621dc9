import pytest

from tests.builders import GUARDRAILS, pool
from tests.judging import NOT_SMALL, NOT_XEN, ONLY_NITRO, admit, annotated, fixes, rules, said

ARM = "arch=arm64 adjust=-20%"


def update(before, after, **guardrails):
    return admit(pool("a", *after), pool("a", *before), **guardrails)


@pytest.mark.parametrize("mode", ["fix", "deny"])
@pytest.mark.parametrize(
    "old", [(), ("type In t2.nano",), ("family In m99q",), ("type In m99q.nano",)], ids=str
)
def test_what_was_stored_is_only_warned_about(old, mode):
    verdict = update(old, old, nitro={"mode": mode}, minSize={"mode": mode})
    assert (verdict.outcome, verdict.fixes) == ("allow", ())
    assert any(line.startswith("[min-size] already allows") for line in said(verdict))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ((), ("category In t",)),
        ((), ("type In m4.large",)),
        (("family In m4",), ("family In m4 m5",)),
        (("family In m99q",), ("type In m99q.medium",)),
    ],
    ids=str,
)
def test_a_change_that_adds_no_offender_passes_untouched(before, after):
    assert update(before, after).outcome == "allow"


@pytest.mark.parametrize(
    ("before", "after", "added"),
    [
        # Applying the original manifest again gives back the stored pool.
        (GUARDRAILS, (), [ONLY_NITRO, NOT_SMALL]),
        (("family In m5",), ("category In m", "generation Gt 3", "cpu Gt 1"), [NOT_XEN]),
        (("type In m5.large",), ("category In m", "generation Gt 3", "cpu Gt 1"), [ONLY_NITRO]),
        (("family In m5",), ("family In m5 m99q",), [NOT_SMALL]),
        # The new small types are all on Xen, so t3.nano can stay.
        (("family In t3",), ("category In t", "generation Lt 4", "family NotIn t3a"), [ONLY_NITRO]),
    ],
    ids=str,
)
def test_a_patch_keeps_every_type_that_may_be_running(before, after, added):
    verdict = update(before, after)
    assert (verdict.outcome, fixes(verdict)) == ("fix", added)


def test_widening_a_pool_that_already_broke_the_rule_is_denied_not_patched():
    verdict = update(("family In t3",), ("family In t3 t3a",))
    assert (verdict.outcome, verdict.fixes) == ("deny", ())
    assert "would also replace any running t3." in verdict.denial("a")


def test_a_newly_named_offender_is_denied_and_the_old_one_is_not_blamed():
    (error,) = update(("type In m4.large",), ("type In m4.large c4.large",)).errors
    assert "asks for c4.large," in error.message


def test_an_unknown_small_type_is_new_to_a_sound_pool():
    sound = ("hypervisor In nitro", "cpu Gt 3")
    assert rules(update(sound, ("type In m99q.medium",)), "error") == ["min-size"]


def test_a_pool_being_deleted_always_passes():
    doomed = pool("a", "type In t2.nano", preferences={1: "nonsense"})
    doomed["metadata"]["deletionTimestamp"] = "2026-01-01T00:00:00Z"
    verdict = admit(doomed, pool("a", *GUARDRAILS))
    assert (verdict.outcome, verdict.findings) == ("allow", ())


@pytest.mark.parametrize(
    ("before", "after", "severity"),
    [
        ({1: "nonsense"}, {1: "nonsense", 2: ARM}, "warning"),
        ({1: "nonsense"}, {1: "other nonsense"}, "error"),
        ({1: "nonsense"}, {2: "nonsense"}, "error"),
        ({10: ARM}, {10: "arch=arm64 adjust=-30%"}, "warning"),
        ({1: ARM}, {10: ARM}, "error"),
        ({1: ARM}, {"01": ARM, 1: ARM}, "error"),
        ({"01": ARM, 1: ARM}, {"01": ARM, 1: ARM}, "warning"),
    ],
    ids=str,
)
def test_only_a_new_bad_annotation_is_denied(before, after, severity):
    verdict = admit(pool("a", *GUARDRAILS, preferences=after), pool("a", *GUARDRAILS, preferences=before))
    assert [(finding.rule, finding.severity) for finding in verdict.findings] == [("preference", severity)]


def test_old_errors_cannot_hide_a_new_one():
    old = {f"veneer.io/preference.{n}": "nonsense" for n in range(100, 300)}
    sound = pool("a", *GUARDRAILS)
    verdict = admit(annotated(sound, old | {"veneer.io/preference.999": "new"}), annotated(sound, old))
    assert [error.path for error in verdict.errors] == ["metadata.annotations[veneer.io/preference.999]"]
