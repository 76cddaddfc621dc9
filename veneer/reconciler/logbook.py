"""The last thousand nodes that have gone, in a ConfigMap. A write to it makes Karpenter do nothing."""

from collections.abc import Sequence

from veneer.clients.kubernetes import CONFIGMAPS, Cluster
from veneer.clients.lease import WRITE_TIMEOUT
from veneer.karpenter.fields import field
from veneer.karpenter.labels import MANAGED_BY
from veneer.why.departures import CONFIGMAP, KEY, Departure, read_departures

KEPT = 1000
_MOST_BYTES = 1_000_000  # a ConfigMap holds 1 MiB. A record takes 300 to 600


def append(cluster: Cluster, departures: Sequence[Departure]) -> None:
    """Raises if another writer came between. One that is there already isn't added again."""
    maps = CONFIGMAPS.within(cluster.namespace)
    stored = cluster.find(maps, CONFIGMAP)
    body = stored or {"metadata": {"name": CONFIGMAP, "labels": {MANAGED_BY: "veneer"}}}
    data = field(body, "data", dict)
    # The stored lines stay as they are, with any field that a later release has added.
    lines = data.get(KEY, "").splitlines()
    known = {each.uid for each in read_departures(lines)}
    lines = [*lines, *(each.line() for each in departures if each.uid not in known)][-KEPT:]
    while len(text := "".join(f"{line}\n" for line in lines)) > _MOST_BYTES:
        del lines[0]
    method, path = ("PUT", maps.path(CONFIGMAP)) if stored else ("POST", maps.path())
    cluster.call(method, path, {**body, "data": {**data, KEY: text}}, timeout=WRITE_TIMEOUT)
