"""The AdmissionReview wire format."""

from typing import NamedTuple

import orjson

from veneer.karpenter.fields import Json

API_VERSION = "admission.k8s.io/v1"
MAX_BODY_BYTES = 7 * 1024 * 1024  # an UPDATE carries two objects of up to 3 MiB
MAX_JSON_VALUES = 400_000  # parsed, 7 MiB of tiny values would take hundreds of MB
_MAX_UID = 128
_KINDS = (
    ("karpenter.sh", "v1", "NodePool"),
    ("karpenter.k8s.aws", "v1", "EC2NodeClass"),
    ("policy", "v1", "PodDisruptionBudget"),
)


class RefusalError(Exception):
    """A request that gets an HTTP error instead of a verdict."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status


class Review(NamedTuple):
    uid: str
    pool: Json | None  # None unless a NodePool is being created or updated
    stored: Json | None  # on UPDATE
    other: Json | None = None  # in place of the pool: an EC2NodeClass or a PodDisruptionBudget
    deleted: Json | None = None  # the NodePool that a DELETE is for


def decode(body: bytes) -> Review:
    # Each value but the first follows one of these. Those inside strings only make the count cautious.
    if len(body) > MAX_JSON_VALUES and sum(map(body.count, b",[{")) > MAX_JSON_VALUES:
        raise RefusalError(413, f"The body has over {MAX_JSON_VALUES:,} JSON values. Make the pool smaller.")
    try:
        review = orjson.loads(body)
    except orjson.JSONDecodeError as error:
        raise RefusalError(400, f"The body is not JSON: {error}. Send an AdmissionReview.") from None
    if not isinstance(review, dict) or review.get("kind") != "AdmissionReview":
        raise RefusalError(400, 'The body is not an AdmissionReview: it needs "kind": "AdmissionReview".')
    if review.get("apiVersion") != API_VERSION:
        raise RefusalError(400, f"Only {API_VERSION} is served. Set admissionReviewVersions to [v1].")
    request = review.get("request")
    if not isinstance(request, dict):
        raise RefusalError(400, "The AdmissionReview has no request.")
    uid = request.get("uid")
    if not isinstance(uid, str) or not 0 < len(uid) <= _MAX_UID:
        raise RefusalError(400, f"request.uid must be a string of 1 to {_MAX_UID} characters.")
    raw, stored = request.get("object"), request.get("oldObject")
    if request.get("operation") == "DELETE" and isinstance(stored, dict) and stored.get("kind") == "NodePool":
        return Review(uid, None, None, deleted=stored)
    if not (isinstance(raw, dict) and (kind := _kind_written(request))):
        return Review(uid, None, None)
    stored = stored if request["operation"] == "UPDATE" and isinstance(stored, dict) else None
    return Review(uid, raw, stored) if kind == "NodePool" else Review(uid, None, stored, raw | {"kind": kind})


def encode(uid: str, response: Json) -> bytes:
    return orjson.dumps(
        {"apiVersion": API_VERSION, "kind": "AdmissionReview", "response": {"uid": uid, **response}}
    )


def _kind_written(request: Json) -> str:
    """Empty unless an object of a kind that we judge is being created or updated."""
    kind = request.get("kind")
    if not isinstance(kind, dict) or request.get("operation") not in ("CREATE", "UPDATE"):
        return ""
    judged = (kind.get("group"), kind.get("version"), kind.get("kind")) in _KINDS
    return kind["kind"] if judged and not request.get("subResource") else ""
