"""A pool under judgement, with what every rule needs to know about it."""

from typing import NamedTuple

from veneer.karpenter.nodepool import NodePool
from veneer.karpenter.reach import Reach
from veneer.preferences.annotations import Invalid, Preference


class Subject(NamedTuple):
    reach: Reach
    stored: NodePool | None  # on UPDATE
    preferences: list[Preference]  # highest number first
    invalid: list[Invalid]
    commitment_weights: frozenset[int]


def annotation_path(key: str) -> str:
    return f"metadata.annotations[{key}]"
