"""Why a NodeClaim doesn't become a node that pods can use."""

import re
from collections.abc import Iterator

from veneer.karpenter.fields import field, mappings
from veneer.karpenter.labels import ARCH
from veneer.karpenter.quantities import parse_resources
from veneer.karpenter.requirements import allowed, parse_requirements
from veneer.scheduling.taints import Taint, parse_taints
from veneer.text import some
from veneer.why.causes import UNKNOWN, Cause, Finding, State, sentence
from veneer.why.machines import Joined, Machine
from veneer.why.scene import ClassRecord, Scene
from veneer.why.testimony import Statement

NO_CAPACITY = "InsufficientCapacityError"
_RECENT = 15 * 60  # seconds for which a launch that failed, and left only an Event, is still news

# By words in Karpenter's reason or message. The first that matches counts.
_LAUNCH_CURES = {
    "VCPULimit|SpotQuota|MaxSpotInstanceCount|FleetQuota": "Raise the account's EC2 quota.",
    "FreeAddresses": "The subnets are out of addresses. Add larger ones to subnetSelectorTerms.",
    "SpotSLR|ServiceLinkedRole": "Create the service-linked role for spot.amazonaws.com in this account.",
    r"AMI(ID|NotFound|Authorization)": "Point amiSelectorTerms at an AMI that this account may launch.",
    "Unauthorized": "Let Karpenter's IAM role create fleets and pass the node's role. Check SCPs too.",
    "InstanceProfile": "Correct the role or the instanceProfile of the EC2NodeClass.",
    "VPCMismatch": "Select subnets and security groups of one VPC in the EC2NodeClass.",
    "UserDataSize": "Shorten the userData of the EC2NodeClass: EC2 takes 16 kB.",
    "RequestLimit|InternalError": "Karpenter tries again. If it lasts, ask AWS for a higher request rate.",
    "Capacity": "Allow more instance types, zones or capacity types in the pool.",
}
# How AWS names the AMIs of each family. AL2's names have no mark of their own, so it comes after AL2023.
_AMI_NAMES = {
    "Bottlerocket": "^bottlerocket-",
    "AL2023": "^amazon-eks-node-al2023-",
    "AL2": r"^amazon-eks-(arm64-|gpu-)?node-\d",
    "Windows": "^Windows_Server-",
}
_TAINT_OWNERS = {
    "node.cilium.io/": "Cilium's agent",
    "ebs.csi.aws.com/": "the EBS CSI driver's node pod",
    "efs.csi.aws.com/": "the EFS CSI driver's node pod",
    "cni.istio.io/": "Istio's CNI pod",
}
_PASSING_TAINTS = ("node.cloudprovider.kubernetes.io/uninitialized", "karpenter.sh/unregistered")


def never_ready(machine: Machine, scene: Scene) -> Cause:
    launched = machine.condition("Launched")
    if not (launched.holds or machine.claim.instance_id or machine.node):
        if launched.reason in ("", "AwaitingReconciliation"):
            cure = "If that lasts, check that Karpenter runs, and read its log."
            return Cause("starting", "Karpenter has not yet asked EC2 for it.", cure, passing=True)
        return failed_launch(launched)
    if machine.node is None:
        return _unregistered(machine, scene.classes.get(machine.class_name))
    return _uninitialized(machine, machine.node, scene)


def failed_launch(said: Statement) -> Cause:
    text = f"{said.reason} {said.message}"
    cures = (cure for words, cure in _LAUNCH_CURES.items() if re.search(words, text, re.IGNORECASE))
    cure = next(cures, "Karpenter's log has EC2's whole answer.")
    # Without the request's id, launches that failed alike read alike.
    short = said._replace(message=said.message.partition(" (aws-error-code=")[0])
    return Cause("launch-failed", f"EC2 did not launch it. Karpenter says {short.quoted}.", cure)


def without_a_claim(scene: Scene) -> Iterator[Finding]:
    """Karpenter deletes a NodeClaim that fails, and makes none for a pool that isn't Ready."""
    for about, said in scene.testimony.all(NO_CAPACITY, scene.now - _RECENT).items():
        if about.partition("/")[2] not in scene.by_name:
            yield Finding(about, State.NEVER_READY, refused_by_ec2(said))
    trying = {machine.claim.pool for machine in scene.machines if not machine.started}
    for pool in scene.pools.values():
        health = pool.conditions.get("NodeRegistrationHealthy", Statement())
        if pool.spec.unready:
            message = f"It launches nothing, as it isn't Ready: {sentence(pool.spec.unready)}"
            cause = Cause("pool-not-ready", message, "Correct its node class, or the reference to it.")
        elif health.status != "False" or pool.name in trying:
            continue
        elif health.reason == "RegistrationFailed":
            cause = _wrong_family(scene.classes.get(pool.spec.node_class.name)) or _NO_WORD_FROM_IT
        else:
            cause = failed_launch(health)
        yield Finding(f"NodePool/{pool.name}", State.NEVER_READY, cause, pool=pool.name)


