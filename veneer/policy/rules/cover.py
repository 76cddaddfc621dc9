"""A pool that asks for cover pools must say how many vCPUs, and is told if it can't have them."""

from collections.abc import Iterator
from itertools import islice

from veneer.karpenter.labels import RESERVED
from veneer.karpenter.requirements import capacity_types
from veneer.policy.findings import Finding, warning
from veneer.policy.rules.limits import MAX_FINDINGS
from veneer.policy.subject import Subject, annotation_path
from veneer.preferences.annotations import PREFIX
from veneer.preferences.cover import COVER_CPU, cover_cpu, obstacle
from veneer.text import clip, did_you_mean, nearest, quote

ID = "cover"


def check(subject: Subject) -> Iterator[Finding]:
    pool = subject.reach.pool
    if asked := [pair for pair in pool.annotations if _is_meant(pair[0])]:
        # What is stored only warns, so that no pool is trapped. It goes last, so that it hides nothing.
        stored = set(subject.stored.annotations if subject.stored else ())
        for key, text in sorted(asked, key=stored.__contains__)[:MAX_FINDINGS]:
            if problem := _problem(key, text, subject):
                yield Finding(
                    ID, "warning" if (key, text) in stored else "error", annotation_path(key), problem
                )
            elif reason := obstacle(pool) or _class_obstacle(subject):
                yield warning(ID, annotation_path(key), f"the pool gets no cover pools: {reason}.")
    for key in islice((key for key, _ in pool.template_annotations if _is_meant(key)), MAX_FINDINGS):
        message = f"{clip(key)} does nothing under spec.template.metadata. Move it to metadata.annotations."
        yield warning(ID, f"spec.template.{annotation_path(key)}", message)


def _is_meant(key: str) -> bool:
    """True of misspellings too, which would otherwise do nothing in silence."""
    if key.startswith(PREFIX):
        return False
    word = key.partition("/")[2].lower()
    return "cover" in word[:9] or nearest(word, ["cover-cpu"], cutoff=0.75) is not None


def _problem(key: str, text: str, subject: Subject) -> str:
    if key != COVER_CPU:
        return f"{clip(key)}: unknown annotation.{did_you_mean(COVER_CPU)}"
    try:
        cover_cpu(subject.reach.pool)
    except ValueError as error:
        return f"{key} is {quote(text)}: it {error}."
    return ""


def _class_obstacle(subject: Subject) -> str:
    node_class = subject.node_class
    if (
        node_class
        and node_class.reserves_capacity
        and RESERVED in capacity_types(subject.reach.pool.requirements)
    ):
        return f"EC2NodeClass {quote(node_class.name)} gives it capacity reservations"
    return ""
