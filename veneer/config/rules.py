"""The one list of rules. The engine, the settings, `veneer fix`, SARIF and the manual's test follow it.

A rule's code is the module of its name in `veneer.policy.rules`. Findings come in this order.
"""

from typing import NamedTuple


class Rule(NamedTuple):
    id: str
    summary: str  # what holds when it has nothing to say
    setting: str = ""  # `guardrails.<setting>.mode`, and a place in exemptions. Without one it is always on


RULES = (
    Rule("nitro", "A NodePool launches no instance type that runs on Xen.", "nitro"),
    Rule("min-size", "A NodePool launches no instance type below the minimum size.", "min_size"),
    Rule("pod-density", "Every instance type has an address for each of its pods.", "pod_density"),
    Rule("preference", "A preference is valid, and does what it seems to."),
    Rule("cover", "A pool that asks for cover pools says how many vCPUs, and can have them."),
    Rule("launchable", "A NodePool can launch something, within its limits and its minValues."),
    Rule("node-class", "A NodePool names a node class that can launch what it asks for."),
    Rule("values", "Every key and value that a NodePool lists is known, and can be launched."),
    Rule("min-values", "A pool of spot and on-demand has no minValues, so that discounts can move it."),
    Rule(
        "budget", "Disruption budgets are valid, sometimes allow disruption and always limit it.", "budgets"
    ),
    Rule("pdb", "A PodDisruptionBudget allows an eviction when all its pods are healthy.", "pdb"),
    Rule("startup-taint", "A taint that an agent lifts is among the pool's startup taints."),
    Rule("ami", "A pool that is set up to keep its nodes doesn't lose them to each new AMI."),
    Rule("reservation", "Some pool can launch into the capacity reservations that a class selects."),
    Rule("overlay", "A NodeOverlay matches something, and conflicts with no other."),
    Rule("drift", "An update replaces no running node."),
    Rule("name", "A NodePool's name fits in a label."),
    Rule("limits", "A NodePool is small enough to be judged."),
    Rule("schema", "An object has the fields, types and values that its CRD and Karpenter ask for."),
)
