"""The size of a large cluster, and its pods, for the commands that read a whole one."""

from veneer.karpenter.fields import Json

POOLS, NODE_COUNT, POD_COUNT, APPS = 20, 2000, 60_000, 3000
NAMESPACE = "default"


def pod(number: int) -> Json:
    """As stored, with its defaults and managed fields, it is about as large as a real Deployment's."""
    app = f"app-{number % APPS}"
    container = {
        "name": "app",
        "image": f"registry.example/{app}:1.0",
        "env": [{"name": f"SETTING_{n}", "value": f"value-{number}-{n}"} for n in range(20)],
        "ports": [{"containerPort": 8080}],
        "readinessProbe": {"httpGet": {"path": "/ready", "port": 8080}},
        "resources": {"requests": {"cpu": "200m", "memory": "512Mi"}, "limits": {"memory": "512Mi"}},
    }
    # The garbage collector leaves a pod alone while it doesn't know the owner's group.
    owner = {
        "apiVersion": "bench.example/v1",
        "kind": "ReplicaSet",
        "name": app,
        "uid": app,
        "controller": True,
    }
    return {
        "metadata": {"name": f"{app}-{number}", "labels": {"app": app}, "ownerReferences": [owner]},
        "spec": {"nodeName": f"ip-n{number % NODE_COUNT}", "containers": [container]},
    }


def pdb(number: int) -> Json:
    spec = {"selector": {"matchLabels": {"app": f"app-{number}"}}, "maxUnavailable": 1}
    return {"metadata": {"name": f"app-{number}"}, "spec": spec}
