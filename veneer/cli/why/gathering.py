"""Reads what `why` needs from a cluster. Pods take longest, so all else is read beside them."""

import gc
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple, Self, TypeVar

from veneer.cli.explain.price_sources import Priced, best_prices
from veneer.cli.installed import installed_settings
from veneer.cli.progress import Progress
from veneer.clients import kubernetes as api
from veneer.clients.kubernetes import ApiError, Cluster, Resource
from veneer.explain.doubts import with_zones
from veneer.files.catalog import load_catalog
from veneer.karpenter.feature_gates import feature_gate
from veneer.karpenter.fields import Json, field
from veneer.karpenter.stamps import DISABLED
from veneer.karpenter.unreadable import read_all, read_overlay
from veneer.scheduling.launch import Model
from veneer.scheduling.neighbours import parse_host
from veneer.scheduling.pdbs import parse_pdb
from veneer.scheduling.volumes import Storage, parse_storage_class, parse_volume, parse_volume_claim
from veneer.scheduling.workload import parse_daemon
from veneer.why.departures import CONFIGMAP, KEY, Departure, read_departures
from veneer.why.machines import parse_joined, parse_machine
from veneer.why.occupancy import Occupancy
from veneer.why.scene import ClassRecord, PoolRecord, Scene, parse_class_record, parse_pool_record
from veneer.why.testimony import POD_REASONS, Testimony, parse_event

T = TypeVar("T")
_ESSENTIAL = (api.NODEPOOLS, api.NODECLAIMS, api.NODES)
_CLUSTER_EVENTS = api.EVENTS.within("default")  # where those about nodes and NodeClaims live


class _Offer(NamedTuple):
    """What Karpenter could launch."""

    classes: dict[str, ClassRecord]
    pools: dict[str, PoolRecord]
    model: Model


