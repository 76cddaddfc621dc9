"""A pool that is set up to keep its nodes still loses them all whenever its class resolves a newer AMI."""

import re
from collections.abc import Iterator

from veneer.karpenter.fields import SchemaError, mappings
from veneer.karpenter.nodeclass import NodeClass
from veneer.policy.findings import Finding, warning
from veneer.policy.subject import Subject
from veneer.scheduling.budgets import DRIFTED, REASONS, Budget, parse_budgets
from veneer.text import clip, quote

ID = "ami"
_FLOATS = {"alias": "@latest", "name": r"\*", "ssmParameter": "/(recommended|latest)/"}


def check(subject: Subject) -> Iterator[Finding]:
    pool, node_class = subject.reach.pool, subject.node_class
    if not node_class or pool.consolidates or pool.spec["template"]["spec"].get("expireAfter") != "Never":
        return
    try:
        governed = any(map(_governs_drift, parse_budgets(pool.spec)))
    except SchemaError:  # `schema` reports it
        return
    if not governed and (floating := _floating(node_class)):
        message = (
            f"expiry and consolidation are off, yet each new AMI replaces every node: EC2NodeClass "
            f"{quote(node_class.name)} follows {clip(floating)}. Pin the AMI, or add a budget for {DRIFTED}."
        )
        yield warning(ID, "spec.template.spec.expireAfter", message)


def _governs_drift(budget: Budget) -> bool:
    """Whether its author has thought of drift: it names that reason, has a window, or allows nothing."""
    return DRIFTED in budget.reasons and bool(
        budget.reasons != REASONS or budget.schedule or not budget.amount
    )


def _floating(node_class: NodeClass) -> str:
    """The first term that selects each new release by itself."""
    for term in mappings(dict(node_class.spec), "amiSelectorTerms"):
        for key, sign in _FLOATS.items():
            if re.search(sign, str(term.get(key))):
                return str(term[key])
    return ""
