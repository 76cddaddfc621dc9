"""Pools that program code builds. Veneer runs no such code, so it names the command that would."""

import os
import re
from pathlib import Path

from veneer.files.source import Source, SourceError
from veneer.repository.manifests import POOL_MENTION
from veneer.repository.walk import folders_above

_BY_SUFFIX = {
    ".jsonnet": "jsonnet {file}",
    ".libsonnet": "jsonnet MAIN.jsonnet",
    ".cue": "cue export --out yaml {file}",
    ".k": "kcl run {file}",
    ".pkl": "pkl eval --format yaml {file}",
    ".dhall": "dhall-to-yaml --file {file}",
    ".nix": "nix eval --json --file {file}",
}
_BY_PROJECT_FILE = {
    "cdk8s.yaml": "cdk8s synth --stdout",
    "cdk.json": "cdk synth --json",
    "Pulumi.yaml": "pulumi preview --json --show-sames",
}
_BY_IMPORT = {"cdk8s|imports/karpenter": "cdk8s.yaml", "aws.cdk|awscdk": "cdk.json", "pulumi": "Pulumi.yaml"}
PROGRAM_SUFFIXES = (*_BY_SUFFIX, ".ts", ".js", ".mjs", ".py", ".go", ".java", ".kt", ".cs", ".rb", ".rs")
# A constructor's call, as in `new NodePool(`, `karpv1.NodePool{` and `nodePool.new(`.
CONSTRUCTED = re.compile(r"(?:\b|New|add)[Nn]odePool(?:V1)?(?:\.new|\.Builder\.create)? ?[({]")
_KARPENTER = re.compile(r"karpenter", re.IGNORECASE)


def pool_in_program(source: Source, path: Path) -> SourceError | None:
    mention = POOL_MENTION.search(source.text) or (
        _KARPENTER.search(source.text) and CONSTRUCTED.search(source.text)
    )
    if not mention:
        return None
    command = _command(source, path)
    advice = f"Run `{command} | veneer check -`" if command else "Pipe what it prints to `veneer check -`"
    problem = f"this code builds a NodePool, which is not judged. {advice}."
    return SourceError(source.place(mention.start()), problem, fatal=False)


def _command(source: Source, path: Path) -> str:
    if command := _BY_SUFFIX.get(path.suffix.lower()):
        return command.format(file=source.name)
    imported = (name for sign, name in _BY_IMPORT.items() if re.search(sign, source.text, re.IGNORECASE))
    candidates = (above / name for above in folders_above(path) for name in _BY_PROJECT_FILE)
    beside = (file.name for file in filter(os.path.isfile, candidates))
    return _BY_PROJECT_FILE.get(next(beside, None) or next(imported, ""), "")
