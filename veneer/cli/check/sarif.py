"""Findings as SARIF 2.1.0, which code review tools show beside the line."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from veneer import __version__
from veneer.config import rules
from veneer.errors import InputError
from veneer.files.source import Place, SourceError
from veneer.karpenter.fields import Json
from veneer.policy.findings import Finding
from veneer.repository.verdicts import Judged, is_fatal

RULES = {rule.id: rule.summary for rule in rules.RULES}


def sarif(pools: Sequence[Judged], errors: Sequence[InputError], strict: bool) -> Json:
    levels = {"error": "error", "fix": "error" if strict else "warning", "warning": "warning"}
    described = [{"id": rule, "shortDescription": {"text": text}} for rule, text in RULES.items()]
    results = [
        {
            "ruleId": finding.rule,
            "level": levels[finding.severity],
            "message": _message(f"{pool.kind} {pool.name}{_rendered(pool)}: {finding.message}"),
            "locations": [_location(pool, finding)],
        }
        for pool in pools
        for finding in pool.verdict.findings
    ]
    invocation = {
        "executionSuccessful": not any(map(is_fatal, errors)),
        "toolExecutionNotifications": [_notification(error) for error in errors],
    }
    tool = {"driver": {"name": "veneer", "version": __version__, "rules": described}}
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": tool, "invocations": [invocation], "results": results}],
    }


def _message(text: str) -> Json:
    """SARIF reads [text](target) as a link, unless the brackets are escaped."""
    return {"text": re.sub(r"[\\\[\]]", r"\\\g<0>", text) if "](" in text else text}


def _rendered(judged: Judged) -> str:
    return f", as {judged.rendering} renders it" if judged.rendering else ""


def _notification(error: InputError) -> Json:
    notification: Json = {"level": "error" if is_fatal(error) else "warning", "message": _message(str(error))}
    return notification | ({"locations": [_physical(error.place)]} if isinstance(error, SourceError) else {})


def _location(judged: Judged, finding: Finding) -> Json:
    logical = {"logicalLocations": [{"fullyQualifiedName": f"{judged.name}/{finding.path}"}]}
    return logical | (_physical(judged.found.locate(finding.path)) if judged.found else {})


def _physical(place: Place) -> Json:
    region = {"region": {"startLine": place.line}} if place.line else {}
    return {"physicalLocation": {"artifactLocation": {"uri": _uri(place.file)}, **region}}


def _uri(name: str) -> str:
    """Relative where it can be: review tools look for it under the repository's root."""
    path = Path(os.path.abspath(name))  # noqa: PTH100 (unlike Path, it folds "..")
    if not path.is_relative_to(Path.cwd()):
        return path.as_uri()
    return quote(os.fsencode(path.relative_to(Path.cwd()).as_posix()))
