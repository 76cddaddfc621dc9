"""Short ways to get the policy's verdict, from the engine or from the command line."""

import yaml
from click.testing import CliRunner

from tests.builders import catalog, config
from veneer.cli.main import veneer
from veneer.karpenter.nodepool import parse_nodepool
from veneer.policy.engine import Policy
from veneer.policy.known import Known

ONLY_NITRO = "karpenter.k8s.aws/instance-hypervisor In [nitro]"
NOT_XEN = "karpenter.k8s.aws/instance-hypervisor NotIn [xen]"
NOT_SMALL = "karpenter.k8s.aws/instance-size NotIn [nano, micro, small, medium]"
AUTO_MODE = "eks.amazonaws.com"
AZURE = "karpenter.azure.com"


def policy(**guardrails):
    return Policy(config(guardrails=guardrails), catalog())


def admit(manifest, stored=None, **guardrails):
    return policy(**guardrails).admit(parse_nodepool(manifest), stored and parse_nodepool(stored))


def judged(manifest, *beside, stored=None, **settings):
    """As `check` judges a pool, with other objects in the same input."""
    engine = Policy(config(**settings), catalog())
    known = Known.of(beside, [stored] if stored else [])
    return engine.admit(parse_nodepool(manifest), stored and parse_nodepool(stored), known)


def message(verdict, rule):
    """That of the rule's one finding, or an empty string."""
    found = [finding.message for finding in verdict.findings if finding.rule == rule]
    assert len(found) <= 1, found
    return "".join(found)


def rules(verdict, *severities):
    return [finding.rule for finding in verdict.findings if finding.severity in severities]


def fixes(verdict):
    return [str(fix) for fix in verdict.fixes]


def said(verdict):
    return [str(finding) for finding in verdict.findings]


def annotated(manifest, annotations):
    return manifest | {"metadata": manifest["metadata"] | {"annotations": annotations}}


def as_yaml(*manifests):
    return yaml.safe_dump_all(manifests, sort_keys=False)


def run(*arguments, stdin=None):
    return CliRunner().invoke(veneer, [str(a) for a in arguments], input=stdin, catch_exceptions=False)
