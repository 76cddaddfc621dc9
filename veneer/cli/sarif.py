"""Findings as SARIF 2.1.0, which code review tools show beside the line."""

import os
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from veneer import __version__
from veneer.cli.verdicts import Judged
from veneer.config import rules
from veneer.errors import InputError
from veneer.karpenter.fields import Json
from veneer.policy.findings import Finding

RULES = {rule.id: rule.summary for rule in rules.RULES}


def sarif(pools: Sequence[Judged], errors: Sequence[InputError], strict: bool) -> Json:
    levels = {"error": "error", "fix": "error" if strict else "warning", "warning": "warning"}
    described = [{"id": rule, "shortDescription": {"text": text}} for rule, text in RULES.items()]
    results = [
        {
            "ruleId": finding.rule,
            "level": levels[finding.severity],
            "message": {"text": f"NodePool {pool.name}: {finding.message}"},
            "locations": [_location(pool, finding)],
        }
        for pool in pools
        for finding in pool.verdict.findings
    ]
    invocation = {
        "executionSuccessful": not errors,
        "toolExecutionNotifications": [{"level": "error", "message": {"text": str(e)}} for e in errors],
    }
    tool = {"driver": {"name": "veneer", "version": __version__, "rules": described}}
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": tool, "invocations": [invocation], "results": results}],
    }


def _location(pool: Judged, finding: Finding) -> Json:
    location: Json = {"logicalLocations": [{"fullyQualifiedName": f"{pool.name}/{finding.path}"}]}
    if pool.document:
        location["physicalLocation"] = {
            "artifactLocation": {"uri": _uri(pool.document.source.name)},
            "region": {"startLine": pool.document.line_of(finding.path)},
        }
    return location


def _uri(name: str) -> str:
    """Relative where it can be: review tools look for it under the repository's root."""
    path = Path(name).absolute()
    if not path.is_relative_to(Path.cwd()):
        return path.as_uri()
    return quote(os.fsencode(path.relative_to(Path.cwd()).as_posix()))
