"""A verdict on one object, with where it was written."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from veneer.errors import InputError
from veneer.files.documents import Document
from veneer.files.source import Source, SourceError
from veneer.karpenter.fields import Json, SchemaError
from veneer.karpenter.nodepool import NodePool, parse_nodepool
from veneer.policy.engine import Policy
from veneer.policy.findings import Finding, Verdict
from veneer.policy.known import NOTHING, Known
from veneer.policy.rules import schema
from veneer.repository.found import Found
from veneer.repository.manifests import is_nodepool, read_objects
from veneer.scheduling.running import RunningNode


class Judged(NamedTuple):
    name: str
    verdict: Verdict
    found: Found | None = None  # None for a pool that the cluster stores
    replaces: Sequence[RunningNode] = ()  # if the fixes were applied

    @property
    def kind(self) -> str:
        return str(self.found.value["kind"]) if self.found else "NodePool"

    @property
    def document(self) -> Document | None:
        return self.found and self.found.home

    @property
    def rendering(self) -> str:
        return self.found.rendering if self.found else ""

    def place(self, path: str = "") -> str:
        return str(self.found.locate(path)) if self.found else "cluster"


def judge(
    policy: Policy, raw: Json, stored: Mapping[str, NodePool], known: Known = NOTHING, patch: bool = True
) -> Judged:
    """As an UPDATE if a pool of that name is stored, else as a CREATE."""
    try:
        pool = parse_nodepool(raw)
        if not pool.name:
            raise SchemaError("metadata.name", "is required")
    except SchemaError as error:
        metadata = raw.get("metadata")
        name = metadata.get("name") if isinstance(metadata, dict) else None
        return Judged(str(name or ""), Verdict((Finding("schema", "error", error.path, f"{error}."),)))
    before = stored.get(pool.name)
    # Only the API server says whether a pool is being deleted, whatever a dump of it does.
    pool = pool._replace(deleting=bool(before and before.deleting))
    verdict = policy.admit(pool, before, known, patch)
    return Judged(pool.name, verdict._replace(findings=(*verdict.findings, *schema.of_envelope(raw))))


def pools_in(source: Source, errors: list[InputError]) -> Iterator[Document]:
    """A NodePool that can't be judged adds to `errors`, and doesn't hide the next."""
    for document in read_objects(source):
        try:
            if is_nodepool(document):
                yield document
        except InputError as error:
            errors.append(error)


def is_fatal(error: InputError) -> bool:
    return error.fatal if isinstance(error, SourceError) else True
