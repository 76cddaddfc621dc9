"""An explanation from what was given, with the doubts that it rests on."""

from collections.abc import Sequence
from typing import NamedTuple

from veneer.explain.doubts import about_chance, about_inputs, about_launch, judgeable, with_zones
from veneer.explain.explanation import Explanation, explain
from veneer.karpenter.overlay import Overlay
from veneer.scheduling.launch import Model
from veneer.scheduling.neighbours import Neighbours
from veneer.scheduling.volumes import Storage
from veneer.scheduling.workload import Workload
from veneer.text import some


class Answer(NamedTuple):
    explanation: Explanation
    doubts: list[str]


def answer(
    model: Model, workloads: Sequence[Workload], storage: Storage, overlays: Sequence[Overlay]
) -> Answer:
    doubts = list(about_inputs(model, workloads))
    if unseen := list(dict.fromkeys(name for each in workloads for name in storage.unseen(each))):
        doubts.append(f"A volume may tie the pods to a zone. That takes {some(unseen)}, or --cluster.")
    attached = [part for workload in workloads for part in storage.attach(workload)]
    model = with_zones(model, attached, doubts)
    if any(workload.rules for workload in attached):
        attached = judgeable(attached, model.fits(), model.neighbours or Neighbours(), doubts)
    found = explain(model, attached, overlays)
    return Answer(found, list(dict.fromkeys([*doubts, *about_launch(found), *about_chance(found)])))