def refused_by_ec2(said: Statement) -> Cause:
    return failed_launch(said._replace(message=re.sub(r"^NodeClaim \S+ event: ", "", said.message)))


_NEVER_REGISTERED = "The instance was launched, and never registered with the cluster."
_NO_WORD_FROM_IT = Cause(
    "not-registered",
    _NEVER_REGISTERED,
    "Check that the node's role has an access entry, and that its subnet and security groups reach the API "
    "server. `aws ec2 get-console-output` shows how far it got.",
    passing=True,
)


def _unregistered(machine: Machine, node_class: ClassRecord | None) -> Cause:
    return _wrong_family(node_class, machine.image, machine.labels.get(ARCH, "")) or _NO_WORD_FROM_IT


def _wrong_family(node_class: ClassRecord | None, image: str = "", arch: str = "") -> Cause | None:
    """Karpenter writes user data for the class's amiFamily, whichever AMI the class resolves."""
    declared = field(node_class.raw, "spec.amiFamily", str) if node_class else ""
    if not node_class or declared in ("", "Custom"):
        return None
    for ami in mappings(node_class.raw, "status.amis"):
        fits = not arch or allowed(parse_requirements(ami.get("requirements"), "requirements"), ARCH, [arch])
        name = field(ami, "name", str)
        family = next((family for family, pattern in _AMI_NAMES.items() if re.search(pattern, name)), None)
        meant = "Windows" if declared.startswith("Windows") else declared
        if (ami.get("id") == image if image else fits) and family not in (None, meant):
            return Cause(
                "ami-family",
                f"{_NEVER_REGISTERED} EC2NodeClass {node_class.parsed.name} resolved a {family} AMI, {name}, "
                f"under amiFamily {declared}, so the instance got settings that it can't read.",
                f"Make amiSelectorTerms match only {declared} AMIs, as an alias does, or change amiFamily.",
            )
    return None


def _uninitialized(machine: Machine, node: Joined, scene: Scene) -> Cause:
    startup = {(each.key, each.effect) for each in parse_taints(machine.spec, "startupTaints")}
    taints = (t for t in node.host.taints if (t.key, t.effect) in startup or t.key in _PASSING_TAINTS)
    requests = parse_resources(field(machine.spec, "resources", dict).get("requests"), "requests")
    missing = (name for name, amount in requests.items() if amount and not node.allocatable.get(name))
    said = machine.condition("Initialized")
    named = next(iter(re.findall(r'"(.+)"', said.message)), "")
    if not node.ready.holds:
        cure = "Look at the node's CNI pod, which is the usual cause, and then at its kubelet's log."
        return Cause("node-not-ready", f"Its kubelet isn't Ready, and says {node.ready.quoted}.", cure, True)
    if taint := next(taints, Taint(re.split("[=:]", named)[0]) if "Taint" in said.reason else None):
        return _taint_stays(taint.key)
    if resource := (named if said.reason == "ResourceNotRegistered" else "") or next(missing, ""):
        return _resource_missing(resource, machine, scene)
    message = f"Its node is Ready, and Karpenter still waits: {said.quoted}."
    return Cause(UNKNOWN, message, "Read Karpenter's log for this NodeClaim.", passing=True)


def _taint_stays(key: str) -> Cause:
    owner = next((owner for prefix, owner in _TAINT_OWNERS.items() if key.startswith(prefix)), None)
    return Cause(
        "startup-taint",
        f"Its node joined, but the startup taint {key} was never removed. Karpenter waits for that for ever.",
        f"Check that {owner or 'the DaemonSet that should remove it'} runs on the node, and tolerates "
        "the taint. If nothing removes it, take it out of startupTaints.",
        passing=True,
    )


def _resource_missing(resource: str, machine: Machine, scene: Scene) -> Cause:
    fit, catalog = scene.fits.get(machine.claim.pool), scene.model.catalog
    instance = catalog.having("instance-type", [machine.claim.instance_type])
    promising = [
        overlay.name
        for overlay in scene.model.overlays
        if fit and resource in overlay.capacity and overlay.coverage(fit.pool, catalog).types & instance
    ]
    lacking = f"Its node joined, but doesn't offer {resource}, which it was launched for."
    if promising:
        return Cause(
            "overlay-resource",
            f"{lacking} NodeOverlay {some(promising)} promised it, and an overlay changes only what "
            "Karpenter expects.",
            f"Run what provides {resource} on these nodes, or take it out of the overlay's spec.capacity.",
            passing=True,
        )
    cure = f"Run the device plugin for {resource} on these nodes, with tolerations for their taints."
    return Cause("resource-missing", lacking, cure, passing=True)
