"""A preference must be valid, and must not take a weight that commitment overlays use."""

from collections.abc import Iterator
from itertools import count

from veneer.policy.findings import Finding, warning
from veneer.policy.rules import preference_effect
from veneer.policy.rules.limits import MAX_FINDINGS
from veneer.policy.subject import Subject, annotation_path
from veneer.preferences.annotations import PREFIX, Invalid, is_meant_as_preference, number_in
from veneer.text import clip

ID = "preference"


def check(subject: Subject) -> Iterator[Finding]:
    pool = subject.reach.pool
    if not (pool.annotations or pool.template_annotations):
        return
    for invalid in subject.invalid:
        path = annotation_path(invalid.key)
        if _already_stored(invalid, subject):
            yield warning(ID, path, f"{invalid} It has no overlay.")
        else:
            yield Finding(ID, "error", path, str(invalid))
    yield from _taken_weights(subject)
    for key, _ in pool.template_annotations[:MAX_FINDINGS]:
        if is_meant_as_preference(key):
            message = (
                f"{clip(key)} does nothing under spec.template.metadata. Move it to metadata.annotations."
            )
            yield warning(ID, f"spec.template.{annotation_path(key)}", message)
    if pool.static and subject.preferences:
        key = subject.preferences[0].key
        message = (
            f"{clip(key)} does nothing on a static pool, whose launches get no Fleet priority. Remove it."
        )
        yield warning(ID, annotation_path(key), message)
    else:
        yield from preference_effect.check(subject)


def _already_stored(invalid: Invalid, subject: Subject) -> bool:
    stored = dict(subject.stored.annotations if subject.stored else ())
    unchanged = stored.get(invalid.key) == dict(subject.reach.pool.annotations)[invalid.key]
    return unchanged and (not invalid.rival or invalid.rival in stored)


def _taken_weights(subject: Subject) -> Iterator[Finding]:
    for preference in subject.preferences:
        if preference.number not in subject.commitment_weights:
            continue
        path = annotation_path(preference.key)
        used = subject.commitment_weights | {number_in(key) for key, _ in subject.reach.pool.annotations}
        free = next(number for number in count(1) if number not in used)
        message = (
            f"{clip(preference.key)}: commitment overlays use weight {preference.number}, "
            f"and Karpenter drops one of two that conflict. Use {PREFIX}{free}."
        )
        stored = subject.stored and any(
            number_in(key) == preference.number for key, _ in subject.stored.annotations
        )
        yield Finding(ID, "warning" if stored else "error", path, message)
