"""An object under judgement, with what every rule needs to know about it."""

from fnmatch import fnmatchcase
from typing import NamedTuple

from veneer.config import Config
from veneer.karpenter.catalog import Catalog
from veneer.karpenter.fields import Json
from veneer.karpenter.nodeclass import NodeClass
from veneer.karpenter.nodepool import NodePool
from veneer.karpenter.reach import Reach
from veneer.policy.known import NOTHING, Known
from veneer.policy.rules.limits import MAX_FINDINGS
from veneer.preferences import annotations as preferences
from veneer.preferences.annotations import Invalid, Preference


class Subject(NamedTuple):
    """A NodePool."""

    reach: Reach
    stored: NodePool | None  # on UPDATE
    preferences: list[Preference]  # highest number first
    invalid: list[Invalid]
    commitment_weights: frozenset[int]
    node_class: NodeClass | None = None
    known: Known = NOTHING


class Other(NamedTuple):
    """An object of another kind."""

    raw: Json
    stored: Json | None  # on UPDATE
    known: Known
    config: Config
    catalog: Catalog


def annotation_path(key: str) -> str:
    return f"metadata.annotations[{key}]"


def exemptions(name: str, config: Config) -> set[str]:
    """The rules that the pool of this name need not keep."""
    return {
        rule
        for exemption in config.guardrails.exempt
        if any(fnmatchcase(name, pattern) for pattern in exemption.node_pools)
        for rule in exemption.rules
    }


def read_preferences(pool: NodePool, stored: NodePool | None) -> tuple[list[Preference], list[Invalid]]:
    if not (annotations := pool.annotations):
        return [], []
    if stored:
        # Reading stops after so many errors. What is new goes first, so that old errors can't hide it.
        kept = set(stored.annotations)
        annotations = tuple(sorted(annotations, key=kept.__contains__))
    valid: list[Preference] = []
    invalid: list[Invalid] = []
    for item in preferences.read(annotations, pool.provider):
        if isinstance(item, Preference):
            valid.append(item)
        elif len(invalid) < MAX_FINDINGS:
            invalid.append(item)
        else:
            break
    return sorted(valid, key=lambda preference: -preference.number), invalid
