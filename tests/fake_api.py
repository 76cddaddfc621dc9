"""An API server in memory, for tests that need thousands of passes. It can be told to fail writes."""

import copy
import itertools
from collections import defaultdict

from tests.planning import patched
from veneer.clients.kubernetes import Answer, ApiError
from veneer.times import format_timestamp


class FakeApi:
    """Keeps to the real one on versions, uids and merge patches. `refuse` and `written` see every write."""

    def __init__(self, clock):
        self.objects = defaultdict(dict)  # by plural, then by name
        self.missing = set()  # the plurals that answer 404, as without a CRD
        self.forbidden = set()
        self.refuse = lambda plural, old, new: 0  # or the status to fail with
        self.written = lambda plural, old, new: None
        self.attempts = []
        self._clock, self._versions = clock, itertools.count(1)

    def put(self, plural, manifest):
        """As someone other than Veneer."""
        stored = copy.deepcopy(manifest)
        metadata, version = stored["metadata"], next(self._versions)
        before = self.objects[plural].get(metadata["name"], {}).get("metadata", {})
        metadata.setdefault("uid", before.get("uid", f"uid-{version}"))
        metadata.setdefault("creationTimestamp", format_timestamp(int(self._clock())))
        metadata["resourceVersion"] = str(version)
        self.objects[plural][metadata["name"]] = stored
        return stored

    def edit(self, plural, name, patch):
        return self.put(plural, patched(self.objects[plural][name], patch))

    def pages(self, resource, **query):
        items = list(self.list(resource, **query))
        yield {"metadata": {"resourceVersion": str(next(self._versions))}, "items": items}

    def list(self, resource, fieldSelector="", **_):  # noqa: N803 - the API's own spelling
        if resource.plural in self.missing | self.forbidden:
            raise ApiError(
                404 if resource.plural in self.missing else 403, f"{resource.plural} can't be listed"
            )
        node = fieldSelector.partition(",")[0].removeprefix("spec.nodeName=")
        return (o for o in self.objects[resource.plural].values() if o["spec"].get("nodeName", "") == node)

    def get(self, resource, name):
        return self.objects[resource.plural][name]

    def call(self, method, path, body=None, query=None, timeout=0):
        plural, _, name = path.split("/", 4)[4].partition("/")
        if method == "GET":
            pool = query["labelSelector"].partition("=")[2]
            claims = self.objects[plural].values()
            return Answer({"items": [c for c in claims if pool in c["metadata"]["labels"].values()]}, [])
        name = name or body["metadata"]["name"]
        self.attempts.append((method, name))
        old = self.objects[plural].get(name)
        if (old is None) != (method == "POST"):
            raise ApiError(409 if old else 404, name)
        seen = body["preconditions"] if method == "DELETE" else body.get("metadata", {})
        if old and any(
            seen.get(k, old["metadata"][k]) != old["metadata"][k] for k in ("uid", "resourceVersion")
        ):
            raise ApiError(409, "it has been modified")
        new = None if method == "DELETE" else patched(old, body)
        if status := self.refuse(plural, old, new):
            raise ApiError(status, "refused")
        new = self.put(plural, new) if new else self.objects[plural].pop(name) and None
        self.written(plural, old, new)
        return Answer(new, [])