class Gathering:
    def __init__(
        self, cluster: Cluster, config_path: str | None, prices: str | None, progress: Progress
    ) -> None:
        self.notes: list[str] = []
        self.price_source = ""
        self._cluster, self._config_path, self._prices, self._progress = (
            cluster,
            config_path,
            prices,
            progress,
        )
        self._threads = ThreadPoolExecutor(8)
        self._refused: set[Resource] = set()
        self._machines = self._start(api.NODECLAIMS, parse_machine)
        self._nodes = self._start(api.NODES, parse_joined)
        self._events = self._start(_CLUSTER_EVENTS, parse_event)
        self._departures: list[Departure] | None = None

    def __enter__(self) -> Self:
        # Decoding makes millions of objects and no cycles, and the collector would walk them again and again.
        gc.disable()
        return self

    def __exit__(self, *_: object) -> None:
        self._threads.shutdown(cancel_futures=True)
        gc.enable()

    def pod(self, name: str) -> Json | None:
        namespace, _, short = name.partition("/")
        return self._cluster.find(api.PODS.within(namespace), short) if namespace and short else None

    def node_names(self) -> set[str]:
        self._progress.text = "Reading nodes"
        claims = (machine.claim for machine in self._machines.result())
        ours = {name for claim in claims for name in (claim.name, claim.node, claim.instance_id) if name}
        return ours | {node.host.name for node in self._nodes.result()}

    def testimony(self) -> Testimony:
        return Testimony(self._events.result())

    def departures(self) -> list[Departure]:
        if self._departures is None:
            logs = self._read(
                api.CONFIGMAPS,
                lambda raw: field(raw, "data", dict).get(KEY, ""),
                fieldSelector=f"metadata.name={CONFIGMAP}",
            )
            self._departures = read_departures(line for log in logs for line in log.splitlines())
        return self._departures

    def scene(self) -> Scene:
        now, pages = time.time(), self._pages_of_pods()
        pdbs, offer = self._start(api.PDBS, parse_pdb), self._threads.submit(self._offer)
        storage, gate = self._threads.submit(self._storage), self._threads.submit(self._spot_to_spot)
        namespaces = self._start(api.NAMESPACES, parse_host)
        about_pods = [self._start(api.EVENTS, parse_event, fieldSelector=f"reason={r}") for r in POD_REASONS]
        pods = Occupancy(pdbs.result(), now)
        for page in pages:
            for pod in page:
                pods.add(pod)
        self._progress.text = "Looking for causes"
        nodes = {node.host.name: node for node in self._nodes.result()}
        pods.neighbours.hosts = {name: node.host for name, node in nodes.items()}
        pods.neighbours.namespaces = {each.name: each.labels for each in namespaces.result()}
        classes, pools, model = offer.result()
        return Scene(
            now,
            pools,
            classes,
            [machine._replace(node=nodes.get(machine.claim.node)) for machine in self._machines.result()],
            nodes,
            pods,
            with_zones(model._replace(neighbours=pods.neighbours), (), []),
            Testimony(event for events in (self._events, *about_pods) for event in events.result()),
            storage.result(),
            gate.result(),
            knows_pdbs=api.PDBS not in self._refused,
        )

    def _pages_of_pods(self) -> Iterator[list[Json]]:
        """The next page is asked for before this one is gone through, and the first at once."""
        pages = self._cluster.pages(api.PODS)

        def ask() -> "Future[Json | None]":
            return self._threads.submit(lambda: next(pages, None))

        def answers(asked: "Future[Json | None]") -> Iterator[list[Json]]:
            read = 0
            while page := asked.result():
                asked, items = ask(), page.get("items") or []
                read += len(items)
                total = read + page["metadata"].get("remainingItemCount", 0)
                self._progress.text = f"Reading pods: {read:,} of {total:,}"
                yield items

        self._progress.text = "Reading pods"
        return answers(ask())

    def _offer(self) -> _Offer:
        config = installed_settings(self._config_path, self._cluster)
        catalog = load_catalog(config.catalog.extra_files)
        classes = {each.parsed.name: each for each in self._read(api.EC2NODECLASSES, parse_class_record)}
        pools = {
            each.name: each for each in self._read(api.NODEPOOLS, lambda raw: parse_pool_record(raw, classes))
        }
        overlays = self._read(api.NODEOVERLAYS, read_overlay)
        priced = Priced(catalog, [each.spec.pool for each in pools.values()], overlays)
        self.price_source, prices = best_prices(config, priced, self._prices, True, self.notes)
        heeded = [each for each in overlays if each.status.valid is not False and DISABLED not in each.labels]
        specs, daemons = [each.spec for each in pools.values()], self._read(api.DAEMONSETS, parse_daemon)
        return _Offer(classes, pools, Model(specs, catalog, prices, daemons, heeded))

    def _storage(self) -> Storage:
        return Storage(
            self._read(api.VOLUME_CLAIMS, parse_volume_claim),
            self._read(api.VOLUMES, parse_volume),
            self._read(api.STORAGE_CLASSES, parse_storage_class),
            self._refused.isdisjoint((api.VOLUME_CLAIMS, api.VOLUMES, api.STORAGE_CLASSES)),
        )

    def _spot_to_spot(self) -> bool | None:
        deployments = self._read(api.DEPLOYMENTS, dict, labelSelector="app.kubernetes.io/name=karpenter")
        return feature_gate(deployments, "SpotToSpotConsolidation")

    def _start(self, resource: Resource, parse: Callable[[Json], T], **query: str) -> "Future[list[T]]":
        return self._threads.submit(lambda: self._read(resource, parse, **query))

    def _read(self, resource: Resource, parse: Callable[[Json], T], **query: str) -> list[T]:
        """What can't be read is left out with a note, unless there is no answer without it."""
        try:
            found, unreadable = read_all(self._cluster.list(resource, **query), parse)
        except ApiError as error:
            if resource in _ESSENTIAL:
                raise
            if error.status != 404 and resource not in self._refused:  # a cluster needn't have every CRD
                self.notes.append(f"Its {resource.plural} are left out: {str(error).rstrip('.')}.")
            self._refused.add(resource)
            return []
        self.notes += [f"{str(item).rstrip('.')}. It is left out." for item in unreadable[:3]]
        return found
